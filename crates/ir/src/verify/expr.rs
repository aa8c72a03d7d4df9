use super::{Check, Checker, Context, Fault, Stage, check_type, fault, require};
use crate::*;

impl<'a> Checker<'a> {
    pub(super) fn expr(&self, expr: &'a Expr) -> Check<'a> {
        let mut operands = Ok(());
        expr.for_each_operand(&mut |operand| {
            if operands.is_ok() {
                operands = self.expr(operand);
            }
        });
        operands?;
        blaming(expr, check_type(self.module, &expr.ty).and_then(|()| self.node(expr)))
    }

    pub(super) fn typed(&self, expr: &'a Expr, ty: &Type) -> Check<'a> {
        self.expr(expr)?;
        self.has_type(expr, ty)
    }

    pub(super) fn all_i64(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Check<'a> {
        exprs.into_iter().try_for_each(|expr| self.typed(expr, &Type::I64))
    }

    /// A place that is written.
    pub(super) fn target(&self, place: &'a Expr) -> Check<'a> {
        self.expr(place)?;
        blaming(place, require(place.is_place(), "this is no place"))?;
        place.as_var().map_or(Ok(()), |var| self.assignable(var).map(drop))
    }

    fn has_type(&self, expr: &'a Expr, ty: &Type) -> Check<'a> {
        blaming(expr, self.same_type(&expr.ty, ty))
    }

    /// The node itself, whose operands are sound.
    fn node(&self, expr: &'a Expr) -> Check<'a> {
        let ty = match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => return check_literal(expr),
            ExprKind::Cast(operand) => return require(can_cast(&operand.ty, &expr.ty), "there is no such cast"),
            ExprKind::Var(var) => self.visible(*var)?.clone(),
            ExprKind::Global(id) => self.module.globals.get(*id).ok_or_else(|| fault("no such global"))?.ty.clone(),
            ExprKind::Access(access) => self.access(access)?.clone(),
            ExprKind::Field(record, index) => {
                let Type::Record(id) = record.ty else { return Err(fault("only a record has fields")) };
                self.module.records[id].fields.get(*index as usize).ok_or_else(|| fault("no such field"))?.ty.clone()
            }
            ExprKind::AddressOf(place) => {
                require(place.is_place(), "only a place has an address")?;
                place.ty.clone().pointer_to()
            }
            ExprKind::Unary(op, operand) => {
                require(takes_unary(*op, &operand.ty), format_args!("`{op}` does not take this type"))?;
                operand.ty.clone()
            }
            ExprKind::Binary(op, operands) => self.binary(*op, operands)?,
            ExprKind::Select(parts) => {
                self.has_type(&parts[0], &Type::Bool)?;
                self.has_type(&parts[2], &parts[1].ty)?;
                parts[1].ty.clone()
            }
            ExprKind::Math(MathFn::Reinterpret, arguments) => {
                return require(can_reinterpret(arguments, &expr.ty), "`reinterpret` cannot give this type");
            }
            ExprKind::Math(function, arguments) => math_result(*function, arguments)
                .ok_or_else(|| fault(format_args!("`{function}` does not take these arguments")))?,
            ExprKind::OnDevice(device) => self.has_type(device, &Type::I32).map(|()| Type::Bool)?,
            ExprKind::Builtin(builtin) => self.builtin(*builtin).map(|()| builtin.ty())?,
        };
        self.same_type(&expr.ty, &ty)
    }

    fn access(&self, access: &'a Access) -> Check<'a, &'a Type> {
        for Subscript { index, lower, extent, stride } in &access.subscripts {
            [index, lower, stride].into_iter().chain(extent).try_for_each(|part| self.has_type(part, &Type::I64))?;
        }
        access.base.ty.pointee().ok_or_else(|| fault("only a pointer has elements"))
    }

    fn binary(&self, op: BinaryOp, [left, right]: &[Expr; 2]) -> Check<'a, Type> {
        match op {
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => require(right.ty.is_int(), "a shift's count is an integer")?,
            _ => self.same_type(&right.ty, &left.ty)?,
        }
        require(takes_binary(op, &left.ty), format_args!("`{op}` does not take this type"))?;
        Ok(if op.is_comparison() { Type::Bool } else { left.ty.clone() })
    }

    fn builtin(&self, builtin: Builtin) -> Check<'a> {
        use Builtin::*;
        self.at_stage(Stage::Scheduled)?;
        let of_region = matches!(builtin, IsGpu | Processors | ScratchBudget | FinishedCounter | TurnsBack);
        self.in_context(if of_region { Context::Region } else { Context::Device })
    }
}

fn blaming<'a>(expr: &'a Expr, check: Check<'a>) -> Check<'a> {
    check.map_err(|fault| Fault { expr: fault.expr.or(Some(expr)), ..fault })
}

pub(super) fn check_literal(literal: &Expr) -> Check<'_> {
    let fits = match (&literal.kind, &literal.ty) {
        (ExprKind::Int(value), Type::Bool) => matches!(value, 0 | 1),
        (ExprKind::Int(value), Type::Pointer(_)) => *value == 0,
        (ExprKind::Int(value), ty @ Type::Int { .. }) => Expr::i64(*value).cast(ty.clone()) == *literal,
        (ExprKind::Float(bits), ty @ Type::Float { .. }) => Expr::float(bits.value(), ty.clone()) == *literal,
        _ => false,
    };
    require(fits, "this is no literal of its type")
}

fn is_complex(ty: &Type) -> bool {
    matches!(ty, Type::Complex { .. })
}

fn is_number(ty: &Type) -> bool {
    ty.is_int() || ty.is_float() || is_complex(ty)
}

fn can_cast(from: &Type, to: &Type) -> bool {
    let is_arithmetic = |ty: &Type| is_number(ty) || *ty == Type::Bool;
    let is_address = |ty: &Type| matches!(ty, Type::Pointer(_) | Type::Int { bytes: 8, .. });
    (is_arithmetic(from) && is_arithmetic(to)) || (is_address(from) && is_address(to))
}

fn can_reinterpret(arguments: &[Expr], to: &Type) -> bool {
    let [argument] = arguments else { return false };
    matches!(
        (&argument.ty, to),
        (Type::Int { bytes: a, .. }, Type::Float { bytes: b }) | (Type::Float { bytes: a }, Type::Int { bytes: b, .. })
            if a == b
    )
}

fn takes_unary(op: UnaryOp, ty: &Type) -> bool {
    match op {
        UnaryOp::Negate => is_number(ty),
        UnaryOp::Not => *ty == Type::Bool,
        UnaryOp::BitNot => ty.is_int(),
    }
}

fn takes_binary(op: BinaryOp, ty: &Type) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div => is_number(ty),
        Rem | ShiftLeft | ShiftRight => ty.is_int(),
        Min | Max => ty.is_int() || ty.is_float(),
        BitAnd | BitOr | BitXor => ty.is_int() || *ty == Type::Bool,
        And | Or => *ty == Type::Bool,
        Eq | Ne => !matches!(ty, Type::Record(_)),
        Lt | Le | Gt | Ge => !matches!(ty, Type::Record(_) | Type::Complex { .. }),
    }
}

