//! Finds the reads that an array assignment could spoil, since Fortran reads all of the right side first.

use gangway_ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Subscript, Type, VarId, any_stmt, walk_stmts};

use super::Body;
use super::value::Value;
use crate::model::{Storage, Variable};
use crate::refusals::Result;

/// The variables and members that may share memory with another.
#[derive(Default)]
pub struct Aliases {
    pointers: Vec<Expr>,
    targets: Vec<Expr>,
    /// Module and common variables, with their symbols.
    statics: Vec<(Expr, String)>,
}

/// The way to a place.
#[derive(Default)]
struct Path<'e> {
    steps: Vec<Step<'e>>,
    is_through_pointer: bool,
    is_target: bool,
}

enum Step<'e> {
    Root(&'e Expr),
    Member(u32),
    Element(&'e [Subscript]),
}

/// The body of the loops of one statement.
pub struct Iteration<'e> {
    aliases: &'e Aliases,
    body: &'e [Stmt],
    /// The indices, and what the body declares.
    varying: Vec<VarId>,
}

impl Body<'_, '_> {
    pub(super) fn note_aliasing(&mut self, variable: &Variable, value: &Value) -> Result<()> {
        // Associate names and the objects of an `equivalence` are other names for memory, as pointers are. So may be
        // arguments that are targets.
        let entry = self.program.scopes[self.scope].entries.get(variable.name.as_str());
        let is_pointer = variable.attributes.pointer
            || variable.attributes.target && variable.storage == Storage::Dummy
            || entry.is_some_and(|entry| entry.selector.is_some() || entry.is_equivalenced);
        let is_target = variable.attributes.target || self.program.is_selector(variable, self.scope);
        let symbol = match &variable.storage {
            Storage::Module { symbol, .. } | Storage::Common { symbol, .. } => Some(symbol.clone()),
            _ => None,
        };
        if !is_pointer && !is_target && symbol.is_none() {
            return Ok(());
        }
        let Some(address) = value.address(self)? else { return Ok(()) };
        let owner = if let ExprKind::AddressOf(place) = address.kind { *place } else { address };
        self.aliases.statics.extend(symbol.map(|symbol| (owner.clone(), symbol)));
        let list = if is_pointer { &mut self.aliases.pointers } else { &mut self.aliases.targets };
        if (is_pointer || is_target) && !list.contains(&owner) {
            list.push(owner);
        }
        Ok(())
    }

    /// Whether a function that the iteration calls may read what it assigns, as a variable of a module or a common block.
    pub(super) fn may_be_read_by_callee(&self, iteration: &Iteration) -> bool {
        let is_known_to_routines =
            |symbol: &String| self.program.output.statics.keys().any(|(known, _)| known == symbol);
        let mut shared = self.aliases.statics.iter().filter(|(_, symbol)| is_known_to_routines(symbol));
        any_stmt(iteration.body, |stmt| matches!(stmt.kind, StmtKind::Call { .. }))
            && shared.any(|(owner, _)| iteration.targets().iter().any(|target| target.any(|node| node == owner)))
    }
}

pub fn declared_in(block: &[Stmt]) -> Vec<VarId> {
    let mut declared = Vec::new();
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Declare { var, .. } | StmtKind::Allocate { var, .. } = stmt.kind {
            declared.push(var);
        }
    });
    declared
}

impl<'e> Iteration<'e> {
    pub fn new(aliases: &'e Aliases, indices: &[VarId], body: &'e [Stmt]) -> Self {
        Self { aliases, body, varying: [indices, &declared_in(body)].concat() }
    }

    pub fn varies(&self, expr: &Expr) -> bool {
        expr.any(|node| node.as_var().is_some_and(|var| self.varying.contains(&var)))
    }

