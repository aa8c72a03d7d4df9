//! Nodes of clang's syntax tree.
#![allow(non_upper_case_globals)]

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Range;

use clang_sys::*;
use gangway_ir::BinaryOp;

use super::{TranslationUnit, Type, main_file_offset, string};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub(super) raw: CXCursor,
    unit: PhantomData<&'a TranslationUnit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Also a member function.
    Function,
    Variable,
    Parameter,
    Field,
    /// A struct, a union or a class.
    Class,
    /// Also `extern "C" {}` and `friend`, which only hold declarations.
    Namespace,
    FunctionTemplate,
    ClassTemplate,
    /// A typedef, an enumeration or a static assertion.
    OtherDeclaration,
    Name,
    Member,
    /// The `.member` of a designated initializer.
    MemberDesignator,
    Subscript,
    Call,
    Parentheses,
    Cast,
    /// A conversion, or a node that libclang does not tell from one.
    Implicit,
    Unary(UnaryOperator),
    Binary(BinaryOp),
    /// With the operator of a compound assignment.
    Assign(Option<BinaryOp>),
    Comma,
    Conditional,
    SizeOf,
    Imaginary,
    String,
    List,
    CompoundLiteral,
    StatementExpression,
    This,
    New,
    Delete,
    NullPointer,
    Lambda,
    /// A variable between a lambda's brackets.
    Capture,
    /// With what a message calls it.
    HostOnly(&'static str),
    OtherExpression,
    Block,
    Declarations,
    If,
    For,
    RangeFor,
    While,
    Do,
    Switch,
    Case,
    Default,
    Label,
    Goto,
    Break,
    Continue,
    Return,
    Empty,
    /// A statement with attributes.
    Attributed,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    /// `++` is `Add`, and `--` is `Sub`.
    Step {
        op: BinaryOp,
        is_postfix: bool,
    },
    Address,
    Dereference,
    Minus,
    BitNot,
    Not,
    Real,
    Imaginary,
    /// `+` and `__extension__`.
    Identity,
}

#[derive(Clone, Copy)]
pub enum Constant {
    /// An unsigned one by its bits.
    Int(i64),
    Float(f64),
}

/// Calls a function of libclang that only reads the node, and takes any kind of node.
macro_rules! ask {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: the node borrows its translation unit, so that is alive and the library is loaded.
        unsafe { $function($($argument),*) }
    };
}
pub(super) use ask;

impl<'a> Cursor<'a> {
    /// # Safety
    /// The cursor's translation unit must live for `'a`.
    pub(super) unsafe fn new(raw: CXCursor) -> Self {
        Self { raw, unit: PhantomData }
    }

    pub(super) fn related(self, raw: CXCursor) -> Option<Self> {
        (ask!(clang_isInvalid(raw.kind)) == 0).then_some(Self { raw, ..self })
    }

