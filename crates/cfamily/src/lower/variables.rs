//! Names: the variables that device code declares, those that a launcher captures, and globals.

use gangway_directives::Lowered;
use gangway_ir::{Capture, Expr, GlobalStorage, Passing, Section, Stmt, StmtKind, Type};

use super::Lowerer;
use super::constructs::Surroundings;
use super::operand::Operand;
use super::types::{CType, narrowed, written_sizes};
use crate::clang::{Cursor, Kind, Shape, UnaryOperator};
use crate::cxx::closure;
use crate::host::Frame;
use crate::lines::tokens;

/// What a launcher has taken from the host so far.
pub struct Captures<'l, 'a> {
    pub around: &'l Surroundings<'a>,
    pub frame: Frame,
    pub list: Vec<Capture>,
    /// The words that an earlier instantiation of the template has asked for, and this one has not.
    pub spare: Vec<usize>,
    /// The declaration of each variable that came in.
    pub variables: Vec<(Cursor<'a>, Operand)>,
    /// The launcher is a compute construct that is done when it returns.
    pub is_synchronous_compute: bool,
}

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn variable(&mut self, name: Cursor<'a>) -> Lowered<Operand> {
        let Some(declaration) = name.referenced() else { return self.refuse_node(name) };
        self.named(declaration, Some(name))
    }

    /// `mention` is how the code at hand writes it.
    pub(super) fn named(&mut self, declaration: Cursor<'a>, mention: Option<Cursor<'a>>) -> Lowered<Operand> {
        if declaration.is_invalid() {
            return Err(self.unit.program.blame(self.span).into());
        }
        if declaration.kind() == Kind::Function {
            return self.refuse(format!("a pointer to the function `{}`", declaration.name()));
        }
        if let Some(known) = self.known(declaration.canonical()) {
            return Ok(known.clone());
        }
        if let Some(captured) = self.captured(declaration)? {
            return Ok(captured);
        }
        // A lambda that captures nothing has nothing to copy.
        let declared = declaration.ty().referent();
        if self.captures.is_none()
            && declared.tag().is_some_and(|class| class.is_closure() && declared.members().is_empty())
        {
            let ty = self.unit.object_type(declared);
            return self.local("", ty, None);
        }
        let operand = self.capture_variable(declaration, mention)?;
        self.captures
            .iter_mut()
            .for_each(|captures| captures.variables.push((declaration.canonical(), operand.clone())));
        Ok(operand)
    }

    /// What a canonical declaration stands for here, if it has been met.
    pub(super) fn known(&self, declaration: Cursor<'a>) -> Option<&Operand> {
        let mut captured = self.captures.iter().flat_map(|captures| &captures.variables);
        self.bindings
            .get(&declaration)
            .or_else(|| captured.find(|(known, _)| *known == declaration).map(|(_, known)| known))
    }

    pub(super) fn declaration(&mut self, declaration: Cursor<'a>) -> Lowered<()> {
        if declaration.has_static_storage() {
            let global = self.global(declaration)?;
            self.bindings.insert(declaration.canonical(), global);
            return Ok(());
        }
        let ty = self.declared_type(declaration)?;
        let object = self.local(&declaration.name(), ty, None)?;
        // The name is bound first, since its initializer may use it.
        self.bindings.insert(declaration.canonical(), object.clone());
        self.check_destructor(declaration.ty())?;
        declaration.initializer().map_or(Ok(()), |value| self.construct(&object, value, declaration.ty()))
    }

    /// Declares a variable or an array.
    pub(super) fn local(&mut self, name: &str, ty: CType, initializer: Option<Cursor<'a>>) -> Lowered<Operand> {
        let var = self.function.add_var(name, ty.clone().decayed().leaf(), self.span);
        match (&ty, ty.count()) {
            (CType::Array(..), Some(count)) => {
                self.arrays.insert(var);
                self.block.push(Stmt::allocate(var, count, self.span));
            }
            (CType::Array(..), None) => return self.refuse("an array whose length is part of a typedef"),
            (CType::Opaque { .. }, _) => return self.refuse_type(&ty),
            _ => self.emit(StmtKind::Declare { var, value: None }),
        }
        let object = Operand::new(self.function.read(var), ty);
        initializer.map_or(Ok(()), |value| self.initialize(&object, value))?;
        Ok(object)
    }

