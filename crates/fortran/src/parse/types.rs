//! Types, attributes and the entities that declarations list.

use super::cursor::{Cursor, Parsed};
use crate::syntax::{
    Access, Attribute, Bind, Bounds, DataValue, Entities, Entity, Expr, ExprKind, Initial, Intent, Length, Literal,
    Shape, TypeKind, TypeSpec, UpperBound,
};

type Kinded = fn(Option<Expr>) -> TypeKind;

/// With the number of parts that the size in `type*size` covers.
const KINDED_TYPES: &[(&str, (Kinded, u128))] = &[
    ("integer", (TypeKind::Integer, 1)),
    ("real", (TypeKind::Real, 1)),
    ("logical", (TypeKind::Logical, 1)),
    ("complex", (TypeKind::Complex, 2)),
];

const PLAIN_ATTRIBUTES: &[(&str, Attribute)] = &[
    ("abstract", Attribute::Abstract),
    ("allocatable", Attribute::Allocatable),
    ("asynchronous", Attribute::Asynchronous),
    ("automatic", Attribute::Automatic),
    ("contiguous", Attribute::Contiguous),
    ("deferred", Attribute::Deferred),
    ("external", Attribute::External),
    ("intent ( in out )", Attribute::Intent(Intent::InOut)),
    ("intent ( in )", Attribute::Intent(Intent::In)),
    ("intent ( out )", Attribute::Intent(Intent::Out)),
    ("intrinsic", Attribute::Intrinsic),
    ("kind", Attribute::Kind),
    ("len", Attribute::Len),
    ("non_overridable", Attribute::NonOverridable),
    ("nopass", Attribute::NoPass),
    ("optional", Attribute::Optional),
    ("parameter", Attribute::Parameter),
    ("pointer", Attribute::Pointer),
    ("private", Attribute::Access(Access::Private)),
    ("protected", Attribute::Protected),
    ("public", Attribute::Access(Access::Public)),
    ("save", Attribute::Save),
    ("static", Attribute::Save),
    ("target", Attribute::Target),
    ("value", Attribute::Value),
    ("volatile", Attribute::Volatile),
];

