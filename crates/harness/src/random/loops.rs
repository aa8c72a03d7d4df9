//! Loops: their levels, shapes and clauses.

use super::kernel::{Generator, Scope};
use super::syntax::{Declaration, Lines, Type, indented};

const LEVELS: [&str; 3] = ["gang", "worker", "vector"];
/// Around the sizes of warps and gangs.
const COUNTS: &[usize] = &[1, 2, 3, 3, 5, 5, 7, 9, 17, 31, 32, 33, 64, 70, 129, 300];
/// Of all the loops around one statement.
const MOST_ITERATIONS: usize = 5000;

/// How a loop is marked.
pub struct Marking {
    /// What follows `loop`. `None` with no directive.
    clauses: Option<String>,
    is_parallel: bool,
    /// As in [`Scope`], for the loop's body.
    next_level: usize,
    is_redundant: bool,
}

impl Marking {
    pub fn shares_out_the_work(&self) -> bool {
        self.is_parallel && !self.is_redundant
    }
}

/// What a loop is for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Any,
    /// It runs exactly this often, and writes each element. `@` is the subscript.
    Fill {
        element: &'a str,
        count: usize,
    },
}

impl Generator {
    pub(super) fn marking(&mut self, scope: &Scope) -> Marking {
        let Scope { next_level, is_redundant, .. } = *scope;
        let sequential = |clauses: Option<&str>| Marking {
            clauses: clauses.map(String::from),
            is_parallel: false,
            next_level,
            is_redundant,
        };
        let parallel = |clauses, next_level| Marking {
            clauses: Some(clauses),
            is_parallel: true,
            next_level,
            is_redundant: false,
        };
        match self.rng.u32(..100) {
            0..8 => sequential(None),
            8..16 => sequential(Some("seq")),
            16..20 => sequential(Some("auto")),
            // A loop inside may still be a gang loop.
            20..24 if is_redundant => Marking { is_redundant, ..parallel(String::new(), 0) },
            roll if roll < 45 || next_level == LEVELS.len() => parallel(String::new(), next_level.max(1)),
            _ => {
                let first = if is_redundant { 0 } else { self.rng.usize(next_level..LEVELS.len()) };
                let levels: Vec<_> = (first..LEVELS.len()).filter(|level| *level == first || self.chance(25)).collect();
                let names: Vec<_> = levels.iter().map(|level| LEVELS[*level]).collect();
                parallel(names.join(" "), levels[levels.len() - 1] + 1)
            }
        }
    }

    /// `construct` is the start of a combined directive, or empty.
    pub(super) fn nest(&mut self, outer: &Scope, marking: Marking, purpose: Purpose, construct: &str) -> Lines {
        let Marking { clauses, is_parallel, next_level, is_redundant } = marking;
        let mut scope = Scope { next_level, is_redundant, ..outer.clone() };
        if is_parallel {
            scope.writable.clear();
            scope.tables.iter_mut().for_each(|table| table.is_writable = false);
        }
        let may_collapse = matches!(purpose, Purpose::Any) && clauses.is_some() && self.chance(25);
        let depth = if may_collapse { self.rng.usize(2..=3) } else { 1 };
        let headers: Lines = (0..depth).map(|_| self.header(outer, &mut scope, purpose)).collect();
        scope.jumps = match &clauses {
            None => self.syntax.either(&["continue", "break"], &["cycle", "exit"]),
            Some(_) => self.syntax.either(&["continue"], &["cycle"]),
        };

        let Some(clauses) = clauses else {
            let body = self.body(scope, purpose);
            return self.nested(headers, body);
        };
        let mut words = vec![construct.to_owned(), "loop".into(), clauses];
        words.extend((depth > 1).then(|| format!("collapse({depth})")));
        if !is_redundant {
            words.extend(scope.reductions.iter_mut().filter_map(|reduction| reduction.take_clause()));
        }
        let (body, private) = self.with_private_clause(|generator| generator.body(scope, purpose));
        words.extend(private);
        words.retain(|word| !word.is_empty());
        [vec![self.syntax.directive(&words.join(" "))], self.nested(headers, body)].concat()
    }

    fn body(&mut self, scope: Scope, purpose: Purpose) -> Lines {
        match (purpose, scope.indices.last()) {
            (Purpose::Fill { element, .. }, Some((index, _))) => {
                let value = self.integer(&scope, 2);
                vec![self.syntax.assign(&element.replace('@', index), &value)]
            }
            _ => self.block(scope),
        }
    }

    fn nested(&self, headers: Lines, body: Lines) -> Lines {
        let end = self.syntax.either("}", "end do");
        let wrap = |body, header| [header].into_iter().chain(indented(body)).chain([end.into()]).collect();
        headers.into_iter().rev().fold(body, wrap)
    }

    pub(super) fn count(&mut self, scope: &Scope) -> usize {
        self.pick(COUNTS).min(MOST_ITERATIONS / scope.iterations())
    }

    /// Adds the loop's variable to `scope`. Its bounds use only what `outer` has.
    fn header(&mut self, outer: &Scope, scope: &mut Scope, purpose: Purpose) -> String {
        let most = if let Purpose::Fill { count, .. } = purpose { count } else { self.count(scope) };
        let count = match (self.rng.u32(..100), purpose, outer.indices.last()) {
            (0..3, Purpose::Any, _) => "(z - 1)".into(),
            (3..25, Purpose::Any, Some((index, _))) => self.syntax.remainder(&format!("{index} * 7"), most + 1),
            (25..60, ..) => most.to_string(),
            _ => format!("(z + {most})"),
        };
        let (name, first) = (self.name("i"), self.pick(&[0, 0, 1, 1, -3, 10]));
        let step: i32 = self.pick(&[1, 1, 1, 1, 1, 2, 3, -1, -1, -2]);
        let size = if self.chance(10) { format!("(z + {})", step.abs()) } else { step.abs().to_string() };
        let (sign, less) = if step > 0 { ('+', '<') } else { ('-', '>') };
        let beyond = format!("{first} {sign} {count} * {size}");
        let last = format!("{beyond} {} 1", if step > 0 { '-' } else { '+' });

        let number = self.syntax.integer(&name);
        let moved = if step > 0 { format!("{number} - ({first})") } else { format!("{first} - {number}") };
        scope
            .indices
            .push((if step.abs() == 1 { format!("({moved})") } else { format!("(({moved}) / {size})") }, most));
        scope.readable.push(format!("({})", self.syntax.remainder(&number, 101)));

        let ty = Type::Integer(self.pick(&[4, 4, 4, 8, 2]));
        let mut declaration = self.syntax.declare(Declaration { name: &name, ty, extents: &[] });
        if !self.syntax.is_c() || self.chance(25) {
            self.declarations.push(std::mem::replace(&mut declaration, name.clone()));
        }
        if !self.syntax.is_c() {
            let step = if size == "1" && step > 0 { String::new() } else { format!(", {sign}{size}") };
            return format!("do {name} = {first}, {last}{step}");
        }
        let test = self.pick(&[format!("{less} {beyond}"), format!("{less}= {last}")]);
        let advance = match size.as_str() {
            "1" => self.pick(&[format!("{name}{sign}{sign}"), format!("{sign}{sign}{name}")]),
            _ => self.pick(&[format!("{name} {sign}= {size}"), format!("{name} = {name} {sign} {size}")]),
        };
        format!("for ({} = {first}; {name} {test}; {advance}) {{", declaration.trim_end_matches(';'))
    }
}