    pub(super) fn global(&mut self, declaration: Cursor<'a>) -> Lowered<Operand> {
        if let Some(known) = self.unit.globals.get(&declaration.canonical()) {
            return Ok(known.clone());
        }
        let definition = declaration.definition().unwrap_or(declaration);
        let (name, ty) = (definition.name(), self.unit.object_type(definition.ty()));
        let is_table = definition.ty().is_const() && !matches!(self.function.kind, gangway_ir::FunctionKind::Startup);
        let table = definition.initializer().filter(|_| is_table).and_then(|value| self.constant_table(&ty, value));
        if let Some(value) = self.compile_time_value(definition).filter(|_| table.is_none() && is_table) {
            let copy = self.local(&name, ty, None)?;
            return self.construct(&copy, value, definition.ty()).map(|()| copy);
        }
        let storage = match table {
            _ if definition.ty().is_reference() => {
                return self.refuse(format!("the reference `{name}`, which is no parameter,"));
            }
            Some(literals) => GlobalStorage::Constant(literals),
            None if !definition.has_static_storage() => return self.refuse(format!("`{name}`")),
            None if definition.is_thread_local() => return self.refuse(format!("the thread-local variable `{name}`")),
            None if definition.is_external() => GlobalStorage::Symbol(definition.symbol()),
            None if definition.has_linkage() && !self.unit.is_offering => {
                GlobalStorage::Symbol(self.unit.host.export(&if self.unit.program.is_cxx {
                    definition.symbol()
                } else {
                    name.clone()
                }))
            }
            None => return self.refuse(format!("the `static` local variable `{name}`")),
        };
        let operand = self.add_global(name, ty, storage);
        self.unit.globals.insert(declaration.canonical(), operand.clone());
        Ok(operand)
    }