    pub fn kind(self) -> Kind {
        match self.raw.kind {
            CXCursor_FunctionDecl
            | CXCursor_CXXMethod
            | CXCursor_Constructor
            | CXCursor_Destructor
            | CXCursor_ConversionFunction => Kind::Function,
            CXCursor_FieldDecl => Kind::Field,
            CXCursor_StructDecl | CXCursor_UnionDecl | CXCursor_ClassDecl => Kind::Class,
            CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_FriendDecl => Kind::Namespace,
            CXCursor_FunctionTemplate => Kind::FunctionTemplate,
            CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization => Kind::ClassTemplate,
            CXCursor_CXXThisExpr => Kind::This,
            CXCursor_CXXNullPtrLiteralExpr => Kind::NullPointer,
            CXCursor_LambdaExpr => Kind::Lambda,
            CXCursor_VariableRef => Kind::Capture,
            CXCursor_CXXForRangeStmt => Kind::RangeFor,
            CXCursor_CXXNewExpr => Kind::New,
            CXCursor_CXXDeleteExpr => Kind::Delete,
            CXCursor_CXXThrowExpr => Kind::HostOnly("throwing an exception"),
            CXCursor_CXXTryStmt => Kind::HostOnly("catching an exception"),
            CXCursor_CXXDynamicCastExpr => Kind::HostOnly("`dynamic_cast`"),
            CXCursor_CXXTypeidExpr => Kind::HostOnly("`typeid`"),
            CXCursor_VarDecl => Kind::Variable,
            CXCursor_ParmDecl => Kind::Parameter,
            CXCursor_DeclRefExpr => Kind::Name,
            CXCursor_MemberRefExpr => Kind::Member,
            CXCursor_MemberRef => Kind::MemberDesignator,
            CXCursor_ArraySubscriptExpr => Kind::Subscript,
            CXCursor_CallExpr => Kind::Call,
            CXCursor_ParenExpr => Kind::Parentheses,
            CXCursor_CStyleCastExpr
            | CXCursor_CXXStaticCastExpr
            | CXCursor_CXXReinterpretCastExpr
            | CXCursor_CXXConstCastExpr
            | CXCursor_CXXFunctionalCastExpr => Kind::Cast,
            CXCursor_UnexposedExpr => Kind::Implicit,
            CXCursor_UnaryOperator => unary_kind(ask!(clang_getCursorUnaryOperatorKind(self.raw))),
            CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator => {
                binary_kind(ask!(clang_getCursorBinaryOperatorKind(self.raw)))
            }
            CXCursor_ConditionalOperator => Kind::Conditional,
            CXCursor_UnaryExpr => Kind::SizeOf,
            CXCursor_ImaginaryLiteral => Kind::Imaginary,
            CXCursor_StringLiteral => Kind::String,
            CXCursor_InitListExpr => Kind::List,
            CXCursor_CompoundLiteralExpr => Kind::CompoundLiteral,
            CXCursor_StmtExpr => Kind::StatementExpression,
            CXCursor_CompoundStmt => Kind::Block,
            CXCursor_DeclStmt => Kind::Declarations,
            CXCursor_IfStmt => Kind::If,
            CXCursor_ForStmt => Kind::For,
            CXCursor_WhileStmt => Kind::While,
            CXCursor_DoStmt => Kind::Do,
            CXCursor_SwitchStmt => Kind::Switch,
            CXCursor_CaseStmt => Kind::Case,
            CXCursor_DefaultStmt => Kind::Default,
            CXCursor_LabelStmt => Kind::Label,
            CXCursor_GotoStmt => Kind::Goto,
            CXCursor_BreakStmt => Kind::Break,
            CXCursor_ContinueStmt => Kind::Continue,
            CXCursor_ReturnStmt => Kind::Return,
            CXCursor_NullStmt => Kind::Empty,
            CXCursor_UnexposedStmt => Kind::Attributed,
            _ if self.is_expression() => Kind::OtherExpression,
            kind if ask!(clang_isDeclaration(kind)) != 0 => Kind::OtherDeclaration,
            _ => Kind::Other,
        }
    }

    pub fn is_expression(self) -> bool {
        ask!(clang_isExpression(self.raw.kind)) != 0
    }

    pub fn is_attribute(self) -> bool {
        ask!(clang_isAttribute(self.raw.kind)) != 0
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn push(child: CXCursor, _: CXCursor, list: CXClientData) -> CXChildVisitResult {
            // SAFETY: `list` is the vector below, which nothing else uses during the visit.
            unsafe { (*list.cast::<Vec<CXCursor>>()).push(child) };
            CXChildVisit_Continue
        }
        let mut list: Vec<CXCursor> = Vec::new();
        ask!(clang_visitChildren(self.raw, push, (&raw mut list).cast()));
        list.into_iter().map(|raw| Self { raw, ..self }).collect()
    }

    /// The children that are expressions.
    pub fn operands(self) -> Vec<Self> {
        self.children().into_iter().filter(|child| child.is_expression()).collect()
    }

