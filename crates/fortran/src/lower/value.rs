//! What a Fortran expression gives. An array is its bounds and a way to get one element, so array expressions
//! compose without temporaries.

use std::rc::Rc;

use gangway_diagnostics::Span;
use gangway_ir::{self as ir, BinaryOp, Expr, Subscript};

use super::Body;
use crate::model::{Type, TypeId};
use crate::refusals::{Result, invalid};

/// The type of the elements of a [`Value::Text`].
pub const CHARACTER_CODE: Type = Type::Integer(1);

#[derive(Clone)]
pub enum Value {
    /// A number, a logical, or the place of a derived type.
    Scalar(Scalar),
    /// A character scalar, as the array of its bytes.
    Text(Array),
    /// A constant or a constructor. A component with no value is undefined or null.
    Structure(TypeId, Vec<Option<Value>>),
    Array(Array),
}

#[derive(Clone)]
pub struct Scalar {
    pub ty: Type,
    /// Of the type in which `ty` is stored.
    pub expr: Expr,
}

#[derive(Clone)]
pub struct Array {
    pub ty: Type,
    pub dimensions: Vec<Dimension>,
    /// If the elements are evenly spaced in memory.
    pub memory: Option<Memory>,
    /// Takes indices within the array's own bounds.
    element: Rc<Element>,
}

type Element = dyn Fn(&mut Body, &[Expr]) -> Result<Value>;

/// Both are `i64`. The last extent of an assumed-size array is not known.
#[derive(Clone)]
pub struct Dimension {
    pub lower: Expr,
    pub extent: Option<Expr>,
}

/// `offset` and `strides` count elements, from `base`, the address of the whole array.
#[derive(Clone)]
pub struct Memory {
    pub base: Expr,
    pub offset: Expr,
    pub strides: Vec<Expr>,
    /// Whether the elements have no gaps, provided that those of the whole array have none.
    pub is_one_piece: bool,
}

/// How a variable's elements are arranged.
#[derive(Clone, Default)]
pub struct Geometry {
    pub dimensions: Vec<Dimension>,
    pub strides: Vec<Expr>,
    /// Of a character.
    pub length: Option<Expr>,
}

/// One word of the description of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Address,
    Lower(usize),
    Extent(usize),
    Stride(usize),
    Length,
}

pub fn one() -> Expr {
    Expr::i64(1)
}

pub fn product(factors: impl IntoIterator<Item = Expr>) -> Expr {
    factors.into_iter().fold(one(), |product, factor| product * factor)
}

pub fn zero(ty: ir::Type) -> Expr {
    Expr::i64(0).cast(ty)
}

pub fn is_nonzero(expr: Expr) -> Expr {
    let zero = zero(expr.ty.clone());
    Expr::binary(BinaryOp::Ne, expr, zero)
}

/// How many of `first, first + step ...` do not pass `last`.
pub fn trip_count(first: Expr, last: Expr, step: Expr) -> Expr {
    // A count that starts from 1 is common, and should come out as `last`.
    let count = if step == one() { last - (first - one()) } else { (last - first + step.clone()) / step };
    Expr::binary(BinaryOp::Max, count, Expr::i64(0))
}

/// The member of `first, first + step ...` at a position from 1.
pub fn progression(first: Expr, step: Expr, position: Expr) -> Expr {
    if step == one() { position + (first - one()) } else { first + (position - one()) * step }
}

/// The strides of a contiguous array.
pub fn packed_strides(extents: impl IntoIterator<Item = Option<Expr>>) -> Vec<Expr> {
    let next = |stride: &mut Expr, extent: Option<Expr>| {
        Some(std::mem::replace(stride, stride.clone() * extent.unwrap_or_else(one)))
    };
    extents.into_iter().scan(one(), next).collect()
}

/// The place in array element order, from 0, of the element at these positions.
pub fn linear(positions: &[Expr], extents: &[Expr]) -> Expr {
    let from_last = positions.iter().zip(extents).rev();
    from_last.fold(Expr::i64(0), |outer, (position, extent)| outer * extent.clone() + (position.clone() - one()))
}

/// The inverse of [`linear`].
pub fn positions_of(mut place: Expr, extents: &[Expr]) -> Vec<Expr> {
    let mut positions = Vec::new();
    for (index, extent) in extents.iter().enumerate() {
        let is_last = index + 1 == extents.len();
        positions.push(if is_last { place.clone() } else { place.clone() % extent.clone() } + one());
        place = place / extent.clone();
    }
    positions
}

impl Geometry {
    /// Contiguous, with lower bounds of 1.
    pub fn packed(extents: &[Expr], length: Option<Expr>) -> Self {
        let dimensions = extents.iter().cloned().map(Dimension::of_extent).collect();
        Self { dimensions, strides: packed_strides(extents.iter().cloned().map(Some)), length }
    }

