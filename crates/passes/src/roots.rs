//! What is known about the pointers from which a construct reaches memory.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::memory::{self, Footprint, Reference};
use crate::polynomial::Polynomial;
use crate::range::{Facts, Scope};
use crate::rows::{self, Inspection};
use crate::usage::{self, Vars};

#[derive(Default)]
pub struct Roots {
    /// The arrays that the construct declares.
    pub arrays: Vars,
    /// Pointers from the host to memory that no other such pointer reaches.
    pub unaliased: Vars,
    /// For a pointer from the host, all the bytes that the construct may reach from it, as addresses.
    pub bounds: BTreeMap<VarId, [Expr; 2]>,
    /// What changes inside the construct.
    pub varying: Vars,
    /// Of those, the ones that change after their declaration.
    pub reassigned: Vars,
    /// And the ones that are declared with a value from memory.
    pub loaded: Vars,
    /// Variables of the host whose values the device may know better.
    pub hints: Vars,
    /// What the device can test of the tables in the statement at hand.
    pub inspection: Option<Inspection>,
}

impl Roots {
    pub fn of(body: &[Stmt], hints: &Vars) -> Self {
        let mut roots = Self { varying: usage::varying(body), hints: hints.clone(), ..Self::default() };
        walk_stmts(body, &mut |stmt| match stmt.kind {
            StmtKind::Allocate { var, .. } => roots.arrays.extend([var]),
            StmtKind::Declare { var, value: Some(ref value) } if memory::loads(value) => roots.loaded.extend([var]),
            StmtKind::Loop(_) => {}
            _ => roots.reassigned.extend(stmt.assigned_var()),
        });
        roots
    }

    pub fn never_overlap(&self, roots: [&Expr; 2]) -> bool {
        // The only globals left in a construct are constants.
        if roots.iter().any(|root| matches!(root.kind, ExprKind::Global(_))) {
            return true;
        }
        let [Some(one), Some(other)] = roots.map(Expr::as_var) else { return false };
        let is_origin = |var| self.arrays.contains(var) || !self.varying.contains(var);
        let is_apart = |var| self.arrays.contains(var) || self.unaliased.contains(var);
        one != other && [one, other].iter().all(is_origin) && [one, other].iter().any(is_apart)
    }

    /// When nothing is reached from both. `None` if the host cannot tell.
    pub fn separation(&self, roots: [&Expr; 2]) -> Option<Expr> {
        let mut vars = [roots[0].as_var()?, roots[1].as_var()?];
        vars.sort();
        let (one, other) = (self.bounds.get(&vars[0])?, self.bounds.get(&vars[1])?);
        let ends_before =
            |one: &[Expr; 2], other: &[Expr; 2]| Expr::binary(BinaryOp::Le, one[1].clone(), other[0].clone());
        Some(ends_before(one, other).or(ends_before(other, one)))
    }

    /// When that holds of each pair.
    pub fn all_apart<'e>(&self, pairs: impl Iterator<Item = [&'e Expr; 2]>) -> Option<Expr> {
        let mut conditions = Vec::new();
        for pair in pairs.filter(|pair| !self.never_overlap(*pair)) {
            conditions.extend(
                Some(self.separation(pair).filter(|_| pair[0] != pair[1])?).filter(|it| !conditions.contains(it)),
            );
        }
        Some(conditions.into_iter().fold(Expr::bool(true), Expr::and))
    }

    /// A condition for the host under which `value` is zero or more throughout the loops.
    pub fn host_condition(&self, value: &Polynomial, nest: &[&Loop]) -> Expr {
        let least = Scope::within(nest.to_vec(), &self.varying).least(value).map(|least| least.expr());
        match least.filter(|least| !usage::mentions_any(least, &self.hints) && is_safe_to_evaluate(least)) {
            Some(least) => least.compare(BinaryOp::Ge, 0),
            None => Expr::bool(false),
        }
    }
}

/// The host evaluates it even if the device would not have, so it must not divide by zero.
pub fn is_safe_to_evaluate(expr: &Expr) -> bool {
    !expr.any(|node| match &node.kind {
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, parts) => {
            node.ty.is_int() && parts[1].as_int().is_none_or(|it| it == 0)
        }
        ExprKind::OnDevice(_) => true,
        _ => false,
    })
}