    /// Whether the node, or any below it, passes the test.
    pub fn any(self, test: &mut impl FnMut(Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// What an implicit conversion converts.
    pub fn converted(self) -> Option<Self> {
        let [only] = (self.kind() == Kind::Implicit).then(|| self.children())?[..] else { return None };
        let extents = [self, only].map(|node| ask!(clang_getCursorExtent(node.raw)));
        (ask!(clang_equalRanges(extents[0], extents[1])) != 0).then_some(only)
    }

    /// Without parentheses and implicit conversions.
    pub fn stripped(self) -> Self {
        let inner = if self.kind() == Kind::Parentheses { self.operands().pop() } else { self.converted() };
        inner.map_or(self, Self::stripped)
    }

    /// The name of a declaration, or of what the node refers to. For a string, its literal with C's escapes.
    pub fn name(self) -> String {
        string(ask!(clang_getCursorSpelling(self.raw)))
    }

    pub fn symbol(self) -> String {
        string(ask!(clang_Cursor_getMangling(self.raw)))
    }

    /// The bytes of the parsed text that it covers. `None` in a header.
    pub fn range(self) -> Option<Range<usize>> {
        let extent = ask!(clang_getCursorExtent(self.raw));
        Some(main_file_offset(ask!(clang_getRangeStart(extent)))?..main_file_offset(ask!(clang_getRangeEnd(extent)))?)
    }

    /// An array parameter, and an expression of its type, has the type as declared, and not the pointer.
    pub fn ty(self) -> Type<'a> {
        Type::of(ask!(clang_getCursorType(self.raw)), self)
    }

    pub fn result_type(self) -> Type<'a> {
        Type::of(ask!(clang_getCursorResultType(self.raw)), self)
    }

    pub(super) fn enum_type(self) -> Type<'a> {
        Type::of(ask!(clang_getEnumDeclIntegerType(self.raw)), self)
    }

    pub(super) fn with(self, raw: CXCursor) -> Self {
        Self { raw, ..self }
    }

    pub fn referenced(self) -> Option<Self> {
        self.related(ask!(clang_getCursorReferenced(self.raw)))
    }

    pub fn definition(self) -> Option<Self> {
        self.related(ask!(clang_getCursorDefinition(self.raw)))
    }

    /// The same for all declarations of one entity.
    pub fn canonical(self) -> Self {
        self.with(ask!(clang_getCanonicalCursor(self.raw)))
    }

    pub fn initializer(self) -> Option<Self> {
        self.related(ask!(clang_Cursor_getVarDeclInitializer(self.raw)))
    }

    /// For a call, its arguments.
    pub fn parameters(self) -> Vec<Self> {
        let count = u32::try_from(ask!(clang_Cursor_getNumArguments(self.raw))).unwrap_or(0);
        (0..count).map(|index| self.with(ask!(clang_Cursor_getArgument(self.raw, index)))).collect()
    }

    pub fn is_invalid(self) -> bool {
        ask!(clang_isInvalidDeclaration(self.raw)) != 0
    }

    pub fn is_variadic(self) -> bool {
        ask!(clang_Cursor_isVariadic(self.raw)) != 0
    }

    pub fn is_in_system_header(self) -> bool {
        let location = ask!(clang_getCursorLocation(self.raw));
        ask!(clang_Location_isInSystemHeader(location)) != 0
    }

    pub fn has_static_storage(self) -> bool {
        ask!(clang_Cursor_hasVarDeclGlobalStorage(self.raw)) == 1
    }

    pub fn is_thread_local(self) -> bool {
        ask!(clang_getCursorTLSKind(self.raw)) != CXTLS_None
    }

    pub fn is_register(self) -> bool {
        ask!(clang_Cursor_getStorageClass(self.raw)) == CX_SC_Register
    }

    /// Whether other files can name it.
    pub fn is_external(self) -> bool {
        ask!(clang_getCursorLinkage(self.raw)) == CXLinkage_External
    }

    /// Whether it can be named outside one block.
    pub fn has_linkage(self) -> bool {
        ask!(clang_getCursorLinkage(self.raw)) > CXLinkage_NoLinkage
    }

    /// Of a member, in bits.
    pub fn member_offset(self) -> Option<u64> {
        u64::try_from(ask!(clang_Cursor_getOffsetOfField(self.raw))).ok()
    }

    pub fn bit_width(self) -> Option<u32> {
        u32::try_from(ask!(clang_getFieldDeclBitWidth(self.raw))).ok()
    }

    pub(super) fn is_union(self) -> bool {
        self.raw.kind == CXCursor_UnionDecl
    }

    pub(super) fn is_anonymous_record(self) -> bool {
        ask!(clang_Cursor_isAnonymousRecordDecl(self.raw)) != 0
    }

    /// The value of an expression, if clang can fold it. It ignores side effects.
    pub fn evaluate(self) -> Option<Constant> {
        let result = ask!(clang_Cursor_Evaluate(self.raw));
        if result.is_null() {
            return None;
        }
        // SAFETY: the result is not null, is read as its kind says, and is disposed of once.
        unsafe {
            let constant = match clang_EvalResult_getKind(result) {
                CXEval_Int => Some(Constant::Int(clang_EvalResult_getAsLongLong(result))),
                CXEval_Float => Some(Constant::Float(clang_EvalResult_getAsDouble(result))),
                _ => None,
            };
            clang_EvalResult_dispose(result);
            constant
        }
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        ask!(clang_equalCursors(self.raw, other.raw)) != 0
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ask!(clang_hashCursor(self.raw)).hash(state);
    }
}

