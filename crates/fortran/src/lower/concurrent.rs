//! `do concurrent`: inside device code, and as a construct of its own under `-stdpar`.

use gangway_ir::{
    self as ir, Block, Compute, ComputeKind, DataDefault, Expr, Loop, LoopDirective, LoopMode, LoopOrder, QUEUE_SYNC,
};

use super::compute::Enclosing;
use super::loops::Governing;
use super::units::Walker;
use super::value::{Geometry, Value};
use super::{Body, Frame};
use crate::names::{ScopeId, Var};
use crate::refusals::{Result, invalid};
use crate::syntax::{self, Concurrent, Do, Locality, Statement};

impl<'a> Walker<'_, '_, 'a> {
    /// A loop that is not offloaded still gets a launcher if gfortran cannot compile it.
    pub(super) fn concurrent_construct(
        &mut self,
        statement: &'a Statement,
        repeat: &'a Do,
        scope: ScopeId,
        enclosing: &Enclosing,
    ) {
        let offload = Expr::bool(self.program.stdpar && !enclosing.is_in_routine);
        let call = self.launcher(scope, statement.span, |body| {
            body.captures.declared.extend(enclosing.declared.iter().cloned());
            // As in `kernels`, a scalar that one iteration assigns keeps that value after the loop.
            let compute = Compute {
                kind: ComputeKind::Kernels,
                offload,
                queue: Expr::i64(QUEUE_SYNC),
                sizes: ir::Sizes::default(),
                items: Vec::new(),
                default: DataDefault::Implicit,
                firstprivate: Vec::new(),
                reductions: Vec::new(),
                body: body.block_of(|body| body.repetition(statement, repeat, None))?,
            };
            body.span = statement.span;
            body.finish_compute(statement, None, compute, enclosing)
        });
        self.host.replace_construct(statement, &call);
    }
}

impl<'a> Body<'_, 'a> {
    /// A nest, with one directive for all of it.
    pub(super) fn concurrent_loop(
        &mut self,
        statement: &Statement,
        repeat: &'a Do,
        header: &'a Concurrent,
        governing: Option<Governing>,
    ) -> Result<()> {
        let scope = self.program.index_scope(header, self.scope);
        self.framed(scope, Frame::default(), |body| {
            let (mut loops, mut values) = (Vec::new(), Vec::new());
            for counter in &header.counters {
                let var = body.counter_variable(counter)?;
                let index = body.fresh(&var.name, &var.ty, Geometry::default())?;
                loops.push(body.loop_header(counter, &index.clone().scalar(body.span)?.expr)?);
                values.push((var, index));
            }
            let (mut directive, written) = match governing {
                Some(Governing { written, lowered, private }) => {
                    values.splice(0..0, private);
                    (lowered, Some(written))
                }
                // In a construct of its own, the loop stands for a directive.
                None if body.is_own_construct(statement) => {
                    (LoopDirective::new(LoopOrder::Independent, statement.span), None)
                }
                None => (body.implied(LoopOrder::Independent), None),
            };
            directive.has_unnamed_locals = true;
            directive.depth = directive.depth.max(loops.len() as u32);
            if directive.order == LoopOrder::Auto {
                directive.order = LoopOrder::Independent;
            }
            let mut inner = body.concurrent_body(statement, repeat, header, values, &mut directive)?;
            order_by_subscripts(&mut loops, &inner);
            while let Some(mut counted) = loops.pop() {
                counted.body = inner;
                match written.filter(|_| loops.is_empty()) {
                    Some(written) => written.attach(directive.clone(), &mut counted)?,
                    None if loops.is_empty() => counted.mode = LoopMode::Directive(Box::new(directive.clone())),
                    None => {}
                }
                inner = vec![counted.at(statement.span)];
            }
            body.block.extend(inner);
            Ok(())
        })
    }

    fn is_own_construct(&self, statement: &Statement) -> bool {
        self.function.span == statement.span
    }

    fn concurrent_body(
        &mut self,
        statement: &Statement,
        repeat: &'a Do,
        header: &'a Concurrent,
        mut values: Vec<(Var, Value)>,
        directive: &mut LoopDirective,
    ) -> Result<Block> {
        let as_expr =
            |name: &syntax::Name| syntax::Expr { kind: syntax::ExprKind::Name(name.text.clone()), span: name.span };
        let mut copies = Block::new();
        for locality in &header.locality {
            match locality {
                Locality::Local(names) | Locality::LocalInit(names) => {
                    let names: Vec<_> = names.iter().map(as_expr).collect();
                    let (declarations, private) = self.nested(|body| body.private_copies(&names, &repeat.body))?;
                    directive.private.extend(declarations);
                    for (name, (_, copy)) in
                        names.iter().zip(&private).filter(|_| matches!(locality, Locality::LocalInit(_)))
                    {
                        copies
                            .extend(self.block_of(|body| body.value(name).and_then(|outer| body.copy(copy, &outer)))?);
                    }
                    values.extend(private);
                }
                Locality::Reduce(op, names) => {
                    let op = reduction_op(&op.text).ok_or_else(|| invalid("there is no such reduction", op.span))?;
                    for name in names {
                        directive.reductions.push(self.reduction(&as_expr(name), op, Self::value)?);
                    }
                }
                Locality::Shared(_) | Locality::DefaultNone => {}
            }
        }
        self.block_of(|body| {
            let mask = body.rebinding(values.clone(), |body| {
                header.mask.as_ref().map_or(Ok(Expr::bool(true)), |it| body.condition(it))
            })?;
            body.guarded(mask, |body| {
                let (inner, _) = body.loop_body(statement, repeat, values)?;
                body.block.extend(copies.into_iter().chain(inner));
                Ok(())
            })
        })
    }
}

fn reduction_op(written: &str) -> Option<ir::ReductionOp> {
    let name = match written {
        "+" => "add",
        "*" => "mul",
        "iand" => "bit_and",
        "ior" => "bit_or",
        "ieor" => "bit_xor",
        other => other.trim_matches('.'),
    };
    name.parse().ok()
}

/// The indices have no order, so the one that most often walks along the first dimension goes innermost.
fn order_by_subscripts(loops: &mut [Loop], body: &Block) {
    let mean_dimension = |counted: &Loop| {
        let (mut sum, mut uses) = (0, 0);
        ir::walk_exprs(body, &mut |node| {
            if let ir::ExprKind::Access(access) = &node.kind
                && let Some(dimension) = access.subscripts.iter().position(|it| it.index.mentions(counted.var))
            {
                (sum, uses) = (sum + dimension, uses + 1);
            }
        });
        if uses == 0 { f64::INFINITY } else { sum as f64 / f64::from(uses) }
    };
    loops.sort_by(|a, b| mean_dimension(b).total_cmp(&mean_dimension(a)));
}
