//! The variables, sections and values that clauses name.

use gangway_directives::{Leaf, Lowered, Name, Operands};
use gangway_ir::*;

use super::Lowerer;
use super::operand::{Operand, truth};
use super::types::CType;
use super::variables::Captures;
use crate::clang::{Cursor, Kind, Shape};
use crate::errors::BadArgument;
use crate::pragma::{Bounds, Piece, Variable};
use crate::program::Site;

/// Lowers the arguments of one directive.
pub struct Clauses<'c, 'l, 'u, 'a> {
    lowerer: &'c mut Lowerer<'l, 'u, 'a>,
    site: &'c Site<'a>,
    /// The host source computes the values, so that they can be any C.
    by_host: bool,
    /// What the host tests before it computes a bound, since a false `if` may be guarding a null pointer.
    guard: Option<String>,
    has_upper_bounds: bool,
}

impl<'c, 'l, 'u, 'a> Clauses<'c, 'l, 'u, 'a> {
    pub(super) fn in_device_code(lowerer: &'c mut Lowerer<'l, 'u, 'a>, site: &'c Site<'a>) -> Self {
        Self { by_host: false, ..Self::on_host(lowerer, site) }
    }

    pub(super) fn on_host(lowerer: &'c mut Lowerer<'l, 'u, 'a>, site: &'c Site<'a>) -> Self {
        // PGI's `update` is spelled like OpenACC's, so the region around it tells them apart.
        let around = lowerer.captures.iter().flat_map(|captures| &captures.around.directives);
        let in_pgi_region = around.last().is_some_and(|outer| outer.directive.is_pgi);
        let has_upper_bounds = site.directive.is_pgi || (site.directive.name == Name::Update && in_pgi_region);
        Self { by_host: lowerer.captures.is_some(), lowerer, site, guard: None, has_upper_bounds }
    }

    /// The variable without its section.
    pub(super) fn object(&mut self, variable: &Variable) -> Lowered<Operand> {
        let base = self.site.base(variable);
        let is_constant = base.kind() == Kind::Name
            && base
                .referenced()
                .is_some_and(|named| named.kind() == Kind::OtherDeclaration && base.evaluate().is_some());
        let is_named = matches!(
            base.kind(),
            Kind::Name | Kind::Member | Kind::Subscript | Kind::Unary(_) | Kind::This | Kind::Call | Kind::Conditional
        ) && !is_constant;
        let outer = std::mem::replace(&mut self.lowerer.span, variable.span);
        let object = is_named.then(|| self.lowerer.collect(|this| this.clause_object(base, variable)));
        self.lowerer.span = outer;
        match object.transpose()? {
            Some((effects, object))
                if effects.is_empty() && (object.ty.element().is_some() || object.expr.is_place()) =>
            {
                Ok(object)
            }
            Some((effects, _)) if !effects.is_empty() => {
                Err(bad(variable, "has a call or a side effect outside its section"))
            }
            _ => Err(bad(variable, "is not a variable")),
        }
    }

    /// The section of an array or a pointer. The dimensions that `bounds` leaves out are whole.
    fn section(&mut self, variable: &Variable, mut ty: &CType, mut bounds: &[Bounds]) -> Lowered<Section> {
        let mut section = Section::scalar();
        loop {
            let (element, extent) = match ty {
                CType::Array(element, extent) => (element, extent.clone()),
                CType::Pointer(element) => (element, None),
                _ => return Err(bad(variable, "has more subscripts than dimensions")),
            };
            let first = bounds.split_off_first();
            let (lower, count) = self.range(first, extent)?;
            let step = match first {
                Some(Bounds::Range { step: Some(step), length: Some(_), .. })
                    if self.site.directive.name == Name::Update =>
                {
                    self.bound(step)?
                }
                Some(Bounds::Range { step: Some(_), .. }) => {
                    return Err(bad(variable, "has a stride, which needs a length and `update`"));
                }
                _ => Expr::i64(1),
            };
            let unknown = || bad(variable, "needs a length, as in `x[0:n]`, since its type does not give one");
            let stride = element.count().ok_or_else(unknown)?;
            section.offset = section.offset + lower * stride.clone();
            section.dimensions.insert(0, Dimension { count: count.ok_or_else(unknown)?, stride: stride * step });
            if !element.is_array() {
                let rows = (!bounds.is_empty()).then(|| self.section(variable, element, bounds));
                section.rows = rows.transpose()?.map(Box::new);
                return Ok(section);
            }
            ty = element;
        }
    }

