//! The functions of the C library, and gcc's builtins, that device code may call.

use gangway_directives::{Lowered, device_routine};
use gangway_ir::{BinaryOp, Expr, Loop, MathFn, Stmt, StmtKind, Type};

use super::Lowerer;
use super::expr::string_bytes;
use super::operand::truth;
use super::operators::promoted;
use super::types::CType;
use crate::clang::Cursor;

const MOST_PRINTED: usize = 32;

impl<'a> Lowerer<'_, '_, 'a> {
    /// `None` if the function is not one of them, and otherwise the call's value if it has one.
    pub(super) fn library_call(
        &mut self,
        name: &str,
        call: Cursor<'a>,
        arguments: &[Cursor<'a>],
    ) -> Lowered<Option<Option<Expr>>> {
        let name = name.strip_prefix("__builtin_").unwrap_or(name);
        if let Some((question, answer)) = device_routine(name, &mut self.function, self.span) {
            self.block.extend(question);
            return Ok(Some(Some(answer.cast(Type::I32))));
        }
        if let Some(result) = self.heap_call(name, arguments)? {
            return Ok(Some(result));
        }
        let statement = match (name, arguments) {
            ("printf", &[format, ref values @ ..]) => {
                let Some(format) = string_bytes(format.stripped()) else {
                    return self.refuse("`printf` with a format that is not a literal");
                };
                self.print(format, values)?
            }
            ("puts", _) => self.print(b"%s\n".to_vec(), arguments)?,
            ("putchar", _) => self.print(b"%c".to_vec(), arguments)?,
            ("__assert_fail", &[text, ..]) => {
                let text = string_bytes(text.stripped()).unwrap_or_default();
                StmtKind::Stop { reason: format!("assertion `{}` failed", String::from_utf8_lossy(&text)) }
            }
            ("abort" | "exit" | "trap", _) => StmtKind::Stop { reason: format!("device code called `{name}`") },
            ("unreachable", _) => return Ok(Some(None)),
            // It may always say no, and does not evaluate its argument.
            ("constant_p", _) => return Ok(Some(Some(Expr::int(0, Type::I32)))),
            _ => return self.pure_call(name, call, arguments),
        };
        self.emit(statement);
        Ok(Some(None))
    }

    fn print(&mut self, mut format: Vec<u8>, values: &[Cursor<'a>]) -> Lowered<StmtKind> {
        if values.len() > MOST_PRINTED {
            return self.refuse(format!("`printf` of more than {MOST_PRINTED} values"));
        }
        // A `long double` has become a `double`.
        let mut in_conversion = false;
        format.retain(|&byte| {
            let is_kept = !in_conversion || byte != b'L';
            in_conversion = if in_conversion { byte != b'%' && !byte.is_ascii_alphabetic() } else { byte == b'%' };
            is_kept
        });
        let arguments = values.iter().map(|&value| self.number(value).map(promoted)).collect::<Lowered<_>>()?;
        Ok(StmtKind::Print { format, arguments })
    }

    fn pure_call(&mut self, name: &str, call: Cursor<'a>, arguments: &[Cursor<'a>]) -> Lowered<Option<Option<Expr>>> {
        let attempt =
            self.collect(|this| arguments.iter().map(|&value| this.number(value)).collect::<Lowered<Vec<_>>>());
        let (effects, values) = attempt?;
        let (more_effects, result) = self.collect(|this| Ok(this.writing_call(name, &values)))?;
        let stems = [Some(name), name.strip_suffix("ll"), name.strip_suffix(['f', 'l'])];
        let Some(result) = result.or_else(|| stems.into_iter().flatten().find_map(|stem| compute(stem, &values)))
        else {
            return Ok(None);
        };
        self.block.extend([effects, more_effects].concat());
        let ty = self.value_type(call.ty());
        Ok(Some(matches!(ty, CType::Plain(_) | CType::Pointer(_)).then(|| result.cast(ty.leaf()))))
    }

    /// The functions that store through a pointer.
    fn writing_call(&mut self, name: &str, values: &[Expr]) -> Option<Expr> {
        let span = self.span;
        let math = |function, x: &Expr| Expr::math(function, vec![x.clone()], x.ty.clone());
        let (stores, result) = match (name, values) {
            ("memcpy" | "memmove" | "memset", [to, from, bytes]) => {
                return Some(self.fill_bytes(to, from, bytes, name == "memmove"));
            }
            ("sincos" | "sincosf", [x, sine, cosine]) => {
                let x = self.snapshot(x.clone());
                (vec![(sine, math(MathFn::Sin, &x)), (cosine, math(MathFn::Cos, &x))], x)
            }
            ("modf" | "modff", [x, whole]) => {
                let x = self.snapshot(x.clone());
                let zero = Expr::float(0.0, x.ty.clone());
                let is_infinite = Expr::math(MathFn::IsInf, vec![x.clone()], Type::Bool);
                let fraction = Expr::select(is_infinite, zero, x.clone() - math(MathFn::Trunc, &x));
                (vec![(whole, math(MathFn::Trunc, &x))], Expr::math(MathFn::Copysign, vec![fraction, x.clone()], x.ty))
            }
            ("frexp" | "frexpf", [x, power]) => {
                let x = self.snapshot(x.clone());
                let is_ordinary = Expr::binary(BinaryOp::And, truth(x.clone()), is_finite(&x));
                let [zero, one] = [0, 1].map(|value| Expr::int(value, Type::I32));
                let exponent = Expr::math(MathFn::Ilogb, vec![x.clone()], Type::I32) + one;
                let exponent = self.snapshot(Expr::select(is_ordinary, exponent, zero.clone()));
                (vec![(power, exponent.clone())], Expr::math(MathFn::Ldexp, vec![x.clone(), zero - exponent], x.ty))
            }
            _ => return None,
        };
        self.block
            .extend(stores.into_iter().map(|(to, value)| Stmt::assign(to.clone().deref(span).folded(), value, span)));
        Some(result)
    }

    /// `from` is a pointer to the bytes, or the value of each.
    fn fill_bytes(&mut self, to: &Expr, from: &Expr, bytes: &Expr, may_overlap: bool) -> Expr {
        let (to, from) = (self.snapshot(to.clone()), self.snapshot(from.clone()));
        let index = self.function.add_var("", Type::I64, self.span);
        let bytes = self.snapshot(bytes.clone().cast(Type::I64));
        let mut at = self.function.read(index);
        if may_overlap {
            let goes_up = Expr::binary(BinaryOp::Gt, to.clone().cast(Type::I64), from.clone().cast(Type::I64));
            at = Expr::select(goes_up, bytes.clone() - Expr::i64(1) - at.clone(), at);
        }
        let byte = |pointer: Expr| pointer.offset(at.clone(), self.span).deref(self.span).folded();
        let value = if from.ty.is_pointer() { byte(from) } else { from.cast(Type::U8) };
        let body = vec![Stmt::assign(byte(to.clone()), value, self.span)];
        self.emit(StmtKind::Declare { var: index, value: None });
        self.block.push(Loop::counting(index, bytes, body).at(self.span));
        to
    }
}

fn is_finite(x: &Expr) -> Expr {
    let test = |function| Expr::math(function, vec![x.clone()], Type::Bool);
    !Expr::binary(BinaryOp::Or, test(MathFn::IsNan), test(MathFn::IsInf))
}

/// A pure function by its name without a suffix for the type. The caller converts the result.
fn compute(name: &str, values: &[Expr]) -> Option<Expr> {
    let first = values.first()?;
    let math = |function, ty: &Type| Expr::math(function, values.to_vec(), ty.clone());
    Some(match (name, values, &first.ty) {
        ("expect", [value, _], _) => value.clone(),
        ("acc_on_device", [device], Type::Int { .. }) => {
            Expr { kind: gangway_ir::ExprKind::OnDevice(Box::new(device.clone().cast(Type::I32))), ty: Type::Bool }
        }
        ("abs" | "labs" | "llabs" | "imaxabs", [_], ty @ Type::Int { .. }) => math(MathFn::Abs, ty),
        ("popcount", [_], Type::Int { .. }) => math(MathFn::PopCount, &Type::I32),
        ("clz", [_], Type::Int { .. }) => math(MathFn::LeadingZeros, &Type::I32),
        ("ctz", [_], Type::Int { .. }) => math(MathFn::TrailingZeros, &Type::I32),
        (_, _, Type::Float { bytes }) => real_function(name, values, *bytes)?,
        (_, _, Type::Complex { part_bytes }) => complex_function(name, values, *part_bytes)?,
        _ => return None,
    })
}

fn real_function(name: &str, values: &[Expr], bytes: u8) -> Option<Expr> {
    use MathFn::*;
    let ty = Type::Float { bytes };
    let math = |function, ty: &Type| Expr::math(function, values.to_vec(), ty.clone());
    let binary = |op| Expr::binary(op, values[0].clone(), values[1].clone().cast(ty.clone()));
    Some(match (name, values) {
        ("fabs", [_]) => math(Abs, &ty),
        ("fmin", [_, _]) => binary(BinaryOp::Min),
        ("fmax", [_, _]) => binary(BinaryOp::Max),
        ("isless", [_, _]) => binary(BinaryOp::Lt),
        ("islessequal", [_, _]) => binary(BinaryOp::Le),
        ("isgreater", [_, _]) => binary(BinaryOp::Gt),
        ("isgreaterequal", [_, _]) => binary(BinaryOp::Ge),
        ("nearbyint" | "lrint" | "llrint", [_]) => math(Rint, &ty),
        ("lround" | "llround", [_]) => math(Round, &ty),
        ("ldexp" | "scalbn", [_, power]) if power.ty == Type::I32 => math(Ldexp, &ty),
        ("ilogb", [_]) => math(Ilogb, &Type::I32),
        ("exp10", [x]) => Expr::math(Pow, vec![Expr::float(10.0, ty.clone()), x.clone()], ty),
        ("isnan", [_]) => math(IsNan, &Type::Bool),
        ("isinf", [_]) => math(IsInf, &Type::Bool),
        ("signbit", [_]) => math(SignBit, &Type::Bool),
        ("isfinite" | "finite", [x]) => is_finite(x),
        ("isinf_sign", [_]) => {
            let [minus, zero, plus] = [-1, 0, 1].map(|value| Expr::int(value, Type::I32));
            Expr::select(math(IsInf, &Type::Bool), Expr::select(math(SignBit, &Type::Bool), minus, plus), zero)
        }
        ("complex", [_, _]) => math(Complex, &Type::Complex { part_bytes: bytes }),
        _ => {
            let function = name.parse().ok().filter(|_| values.iter().all(|value| value.ty == ty))?;
            let arity = match function {
                Fma => 3,
                Atan2 | Copysign | Fdim | Fmod | Hypot | Nextafter | Pow | Remainder => 2,
                Abs | Ilogb | Ldexp | PowInt | IsNan | IsInf | SignBit | PopCount | LeadingZeros | TrailingZeros
                | Complex | Real | Imag | Conj | Reinterpret => return None,
                _ => 1,
            };
            (values.len() == arity).then(|| math(function, &ty))?
        }
    })
}

fn complex_function(name: &str, values: &[Expr], part_bytes: u8) -> Option<Expr> {
    let (whole, part) = (Type::Complex { part_bytes }, Type::Float { bytes: part_bytes });
    let math = |function, ty: &Type| Expr::math(function, values.to_vec(), ty.clone());
    Some(match (name, values) {
        ("creal", [_]) => math(MathFn::Real, &part),
        ("cimag", [_]) => math(MathFn::Imag, &part),
        ("cabs", [_]) => math(MathFn::Abs, &part),
        ("carg", [_]) => Expr::math(MathFn::Atan2, vec![math(MathFn::Imag, &part), math(MathFn::Real, &part)], part),
        ("conj", [_]) => math(MathFn::Conj, &whole),
        ("cpow", [_, power]) if power.ty == whole => math(MathFn::Pow, &whole),
        ("csqrt" | "cexp" | "clog" | "csin" | "ccos" | "ctan" | "csinh" | "ccosh" | "ctanh", [_]) => {
            math(name[1..].parse().ok()?, &whole)
        }
        _ => return None,
    })
}
