//! Integer expressions as sums of products, so that subscripts can be subtracted and compared.

use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

use gangway_ir::*;

/// Products of sums can grow fast. Beyond this a product stays one opaque factor.
const MOST_TERMS: usize = 64;

/// No two terms have the same factors, and no coefficient is zero.
#[derive(Clone, Debug, Default)]
pub struct Polynomial(Vec<Term>);

#[derive(Clone, Debug)]
struct Term {
    coefficient: i64,
    /// Each is an `i64` that is no sum or product.
    factors: Vec<Factor>,
}

/// Shared, since terms are copied all the time.
type Factor = Rc<Expr>;

/// `factors` without `divisor`, if it has them all.
fn without(factors: &[Factor], divisor: &[Factor]) -> Option<Vec<Factor>> {
    let mut rest = factors.to_vec();
    for factor in divisor {
        rest.remove(rest.iter().position(|found| found == factor)?);
    }
    Some(rest)
}

impl Polynomial {
    pub fn constant(value: i64) -> Self {
        Self::default().plus(Term { coefficient: value, factors: Vec::new() })
    }

    pub fn factor(expr: Expr) -> Self {
        Self(vec![Term { coefficient: 1, factors: vec![Rc::new(expr.cast(Type::I64))] }])
    }

    /// Takes arithmetic in 32 bits or more as exact, since a subscript that wraps has left its array. Large unsigned
    /// literals are there to wrap, so what uses them stays opaque.
    pub fn of(expr: &Expr) -> Self {
        let is_wide = |expr: &Expr| matches!(expr.ty, Type::Int { bytes: 4 | 8, .. });
        let wraps = |expr: &Expr| expr.ty == Type::U32 && expr.as_int().is_some_and(|value| value > i32::MAX.into());
        match &expr.kind {
            ExprKind::Int(value) => Self::constant(*value),
            _ if !is_wide(expr) => Self::factor(expr.clone()),
            ExprKind::Cast(inner) if inner.ty.is_int() => Self::of(inner),
            ExprKind::Unary(UnaryOp::Negate, inner) => -Self::of(inner),
            ExprKind::Binary(op, parts) if !parts.iter().any(wraps) => {
                let [left, right] = &**parts;
                match (op, right.as_int()) {
                    (BinaryOp::Add, _) => Self::of(left) + Self::of(right),
                    (BinaryOp::Sub, _) => Self::of(left) - Self::of(right),
                    (BinaryOp::Mul, _) => Self::of(left) * Self::of(right),
                    (BinaryOp::ShiftLeft, Some(count @ 0..31)) => Self::of(left) * Self::constant(1 << count),
                    _ => Self::factor(expr.clone()),
                }
            }
            _ => Self::factor(expr.clone()),
        }
    }

    /// How many elements the subscripts move from their base.
    pub fn offset(subscripts: &[Subscript]) -> Self {
        let term = |at: &Subscript| (Self::of(&at.index) - Self::of(&at.lower)) * Self::of(&at.stride);
        subscripts.iter().map(term).fold(Self::default(), Add::add)
    }

    fn plus(mut self, term: Term) -> Self {
        let power = |factors: &[Factor], factor: &Factor| {
            factors.iter().filter(|it| Rc::ptr_eq(it, factor) || *it == factor).count()
        };
        let is_alike = |known: &Term| {
            known.factors.len() == term.factors.len()
                && term.factors.iter().all(|it| power(&known.factors, it) == power(&term.factors, it))
        };
        match self.0.iter_mut().find(|known| is_alike(known)) {
            Some(known) => known.coefficient = known.coefficient.wrapping_add(term.coefficient),
            None => self.0.push(term),
        }
        self.0.retain(|term| term.coefficient != 0);
        self
    }

    pub fn as_constant(&self) -> Option<i64> {
        match &self.0[..] {
            [] => Some(0),
            [Term { coefficient, factors }] if factors.is_empty() => Some(*coefficient),
            _ => None,
        }
    }

    /// The coefficient and the degree of each term.
    pub fn terms(&self) -> impl Iterator<Item = (i64, usize)> {
        self.0.iter().map(|term| (term.coefficient, term.factors.len()))
    }

