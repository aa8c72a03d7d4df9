//! The checks that kernels may be printed with. `prelude/checks.h` defines what they call.

use gangway_abi::Touch;
use gangway_ir::{Access, Expr, ExprKind, FunctionKind, Notation, Space, Stmt, StmtKind, Type, VarId, any_stmt};

use crate::names::quoted;
use crate::printer::{Place, Printer};

/// Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    #[default]
    None,
    Subscripts,
    /// Every access to memory is shown to the emulator.
    Accesses,
}

impl Printer<'_> {
    fn has(&self, checks: Checks) -> bool {
        self.checks >= checks && self.place != Place::Launcher
    }

    /// The element's offset from the base, with each index checked against the bounds that are known.
    pub fn checked_offset(&mut self, access: &Access) -> Expr {
        let is_small = matches!(&self.current().kind, FunctionKind::Kernel(kernel)
            if access.base.as_var().is_some_and(|base| kernel.small.contains(&base)));
        let ty = if is_small { Type::I32 } else { Type::I64 };
        if !self.has(Checks::Subscripts) {
            return access.offset_in(&ty);
        }
        let (mut checked, rank) = (access.clone(), access.subscripts.len());
        for (position, subscript) in checked.subscripts.iter_mut().enumerate() {
            // Old code declares an array of unknown length as `a(1)`, or as a last member `a[1]`.
            let is_nominal = |extent: &&Expr| position + 1 == rank && matches!(extent.as_int(), Some(0 | 1));
            let Some(extent) = subscript.extent.as_ref().filter(|extent| !is_nominal(extent)) else { continue };
            let dimension = if self.module.notation == Notation::Brackets { rank - position } else { position + 1 };
            let bounds = self.list([&subscript.index, &subscript.lower, extent]);
            let text = format!("gw_index({bounds}, {}, {dimension})", self.whereabouts(access, &access.base));
            subscript.index = self.verbatim(text, Type::I64);
        }
        checked.offset_in(&ty)
    }

    /// Whether reads and writes of the place go through [`Self::watched_read`] and its like.
    pub fn is_watched(&self, place: &Expr) -> bool {
        self.has(Checks::Accesses) && access_of(place).is_some()
    }

    pub fn watched_read(&mut self, place: &Expr) -> String {
        let (access, operands) = self.watched(place);
        format!("gw_watched_read({access}, {operands})")
    }

    pub fn assignment(&mut self, place: &Expr, value: &Expr) -> String {
        if !self.is_watched(place) {
            return format!("{} = {}", self.expr(place), self.expr(value));
        }
        let (access, operands) = self.watched(place);
        format!("gw_watched_write({access}, {operands}, {})", self.expr(value))
    }

    /// The address of an atomic statement's place.
    pub fn watched_atomic(&mut self, place: &Expr, touch: Touch) -> String {
        let (access, operands) = self.watched(place);
        format!("gw_watched_atomic({access}, {}, {operands})", touch.c_name())
    }

    /// What follows an array's declaration, so that the emulator knows the memory of a gang.
    pub fn announcement(&mut self, array: VarId, space: Space) -> String {
        if space != Space::Shared || !self.has(Checks::Accesses) {
            return String::new();
        }
        let (name, users_name) = (self.var(array), quoted(&self.current().vars[array].name));
        format!("; gw_emu_shared({users_name}, {name}, sizeof {name})")
    }

    /// The access's record, then its base and its address.
    fn watched(&mut self, place: &Expr) -> (String, String) {
        let access = access_of(place).expect("only places behind a pointer are watched");
        let base = access.base.as_var().map_or("0".into(), |base| self.var(base));
        (format!("GW_AT({})", self.whereabouts(access, place)), format!("{base}, &{}", self.place_text(place).0))
    }

    fn whereabouts(&self, access: &Access, named: &Expr) -> String {
        format!("{}, {}, {}", self.file_literal(access.span), access.span.line, quoted(self.users_name(named)))
    }

    /// Without subscripts. Empty for what the compiler made.
    fn users_name(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Var(var) => self.current().vars[*var].name.clone(),
            ExprKind::Global(global) => self.module.globals[*global].name.clone(),
            ExprKind::Access(access) => self.users_name(&access.base),
            ExprKind::AddressOf(inner) | ExprKind::Cast(inner) => self.users_name(inner),
            ExprKind::Field(record, index) => {
                let (whole, member) = (self.users_name(record), &self.field_of(record, *index).name);
                let separator = if self.module.notation == Notation::Brackets { '.' } else { '%' };
                if whole.is_empty() || member.is_empty() { whole } else { format!("{whole}{separator}{member}") }
            }
            _ => String::new(),
        }
    }
}

/// Whether the statement loads a scalar into a variable that is set before it is read. The passes do that in case the
/// setting is conditional, and it is no read of the user's.
pub fn is_precaution(stmt: &Stmt, rest: &[Stmt]) -> bool {
    let StmtKind::Declare { var, value: Some(value) } = &stmt.kind else { return false };
    let loads = |is_scalar| {
        value.any(|node| matches!(&node.kind, ExprKind::Access(access) if access.subscripts.is_empty() == is_scalar))
    };
    if !loads(true) || loads(false) {
        return false;
    }
    let (mut is_used, mut is_set) = (false, false);
    any_stmt(rest, |stmt| {
        if !is_used {
            stmt.for_each_expr(&mut |expr| is_used |= expr.mentions(*var));
            is_set = matches!(&stmt.kind, StmtKind::Assign { place, value } if place.root_var() == Some(*var) && !value.mentions(*var));
        }
        is_used
    });
    is_set
}

/// The element that a place is, or is a member of.
fn access_of(place: &Expr) -> Option<&Access> {
    match &place.kind {
        ExprKind::Field(record, _) => access_of(record),
        ExprKind::Access(access) => Some(access),
        _ => None,
    }
}
