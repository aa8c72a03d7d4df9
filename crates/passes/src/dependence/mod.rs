//! Whether two iterations of a loop may touch the same memory.
//!
//! Each answer is a condition under which they do not. It is a literal if the compiler can tell, and otherwise the
//! host evaluates it before the construct starts.

#[cfg(test)]
mod tests;

use gangway_ir::*;

use crate::memory::{self, Footprint, Path, Reference, Step};
use crate::polynomial::{Polynomial, index_of};
use crate::range::Scope;
use crate::roots::Roots;
use crate::rows;
use crate::usage::{self, Vars};

/// How often a flat subscript is taken apart, which gives one dimension each time.
const MOST_SPLITS: u32 = 3;
/// In nodes. A longer condition comes from subscripts so tangled that it would hardly ever hold.
const LONGEST_CONDITION: usize = 200;

pub struct Tester<'a> {
    pub roots: &'a Roots,
    /// The loops around the tested one, and last that one.
    pub nest: &'a [&'a Loop],
    /// What changes inside the tested loop, with its own variable.
    varying: Vars,
}

/// Two references that may meet, of which the first writes.
pub struct Conflict<'a> {
    pub write: Reference<'a>,
    pub other: Reference<'a>,
}

type Pair<'p, T> = [&'p T; 2];

impl<'a> Tester<'a> {
    pub fn new(roots: &'a Roots, nest: &'a [&'a Loop]) -> Self {
        let tested = nest[nest.len() - 1];
        let mut varying = usage::varying(&tested.body);
        varying.insert(tested.var);
        Self { roots, nest, varying }
    }

    fn tested(&self) -> &'a Loop {
        self.nest[self.nest.len() - 1]
    }

