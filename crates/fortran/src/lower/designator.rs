//! Names, subscripts, sections, substrings and members.

use gangway_diagnostics::Span;
use gangway_ir::{self as ir, Expr, Subscript};

use super::Body;
use super::value::{Array, Dimension, Memory, Scalar, Value, one, progression, trip_count};
use crate::model::{Type, TypeId, Variable};
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, Argument, ArgumentValue};

/// What one subscript selects. All are `i64`.
#[derive(Clone)]
pub enum Pick {
    One(Expr),
    Range { first: Expr, step: Expr, count: Expr, is_all: bool },
    Vector(Array),
}

/// Lowers one subscript or bound: in place for device code, and by a word for a clause.
pub type Subscripting<'p, 'a> = fn(&mut Body<'p, 'a>, &syntax::Expr) -> Result<Value>;

impl<'p, 'a> Body<'p, 'a> {
    /// `base(arguments)`, for an array or a character scalar.
    pub(super) fn subscripted(
        &mut self,
        base: Value,
        arguments: &[Argument],
        span: Span,
        lower: Subscripting<'p, 'a>,
    ) -> Result<Value> {
        let (Value::Array(array) | Value::Text(array)) = &base else {
            return Err(invalid("only an array has subscripts", span));
        };
        let picks = self.picks(array, arguments, span, lower)?;
        Ok(match (&base, self.section(array, picks)?) {
            (Value::Text(_), Value::Array(substring)) => Value::Text(substring),
            (Value::Text(_), _) => return Err(invalid("a substring needs a colon", span)),
            (_, selected) => selected,
        })
    }

    pub(super) fn picks(
        &mut self,
        array: &Array,
        arguments: &[Argument],
        span: Span,
        lower: Subscripting<'p, 'a>,
    ) -> Result<Vec<Pick>> {
        if arguments.len() != array.dimensions.len() {
            let (rank, given) = (array.dimensions.len(), arguments.len());
            return Err(invalid(format!("the array has rank {rank}, but there are {given} subscripts"), span));
        }
        arguments
            .iter()
            .zip(&array.dimensions)
            .map(|(argument, dimension)| self.pick(argument, dimension, lower))
            .collect()
    }

    fn pick(&mut self, argument: &Argument, dimension: &Dimension, lower: Subscripting<'p, 'a>) -> Result<Pick> {
        let span = argument.span;
        let range = match &argument.value {
            ArgumentValue::Range(range) => range,
            ArgumentValue::Expr(expr) => {
                return Ok(match lower(self, expr)? {
                    Value::Array(vector) => Pick::Vector(vector),
                    // A real subscript is an old extension.
                    Value::Scalar(index @ Scalar { ty: Type::Real(_), .. }) => Pick::One(index.index()),
                    index => Pick::One(index.integer(span)?),
                });
            }
            _ => return Err(invalid("this is not a subscript", span)),
        };
        let mut given =
            |bound: &Option<syntax::Expr>| bound.as_ref().map(|it| lower(self, it)?.integer(span)).transpose();
        let (first, last, step) =
            (given(&range.lower)?, given(&range.upper)?, given(&range.stride)?.unwrap_or_else(one));
        if step.as_int() == Some(0) {
            return Err(invalid("the stride is zero", span));
        }
        let is_all = first.is_none() && last.is_none() && step == one();
        let first = first.unwrap_or_else(|| dimension.lower.clone());
        let count = match last {
            _ if is_all => dimension.known_extent(span)?,
            Some(last) => trip_count(first.clone(), last, step.clone()),
            None => trip_count(first.clone(), dimension.upper(span)?, step.clone()),
        };
        Ok(Pick::Range { first, step, count, is_all })
    }

    pub(super) fn section(&mut self, array: &Array, picks: Vec<Pick>) -> Result<Value> {
        let mut extents = Vec::new();
        for pick in &picks {
            match pick {
                Pick::One(_) => {}
                Pick::Range { count, .. } => extents.push(count.clone()),
                Pick::Vector(vector) => extents.push(vector.dimensions[0].known_extent(self.span)?),
            }
        }
        let memory = array.memory.as_ref().and_then(|memory| section_memory(memory, &array.dimensions, &picks));
        let whole = array.clone();
        let element = move |body: &mut Body, positions: &[Expr]| {
            let mut positions = positions.iter().cloned();
            let mut next = || positions.next().unwrap_or_else(one);
            let index = |pick: &Pick| match pick {
                Pick::One(index) => Ok(index.clone()),
                Pick::Range { first, step, .. } => Ok(progression(first.clone(), step.clone(), next())),
                Pick::Vector(vector) => vector.nth(body, &[next()])?.integer(body.span),
            };
            let indices = picks.iter().map(index).collect::<Result<Vec<_>>>()?;
            whole.at(body, &indices)
        };
        if extents.is_empty() {
            return element(self, &[]);
        }
        let mut section = Array::computed(array.ty.clone(), &extents, element);
        section.memory = memory;
        Ok(Value::Array(section))
    }

