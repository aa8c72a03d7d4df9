//! The first and last values of private copies.

use gangway_ir::*;

/// What stands for one variable of a `private`, `firstprivate`, `lastprivate` or `linear` clause.
#[derive(Clone)]
pub struct PrivateCopy {
    pub declarations: Block,
    /// For a variable whose value is copied, what copies it in and what copies it out.
    pub copy_in: Block,
    pub copy_out: Block,
    /// The fresh scalar, or the fresh array's base.
    pub fresh: Expr,
    /// What could stand in its place, if the original has the same layout.
    pub original: Option<Expr>,
}

impl PrivateCopy {
    /// Its declarations, with the original's value. An array that `body` only reads needs no copy.
    pub(super) fn initialized(self, body: &mut Block) -> Block {
        let Self { mut declarations, copy_in, fresh, original, .. } = self;
        let var = fresh.as_var();
        match (declarations.last_mut().map(|stmt| &mut stmt.kind), original.zip(var)) {
            (Some(StmtKind::Declare { var: declared, value: value @ None }), Some((original, var)))
                if *declared == var =>
            {
                *value = Some(original);
            }
            (Some(StmtKind::Allocate { .. }), Some((original, var))) if is_only_read(var, body) => {
                rewrite_exprs(body, &mut |node| {
                    if *node == fresh {
                        *node = original.clone();
                    }
                });
                declarations.clear();
            }
            _ => declarations.extend(copy_in),
        }
        declarations
    }
}

/// Whether every use of the array is a load of an element.
fn is_only_read(array: VarId, body: &Block) -> bool {
    let (mut uses, mut loads) = (0, 0);
    let is_element =
        |node: &Expr| matches!(&node.kind, ExprKind::Access(access) if access.base.as_var() == Some(array));
    let is_part = |mut place: &Expr| loop {
        match &place.kind {
            ExprKind::Field(whole, _) => place = whole,
            _ => return is_element(place),
        }
    };
    let mut escapes = false;
    walk_exprs(body, &mut |node| {
        uses += usize::from(node.as_var() == Some(array));
        loads += usize::from(is_element(node));
        escapes |= matches!(&node.kind, ExprKind::AddressOf(place) if is_part(place));
    });
    let is_written = any_stmt(body, |stmt| match &stmt.kind {
        StmtKind::Assign { place, .. } | StmtKind::Atomic { place, .. } => is_part(place),
        _ => false,
    });
    uses == loads && !escapes && !is_written
}

/// Calls `visit` on each loop that the directive of the block's last loop governs, outermost first, and gives the body
/// of the innermost.
fn innermost_body<'a>(block: &'a mut Block, visit: &mut impl FnMut(&Loop)) -> Option<&'a mut Block> {
    let mut counted = last_loop(block)?;
    for _ in 1..counted.directive()?.depth {
        visit(counted);
        counted = last_loop(&mut counted.body)?;
    }
    visit(counted);
    Some(&mut counted.body)
}

pub(super) fn last_loop(block: &mut Block) -> Option<&mut Loop> {
    block.iter_mut().rev().find_map(|stmt| match &mut stmt.kind {
        StmtKind::Loop(counted) if !counted.directive().is_some_and(|it| it.is_implied) => Some(&mut **counted),
        StmtKind::Scope(inner) => last_loop(inner),
        _ => None,
    })
}

/// The loops that the directive of the block's last loop governs, outermost first, without their bodies.
fn governed_loops(block: &mut Block) -> Vec<Loop> {
    let mut nest = Vec::new();
    innermost_body(block, &mut |counted| nest.push(Loop { body: Block::new(), ..counted.clone() }));
    nest
}

fn index_of(counted: &Loop) -> Expr {
    Expr::var(counted.var, counted.start.ty.clone())
}

fn last_value(counted: &Loop) -> Expr {
    counted.value_at(counted.trips() - Expr::i64(1))
}

/// The loops inside the first of `nest`, as they are when its index has `value`.
fn inner_loops_at(nest: &[Loop], value: &Expr) -> Vec<Loop> {
    let mut inner = nest[1..].to_vec();
    for bound in inner.iter_mut().flat_map(|it| [&mut it.start, &mut it.limit, &mut it.step]) {
        bound.rewrite(&mut |node| {
            if node.as_var() == Some(nest[0].var) {
                *node = value.clone();
            }
        });
    }
    inner
}

fn is_triangular(nest: &[Loop]) -> bool {
    nest[1..].iter().any(|inner| inner.trips().mentions(nest[0].var))
}