    /// The condition for all references, or the first pair for which there is none. Those that `is_own` accepts go to
    /// a copy that each thread has, so they only have to stay clear of other arrays.
    pub fn independence(&self, is_own: impl Fn(&Reference) -> bool) -> Result<Expr, Box<Conflict<'a>>> {
        let footprint = Footprint::of(&self.tested().body);
        let declared = usage::declared(&self.tested().body);
        let is_private = |it: &Reference| {
            it.root_var().is_some_and(|root| self.roots.arrays.contains(&root) && declared.contains(&root))
        };
        let mut references: Vec<&Reference> = Vec::new();
        for it in footprint.references.iter().filter(|it| !is_private(it)) {
            let loops = |reference: &Reference| reference.loops.last().map(|counted| counted.var);
            let repeats = |known: &&Reference| {
                known.place == it.place && known.kind == it.kind && loops(known) == loops(it) && known.guards.is_empty()
            };
            if !references.iter().any(repeats) {
                references.push(it);
            }
        }
        let mut conditions: Vec<Expr> = Vec::new();
        for (at, write) in references.iter().enumerate().filter(|(_, it)| it.writes()) {
            for (_, other) in references.iter().enumerate().filter(|(index, it)| !it.writes() || *index >= at) {
                if is_own(write) && is_own(other) && write.path.root == other.path.root {
                    continue;
                }
                let condition = self.apart([write, other]);
                match condition.as_int() {
                    Some(0) => return Err(Box::new(Conflict { write: (*write).clone(), other: (*other).clone() })),
                    None if !conditions.contains(&condition) => conditions.push(condition),
                    _ => {}
                }
            }
        }
        Ok(conditions.into_iter().fold(Expr::bool(true), Expr::and))
    }

    fn apart(&self, pair: Pair<Reference<'a>>) -> Expr {
        let roots = pair.map(|it| it.path.root);
        let [one, other] = pair
            .map(|it| it.guards.iter().filter(|(_, holds)| *holds).find_map(|(guard, _)| self.only_iteration(guard)));
        if pair.iter().all(|it| it.is_atomic()) || one.is_some() && one == other || self.roots.never_overlap(roots) {
            return Expr::bool(true);
        } else if !roots.iter().all(|root| memory::is_fixed(root, &self.varying)) {
            return self.rows_apart(pair).unwrap_or(Expr::bool(differ_in_kind(pair)));
        } else if roots[0] == roots[1] {
            return self.paths_apart(pair);
        }
        let Some(separate) = self.roots.separation(roots) else { return Expr::bool(differ_in_kind(pair)) };
        if roots[0].ty != roots[1].ty || self.paths_apart(pair).as_int() != Some(1) {
            return separate;
        }
        separate.or(Expr::binary(BinaryOp::Eq, roots[0].clone(), roots[1].clone()))
    }

    /// For references of which at least one goes through a table of pointers.
    fn rows_apart(&self, pair: Pair<Reference<'a>>) -> Option<Expr> {
        let inspection = self.roots.inspection.as_ref()?;
        let rows = pair.map(|it| rows::row_of(it).filter(|(table, _)| inspection.covers_rows(*table)));
        match rows {
            [Some((table, one)), Some((same, other))] if table == same => {
                let [f, g] = [one, other].map(Polynomial::offset);
                let by_row = self.values_apart([&f, &g], pair, MOST_SPLITS);
                Some(inspection.is_apart.clone().and(by_row.or(self.paths_apart(pair))))
            }
            [Some(_), Some(_)] => Some(inspection.is_apart.clone()),
            [None, None] => None,
            [first, _] => {
                let array = pair[usize::from(first.is_some())].root_var()?;
                let is_own = self.roots.arrays.contains(&array);
                is_own
                    .then(|| Expr::bool(true))
                    .or(inspection.arrays.contains_key(&array).then(|| inspection.is_apart.clone()))
            }
        }
    }

    /// The one value of the tested loop's variable for which `guard` can hold.
    fn only_iteration<'e>(&self, guard: &'e Expr) -> Option<&'e Expr> {
        match &guard.kind {
            ExprKind::Binary(BinaryOp::And, parts) => parts.iter().find_map(|part| self.only_iteration(part)),
            ExprKind::Binary(BinaryOp::Eq, parts) if parts[0].as_var() == Some(self.tested().var) => {
                Some(&parts[1]).filter(|value| memory::is_fixed(value, &self.varying))
            }
            _ => None,
        }
    }

    fn paths_apart(&self, pair: Pair<Reference<'a>>) -> Expr {
        let mut condition = Expr::bool(false);
        for steps in pair[0].path.steps.iter().zip(&pair[1].path.steps) {
            match steps {
                (Step::Member(one), Step::Member(other)) if one == other => {}
                (Step::Member(_), Step::Member(_)) => return Expr::bool(true),
                (Step::Element(one), Step::Element(other)) => {
                    let dimensions = dimensions(one, other);
                    if dimensions.iter().any(|[f, g]| f == g && self.is_own_index(f)) {
                        return Expr::bool(true);
                    }
                    for [f, g] in dimensions {
                        condition = condition.or(self.values_apart([&f, &g], pair, MOST_SPLITS));
                    }
                }
                _ => break,
            }
        }
        condition
    }

    /// The common case, which needs no ranges.
    fn is_own_index(&self, value: &Polynomial) -> bool {
        value.along(self.tested()).is_some_and(|(slope, rest)| {
            slope.as_constant().is_some_and(|slope| slope != 0)
                && rest.factors().all(|it| memory::is_fixed(it, &self.varying))
        })
    }

    /// When the two subscripts differ in any two iterations.
    fn values_apart(&self, values: Pair<Polynomial>, pair: Pair<Reference<'a>>, splits: u32) -> Expr {
        let whole = pair.map(|it| Scope::of(it, self.nest, &self.varying).despite(&self.roots.reassigned));
        let mut condition = Expr::bool(false);
        let mut has_fixed_distance = values[0] == values[1];
        if let (Some((slope, f)), Some((other_slope, g))) =
            (values[0].along(self.tested()), values[1].along(self.tested()))
            && slope == other_slope
            && whole[0].is_fixed(&slope)
            && slope.as_constant() != Some(0)
        {
            let pace = slope * Polynomial::of(&self.tested().step);
            let gap = (f.clone() - g.clone()).as_constant().filter(|_| whole[0].is_fixed(&f));
            if let Some((gap, pace)) = gap.zip(pace.as_constant()) {
                if gap == 0 || gap.checked_rem(pace) != Some(0) {
                    return Expr::bool(true);
                }
                has_fixed_distance = true;
            } else {
                condition = self.within([&f, &g], &whole, &pace);
            }
        }
        if let Some((f, g)) = whole[0].range(values[0]).zip(whole[1].range(values[1])) {
            let disjoint = self.holds(g.0 - f.1 + -1, &whole).or(self.holds(f.0 - g.1 + -1, &whole));
            // A loop so short that a recurrence does not show is not worth a second version.
            if !has_fixed_distance || disjoint.as_int().is_some() {
                condition = condition.or(disjoint);
            }
        }
        if condition.as_int() != Some(1) && splits > 0 {
            condition = condition.or(self.digits_apart(values, pair, &whole, splits - 1));
        }
        condition
    }

    /// Reads `n * j + i` as two subscripts, where `i` spans less than `n`.
    fn digits_apart(
        &self,
        values: Pair<Polynomial>,
        pair: Pair<Reference<'a>>,
        whole: &[Scope; 2],
        splits: u32,
    ) -> Expr {
        let mut bases: Vec<Polynomial> = Vec::new();
        for (scope, value) in whole.iter().zip(values) {
            for counted in &scope.loops {
                let base = value.split(&index_of(counted)).0;
                if scope.is_fixed(&base) && !matches!(base.as_constant(), Some(-1..=1)) && !bases.contains(&base) {
                    bases.push(base);
                }
            }
        }
        // The largest base comes off first, and the smaller ones from what remains.
        let size =
            |base: &&Polynomial| base.terms().map(|(coefficient, degree)| (degree, coefficient.unsigned_abs())).max();
        let Some(base) = bases.iter().max_by_key(size) else { return Expr::bool(false) };
        let [f, g] = values.map(|value| value.divided(base));
        let fits = self.within([&f.1, &g.1], whole, base);
        if fits.as_int() == Some(0) {
            return fits;
        }
        fits.and(self.values_apart([&f.0, &g.0], pair, splits).or(self.values_apart([&f.1, &g.1], pair, splits)))
    }

    /// When the two values always differ by less than the size of `pace`.
    fn within(&self, values: Pair<Polynomial>, scopes: &[Scope; 2], pace: &Polynomial) -> Expr {
        let Some((f, g)) = scopes[0].range(values[0]).zip(scopes[1].range(values[1])) else { return Expr::bool(false) };
        let gaps = [f.1 - g.0, g.1 - f.0];
        let below = |size: Polynomial| {
            gaps.iter().fold(Expr::bool(true), |all, gap| all.and(self.holds(size.clone() - gap.clone() + -1, scopes)))
        };
        match pace.as_constant() {
            Some(pace) => below(Polynomial::constant(pace.saturating_abs())),
            None => below(pace.clone()).or(below(-pace.clone())),
        }
    }

    /// When `value` is zero or more, each time that the tested loop starts.
    fn holds(&self, value: Polynomial, scopes: &[Scope; 2]) -> Expr {
        if scopes.iter().any(|scope| scope.facts.prove(&value)) {
            return Expr::bool(true);
        } else if scopes.iter().any(|scope| scope.facts.prove(&(-value.clone() + -1))) {
            return Expr::bool(false);
        }
        let condition = self.roots.host_condition(&value, self.nest);
        if usage::nodes(&condition) > LONGEST_CONDITION { Expr::bool(false) } else { condition }
    }
}

