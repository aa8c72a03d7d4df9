//! Gives each iteration its own copy of a scratch array: one whose elements it writes before it reads them.

use gangway_ir::*;

use crate::memory::{self, Footprint, Reference, Step};
use crate::polynomial::Polynomial;
use crate::range::{self, Scope};
use crate::roots::{self, Roots};
use crate::usage::{self, Vars};
use crate::{dependence, edit, nests};

/// Elements that have certainly been written: a range of indices in each dimension.
#[derive(Clone)]
pub struct Patch {
    ranges: Vec<(Polynomial, Polynomial)>,
    /// One of the writes, for its bounds and strides.
    sample: Access,
    /// How many loops were around it. Those further in may vary.
    depth: usize,
}

pub struct Plan {
    /// For the host.
    pub condition: Expr,
    /// What the last iteration leaves in the real array.
    result: Option<Patch>,
    /// How many loops further in the copy is made, which keeps a rectangular nest in one piece.
    inner_loops: usize,
}

/// `nest` ends with the loop. If `is_live`, later code may read the array.
pub fn plan(roots: &Roots, nest: &[&Loop], root: VarId, is_live: bool) -> Option<Plan> {
    let (mut nest, outer) = (nest.to_vec(), *nest.last()?);
    let varying = &usage::varying(&outer.body) | &Vars::from([outer.var]);
    let (depth, mut best) = (nest.len(), plan_for_last(roots, &nest, root, is_live, &varying));
    while let Some(inner) =
        nests::tight_inner(nest[nest.len() - 1], &varying).filter(|inner| !memory::loads(&inner.trips()))
    {
        nest.push(inner);
        let deeper = plan_for_last(roots, &nest, root, is_live, &varying);
        best = deeper.map(|deeper| Plan { inner_loops: nest.len() - depth, ..deeper }).or(best);
    }
    best
}

fn plan_for_last(roots: &Roots, nest: &[&Loop], root: VarId, is_live: bool, varying: &Vars) -> Option<Plan> {
    let body = &nest.last()?.body;
    let footprint = Footprint::of(body);
    has_one_shape(&footprint, root).then_some(())?;
    let mut walk = Walk { roots, root, nest: nest.to_vec(), patches: Vec::new(), condition: Expr::bool(true) };
    let written = walk.block(body)?;
    if !is_live {
        return Some(Plan { condition: walk.condition, result: None, inner_loops: 0 });
    }
    let result = written.into_iter().rfind(|patch| patch.is_fixed(varying))?;
    walk.patches = vec![Patch { depth: nest.len() - 1, ..result.clone() }];
    footprint.to(root).filter(|it| it.writes()).try_for_each(|write| walk.require_written(write))?;
    Some(Plan { condition: walk.condition, result: Some(result), inner_loops: 0 })
}

/// A condition for the host under which `body` writes all of `section` of the array, and reads none of what was there.
pub fn overwrites(roots: &Roots, body: &[Stmt], root: VarId, section: &Section) -> Option<Expr> {
    let mut walk = Walk { roots, root, nest: Vec::new(), patches: Vec::new(), condition: Expr::bool(true) };
    has_one_shape(&Footprint::of(body), root).then_some(())?;
    let patch = walk.block(body)?.into_iter().rfind(|patch| patch.is_fixed(&roots.varying))?;
    let is_same_shape =
        patch.sample.subscripts.iter().map(|at| &at.stride).eq(section.dimensions.iter().map(|it| &it.stride));
    let first = match &section.dimensions[..] {
        _ if !is_same_shape || section.rows.is_some() => return None,
        [only] if only.stride.as_int() == Some(1) => Polynomial::of(&section.offset),
        _ if section.offset.as_int() == Some(0) => Polynomial::default(),
        _ => return None,
    };
    let mut condition = walk.condition;
    for (((low, high), at), dimension) in
        patch.ranges.into_iter().zip(&patch.sample.subscripts).zip(&section.dimensions)
    {
        let first = first.clone() + Polynomial::of(&at.lower);
        let end = first.clone() + Polynomial::of(roots::when_not_empty(&dimension.count));
        condition =
            condition.and(roots.host_condition(&(first - low), &[])).and(roots.host_condition(&(high + 1 - end), &[]));
    }
    Some(condition)
}