fn unary_kind(operator: CXUnaryOperatorKind) -> Kind {
    Kind::Unary(match operator {
        CXUnaryOperator_PostInc => UnaryOperator::Step { op: BinaryOp::Add, is_postfix: true },
        CXUnaryOperator_PostDec => UnaryOperator::Step { op: BinaryOp::Sub, is_postfix: true },
        CXUnaryOperator_PreInc => UnaryOperator::Step { op: BinaryOp::Add, is_postfix: false },
        CXUnaryOperator_PreDec => UnaryOperator::Step { op: BinaryOp::Sub, is_postfix: false },
        CXUnaryOperator_AddrOf => UnaryOperator::Address,
        CXUnaryOperator_Deref => UnaryOperator::Dereference,
        CXUnaryOperator_Minus => UnaryOperator::Minus,
        CXUnaryOperator_Not => UnaryOperator::BitNot,
        CXUnaryOperator_LNot => UnaryOperator::Not,
        CXUnaryOperator_Real => UnaryOperator::Real,
        CXUnaryOperator_Imag => UnaryOperator::Imaginary,
        CXUnaryOperator_Plus | CXUnaryOperator_Extension => UnaryOperator::Identity,
        _ => return Kind::OtherExpression,
    })
}

fn binary_kind(operator: CXBinaryOperatorKind) -> Kind {
    let op = match operator {
        CXBinaryOperator_Assign => return Kind::Assign(None),
        CXBinaryOperator_Comma => return Kind::Comma,
        CXBinaryOperator_Mul | CXBinaryOperator_MulAssign => BinaryOp::Mul,
        CXBinaryOperator_Div | CXBinaryOperator_DivAssign => BinaryOp::Div,
        CXBinaryOperator_Rem | CXBinaryOperator_RemAssign => BinaryOp::Rem,
        CXBinaryOperator_Add | CXBinaryOperator_AddAssign => BinaryOp::Add,
        CXBinaryOperator_Sub | CXBinaryOperator_SubAssign => BinaryOp::Sub,
        CXBinaryOperator_Shl | CXBinaryOperator_ShlAssign => BinaryOp::ShiftLeft,
        CXBinaryOperator_Shr | CXBinaryOperator_ShrAssign => BinaryOp::ShiftRight,
        CXBinaryOperator_And | CXBinaryOperator_AndAssign => BinaryOp::BitAnd,
        CXBinaryOperator_Xor | CXBinaryOperator_XorAssign => BinaryOp::BitXor,
        CXBinaryOperator_Or | CXBinaryOperator_OrAssign => BinaryOp::BitOr,
        CXBinaryOperator_LT => BinaryOp::Lt,
        CXBinaryOperator_GT => BinaryOp::Gt,
        CXBinaryOperator_LE => BinaryOp::Le,
        CXBinaryOperator_GE => BinaryOp::Ge,
        CXBinaryOperator_EQ => BinaryOp::Eq,
        CXBinaryOperator_NE => BinaryOp::Ne,
        CXBinaryOperator_LAnd => BinaryOp::And,
        CXBinaryOperator_LOr => BinaryOp::Or,
        _ => return Kind::OtherExpression,
    };
    if operator > CXBinaryOperator_Assign { Kind::Assign(Some(op)) } else { Kind::Binary(op) }
}
