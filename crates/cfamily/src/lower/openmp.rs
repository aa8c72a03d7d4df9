//! OpenMP's constructs, and the variables of `declare target`.

use gangway_directives::{Category, Governed, Lowered, Name, Operands, PrivateCopy, best_variant};
use gangway_ir::*;

use super::clauses::{Clauses, bad};
use super::operand::Operand;
use super::{Lowerer, Unit};
use crate::clang::{Cursor, Kind};
use crate::cxx::traits;
use crate::pragma::{Piece, Variable};
use crate::program::Site;

struct Construct<'c, 'l, 'u, 'a> {
    lowerer: &'c mut Lowerer<'l, 'u, 'a>,
    site: &'c Site<'a>,
    /// What will stand for the private variables in the statements.
    copies: Vec<(Cursor<'a>, Operand)>,
}

impl<'l, 'u, 'a> Construct<'_, 'l, 'u, 'a> {
    fn clauses(&mut self) -> Clauses<'_, 'l, 'u, 'a> {
        match self.site.directive.name.compute_kind() {
            Some(_) => Clauses::on_host(self.lowerer, self.site),
            None => Clauses::in_device_code(self.lowerer, self.site),
        }
    }

    fn copy(&mut self, to: &Operand, from: &Operand, variable: &Variable) -> Lowered<Block> {
        let span = self.lowerer.span;
        if !to.ty.is_array() {
            return Ok(vec![Stmt::assign(to.expr.clone(), from.expr.clone(), span)]);
        }
        let count = to.ty.count().ok_or_else(|| bad(variable, "has no known size, so it cannot be copied"))?;
        let index = self.lowerer.function.add_var("", Type::I64, span);
        let at = vec![Subscript::unbounded(self.lowerer.function.read(index))];
        let step = Stmt::assign(to.expr.clone().element(at.clone(), span), from.expr.clone().element(at, span), span);
        Ok(vec![Stmt::declare(index, None, span), Loop::counting(index, count, vec![step]).at(span)])
    }
}

impl Operands<Piece, Variable> for Construct<'_, '_, '_, '_> {
    fn integer(&mut self, piece: &Piece) -> Lowered<Expr> {
        self.clauses().integer(piece)
    }

    fn condition(&mut self, piece: &Piece) -> Lowered<Expr> {
        self.clauses().condition(piece)
    }

    fn items(&mut self, variable: &Variable, action: Action) -> Lowered<Vec<DataItem>> {
        self.clauses().items(variable, action)
    }

    fn reduction(&mut self, variable: &Variable, op: ReductionOp) -> Lowered<Reduction> {
        self.clauses().reduction(variable, op)
    }
}

impl Governed<Piece, Variable> for Construct<'_, '_, '_, '_> {
    fn function(&mut self) -> &mut Function {
        &mut self.lowerer.function
    }

    fn name(&self, variable: &Variable) -> String {
        self.site.text(variable.base).into()
    }

    fn mention(&mut self, variable: &Variable) -> Lowered<Expr> {
        let object = self.clauses().object(variable)?;
        Ok(if object.ty.is_array() { object.expr } else { object.expr.address() })
    }

    fn used_variables(&mut self) -> Lowered<Vec<Variable>> {
        self.lowerer.refuse("`default(private)` or `default(firstprivate)`")
    }

    fn private_copies(&mut self, variable: &Variable, is_copied: bool) -> Lowered<Vec<PrivateCopy>> {
        let (site, base) = (self.site, self.site.base(variable));
        let Some(declaration) = site.root(variable).filter(|_| base.kind() == Kind::Name && variable.bounds.is_empty())
        else {
            return Err(bad(variable, "cannot be private: name a whole variable"));
        };
        let (mut declarations, fresh) =
            self.lowerer.collect(|this| Clauses::in_device_code(this, site).private(variable))?;
        let (copy_in, copy_out) = Default::default();
        if is_copied && traits::has_copier(base.ty()) {
            return Err(bad(variable, "has a copy constructor, which Gangway does not run for this clause"));
        } else if !is_copied && traits::has_default_code(base.ty()) {
            declarations.extend(self.lowerer.collect(|this| this.construct_by_default(&fresh, base.ty()))?.0);
        }
        let mut copy = PrivateCopy { declarations, copy_in, copy_out, fresh: fresh.expr.clone(), original: None };
        if is_copied {
            let original = self.clauses().object(variable)?;
            copy.copy_in = self.copy(&fresh, &original, variable)?;
            copy.copy_out = self.copy(&original, &fresh, variable)?;
            copy.original = Some(original.expr);
        }
        self.copies.push((declaration, fresh));
        Ok(vec![copy])
    }