/// Whether the same subscripts always name the same element of the array.
fn has_one_shape(footprint: &Footprint, root: VarId) -> bool {
    let shape = |it: &Reference| -> Option<Vec<(Expr, Expr)>> {
        let [Step::Element(subscripts)] = it.path.steps[..] else { return None };
        let is_plain = dependence::is_whole_shape(subscripts) && !it.is_atomic();
        is_plain.then(|| subscripts.iter().map(|at| (at.lower.clone(), at.stride.clone())).collect())
    };
    let first = footprint.to(root).next().and_then(shape);
    first.is_some() && !footprint.escaping.contains(&root) && footprint.to(root).all(|it| shape(it) == first)
}

impl Patch {
    fn is_fixed(&self, varying: &Vars) -> bool {
        self.ranges
            .iter()
            .flat_map(|(low, high)| low.factors().chain(high.factors()))
            .all(|it| memory::is_fixed(it, varying))
    }

    /// What all the iterations of `counted` write together, if that is a patch.
    fn swept(mut self, counted: &Loop) -> Option<Self> {
        let (first, last) = range::loop_limits(counted).filter(|_| matches!(counted.step.as_int(), Some(1 | -1)))?;
        let mut moving =
            self.ranges.iter_mut().filter(|(low, high)| low.mentions(counted.var) || high.mentions(counted.var));
        let ((low, high), None) = (moving.next()?, moving.next()) else { return None };
        let (slope, rest) = low.along(counted).filter(|_| low == high)?;
        (*low, *high) = match slope.as_constant()? {
            1 => (rest.clone() + first, rest + last),
            -1 => (rest.clone() - last, rest - first),
            _ => return None,
        };
        self.depth -= 1;
        self.is_fixed(&usage::varying(&counted.body)).then_some(self)
    }
}

struct Walk<'a> {
    roots: &'a Roots,
    root: VarId,
    nest: Vec<&'a Loop>,
    patches: Vec<Patch>,
    condition: Expr,
}

impl<'a> Walk<'a> {
    /// What the block certainly writes. `None` if it may read what nothing has written.
    fn block(&mut self, block: &'a [Stmt]) -> Option<Vec<Patch>> {
        let before = self.patches.len();
        for stmt in block {
            let head = Footprint::of_head(stmt);
            head.to(self.root).filter(|it| !it.writes()).try_for_each(|read| self.require_written(read))?;
            match &stmt.kind {
                StmtKind::Label(_) => self.patches.truncate(before),
                StmtKind::Assign { place: Expr { kind: ExprKind::Access(access), .. }, .. }
                    if access.base.as_var() == Some(self.root) =>
                {
                    let ranges =
                        access.subscripts.iter().map(|at| (Polynomial::of(&at.index), Polynomial::of(&at.index)));
                    self.add([Patch { ranges: ranges.collect(), sample: (**access).clone(), depth: self.nest.len() }]);
                }
                StmtKind::Loop(counted) => {
                    self.nest.push(counted);
                    let written = self.block(&counted.body)?;
                    self.nest.pop();
                    self.add(written.into_iter().filter_map(|patch| patch.swept(counted)));
                }
                _ => stmt.blocks().try_for_each(|inner| self.block(inner).map(drop))?,
            }
        }
        let written = self.patches.split_off(before);
        Some(if usage::has_jumps(block) { Vec::new() } else { written })
    }

