//! Reductions: each thread gathers its own part, and the parts are combined in a fixed order.

use gangway_ir::*;

use crate::builder::Builder;
use crate::idioms::{self, Target};
use crate::{edit, usage};

#[derive(Clone)]
pub struct Accumulator {
    pub reduction: Reduction,
    /// A variable, or the first element of an array.
    pub part: Expr,
    /// For `Last`, the number of the latest iteration that assigned the part, or -1.
    key: Option<Expr>,
    /// The threads that hold one part between them. `None` is one thread.
    pub owner: Option<Team>,
}

impl Accumulator {
    /// Whether its completion ends in one statement, which alone touches the place.
    pub fn is_scalar(&self) -> bool {
        self.reduction.count.is_none() && !matches!(self.part.ty, Type::Record(_))
    }
}

pub fn thread_in(team: Option<Team>) -> (Expr, Expr) {
    let [lane, lanes, worker, workers] =
        [Builtin::Lane, Builtin::Lanes, Builtin::Worker, Builtin::Workers].map(Expr::from);
    match team {
        None => (Expr::i64(0), Expr::i64(1)),
        Some(Team::Worker | Team::Quarter) => (lane, lanes),
        Some(Team::Gang) => (worker * lanes.clone() + lane, workers * lanes),
    }
}

pub fn is_leader(team: Option<Team>) -> Expr {
    thread_in(team).0.compare(BinaryOp::Eq, 0)
}

fn after(first: &Expr, elements: Expr, span: Span) -> Expr {
    match elements.as_int() {
        Some(0) => first.clone(),
        _ => edit::element(&first.clone().address(), elements, span),
    }
}

/// Visits places that correspond, down to their scalars.
type CellVisitor<'v> = dyn FnMut(&mut Builder, &[Expr]) -> Block + 'v;

impl Builder<'_, '_> {
    /// Makes `body` gather into a part of its own. Returns that, and the code that starts it.
    pub fn gather(
        &mut self,
        reduction: Reduction,
        body: &mut Block,
        number: Expr,
        owner: Option<Team>,
    ) -> (Accumulator, Block) {
        let Reduction { op, place, count, span } = &reduction;
        let name = self.cx.words(match (&place.kind, count) {
            (ExprKind::Access(first), Some(_)) => &first.base,
            _ => place,
        });
        let mut start = Block::new();
        let part = if let Some(count) = count {
            let array = self.add_var(&name, place.ty.clone().pointer_to());
            start.push(Stmt::allocate(edit::var_of(&array), count.clone(), *span));
            let (base, offset) = match &place.kind {
                ExprKind::Access(first) => (first.base.clone(), first.offset()),
                _ => (place.clone().address(), Expr::i64(0)),
            };
            if self.has_other_uses(&reduction, &base, body) {
                redirect_section(body, &reduction, &base, &offset, &array);
            } else {
                edit::replace(body, &base, &array.clone().offset(Expr::i64(0) - offset, *span));
            }
            array.deref(*span)
        } else {
            let part = self.add_var(&name, place.ty.clone());
            start.push(Stmt::declare(edit::var_of(&part), None, *span));
            edit::replace(body, place, &part);
            part
        };
        let key = (*op == ReductionOp::Last).then(|| self.bind(&mut start, "", Expr::i64(-1)));
        let accumulator = Accumulator { reduction: reduction.clone(), part: part.clone(), key, owner };
        match &accumulator.key {
            Some(key) => note_assignments(body, edit::var_of(&part), key, &number),
            None => start.append(&mut self.cells(&accumulator, &[part], &mut |_, cells| {
                vec![Stmt::assign(cells[0].clone(), op.identity(&cells[0].ty), *span)]
            })),
        }
        (accumulator, start)
    }

