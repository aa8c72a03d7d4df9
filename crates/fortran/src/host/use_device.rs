//! `host_data`: in the body, a variable is a pointer with its own type and bounds and the device's address.
//!
//! A whole variable is hidden by a pointer of the same name. A member cannot be, so its text is replaced.

use std::rc::Rc;

use super::edits::Generated;
use super::{Call, Rewriter};
use crate::model::{Shape, Variable};
use crate::prescan::{ScannedKind, is_name_byte};
use crate::syntax::{Expr, Extent, Label, Statement};

/// The extent given to the last dimension of an assumed-size array, which no bounds check should object to.
const OPEN_EXTENT: i64 = 1 << 31;

/// One variable of `use_device`.
#[derive(Clone, Debug)]
pub struct DeviceView {
    /// A name or a member, with no section.
    pub designator: Expr,
    /// The variable, or the last component.
    pub variable: Rc<Variable>,
    /// As it would be declared at the directive: `real(8)`.
    pub ty: String,
    /// The optional argument that it is, or is a member of.
    pub optional: Option<String>,
}

impl DeviceView {
    pub fn rank(&self) -> usize {
        self.variable.shape.rank().unwrap_or(0)
    }

    fn declaration(&self, name: &str) -> String {
        let shape = format!(", contiguous, dimension({})", vec![":"; self.rank()].join(","));
        format!("{}, pointer{} :: {name}", self.ty, if self.rank() > 0 { &shape } else { "" })
    }

    /// Points `view` to the address in `gangway_device(number)`.
    fn association(&self, view: &str, number: usize) -> Vec<String> {
        let Self { designator, variable, optional, .. } = self;
        let inquiry = if variable.attributes.pointer { "associated" } else { "allocated" };
        let guards = optional.iter().map(|name| format!("present({name})"));
        let guards: Vec<_> = guards.chain(variable.is_indirect().then(|| format!("{inquiry}({designator})"))).collect();
        let is_open = |dimension| dimension == self.rank() && matches!(variable.shape, Shape::AssumedSize(_));
        let extent = |at| if is_open(at) { format!("{OPEN_EXTENT}_8") } else { format!("size({designator},{at},8)") };
        let list = |item: &dyn Fn(usize) -> String| (1..=self.rank()).map(item).collect::<Vec<_>>().join(",");

        let mut statements = vec![format!("nullify({view})")];
        statements.extend(guards.iter().map(|guard| format!("if ({guard}) then")));
        let address = format!("transfer(gangway_device({number}), gangway_null)");
        if self.rank() == 0 {
            statements.push(format!("call gangway_point({address}, {view})"));
        } else {
            if variable.attributes.pointer || matches!(variable.shape, Shape::AssumedShape(_)) {
                let message =
                    format!("gangway: error: use_device({designator}) of an array with gaps is not supported");
                statements.push(format!(
                    "if (.not. is_contiguous({designator})) error stop '{}'",
                    message.replace('\'', "''")
                ));
            }
            statements.push(format!("call gangway_point({address}, {view}, [{}])", list(&extent)));
            statements.push(format!("{view}({}) => {view}", list(&|at| format!("lbound({designator},{at},8):"))));
        }
        statements.extend(guards.iter().map(|_| "end if".to_owned()));
        statements
    }
}

impl Rewriter<'_> {
    /// The launcher stores the address for view `k` where its word `Word::DeviceAddress(k)` points.
    pub fn use_device(&mut self, construct: &Statement, extent: Extent, call: &Call, views: &[DeviceView]) {
        let Extent { start, end } = extent;
        let names: Vec<_> = (0..views.len()).map(|index| format!("gangway_view_{}_{index}", start.line)).collect();
        let named = || views.iter().zip(&names);
        let label = self.take_first_label(construct);

        let mut opening = vec!["block".to_owned(), format!("integer(8) :: gangway_device({})", views.len())];
        opening.extend(named().map(|(view, name)| view.declaration(name)));
        let mut pointing = vec![
            "block".to_owned(),
            "use, intrinsic :: iso_c_binding, only: gangway_point => c_f_pointer, gangway_null => c_null_ptr"
                .to_owned(),
            "intrinsic :: allocated, associated, is_contiguous, lbound, present, size, transfer".to_owned(),
        ];
        pointing.extend(named().zip(1..).flat_map(|((view, name), number)| view.association(name, number)));
        pointing.extend(["end block".to_owned(), "block".to_owned()]);
        let hidden = || named().filter_map(|(view, name)| Some((view, view.designator.as_name()?, name)));
        pointing.extend(hidden().map(|(view, own, _)| view.declaration(own)));
        pointing.extend(hidden().map(|(_, own, name)| format!("{own} => {name}")));

        let opening = label.map(Generated::landing).into_iter().chain(opening.into_iter().map(Generated::statement));
        let all = opening.chain(self.launch(call, start)).chain(pointing.into_iter().map(Generated::statement));
        self.edits.insert(start, all.collect());
        let members = named().filter(|(view, _)| view.designator.as_name().is_none());
        let members: Vec<_> = members.map(|(view, name)| (view.designator.to_string(), name.as_str())).collect();
        self.replace_members(construct.extent, &members, label);
        self.edits.insert(end, vec![Generated::statement("end block"); 2]);
    }

    fn replace_members(&mut self, within: Extent, members: &[(String, &str)], taken: Option<Label>) {
        let source = self.source;
        let inside = source
            .statements
            .iter()
            .filter(|each| each.kind == ScannedKind::Statement && within.contains(each.extent.start));
        for scanned in inside {
            let written = source.text(scanned.text.clone());
            let text = members.iter().fold(written.to_vec(), |text, (member, view)| replace(&text, member, view));
            if text != written {
                let label = scanned.label.map(|(label, _)| label).filter(|&label| Some(label) != taken);
                self.edits.replace(scanned.extent, vec![Generated::Statement(label, text)]);
            }
        }
    }
}

/// Replaces each whole `designator` outside character constants, whatever blanks it is written with.
fn replace(text: &[u8], designator: &str, by: &str) -> Vec<u8> {
    let (mut result, mut rest, mut quote) = (Vec::<u8>::new(), text, None);
    while let Some((&byte, after)) = rest.split_first() {
        let is_inside_another =
            result.last().copied().is_some_and(is_name_byte) || result.trim_ascii_end().ends_with(b"%");
        let past = designator.bytes().try_fold(rest, |left, wanted| left.trim_ascii_start().strip_prefix(&[wanted]));
        match past.filter(|past| !past.first().copied().is_some_and(is_name_byte)) {
            Some(past) if quote.is_none() && byte != b' ' && !is_inside_another => {
                result.extend(by.bytes());
                rest = past;
            }
            _ => {
                quote = match quote {
                    None => b"'\"".contains(&byte).then_some(byte),
                    Some(open) => (open != byte).then_some(open),
                };
                result.push(byte);
                rest = after;
            }
        }
    }
    result
}