    /// Joins neighbours, as `t(1) = ...; t(2) = ...` makes them.
    fn add(&mut self, patches: impl IntoIterator<Item = Patch>) {
        for mut patch in patches.into_iter().filter(|patch| patch.is_fixed(&self.roots.reassigned)) {
            for known in self.patches.iter().rev() {
                let mut differing = (0..patch.ranges.len()).filter(|at| known.ranges[*at] != patch.ranges[*at]);
                let (Some(at), None) = (differing.next(), differing.next()) else { continue };
                let ((low, high), (known_low, known_high)) = (patch.ranges[at].clone(), known.ranges[at].clone());
                if known_high.clone() + 1 == low {
                    patch.ranges[at].0 = known_low;
                } else if high + 1 == known_low {
                    patch.ranges[at].1 = known_high;
                }
            }
            self.patches.push(patch);
        }
    }

    fn require_written(&mut self, reference: &Reference<'a>) -> Option<()> {
        let conditions: Vec<Expr> =
            self.patches.iter().rev().filter_map(|patch| self.coverage(patch, reference)).collect();
        let best = conditions
            .iter()
            .find(|it| it.as_int() == Some(1))
            .or(conditions.iter().find(|it| it.as_int().is_none()))?;
        if !self.condition.any(|known| known == best) {
            self.condition = self.condition.clone().and(best.clone());
        }
        Some(())
    }

    fn coverage(&self, patch: &Patch, reference: &Reference<'a>) -> Option<Expr> {
        let loops = [&self.nest[..], &reference.loops].concat();
        let mut varying = self.roots.reassigned.clone();
        for counted in &loops[patch.depth..] {
            varying.insert(counted.var);
            varying.append(&mut usage::varying(&counted.body));
        }
        let scope = Scope::of(reference, &self.nest, &varying);
        let mut condition = Expr::bool(true);
        for (at, (first, last)) in reference.path.first_subscripts().iter().zip(&patch.ranges) {
            let (low, high) = scope.range(&Polynomial::of(&at.index))?;
            for slack in [low - first.clone(), last.clone() - high].iter().filter(|slack| !scope.facts.prove(slack)) {
                condition = condition.and(self.roots.host_condition(slack, &loops));
            }
        }
        Some(condition)
    }
}

/// Makes the loop use a copy of `section` of the array, and returns that copy.
pub fn apply(
    function: &mut Function,
    mut counted: &mut Loop,
    root: VarId,
    section: &Section,
    plan: Plan,
    span: Span,
) -> VarId {
    let is_last_of = |counted: &Loop| {
        let index = Expr::var(counted.var, counted.start.ty.clone());
        Expr::binary(BinaryOp::Eq, index, counted.value_at(counted.trips() - Expr::i64(1)))
    };
    let mut is_last = is_last_of(counted);
    for _ in 0..plan.inner_loops {
        // Another array's copy may stand before the loop.
        counted = counted.body.iter_mut().find_map(edit::as_loop_mut).expect("the nest was tight");
        is_last = is_last.and(is_last_of(counted));
    }
    let (first, count) = roots::span_of(section);
    let private = edit::twin(function, root);
    let base = function.read(private).offset(Expr::i64(0) - first, span);
    edit::replace(&mut counted.body, &function.read(root), &base);
    counted.body.insert(0, Stmt::allocate(private, count, span));
    if let Some(Patch { ranges, sample, .. }) = plan.result {
        counted.body.push(Stmt::when(is_last, vec![copy_out(function, sample, &ranges, &base, span)], span));
    }
    private
}

fn copy_out(
    function: &mut Function,
    mut real: Access,
    ranges: &[(Polynomial, Polynomial)],
    private: &Expr,
    span: Span,
) -> Stmt {
    let Some(((low, high), faster)) = ranges.split_last() else {
        let value = private.clone().element(real.subscripts.clone(), span);
        return Stmt::assign(real.base.element(real.subscripts, span), value, span);
    };
    edit::repeat(function, (high.clone() - low.clone() + 1).expr(), span, |function, index| {
        real.subscripts[faster.len()].index = index + low.expr();
        vec![copy_out(function, real, faster, private, span)]
    })
}