    /// The first index and the count.
    fn range(&mut self, bounds: Option<&Bounds>, extent: Option<Expr>) -> Lowered<(Expr, Option<Expr>)> {
        let (lower, length) = match bounds {
            Some(Bounds::Index(index)) => return Ok((self.bound(index)?, Some(Expr::i64(1)))),
            Some(Bounds::Range { lower, length, .. }) => (*lower, *length),
            None => (None, None),
        };
        let lower = lower.map_or(Ok(Expr::i64(0)), |lower| self.bound(&lower))?;
        let count = match length {
            Some(upper) if self.has_upper_bounds => Some(self.bound(&upper)? - lower.clone() + Expr::i64(1)),
            Some(length) => Some(self.bound(&length)?),
            None => extent.map(|extent| extent - lower.clone()),
        };
        Ok((lower, count))
    }

    fn bound(&mut self, piece: &Piece) -> Lowered<Expr> {
        Ok(self.integer(piece)?.cast(Type::I64))
    }

    /// The first element and the count of a section that must be contiguous.
    fn stretch(&mut self, variable: &Variable, object: &Operand) -> Lowered<(Expr, Expr)> {
        let Section { offset, dimensions, rows } = self.section(variable, &object.ty, &variable.bounds)?;
        let has_gap = |pair: &[Dimension]| {
            let (filled, next) = ((pair[0].count.clone() * pair[0].stride.clone()).as_int(), pair[1].stride.as_int());
            filled.zip(next).is_some_and(|(filled, next)| filled != next) && pair[1].count != Expr::i64(1)
        };
        if rows.is_some() || dimensions.windows(2).any(has_gap) {
            return Err(bad(variable, "must be contiguous in this clause"));
        }
        // From the first element to the last, which is right even where rows are cut short.
        let reach = |Dimension { count, stride }| (count - Expr::i64(1)) * stride;
        Ok((offset, dimensions.into_iter().map(reach).fold(Expr::i64(1), |sum, reach| reach + sum)))
    }

    /// Declares what stands for a `private` variable.
    pub(super) fn private(&mut self, variable: &Variable) -> Lowered<Operand> {
        let base = self.site.base(variable);
        let name = base.name();
        self.lowerer.check_destructor(base.ty())?;
        if variable.bounds.is_empty() && !matches!(base.ty().shape(), Shape::Array(..) | Shape::VariableArray(_)) {
            let ty = self.lowerer.value_type(base.ty());
            let has_extents = ty.element().is_some_and(|element| element.count().is_none());
            let ty = if has_extents { self.object(variable)?.ty } else { ty };
            return self.lowerer.local(&name, ty, None);
        }
        let fixed = self.lowerer.unit.object_type(base.ty());
        let ty = if fixed.count().is_some() && fixed.element().is_none_or(|row| row.count().is_some()) {
            fixed
        } else {
            self.object(variable)?.ty
        };
        let Some(element) = ty.element().cloned() else {
            return Err(bad(variable, "has more subscripts than dimensions"));
        };
        if variable.bounds.is_empty() {
            return self.lowerer.local(&name, ty, None);
        }
        let shape = Operand::new(Expr::int(0, element.leaf().pointer_to()), ty);
        let (offset, count) = self.stretch(variable, &shape)?;
        let storage =
            self.lowerer.local(&name, CType::Array(Box::new(CType::Plain(element.leaf())), Some(count)), None)?;
        if offset == Expr::i64(0) {
            return Ok(Operand::new(storage.expr, CType::Array(Box::new(element), None)));
        }
        let origin = storage.expr.offset(Expr::unary(UnaryOp::Negate, offset), self.lowerer.span);
        Ok(Operand::new(self.lowerer.snapshot(origin), CType::Pointer(Box::new(element))))
    }

    /// What a clause means for a pointer, or an array of unknown size, with no section.
    fn unbounded(&mut self, variable: &Variable, mut item: DataItem) -> Lowered<Vec<DataItem>> {
        let directive = self.site.directive;
        match item.action {
            Action::DevicePointer | Action::Attach | Action::Detach | Action::Lookup => {}
            // Any element finds the block that was mapped.
            Action::Delete | Action::NoCreate => item.section = Section::contiguous(Expr::i64(0), Expr::i64(1)),
            Action::Present => item.action = Action::Lookup,
            _ if directive.name.compute_kind().is_some() => {
                let text =
                    format!("`{}` has no section, so its extent and its movement are inferred", variable.written);
                self.lowerer.unit.diagnostics.remark(variable.span, text);
                return Ok(Vec::new());
            }
            _ if directive.name == Name::Data => item.action = Action::Lookup,
            _ => {
                return Err(bad(variable, format!("is a pointer: give its extent, as in `{}[0:n]`", variable.written)));
            }
        }
        Ok(vec![item])
    }
}

