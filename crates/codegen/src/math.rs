//! Mathematical functions.

use gangway_ir::{Expr, MathFn, Type};

use crate::expr::{Binding, Text};
use crate::printer::Printer;

impl Printer<'_> {
    pub fn math(&mut self, function: MathFn, arguments: &[Expr], result: &Type) -> Text {
        let first = &arguments[0];
        let suffix = if first.ty == Type::F32 { "f" } else { "" };
        match (function, &first.ty) {
            (MathFn::Real, _) => (self.operand(first, Binding::Atom) + ".re", Binding::Atom),
            (MathFn::Imag, _) => (self.operand(first, Binding::Atom) + ".im", Binding::Atom),
            (MathFn::Complex, _) => {
                let constructor = format!("gw_complex_{}", self.suffix(result));
                self.call(&constructor, arguments)
            }
            (MathFn::PowInt, Type::Int { .. }) => {
                let power = self.call("gw_pow_int_i64", arguments);
                self.converted(power, result)
            }
            (MathFn::PowInt, _) => self.helper("pow_int", arguments),
            (MathFn::After, _) => self.call("gw_after", arguments),
            (MathFn::IsNan, _) => self.helper("is_nan", arguments),
            (MathFn::IsInf, _) => self.helper("is_inf", arguments),
            (MathFn::SignBit, _) => self.helper("sign_bit", arguments),
            (MathFn::Reinterpret, Type::Float { .. }) => {
                let bits = self.helper("bits_of", arguments);
                self.converted(bits, result)
            }
            (MathFn::Reinterpret, _) => {
                let constructor = format!("gw_from_bits_{}", self.suffix(result));
                self.call(&constructor, arguments)
            }
            (MathFn::PopCount | MathFn::LeadingZeros | MathFn::TrailingZeros, Type::Int { bytes, .. }) => {
                self.count_bits(function, first, *bytes)
            }
            (MathFn::Abs, Type::Int { signed: false, .. }) => (self.operand(first, Binding::Atom), Binding::Atom),
            (MathFn::Abs, Type::Float { .. }) => self.call(&format!("fabs{suffix}"), arguments),
            (_, Type::Float { .. }) => self.call(&format!("{function}{suffix}"), arguments),
            _ => self.helper(function, arguments),
        }
    }

    /// The prelude counts in 64 bits.
    fn count_bits(&mut self, function: MathFn, value: &Expr, bytes: u8) -> Text {
        let unsigned = Type::Int { bytes, signed: false };
        let bits = self.operand(&value.clone().cast(unsigned.clone()), Binding::Prefix);
        match function {
            MathFn::PopCount => (format!("gw_pop_count({bits})"), Binding::Atom),
            MathFn::LeadingZeros => (format!("gw_leading_zeros({bits}) - {}", 64 - 8 * bytes), Binding::Sum),
            // The ones below the lowest set bit.
            _ => (format!("gw_pop_count(({})(~{bits} & ({bits} - 1)))", self.ty(&unsigned)), Binding::Atom),
        }
    }
}
