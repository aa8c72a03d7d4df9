//! What only C++ asks of nodes and types.
#![allow(non_upper_case_globals)]

use std::ptr;

use clang_sys::*;

use super::cursor::ask;
use super::{Cursor, Kind, Shape, TranslationUnit, Type};

/// Where a node stands in any file, for comparing two nodes of one file.
pub type Position = u32;

pub enum TemplateArgument<'a> {
    Type(Type<'a>),
    /// Its bits, with no sign.
    Integer(u64),
    /// A pack, a template or an address.
    Other,
}

impl<'a> Cursor<'a> {
    /// The namespace, class or function that a declaration belongs to.
    pub fn parent(self) -> Option<Self> {
        self.related(ask!(clang_getCursorSemanticParent(self.raw)))
    }

    /// Where it is written.
    pub fn lexical_parent(self) -> Option<Self> {
        self.related(ask!(clang_getCursorLexicalParent(self.raw)))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// What it was instantiated from, or specializes.
    pub fn template(self) -> Option<Self> {
        self.related(ask!(clang_getSpecializedCursorTemplate(self.raw)))
    }

    /// Those of a function's own template.
    pub fn template_arguments(self) -> Vec<TemplateArgument<'a>> {
        // libclang answers for a method too, but only if the cursor calls it a function.
        let raw = CXCursor { kind: CXCursor_FunctionDecl, ..self.raw };
        let count = u32::try_from(ask!(clang_Cursor_getNumTemplateArguments(raw))).unwrap_or(0);
        let argument = |index| match ask!(clang_Cursor_getTemplateArgumentKind(raw, index)) {
            CXTemplateArgumentKind_Type => {
                TemplateArgument::Type(Type::of(ask!(clang_Cursor_getTemplateArgumentType(raw, index)), self))
            }
            CXTemplateArgumentKind_Integral => {
                TemplateArgument::Integer(ask!(clang_Cursor_getTemplateArgumentUnsignedValue(raw, index)))
            }
            _ => TemplateArgument::Other,
        };
        (0..count).map(argument).collect()
    }

    pub fn is_template_parameter(self) -> bool {
        matches!(self.raw.kind, CXCursor_TemplateTypeParameter..=CXCursor_TemplateTemplateParameter)
    }

    /// Whether it is anywhere in `std`.
    pub fn is_standard(self) -> bool {
        self.ancestors().any(|around| around.kind() == Kind::Namespace && around.name() == "std")
    }

    /// Whether it is a member function with a `this`.
    pub fn has_this(self) -> bool {
        let is_member = matches!(
            self.raw.kind,
            CXCursor_CXXMethod | CXCursor_Constructor | CXCursor_Destructor | CXCursor_ConversionFunction
        );
        is_member && ask!(clang_CXXMethod_isStatic(self.raw)) == 0
    }

    pub fn is_constructor(self) -> bool {
        self.raw.kind == CXCursor_Constructor
    }

    pub fn is_destructor(self) -> bool {
        self.raw.kind == CXCursor_Destructor
    }

    pub fn is_default_constructor(self) -> bool {
        ask!(clang_CXXConstructor_isDefaultConstructor(self.raw)) != 0
    }

    /// A copy or move constructor.
    pub fn is_copier(self) -> bool {
        ask!(clang_CXXConstructor_isCopyConstructor(self.raw)) | ask!(clang_CXXConstructor_isMoveConstructor(self.raw))
            != 0
    }

    /// A copy or move assignment.
    pub fn is_assigner(self) -> bool {
        ask!(clang_CXXMethod_isCopyAssignmentOperator(self.raw))
            | ask!(clang_CXXMethod_isMoveAssignmentOperator(self.raw))
            != 0
    }

    /// Whether the compiler writes its body.
    pub fn is_defaulted(self) -> bool {
        ask!(clang_CXXMethod_isDefaulted(self.definition().unwrap_or(self).raw)) != 0
    }

    pub fn is_deleted(self) -> bool {
        ask!(clang_CXXMethod_isDeleted(self.raw)) != 0
    }

