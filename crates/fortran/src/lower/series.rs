//! Finds the stretches of host code that could not tell whether their compute constructs have finished.
//!
//! They hold only constructs, arithmetic on scalars, loops and conditions around those, and calls of subroutines that
//! hold no more. The runtime waits once, at the end of each.

use gangway_directives::Name;

use super::units::Walker;
use crate::model::{Shape, Symbol, Type};
use crate::names::ScopeId;
use crate::syntax::{BinaryOp, Expr, ExprKind, LoopControl, Statement, StatementKind, UnaryOp};

/// How many constructs some code may start: none, one, or more.
type Count = u32;
const SEVERAL: Count = 2;
/// Calls are followed this deep, which also ends a recursion.
const MOST_CALLS: u32 = 4;

impl<'a> Walker<'_, '_, 'a> {
    /// Cuts a block into stretches, and tells which are series.
    pub fn series_in(&mut self, block: &'a [Statement], scope: ScopeId) -> Vec<(&'a [Statement], bool)> {
        let counts: Vec<_> = block.iter().map(|statement| self.count(statement, scope, 0)).collect();
        let (mut stretches, mut done, mut start) = (Vec::new(), 0, 0);
        for stretch in counts.chunk_by(|one, next| one.is_some() && next.is_some()) {
            let is_busy = |count: &Option<Count>| count.is_some_and(|count| count > 0);
            if let Some((first, last)) = stretch.iter().position(is_busy).zip(stretch.iter().rposition(is_busy))
                && stretch.iter().flatten().sum::<Count>() >= SEVERAL
            {
                let (first, end) = (start + first, start + last + 1);
                stretches.extend([(&block[done..first], false), (&block[first..end], true)]);
                done = end;
            }
            start += stretch.len();
        }
        stretches.push((&block[done..], false));
        stretches
    }

    fn count_all(&mut self, block: &[Statement], scope: ScopeId, calls: u32) -> Option<Count> {
        block.iter().try_fold(0, |sum, statement| Some(SEVERAL.min(sum + self.count(statement, scope, calls)?)))
    }

    /// `None` if the statement does more than a series may.
    fn count(&mut self, statement: &Statement, scope: ScopeId, calls: u32) -> Option<Count> {
        let inside = |walker: &mut Self| {
            let mut blocks = statement.blocks().into_iter();
            blocks.try_fold(0, |sum, block| Some(SEVERAL.min(sum + walker.count_all(block, scope, calls)?)))
        };
        // A jump could enter there.
        if statement.label.is_some() || !statement.loops_sharing_terminal().is_empty() {
            return None;
        }
        match &statement.kind {
            StatementKind::Construct(construct) => {
                let directive = &construct.directive.parsed;
                let is_compute = match directive.name {
                    Name::OpenMp(_) => !directive.is_host_openmp(),
                    name => name.compute_kind().is_some(),
                };
                let awaits = directive.awaited_tasks().is_some() && !directive.is_deferrable();
                let is_plain = directive.condition.iter().all(|it| self.is_quiet(it, scope));
                (is_compute && is_plain && !awaits && construct.body.iter().take(1).all(has_no_label)).then_some(1)
            }
            StatementKind::Assign(assignment) => {
                [&assignment.target, &assignment.value].iter().all(|it| self.is_quiet(it, scope)).then_some(0)
            }
            StatementKind::If(choice) if choice.branches.iter().all(|it| self.is_quiet(&it.condition, scope)) => {
                inside(self)
            }
            StatementKind::Do(repeat) => {
                let is_quiet = match &repeat.control {
                    LoopControl::Concurrent(_) => return self.program.stdpar.then_some(1),
                    LoopControl::Counted(counter) => [&counter.first, &counter.last]
                        .into_iter()
                        .chain(&counter.step)
                        .all(|it| self.is_quiet(it, scope)),
                    LoopControl::While(condition) => self.is_quiet(condition, scope),
                    LoopControl::Forever => false,
                };
                // A loop of the host's own would keep launches waiting.
                inside(self).filter(|count| is_quiet && *count > 0).map(|_| SEVERAL)
            }
            StatementKind::Call(callee, arguments) if calls < MOST_CALLS => {
                let Ok(Some(Symbol::Procedure(id))) = self.program.lookup(scope, callee.as_name()?, callee.span) else {
                    return None;
                };
                let home = self.program.definition(id)?;
                let is_passed_whole = |it: &Expr| it.as_name().is_some();
                let unit = self.program.scopes[home].unit?;
                let is_quiet = !self.host.has_host_directives(unit)
                    && self.program.scopes[home].directives().all(|it| it.parsed.name != Name::Declare)
                    && arguments
                        .iter()
                        .all(|it| it.as_expr().is_some_and(|it| is_passed_whole(it) || self.is_quiet(it, scope)));
                self.count_all(&unit.body, home, calls + 1).filter(|count| is_quiet && *count > 0)
            }
            StatementKind::Continue => Some(0),
            _ => None,
        }
    }

    /// Whether it is arithmetic on scalar variables and their members, which calls nothing of the user's.
    fn is_quiet(&mut self, expr: &Expr, scope: ScopeId) -> bool {
        match &expr.kind {
            ExprKind::Literal(_) => true,
            ExprKind::Parentheses(inner) | ExprKind::Unary(UnaryOp::Plus | UnaryOp::Minus | UnaryOp::Not, inner) => {
                self.is_quiet(inner, scope)
            }
            ExprKind::Binary(op, left, right) => {
                !matches!(op, BinaryOp::Defined(_)) && self.is_quiet(left, scope) && self.is_quiet(right, scope)
            }
            _ => matches!(self.scalar_type(expr, scope), Some(Type::Integer(_) | Type::Real(_) | Type::Logical(_))),
        }
    }

    fn scalar_type(&mut self, expr: &Expr, scope: ScopeId) -> Option<Type> {
        let (ty, shape, attributes) = match &expr.kind {
            ExprKind::Name(name) => {
                let Ok(Some(Symbol::Variable(it))) = self.program.lookup(scope, name, expr.span) else { return None };
                (it.ty.clone(), it.shape.clone(), it.attributes)
            }
            ExprKind::Member(whole, name) => {
                let Type::Derived(id) = self.scalar_type(whole, scope)? else { return None };
                let it = self.program.model.types[id].components.iter().find(|it| it.name == name.text)?;
                (it.ty.clone(), it.shape.clone(), it.attributes)
            }
            _ => return None,
        };
        (shape == Shape::Scalar && !attributes.pointer && !attributes.allocatable).then_some(ty)
    }
}

fn has_no_label(statement: &Statement) -> bool {
    let is_construct = matches!(statement.kind, StatementKind::Construct(_));
    statement.label.is_none()
        && (!is_construct || statement.blocks().iter().flat_map(|it| it.first()).all(has_no_label))
}