    /// Whether `body` may use the array outside the section that is reduced.
    fn has_other_uses(&self, reduction: &Reduction, base: &Expr, body: &[Stmt]) -> bool {
        let (Some(root), ExprKind::Access(first)) = (base.as_var(), &reduction.place.kind) else { return false };
        let extents: Option<Vec<_>> = first.subscripts.iter().map(|at| at.extent.clone()).collect();
        let is_whole = extents.filter(|it| !it.is_empty()).map(edit::product) == reduction.count;
        let is_updated_only = || {
            // The search would take an inner loop's clause at its word.
            let mut plain = body.to_vec();
            edit::make_loops_plain(&mut plain);
            idioms::intended_reduction_of(&plain, Target::Array(root)).is_some()
        };
        // What is reached through a pointer into the array cannot be told apart. A redirected access is no such pointer.
        let mut uses = 0_i64;
        walk_exprs(body, &mut |node| match &node.kind {
            ExprKind::Access(access) if access.base == *base => uses -= 1,
            _ => uses += i64::from(node == base),
        });
        self.reduced_in_parts.contains(&root) || !is_whole && uses == 0 && !is_updated_only()
    }

    fn cells(&mut self, accumulator: &Accumulator, firsts: &[Expr], visit: &mut CellVisitor) -> Block {
        self.elements(firsts, accumulator.reduction.count.clone(), accumulator.key.is_none(), visit)
    }

    fn elements(&mut self, firsts: &[Expr], count: Option<Expr>, by_member: bool, visit: &mut CellVisitor) -> Block {
        let span = self.plan.span;
        match (count, &firsts[0].ty) {
            (Some(count), _) => vec![self.stride(Expr::i64(0), count, Expr::i64(1), |builder, index| {
                let places: Vec<Expr> = firsts.iter().map(|first| after(first, index.clone(), span)).collect();
                builder.elements(&places, None, by_member, visit)
            })],
            (None, Type::Record(id)) if by_member => {
                let record = &self.cx.records[*id];
                let members = record.fields.iter().enumerate().filter(|(_, field)| !field.ty.is_pointer());
                let member = |(index, field): (usize, &Field)| {
                    let places: Vec<Expr> = firsts.iter().map(|first| first.clone().field(record, index)).collect();
                    self.elements(&places, field.count.map(|count| Expr::i64(count as i64)), true, visit)
                };
                members.flat_map(member).collect()
            }
            (None, _) => visit(self, firsts),
        }
    }

    /// Leaves in every thread of `team` the combination of their parts of one cell, and for `Last` the key.
    fn combine(&mut self, accumulator: &Accumulator, cell: &Expr, team: Option<Team>, block: &mut Block) -> Expr {
        let Reduction { op, span, .. } = accumulator.reduction;
        let Some(team) = team.filter(|_| team != accumulator.owner) else { return cell.clone() };
        let counts = is_leader(accumulator.owner);
        let collective = |block: &mut Block, collective| block.push(edit::stmt(StmtKind::Collective(collective), span));
        let Some(key) = &accumulator.key else {
            let total = self.bind(block, "", Expr::select(counts, cell.clone(), op.identity(&cell.ty)));
            collective(block, Collective::Combine { team, op, var: edit::var_of(&total) });
            return total;
        };
        let (own, total) = (self.bind(block, "", key.clone()), self.bind(block, "", cell.clone()));
        collective(block, Collective::Combine { team, op: ReductionOp::Max, var: edit::var_of(key) });
        let is_latest = counts.and(Expr::binary(BinaryOp::Eq, own, key.clone()));
        let is_source = Expr::select(key.clone().compare(BinaryOp::Lt, 0), is_leader(Some(team)), is_latest);
        collective(block, Collective::Broadcast { team, var: edit::var_of(&total), is_source });
        total
    }

    /// Code for all threads of `team` that adds their parts to the reduction's place.
    pub fn complete(&mut self, accumulator: &Accumulator, team: Option<Team>) -> Block {
        let places = [accumulator.part.clone(), accumulator.reduction.place.clone()];
        self.cells(accumulator, &places, &mut |builder, cells| {
            let mut block = Block::new();
            let total = builder.combine(accumulator, &cells[0], team, &mut block);
            block.append(&mut fold(accumulator, &cells[1], total));
            block
        })
    }