impl Cursor<'_> {
    /// The type that starts a declaration.
    pub fn type_spec(&mut self) -> Parsed<TypeSpec> {
        self.spanned_type(|cursor| {
            if cursor.eat("type") {
                cursor.parenthesised(|inside| if inside.eat("*") { Ok(TypeKind::Assumed) } else { inside.named_type() })
            } else if cursor.eat("class") {
                cursor.parenthesised(Self::class)
            } else if cursor.eat("procedure") {
                cursor.parenthesised(Self::procedure_type)
            } else {
                cursor.intrinsic_type(true)
            }
        })
    }

    pub fn spanned_type(&mut self, kind: impl FnOnce(&mut Self) -> Parsed<TypeKind>) -> Parsed<TypeSpec> {
        let start = self.mark();
        Ok(TypeSpec { kind: self.nested(kind)?, span: self.span_from(start) })
    }

    /// The `type ::` that may start an array constructor, an allocation or a concurrent header.
    pub fn leading_type(&mut self) -> Parsed<Option<TypeSpec>> {
        let mut ahead = self.clone();
        while ahead.word().is_some() || ahead.eat("*") || ahead.attempt(Self::label).is_some() {}
        ahead.skip_brackets();
        if !ahead.sees("::") {
            return Ok(None);
        }
        let ty = self.spanned_type(Self::named_type)?;
        self.expect("::")?;
        Ok(Some(ty))
    }

    /// An intrinsic type, or the bare name of a derived one.
    pub fn named_type(&mut self) -> Parsed<TypeKind> {
        if self.sees_intrinsic_type() {
            return self.intrinsic_type(true);
        }
        Ok(TypeKind::Derived(self.name()?, if self.sees("(") { self.arguments()? } else { Vec::new() }))
    }

    /// Not the start of a longer name, such as `real_list`.
    fn sees_intrinsic_type(&self) -> bool {
        let mut ahead = self.clone();
        let keywords = ["integer", "real", "logical", "complex", "character", "double precision", "double complex"];
        keywords.iter().any(|keyword| ahead.eat(keyword)) && !ahead.is_inside_word()
    }

    pub fn class(&mut self) -> Parsed<TypeKind> {
        if self.eat("*") {
            return Ok(TypeKind::Unlimited);
        }
        Ok(TypeKind::Class(self.name()?, if self.sees("(") { self.arguments()? } else { Vec::new() }))
    }

    fn procedure_type(&mut self) -> Parsed<TypeKind> {
        if self.sees_intrinsic_type() || self.clone().eat("type (") || self.clone().eat("class (") {
            return Ok(TypeKind::ProcedureReturning(Box::new(self.type_spec()?)));
        }
        Ok(TypeKind::Procedure(self.attempt(Self::name)))
    }

    /// Unless `takes_parentheses`, any that follow are something else: the letters of `implicit real (a-h)`.
    pub fn intrinsic_type(&mut self, takes_parentheses: bool) -> Parsed<TypeKind> {
        let start = self.mark();
        if let Some((kinded, parts)) = self.eat_one_of(KINDED_TYPES) {
            let kind = if self.eat("*") {
                let size: u128 = self.digits()?;
                Some(self.integer(size / parts, start))
            } else if takes_parentheses && self.sees("(") {
                Some(self.parenthesised(|inside| (inside.keyword(), inside.expr()).1)?)
            } else {
                None
            };
            Ok(kinded(kind))
        } else if self.eat("character") {
            if takes_parentheses && self.sees("(") {
                return self.parenthesised(Self::character_parameters);
            }
            Ok(TypeKind::Character { length: self.after("*", Self::starred_length)?, kind: None })
        } else if self.eat("byte") {
            Ok(TypeKind::Integer(Some(self.integer(1, start))))
        } else {
            let doubles =
                [("double precision", TypeKind::DoublePrecision), ("double complex", TypeKind::DoubleComplex)];
            self.eat_one_of(&doubles).ok_or(self.failure("expected a type"))
        }
    }

    fn integer(&self, value: u128, start: usize) -> Expr {
        Expr { kind: ExprKind::Literal(Literal::Integer { value, kind: None }), span: self.span_from(start) }
    }

    fn character_parameters(&mut self) -> Parsed<TypeKind> {
        let (mut length, mut kind) = (None, None);
        self.list(|cursor| {
            if cursor.keyword().map_or(length.is_some(), |keyword| keyword.text == "kind") {
                kind = Some(cursor.expr()?);
            } else {
                length = Some(cursor.length()?);
            }
            Ok(())
        })?;
        Ok(TypeKind::Character { length, kind })
    }

    fn length(&mut self) -> Parsed<Length> {
        match self.eat_one_of(&[("*", Length::Assumed), (":", Length::Deferred)]) {
            Some(length) => Ok(length),
            None => self.expr().map(Length::Explicit),
        }
    }

    fn starred_length(&mut self) -> Parsed<Length> {
        if self.sees("(") {
            return self.parenthesised(Self::length);
        }
        let start = self.mark();
        let value = self.digits()?;
        Ok(Length::Explicit(self.integer(value, start)))
    }

    pub fn plain_attribute(&mut self) -> Option<Attribute> {
        self.eat_one_of(PLAIN_ATTRIBUTES)
    }

    pub fn attribute(&mut self) -> Parsed<Attribute> {
        if self.eat("dimension") {
            self.parenthesised(Self::shape).map(Attribute::Dimension)
        } else if self.eat("codimension [") {
            self.coshape().map(Attribute::Codimension)
        } else if self.eat("bind") {
            self.bind().map(Attribute::Bind)
        } else if self.eat("extends") {
            self.parenthesised(Self::name).map(Attribute::Extends)
        } else if self.eat("pass") {
            Ok(Attribute::Pass(self.attempt(|cursor| cursor.parenthesised(Self::name))))
        } else {
            self.plain_attribute().ok_or(self.failure("expected an attribute"))
        }
    }

    /// `, a, b ::`, all of which may be missing.
    pub fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let attributes = self.after(",", |cursor| cursor.list(Self::attribute))?;
        self.eat("::");
        Ok(attributes.unwrap_or_default())
    }

    /// After `bind`.
    pub fn bind(&mut self) -> Parsed<Bind> {
        self.parenthesised(|inside| {
            inside.expect("c")?;
            Ok(Bind { name: inside.after(", name =", Self::expr)? })
        })
    }

    fn shape(&mut self) -> Parsed<Shape> {
        if self.eat("..") { Ok(Shape::AssumedRank) } else { self.list(Self::bounds).map(Shape::Dimensions) }
    }

    /// After `[`.
    fn coshape(&mut self) -> Parsed<Shape> {
        let shape = self.shape()?;
        self.expect("]")?;
        Ok(shape)
    }

    fn bounds(&mut self) -> Parsed<Bounds> {
        if self.eat("*") {
            return Ok(Bounds { lower: None, upper: UpperBound::Star });
        }
        let first = self.bound()?;
        if !self.eat(":") {
            let upper = first.ok_or(self.failure("expected a bound"))?;
            return Ok(Bounds { lower: None, upper: UpperBound::Explicit(upper) });
        }
        let upper = if self.eat("*") {
            UpperBound::Star
        } else {
            self.bound()?.map_or(UpperBound::Colon, UpperBound::Explicit)
        };
        Ok(Bounds { lower: first, upper })
    }

    /// A type declaration statement.
    pub fn entities(&mut self) -> Parsed<Entities> {
        let ty = self.type_spec()?;
        let has_colons = self.outline().any(|(_, byte, depth)| byte == b':' && depth == 0);
        // `character*8, a` has a comma and no attributes.
        let attributes = if !has_colons && self.eat(",") { Vec::new() } else { self.attributes()? };
        Ok(Entities { ty, attributes, entities: self.list(Self::entity)? })
    }

    /// With no initial value.
    pub fn bare_entity(&mut self) -> Parsed<Entity> {
        let name = self.name()?;
        let shape = self.sees("(").then(|| self.parenthesised(Self::shape)).transpose()?;
        let coshape = self.after("[", Self::coshape)?;
        Ok(Entity { name, shape, coshape, length: self.after("*", Self::starred_length)?, initial: None })
    }

    pub fn entity(&mut self) -> Parsed<Entity> {
        let entity = self.bare_entity()?;
        let initial = if self.eat("=>") {
            Some(Initial::Target(self.expr()?))
        } else if self.eat("=") {
            Some(Initial::Value(self.expr()?))
        } else {
            self.after("/", Self::data_values)?.map(Initial::Data)
        };
        Ok(Entity { initial, ..entity })
    }

    /// After the first `/`, and with the last.
    pub fn data_values(&mut self) -> Parsed<Vec<DataValue>> {
        let values = self.list(|cursor| {
            let first = cursor.operand()?;
            Ok(match cursor.after("*", Self::operand)? {
                Some(value) => DataValue { repeat: Some(first), value },
                None => DataValue { repeat: None, value: first },
            })
        })?;
        self.expect("/")?;
        Ok(values)
    }
}
