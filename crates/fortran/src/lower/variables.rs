//! What each variable stands for in the function that is being built.

use gangway_diagnostics::Span;
use gangway_ir::{self as ir, BinaryOp, Expr, ExprKind, Field, Global, GlobalStorage};

use super::constant::{LARGEST_CONSTANT, known, not_constant};
use super::value::{Dimension, Geometry, Part, Value, is_nonzero, one, packed_strides, trip_count, zero};
use super::{Body, Role};
use crate::layout::descriptor;
use crate::model::{Attributes, Bound, Literal, Shape, Storage, Type, Variable};
use crate::names::{Entry, ScopeId, Var};
use crate::refusals::{Result, unsupported};
use crate::syntax::{self, DataValue, Initial};

/// Whether the elements of every array that the declaration allows have no gaps.
pub fn is_contiguous(variable: &Variable) -> bool {
    match variable.shape {
        Shape::AssumedShape(_) => variable.attributes.contiguous,
        _ => !variable.attributes.pointer || variable.attributes.contiguous,
    }
}

/// A variable's geometry, with literals for what its declaration fixes. `ask` supplies the rest.
pub fn geometry(
    variable: &Variable,
    is_contiguous: bool,
    span: Span,
    mut ask: impl FnMut(Part) -> Result<Expr>,
) -> Result<Geometry> {
    let fixed: Vec<(Bound, Bound)> = match &variable.shape {
        Shape::AssumedRank => return Err(unsupported(format!("`{}`, of assumed rank,", variable.name), span)),
        Shape::Scalar => Vec::new(),
        _ if variable.attributes.polymorphic => {
            return Err(unsupported(format!("`{}`, a polymorphic array,", variable.name), span));
        }
        Shape::Explicit(bounds) | Shape::AssumedSize(bounds) => {
            bounds.iter().map(|it| (it.lower, it.extent())).collect()
        }
        Shape::AssumedShape(lowers) => lowers.iter().map(|lower| (*lower, None)).collect(),
        Shape::Deferred(rank) => vec![(None, None); *rank],
    };
    let mut part = |fixed: Bound, part| fixed.map_or_else(|| ask(part), |value| Ok(Expr::i64(value)));
    let mut dimensions = Vec::new();
    for (index, (lower, extent)) in fixed.iter().enumerate() {
        let is_open = matches!(variable.shape, Shape::AssumedSize(_)) && index + 1 == fixed.len();
        let lower = part(*lower, Part::Lower(index))?;
        dimensions
            .push(Dimension { lower, extent: (!is_open).then(|| part(*extent, Part::Extent(index))).transpose()? });
    }
    let strides = if is_contiguous {
        packed_strides(dimensions.iter().map(|dimension| dimension.extent.clone()))
    } else {
        (0..fixed.len()).map(|index| part(None, Part::Stride(index))).collect::<Result<_>>()?
    };
    let length = if let Type::Character(length) = variable.ty { Some(part(length, Part::Length)?) } else { None };
    Ok(Geometry { dimensions, strides, length })
}

