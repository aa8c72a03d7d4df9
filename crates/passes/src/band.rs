//! A rectangle of nested loops, seen as one range of iteration numbers.

use gangway_ir::*;

use crate::builder::Builder;
use crate::{edit, memory};

/// Below this, a number times a reciprocal of 32 bits gives the exact quotient.
pub const SMALL_COUNT: i64 = 1 << 31;

pub struct Band {
    pub directive: LoopDirective,
    /// Outermost first, without their bodies.
    pub loops: Vec<Loop>,
    /// Of each loop, none of them negative.
    pub trips: Vec<Expr>,
    /// What the host takes them to be.
    estimates: Vec<Option<Expr>>,
    pub total: Expr,
    /// The launcher has made sure that the total is below [`SMALL_COUNT`].
    pub is_small: bool,
    pub body: Block,
    pub span: Span,
}

impl Band {
    /// Takes a loop apart. Its bounds are evaluated at the end of `before`.
    pub fn open(builder: &mut Builder, head: Loop, span: Span, before: &mut Block) -> Self {
        let directive = head.directive().expect("a band starts with a directive").clone();
        let (mut loops, mut trips, mut estimates) = (Vec::new(), Vec::new(), Vec::new());
        let mut body = vec![head.at(span)];
        for _ in 0..directive.depth {
            let Some(StmtKind::Loop(mut counted)) = body.pop().map(|stmt| stmt.kind) else {
                unreachable!("a band is a tight nest")
            };
            body = std::mem::take(&mut counted.body);
            estimates.push(builder.estimate(&counted.trips().max(Expr::i64(0))));
            for bound in [&mut counted.start, &mut counted.step] {
                *bound = builder.hold(before, bound.clone());
            }
            let mut count = counted.trips().max(Expr::i64(0));
            // An inner bound may be loaded from what exists only if the outer loops run.
            if memory::loads(&count) {
                count = Expr::select(edit::product(trips.clone()).compare(BinaryOp::Gt, 0), count, Expr::i64(0));
            }
            trips.push(builder.hold(before, count));
            loops.push(Loop { mode: LoopMode::Plain, ..*counted });
        }
        let total = builder.hold(before, edit::product(trips.clone()));
        Self { directive, loops, trips, estimates, total, is_small: false, body, span }
    }

    pub fn estimated_total(&self) -> Option<Expr> {
        self.estimates.iter().cloned().collect::<Option<Vec<_>>>().map(edit::product)
    }

    pub fn estimated_trips(&self, at: usize) -> Expr {
        self.estimates[at].clone().unwrap_or(Expr::i64(0))
    }

    /// Whether the estimates are exact.
    pub fn is_known_to_host(&self, builder: &Builder) -> bool {
        self.trips.iter().all(|trips| builder.is_on_host(trips))
    }

    /// Replaces the loop at `at` by one that counts to `change(trips)`, and returns its variable.
    pub fn renumber(
        &mut self,
        builder: &mut Builder,
        at: usize,
        change: impl Fn(Expr) -> Expr,
        before: &mut Block,
    ) -> Expr {
        let index = builder.add_var("", Type::I64);
        self.trips[at] = builder.hold(before, change(self.trips[at].clone()));
        self.estimates[at] = self.estimates[at].take().map(change);
        self.loops[at] = Loop::counting(edit::var_of(&index), self.trips[at].clone(), Block::new());
        self.total = builder.hold(before, edit::product(self.trips.clone()));
        index
    }

    /// The number of the current iteration, from the loops' variables.
    pub fn number(&self) -> Expr {
        self.loops.iter().zip(&self.trips).fold(Expr::i64(0), |outer, (counted, trips)| {
            let distance = Expr::var(counted.var, counted.start.ty.clone()).cast(Type::I64)
                - counted.start.clone().cast(Type::I64);
            outer * trips.clone() + distance / counted.step.clone()
        })
    }

    /// Declares the variables of the outermost `depth` loops, for iteration `number` of those.
    pub fn variables(&self, builder: &mut Builder, depth: usize, mut number: Expr, before: &mut Block) -> Block {
        let mut block = Block::new();
        for at in (0..depth).rev() {
            let mut own = number.clone();
            if at > 0 {
                let quotient = self.quotient(builder, number, at, before);
                number = builder.bind(&mut block, "", quotient);
                own = own - number.clone() * self.trips[at].clone();
            }
            block.push(Stmt::declare(self.loops[at].var, Some(self.loops[at].value_at(own)), self.span));
        }
        block
    }

    /// `number / trips[at]`. A GPU has no instruction that divides, so the host prepares a reciprocal.
    fn quotient(&self, builder: &mut Builder, number: Expr, at: usize, before: &mut Block) -> Expr {
        let unsigned = |value: Expr| value.cast(Type::U64);
        let exact = (unsigned(number.clone()) / unsigned(self.trips[at].clone().max(Expr::i64(1)))).cast(Type::I64);
        let Some(estimate) = self.estimates[at].clone().filter(|_| self.trips[at].as_int().is_none()) else {
            return exact;
        };
        let divisor = builder.hold_on_host(estimate.max(Expr::i64(1)).min(Expr::i64(SMALL_COUNT)));
        let zeros = Expr::math(MathFn::LeadingZeros, vec![divisor.clone() - Expr::i64(1)], Type::I32);
        let shift = builder.hold_on_host(Expr::int(64 + 31, Type::I32) - zeros);
        let scale = Expr::binary(BinaryOp::ShiftLeft, Expr::int(1, Type::U64), shift.clone());
        let reciprocal = builder.hold_on_host(
            ((scale - Expr::int(1, Type::U64)) / unsigned(divisor.clone()) + Expr::int(1, Type::U64)).cast(Type::U32),
        );
        let is_expected = Expr::binary(BinaryOp::Eq, self.trips[at].clone(), divisor);
        let fits = is_expected.and(self.total.clone().compare(BinaryOp::Lt, SMALL_COUNT));
        let fits = if self.is_small { Expr::bool(true) } else { builder.hold(before, fits) };
        let wide = unsigned(number.cast(Type::U32)) * unsigned(reciprocal);
        Expr::select(fits, Expr::binary(BinaryOp::ShiftRight, wide, shift).cast(Type::I64), exact)
    }
}
