//! Named constants: from values to literals, and back.

use std::rc::Rc;

use gangway_diagnostics::Span;
use gangway_ir::{self as ir, Expr, ExprKind, Global, GlobalStorage, Subscript};

use super::evaluate::{as_complex, as_float, evaluated, number};
use super::value::{Array, CHARACTER_CODE, Value, linear, positions_of, zero};
use super::{Body, Role};
use crate::model::{Literal, Shape, Type, TypeId, Variable};
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax;

/// The most elements that a constant may have.
pub const LARGEST_CONSTANT: i64 = 1 << 20;

/// The elements of a constant, with its name for the generated code.
#[derive(Clone)]
struct Table {
    name: Rc<str>,
    ty: Type,
    values: Rc<[Literal]>,
}

pub fn not_constant(span: Span) -> Box<gangway_diagnostics::Report> {
    unsupported("a constant that Gangway cannot evaluate", span)
}

/// An `i64` literal.
pub fn known(expr: Expr, span: Span) -> Result<i64> {
    evaluated(expr).as_int().ok_or_else(|| invalid("a constant is needed here", span))
}

pub fn literal_text(bytes: &[u8]) -> Value {
    let values = [Literal::Character(bytes.to_vec())].into();
    Table { name: "text".into(), ty: Type::Character(Some(bytes.len() as i64)), values }.text(Expr::i64(0))
}

/// An array of rank 1.
pub fn literal_array(ty: Type, values: Vec<Literal>) -> Value {
    let extent = Expr::i64(values.len() as i64);
    Value::Array(Table { name: "table".into(), ty, values: values.into() }.array(Expr::i64(0), vec![extent]))
}

impl Body<'_, '_> {
    pub fn constant_integer(&mut self, expr: &syntax::Expr) -> Result<i64> {
        known(self.integer(expr)?, expr.span)
    }

    pub fn constant_text(&mut self, expr: &syntax::Expr) -> Result<Vec<u8>> {
        let text = self.value(expr)?.text(expr.span)?;
        self.known_bytes(&text).ok_or_else(|| not_constant(expr.span))
    }

    pub fn kind(&mut self, expr: &syntax::Expr) -> Result<u8> {
        u8::try_from(self.constant_integer(expr)?).map_err(|_| invalid("there is no such kind", expr.span))
    }

    pub fn type_and_rank(&mut self, expr: &syntax::Expr) -> Result<(Type, usize)> {
        self.value(expr).map(|value| (value.ty(), value.rank()))
    }

    /// Gives the variable its values, and the length and shape that they imply.
    pub fn initialize(&mut self, variable: &mut Variable, initial: &syntax::Expr) -> Result<()> {
        self.span = initial.span;
        let value = self.value(initial)?;
        if variable.ty == Type::Character(None) {
            variable.ty = value.ty();
        }
        if let Shape::AssumedSize(bounds) = &variable.shape {
            let mut bounds = bounds.clone();
            for (bounds, extent) in bounds.iter_mut().zip(value.extents(self.span)?) {
                bounds.upper = bounds.lower.zip(extent.as_int()).map(|(lower, extent)| lower + extent - 1);
            }
            variable.shape = Shape::Explicit(bounds);
        }
        variable.values = Some(self.literals(&value, variable)?);
        Ok(())
    }

    /// The value, converted to the variable's type and spread over its shape.
    pub(super) fn literals(&mut self, value: &Value, variable: &Variable) -> Result<Vec<Literal>> {
        let count = variable.shape.constant_size().filter(|count| *count <= LARGEST_CONSTANT as u64);
        let (count, extents) = (count.ok_or_else(|| not_constant(self.span))?, value.extents(self.span)?);
        let element = |place| {
            let element = value.nth(self, &positions_of(Expr::i64(place as i64), &extents))?;
            self.literal(element, &variable.ty)
        };
        (0..count).map(element).collect()
    }

    pub(super) fn literal(&mut self, value: Value, ty: &Type) -> Result<Literal> {
        let found = match (value, ty) {
            (Value::Text(text), Type::Character(length)) => self.known_bytes(&text).map(|mut bytes| {
                bytes.resize(length.map_or(bytes.len(), |length| length as usize), b' ');
                Literal::Character(bytes)
            }),
            (Value::Structure(id, values), _) => {
                let components = self.program.model.types[id].components.clone();
                let literals = |(value, component): (Option<Value>, &Variable)| {
                    value.map_or(Ok(Vec::new()), |value| self.literals(&value, component))
                };
                Some(Literal::Structure(values.into_iter().zip(&components).map(literals).collect::<Result<_>>()?))
            }
            (value, _) => {
                let expr = evaluated(self.convert(value.scalar(self.span)?, ty)?);
                match ty {
                    Type::Integer(_) => expr.as_int().map(Literal::Integer),
                    Type::Logical(_) => expr.as_int().map(|value| Literal::Logical(value != 0)),
                    Type::Real(_) => as_float(&expr).map(Literal::Real),
                    _ => as_complex(&expr).map(|(real, imaginary)| Literal::Complex(real, imaginary)),
                }
            }
        };
        found.ok_or_else(|| not_constant(self.span))
    }

    pub(super) fn known_bytes(&mut self, text: &Array) -> Option<Vec<u8>> {
        let length = evaluated(text.length()).as_int().filter(|length| *length <= LARGEST_CONSTANT)?;
        let byte = |position| {
            let byte = self.probe(|body| text.nth(body, &[Expr::i64(position)])?.scalar(body.span)).ok()?;
            evaluated(byte.expr).as_int().map(|byte| byte as u8)
        };
        (1..=length).map(byte).collect()
    }