/// `None` if the function does not take these arguments, and for `Reinterpret`, whose arguments leave its type open.
pub(crate) fn math_result(function: MathFn, arguments: &[Expr]) -> Option<Type> {
    use MathFn::*;
    let types: Vec<&Type> = arguments.iter().map(|argument| &argument.ty).collect();
    let first = *types.first()?;
    let all_alike = |count: usize| types.len() == count && types.iter().all(|ty| *ty == first);
    let (takes, result) = match (function, first) {
        (Abs | Real | Imag, Type::Complex { part_bytes }) => (all_alike(1), Type::Float { bytes: *part_bytes }),
        (Complex, Type::Float { bytes }) => (all_alike(2), Type::Complex { part_bytes: *bytes }),
        (PopCount | LeadingZeros | TrailingZeros, Type::Int { .. }) | (Ilogb, Type::Float { .. }) => {
            (all_alike(1), Type::I32)
        }
        (IsNan | IsInf | SignBit, Type::Float { .. }) => (all_alike(1), Type::Bool),
        (PowInt, _) => (is_number(first) && types[1..] == [&Type::I64], first.clone()),
        (Ldexp, Type::Float { .. }) => (types[1..] == [&Type::I32], first.clone()),
        (Fma, Type::Float { .. }) => (all_alike(3), first.clone()),
        (After | Atan2 | Copysign | Fdim | Fmod | Hypot | Nextafter | Pow | Remainder, Type::Float { .. })
        | (Pow, Type::Complex { .. }) => (all_alike(2), first.clone()),
        (Real | Imag | Conj | PopCount | LeadingZeros | TrailingZeros | Reinterpret, Type::Float { .. }) => {
            return None;
        }
        (Abs, Type::Int { .. })
        | (Sqrt | Exp | Log | Sin | Cos | Tan | Sinh | Cosh | Tanh | Conj, Type::Complex { .. })
        | (_, Type::Float { .. }) => (all_alike(1), first.clone()),
        _ => return None,
    };
    takes.then_some(result)
}
