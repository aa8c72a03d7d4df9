//! The least and the greatest value of a subscript, over the loops around it.

use std::cell::Cell;

use gangway_ir::*;

use crate::memory::{self, Reference};
use crate::polynomial::{Polynomial, index_of};
use crate::usage::Vars;

/// Each step removes one factor that varies from one candidate. Real subscripts need a few.
const MOST_STEPS: u32 = 48;

/// Polynomials that are known to be zero or more.
#[derive(Clone, Default)]
pub struct Facts(Vec<Polynomial>);

impl Facts {
    /// What follows from each of the loops having an iteration.
    pub fn inside<'a>(loops: impl IntoIterator<Item = &'a Loop>) -> Self {
        let mut facts = Vec::new();
        for counted in loops {
            if let Some((low, high)) = loop_limits(counted) {
                let index = Polynomial::factor(index_of(counted));
                facts.extend([high.clone() - low.clone(), index.clone() - low, high - index]);
            }
        }
        // What is loaded may have changed since the loop began.
        facts.retain(|fact| !fact.factors().any(memory::loads));
        Self(facts)
    }

    /// Forgets what may have changed since its loop began.
    pub fn despite(mut self, assigned: &Vars) -> Self {
        self.0.retain(|fact| !assigned.iter().any(|var| fact.mentions(*var)));
        self
    }

    /// Whether `value` is certainly zero or more.
    pub fn prove(&self, value: &Polynomial) -> bool {
        if let Some(constant) = value.as_constant() {
            return constant >= 0;
        }
        let helps = |fact: &&Polynomial| fact.factors().all(|factor| value.factors().any(|own| own == factor));
        self.is_sum_of_positives(value)
            || self.0.iter().filter(helps).any(|fact| self.is_sum_of_positives(&(value.clone() - fact.clone())))
    }

    fn is_sum_of_positives(&self, value: &Polynomial) -> bool {
        let highest = value.terms().map(|(_, degree)| degree).max();
        if value.terms().any(|(coefficient, degree)| coefficient < 0 && Some(degree) == highest) {
            return false;
        }
        let mut shifted = value.clone();
        let mut seen: Vec<&Expr> = Vec::new();
        for factor in value.factors() {
            if !seen.contains(&factor) {
                let Some(least) = self.least(factor) else { return false };
                shifted = shifted.with(factor, &(Polynomial::factor(factor.clone()) + least));
                seen.push(factor);
            }
        }
        shifted.terms().all(|(coefficient, _)| coefficient >= 0)
    }

    fn least(&self, factor: &Expr) -> Option<i64> {
        let stated = self
            .0
            .iter()
            .filter(|fact| fact.factors().eq([factor]))
            .filter_map(|fact| (Polynomial::factor(factor.clone()) - fact.clone()).as_constant());
        let evident = match &uncast(factor).kind {
            ExprKind::Binary(BinaryOp::Max, parts) => parts.iter().filter_map(Expr::as_int).max(),
            _ => None,
        };
        stated.chain(evident).max()
    }
}

fn uncast(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(inner) if inner.ty.is_int() && expr.ty == Type::I64 => inner,
        _ => expr,
    }
}

/// The least and the greatest value of the variable, if the loop has an iteration.
pub fn loop_limits(counted: &Loop) -> Option<(Polynomial, Polynomial)> {
    let (start, limit) = (Polynomial::of(&counted.start), Polynomial::of(&counted.limit));
    let short = i64::from(!counted.is_inclusive);
    let last = || Polynomial::of(&counted.value_at(counted.trips() - Expr::i64(1)));
    Some(match counted.step.as_int()? {
        1 => (start, limit + -short),
        -1 => (limit + short, start),
        2.. => (start, last()),
        _ => (last(), start),
    })
}

/// Where a value is computed.
#[derive(Clone)]
pub struct Scope<'a> {
    /// Outermost first.
    pub loops: Vec<&'a Loop>,
    pub guards: Vec<(&'a Expr, bool)>,
    /// What a result may not mention. Nor may it load anything.
    pub varying: &'a Vars,
    pub facts: Facts,
}

