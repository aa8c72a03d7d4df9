//! The functions of a file, wherever C++ puts them: in namespaces, in classes, and in templates' instantiations.

use gangway_directives::Routine;

use super::Program;
use crate::clang::{Cursor, Kind, TranslationUnit, Type};
use crate::lines::Line;
use crate::pragma::Directive;

/// The functions, function templates, variables and members below a scope. Of a system header, only what is in no class.
pub fn declarations(scope: Cursor) -> Vec<Cursor> {
    let mut found = Vec::new();
    for node in scope.children() {
        match node.kind() {
            Kind::Function | Kind::FunctionTemplate | Kind::Variable | Kind::Field => found.push(node),
            Kind::Class | Kind::ClassTemplate if node.range().is_none() => {}
            Kind::Class | Kind::ClassTemplate | Kind::Namespace => found.extend(declarations(node)),
            _ => {}
        }
    }
    found
}

/// The function, or the `operator()` of a variable that holds a lambda.
pub fn callable(declaration: Cursor) -> Option<Cursor> {
    match declaration.kind() {
        Kind::Function => Some(declaration),
        Kind::Variable => declaration.ty().tag().filter(|class| class.is_closure())?.call_operator(),
        _ => None,
    }
}

impl<'a> Program<'a> {
    pub(super) fn find_definitions(&mut self, parsed: &'a TranslationUnit) {
        let is_template = |node: Cursor| matches!(node.kind(), Kind::FunctionTemplate | Kind::ClassTemplate);
        let is_dependent =
            |node: Cursor| is_template(node) || node.ancestors().any(is_template) || self.is_in_template(node);
        let has_code = |node: &Cursor| match node.kind() {
            Kind::Function => node.definition() == Some(*node),
            _ => self.has_directives(*node),
        };
        let mut definitions: Vec<Cursor> =
            self.written.iter().copied().filter(has_code).filter(|node| !is_dependent(*node)).collect();
        if self.is_cxx
            && self.written.iter().any(|node| self.has_directives(*node) && has_templates(*node, is_dependent(*node)))
        {
            for function in parsed.users(Some(c"__gangway")) {
                let is_plain_lambda =
                    function.parent().is_some_and(Cursor::is_closure) && function.template_arguments().is_empty();
                let is_new = function.template().is_some() && !is_plain_lambda && !definitions.contains(&function);
                definitions.extend((is_new && !function.ancestors().any(is_template)).then_some(function));
            }
        }
        self.definitions = definitions;
    }

    /// A friend that a class template defines belongs to the namespace, but is a template all the same.
    fn is_in_template(&self, node: Cursor) -> bool {
        node.lexical_parent().is_some_and(|parent| parent.kind() == Kind::ClassTemplate)
    }

    /// The instance of a constructor template that makes a `class` from nothing.
    pub fn templated_default_constructor(&self, class: Type<'a>) -> Option<Cursor<'a>> {
        let is_own = |it: &Cursor<'a>| it.is_constructor() && it.parent() == class.tag().and_then(Cursor::definition);
        self.parsed
            .users(None)
            .into_iter()
            .filter(is_own)
            .find(|it| self.is_instance(*it) && it.parameters().is_empty())
    }

    /// Whether its code is a template's.
    pub fn is_instance(&self, function: Cursor<'a>) -> bool {
        function.kind() == Kind::Function && function.template().is_some() && !self.written.contains(&function)
    }

    /// The code that an instance was made from.
    pub fn pattern(&self, instance: Cursor) -> Option<Cursor<'a>> {
        self.path_to(instance)
            .into_iter()
            .rfind(|node| matches!(node.kind(), Kind::Function | Kind::FunctionTemplate | Kind::Lambda))
    }

    /// The smallest node of this kind around the declaration's name.
    pub fn innermost(&self, declaration: Cursor, kind: Kind) -> Option<Cursor<'a>> {
        self.path_to(declaration).into_iter().rfind(|node| node.kind() == kind)
    }

    pub fn is_in_compute(&self, declaration: Cursor) -> bool {
        let mut sites = self.path_to(declaration).into_iter().filter_map(|node| self.site(node));
        sites.any(|site| site.directive.name.compute_kind().is_some())
    }

    /// The nodes around the declaration's name as they are written, outermost first.
    fn path_to(&self, declaration: Cursor) -> Vec<Cursor<'a>> {
        let at = declaration.range().map(|_| declaration.position() as usize);
        let holds_it = |node: &Cursor| node.range().zip(at).is_some_and(|(range, at)| range.contains(&at));
        let outermost = self.written.iter().copied().find(holds_it);
        std::iter::successors(outermost, |node| node.children().into_iter().rfind(holds_it)).collect()
    }

    /// The `routine` directive that is about the function.
    pub fn routine_of(&self, function: Cursor<'a>) -> Option<&'a Routine> {
        if self.routines.is_empty() {
            return None;
        }
        let holder = match function.parent().filter(|class| class.is_closure()) {
            Some(class) => *self.path_to(class).first().filter(|it| it.kind() == Kind::Variable)?,
            None => function,
        };
        self.routines.get(&self.routine_key(holder)).or_else(|| self.routines.get(&holder.name())).copied()
    }

    pub(super) fn routine_key(&self, function: Cursor<'a>) -> String {
        let pattern =
            std::iter::successors(Some(function), |it| it.template().filter(|template| template != it)).last();
        match pattern.filter(|_| self.is_cxx) {
            Some(pattern) => format!("{}@{}", function.name(), pattern.canonical().position()),
            None => function.name(),
        }
    }

    /// Each directive that stands in a function, with its line.
    pub fn directives(&self) -> impl Iterator<Item = (&'a Directive, &'a Line<'a>)> {
        let local = self.reading.markers.iter().filter(|(_, number)| !self.reading.at_file_scope.contains(number));
        local.map(|&(_, number)| (&self.pragmas[number].directive, &self.lines[self.pragmas[number].line]))
    }
}

fn has_templates(node: Cursor, is_dependent: bool) -> bool {
    is_dependent || node.any(&mut |node| node.kind() == Kind::Lambda)
}