    pub fn factors(&self) -> impl Iterator<Item = &Expr> {
        self.0.iter().flat_map(|term| &term.factors).map(Rc::as_ref)
    }

    pub fn mentions(&self, var: VarId) -> bool {
        self.factors().any(|factor| factor.mentions(var))
    }

    /// `(slope, rest)` such that this is `slope · factor + rest`. The slope has the factor too if this has its square.
    pub fn split(&self, factor: &Expr) -> (Self, Self) {
        let (mut slope, mut rest) = (Self::default(), Self::default());
        for term in &self.0 {
            let mut term = term.clone();
            match term.factors.iter().position(|it| **it == *factor) {
                Some(at) => {
                    term.factors.remove(at);
                    slope.0.push(term);
                }
                None => rest.0.push(term),
            }
        }
        (slope, rest)
    }

    /// Like [`Self::split`], if neither part depends on the loop's variable.
    pub fn along(&self, counted: &Loop) -> Option<(Self, Self)> {
        let (slope, rest) = self.split(&index_of(counted));
        (!slope.mentions(counted.var) && !rest.mentions(counted.var)).then_some((slope, rest))
    }

    pub fn with(&self, factor: &Expr, value: &Self) -> Self {
        let (slope, rest) = self.split(factor);
        if slope.0.is_empty() { rest } else { slope.with(factor, value) * value.clone() + rest }
    }

    /// `(quotient, remainder)` such that this is `quotient · divisor + remainder`.
    pub fn divided(&self, divisor: &Self) -> (Self, Self) {
        let (mut quotient, mut rest) = (Self::default(), self.clone());
        let Some(leading) = divisor.0.iter().max_by_key(|term| term.factors.len()) else { return (quotient, rest) };
        let part_of = |term: &Term| {
            let factors = without(&term.factors, &leading.factors)?;
            let is_whole = term.coefficient.checked_rem(leading.coefficient)? == 0 || term.factors.is_empty();
            let coefficient = term.coefficient / leading.coefficient;
            (is_whole && coefficient != 0).then(|| Self(vec![Term { coefficient, factors }]))
        };
        for _ in 0..MOST_TERMS {
            let Some(part) = rest.0.iter().find_map(part_of) else { break };
            rest = rest - part.clone() * divisor.clone();
            quotient = quotient + part;
        }
        (quotient, rest)
    }

    /// An `i64`.
    pub fn expr(&self) -> Expr {
        let mut terms: Vec<&Term> = self.0.iter().collect();
        terms.sort_by_key(|term| (term.factors.is_empty(), term.coefficient < 0));
        terms.into_iter().fold(Expr::i64(0), |sum, Term { coefficient, factors }| {
            let times =
                |first: i64| factors.iter().fold(Expr::i64(first), |product, factor| product * Expr::clone(factor));
            if *coefficient < 0 && sum.as_int().is_none() {
                sum - times(coefficient.wrapping_neg())
            } else {
                sum + times(*coefficient)
            }
        })
    }
}

/// The factor that stands for the loop's variable.
pub fn index_of(counted: &Loop) -> Expr {
    Expr::var(counted.var, counted.start.ty.clone()).cast(Type::I64)
}

impl PartialEq for Polynomial {
    fn eq(&self, other: &Self) -> bool {
        (self.clone() - other.clone()).0.is_empty()
    }
}

impl Add for Polynomial {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        other.0.into_iter().fold(self, Self::plus)
    }
}

impl Add<i64> for Polynomial {
    type Output = Self;
    fn add(self, other: i64) -> Self {
        self + Self::constant(other)
    }
}

impl Neg for Polynomial {
    type Output = Self;
    fn neg(mut self) -> Self {
        self.0.iter_mut().for_each(|term| term.coefficient = term.coefficient.wrapping_neg());
        self
    }
}

impl Sub for Polynomial {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.add(other.neg())
    }
}

impl Mul for Polynomial {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        if self.0.len() * other.0.len() > MOST_TERMS && self.0.len().min(other.0.len()) > 1 {
            return Self::factor(self.expr() * other.expr());
        }
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        pairs.fold(Self::default(), |sum, (left, right)| {
            let factors = [&left.factors[..], &right.factors].concat();
            sum.plus(Term { coefficient: left.coefficient.wrapping_mul(right.coefficient), factors })
        })
    }
}