impl<'a> Scope<'a> {
    /// `outer` are the loops around the code in which `reference` was found.
    pub fn of(reference: &Reference<'a>, outer: &[&'a Loop], varying: &'a Vars) -> Self {
        Self { guards: reference.guards.clone(), ..Self::within([outer, &reference.loops].concat(), varying) }
    }

    pub fn within(loops: Vec<&'a Loop>, varying: &'a Vars) -> Self {
        let indices: Vars = loops.iter().map(|counted| counted.var).collect();
        let facts = Facts::inside(loops.iter().copied()).despite(&(varying - &indices));
        Self { loops, guards: Vec::new(), varying, facts }
    }

    pub fn despite(self, assigned: &Vars) -> Self {
        Self { facts: self.facts.despite(assigned), ..self }
    }

    pub fn range(&self, value: &Polynomial) -> Option<(Polynomial, Polynomial)> {
        Some((self.least(value)?, self.greatest(value)?))
    }

    pub fn least(&self, value: &Polynomial) -> Option<Polynomial> {
        self.greatest(&-value.clone()).map(|greatest| -greatest)
    }

    pub fn greatest(&self, value: &Polynomial) -> Option<Polynomial> {
        let plain = self.top(value, &Cell::new(MOST_STEPS))?;
        Some(self.guard_limits(value).fold(plain, |known, limit| self.smaller(known, limit)))
    }

    pub fn is_fixed(&self, value: &Polynomial) -> bool {
        value.factors().all(|factor| memory::is_fixed(factor, self.varying))
    }

    fn smaller(&self, one: Polynomial, other: Polynomial) -> Polynomial {
        match () {
            _ if self.facts.prove(&(other.clone() - one.clone())) => one,
            _ if self.facts.prove(&(one.clone() - other.clone())) => other,
            _ => -Polynomial::factor((-one).expr().max((-other).expr())),
        }
    }

    /// The upper limits that the conditions around put on `value`, where they compare the very same variables.
    fn guard_limits(&self, value: &Polynomial) -> impl Iterator<Item = Polynomial> {
        let mut slacks = Vec::new();
        self.guards.iter().for_each(|(condition, holds)| add_slacks(condition, *holds, &mut slacks));
        let indices: Vars = self.loops.iter().map(|counted| counted.var).collect();
        let unsteady = self.varying - &indices;
        slacks.retain(|slack| !self.is_fixed(slack) && slack.factors().all(|it| memory::is_fixed(it, &unsteady)));
        slacks.into_iter().map(|slack| slack + value.clone()).filter(|limit| self.is_fixed(limit))
    }

    fn top(&self, value: &Polynomial, steps: &Cell<u32>) -> Option<Polynomial> {
        let depth = |factor: &&Expr| self.loops.iter().position(|it| index_of(it) == **factor).unwrap_or(usize::MAX);
        let varying = value.factors().filter(|factor| !memory::is_fixed(factor, self.varying));
        let Some(factor) = varying.max_by_key(depth) else { return Some(value.clone()) };
        steps.set(steps.get().checked_sub(1)?);
        let (slope, rest) = value.split(factor);
        if slope.factors().any(|other| other == factor) {
            return None;
        }
        let (low, high) = self.limits(factor, steps)?;
        let at = |end: Polynomial| self.top(&(slope.clone() * end + rest.clone()), steps);
        match () {
            _ if self.facts.prove(&slope) => at(high),
            _ if self.facts.prove(&-slope.clone()) => at(low),
            // The two ends are found apart from the rest, or the candidates would double at each factor.
            _ if self.is_fixed(&slope) => {
                let ends = [low, high].map(|end| self.top(&(slope.clone() * end), steps));
                let [Some(low), Some(high)] = ends else { return None };
                Some(-self.smaller(-low, -high) + self.top(&rest, steps)?)
            }
            _ => Some(-self.smaller(-at(low)?, -at(high)?)),
        }
    }

    /// They may vary still, but with loops further out.
    fn limits(&self, factor: &Expr, steps: &Cell<u32>) -> Option<(Polynomial, Polynomial)> {
        let range = |expr: &Expr| {
            let value = Polynomial::of(expr);
            Some((-self.top(&-value.clone(), steps)?, self.top(&value, steps)?))
        };
        let larger = |one: Polynomial, other: Polynomial| -self.smaller(-one, -other);
        if let Some(counted) = self.loops.iter().find(|counted| index_of(counted) == *factor) {
            let (low, high) = loop_limits(counted).or_else(|| {
                let (start, last) = (range(&counted.start)?, range(&counted.value_at(counted.trips() - Expr::i64(1)))?);
                Some((self.smaller(start.0, last.0), larger(start.1, last.1)))
            })?;
            let index = Polynomial::factor(factor.clone());
            let is_excluded = |end: &Polynomial| {
                self.guards.iter().any(|(guard, holds)| excludes(guard, *holds, &(index.clone() - end.clone())))
            };
            let (low, high) =
                (low.clone() + i64::from(is_excluded(&low)), high.clone() + -i64::from(is_excluded(&high)));
            let high = self.guard_limits(&index).fold(high, |high, limit| self.tighter(high, limit));
            return Some((-self.guard_limits(&-index).fold(-low, |low, limit| self.tighter(low, limit)), high));
        }
        match &uncast(factor).kind {
            ExprKind::Select(parts) => {
                let side = |holds: bool| {
                    let mut scope = self.clone();
                    scope.guards.push((&parts[0], holds));
                    scope.range(&Polynomial::of(&parts[if holds { 1 } else { 2 }]))
                };
                let (then, otherwise) = (side(true)?, side(false)?);
                Some((self.smaller(then.0, otherwise.0), larger(then.1, otherwise.1)))
            }
            ExprKind::Binary(op, parts) => match (op, range(&parts[0]), range(&parts[1])) {
                (BinaryOp::Min, Some(a), Some(b)) => Some((self.smaller(a.0, b.0), self.smaller(a.1, b.1))),
                (BinaryOp::Max, Some(a), Some(b)) => Some((larger(a.0, b.0), larger(a.1, b.1))),
                (BinaryOp::BitAnd, _, Some((_, mask))) if self.facts.prove(&Polynomial::of(&parts[1])) => {
                    Some((Polynomial::default(), mask))
                }
                (BinaryOp::Rem, dividend, Some((_, divisor))) if self.is_fixed(&Polynomial::of(&parts[1])) => {
                    let most = larger(divisor.clone(), -divisor) + -1;
                    let (low, high) = dividend?;
                    let low = larger(-most.clone(), self.smaller(low, Polynomial::default()));
                    Some((low, self.smaller(most, larger(high, Polynomial::default()))))
                }
                (BinaryOp::Div | BinaryOp::ShiftRight, Some((low, high)), _) if parts[1].as_int() > Some(0) => {
                    let divisor = parts[1].clone().cast(Type::I64);
                    let divide = |end: Polynomial| Polynomial::of(&Expr::binary(*op, end.expr(), divisor.clone()));
                    Some((divide(low), divide(high)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// A minimum of something that varies would hide it from the steps that follow.
    fn tighter(&self, known: Polynomial, limit: Polynomial) -> Polynomial {
        if self.is_fixed(&known) { self.smaller(known, limit) } else { known }
    }
}

/// Whether `value` cannot be zero when `condition` has the value `holds`.
fn excludes(condition: &Expr, holds: bool, value: &Polynomial) -> bool {
    use BinaryOp::*;
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => excludes(inner, !holds, value),
        ExprKind::Binary(op @ (And | Or), parts) if holds == (*op == And) => {
            parts.iter().any(|part| excludes(part, holds, value))
        }
        ExprKind::Binary(op @ (Eq | Ne), parts) if holds == (*op == Ne) && parts[0].ty.is_int() => {
            let difference = Polynomial::of(&parts[0]) - Polynomial::of(&parts[1]);
            difference == *value || -difference == *value
        }
        _ => false,
    }
}

/// Adds the polynomials that are zero or more when `condition` has the value `holds`.
fn add_slacks(condition: &Expr, holds: bool, slacks: &mut Vec<Polynomial>) {
    use BinaryOp::*;
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => add_slacks(inner, !holds, slacks),
        ExprKind::Binary(op @ (And | Or), parts) if holds == (*op == And) => {
            parts.iter().for_each(|part| add_slacks(part, holds, slacks))
        }
        ExprKind::Binary(op, parts) if op.is_comparison() && parts[0].ty.is_int() => {
            let is_unsigned = matches!(parts[0].ty, Type::Int { signed: false, .. });
            if is_unsigned && condition.any(|node| matches!(node.kind, ExprKind::Binary(Sub, _))) {
                return;
            }
            let excess = Polynomial::of(&parts[0]) - Polynomial::of(&parts[1]);
            match (op, holds) {
                (Ge, true) | (Lt, false) => slacks.push(excess),
                (Gt, true) | (Le, false) => slacks.push(excess + -1),
                (Le, true) | (Gt, false) => slacks.push(-excess),
                (Lt, true) | (Ge, false) => slacks.push(-excess + -1),
                (Eq, true) | (Ne, false) => slacks.extend([excess.clone(), -excess]),
                _ => {}
            }
        }
        _ => {}
    }
}