impl<'a> Body<'_, 'a> {
    /// `name` is what the source calls it here.
    pub(super) fn variable(&mut self, var: &Var, name: &str) -> Result<Value> {
        if let Some(value) = self.frames.iter().rev().find_map(|frame| frame.values.get(var)) {
            return Ok(value.clone());
        }
        let home = self.program.home(var);
        let owner = self.frames.iter().rposition(|frame| home.is_some() && frame.owner == home);
        // The host has already given its pointee an address, which would not follow it.
        if owner.is_none() && self.program.entry_of(var).is_some_and(|(_, entry)| entry.is_cray_pointer) {
            return Err(unsupported(format!("`{name}`, a Cray pointer from outside the routine,"), self.span));
        }
        if let Some((scope, pointer)) =
            self.program.entry_of(var).and_then(|(scope, it)| Some((scope, it.cray_pointer?)))
            && owner.is_none()
            && let Ok(holder) = self.program.variable(scope, &pointer.text, pointer.span)
            && self.frames.iter().any(|frame| frame.values.contains_key(&holder))
        {
            return Err(unsupported(format!("`{name}`, whose Cray pointer is private,"), self.span));
        }
        let value = self.in_prologue(owner.unwrap_or(0), |body| match (&var.storage, body.role) {
            (Storage::Parameter, _) => body.constant(var),
            (Storage::Local | Storage::Saved | Storage::Dummy, _) if owner.is_some() => body.local(var),
            (_, Role::Launcher(site)) => body.capture(var, name, site),
            (_, Role::Scratch) => body.placeholder(var),
            (Storage::Module { .. } | Storage::Common { .. }, Role::Routine) => body.static_variable(var),
            (_, Role::Routine) => body.import(var),
        })?;
        self.note_aliasing(var, &value)?;
        self.frames[owner.unwrap_or(0)].values.insert(var.clone(), value.clone());
        Ok(value)
    }

    /// A value of which only the type and the declared bounds mean anything.
    pub(super) fn placeholder(&mut self, variable: &Variable) -> Result<Value> {
        let attributes = Attributes { polymorphic: false, ..variable.attributes };
        self.described(&Variable { attributes, values: None, ..variable.clone() }, |body, _, ty| {
            Ok(body.declare("", ty, None))
        })
    }

    /// Lowers as at the start of a frame.
    fn in_prologue<T>(&mut self, frame: usize, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let inner = self.frames.split_off(frame + 1);
        let scope = self.scope;
        self.scope = self.frames[frame].owner.unwrap_or(scope);
        let lowered = self.nested(lower);
        self.scope = scope;
        self.frames.extend(inner);
        let (statements, result) = lowered?;
        self.frames[frame].prologue.extend(statements);
        Ok(result)
    }

    /// The variable whose address, and whatever else its declaration leaves open, `ask` gives with this type.
    pub(super) fn described(
        &mut self,
        variable: &Variable,
        mut ask: impl FnMut(&mut Self, Part, ir::Type) -> Result<Expr>,
    ) -> Result<Value> {
        let span = self.span;
        let element = match self.role {
            Role::Scratch => self.value_type(&variable.ty).unwrap_or(ir::Type::U8),
            _ => self.program.stored_type(&variable.ty, span)?,
        };
        let base = ask(self, Part::Address, element.pointer_to())?;
        let geometry = geometry(variable, is_contiguous(variable), span, |part| ask(self, part, ir::Type::I64))?;
        Ok(Value::stored(variable.ty.clone(), base, geometry, span))
    }

    fn local(&mut self, var: &Var) -> Result<Value> {
        let entry = self.program.entry_of(var).map(|(_, entry)| entry).unwrap_or_default();
        if entry.is_equivalenced {
            return Err(unsupported(format!("`{}`, which is in an `equivalence`,", var.name), self.span));
        }
        if let Some(dummy) = self.dummy(var)? {
            return Ok(dummy);
        }
        match var.storage {
            _ if let Some(pointer) = entry.cray_pointer => {
                let holder = self.program.variable(self.scope, &pointer.text, pointer.span)?;
                let address = self.variable(&holder, &pointer.text)?.scalar(pointer.span)?.expr;
                self.described(var, |body, part, ty| match part {
                    Part::Address => Ok(address.clone().cast(ty)),
                    _ => body.specified(var, part),
                })
            }
            _ if var.attributes.allocatable => {
                Err(unsupported(format!("the local allocatable `{}`", var.name), self.span))
            }
            _ if var.attributes.pointer => self.local_pointer(var),
            Storage::Saved => self.saved(var, &entry),
            _ => {
                let geometry = geometry(var, true, self.span, |part| self.specified(var, part))?;
                let first_use = std::mem::replace(&mut self.span, entry.span);
                let value = self.fresh(&var.name, &var.ty, geometry);
                self.span = first_use;
                let value = value?;
                self.apply_defaults(&value)?;
                Ok(value)
            }
        }
    }

    /// A new variable with no value.
    pub(super) fn fresh(&mut self, name: &str, ty: &Type, geometry: Geometry) -> Result<Value> {
        let element = self.program.stored_type(ty, self.span)?;
        if geometry.dimensions.is_empty() && geometry.length.is_none() {
            return Ok(Value::of(ty.clone(), self.declare(name, element, None)));
        }
        let count =
            geometry.count().ok_or_else(|| unsupported(format!("a copy of the assumed-size `{name}`"), self.span))?;
        let base = self.allocate(name, element, count);
        Ok(Value::stored(ty.clone(), base, geometry, self.span))
    }

    /// A pointer whose description is held in scalars, so that it can be given a target.
    pub(super) fn local_pointer(&mut self, variable: &Variable) -> Result<Value> {
        let mut parts = Vec::new();
        let value = self.described(variable, |body, part, ty| {
            let holder = body.declare(&variable.name, ty.clone(), Some(zero(ty)));
            parts.extend(holder.as_var().map(|var| (part, var)));
            Ok(holder)
        })?;
        self.pointers.insert(parts[0].1, parts);
        Ok(value)
    }

    /// A bound or a length, from the specification expression in the current scope.
    pub(super) fn specified(&mut self, var: &Var, part: Part) -> Result<Expr> {
        let unknown = unsupported(format!("`{}`, whose size is declared in another file,", var.name), self.span);
        let Some((_, entry)) = self.program.entry_of(var) else { return Err(unknown) };
        let value = match (part, entry.bounds(part), entry.explicit_length()) {
            (Part::Lower(_), Some((lower, _)), _) => lower.map_or(Ok(one()), |lower| self.integer(lower))?,
            (Part::Extent(_), Some((lower, Some(upper))), _) => {
                let lower = lower.map_or(Ok(one()), |lower| self.integer(lower))?;
                trip_count(lower, self.integer(upper)?, one())
            }
            (Part::Length, _, Some(length)) => Expr::binary(BinaryOp::Max, self.integer(length)?, Expr::i64(0)),
            _ => return Err(unknown),
        };
        Ok(self.keep(value))
    }

    /// Threads cannot share a saved variable, so it is supported as a constant: it cannot be assigned.
    fn saved(&mut self, var: &Var, entry: &Entry<'a>) -> Result<Value> {
        let (span, scope) = (self.span, self.scope);
        let mut constant = (**var).clone();
        let mut scratch = Body::scratch(self.program, scope);
        scratch.span = span;
        match (entry.initial, entry.data.as_slice()) {
            (Some(Initial::Value(value)), _) => scratch.initialize(&mut constant, value)?,
            (Some(Initial::Data(values)), _) => constant.values = Some(scratch.data_values(values, &var.ty)?),
            (None, [set]) => constant.values = scratch.share_of_data(var, set, scope)?,
            _ => return Err(unsupported(format!("the saved variable `{}`", var.name), span)),
        }
        self.constant(&constant)
    }

    fn data_values(&mut self, values: &'a [DataValue], ty: &Type) -> Result<Vec<Literal>> {
        self.repeated(values)?.into_iter().map(|value| self.value(value).and_then(|it| self.literal(it, ty))).collect()
    }

    fn repeated(&mut self, values: &'a [DataValue]) -> Result<Vec<&'a syntax::Expr>> {
        let mut all = Vec::new();
        for DataValue { repeat, value } in values {
            let count = repeat.as_ref().map_or(Ok(one()), |repeat| self.integer(repeat))?;
            all.extend(std::iter::repeat_n(value, known(count, value.span)?.clamp(0, LARGEST_CONSTANT) as usize));
        }
        Ok(all)
    }

    /// The values of `var` in `data a, b /.../`, if all before it are whole variables.
    fn share_of_data(&mut self, var: &Var, set: &'a syntax::DataSet, scope: ScopeId) -> Result<Option<Vec<Literal>>> {
        let mut values = self.repeated(&set.values)?.into_iter();
        for (object, name) in set.objects.iter().map_while(|object| Some((object, object.as_name()?))) {
            let size = self.program.variable(scope, name, object.span)?.shape.constant_size();
            let share: Vec<_> = values.by_ref().take(size.ok_or_else(|| not_constant(object.span))? as usize).collect();
            if name == var.name {
                let literal = |value| self.value(value).and_then(|value| self.literal(value, &var.ty));
                return share.into_iter().map(literal).collect::<Result<_>>().map(Some);
            }
        }
        Ok(None)
    }

    pub(super) fn static_variable(&mut self, var: &Var) -> Result<Value> {
        let span = self.span;
        let place = match &var.storage {
            Storage::Module { symbol, .. } => {
                let field = self.program.field(var, 0, span)?;
                self.global(symbol, field)
            }
            Storage::Common { symbol, .. } => {
                let record = self.program.common_record(var, span)?;
                let name = self.program.output.module.records[record].name.clone();
                let block = self.global(symbol, Field { name, ty: ir::Type::Record(record), offset: 0, count: None });
                self.field_named(block, &var.name)?
            }
            _ => return Err(unsupported(format!("`{}`, which is not static,", var.name), span)),
        };
        self.in_place(place, var)
    }

    fn global(&mut self, symbol: &str, Field { name, ty, count, .. }: Field) -> Expr {
        let output = &mut self.program.output;
        let storage = GlobalStorage::Symbol(symbol.to_owned());
        let add = || output.module.globals.add(Global { name, ty: ty.clone(), count, storage });
        Expr { kind: ExprKind::Global(*output.statics.entry((symbol.to_owned(), ty.clone())).or_insert_with(add)), ty }
    }

    pub(super) fn field_named(&self, whole: Expr, name: &str) -> Result<Expr> {
        let record =
            if let ir::Type::Record(id) = whole.ty { Some(&self.program.output.module.records[id]) } else { None };
        let found =
            record.and_then(|record| Some((record, record.fields.iter().position(|field| field.name == name)?)));
        let (record, index) =
            found.ok_or_else(|| unsupported(format!("the type of the member `{name}`"), self.span))?;
        Ok(whole.field(record, index))
    }

    /// A component or a static variable, given the place of its data, its address or its descriptor.
    pub(super) fn in_place(&mut self, place: Expr, variable: &Variable) -> Result<Value> {
        let span = self.span;
        let records = &self.program.output.module.records;
        let read = |index| match place.ty {
            ir::Type::Record(id) => place.clone().field(&records[id], index),
            _ => place.clone(),
        };
        let base = match variable.shape {
            Shape::Deferred(_) => read(descriptor::BASE),
            _ if variable.is_indirect() => place.clone(),
            _ => place.clone().address(),
        };
        let element_bytes = Expr::i64(base.ty.pointee().map_or(1, |element| element.bytes(records).max(1)) as i64);
        let geometry = geometry(variable, is_contiguous(variable), span, |part| match (part, &variable.ty) {
            (Part::Lower(index), _) => Ok(read(descriptor::lower(index))),
            (Part::Extent(index), _) => {
                Ok(trip_count(read(descriptor::lower(index)), read(descriptor::upper(index)), one()))
            }
            (Part::Stride(index), Type::Character(_)) => Ok(read(descriptor::stride(index))),
            // A pointer to one component of an array of structures steps over the others.
            (Part::Stride(index), _) => {
                Ok(read(descriptor::stride(index)) * read(descriptor::SPAN) / element_bytes.clone())
            }
            _ => Err(unsupported(format!("`{}`, of deferred length,", variable.name), span)),
        })?;
        Ok(Value::stored(variable.ty.clone(), base, geometry, span))
    }

    /// Whether an optional argument is present, an allocatable allocated, or a pointer associated.
    pub(super) fn exists(&mut self, var: Option<&Var>, value: &Value) -> Result<Expr> {
        if let Some(captured) = var.and_then(|var| self.captured_existence(var)) {
            return Ok(captured);
        }
        Ok(match value.address(self)? {
            Some(address) if !matches!(address.kind, ExprKind::AddressOf(_)) => is_nonzero(address),
            _ => Expr::bool(true),
        })
    }
}

impl<'a> Entry<'a> {
    /// The lower and upper bounds, as written, of the dimension that `part` is about.
    pub(super) fn bounds(&self, part: Part) -> Option<(Option<&'a syntax::Expr>, Option<&'a syntax::Expr>)> {
        let (Part::Lower(index) | Part::Extent(index), syntax::Shape::Dimensions(all)) = (part, self.shape?) else {
            return None;
        };
        let syntax::Bounds { lower, upper } = all.get(index)?;
        Some((lower.as_ref(), if let syntax::UpperBound::Explicit(upper) = upper { Some(upper) } else { None }))
    }

    pub(crate) fn explicit_length(&self) -> Option<&'a syntax::Expr> {
        let of_type = match &self.ty?.kind {
            syntax::TypeKind::Character { length, .. } => length.as_ref(),
            _ => None,
        };
        if let syntax::Length::Explicit(length) = self.length.or(of_type)? { Some(length) } else { None }
    }
}
