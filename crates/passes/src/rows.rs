//! Tests on the device whether the rows of tables of pointers lie apart, so that `x[j][i]` can count as an array.
//!
//! The host cannot tell, since a kernel may have filled the device's table.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::edit;
use crate::memory::{Footprint, Path, Reference, Step};
use crate::roots;
use crate::usage::Vars;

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

/// `None` if the code has no table that the test could cover. `sections` are those that are known beforehand.
pub fn inspect(
    function: &mut Function,
    block: &[Stmt],
    varying: &Vars,
    sections: &BTreeMap<VarId, Section>,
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
        let section = roots::infer_section(&footprint, root, varying).or_else(|| sections.get(&root).cloned());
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

/// Memory between two pointers.
struct Stretch {
    first: Expr,
    end: Expr,
    is_written: bool,
    is_rows: bool,
}

fn stretch(base: [Expr; 2], section: &Section, span: Span) -> [Expr; 2] {
    let ((first, count), [lowest, highest]) = (roots::span_of(section), base);
    [lowest.offset(first.clone(), span), highest.offset(first + count, span)].map(|end| end.cast(Type::U8.pointer_to()))
}

fn is_before(one: Expr, other: Expr) -> Expr {
    Expr::binary(BinaryOp::Le, one, other)
}

impl Inspection {
    pub fn covers_rows(&self, table: VarId) -> bool {
        self.arrays.get(&table).is_some_and(|(section, _)| section.rows.is_some())
    }

    /// Declares and sets [`Self::is_apart`]. Rows must rise through memory, so that the first and the last bound them.
    pub fn code(&self, function: &mut Function, span: Span) -> Block {
        let verdict = &self.is_apart;
        let require = |condition: Expr| Stmt::assign(verdict.clone(), verdict.clone().and(condition), span);
        let mut code = vec![Stmt::declare(edit::var_of(verdict), Some(Expr::bool(true)), span)];
        let (mut stretches, mut has_rows) = (Vec::new(), Expr::bool(true));
        for (&root, (section, is_written)) in &self.arrays {
            let base = function.read(root);
            let [first, end] = stretch([base.clone(), base.clone()], section, span);
            stretches.push(Stretch { first, end, is_written: *is_written, is_rows: false });
            let Some(columns) = &section.rows else { continue };
            let ((lowest, count), is_written) = (roots::span_of(section), self.written_tables.contains(&root));
            let row = |number: Expr| edit::element(&base, lowest.clone() + number, span);
            let width = if is_written { roots::span_of(columns).1 } else { Expr::i64(0) };
            let mut rises = edit::repeat(function, count.clone() - Expr::i64(1), span, |_, number| {
                vec![require(is_before(row(number.clone()).offset(width, span), row(number + Expr::i64(1))))]
            });
            let reductions = vec![Reduction { op: ReductionOp::And, place: verdict.clone(), count: None, span }];
            let directive = LoopDirective {
                is_implied: true,
                levels: vec![Level::Vector],
                reductions,
                ..LoopDirective::new(LoopOrder::Independent, span)
            };
            edit::as_loop_mut(&mut rises).expect("it is a loop").mode = LoopMode::Directive(Box::new(directive));
            code.push(rises);
            let [first, end] = stretch([row(Expr::i64(0)), row(count.clone() - Expr::i64(1))], columns, span);
            stretches.push(Stretch { first, end, is_written, is_rows: true });
            has_rows = has_rows.and(count.compare(BinaryOp::Gt, 0));
        }
        code.push(require(has_rows));
        for (at, one) in stretches.iter().enumerate() {
            for other in stretches[..at]
                .iter()
                .filter(|other| (one.is_rows || other.is_rows) && (one.is_written || other.is_written))
            {
                code.push(require(
                    is_before(one.end.clone(), other.first.clone()).or(is_before(other.end.clone(), one.first.clone())),
                ));
            }
        }
        code
    }
}

/// Whether this is a loop of [`Inspection::code`], which one gang runs sooner than a launch of its own would.
pub fn is_inspection(stmt: &Stmt) -> bool {
    edit::directive_of(stmt).is_some_and(|it| it.is_implied && it.levels == [Level::Vector])
}