/// Whether two places with one root differ in a member, or by a constant in a subscript.
pub fn are_plainly_apart(one: &Path, other: &Path) -> bool {
    let differs = |[f, g]: [Polynomial; 2]| f.as_constant().zip(g.as_constant()).is_some_and(|(f, g)| f != g);
    for steps in one.steps.iter().zip(&other.steps) {
        match steps {
            (Step::Member(one), Step::Member(other)) if one == other => {}
            (Step::Member(_), Step::Member(_)) => return true,
            (Step::Element(one), Step::Element(other)) if dimensions(one, other).into_iter().any(differs) => {
                return true;
            }
            (Step::Element(_), Step::Element(_)) => {}
            _ => break,
        }
    }
    false
}

/// The subscripts of two elements of one array, dimension by dimension if both have the array's own shape.
fn dimensions(one: &[Subscript], other: &[Subscript]) -> Vec<[Polynomial; 2]> {
    let strides = |subscripts: &[Subscript]| subscripts.iter().map(|at| Polynomial::of(&at.stride)).collect::<Vec<_>>();
    if strides(one) == strides(other) && is_whole_shape(one) && is_whole_shape(other) {
        let position = |at: &Subscript| Polynomial::of(&at.index) - Polynomial::of(&at.lower);
        one.iter().zip(other).map(|(one, other)| [position(one), position(other)]).collect()
    } else {
        vec![[Polynomial::offset(one), Polynomial::offset(other)]]
    }
}

/// Whether different subscripts name different elements, as the language promises for those of one declaration.
pub fn is_whole_shape(subscripts: &[Subscript]) -> bool {
    let is_bounded = |at: &Subscript| at.extent.is_some();
    subscripts.split_last().is_none_or(|(_, faster)| faster.iter().all(is_bounded))
}

/// No language lets one object be both a float and an integer or pointer, unless it is read as bytes.
fn differ_in_kind(pair: Pair<Reference>) -> bool {
    let is_word = |it: &Reference| matches!(it.place.ty, Type::Int { bytes: 2.., .. } | Type::Pointer(_));
    pair.iter().any(|it| is_word(it)) && pair.iter().any(|it| it.place.ty.is_float())
}