    /// The initializer of a `constexpr` variable, which the host may not store at all.
    fn compile_time_value(&self, variable: Cursor<'a>) -> Option<Cursor<'a>> {
        let mut head = tokens(variable.text_between(variable.extent()[0], variable.position()));
        variable.initializer().filter(|_| self.unit.program.is_cxx && head.any(|word| word == b"constexpr"))
    }

    /// Adds a word, which the host computes as `text`.
    pub(super) fn capture(&mut self, name: &str, ty: Type, passing: Passing, is_declared: bool, text: String) -> Expr {
        let var = self.function.add_var(name, ty, self.span);
        if let Some(captures) = &mut self.captures {
            let capture = Capture { is_declared, ..Capture::new(var, passing) };
            match captures.spare.iter().position(|&word| captures.frame.words[word] == text) {
                Some(at) => captures.list[captures.spare.remove(at)] = capture,
                None => {
                    captures.list.push(capture);
                    captures.frame.words.push(text);
                }
            }
        }
        self.function.read(var)
    }

    pub(super) fn capture_value(&mut self, text: String) -> Expr {
        self.capture("", Type::I64, Passing::Value, false, text)
    }

    fn capture_variable(&mut self, declaration: Cursor<'a>, mention: Option<Cursor<'a>>) -> Lowered<Operand> {
        let (is_cxx, declared) = (self.unit.program.is_cxx, declaration.ty().referent());
        let Some(around) = self.captures.as_ref().map(|captures| captures.around) else {
            return self.global(declaration);
        };
        let name = declaration.name();
        let text = around.device_addresses.iter().rfind(|address| address.is_all_of(declaration));
        let qualified = mention.filter(|_| is_cxx && declaration.has_static_storage());
        let written = qualified.map_or(name.clone(), |it| String::from_utf8_lossy(it.text()).replace('\n', " "));
        let text = text.map_or(written, |address| address.object(&name));
        self.drop_register(declaration);
        if let Some(ty) = narrowed(declared) {
            return self.capture_narrowed(declaration, ty);
        }
        let mut ty = self.unit.object_type(declared);
        let is_by_value = declaration.kind() == Kind::Parameter && !declaration.ty().is_reference();
        if let (true, CType::Array(element, extent)) = (is_by_value, &mut ty) {
            let size = || stable_size(around.function, declaration).and_then(Cursor::range);
            let size = || size().map(|range| String::from_utf8_lossy(self.unit.program.text(range)).into_owned());
            *extent = extent.clone().or_else(|| size().map(|text| self.capture_value(text)));
            if extent.is_none() || is_changed_in(around.function, declaration) {
                ty = CType::Pointer(element.clone());
            }
        }
        self.measure(&mut ty, declared, &name);
        let is_declared = around.naming(declaration.canonical()).next().is_some();
        let (passing, text) = match ty.is_array() {
            // The text must hold for every instantiation of a template, where this may be no array.
            true => (
                Passing::Array(ty.count().map(|count| Section::contiguous(Expr::i64(0), count))),
                if is_cxx && !is_by_value { format!("&{text}") } else { text },
            ),
            false if is_cxx && declared.tag().is_some() => (Passing::Address, format!("__builtin_addressof({text})")),
            false => (Passing::Address, format!("&{text}")),
        };
        let text = if is_cxx && closure::is_pack(declaration) { closure::pack_address(declaration) } else { text };
        let expr = self.capture(&name, ty.clone().decayed().leaf(), passing, is_declared, text);
        if ty.is_array() && declaration.kind() == Kind::Variable && !declaration.ty().is_reference() {
            self.arrays.extend(expr.as_var());
        }
        Ok(Operand::new(expr, ty))
    }

    /// Has the host work out the variable extents in `ty`, which is the type of the expression `path`.
    fn measure(&mut self, ty: &mut CType, written: crate::clang::Type<'a>, path: &str) {
        let (Shape::Pointer(next) | Shape::Array(next, _) | Shape::VariableArray(next)) = written.shape() else {
            return;
        };
        if let (CType::Array(_, extent @ None), Shape::VariableArray(_)) = (&mut *ty, written.shape()) {
            *extent = Some(self.capture_value(format!("sizeof {path}[0] ? sizeof {path} / sizeof {path}[0] : 0")));
        }
        if let CType::Pointer(inner) | CType::Array(inner, _) = ty {
            self.measure(inner, next, &format!("{path}[0]"));
        }
    }

    /// The construct works on a `double` that the host copies to and from the `long double`.
    fn capture_narrowed(&mut self, declaration: Cursor<'a>, ty: Type) -> Lowered<Operand> {
        let name = declaration.name();
        let Some(Captures { frame, is_synchronous_compute: true, .. }) = &mut self.captures else {
            return self.refuse(format!("the `long double` scalar `{name}`, in a data directive or with `async`,"));
        };
        let (copy, narrow) =
            (format!("{}_{name}", frame.symbol), if ty.is_float() { "double" } else { "double _Complex" });
        let is_new = !frame.before.contains(&format!(" {copy} = "));
        frame.before.extend(is_new.then(|| format!("{narrow} {copy} = {name}; ")));
        if is_new && !declaration.ty().referent().is_const() {
            frame.after += &format!("if ({copy} != ({narrow}) {name}) {name} = {copy}; ");
        }
        self.warn_of_narrowing();
        Ok(Operand::plain(self.capture(&name, ty, Passing::Address, false, format!("&{copy}"))))
    }

    /// A `register` variable has no address, so the host source loses the keyword.
    fn drop_register(&mut self, declaration: Cursor<'a>) {
        let program = self.unit.program;
        let Some(range) = declaration.range().filter(|_| declaration.is_register()) else { return };
        let before = program.text(0..range.end);
        if let Some(keyword) = tokens(before).filter(|token| *token == b"register").last() {
            let start = program.source_offset(keyword.as_ptr().addr() - before.as_ptr().addr());
            self.unit.host.replace(start..start + "register".len(), "");
        }
    }
}

/// Whether the function does more with the variable than read it.
fn is_changed_in(function: Cursor, variable: Cursor) -> bool {
    function.any(&mut |node| {
        let changes =
            matches!(node.kind(), Kind::Assign(_) | Kind::Unary(UnaryOperator::Step { .. } | UnaryOperator::Address));
        changes && node.operands().first().is_some_and(|place| names(place.stripped(), variable))
    })
}

fn names(node: Cursor, variable: Cursor) -> bool {
    node.kind() == Kind::Name && node.referenced().map(Cursor::canonical) == Some(variable.canonical())
}

/// The `n` of a parameter `a[n]`, if it means the same everywhere in the function.
fn stable_size<'a>(function: Cursor<'a>, parameter: Cursor<'a>) -> Option<Cursor<'a>> {
    let Shape::VariableArray(_) = parameter.ty().shape() else { return None };
    let size = *written_sizes(parameter).first()?;
    let is_hidden = |name: String| function.any(&mut |node| node.kind() == Kind::Variable && node.name() == name);
    let varies = size.any(&mut |node| match (node.kind(), node.referenced()) {
        (Kind::Name, Some(used)) if used.kind() == Kind::Parameter => {
            is_changed_in(function, used) || is_hidden(used.name())
        }
        (Kind::Name, _) => node.evaluate().is_none() || is_hidden(node.name()),
        (kind, _) => matches!(kind, Kind::Call | Kind::Assign(_) | Kind::Member | Kind::Subscript | Kind::Unary(_)),
    });
    (!varies).then_some(size)
}