    /// In stored elements: bytes, for characters. `None` for an assumed size.
    pub fn count(&self) -> Option<Expr> {
        let extents = self.dimensions.iter().map(|dimension| dimension.extent.clone());
        Some(product(extents.collect::<Option<Vec<_>>>()?.into_iter().chain(self.length.clone())))
    }
}

impl Dimension {
    pub fn of_extent(extent: Expr) -> Self {
        Self { lower: one(), extent: Some(extent) }
    }

    pub fn known_extent(&self, span: Span) -> Result<Expr> {
        self.extent
            .clone()
            .ok_or_else(|| invalid("the size of an assumed-size array is not known: give its bounds", span))
    }

    pub fn upper(&self, span: Span) -> Result<Expr> {
        Ok(progression(self.lower.clone(), one(), self.known_extent(span)?))
    }
}

impl Scalar {
    pub fn truth(self) -> Expr {
        is_nonzero(self.expr)
    }

    pub fn index(self) -> Expr {
        self.expr.cast(ir::Type::I64)
    }
}

impl Value {
    pub fn of(ty: Type, expr: Expr) -> Self {
        Value::Scalar(Scalar { ty, expr })
    }

    /// The variable at `base`.
    pub fn stored(ty: Type, base: Expr, geometry: Geometry, span: Span) -> Self {
        let Geometry { dimensions, strides, length } = geometry;
        let element = {
            let (ty, base, dimensions, strides) = (ty.clone(), base.clone(), dimensions.clone(), strides.clone());
            move |indices: &[Expr], span: Span| {
                let subscript = |((index, dimension), stride): ((&Expr, &Dimension), &Expr)| Subscript {
                    index: index.clone(),
                    lower: dimension.lower.clone(),
                    extent: dimension.extent.clone(),
                    stride: stride.clone() * length.clone().unwrap_or_else(one),
                };
                let subscripts = indices.iter().zip(&dimensions).zip(&strides).map(subscript).collect();
                match &length {
                    Some(length) => Value::Text(stored_text(base.clone(), length.clone(), subscripts, span)),
                    None => Value::of(ty.clone(), base.clone().element(subscripts, span).folded()),
                }
            }
        };
        if dimensions.is_empty() {
            return element(&[], span);
        }
        let memory = Some(Memory { base, offset: Expr::i64(0), strides, is_one_piece: true });
        Value::Array(Array {
            ty,
            dimensions,
            memory,
            element: Rc::new(move |body, indices| Ok(element(indices, body.span))),
        })
    }

    pub fn ty(&self) -> Type {
        match self {
            Value::Scalar(scalar) => scalar.ty.clone(),
            Value::Text(text) => Type::Character(text.length().as_int()),
            Value::Structure(id, _) => Type::Derived(*id),
            Value::Array(array) => array.ty.clone(),
        }
    }

    pub fn dimensions(&self) -> &[Dimension] {
        if let Value::Array(array) = self { &array.dimensions } else { &[] }
    }

    pub fn rank(&self) -> usize {
        self.dimensions().len()
    }

    pub fn extents(&self, span: Span) -> Result<Vec<Expr>> {
        self.dimensions().iter().map(|dimension| dimension.known_extent(span)).collect()
    }

    pub fn scalar(self, span: Span) -> Result<Scalar> {
        if let Value::Scalar(scalar) = self { Ok(scalar) } else { Err(invalid("a scalar is needed here", span)) }
    }

    pub fn array(self, span: Span) -> Result<Array> {
        if let Value::Array(array) = self { Ok(array) } else { Err(invalid("an array is needed here", span)) }
    }

    pub fn text(self, span: Span) -> Result<Array> {
        if let Value::Text(text) = self { Ok(text) } else { Err(invalid("a character value is needed here", span)) }
    }

    /// An `i64`.
    pub fn integer(self, span: Span) -> Result<Expr> {
        match self {
            Value::Scalar(scalar @ Scalar { ty: Type::Integer(_), .. }) => Ok(scalar.index()),
            _ => Err(invalid("a scalar integer is needed here", span)),
        }
    }

    /// A `Bool`.
    pub fn condition(self, span: Span) -> Result<Expr> {
        match self {
            Value::Scalar(scalar @ Scalar { ty: Type::Logical(_), .. }) => Ok(scalar.truth()),
            _ => Err(invalid("a scalar logical is needed here", span)),
        }
    }

    /// The element at positions counted from 1. A scalar is at every position.
    pub fn nth(&self, body: &mut Body, positions: &[Expr]) -> Result<Value> {
        if let Value::Array(array) = self { array.nth(body, positions) } else { Ok(self.clone()) }
    }

    /// The first element, for its type or its address. It may not exist.
    pub fn first(&self, body: &mut Body) -> Result<Value> {
        body.probe(|body| self.nth(body, &vec![one(); self.rank()]))
    }

    /// The length of a character value or of its elements.
    pub fn length(&self, body: &mut Body) -> Result<Option<Expr>> {
        if !matches!(self.ty(), Type::Character(_)) {
            return Ok(None);
        }
        Ok(Some(self.first(body)?.text(body.span)?.length()))
    }

