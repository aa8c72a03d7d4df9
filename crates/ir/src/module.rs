use gangway_diagnostics::{SourceMap, Span};

use crate::{Arena, Block, Expr, Id, Level, Processor, Record, Section, Type};

pub type FunctionId = Id<Function>;
pub type GlobalId = Id<Global>;
pub type VarId = Id<Var>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub sources: SourceMap,
    pub notation: Notation,
    pub records: Arena<Record>,
    pub globals: Arena<Global>,
    pub functions: Arena<Function>,
}

/// How messages write members and sections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Notation {
    /// `s.a[start:length]`
    #[default]
    Brackets,
    /// `s%a(first:last)`
    Parentheses,
}

/// Static storage that a routine or a `declare` directive names. A launcher captures the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    pub ty: Type,
    /// For an array, its elements. The global then stands for the first of them.
    pub count: Option<u64>,
    pub storage: GlobalStorage,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GlobalStorage {
    /// The host's variable with this linker symbol. A device finds its copy through the present table.
    Symbol(String),
    /// A read-only table or string, compiled into the device code: one literal for each element.
    Constant(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Var {
    /// The user's name, for messages. It need not be unique. A temporary has an empty one.
    pub name: String,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// For a launcher, the user's procedure that holds the directive.
    pub name: String,
    pub span: Span,
    pub kind: FunctionKind,
    /// Each is declared at most once: as a parameter, a capture, or by a statement.
    pub vars: Arena<Var>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FunctionKind {
    /// `void symbol(long *frame)`, called by the rewritten host source. Word `k` of the frame is capture `k`.
    /// The symbol is hidden from other shared objects, and the front end makes it unique in the program.
    Launcher {
        symbol: String,
        captures: Vec<Capture>,
        /// The line of the outermost loop of the host around the directive, in its procedure.
        host_loop: Option<u32>,
    },
    /// Host code that runs once for each device, before its first use: `declare` of static data.
    Startup,
    Routine(Routine),
    Kernel(Kernel),
}

/// A procedure that device code calls. Every parameter is passed by value, so a reference is a pointer.
#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    /// The linker symbol of its host version, by which other files know it.
    pub symbol: String,
    pub params: Vec<VarId>,
    pub result: Option<Type>,
    /// The outermost level that its loops may use. `None` for a sequential routine.
    pub level: Option<Level>,
    /// If not, the body is in another file.
    pub is_defined: bool,
}

/// A routine that every device has. Its declaration has this symbol, and no body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Provided {
    #[strum(serialize = "gw_malloc")]
    Malloc,
    #[strum(serialize = "gw_free")]
    Free,
    #[strum(serialize = "gw_fence")]
    Fence,
}

impl Provided {
    pub fn of(function: &Function) -> Option<Self> {
        if let FunctionKind::Routine(routine) = &function.kind { routine.symbol.parse().ok() } else { None }
    }

    /// Of the parameter and of the result, if it has them.
    pub fn types(self) -> (Option<Type>, Option<Type>) {
        match self {
            Self::Malloc => (Some(Type::U64), Some(Type::U8.pointer_to())),
            Self::Free => (Some(Type::U8.pointer_to()), None),
            Self::Fence => (None, None),
        }
    }

    pub fn declare(self, functions: &mut Arena<Function>, span: Span) -> FunctionId {
        let known = functions.iter().find(|(_, function)| Self::of(function) == Some(self)).map(|(id, _)| id);
        known.unwrap_or_else(|| {
            let ((parameter, result), mut function) =
                (self.types(), Function::new(self.to_string(), span, FunctionKind::Startup));
            let params = parameter.map(|ty| function.add_var("", ty, span)).into_iter().collect();
            let kind = FunctionKind::Routine(Routine {
                symbol: self.to_string(),
                params,
                result,
                level: None,
                is_defined: false,
            });
            functions.add(Function { kind, ..function })
        })
    }
}

/// Code that every thread of a launch runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub processor: Processor,
    pub params: Vec<VarId>,
    /// The most threads that a launch gives one gang.
    pub most_threads: u32,
    /// Parameters that point to memory which nothing changes but through them, and between no barriers.
    pub unaliased: Vec<VarId>,
    /// Parameters that point to arrays whose indices and offsets all fit 32 bits.
    pub small: Vec<VarId>,
}

/// One word that the host source hands to a launcher.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub var: VarId,
    pub passing: Passing,
    /// An enclosing `data` construct or a `declare` directive names the variable, so a scalar is not firstprivate,
    /// and `default(none)` is satisfied.
    pub is_declared: bool,
    /// The program does not read the value that the construct leaves in the variable or array. Only the construct
    /// itself may, when it runs again.
    pub is_dead_after: bool,
    /// The host's code after the construct, or its caller, may read that value. Neither flag is set if the front
    /// end cannot tell.
    pub is_read_after: bool,
    /// The language promises that what the construct stores in this array or through this pointer, it reaches by no
    /// other name.
    pub is_unaliased: bool,
    /// It is a reference or an associate name, so the construct may reach it as a member too.
    pub is_alias: bool,
    /// If it is static, the symbol or the name of the global as which a routine would know it.
    pub global: Option<String>,
}

impl Capture {
    /// With nothing more known about the variable.
    pub fn new(var: VarId, passing: Passing) -> Self {
        Self {
            var,
            passing,
            is_declared: false,
            is_dead_after: false,
            is_read_after: false,
            is_unaliased: false,
            is_alias: false,
            global: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Passing {
    /// The word is the value of an integer that is never assigned: a bound, a stride, an argument of a clause.
    Value,
    /// The word is the host address of a user's scalar, pointer or record, or null if that is absent. `var` is that
    /// very variable, and the passes decide whether a compute construct copies, shares or reduces it.
    Address,
    /// The word is the address of a user's array, or null. `var` is that pointer, and is never assigned.
    /// The section is the whole array, if its size is known.
    Array(Option<Section>),
}

impl Function {
    pub fn new(name: impl Into<String>, span: Span, kind: FunctionKind) -> Self {
        Self { name: name.into(), span, kind, vars: Arena::default(), body: Block::new() }
    }

    pub fn add_var(&mut self, name: impl Into<String>, ty: Type, span: Span) -> VarId {
        self.vars.add(Var { name: name.into(), ty, span })
    }

    /// The variable as an expression.
    pub fn read(&self, var: VarId) -> Expr {
        Expr::var(var, self.vars[var].ty.clone())
    }
}