impl Operands<Piece, Variable> for Clauses<'_, '_, '_, '_> {
    fn integer(&mut self, piece: &Piece) -> Lowered<Expr> {
        let (node, text) = (self.site.value(*piece), self.site.text(*piece));
        if !matches!(node.ty().shape(), Shape::Bool | Shape::Integer { .. } | Shape::Float) {
            return Err(BadArgument { span: piece.span, written: text.into(), reason: "is not a number".into() }.into());
        }
        match (self.lowerer.constant(node), &self.guard) {
            (Some(constant), _) => Ok(constant),
            _ if !self.by_host => self.lowerer.number(node),
            (_, Some(guard)) => Ok(self.lowerer.capture_value(format!("{guard} ? ({text}) : 0"))),
            _ => Ok(self.lowerer.capture_value(text.into())),
        }
    }

    fn condition(&mut self, piece: &Piece) -> Lowered<Expr> {
        let node = self.site.value(*piece);
        if !self.by_host {
            return self.lowerer.condition(node);
        }
        let text = format!("!!({})", self.site.text(*piece));
        // In a template, what is constant here may not be in the instantiation that shares the guard.
        let (value, guard) = match self.lowerer.constant(node).map(truth).filter(|_| !self.lowerer.unit.program.is_cxx)
        {
            Some(constant) => (constant.clone(), u8::from(constant == Expr::bool(true)).to_string()),
            None => {
                let value = self.lowerer.capture_value(text);
                let word = |Captures { frame, list, .. }: &Captures| {
                    Some(frame.word(list.iter().position(|it| Some(it.var) == value.as_var())?))
                };
                (truth(value.clone()), self.lowerer.captures.as_ref().and_then(word).unwrap_or_default())
            }
        };
        self.guard = self.site.directive.name.compute_kind().is_none().then_some(guard);
        Ok(value)
    }

    fn items(&mut self, variable: &Variable, action: Action) -> Lowered<Vec<DataItem>> {
        let (object, base, span) = (self.object(variable)?, self.site.base(variable), variable.span);
        let is_pointer = matches!(object.ty, CType::Pointer(_));
        let is_static_pointer = is_pointer && self.lowerer.is_declared_global(self.site, base);
        let is_attachment = matches!(action, Action::Attach | Action::Detach);
        if (is_attachment && !is_pointer) || (action == Action::DevicePointer && object.ty.element().is_none()) {
            return Err(bad(variable, "must be a pointer in this clause"));
        }
        let is_read_only = base.ty().is_const()
            && base.referenced().is_some_and(|named| named.kind() == Kind::Variable)
            && !is_pointer;
        let item = |base, section, holder| DataItem {
            name: variable.written.clone(),
            span,
            action: if is_read_only && action == Action::Copy { Action::CopyIn } else { action },
            flags: Vec::new(),
            base,
            section,
            holder,
            device_base: None,
        };
        let holder = (is_pointer
            && object.expr.is_place()
            && (!matches!(base.kind(), Kind::Name | Kind::This | Kind::Call | Kind::Conditional)
                || is_attachment
                || is_static_pointer))
            .then(|| object.expr.clone());
        let ignores_bounds = is_attachment || matches!(action, Action::DevicePointer | Action::Lookup);
        if object.ty.element().is_some()
            && (!variable.bounds.is_empty() || object.ty.is_array())
            && !ignores_bounds
            && (!variable.bounds.is_empty() || object.ty.count().is_some())
        {
            let mut section = self.section(variable, &object.ty, &variable.bounds)?;
            section.offset = section.offset + offset_of(&object.subscripts);
            let mut items = vec![item(object.expr.clone(), section, holder)];
            if is_static_pointer && self.site.directive.name == Name::Declare {
                items.insert(0, item(object.expr.address(), Section::scalar(), None));
            }
            return Ok(items);
        }
        // OpenMP maps the pointer itself. A `target` construct needs that only if it changes the pointer.
        let directive = self.site.directive;
        let is_itself =
            is_pointer && !ignores_bounds && directive.openmp.is_some() && !directive.has_leaf(Leaf::Target);
        if object.ty.element().is_some()
            && !is_itself
            && !(is_static_pointer && !ignores_bounds && action != Action::Present)
        {
            let pointer = item(object.into_expr(span), Section::scalar(), holder);
            return self.unbounded(variable, pointer);
        }
        if !variable.bounds.is_empty() {
            return Err(bad(variable, "has more subscripts than dimensions"));
        }
        Ok(vec![match object.expr.kind {
            ExprKind::Access(access) if !access.subscripts.is_empty() => {
                item(access.base, Section::contiguous(offset_of(&access.subscripts), Expr::i64(1)), None)
            }
            _ => item(object.expr.address(), Section::scalar(), None),
        }])
    }

