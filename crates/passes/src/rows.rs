//! Tests on the device whether the rows of tables of pointers lie apart, so that `x[j][i]` can count as an array.
//!
//! The host cannot tell, since a kernel may have filled the device's table.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::items::Extent;
use crate::memory::{Footprint, Path, Reference, Step};
use crate::usage::Vars;
use crate::{edit, roots, split};

/// Of the one gang that makes the test.
pub const LANES: i64 = 1024;

/// The table and the subscripts of the row in which a reference lies.
pub fn row_of<'a>(reference: &Reference<'a>) -> Option<(VarId, &'a [Subscript])> {
    let row = Path::of(reference.path.root)?;
    let [Step::Element(subscripts)] = row.steps[..] else { return None };
    Some((row.root.as_var()?, subscripts))
}

/// What the test covers.
#[derive(Clone)]
pub struct Inspection {
    /// A `Bool` variable: no written row or array meets another row or array.
    pub is_apart: Expr,
    /// The arrays and tables, each with whether it is written. The section of a table has rows.
    pub arrays: BTreeMap<VarId, (Section, bool)>,
    written_tables: Vars,
}

/// `None` if the code has no table that the test could cover.
pub fn inspect(
    function: &mut Function,
    block: &[Stmt],
    varying: &Vars,
    extents: &BTreeMap<VarId, Extent>,
) -> Option<Inspection> {
    let footprint = Footprint::of(block);
    let mut arrays = BTreeMap::new();
    for root in footprint
        .references
        .iter()
        .filter_map(Reference::root_var)
        .filter(|root| !varying.contains(root))
        .collect::<Vars>()
    {
        let known = extents.get(&root).and_then(|it| it.reach.as_ref());
        let section = match (roots::infer_section(&footprint, root, varying), known) {
            // The test loads every row's address, and a condition may keep the loops from those past the table's end.
            (Some(table), Some(known))
                if table.rows.is_some() && footprint.to(root).any(|it| !it.guards.is_empty()) =>
            {
                Some(within(table, known))
            }
            (inferred, known) => inferred.or_else(|| known.filter(|it| it.rows.is_none()).cloned()),
        };
        let is_written = footprint.may_write(root);
        arrays
            .extend(section.filter(|it| it.rows.is_none() || !is_written).map(|section| (root, (section, is_written))));
    }
    arrays.values().find(|(section, _)| section.rows.is_some())?;
    let written_tables =
        footprint.references.iter().filter(|it| it.writes()).filter_map(|it| Some(row_of(it)?.0)).collect();
    let is_apart = function.add_var("", Type::Bool, block[0].span);
    Some(Inspection { is_apart: function.read(is_apart), arrays, written_tables })
}

fn within(section: Section, limits: &Section) -> Section {
    let [(first, count), (least, most)] = [&section, limits].map(roots::span_of);
    let (start, end) = (first.clone().max(least.clone()), (first + count).min(least + most));
    Section { rows: section.rows, ..Section::contiguous(start.clone(), end - start) }
}

/// Equal stretches of memory in rising order: the rows of a table, or an array as one stretch.
struct Stretches<'a> {
    base: Expr,
    section: &'a Section,
    /// With none, the base is an array.
    columns: Option<&'a Section>,
    is_written: bool,
    span: Span,
}

impl Stretches<'_> {
    fn count(&self) -> Expr {
        if self.columns.is_some() { roots::span_of(self.section).1 } else { Expr::i64(1) }
    }

    /// The first byte of one, and the byte after its last.
    fn ends(&self, number: Expr) -> [Expr; 2] {
        let (base, section) = match self.columns {
            Some(columns) => (edit::element(&self.base, roots::span_of(self.section).0 + number, self.span), columns),
            None => (self.base.clone(), self.section),
        };
        let (first, count) = roots::span_of(section);
        [first.clone(), first + count].map(|offset| base.clone().offset(offset, self.span).cast(Type::U8.pointer_to()))
    }

    fn hull(&self) -> [Expr; 2] {
        let ([first, _], [_, end]) = (self.ends(Expr::i64(0)), self.ends(self.count() - Expr::i64(1)));
        [first, end]
    }

    /// Appends a search for the only one that can meet a stretch that starts at `first`, and returns its number.
    fn search(&self, function: &mut Function, block: &mut Block, first: Expr) -> Expr {
        let span = self.span;
        let low = edit::bind(function, block, "", Expr::i64(0), span);
        let high = edit::bind(function, block, "", self.count() - Expr::i64(1), span);
        let mut body = Block::new();
        let middle = edit::bind(function, &mut body, "", (low.clone() + high.clone()) / Expr::i64(2), span);
        let [_, end] = self.ends(middle.clone());
        let (later, earlier) =
            (Stmt::assign(low.clone(), middle.clone() + Expr::i64(1), span), Stmt::assign(high.clone(), middle, span));
        body.append(&mut edit::branch(is_before(end, first), vec![later], vec![earlier], span));
        block
            .push(edit::stmt(StmtKind::While { condition: Expr::binary(BinaryOp::Lt, low.clone(), high), body }, span));
        low
    }
}