    pub fn is_virtual(self) -> bool {
        ask!(clang_CXXMethod_isVirtual(self.raw)) != 0
    }

    pub fn is_final(self) -> bool {
        self.children().iter().any(|child| child.raw.kind == CXCursor_CXXFinalAttr)
    }

    pub fn is_inline(self) -> bool {
        ask!(clang_Cursor_isFunctionInlined(self.raw)) != 0
    }

    /// Whether it is a call that goes through the table of virtual functions.
    pub fn is_dynamic_call(self) -> bool {
        ask!(clang_Cursor_isDynamicCall(self.raw)) != 0
    }

    /// Whether it is the class of a lambda.
    pub fn is_closure(self) -> bool {
        self.kind() == Kind::Class && self.name().starts_with("(lambda")
    }

    /// A closure's `operator()`, or for a generic lambda its template.
    pub fn call_operator(self) -> Option<Self> {
        self.children().into_iter().find(|member| member.name() == "operator()")
    }

    /// Of the name, for a declaration.
    pub fn position(self) -> Position {
        file_position(ask!(clang_getCursorLocation(self.raw))).1
    }

    /// Where it starts and ends.
    pub fn extent(self) -> [Position; 2] {
        let extent = ask!(clang_getCursorExtent(self.raw));
        [ask!(clang_getRangeStart(extent)), ask!(clang_getRangeEnd(extent))].map(|end| file_position(end).1)
    }

    /// A part of the file that it stands in, be that a header. Empty if the compiler made the node up.
    pub fn text_between(self, start: Position, end: Position) -> &'a [u8] {
        let (file, _) = file_position(ask!(clang_getRangeStart(clang_getCursorExtent(self.raw))));
        let mut length = 0;
        if file.is_null() {
            return &[];
        }
        let bytes = ask!(clang_getFileContents(clang_Cursor_getTranslationUnit(self.raw), file, &mut length));
        if bytes.is_null() {
            return &[];
        }
        // SAFETY: the unit keeps the `length` bytes of each of its files, unchanged, for as long as it lives.
        let whole: &[u8] = unsafe { std::slice::from_raw_parts(bytes.cast(), length) };
        whole.get(start as usize..(end as usize).min(length)).unwrap_or_default()
    }

    pub fn text(self) -> &'a [u8] {
        let [start, end] = self.extent();
        self.text_between(start, end)
    }
}

fn file_position(location: CXSourceLocation) -> (CXFile, Position) {
    let (mut file, mut offset) = (ptr::null_mut(), 0);
    ask!(clang_getExpansionLocation(location, &mut file, ptr::null_mut(), ptr::null_mut(), &mut offset));
    (file, offset)
}

type Visit = unsafe extern "C" fn(CXType, CXFieldVisitor, CXClientData) -> u32;

thread_local! {
    static VISIT_METHODS: Option<(libloading::Library, Visit)> = find_visit_methods();
}

/// It is newer than `clang-sys`.
fn find_visit_methods() -> Option<(libloading::Library, Visit)> {
    // SAFETY: the library is loaded already, so no code of it runs. The function has this type wherever it exists.
    unsafe {
        let library = libloading::Library::new(get_library()?.path()).ok()?;
        let function = *library.get::<Visit>(b"clang_visitCXXMethods").ok()?;
        Some((library, function))
    }
}

impl<'a> Type<'a> {
    /// For a reference, what it refers to.
    pub fn referent(self) -> Self {
        if let Shape::Reference(referent) = self.shape() { referent } else { self }
    }

    pub fn is_reference(self) -> bool {
        matches!(self.raw.kind, CXType_LValueReference | CXType_RValueReference)
    }

    pub fn is_rvalue_reference(self) -> bool {
        self.raw.kind == CXType_RValueReference
    }

    pub fn unqualified(self) -> Self {
        Self::of(ask!(clang_getUnqualifiedType(self.raw)), self.origin)
    }

    pub fn is_same(self, other: Self) -> bool {
        ask!(clang_equalTypes(self.unqualified().raw, other.unqualified().raw)) != 0
    }