    /// Whether the reduction of a gang loop has one result for all gangs, not one in each.
    pub fn is_shared_by_gangs(&self, reduction: &Reduction) -> bool {
        let root = crate::memory::Path::of(&reduction.place).map(|path| path.root);
        !self.plan.is_one_gang
            && root.is_some_and(|root| root.as_var().is_none_or(|var| !self.on_device.contains(&var)))
    }

    /// Runs `code` in the gang that finishes last.
    pub fn when_last(&mut self, code: Block) -> Block {
        let (span, is_last) = (self.plan.span, self.add_var("", Type::Bool));
        let counter = self.hold_on_host(Builtin::FinishedCounter.into());
        let finish = Collective::Finish { counter, is_last: edit::var_of(&is_last) };
        let declaration = Stmt::declare(edit::var_of(&is_last), None, span);
        vec![declaration, edit::stmt(StmtKind::Collective(finish), span), Stmt::when(is_last, code, span)]
    }

    /// Code for all threads of a gang that completes the reductions across `gangs`: the part for every gang, and the
    /// part for the gang that finishes last.
    pub fn finish(&mut self, gangs: &Expr, team: Option<Team>) -> (Block, Block) {
        let (mut each, mut last) = (Block::new(), Block::new());
        for accumulator in std::mem::take(&mut self.finishing) {
            let Reduction { count, place, span, .. } = accumulator.reduction.clone();
            let size = count.map_or(Expr::i64(1), |count| self.estimate(&count).unwrap_or(count));
            let parts = self.scratch("partial results", place.ty.clone(), gangs.clone() * size.clone());
            let keys = accumulator.key.as_ref().map(|_| self.scratch("partial results", Type::I64, gangs.clone()));
            let of_gang = |gang: Expr| edit::element(&parts, gang * size.clone(), span);
            let places = [accumulator.part.clone(), of_gang(Builtin::GangX.into())];
            each.append(&mut self.cells(&accumulator, &places, &mut |builder, cells| {
                let mut block = Block::new();
                let total = builder.combine(&accumulator, &cells[0], team, &mut block);
                block.push(Stmt::assign(cells[1].clone(), total, span));
                block
            }));
            if let Some((keys, key)) = keys.as_ref().zip(accumulator.key.clone()) {
                each.push(Stmt::assign(edit::element(keys, Builtin::GangX.into(), span), key, span));
            }
            let gang = self.add_var("", Type::I64);
            let across = Across { accumulator: &accumulator, gang: gang.clone(), keys };
            last.append(&mut match accumulator.reduction.count.clone() {
                // Each thread takes whole elements, so that none waits for another.
                Some(count) => {
                    let (thread, threads) = thread_in(team);
                    vec![self.stride(thread, count, threads, |builder, index| {
                        let places =
                            [of_gang(gang.clone()), place.clone()].map(|first| after(&first, index.clone(), span));
                        builder.elements(&places, None, true, &mut |builder, cells| across.total(builder, cells, None))
                    })]
                }
                None => self.cells(&accumulator, &[of_gang(gang), place], &mut |builder, cells| {
                    across.total(builder, cells, team)
                }),
            });
        }
        (each, last)
    }
}

/// Makes each access to `base` go to `part` if it falls in the reduction's section, which starts at `first`.
fn redirect_section(body: &mut Block, reduction: &Reduction, base: &Expr, first: &Expr, part: &Expr) {
    let (span, count) = (reduction.span, reduction.count.clone().expect("it is a section"));
    // An inner reduction of the array would no longer find its accesses.
    walk_stmts_mut(body, &mut |stmt| {
        let reduces_it = |it: &Reduction| it.place.any(|node| node == base);
        if edit::directive_of(stmt).is_some_and(|it| it.reductions.iter().any(reduces_it)) {
            edit::as_loop_mut(stmt).expect("it has a directive").mode = LoopMode::Plain;
        }
    });
    rewrite_exprs(body, &mut |node| {
        let ExprKind::Access(access) = &node.kind else { return };
        if access.base == *base {
            let at = access.offset() - first.clone();
            let is_inside = edit::is_among_first(at.clone(), count.clone());
            *node = Expr::select(is_inside, part.clone().offset(at, span), node.clone().address()).deref(span);
        }
    });
}

