//! `long double` in memory keeps the host's x87 layout, so that data moves as it is. Loads and stores convert.

use gangway_ir::{BinaryOp, Expr, Field, MathFn, RecordId, StmtKind, Type, UnaryOp};

use super::types::CType;
use super::{Lowerer, Unit};

const PART_BYTES: u64 = 16;
const BIAS: i64 = 16383;
/// The place of the significand's leading one.
const TOP_BIT: i64 = 63;
/// The exponent of infinities and NaNs, and the mask of all exponents.
const SPECIAL: i64 = 0x7fff;
const SIGN: i64 = 0x8000;
const U16: Type = Type::Int { bytes: 2, signed: false };

fn int(value: i64) -> Expr {
    Expr::int(value, Type::I32)
}

fn equals(left: &Expr, right: Expr) -> Expr {
    Expr::binary(BinaryOp::Eq, left.clone(), right)
}

impl Unit<'_, '_> {
    /// `None` on a processor with another layout.
    pub(super) fn extended_type(&mut self, value: Type) -> Option<CType> {
        if !cfg!(target_arch = "x86_64") {
            return None;
        }
        let parts = if value.is_float() { 1 } else { 2 };
        let field = |name: String, ty, offset| Field { name, ty, offset, count: None };
        let fields = (0..parts).flat_map(|part| {
            let start = part * PART_BYTES;
            [field(format!("significand{part}"), Type::U64, start), field(format!("exponent{part}"), U16, start + 8)]
        });
        let storage = self.intern_record("long_double".into(), parts * PART_BYTES, PART_BYTES, fields.collect());
        Some(CType::Extended { storage, value })
    }
}

impl Lowerer<'_, '_, '_> {
    /// The significand, and the sign with the exponent.
    fn halves(&self, place: &Expr, storage: RecordId, part: usize) -> [Expr; 2] {
        [0, 1].map(|half| place.clone().field(&self.unit.module.records[storage], 2 * part + half))
    }

    pub(super) fn load_extended(&mut self, place: Expr, storage: RecordId, ty: Type) -> Expr {
        self.warn_of_narrowing();
        let part = |part| decode(self.halves(&place, storage, part));
        if ty.is_float() { part(0) } else { Expr::math(MathFn::Complex, vec![part(0), part(1)], ty) }
    }

    pub(super) fn store_extended(&mut self, place: &Expr, storage: RecordId, value: Expr) {
        self.warn_of_narrowing();
        let value = self.snapshot(value);
        let parts = match value.ty {
            Type::Float { .. } => vec![value],
            _ => [MathFn::Real, MathFn::Imag].map(|part| Expr::math(part, vec![value.clone()], Type::F64)).to_vec(),
        };
        for (part, value) in parts.into_iter().enumerate() {
            for (place, value) in self.halves(place, storage, part).into_iter().zip(encode(value)) {
                self.emit(StmtKind::Assign { place, value });
            }
        }
    }
}

fn decode([significand, high]: [Expr; 2]) -> Expr {
    let high = high.cast(Type::I32);
    let exponent = Expr::binary(BinaryOp::BitAnd, high.clone(), int(SPECIAL));
    let is_nan = Expr::binary(
        BinaryOp::And,
        equals(&exponent, int(SPECIAL)),
        !equals(&significand, Expr::int(1 << TOP_BIT, Type::U64)),
    );
    // An infinity overflows by itself.
    let scaled =
        Expr::math(MathFn::Ldexp, vec![significand.cast(Type::F64), exponent - int(BIAS + TOP_BIT)], Type::F64);
    let size = Expr::select(is_nan, Expr::float(f64::NAN, Type::F64), scaled);
    Expr::select(Expr::binary(BinaryOp::Ge, high, int(SIGN)), Expr::unary(UnaryOp::Negate, size.clone()), size)
}

fn encode(value: Expr) -> [Expr; 2] {
    let of_value = |function, ty| Expr::math(function, vec![value.clone()], ty);
    let by_class = |zero, infinity, nan, finite| {
        let special = Expr::select(of_value(MathFn::IsNan, Type::Bool), nan, finite);
        let nonzero = Expr::select(of_value(MathFn::IsInf, Type::Bool), infinity, special);
        Expr::select(equals(&value, Expr::float(0.0, Type::F64)), zero, nonzero)
    };
    let power = of_value(MathFn::Ilogb, Type::I32);
    let scaled =
        Expr::math(MathFn::Ldexp, vec![of_value(MathFn::Abs, Type::F64), int(TOP_BIT) - power.clone()], Type::F64);
    let bits = |bits| Expr::int(bits, Type::U64);
    let significand = by_class(bits(0), bits(1 << TOP_BIT), bits(3 << (TOP_BIT - 1)), scaled.cast(Type::U64));
    let exponent = by_class(int(0), int(SPECIAL), int(SPECIAL), power + int(BIAS));
    let sign = Expr::select(of_value(MathFn::SignBit, Type::Bool), int(SIGN), int(0));
    [significand, (sign + exponent).cast(U16)]
}