    /// That of the first element, if the value is evenly spaced in memory.
    pub fn address(&self, body: &mut Body) -> Result<Option<Expr>> {
        Ok(match self {
            Value::Scalar(scalar) => scalar.expr.is_place().then(|| scalar.expr.clone().address()),
            Value::Structure(..) => None,
            Value::Text(array) | Value::Array(array) => match &array.memory {
                Some(memory) if memory.offset.as_int() == Some(0) => Some(memory.base.clone()),
                Some(_) => Value::Array(array.clone()).first(body)?.address(body)?,
                None => None,
            },
        })
    }

    /// Of a value that has an address.
    pub fn part(&self, body: &mut Body, part: Part) -> Result<Expr> {
        let dimension = |index: usize| self.dimensions().get(index);
        let found = match (part, self) {
            (Part::Address, _) => self.address(body)?,
            (Part::Length, _) => self.length(body)?,
            (Part::Lower(index), _) => dimension(index).map(|dimension| dimension.lower.clone()),
            (Part::Extent(index), _) => dimension(index).map(|it| it.known_extent(body.span)).transpose()?,
            (Part::Stride(index), Value::Array(array)) => {
                array.memory.as_ref().and_then(|memory| memory.strides.get(index).cloned())
            }
            (Part::Stride(_), _) => None,
        };
        found.ok_or_else(|| invalid("this needs a variable of the same type and rank", body.span))
    }
}

/// The bytes of one element of a character variable.
fn stored_text(base: Expr, length: Expr, outer: Vec<Subscript>, span: Span) -> Array {
    let distance = |it: &Subscript| (it.index.clone() - it.lower.clone()) * it.stride.clone();
    let offset = outer.iter().fold(Expr::i64(0), |sum, subscript| sum + distance(subscript));
    let memory = Memory { base: base.clone(), offset, strides: vec![one()], is_one_piece: true };
    let extents = [length.clone()];
    let text = Array::computed(CHARACTER_CODE, &extents, move |_, at| {
        let within = Subscript { index: at[0].clone(), lower: one(), extent: Some(length.clone()), stride: one() };
        let subscripts = [within].into_iter().chain(outer.iter().cloned()).collect();
        Ok(Value::of(CHARACTER_CODE, base.clone().element(subscripts, span)))
    });
    Array { memory: Some(memory), ..text }
}

impl Array {
    /// With lower bounds of 1.
    pub fn computed(
        ty: Type,
        extents: &[Expr],
        element: impl Fn(&mut Body, &[Expr]) -> Result<Value> + 'static,
    ) -> Self {
        let dimensions = extents.iter().cloned().map(Dimension::of_extent).collect();
        Self { ty, dimensions, memory: None, element: Rc::new(element) }
    }

    pub fn at(&self, body: &mut Body, indices: &[Expr]) -> Result<Value> {
        if indices.len() != self.dimensions.len() {
            let (rank, given) = (self.dimensions.len(), indices.len());
            return Err(invalid(format!("an array of rank {rank} is used with rank {given}"), body.span));
        }
        (self.element)(body, indices)
    }

    /// At positions counted from 1.
    pub fn nth(&self, body: &mut Body, positions: &[Expr]) -> Result<Value> {
        let lowers = self.dimensions.iter().map(|dimension| dimension.lower.clone()).chain(std::iter::repeat(one()));
        let indices: Vec<Expr> =
            positions.iter().zip(lowers).map(|(at, lower)| progression(lower, one(), at.clone())).collect();
        self.at(body, &indices)
    }

    /// The same elements, with other lower bounds.
    pub fn rebased(self, lowers: Vec<Expr>) -> Self {
        let rebase = |(dimension, lower): (&Dimension, &Expr)| Dimension { lower: lower.clone(), ..dimension.clone() };
        let dimensions = self.dimensions.iter().zip(&lowers).map(rebase).collect();
        let (ty, memory) = (self.ty.clone(), self.memory.clone());
        let element = move |body: &mut Body, indices: &[Expr]| {
            let position = |(index, lower): (&Expr, &Expr)| index.clone() - (lower.clone() - one());
            self.nth(body, &indices.iter().zip(&lowers).map(position).collect::<Vec<_>>())
        };
        Self { ty, dimensions, memory, element: Rc::new(element) }
    }

    /// Of a text.
    pub fn length(&self) -> Expr {
        self.dimensions[0].extent.clone().unwrap_or_else(one)
    }

    /// Of a text: the byte at a position, or a blank past the end.
    pub fn padded(&self, body: &mut Body, position: &Expr) -> Result<Expr> {
        let byte = self.nth(body, std::slice::from_ref(position))?.scalar(body.span)?.expr;
        let blank = Expr::int(b' '.into(), byte.ty.clone());
        Ok(Expr::select(Expr::binary(BinaryOp::Le, position.clone(), self.length()), byte, blank))
    }
}