fn is_before(one: Expr, other: Expr) -> Expr {
    Expr::binary(BinaryOp::Le, one, other)
}

fn are_apart([first, end]: [Expr; 2], [other_first, other_end]: [Expr; 2]) -> Expr {
    is_before(end, other_first).or(is_before(other_end, first))
}

impl Inspection {
    pub fn covers_rows(&self, table: VarId) -> bool {
        self.arrays.get(&table).is_some_and(|(section, _)| section.rows.is_some())
    }

    /// Declares and sets [`Self::is_apart`]. Rows must rise through memory, so that they can be searched.
    pub fn code(&self, function: &mut Function, span: Span) -> Block {
        let mut all = Vec::new();
        for (root, (section, is_written)) in &self.arrays {
            let base = function.read(*root);
            all.push(Stretches { base: base.clone(), section, columns: None, is_written: *is_written, span });
            let is_written = self.written_tables.contains(root);
            all.extend(section.rows.as_deref().map(|rows| Stretches {
                base,
                section,
                columns: Some(rows),
                is_written,
                span,
            }));
        }
        let tables = || all.iter().enumerate().filter(|(_, it)| it.columns.is_some());
        let has_rows = all.iter().fold(Expr::bool(true), |all, it| all.and(it.count().compare(BinaryOp::Gt, 0)));
        let has_rows = tables().fold(has_rows, |all, (_, table)| all.and(!edit::is_null(table.base.clone())));
        let mut code = vec![Stmt::declare(edit::var_of(&self.is_apart), Some(has_rows), span)];

        // Every launch waits for this kernel, so in the usual case all its loads are in flight at once.
        let (mut tests, mut searches, mut is_unclear) = (Block::new(), Block::new(), Expr::bool(false));
        let hulls: Vec<_> =
            all.iter().map(|it| it.hull().map(|end| edit::bind(function, &mut tests, "", end, span))).collect();
        let longest = tables().map(|(_, table)| table.count()).reduce(Expr::max).expect("there is a table");
        tests.push(self.require_each(function, longest, span, |function, block, number| {
            let rises = |(_, table): (usize, &Stretches)| {
                let last = table.count() - Expr::i64(1);
                let [first, end] = table.ends(number.clone().min(last.clone()));
                let [next, _] = table.ends((number.clone() + Expr::i64(1)).min(last.clone()));
                let rises =
                    edit::bind(function, block, "", is_before(if table.is_written { end } else { first }, next), span);
                Expr::binary(BinaryOp::Ge, number.clone(), last).or(rises)
            };
            tables().map(rises).fold(Expr::bool(true), Expr::and)
        }));
        for (at, table) in tables() {
            let others = all.iter().enumerate().filter(|(index, it)| it.columns.is_none() || *index < at);
            for (index, other) in others.filter(|(_, other)| table.is_written || other.is_written) {
                let may_meet = !are_apart(hulls[at].clone(), hulls[index].clone());
                is_unclear = is_unclear.or(may_meet.clone());
                let rows = Expr::select(self.is_apart.clone().and(may_meet), table.count(), Expr::i64(0));
                let rows = edit::bind(function, &mut searches, "", rows, span);
                searches.push(self.require_each(function, rows, span, |function, block, number| {
                    let row = table.ends(number);
                    let nearest = other.search(function, block, row[0].clone());
                    are_apart(row, other.ends(nearest))
                }));
            }
        }
        tests.append(&mut edit::branch(is_unclear, searches, Block::new(), span));
        code.push(Stmt::when(self.is_apart.clone(), tests, span));
        code
    }

    fn require_each(
        &self,
        function: &mut Function,
        count: Expr,
        span: Span,
        test: impl FnOnce(&mut Function, &mut Block, Expr) -> Expr,
    ) -> Stmt {
        let mut stmt = edit::repeat(function, count, span, |function, number| {
            let mut block = Block::new();
            let holds = test(function, &mut block, number);
            block.push(Stmt::assign(self.is_apart.clone(), self.is_apart.clone().and(holds), span));
            block
        });
        let reductions = vec![Reduction { op: ReductionOp::And, place: self.is_apart.clone(), count: None, span }];
        let directive = LoopDirective {
            is_implied: true,
            levels: vec![Level::Vector],
            reductions,
            ..LoopDirective::new(LoopOrder::Independent, span)
        };
        edit::as_loop_mut(&mut stmt).expect("it is a loop").mode = LoopMode::Directive(Box::new(directive));
        stmt
    }
}

/// Whether the only parallel loops are those of [`Inspection::code`], which one gang runs sooner than several would.
pub fn is_inspection(block: &[Stmt]) -> bool {
    let is_other =
        |stmt: &Stmt| edit::directive_of(stmt).is_some_and(|it| !it.is_implied || it.levels != [Level::Vector]);
    split::has_parallel_loop(block) && !any_stmt(block, is_other)
}
