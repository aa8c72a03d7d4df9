//! The statements that fill a frame and call a launcher.

use std::collections::BTreeSet;

use super::{Call, Named, Word};
use crate::model::{Shape, Type};
use crate::syntax::Expr;

/// The words of a layout before those of its dimensions. See `gangway_host.f90`.
const LAYOUT_HEADER: usize = 2;
const MOST_RANK: usize = 15;

/// Those up to and with the `Word::Earlier` words, and the rest.
pub fn statements(call: &Call, is_pure: bool) -> (Vec<String>, Vec<String>) {
    let Call { symbol, words, guard } = call;
    let interface = if is_pure { "gangway_pure_launcher" } else { "gangway_launcher" };
    let mut opening = vec![
        "block".to_owned(),
        format!("use gangway_host, only: {interface}"),
        format!("procedure({interface}), bind(c, name='{symbol}') :: {}", symbol.to_ascii_lowercase()),
        format!("integer(8) :: gangway_frame({})", words.len().max(1)),
        "gangway_frame = 0".to_owned(),
    ];
    let earlier = words.iter().enumerate().filter_map(|(index, word)| match word {
        Word::Earlier(word) => Some((index, &**word)),
        _ => None,
    });
    opening.extend(filling(earlier, guard));
    let mut closing = filling(words.iter().enumerate(), guard);
    closing.extend([format!("call {symbol}(gangway_frame)"), "end block".to_owned()]);
    (opening, closing)
}

fn filling<'w>(words: impl Iterator<Item = (usize, &'w Word)>, guard: &Option<Expr>) -> Vec<String> {
    let mut statements = Vec::new();
    let mut variables: Vec<(&Named, Vec<(String, &Word)>)> = Vec::new();
    let mut results = Vec::new();
    for (index, word) in words {
        let slot = format!("gangway_frame({})", index + 1);
        match word {
            Word::Integer(value) => statements.push(match guard {
                Some(guard) => format!("if ({guard}) {slot} = {value}"),
                None => format!("{slot} = {value}"),
            }),
            Word::Logical(value) => statements.push(format!("if ({value}) {slot} = 1")),
            Word::Device { is_host } => {
                let routine =
                    if *is_host { "gangway_omp_get_initial_device" } else { "gangway_omp_get_default_device" };
                let import = format!("use gangway_host, only: {routine}");
                statements.extend(["block".into(), import, format!("{slot} = {routine}()"), "end block".into()]);
            }
            Word::Earlier(_) => {}
            Word::DeviceAddress(view) => results.push((slot, format!("gangway_device({})", view + 1))),
            Word::Address(named)
            | Word::Lower(named, _)
            | Word::Extent(named, _)
            | Word::Stride(named, _)
            | Word::Length(named)
            | Word::IsPresent(named) => match variables.iter_mut().find(|(known, _)| known.name == named.name) {
                Some((_, slots)) => slots.push((slot, word)),
                None => variables.push((named, vec![(slot, word)])),
            },
        }
    }
    if !variables.is_empty() || !results.is_empty() {
        let mut block = Inquiries {
            variables: variables.iter().map(|(named, _)| named.name.as_str()).collect(),
            ..Inquiries::default()
        };
        variables.iter().for_each(|(named, slots)| block.describe(named, slots));
        results
            .iter()
            .for_each(|(slot, result)| block.import_and_call("gangway_fortran_address".to_owned(), slot, result));
        statements.extend(block.finish());
    }
    statements
}

/// A block of its own, because it takes back the names of intrinsics that the user's expressions may need as variables.
#[derive(Default)]
struct Inquiries<'c> {
    variables: Vec<&'c str>,
    imports: BTreeSet<String>,
    intrinsics: BTreeSet<&'static str>,
    has_layout: bool,
    body: Vec<String>,
}

impl Inquiries<'_> {
    fn describe(&mut self, named: &Named, slots: &[(String, &Word)]) {
        let Named { name, variable } = named;
        let (presence, others): (Vec<_>, Vec<_>) =
            slots.iter().partition(|(_, word)| matches!(word, Word::IsPresent(_)));
        let attributes = variable.attributes;
        let mut open = usize::from(attributes.optional);
        if attributes.optional {
            self.guard("present", name);
        }
        self.body.extend(presence.iter().map(|(slot, _)| format!("{slot} = 1")));
        if attributes.allocatable || attributes.pointer {
            self.guard(if attributes.pointer { "associated" } else { "allocated" }, name);
            open += 1;
        }
        self.fill(named, &others);
        self.body.extend(vec!["end if".to_owned(); open]);
    }

    fn guard(&mut self, inquiry: &'static str, name: &str) {
        let inquiry = self.intrinsic(inquiry);
        self.body.push(format!("if ({inquiry}({name})) then"));
    }

    fn fill(&mut self, named: &Named, slots: &[&(String, &Word)]) {
        if named.variable.shape == Shape::Scalar && slots.iter().all(|(_, word)| matches!(word, Word::Address(_))) {
            return slots.iter().for_each(|(slot, _)| self.call(named, "address", slot));
        }
        self.has_layout = true;
        self.call(named, "layout", "gangway_layout");
        for (slot, word) in slots {
            let layout = |index: usize| format!("gangway_layout({})", index + 1);
            let value = match word {
                Word::Lower(_, dimension) => {
                    format!("{}({}, {}, 8)", self.intrinsic("lbound"), named.name, dimension + 1)
                }
                Word::Extent(_, dimension) => layout(LAYOUT_HEADER + 2 * dimension),
                Word::Stride(_, dimension) => layout(LAYOUT_HEADER + 2 * dimension + 1),
                // A descriptor has the size of the declared type.
                Word::Length(_) if named.variable.attributes.polymorphic && named.variable.shape == Shape::Scalar => {
                    format!("{}({}, 8) / 8", self.intrinsic("storage_size"), named.name)
                }
                Word::Length(_) => layout(1),
                _ => layout(0),
            };
            self.body.push(format!("{slot} = {value}"));
        }
    }

    fn call(&mut self, Named { name, variable }: &Named, inquiry: &str, result: &str) {
        let is_object = variable.attributes.polymorphic || matches!(variable.ty, Type::Derived(_));
        let procedure = format!("gangway_{}_{inquiry}", if is_object { "object" } else { "fortran" });
        self.import_and_call(procedure, result, name);
    }

    fn import_and_call(&mut self, procedure: String, result: &str, variable: &str) {
        self.body.push(format!("call {procedure}({result}, {variable})"));
        self.imports.insert(procedure);
    }

    /// Renaming is the last resort, since `-Wall` warns of it.
    fn intrinsic(&mut self, name: &'static str) -> String {
        if self.variables.contains(&name) {
            self.imports.insert(format!("gangway_{name} => {name}"));
            return format!("gangway_{name}");
        }
        self.intrinsics.insert(name);
        name.to_owned()
    }

    fn finish(self) -> Vec<String> {
        let mut statements = vec!["block".to_owned()];
        statements.push(format!("use gangway_host, only: {}", Vec::from_iter(self.imports).join(", ")));
        statements.extend(self.intrinsics.iter().map(|name| format!("intrinsic :: {name}")));
        statements.extend(
            self.has_layout.then(|| format!("integer(8) :: gangway_layout({})", LAYOUT_HEADER + 2 * MOST_RANK)),
        );
        statements.extend(self.body);
        statements.push("end block".to_owned());
        statements
    }
}
