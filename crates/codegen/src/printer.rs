//! The state of printing one text, and the names of types and functions in it.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;

use gangway_ir::{
    Expr, Function, FunctionId, FunctionKind, GlobalId, Module, RecordId, Span, StmtKind, Type, VarId, any_stmt,
};

use crate::checks::Checks;
use crate::names::{Namer, identifier, quoted};

/// Where the code being printed runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Gpu,
    Cpu,
    Launcher,
}

pub struct Printer<'a> {
    pub module: &'a Module,
    pub place: Place,
    pub checks: Checks,
    /// Whether regions run on the CPU too, for the runtime to compare.
    pub compares: bool,
    /// Whether each statement comes after a `#line`.
    pub marks_lines: bool,
    /// What the text so far has used, and must define before it.
    pub records: BTreeSet<RecordId>,
    pub globals: BTreeSet<GlobalId>,
    pub routines: BTreeSet<FunctionId>,
    pub sites: Vec<Span>,
    pub uses_complex: bool,
    /// Of the current function. A variable is named when it is first printed.
    pub function: Option<&'a Function>,
    pub has_labels: bool,
    var_names: Vec<Option<String>>,
    namer: Namer,
    text: String,
    depth: usize,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, place: Place) -> Self {
        Self {
            module,
            place,
            checks: Checks::None,
            compares: false,
            marks_lines: false,
            records: BTreeSet::new(),
            globals: BTreeSet::new(),
            routines: BTreeSet::new(),
            sites: Vec::new(),
            uses_complex: false,
            function: None,
            has_labels: false,
            var_names: Vec::new(),
            namer: Namer::default(),
            text: String::new(),
            depth: 0,
        }
    }

    pub fn enter(&mut self, function: &'a Function) {
        self.function = Some(function);
        self.has_labels = any_stmt(&function.body, |stmt| matches!(stmt.kind, StmtKind::Label(_)));
        self.var_names = vec![None; function.vars.len()];
        self.namer = Namer::default();
    }

    pub fn current(&self) -> &'a Function {
        self.function.expect("statements are printed inside a function")
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.text.extend(std::iter::repeat_n("  ", self.depth).chain([line, "\n"]));
        self.depth += usize::from(line.ends_with('{'));
    }

    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    pub fn var(&mut self, var: VarId) -> String {
        let wanted = || &self.function.expect("variables belong to a function").vars[var].name;
        self.var_names[var.index()].get_or_insert_with(|| self.namer.fresh(wanted())).clone()
    }

    /// A variable that only the text has.
    pub fn extra_var(&mut self, wanted: &str) -> (VarId, String) {
        let name = self.namer.fresh(wanted);
        self.var_names.push(Some(name.clone()));
        (VarId::from_index(self.var_names.len() - 1), name)
    }

    /// An expression that prints as this text, which must bind as tightly as a name.
    pub fn verbatim(&mut self, text: String, ty: Type) -> Expr {
        self.var_names.push(Some(text));
        Expr::var(VarId::from_index(self.var_names.len() - 1), ty)
    }

    /// `double *a_`
    pub fn declaration(&mut self, var: VarId) -> String {
        let name = self.var(var);
        self.typed(&self.current().vars[var].ty, &name)
    }

    pub fn typed(&mut self, ty: &Type, name: &str) -> String {
        let ty = self.ty(ty);
        if ty.ends_with('*') { ty + name } else { format!("{ty} {name}") }
    }

    pub fn ty(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            Type::Int { bytes: 1, signed: true } => "signed char".into(),
            Type::Int { bytes: 4, signed: false } => "unsigned".into(),
            Type::Int { bytes, signed } => {
                let size = ["char", "short", "int", "long"][bytes.ilog2() as usize];
                if *signed { size.into() } else { format!("unsigned {size}") }
            }
            Type::Float { bytes: 4 } => "float".into(),
            Type::Float { .. } => "double".into(),
            Type::Complex { .. } => format!("gw_{}", self.suffix(ty)),
            Type::Pointer(pointee) => self.typed(pointee, "*"),
            Type::Record(record) => {
                self.records.insert(*record);
                format!("struct {}_r{}", identifier(&self.module.records[*record].name), record.index())
            }
        }
    }

    /// The ending of the prelude's functions for this type. Narrow integers use those of `int`.
    pub fn suffix(&mut self, ty: &Type) -> &'static str {
        self.uses_complex |= matches!(ty, Type::Complex { .. });
        match *ty {
            Type::F32 => "f32",
            Type::F64 => "f64",
            Type::Complex { part_bytes: 4 } => "c32",
            Type::Complex { .. } => "c64",
            Type::I64 => "i64",
            Type::U64 => "u64",
            Type::U32 => "u32",
            _ => "i32",
        }
    }

    pub fn function_name(&self, function: FunctionId) -> String {
        let Function { name, span, kind, .. } = &self.module.functions[function];
        // Profilers show a kernel's name.
        let line = if matches!(kind, FunctionKind::Kernel(_)) { format!("_line{}", span.line) } else { String::new() };
        format!("{}{line}_f{}", identifier(name), function.index())
    }

    pub fn global_name(&mut self, global: GlobalId) -> String {
        self.globals.insert(global);
        format!("{}_g{}", identifier(&self.module.globals[global].name), global.index())
    }

    pub fn file_literal(&self, span: Span) -> String {
        quoted(self.module.sources.path(span.file).as_os_str().as_bytes())
    }
}