    /// The declaration of a class or an enumeration.
    pub fn tag(self) -> Option<Cursor<'a>> {
        matches!(self.raw.kind, CXType_Record | CXType_Enum).then(|| self.declaration())
    }

    /// `vector`, for `std::vector<int>`.
    pub fn standard_name(self) -> Option<String> {
        self.tag().filter(|declaration| declaration.is_standard()).map(Cursor::name)
    }

    /// Of a class template's instance, with packs spread out. `None` for an argument that is no type.
    pub fn template_arguments(self) -> Vec<Option<Self>> {
        let count = u32::try_from(ask!(clang_Type_getNumTemplateArguments(self.raw))).unwrap_or(0);
        let argument = |index| Self::of(ask!(clang_Type_getTemplateArgumentAsType(self.raw, index)), self.origin);
        (0..count).map(|index| Some(argument(index)).filter(|ty| ty.raw.kind != CXType_Invalid)).collect()
    }

    /// The direct bases with their offsets in bytes, which a virtual one does not have.
    pub fn bases(self) -> Vec<(Self, Option<u64>)> {
        let offset = |base: Cursor| {
            let is_fixed = ask!(clang_isVirtualBase(base.raw)) == 0;
            let bits = is_fixed.then(|| ask!(clang_getOffsetOfBase(self.declaration().raw, base.raw)))?;
            u64::try_from(bits).ok().map(|bits| bits / 8)
        };
        let bases = self.visited(|visit, list| ask!(clang_visitCXXBaseClasses(self.raw, visit, list)));
        bases.into_iter().map(|base| (base.ty(), offset(base))).collect()
    }

    /// The member functions that are no templates. Before version 21, libclang shows only an instance's template.
    pub fn methods(self) -> Vec<Cursor<'a>> {
        let Some(visit_methods) = VISIT_METHODS.with(|found| found.as_ref().map(|(_, function)| *function)) else {
            let own = Some(self.declaration().children()).filter(|members| members.iter().any(|it| it.has_this()));
            let members = own.or_else(|| Some(self.declaration().template()?.children())).unwrap_or_default();
            return members.into_iter().filter(|member| member.kind() == Kind::Function).collect();
        };
        self.visited(|visit, list| ask!(visit_methods(self.raw, visit, list)))
    }
}

impl TranslationUnit {
    /// The functions that refer to `name`, or to anything, with the instances of templates, which no walk of the tree shows.
    pub fn users(&self, name: Option<&'static std::ffi::CStr>) -> Vec<Cursor<'_>> {
        struct Search(Option<&'static std::ffi::CStr>, Vec<CXCursor>);
        extern "C" fn note(search: CXClientData, reference: *const CXIdxEntityRefInfo) {
            // SAFETY: `search` is the value below, and libclang's records last for this call. Null is tested for.
            unsafe {
                let (Search(wanted, found), reference) = (&mut *search.cast::<Search>(), &*reference);
                let name = reference.referencedEntity.as_ref().map_or(ptr::null(), |entity| entity.name);
                if wanted.is_none_or(|wanted| !name.is_null() && std::ffi::CStr::from_ptr(name) == wanted) {
                    found.extend(reference.container.as_ref().map(|container| container.cursor));
                }
            }
        }
        let mut search = Search(name, Vec::new());
        let mut callbacks = IndexerCallbacks { indexEntityReference: Some(note), ..Default::default() };
        let options = CXIndexOptIndexImplicitTemplateInstantiations | CXIndexOptIndexFunctionLocalSymbols;
        // SAFETY: the unit and its index are alive, and the search and the callbacks outlive the call.
        unsafe {
            let (action, size) = (clang_IndexAction_create(self.index), size_of::<IndexerCallbacks>() as u32);
            clang_indexTranslationUnit(action, (&raw mut search).cast(), &mut callbacks, size, options, self.raw);
            clang_IndexAction_dispose(action);
        }
        search.1.into_iter().map(|raw| self.root().with(raw)).collect()
    }
}