struct Across<'a> {
    accumulator: &'a Accumulator,
    /// Stands for the gang's number in the place of a partial result.
    gang: Expr,
    keys: Option<Expr>,
}

impl Across<'_> {
    /// The threads of `team` add the partial results `cells[0]` to `cells[1]`.
    fn total(&self, builder: &mut Builder, cells: &[Expr], team: Option<Team>) -> Block {
        let Reduction { op, span, .. } = self.accumulator.reduction;
        let mut block = Block::new();
        let sum = builder.add_var("", cells[0].ty.clone());
        block.push(Stmt::declare(edit::var_of(&sum), self.keys.is_none().then(|| op.identity(&sum.ty)), span));
        let key = self.keys.as_ref().map(|_| builder.bind(&mut block, "", Expr::i64(-1)));
        let (thread, threads) = thread_in(team);
        block.push(builder.stride(thread, Builtin::GangsX.into(), threads, |_, gang| {
            let partial = edit::substituted(&cells[0], |var| (self.gang.as_var() == Some(var)).then(|| gang.clone()));
            let add = Stmt::assign(sum.clone(), op.apply(sum.clone(), partial), span);
            let Some((keys, key)) = self.keys.as_ref().zip(key.clone()) else { return vec![add] };
            let theirs = edit::element(keys, gang, span);
            let is_later = Expr::binary(BinaryOp::Gt, theirs.clone(), key.clone());
            vec![Stmt::when(is_later, vec![add, Stmt::assign(key, theirs, span)], span)]
        }));
        let own = Accumulator { key, owner: None, ..self.accumulator.clone() };
        let total = builder.combine(&own, &sum, team, &mut block);
        block.append(&mut edit::branch(is_leader(team), fold(&own, &cells[1], total), Block::new(), span));
        block
    }
}

/// Leaves memory alone if nothing was gathered, since the loop may not have been allowed to touch it.
fn fold(accumulator: &Accumulator, place: &Expr, total: Expr) -> Block {
    use ReductionOp::*;
    let Reduction { op, span, .. } = accumulator.reduction;
    let matters = match (&accumulator.key, op, &place.ty) {
        (Some(key), ..) => key.clone().compare(BinaryOp::Ge, 0),
        (_, And | Or | Eqv | Neqv, _) | (.., Type::Complex { .. }) => Expr::bool(true),
        _ if place.root_var().is_some() => Expr::bool(true),
        _ => Expr::binary(BinaryOp::Ne, total.clone(), op.identity(&place.ty)),
    };
    edit::branch(matters, vec![Stmt::assign(place.clone(), op.apply(place.clone(), total), span)], Block::new(), span)
}

/// Sets `key` wherever `var` is assigned. The parallel loops in between pass it on.
fn note_assignments(body: &mut Block, var: VarId, key: &Expr, number: &Expr) {
    edit::expand(body, &mut |mut stmt| {
        let (span, assigns) = (stmt.span, stmt.assigned_var() == Some(var));
        let holds = usage::assigned(std::slice::from_ref(&stmt)).contains(&var);
        if let Some(directive) = edit::as_loop_mut(&mut stmt).and_then(edit::directive_mut).filter(|_| holds) {
            directive.reductions.push(Reduction { op: ReductionOp::Max, place: key.clone(), count: None, span });
        }
        [stmt].into_iter().chain(assigns.then(|| Stmt::assign(key.clone(), number.clone(), span))).collect()
    });
}