    /// The places that it assigns, but for its own temporaries.
    pub fn targets(&self) -> Vec<&'e Expr> {
        let mut targets = Vec::new();
        walk_stmts(self.body, &mut |stmt| {
            if let StmtKind::Assign { place, .. } = &stmt.kind
                && !matches!(self.path(place).steps.first(), Some(Step::Root(root)) if self.varies(root))
            {
                targets.push(place);
            }
        });
        targets
    }

    /// What it reads and another iteration may write.
    pub fn hazards(&self) -> Vec<Expr> {
        let (targets, mut hazards) = (self.targets(), Vec::new());
        walk_stmts(self.body, &mut |stmt| {
            let mut visit = |expr| self.find_hazards(expr, &targets, &mut hazards);
            match &stmt.kind {
                StmtKind::Assign { place, value } => self.path(place).subscripts().chain([value]).for_each(visit),
                _ => stmt.for_each_expr(&mut visit),
            }
        });
        hazards
    }

    /// Whether `value` reads what the iteration may write.
    pub fn may_change(&self, value: &'e Expr) -> bool {
        let mut hazards = Vec::new();
        self.find_hazards(value, &self.targets(), &mut hazards);
        !hazards.is_empty()
    }

    pub fn has_hazard_in_subscripts(&self, target: &'e Expr) -> bool {
        let mut hazards = Vec::new();
        self.path(target).subscripts().for_each(|index| self.find_hazards(index, &[target], &mut hazards));
        !hazards.is_empty()
    }

    fn find_hazards(&self, expr: &'e Expr, targets: &[&'e Expr], hazards: &mut Vec<Expr>) {
        if !expr.is_place() {
            return expr.for_each_operand(&mut |operand| self.find_hazards(operand, targets, hazards));
        }
        if targets.iter().any(|target| self.collide(target, expr)) && !hazards.contains(expr) {
            hazards.push(expr.clone());
        }
        self.path(expr).subscripts().for_each(|index| self.find_hazards(index, targets, hazards));
    }

    /// Whether `read` in one iteration may be `written` in another.
    fn collide(&self, written: &'e Expr, read: &'e Expr) -> bool {
        let (first, second) = (self.path(written), self.path(read));
        let is_pointed_at =
            |pointer: &Path, other: &Path| pointer.is_through_pointer && (other.is_through_pointer || other.is_target);
        let types_agree = written.ty == read.ty || [written, read].iter().any(|it| matches!(it.ty, Type::Record(_)));
        let may_alias = types_agree && (is_pointed_at(&first, &second) || is_pointed_at(&second, &first));
        let is_varying =
            |step: &Step| matches!(step, Step::Element(list) if list.iter().any(|at| self.varies(&at.index)));
        // A pointer that is read whole is an array that a function is given, and a record has all its members' elements.
        let mut is_shifted = read.ty.is_pointer()
            || matches!(read.ty, Type::Record(_)) && first.steps.iter().skip(second.steps.len()).any(is_varying);
        for (position, steps) in first.steps.iter().zip(&second.steps).enumerate() {
            match steps {
                (Step::Root(a), Step::Root(b)) if a == b => {}
                (Step::Member(a), Step::Member(b)) if a == b => {}
                (Step::Element(a), Step::Element(b)) => {
                    let is_last = position + 1 == first.steps.len();
                    for (a, b) in a.iter().zip(*b).map(|(a, b)| (&a.index, &b.index)).filter(|(a, b)| a != b) {
                        match (self.varies(a) || self.varies(b), is_last || !may_alias) {
                            (false, true) if differ(a, b) => return false,
                            // They are the same in every iteration, or in none.
                            (false, true) => {}
                            _ => is_shifted = true,
                        }
                    }
                }
                _ => return may_alias,
            }
        }
        is_shifted
    }

    fn path(&self, place: &'e Expr) -> Path<'e> {
        let (mut path, step) = match &place.kind {
            ExprKind::Access(access) => (self.path(&access.base), Some(Step::Element(&access.subscripts))),
            ExprKind::Field(whole, index) => (self.path(whole), Some(Step::Member(*index))),
            ExprKind::AddressOf(inner) | ExprKind::Cast(inner) => (self.path(inner), None),
            _ => (Path::default(), Some(Step::Root(place))),
        };
        path.steps.extend(step);
        path.is_through_pointer |= self.aliases.pointers.contains(place);
        path.is_target |= self.aliases.targets.contains(place);
        path
    }
}

impl<'e> Path<'e> {
    fn subscripts(self) -> impl Iterator<Item = &'e Expr> {
        let lists =
            self.steps.into_iter().filter_map(|step| if let Step::Element(list) = step { Some(list) } else { None });
        lists.flatten().map(|subscript| &subscript.index)
    }
}

/// Whether two indices are one expression plus different constants.
fn differ(a: &Expr, b: &Expr) -> bool {
    fn split(index: &Expr) -> (Option<&Expr>, i64) {
        match &index.kind {
            ExprKind::Int(value) => (None, *value),
            ExprKind::Cast(inner) if inner.ty.is_int() => split(inner),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), parts) if let Some(constant) = parts[1].as_int() => {
                let (variable, inner) = split(&parts[0]);
                (
                    variable,
                    if *op == BinaryOp::Add { inner.wrapping_add(constant) } else { inner.wrapping_sub(constant) },
                )
            }
            _ => (Some(index), 0),
        }
    }
    let (a, b) = (split(a), split(b));
    a.0 == b.0 && a.1 != b.1
}
