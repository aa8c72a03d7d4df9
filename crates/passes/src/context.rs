//! What every step has at hand while it works on one function.

use gangway_diagnostics::Diagnostics;
use gangway_ir::*;

pub struct Context<'a> {
    /// Its body is taken out meanwhile. Kernels use its variables until they are outlined.
    pub function: &'a mut Function,
    pub records: &'a Arena<Record>,
    pub globals: &'a Arena<Global>,
    pub notation: Notation,
    pub diagnostics: &'a mut Diagnostics,
}

impl Context<'_> {
    pub fn capture(&self, var: VarId) -> Option<&Capture> {
        match &self.function.kind {
            FunctionKind::Launcher { captures, .. } => captures.iter().find(|capture| capture.var == var),
            _ => None,
        }
    }

    /// Whether `root` is an array that the construct reaches by no other name.
    pub fn is_unaliased(&self, root: VarId) -> bool {
        self.capture(root).is_some_and(|it| it.is_unaliased)
    }

    pub fn name(&self, var: VarId) -> &str {
        &self.function.vars[var].name
    }

    pub fn read(&self, var: VarId) -> Expr {
        self.function.read(var)
    }

    /// `record` must be one.
    pub fn record_of(&self, record: &Expr) -> &Record {
        let Type::Record(id) = record.ty else { unreachable!("only a record has fields") };
        &self.records[id]
    }

    /// The size of what `pointer` points to.
    pub fn element_bytes(&self, pointer: VarId) -> i64 {
        self.function.vars[pointer].ty.pointee().map_or(1, |element| element.bytes(self.records).max(1) as i64)
    }
}