    /// A named constant, or a component's default.
    pub(super) fn constant(&mut self, variable: &Variable) -> Result<Value> {
        let values = variable.values.as_deref().filter(|all| Some(all.len() as u64) == variable.shape.constant_size());
        let values =
            values.ok_or_else(|| unsupported(format!("`{}`, whose value is not known,", variable.name), self.span))?;
        let table = Table { name: variable.name.as_str().into(), ty: variable.ty.clone(), values: values.into() };
        table.shaped(self, &variable.shape, Expr::i64(0))
    }

    /// The element at a place from 0, among literals of one real or integer type.
    fn look_up(&mut self, name: &str, ty: ir::Type, elements: Vec<Expr>, place: Expr) -> Expr {
        if elements.is_empty() || self.role == Role::Scratch {
            return self.declare("", ty, None);
        }
        let count = elements.len();
        let storage = GlobalStorage::Constant(elements);
        let global = Global { name: name.to_owned(), ty: ty.clone(), count: Some(count as u64), storage };
        let globals = &mut self.program.output.module.globals;
        let known = globals.iter().find(|(_, known)| **known == global).map(|(id, _)| id);
        let first = Expr { kind: ExprKind::Global(known.unwrap_or_else(|| globals.add(global))), ty };
        let subscript = Subscript { extent: Some(Expr::i64(count as i64)), ..Subscript::unbounded(place) };
        first.address().element(vec![subscript], self.span)
    }
}

impl Table {
    /// The elements from `start`, as a variable of this shape.
    fn shaped(&self, body: &mut Body, shape: &Shape, start: Expr) -> Result<Value> {
        let Shape::Explicit(bounds) = shape else { return self.element(body, start) };
        let literals = |values: Option<Vec<i64>>| values.unwrap_or_default().into_iter().map(Expr::i64).collect();
        let extents = literals(bounds.iter().map(|bounds| bounds.extent()).collect());
        let lowers = literals(bounds.iter().map(|bounds| bounds.lower).collect());
        Ok(Value::Array(self.clone().array(start, extents).rebased(lowers)))
    }

    fn array(self, start: Expr, extents: Vec<Expr>) -> Array {
        Array::computed(self.ty.clone(), &extents.clone(), move |body, positions| {
            self.element(body, start.clone() + linear(positions, &extents))
        })
    }

    fn element(&self, body: &mut Body, place: Expr) -> Result<Value> {
        match self.ty {
            Type::Character(_) => Ok(self.text(place)),
            Type::Derived(id) => self.structure(body, id, place),
            _ => Ok(Value::of(self.ty.clone(), self.number(body, evaluated(place))?)),
        }
    }

    fn number(&self, body: &mut Body, place: Expr) -> Result<Expr> {
        let ty = body.value_type(&self.ty)?;
        let as_expr = |literal: &Literal, ty: &ir::Type| match *literal {
            Literal::Integer(value) => Expr::i64(value).cast(ty.clone()),
            Literal::Logical(value) => Expr::bool(value).cast(ty.clone()),
            Literal::Real(value) => number((value, 0.0), ty),
            Literal::Complex(real, imaginary) => number((real, imaginary), ty),
            Literal::Character(_) | Literal::Structure(_) => zero(ty.clone()),
        };
        if let Some(place) = place.as_int() {
            // A place outside the table is one that a condition guards, or a probe of an empty table.
            let literal = usize::try_from(place).ok().and_then(|place| self.values.get(place));
            return Ok(literal.map_or_else(|| zero(ty.clone()), |literal| as_expr(literal, &ty)));
        }
        let elements = self.values.iter().map(|literal| as_expr(literal, &ty));
        let ir::Type::Complex { part_bytes: bytes } = ty else {
            return Ok(body.look_up(&self.name, ty.clone(), elements.collect(), place));
        };
        let part_type = ir::Type::Float { bytes };
        let parts = [ir::MathFn::Real, ir::MathFn::Imag].map(|part| {
            let parts = elements.clone().map(|whole| evaluated(Expr::math(part, vec![whole], part_type.clone())));
            body.look_up(&self.name, part_type.clone(), parts.collect(), place.clone())
        });
        Ok(Expr::math(ir::MathFn::Complex, parts.into(), ty))
    }

    fn text(&self, place: Expr) -> Value {
        let texts =
            self.values.iter().filter_map(|it| if let Literal::Character(bytes) = it { Some(bytes) } else { None });
        let length = Expr::i64(texts.clone().next().map_or(0, Vec::len) as i64);
        let values = texts.flatten().map(|byte| Literal::Integer((*byte).into())).collect();
        let bytes = Table { name: self.name.clone(), ty: CHARACTER_CODE, values };
        Value::Text(bytes.array(place * length.clone(), vec![length]))
    }

    /// Each component has a table of its own.
    fn structure(&self, body: &mut Body, id: TypeId, place: Expr) -> Result<Value> {
        let mut members = Vec::new();
        for (index, component) in body.program.model.types[id].components.clone().iter().enumerate() {
            let of_component = |literal: &Literal| match literal {
                Literal::Structure(components) => components.get(index).cloned().unwrap_or_default(),
                _ => Vec::new(),
            };
            let values: Rc<[Literal]> = self.values.iter().flat_map(of_component).collect();
            let size = component.shape.constant_size().filter(|_| !values.is_empty());
            let table = Table { name: component.name.as_str().into(), ty: component.ty.clone(), values };
            let start = size.map(|size| place.clone() * Expr::i64(size as i64));
            members.push(start.map(|start| table.shaped(body, &component.shape, start)).transpose()?);
        }
        Ok(Value::Structure(id, members))
    }
}
