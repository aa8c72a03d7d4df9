//! Which loop walks through memory in small steps, and so should run along the lanes.

use gangway_ir::*;

use crate::memory::{self, Footprint, Reference};
use crate::polynomial::Polynomial;
use crate::usage;

/// Steps of up to this many elements still use much of each line that is fetched.
const LARGEST_SMALL_STEP: i64 = 3;

fn moves_with(reference: &Reference, var: VarId) -> bool {
    reference.place.mentions(var)
}

fn takes_small_steps(reference: &Reference, counted: &Loop) -> bool {
    small_step(reference, counted).is_some()
}

/// How many elements the reference moves when the loop's variable grows by one, if they are few.
pub fn small_step(reference: &Reference, counted: &Loop) -> Option<i64> {
    let fastest = reference.path.subscripts().find(|at| at.extent.is_some());
    let mut moving = reference.path.subscripts().filter(|at| at.index.mentions(counted.var));
    let (Some(at), None) = (moving.next(), moving.next()) else { return None };
    // The first stride of a Fortran array is unknown if the array is an argument, but it is nearly always 1.
    let stride = at.stride.as_int().or((fastest == Some(at)).then_some(1));
    let slope = Polynomial::of(&at.index).along(counted).and_then(|(slope, _)| slope.as_constant());
    let step = slope?.saturating_mul(stride?);
    let is_small = (1..=LARGEST_SMALL_STEP).contains(&step.saturating_abs());
    (is_small && !reference.path.root.mentions(counted.var)).then_some(step)
}

/// The references that go to the device's memory, not to an array that `body` declares.
fn shared_references(body: &[Stmt]) -> Vec<Reference<'_>> {
    let private = usage::arrays(body);
    let mut references = Footprint::of(body).references;
    references.retain(|it| it.root_var().is_none_or(|root| !private.contains(&root)));
    references
}

/// The position in the band of the loop that suits the lanes best. Of equals it is the innermost.
pub fn fastest(band: &[&Loop]) -> usize {
    let references = shared_references(&band[band.len() - 1].body);
    let weight = |it: &Reference| (1 + usize::from(it.writes())) << (2 * it.loops.len().min(8));
    let score = |at: &usize| references.iter().filter(|it| takes_small_steps(it, band[*at])).map(weight).sum::<usize>();
    (0..band.len()).max_by_key(score).unwrap_or(0)
}

/// How many more references coalesce with the lanes along a parallel loop inside `body` than along `outer`.
pub fn inner_lead(outer: &Loop, body: &[Stmt], is_candidate: impl Fn(&Loop) -> bool) -> i32 {
    let mut per_iteration = usage::varying(body);
    walk_stmts(body, &mut |stmt| remove_counter(&mut per_iteration, stmt));
    per_iteration.insert(outer.var);
    let mut lead = 0;
    for reference in shared_references(body) {
        let mut inner = reference.loops.iter().filter(|counted| is_candidate(counted));
        if takes_small_steps(&reference, outer) {
            lead -= i32::from(inner.any(|counted| moves_with(&reference, counted.var)));
        } else if let Some(counted) = inner.find(|counted| takes_small_steps(&reference, counted)) {
            // What all lanes read from one address is as cheap as what they read side by side.
            lead += i32::from(
                usage::mentions_any(reference.place, &per_iteration)
                    || !memory::is_fixed(&counted.start, &per_iteration),
            );
        }
    }
    lead
}

/// Of the references that move with an inner loop and with `differing`: how many more coalesce along `outer` than do not.
pub fn outer_lead(outer: &Loop, differing: &usage::Vars, is_candidate: impl Fn(&Loop) -> bool) -> i32 {
    let moves = |it: &Reference| {
        usage::mentions_any(it.place, differing)
            && it.loops.iter().any(|inner| is_candidate(inner) && moves_with(it, inner.var))
    };
    let references = shared_references(&outer.body).into_iter().filter(moves);
    references.map(|it| if takes_small_steps(&it, outer) { 1 } else { -1 }).sum()
}

/// Whether some memory is walked across by `along`, and in small steps by `across`, as in a transpose.
pub fn is_crossed(across: &Loop, along: &Loop, body: &[Stmt]) -> bool {
    shared_references(body)
        .iter()
        .any(|it| moves_with(it, along.var) && takes_small_steps(it, across) && !takes_small_steps(it, along))
}

/// Whether the loop finds some of its data through subscripts that it loads.
pub fn gathers(counted: &Loop) -> bool {
    let mut loaded = usage::Vars::new();
    walk_stmts(&counted.body, &mut |stmt| match &stmt.kind {
        StmtKind::Declare { value: Some(value), .. } | StmtKind::Assign { value, .. } if memory::loads(value) => {
            loaded.append(&mut usage::varying(std::slice::from_ref(stmt)))
        }
        _ => {}
    });
    let following = usage::following(counted);
    let is_loaded = |at: &Subscript| {
        usage::mentions_any(&at.index, &following)
            && (memory::loads(&at.index) || usage::mentions_any(&at.index, &loaded))
    };
    shared_references(&counted.body).iter().any(|it| it.path.subscripts().any(is_loaded))
}

/// A place that neighbouring iterations of `counted` find far apart, though no gather is involved.
pub fn strided<'a>(counted: &Loop, body: &'a [Stmt], private: &usage::Vars) -> Option<&'a Expr> {
    let is_strided = |it: &Reference| {
        let is_direct = it.path.subscripts().all(|at| !memory::loads(&at.index));
        let offset = it
            .path
            .subscripts()
            .map(|at| Polynomial::offset(std::slice::from_ref(at)))
            .fold(Polynomial::default(), |sum, term| sum + term);
        let is_near = offset.along(counted).is_none_or(|(slope, _)| {
            slope.as_constant().is_some_and(|slope| slope.saturating_abs() <= LARGEST_SMALL_STEP)
        });
        is_direct
            && !it.root_var().is_some_and(|root| private.contains(&root))
            && !is_near
            && !takes_small_steps(it, counted)
    };
    shared_references(body).into_iter().find(is_strided).map(|it| it.place)
}

fn remove_counter(vars: &mut usage::Vars, stmt: &Stmt) {
    if let StmtKind::Loop(counted) = &stmt.kind {
        vars.remove(&counted.var);
    }
}
