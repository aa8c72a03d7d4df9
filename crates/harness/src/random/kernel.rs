//! One compute construct and its statements. A [`Scope`] says what a statement may do without a race.

use fastrand::Rng;

use super::loops::Purpose;
use super::reduction::{Clauses, Reduction};
use super::syntax::{Declaration, Lines, Syntax, Type, indented};

const NUMBERS: &[Type] =
    &[Type::Integer(1), Type::Integer(2), Type::Integer(4), Type::Integer(8), Type::Real(4), Type::Real(8)];
const MOST_LOOPS_AROUND: usize = 5;
/// After this many, blocks end as soon as they can.
const STATEMENTS: u32 = 14;

#[derive(Clone, Default)]
pub struct Scope {
    /// Every gang runs this code, so it may only set private scalars and start loops.
    pub is_redundant: bool,
    /// The outermost level that a loop may take: 0 is gang, and 3 is none.
    pub next_level: usize,
    /// For each loop around, the number of the iteration from 0, and the most that there are.
    pub indices: Vec<(String, usize)>,
    pub readable: Lines,
    /// The scalars that belong to this iteration of the innermost parallel loop.
    pub writable: Lines,
    pub tables: Vec<Table>,
    /// These are only updated.
    pub reductions: Vec<Reduction>,
    /// The statements that may leave the iteration.
    pub jumps: &'static [&'static str],
}

impl Scope {
    pub fn iterations(&self) -> usize {
        self.indices.iter().map(|(_, count)| count).product()
    }
}

/// A private array, or an iteration's own row of a shared one. All its elements are set.
#[derive(Clone)]
pub struct Table {
    /// `@` is the subscript.
    element: String,
    count: usize,
    pub is_writable: bool,
}

pub struct Generator {
    pub(super) syntax: Syntax,
    pub(super) rng: Rng,
    pub(super) declarations: Lines,
    names: u32,
    statements: u32,
    /// For the innermost directive.
    private: Lines,
    data_clauses: Lines,
    before: Lines,
    after: Lines,
}

impl Generator {
    /// The procedure `k<index>`, which prints what its construct computes.
    pub fn kernel(syntax: Syntax, rng: Rng, index: usize) -> String {
        let [declarations, private, data_clauses, before, after] = Default::default();
        let mut this =
            Self { syntax, rng, declarations, names: 0, statements: 0, private, data_clauses, before, after };
        let construct = this.construct();
        let title = syntax.show_integer("kernel", &index.to_string());
        syntax.procedure(index, [this.declarations, this.before, construct, vec![title], this.after].concat())
    }

    fn construct(&mut self) -> Lines {
        let is_serial = self.chance(8);
        let gangs = (!is_serial && self.chance(35)).then(|| self.pick(&[1, 2, 3, 7]));
        let kind = if is_serial { "serial" } else { "parallel" };
        let is_redundant = !is_serial && gangs != Some(1);
        let mut scope = Scope { is_redundant, next_level: usize::from(gangs == Some(1)), ..Scope::default() };

        let marking = Some(self.marking(&scope)).filter(|marking| marking.shares_out_the_work() && self.chance(85));
        // With no clause, a scalar is firstprivate unless a parallel loop makes that absurd.
        let styles = [Clauses::All, Clauses::All, Clauses::Outermost, Clauses::None];
        let styles = &styles[..if marking.is_some() && is_redundant { 4 } else { 3 }];
        scope.reductions = (0..self.rng.u32(..3)).map(|_| self.host_reduction(styles)).collect();

        let mut clauses = Lines::new();
        let mut lines = if let Some(marking) = marking {
            self.nest(&scope, marking, Purpose::Any, kind)
        } else {
            clauses.extend(scope.reductions.iter_mut().filter_map(Reduction::take_clause));
            let (body, private) = self.with_private_clause(|generator| generator.block(scope));
            clauses.extend(private);
            let (open, close) = self.syntax.either((Some("{".into()), "}".into()), (None, format!("!$acc end {kind}")));
            [self.syntax.directive(kind)].into_iter().chain(open).chain(indented(body)).chain([close]).collect()
        };
        clauses.extend(gangs.map(|gangs| format!("num_gangs({gangs})")));
        for (clause, sizes) in [("num_workers", &[1, 2, 4, 5][..]), ("vector_length", &[1, 32, 32, 64, 128, 96])] {
            clauses.extend((!is_serial && self.chance(25)).then(|| format!("{clause}({})", self.pick(sizes))));
        }
        let inputs =
            self.syntax.either("copyin(a[0:101], b[:101], c[0:z + 101], d[0:101])", "copyin(a, c(:), d(1:101))");
        clauses.extend((self.syntax.is_c() || self.chance(50)).then(|| inputs.into()));
        lines[0] = [vec![lines[0].clone()], clauses, std::mem::take(&mut self.data_clauses)].concat().join(" ");
        lines
    }

