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

/// Makes the last iteration of the block's loop copy these out. The value of an index is the one that ends its loop.
pub(super) fn copy_out_last(block: &mut Block, copies: &[PrivateCopy], function: &mut Function, span: Span) {
    let (mut is_last, mut ends) = (Expr::bool(true), Vec::new());
    let body = innermost_body(block, &mut |counted| {
        let index = function.read(counted.var);
        let is_at_end = Expr::binary(BinaryOp::Eq, index.clone(), counted.value_at(counted.trips() - Expr::i64(1)));
        is_last = is_last.clone().and(is_at_end);
        ends.push((index, counted.value_at(counted.trips())));
    });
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
        let index = Expr::var(counted.var, counted.start.ty.clone());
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

/// Leaves in the index of the block's loop the value that ends it. The iterations count in copies of their own.
pub(super) fn keep_index(block: &mut Block, function: &mut Function) {
    let Some((Stmt { kind: StmtKind::Loop(counted), span }, before)) = block.split_last() else { return };
    let (index, span, end) = (counted.var, *span, counted.value_at(counted.trips().max(Expr::i64(0))));
    if !before.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare { var, .. } if var == index)) {
        let kept = function.add_var("", end.ty.clone(), span);
        block.insert(before.len(), Stmt::declare(kept, Some(end), span));
        block.push(Stmt::assign(function.read(index), function.read(kept), span));
    }
}