    fn statements(&mut self) -> Lowered<Block> {
        let (site, lowerer) = (self.site, &mut *self.lowerer);
        let Some(node) = site.body else { return Ok(Block::new()) };
        let outer = lowerer.bindings.clone();
        lowerer.bindings.extend(self.copies.drain(..));
        let depth = lowerer.leaves.len();
        lowerer.leaves.extend(site.directive.openmp.iter().flat_map(|openmp| openmp.construct.leaves()));
        let body = match site.directive.looping {
            Some(_) => lowerer
                .collect(|this| this.own_static_index(node).and_then(|()| this.governed_loop(site, node)))
                .map(|(block, ())| block),
            None => Ok(lowerer.body(node)),
        };
        lowerer.bindings = outer;
        lowerer.leaves.truncate(depth);
        body.inspect(|body| lowerer.check_jumps(body))
    }

    fn device_number(&mut self, is_host: bool) -> Expr {
        let routine = if is_host { "gangway_omp_get_initial_device" } else { "gangway_omp_get_default_device" };
        let prototype = self.lowerer.unit.host.declare(&format!("int {routine}(void)"));
        let before = self.lowerer.captures.iter_mut().map(|captures| &mut captures.frame.before);
        before.for_each(|before| *before += &prototype);
        self.lowerer.capture_value(format!("{routine}()"))
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// Fills in the body of `target`, and what it does with the variables that no clause names.
    pub(super) fn target_construct(&mut self, site: &Site<'a>, compute: &mut Compute) -> Lowered<()> {
        site.directive.target(compute, &mut Construct { lowerer: self, site, copies: Vec::new() })?;
        compute.items.extend(self.implicitly_mapped_items(site)?);
        self.keep_pointers_on_device(compute)?;
        self.map_changed_pointers(site, compute)?;
        let Some(captures) = &mut self.captures else { return Ok(()) };
        for capture in &mut captures.list {
            // A `target data` construct around this one does not keep a scalar from being firstprivate.
            let declaration = captures.variables.iter().find(|(_, object)| object.expr.as_var() == Some(capture.var));
            capture.is_declared = declaration.is_some_and(|(known, _)| self.unit.program.is_device_variable(*known));
            // A pointer with no section has no item.
            let is_named = |(known, _): &(Cursor, _)| {
                site.directive
                    .data
                    .iter()
                    .any(|data| site.base(&data.var).kind() == Kind::Name && site.root(&data.var) == Some(*known))
            };
            if let Some(category) = Category::of(capture, &self.function).filter(|_| !declaration.is_some_and(is_named))
            {
                site.directive.map_by_default(compute, capture, category, &self.function)?;
            }
        }
        Ok(())
    }

    /// A pointer that a `map` clause names with no section comes back, if the construct assigns it.
    fn map_changed_pointers(&mut self, site: &Site<'a>, compute: &mut Compute) -> Lowered<()> {
        for data in site
            .directive
            .data
            .iter()
            .filter(|it| it.var.bounds.is_empty() && matches!(it.action, Action::Copy | Action::CopyOut))
        {
            let object = Clauses::on_host(self, site).object(&data.var)?;
            let is_assigned = |stmt: &Stmt| stmt.assigned_var().is_some_and(|var| object.expr.as_var() == Some(var));
            if !object.ty.is_array() && object.expr.ty.is_pointer() && any_stmt(&compute.body, is_assigned) {
                let item = whole(data.var.written.clone(), object.expr.address(), data.action, data.var.span);
                compute.items.push(DataItem { flags: data.flags.clone(), ..item });
            }
        }
        Ok(())
    }

    /// The index of a shared loop is private, also if it is a static variable.
    fn own_static_index(&mut self, node: Cursor<'a>) -> Lowered<()> {
        let step = (node.kind() == Kind::For).then(|| self.unit.program.for_loop(node)?.step).flatten();
        let index = step.and_then(|step| step.operands().first()?.stripped().referenced());
        if let Some(index) = index
            .filter(|index| self.captures.is_none() && index.kind() == Kind::Variable && index.has_static_storage())
        {
            let ty = self.value_type(index.ty());
            let own = self.local(&index.name(), ty, None)?;
            self.bindings.insert(index.canonical(), own);
        }
        Ok(())
    }

    /// Device code may have changed its copy of a `declare target` pointer, so the host's value will not do.
    fn keep_pointers_on_device(&mut self, compute: &mut Compute) -> Lowered<()> {
        let has_calls = any_stmt(&compute.body, |stmt| matches!(stmt.kind, StmtKind::Call { .. }));
        for &(declaration, span) in &self.unit.program.device_variables {
            let captured = self.known(declaration).cloned();
            let global = has_calls.then(|| self.global(declaration)).transpose()?;
            for pointer in captured.into_iter().chain(global).filter(|it| !it.ty.is_array() && it.expr.ty.is_pointer())
            {
                compute.items.push(whole(declaration.name(), pointer.expr.address(), Action::Present, span));
            }
        }
        Ok(())
    }

    /// The function that `declare variant` puts in the place of this one, here.
    pub(super) fn variant(&self, function: Cursor<'a>) -> Lowered<Cursor<'a>> {
        let program = self.unit.program;
        let own = program.variants.iter().filter(|(base, _)| *base == function.name()).map(|(_, directive)| *directive);
        match best_variant(own, &self.leaves)? {
            Some(name) => program
                .functions
                .get(name)
                .copied()
                .map_or_else(|| self.refuse(format!("the undeclared variant `{name}`")), Ok),
            None => Ok(function),
        }
    }

    /// A call of the C library or of OpenMP that uses the device's heap. The result is that of an allocation.
    pub(super) fn heap_call(&mut self, name: &str, arguments: &[Cursor<'a>]) -> Lowered<Option<Option<Expr>>> {
        let (routine, argument) = match (name, arguments) {
            ("malloc", &[bytes]) | ("omp_alloc", &[bytes, _]) => (Provided::Malloc, bytes),
            ("free", &[address]) | ("omp_free", &[address, _]) => (Provided::Free, address),
            _ => return Ok(None),
        };
        let value = self.number(argument)?;
        Ok(Some(self.provided_call(routine, value)))
    }

    pub(super) fn provided_call(&mut self, routine: Provided, value: Expr) -> Option<Expr> {
        let (function, (parameter, result)) =
            (routine.declare(&mut self.unit.module.functions, self.span), routine.types());
        let arguments = parameter.map(|ty| value.cast(ty)).into_iter().collect();
        let result = result.map(|ty| self.declare_temporary(ty, None));
        self.emit(StmtKind::Call { function, arguments, result: result.as_ref().and_then(Expr::as_var) });
        result
    }

    /// Any OpenMP directive in device code but `atomic`.
    pub(super) fn openmp_directive(&mut self, site: &Site<'a>) -> Lowered<()> {
        let block = site.directive.in_device_code(&mut Construct { lowerer: self, site, copies: Vec::new() })?;
        self.block.extend(block);
        Ok(())
    }
}

pub fn meet_requirements(unit: &mut Unit) {
    for startup in unit.program.pragmas.iter().filter_map(|pragma| pragma.directive.requirement()) {
        unit.module.functions.add(startup);
    }
}

/// Gives each device a copy of the variables of `declare target`, for as long as the program runs.
pub fn declare_target(unit: &mut Unit) -> Lowered<()> {
    for &(declaration, span) in &unit.program.device_variables {
        let mut lowerer = Lowerer::new(unit, Name::Declare.to_string(), span, FunctionKind::Startup);
        let object = lowerer.global(declaration)?;
        let (base, section) = match (object.ty.is_array(), object.ty.count()) {
            // The file that defines it knows its size.
            (true, None) => continue,
            (true, Some(count)) => (object.expr, Section::contiguous(Expr::i64(0), count)),
            (false, _) => (object.expr.address(), Section::scalar()),
        };
        let items = vec![DataItem { section, ..whole(declaration.name(), base, Action::CopyIn, span) }];
        // A region that is never closed, so that no `exit data` removes the copy.
        let data = DataDirective { operation: DataOperation::Begin, items, queue: Expr::i64(QUEUE_SYNC) };
        let body = vec![Stmt::new(StmtKind::Data(data), span)];
        lowerer.unit.module.functions.add(Function { body, ..lowerer.function });
    }
    Ok(())
}

/// An item for the one object at `base`.
fn whole(name: String, base: Expr, action: Action, span: Span) -> DataItem {
    let (flags, section) = (Vec::new(), Section::scalar());
    DataItem { name, span, action, flags, base, section, holder: None, device_base: None }
}
