//! A scan in parallel. The iterations are cut into stretches: one loop reduces each stretch, a short one turns those
//! results into starting values, and a third runs each stretch in order from its own.

use gangway_ir::*;

use super::{privates, threaded};
use crate::{edit, memory, usage};

const STRETCHES: i64 = 2048;

/// `None` if the loop must run in order: its input cannot be worked out twice, or it is no scan of scalars.
pub fn in_parallel(function: &mut Function, stmt: &Stmt, reductions: &[Reduction]) -> Option<Block> {
    let (counted, span) = (edit::as_loop(stmt)?, stmt.span);
    let directive = counted.directive().filter(|it| it.depth == 1 && it.private.is_empty())?;
    let cut = counted.body.iter().position(|stmt| threaded(stmt).is_some_and(|it| it.role == Role::Scan))?;
    let (before, after) = (&counted.body[..cut], &counted.body[cut + 1..]);
    let is_inclusive = threaded(&counted.body[cut])?.operands[0].as_int() == Some(1);
    let (input, output) = if is_inclusive { (before, after) } else { (after, before) };
    let scanned: usage::Vars =
        reductions.iter().map(|it| it.place.as_var().filter(|_| privates::is_scalar(it))).collect::<Option<_>>()?;
    let is_pure = !memory::has_effects(input)
        && !usage::has_jumps(input)
        && usage::free(input).is_disjoint(&usage::varying(output));
    if !is_pure || usage::assigned_outer(&counted.body) != scanned || !usage::labels(output).is_empty() {
        return None;
    }

    let mut code = Block::new();
    let mut counted = Loop { mode: LoopMode::Plain, ..counted.clone() };
    for bound in [&mut counted.start, &mut counted.limit, &mut counted.step] {
        *bound = edit::hold(function, &mut code, bound.clone(), span);
    }
    let mut starts = Vec::new();
    for Reduction { place, .. } in reductions {
        let array = function.add_var("", place.ty.clone().pointer_to(), span);
        code.push(Stmt::allocate(array, Expr::i64(STRETCHES), span));
        starts.push(function.read(array));
    }
    let pass = |function: &mut Function, body: &[Stmt], is_first: bool| {
        let [stretch, number] = ["stretch", ""].map(|name| function.add_var(name, Type::I64, span));
        let (index, at) = (edit::twin(function, counted.var), function.read(stretch));
        let mut body = edit::fresh_copy(function, body);
        edit::rename_one(&mut body, counted.var, index);
        body.insert(0, Stmt::declare(index, Some(counted.value_at(function.read(number))), span));
        let (mut own, mut results) = (vec![Stmt::declare(number, None, span)], Block::new());
        for (Reduction { op, place, .. }, array) in reductions.iter().zip(&starts) {
            let cell = edit::element(array, at.clone(), span);
            let part =
                edit::bind(function, &mut own, "", if is_first { op.identity(&place.ty) } else { cell.clone() }, span);
            edit::replace(&mut body, place, &part);
            results.extend(is_first.then(|| Stmt::assign(cell, part, span)));
        }
        let length = edit::ceiling(counted.trips(), Expr::i64(STRETCHES)).max(Expr::i64(1));
        let end = ((at.clone() + Expr::i64(1)) * length.clone()).min(counted.trips());
        own.push(Loop { start: at * length, ..Loop::counting(number, end, body) }.at(span));
        let mode = LoopMode::Directive(Box::new(LoopDirective::new(LoopOrder::Independent, directive.span)));
        let stretches = Loop { mode, ..Loop::counting(stretch, Expr::i64(STRETCHES), [own, results].concat()) };
        [Stmt::declare(stretch, None, span), stretches.at(span)]
    };
    code.extend(pass(function, input, true));
    let running = edit::repeat(function, Expr::i64(STRETCHES), span, |function, stretch| {
        let mut step = Block::new();
        for (Reduction { op, place, .. }, array) in reductions.iter().zip(&starts) {
            let cell = edit::element(array, stretch.clone(), span);
            let part = edit::bind(function, &mut step, "", cell.clone(), span);
            step.extend([
                Stmt::assign(cell, place.clone(), span),
                Stmt::assign(place.clone(), op.apply(place.clone(), part), span),
            ]);
        }
        step
    });
    code.extend([Stmt::declare(edit::as_loop(&running)?.var, None, span), running]);
    code.extend(pass(function, &[before, after].concat(), false));
    Some(code)
}
