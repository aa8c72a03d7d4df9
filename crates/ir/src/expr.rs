use crate::{Builtin, GlobalId, Record, Span, Type, VarId};

/// A pure expression. Nothing converts implicitly.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
}

/// `Var`, `Global`, `Access` and a `Field` of those are *places*: they can be assigned and have an address.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// An integer (an unsigned one by its bits), a `Bool` as 0 or 1, or a null pointer as 0.
    Int(i64),
    Float(FloatBits),
    Var(VarId),
    Global(GlobalId),
    Access(Box<Access>),
    /// By its index in [`Record::fields`].
    Field(Box<Expr>, u32),
    AddressOf(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// Condition, then, otherwise. Only the chosen one is evaluated.
    Select(Box<[Expr; 3]>),
    /// As in C, between any two of bool, integer, float and complex; between pointers; and between a pointer and a
    /// 64-bit integer.
    Cast(Box<Expr>),
    Math(MathFn, Vec<Expr>),
    /// `acc_on_device` of an `i32`. A `Bool`.
    OnDevice(Box<Expr>),
    /// In scheduled code only.
    Builtin(Builtin),
}

/// The bits of an `f64`, so that equal literals compare equal. An `f32` is held exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatBits(pub u64);

impl FloatBits {
    pub fn value(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// The element at `base + Σ (index - lower) · stride`. With no subscripts it is `*base`.
#[derive(Clone, Debug)]
pub struct Access {
    pub base: Expr,
    /// Fastest first: Fortran's order, and the reverse of C's.
    pub subscripts: Vec<Subscript>,
    pub span: Span,
}

/// Two accesses are equal if they name the same element, wherever they stand.
impl PartialEq for Access {
    fn eq(&self, other: &Self) -> bool {
        self.base == other.base && self.subscripts == other.subscripts
    }
}

/// All parts are `i64`.
#[derive(Clone, Debug, PartialEq)]
pub struct Subscript {
    pub index: Expr,
    pub lower: Expr,
    /// Unknown for a C pointer and for the last dimension of an assumed-size array.
    pub extent: Option<Expr>,
    /// In elements.
    pub stride: Expr,
}

impl Subscript {
    /// C's `p[index]`.
    pub fn unbounded(index: Expr) -> Self {
        Self { index: index.cast(Type::I64), lower: Expr::i64(0), extent: None, stride: Expr::i64(1) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum UnaryOp {
    Negate,
    /// Of a `Bool`.
    Not,
    BitNot,
}

/// Both operands have one type, except that a shift's count is any integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum BinaryOp {
    /// Arithmetic is on integers, floats and complex numbers. A pointer moves by the address of an [`Access`].
    Add,
    Sub,
    Mul,
    /// Integers round toward zero.
    Div,
    /// Of integers, with the sign of the dividend.
    Rem,
    /// Of integers or floats. A NaN loses to a number, as in `fmin`.
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    /// Arithmetic for a signed type.
    ShiftRight,
    /// Of `Bool`s. The second is evaluated only if it matters.
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

/// Unless noted, the function of this name in C's `math.h`, with arguments and result of one float type.
/// `Sqrt`, `Exp`, `Log`, `Pow` and the plain and hyperbolic `Sin`, `Cos` and `Tan` also take complex numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum MathFn {
    /// Of an integer, a float or a complex number, whose result is a float.
    Abs,
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atan2,
    Atanh,
    Cbrt,
    Ceil,
    Copysign,
    Cos,
    Cosh,
    Erf,
    Erfc,
    Exp,
    Exp2,
    Expm1,
    Fdim,
    Floor,
    Fma,
    Fmod,
    Hypot,
    /// The result is an `i32`.
    Ilogb,
    J0,
    J1,
    /// The exponent is an `i32`.
    Ldexp,
    Lgamma,
    Log,
    Log10,
    Log1p,
    Log2,
    Nextafter,
    Pow,
    Remainder,
    Rint,
    Round,
    Sin,
    Sinh,
    Sqrt,
    Tan,
    Tanh,
    Tgamma,
    Trunc,
    Y0,
    Y1,
    /// An integer, float or complex number to an `i64` power, by repeated multiplication.
    PowInt,
    /// These three give a `Bool`.
    IsNan,
    IsInf,
    SignBit,
    /// These three take any integer and give an `i32`. Zero has as many zeros as the type has bits.
    PopCount,
    LeadingZeros,
    TrailingZeros,
    /// From two floats.
    Complex,
    Real,
    Imag,
    Conj,
    /// The bits of an integer or a float, as the other of the same size.
    Reinterpret,
    /// The first of two floats. A GPU's compiler may not put the load of the second after a use of the result.
    After,
}

impl Expr {
    pub fn int(value: i64, ty: Type) -> Self {
        Self { kind: ExprKind::Int(value), ty }
    }

    pub fn i64(value: i64) -> Self {
        Self::int(value, Type::I64)
    }

    pub fn bool(value: bool) -> Self {
        Self::int(value.into(), Type::Bool)
    }

    /// Rounded to `ty`.
    pub fn float(value: f64, ty: Type) -> Self {
        let value = if ty == Type::F32 { f64::from(value as f32) } else { value };
        Self { kind: ExprKind::Float(FloatBits(value.to_bits())), ty }
    }

    pub fn var(var: VarId, ty: Type) -> Self {
        Self { kind: ExprKind::Var(var), ty }
    }

    /// `self` must be a pointer.
    pub fn element(self, subscripts: Vec<Subscript>, span: Span) -> Self {
        let ty = self.ty.pointee().expect("only a pointer has elements").clone();
        Self { kind: ExprKind::Access(Box::new(Access { base: self, subscripts, span })), ty }
    }

    /// `*self`
    pub fn deref(self, span: Span) -> Self {
        self.element(Vec::new(), span)
    }

    /// The pointer `self`, moved by `elements`.
    pub fn offset(self, elements: Expr, span: Span) -> Self {
        match elements.as_int() {
            Some(0) => self,
            _ => self.element(vec![Subscript::unbounded(elements)], span).address(),
        }
    }

    pub fn field(self, record: &Record, index: usize) -> Self {
        Self { kind: ExprKind::Field(Box::new(self), index as u32), ty: record.fields[index].ty.clone() }
    }

    pub fn address(self) -> Self {
        match self.kind {
            ExprKind::Access(access) if access.subscripts.is_empty() => access.base,
            _ => Self { ty: self.ty.clone().pointer_to(), kind: ExprKind::AddressOf(Box::new(self)) },
        }
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Self {
        Self { ty: operand.ty.clone(), kind: ExprKind::Unary(op, Box::new(operand)) }.folded()
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Self {
        let ty = if op.is_comparison() { Type::Bool } else { left.ty.clone() };
        Self { kind: ExprKind::Binary(op, Box::new([left, right])), ty }.folded()
    }

    pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Self {
        Self { ty: then.ty.clone(), kind: ExprKind::Select(Box::new([condition, then, otherwise])) }.folded()
    }

    pub fn cast(self, ty: Type) -> Self {
        Self { kind: ExprKind::Cast(Box::new(self)), ty }.folded()
    }

    pub fn math(function: MathFn, arguments: Vec<Expr>, ty: Type) -> Self {
        Self { kind: ExprKind::Math(function, arguments), ty }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_var(&self) -> Option<VarId> {
        match self.kind {
            ExprKind::Var(var) => Some(var),
            _ => None,
        }
    }

    pub fn is_place(&self) -> bool {
        match &self.kind {
            ExprKind::Var(_) | ExprKind::Global(_) | ExprKind::Access(_) => true,
            ExprKind::Field(record, _) => record.is_place(),
            _ => false,
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {
        $(impl std::ops::$name for Expr {
            type Output = Expr;
            fn $method(self, right: Expr) -> Expr {
                Expr::binary(BinaryOp::$name, self, right)
            }
        })*
    };
}
operators!(Add add, Sub sub, Mul mul, Div div, Rem rem);

impl std::ops::Not for Expr {
    type Output = Expr;
    fn not(self) -> Expr {
        Expr::unary(UnaryOp::Not, self)
    }
}
