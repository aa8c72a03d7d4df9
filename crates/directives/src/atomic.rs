//! The `atomic` construct, found in statements that were lowered as if it were not there.

use gangway_ir::{Block, Expr, Function, Span, Stmt, StmtKind, Type};

use crate::{AtomicForm, Lowered, MalformedAtomic};

struct Assignment {
    place: Expr,
    value: Expr,
}

/// Fuses the last assignment of `block`, or for a capture the last two, into an `Atomic`. The other statements are
/// taken to compute operands, and come first.
pub fn make_atomic(form: AtomicForm, mut block: Block, function: &mut Function, span: Span) -> Lowered<Block> {
    let malformed = || MalformedAtomic { span, form };
    let last = take_assignment(&mut block).ok_or_else(malformed)?;
    // Where the captured value goes, whether it is the new one, and the change to the shared place.
    let (capture, is_after, update) = match form {
        AtomicForm::Read => (Some(last), false, None),
        AtomicForm::Write | AtomicForm::Update => (None, false, Some(last)),
        AtomicForm::Capture => {
            let first = take_assignment(&mut block).ok_or_else(malformed)?;
            if outermost_place(&first.value) == Some(&last.place) && !reads(&first.value, &first.place) {
                (Some(first), false, Some(last))
            } else if outermost_place(&last.value) == Some(&first.place) {
                (Some(last), true, Some(first))
            } else {
                return Err(malformed().into());
            }
        }
    };
    let read = capture.as_ref().and_then(|capture| outermost_place(&capture.value));
    let place = update.as_ref().map(|update| &update.place).or(read).ok_or_else(malformed)?.clone();
    if !matches!(place.ty, Type::Int { .. } | Type::Float { .. } | Type::Complex { part_bytes: 4 }) {
        return Err(malformed().into());
    }
    let old = function.add_var("", place.ty.clone(), span);
    let value = update.map(|update| replace(update.value, &place, &function.read(old)));
    let seen = value.clone().filter(|_| is_after).unwrap_or(function.read(old));
    let captured = capture.map(|capture| Stmt::assign(capture.place, replace(capture.value, &place, &seen), span));
    block.extend([Stmt::declare(old, None, span), Stmt::new(StmtKind::Atomic { place, old, value }, span)]);
    block.extend(captured);
    Ok(block)
}

fn take_assignment(block: &mut Block) -> Option<Assignment> {
    let index = block.iter().rposition(|stmt| matches!(stmt.kind, StmtKind::Assign { .. }))?;
    match block.remove(index).kind {
        StmtKind::Assign { place, value } => Some(Assignment { place, value }),
        _ => None,
    }
}

/// The place that `value` reads, if it reads one and only converts it.
fn outermost_place(value: &Expr) -> Option<&Expr> {
    if value.is_place() {
        return Some(value);
    }
    let mut varying = Vec::new();
    value.for_each_operand(&mut |operand| varying.extend(operand.as_int().is_none().then_some(operand)));
    if let [only] = varying[..] { outermost_place(only) } else { None }
}

fn reads(value: &Expr, place: &Expr) -> bool {
    value.any(|node| node == place)
}

fn replace(mut value: Expr, place: &Expr, with: &Expr) -> Expr {
    if value == *place {
        return with.clone();
    }
    value.for_each_operand_mut(&mut |operand| *operand = replace(operand.clone(), place, with));
    value
}