    /// `whole%name`
    pub(super) fn member(&mut self, whole: Value, name: &str, span: Span) -> Result<Value> {
        if whole.rank() > 0 {
            let name = name.to_owned();
            return self.elementwise(vec![whole], move |body, mut whole| body.member(whole.remove(0), &name, span));
        }
        let missing = || invalid(format!("there is no member `{name}`"), span);
        match (whole.ty(), whole) {
            (Type::Complex(kind), Value::Scalar(number)) if matches!(name, "re" | "im") => {
                Ok(Value::of(Type::Real(kind), complex_part(number.expr, name == "im", span)))
            }
            (Type::Derived(id), whole) => {
                let path = self.component_path(id, name).ok_or_else(missing)?;
                path.iter().try_fold(whole, |whole, (index, component)| self.component(whole, *index, component))
            }
            (Type::Unsupported(what), _) => Err(unsupported(what, span)),
            _ => Err(missing()),
        }
    }

    /// The components that lead to `name`, through the types that `id` extends.
    pub(super) fn component_path(&self, id: TypeId, name: &str) -> Option<Vec<(usize, Variable)>> {
        let mut path = Vec::new();
        for ancestor in self.program.lineage(id) {
            let components = &self.program.model.types[ancestor].components;
            if let Some(index) = components.iter().position(|component| component.name == name) {
                path.push((index, components[index].clone()));
                return Some(path);
            }
            path.push((0, components.first()?.clone()));
        }
        None
    }

    pub(super) fn component(&mut self, whole: Value, index: usize, component: &Variable) -> Result<Value> {
        if let Value::Structure(_, mut members) = whole {
            let undefined = || invalid(format!("the member `{}` has no value", component.name), self.span);
            return members.swap_remove(index).ok_or_else(undefined);
        }
        if self.is_scratch() {
            return self.placeholder(component);
        }
        if let Type::Unsupported(what) = &component.ty {
            return Err(unsupported(format!("`{}`, which is {what},", component.name), self.span));
        }
        let place = self.field_named(whole.scalar(self.span)?.expr, &component.name)?;
        let value = self.in_place(place, component)?;
        self.note_aliasing(component, &value)?;
        Ok(value)
    }
}

/// `z%re` or `z%im`. Of an element or a member it is a place, and can be assigned.
fn complex_part(number: Expr, is_imaginary: bool, span: Span) -> Expr {
    let ir::Type::Complex { part_bytes: bytes } = number.ty else { return number };
    let part = ir::Type::Float { bytes };
    if number.is_place() && number.as_var().is_none() {
        let subscript = Subscript::unbounded(Expr::i64(is_imaginary.into()));
        return number.address().cast(part.pointer_to()).element(vec![subscript], span);
    }
    Expr::math(if is_imaginary { ir::MathFn::Imag } else { ir::MathFn::Real }, vec![number], part)
}

fn section_memory(whole: &Memory, dimensions: &[Dimension], picks: &[Pick]) -> Option<Memory> {
    let mut memory = Memory { strides: Vec::new(), ..whole.clone() };
    // A section is one piece if it is whole dimensions, then one range, then single indices.
    let mut is_whole_so_far = true;
    for ((pick, dimension), stride) in picks.iter().zip(dimensions).zip(&whole.strides) {
        let first = match pick {
            Pick::Vector(_) => return None,
            Pick::One(index) => {
                is_whole_so_far = false;
                index
            }
            Pick::Range { first, step, count, is_all } => {
                memory.strides.push(stride.clone() * step.clone());
                memory.is_one_piece &= is_whole_so_far && *step == one();
                is_whole_so_far &= *is_all || Some(count) == dimension.extent.as_ref();
                first
            }
        };
        memory.offset = memory.offset + (first.clone() - dimension.lower.clone()) * stride.clone();
    }
    Some(memory)
}