/// Bounds are linear in the indices, so if any row has iterations, the first or the last has.
fn has_iterations(nest: &[Loop]) -> Expr {
    let Some(outer) = nest.first() else { return Expr::bool(true) };
    let in_row = |value: &Expr| has_iterations(&inner_loops_at(nest, value));
    let in_last = if is_triangular(nest) { in_row(&last_value(outer)) } else { Expr::bool(false) };
    outer.trips().compare(BinaryOp::Gt, 0).and(in_row(&outer.start).or(in_last))
}

/// For each index: whether the last iterations of the loops around reach its loop, and the value that ends it there.
fn final_values(nest: &[Loop]) -> Vec<(Expr, Expr)> {
    let Some(outer) = nest.first() else { return Vec::new() };
    let is_entered = outer.trips().compare(BinaryOp::Gt, 0);
    let inner = final_values(&inner_loops_at(nest, &last_value(outer)));
    let inner = inner.into_iter().map(|(is_reached, end)| (is_entered.clone().and(is_reached), end));
    [(Expr::bool(true), outer.value_at(outer.trips().max(Expr::i64(0))))].into_iter().chain(inner).collect()
}

/// Makes the last iteration of the block's loop copy these out. The value of an index is the one that ends its loop.
pub(super) fn copy_out_last(block: &mut Block, copies: &[PrivateCopy], function: &mut Function, span: Span) {
    let nest = governed_loops(block);
    let (mut is_last, mut ends) = (Expr::bool(true), Vec::new());
    for (depth, (counted, (is_reached, end))) in nest.iter().zip(final_values(&nest)).enumerate() {
        let index = index_of(counted);
        let mut is_at_end = Expr::binary(BinaryOp::Eq, index.clone(), last_value(counted));
        if is_triangular(&nest[depth..]) {
            let next = index.clone() + counted.step.clone().cast(index.ty.clone());
            is_at_end = is_at_end.or(!has_iterations(&inner_loops_at(&nest[depth..], &next)));
        }
        is_last = is_last.and(is_at_end);
        ends.push((index, Expr::select(is_reached, end, counted.value_at(counted.trips()))));
    }
    let body = innermost_body(block, &mut |_| {});
    let Some(body) = body.filter(|_| !copies.is_empty()) else { return };
    if any_stmt(body, |stmt| stmt.kind == StmtKind::Continue) {
        let once = function.add_var("", Type::I64, span);
        let whole = Loop::counting(once, Expr::i64(1), std::mem::take(body));
        *body = vec![Stmt::declare(once, None, span), whole.at(span)];
    }
    let copy_out = |copy: &PrivateCopy| match (ends.iter().find(|(index, _)| *index == copy.fresh), &copy.original) {
        (Some((_, end)), Some(original)) => vec![Stmt::assign(original.clone(), end.clone(), span)],
        _ => copy.copy_out.clone(),
    };
    body.push(Stmt::when(is_last, copies.iter().flat_map(copy_out).collect(), span));
}

/// Starts each iteration with `fresh = first + number of the iteration * step`, unless `fresh` is an index.
pub(super) fn advance_linearly(block: &mut Block, fresh: &Expr, first: Expr, step: Expr, span: Span) {
    let (mut number, mut is_index) = (Expr::i64(0), false);
    let body = innermost_body(block, &mut |counted| {
        let index = index_of(counted);
        is_index |= index == *fresh;
        let passed = (index.cast(Type::I64) - counted.start.clone().cast(Type::I64)) / counted.step.clone();
        number = number.clone() * counted.trips() + passed;
    });
    let value = match first.ty.is_pointer() {
        true => first.offset(number * step, span),
        false => (first.cast(Type::I64) + number * step).cast(fresh.ty.clone()),
    };
    if let Some(body) = body.filter(|_| !is_index) {
        body.insert(0, Stmt::assign(fresh.clone(), value, span));
    }
}

/// Leaves in the indices of the block's loops the values that end them. The iterations count in copies of their own.
pub(super) fn keep_indices(block: &mut Block, function: &mut Function) {
    let Some(&Stmt { kind: StmtKind::Loop(_), span }) = block.last() else { return };
    let (nest, at) = (governed_loops(block), block.len() - 1);
    let declares = |block: &[Stmt], var| {
        any_stmt(block, |stmt| matches!(stmt.kind, StmtKind::Declare { var: declared, .. } if declared == var))
    };
    let (mut before, mut after) = (Block::new(), Block::new());
    // An index whose loop is never reached has no defined value. Its old one would tie the loops around into order.
    for (counted, (_, value)) in nest.iter().zip(final_values(&nest)) {
        if !declares(block, counted.var) && !value.any(|it| it.as_var().is_some_and(|var| declares(&block[at..], var)))
        {
            let kept = function.add_var("", value.ty.clone(), span);
            before.push(Stmt::declare(kept, Some(value), span));
            after.push(Stmt::assign(index_of(counted), function.read(kept), span));
        }
    }
    block.splice(at..at, before);
    block.append(&mut after);
}