    fn host_reduction(&mut self, styles: &[Clauses]) -> Reduction {
        let reduction = self.reduction(styles);
        self.declarations.push(self.syntax.declare(Declaration {
            name: &reduction.name,
            ty: reduction.ty,
            extents: &[],
        }));
        let start = self.start(&reduction, &Scope::default());
        self.before.push(start);
        self.after.push(self.syntax.show_integer(&reduction.name, &self.result(&reduction)));
        reduction
    }

    /// Also gives the clause for the variables that `generate` made private.
    pub(super) fn with_private_clause(&mut self, generate: impl FnOnce(&mut Self) -> Lines) -> (Lines, Option<String>) {
        let outer = std::mem::take(&mut self.private);
        let lines = generate(self);
        let private = std::mem::replace(&mut self.private, outer);
        (lines, (!private.is_empty()).then(|| format!("private({})", private.join(", "))))
    }

    pub(super) fn block(&mut self, mut scope: Scope) -> Lines {
        let mut lines = Lines::new();
        for _ in 0..self.rng.u32(1..=4) {
            if self.statements < STATEMENTS {
                self.statements += 1;
                lines.extend(self.statement(&mut scope));
            }
        }
        // So that what the block computed shows.
        if scope.is_redundant {
            let marking = self.marking(&scope);
            if marking.shares_out_the_work() {
                lines.extend(self.nest(&scope, marking, Purpose::Any, ""));
            }
        } else {
            lines.extend(self.store(&scope));
            for reduction in &scope.reductions {
                if self.chance(60) {
                    lines.extend(self.update(reduction, &scope));
                }
            }
        }
        lines
    }

    fn statement(&mut self, scope: &mut Scope) -> Lines {
        let may_loop = scope.indices.len() < MOST_LOOPS_AROUND;
        let writable_table = scope.tables.iter().rposition(|table| table.is_writable);
        match (self.rng.u32(..100), writable_table) {
            (0..10, _) if !scope.writable.is_empty() => {
                let (name, value) = (self.pick(&scope.writable), self.integer(scope, 1));
                vec![self.syntax.assign(
                    &name,
                    &self.syntax.remainder(&format!("{} * 3 + {value}", self.syntax.integer(&name)), 101),
                )]
            }
            (10..18, _) if !scope.jumps.is_empty() => {
                let (condition, jump) =
                    (self.fill(self.syntax.either("$I % 5 == 1", "mod($I, 5) == 1"), scope, 1), self.pick(scope.jumps));
                vec![self.syntax.statement(format!("if ({condition}) {jump}"))]
            }
            (18..26, _) => {
                let (condition, then) = (self.condition(scope, 1), self.block(scope.clone()));
                let otherwise = if self.chance(40) { self.block(scope.clone()) } else { Lines::new() };
                self.syntax.when(&condition, then, otherwise)
            }
            (26..46, _) if may_loop => self.inner_loop(scope, Purpose::Any),
            (46..64, _) if may_loop && !scope.is_redundant => self.inner_reduction(scope),
            (64..76, _) if may_loop && !scope.is_redundant => self.new_table(scope),
            (76..82, Some(table)) => {
                let table = scope.tables.remove(table);
                self.fill_table(table, scope)
            }
            (82..88, Some(table)) => {
                let (element, value) = (self.any_element(&scope.tables[table], scope, 0), self.integer(scope, 2));
                vec![self.syntax.assign(&element, &value)]
            }
            _ => self.new_scalar(scope),
        }
    }

    fn inner_loop(&mut self, scope: &Scope, purpose: Purpose) -> Lines {
        let marking = self.marking(scope);
        self.nest(scope, marking, purpose, "")
    }