    fn mapped_items(&mut self, variable: &Variable, mapper: &str, action: Action) -> Lowered<Option<Vec<DataItem>>> {
        let object = self.object(variable)?;
        let is_pointer = matches!(object.ty, CType::Pointer(_)) && variable.bounds.is_empty();
        if is_pointer { Ok(None) } else { self.lowerer.mapped_items(object, mapper, action, variable.span) }
    }

    fn reduction(&mut self, variable: &Variable, op: ReductionOp) -> Lowered<Reduction> {
        let object = self.object(variable)?;
        let mut object = self.lowerer.view(&object)?.unwrap_or(object);
        let mut count = None;
        if object.ty.is_array() || !variable.bounds.is_empty() {
            let (offset, elements) = self.stretch(variable, &object)?;
            let first = Subscript::unbounded(offset + offset_of(&std::mem::take(&mut object.subscripts)));
            (object.expr, count) = (object.expr.element(vec![first], variable.span), Some(elements));
        }
        let is_bitwise = matches!(op, ReductionOp::BitAnd | ReductionOp::BitOr | ReductionOp::BitXor);
        let is_allowed = match object.expr.ty {
            Type::Pointer(_) => false,
            Type::Record(id) => self.lowerer.unit.members.contains_key(&id),
            Type::Complex { .. } => !is_bitwise && !matches!(op, ReductionOp::Min | ReductionOp::Max),
            Type::Float { .. } => !is_bitwise,
            Type::Bool | Type::Int { .. } => true,
        };
        if !is_allowed {
            return Err(bad(variable, "has a type that this reduction does not take"));
        }
        Ok(Reduction { op, place: object.expr, count, span: variable.span })
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// `this` with no section stands for the object, and a container for its elements.
    fn clause_object(&mut self, base: Cursor<'a>, variable: &Variable) -> Lowered<Operand> {
        if base.kind() == Kind::This && variable.bounds.is_empty() {
            return self.this();
        }
        let object = if base.kind() == Kind::Conditional { self.lvalue(base)? } else { self.object(base)? };
        let is_whole = variable.bounds.is_empty() && base.ty().standard_name().is_some_and(|name| name == "array");
        Ok(if is_whole { object } else { self.view(&object)?.unwrap_or(object) })
    }

    /// Binds each name to a fresh variable, and gives their declarations. A loop's `index` is private already.
    pub(super) fn privatize(
        &mut self,
        site: &Site<'a>,
        variables: &[Variable],
        index: Option<&Expr>,
    ) -> Lowered<Block> {
        let (mut declarations, mut fresh) = (Block::new(), Vec::new());
        for variable in variables {
            let base = site.base(variable);
            let named = base.referenced().filter(|named| matches!(named.kind(), Kind::Variable | Kind::Parameter));
            let Some(declaration) = named.filter(|_| base.kind() == Kind::Name).map(Cursor::canonical) else {
                return Err(bad(variable, "cannot be private: name a whole variable, or a section of one"));
            };
            if index.is_none() || self.known(declaration).map(|known| &known.expr) != index {
                let (block, object) = self.collect(|this| Clauses::in_device_code(this, site).private(variable))?;
                declarations.extend(block);
                fresh.push((declaration, object));
            }
        }
        self.bindings.extend(fresh);
        let (private, effects): (Block, Block) = declarations
            .into_iter()
            .partition(|stmt| matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Allocate { .. }));
        if effects.is_empty() { Ok(private) } else { self.refuse("a call in the bounds of a `private` section") }
    }

    /// Whether `declare` gives the device a copy of this pointer itself, which device routines then read.
    fn is_declared_global(&self, site: &Site<'a>, name: Cursor<'a>) -> bool {
        let Some(declaration) = name.referenced().filter(|_| name.kind() == Kind::Name) else { return false };
        let mut declares = self.captures.iter().flat_map(|captures| captures.around.naming(declaration.canonical()));
        site.is_at_file_scope
            || self.unit.program.is_device_variable(declaration.canonical())
            || declares.any(|(site, _)| site.is_at_file_scope)
    }
}

fn offset_of(subscripts: &[Subscript]) -> Expr {
    subscripts.iter().fold(Expr::i64(0), |sum, part| sum + part.index.clone() * part.stride.clone())
}

pub fn bad(variable: &Variable, reason: impl Into<String>) -> Box<gangway_diagnostics::Report> {
    BadArgument { span: variable.span, written: variable.written.clone(), reason: reason.into() }.into()
}