/// Makes every division of integers safe, for an expression whose value does not matter if one would trap.
pub fn without_traps(mut expr: Expr) -> Expr {
    expr.rewrite(&mut |node| {
        if let ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, parts) = &mut node.kind
            && node.ty.is_int()
        {
            let divisor = parts[1].clone();
            parts[1] = Expr::select(divisor.clone().compare(BinaryOp::Eq, 0), Expr::number(1, &node.ty), divisor);
        }
    });
    expr
}

/// The first address of a section, and the one past its last.
pub fn address_bounds(base: &Expr, element_bytes: i64, section: &Section) -> [Expr; 2] {
    let (first, count) = span_of(section);
    let address = |offset: Expr| base.clone().cast(Type::I64) + offset * Expr::i64(element_bytes);
    [address(first.clone()), address(first + count)]
}

/// The offset of a section's lowest element, and how many elements lie from there to its highest.
pub fn span_of(section: &Section) -> (Expr, Expr) {
    if let [Dimension { count, stride }] = &section.dimensions[..]
        && stride.as_int() == Some(1)
    {
        return (section.offset.clone(), count.clone());
    }
    let (mut first, mut count) = (section.offset.clone(), Expr::i64(1));
    for dimension in &section.dimensions {
        let reach = (dimension.count.clone() - Expr::i64(1)).max(Expr::i64(0)) * dimension.stride.clone();
        first = first + reach.clone().min(Expr::i64(0));
        count = count + reach.clone().max(Expr::i64(0) - reach);
    }
    (first, count)
}

/// The elements from the lowest to the highest that the code may reach from `root`.
pub fn infer_section(footprint: &Footprint, root: VarId, varying: &Vars) -> Option<Section> {
    if footprint.escaping.contains(&root) {
        return None;
    }
    let mut section = hull(footprint.to(root), varying)?;
    let is_in_row = |it: &&Reference| rows::row_of(it).is_some_and(|(table, _)| table == root);
    if footprint.references.iter().any(|it| is_in_row(&it)) {
        section.rows = Some(Box::new(hull(footprint.references.iter().filter(is_in_row), varying)?));
    }
    Some(section)
}

fn hull<'a>(references: impl Iterator<Item = &'a Reference<'a>>, varying: &Vars) -> Option<Section> {
    let references: Vec<_> = references.collect();
    let is_around_all =
        |counted: &&&Loop| references.iter().all(|it| it.loops.iter().any(|other| other.var == counted.var));
    let facts =
        Scope::within(references.first()?.loops.iter().take_while(is_around_all).copied().collect(), varying).facts;
    let (mut lows, mut highs) = (Vec::new(), Vec::new());
    let mut is_reached = Vec::new();
    for reference in references {
        let scope = Scope::of(reference, &[], varying);
        let (low, high) = scope.range(&Polynomial::offset(reference.path.first_subscripts()))?;
        add_extreme(&mut lows, -low, &facts);
        add_extreme(&mut highs, high, &facts);
        let runs = reference
            .loops
            .iter()
            .map(|counted| counted.trips())
            .filter(|trips| scope.is_fixed(&Polynomial::of(trips)));
        let runs = runs.fold(Expr::bool(true), |all, trips| all.and(trips.compare(BinaryOp::Gt, 0)));
        if !is_reached.contains(&runs) {
            is_reached.push(runs);
        }
    }
    let low = lows.into_iter().map(|low| (-low).expr()).reduce(Expr::min)?;
    let high = highs.iter().map(Polynomial::expr).reduce(Expr::max)?;
    let count = Polynomial::of(&(high - low.clone() + Expr::i64(1))).expr().max(Expr::i64(0));
    let count = Expr::select(is_reached.into_iter().reduce(Expr::or)?, count, Expr::i64(0));
    Some(Section::contiguous(without_traps(low), without_traps(count)))
}

/// Keeps the candidates of which none is certainly below another.
fn add_extreme(candidates: &mut Vec<Polynomial>, new: Polynomial, facts: &Facts) {
    if !candidates.iter().any(|known| facts.prove(&(known.clone() - new.clone()))) {
        candidates.retain(|known| !facts.prove(&(new.clone() - known.clone())));
        candidates.push(new);
    }
}

/// A count without the guards that keep it from being negative.
pub fn when_not_empty(count: &Expr) -> &Expr {
    match &count.kind {
        ExprKind::Select(parts) if parts[2].as_int() == Some(0) => when_not_empty(&parts[1]),
        ExprKind::Binary(BinaryOp::Max, parts) if parts[1].as_int() == Some(0) => &parts[0],
        _ => count,
    }
}