    /// Declares it in place, or names it in a `private` clause, or for a scalar perhaps forgets to.
    fn private_variable(&mut self, declaration: Declaration) -> Lines {
        let (name, is_scalar) = (declaration.name.to_owned(), declaration.extents.is_empty());
        let text = self.syntax.declare(declaration);
        if self.syntax.is_c() && self.chance(50) {
            return vec![text];
        }
        self.declarations.push(text);
        if !is_scalar || self.chance(60) {
            self.private.push(name);
        }
        Lines::new()
    }

    fn new_scalar(&mut self, scope: &mut Scope) -> Lines {
        let (name, ty, value) = (self.name("t"), self.pick(NUMBERS), self.integer(scope, 2));
        let mut lines = self.private_variable(Declaration { name: &name, ty, extents: &[] });
        lines.push(self.syntax.assign(&name, &value));
        scope.readable.push(name.clone());
        scope.writable.push(name);
        lines
    }

    fn inner_reduction(&mut self, scope: &mut Scope) -> Lines {
        let reduction = self.reduction(&[Clauses::All, Clauses::All, Clauses::Outermost, Clauses::None]);
        let mut lines = self.private_variable(Declaration { name: &reduction.name, ty: reduction.ty, extents: &[] });
        lines.push(self.start(&reduction, scope));
        let result = format!("({})", self.syntax.remainder(&self.result(&reduction), 101));
        scope.reductions.push(reduction);
        lines.extend(self.inner_loop(scope, Purpose::Any));
        scope.reductions.pop();
        scope.readable.push(result);
        lines
    }

    fn new_table(&mut self, scope: &mut Scope) -> Lines {
        let count = self.count(scope);
        let (mut lines, element) = if self.chance(30) {
            (Lines::new(), self.output("@", count, &scope.indices))
        } else {
            let (name, ty) = (self.name("w"), self.pick(NUMBERS));
            (
                self.private_variable(Declaration { name: &name, ty, extents: &[count] }),
                self.syntax.element(&name, &["@"]),
            )
        };
        lines.extend(self.fill_table(Table { element, count, is_writable: true }, scope));
        lines
    }

    /// The table is not in `scope` until it is full.
    fn fill_table(&mut self, table: Table, scope: &mut Scope) -> Lines {
        let lines = self.inner_loop(scope, Purpose::Fill { element: &table.element, count: table.count });
        scope.tables.push(table);
        lines
    }

    pub(super) fn any_element(&mut self, table: &Table, scope: &Scope, depth: u32) -> String {
        let spread = self.fill("abs($I * 3)", scope, depth);
        table.element.replace('@', &self.syntax.remainder(&spread, table.count))
    }

    /// To an element of its own for each iteration. It adds, so that running twice shows.
    fn store(&mut self, scope: &Scope) -> Lines {
        let mut indices = scope.indices.clone();
        let fastest = (!indices.is_empty()).then(|| indices.remove(self.rng.usize(..indices.len())));
        let (column, columns) = fastest.unwrap_or(("0".into(), 1));
        let element = self.output(&column, columns, &indices);
        let latest = scope.readable.last().map_or("0".into(), |number| self.syntax.integer(number));
        let value = format!("{latest} + {}", self.integer(scope, 2));
        vec![self.syntax.assign(&element, &format!("{element} + {}", self.syntax.remainder(&value, 101)))]
    }

    /// An element of a new array that the host shows. It has a row for each value of `indices`, and two to spare.
    fn output(&mut self, column: &str, columns: usize, indices: &[(String, usize)]) -> String {
        let (name, ty) = (self.name("o"), self.pick(NUMBERS));
        let (row, rows) = indices.iter().rev().fold(("1".to_owned(), 1), |(row, rows), (index, count)| {
            (format!("{row} + {index} * {rows}"), rows * count)
        });
        let extents = [columns, rows + 2];
        self.declarations.push(self.syntax.declare(Declaration { name: &name, ty, extents: &extents }));
        self.before.push(self.syntax.fill(&name));
        self.after.push(self.syntax.show_array(&name));
        let named = self.pick(&[None, Some(name.clone()), Some(self.syntax.inner_rows(&name, extents))]);
        self.data_clauses.extend(named.map(|section| format!("copy({section})")));
        self.syntax.element(&name, &[column, &row])
    }

    pub(super) fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}
