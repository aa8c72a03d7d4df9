//! What the host's code may do with a variable that a compute construct uses.

use crate::clang::{Cursor, Kind, Shape, Type, UnaryOperator};
use crate::program::Program;

/// One automatic variable, seen from one construct.
pub struct Fate<'p, 'a> {
    program: &'p Program<'a>,
    variable: Cursor<'a>,
    /// From the function down to the construct's statement.
    path: Vec<Cursor<'a>>,
}

/// What a piece of code does with the value that the variable has at its start.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    MayRead,
    Replaces,
    MayKeep,
}

impl<'p, 'a> Fate<'p, 'a> {
    /// `None` if the variable outlives the function, or if jumps hide the order of its statements.
    pub fn of(program: &'p Program<'a>, function: Cursor<'a>, body: Cursor<'a>, variable: Cursor<'a>) -> Option<Self> {
        let start = body.range()?.start;
        let holds_construct = |node: &Cursor| node.range().is_some_and(|range| range.contains(&start));
        let below = |node: &Cursor<'a>| node.children().into_iter().find(holds_construct);
        let outside = |node: &Cursor| node.range().is_some_and(|range| range.start < start);
        let path: Vec<Cursor> = std::iter::successors(Some(function), below).take_while(outside).collect();
        let is_own =
            !variable.has_static_storage() && !variable.ty().is_reference() && variable.parent() == Some(function);
        // A `cleanup` function, and a class's methods, see it with no mention of its name.
        let is_watched = variable.children().iter().any(|child| child.is_attribute())
            || program.is_cxx && element_type(variable.ty()).tag().is_some();
        let is_plain = is_own && !is_watched && !function.any(&mut |node| node.kind() == Kind::Label);
        is_plain.then_some(Self { program, variable: variable.canonical(), path })
    }

    /// Whether nothing can read what the construct leaves in it.
    pub fn is_dead_after(&self) -> bool {
        let is_pointer = self.variable.kind() == Kind::Parameter && is_array(self.variable);
        if is_pointer || self.is_in_data_clause() || self.escapes(false) {
            return false;
        }
        for pair in self.path.windows(2).rev() {
            let (outer, children) = (pair[0], pair[0].children());
            let at = children.iter().position(|child| child.range() == pair[1].range()).unwrap_or(0);
            match outer.kind() {
                Kind::Block => match self.sequence(&children[at + 1..]) {
                    Flow::MayRead => return false,
                    Flow::Replaces => return true,
                    Flow::MayKeep if children.iter().any(|child| self.is_declared_by(*child)) => return true,
                    Flow::MayKeep => {}
                },
                Kind::For | Kind::While | Kind::Do if self.reads_any(&children) => return false,
                Kind::For | Kind::While | Kind::Do | Kind::If | Kind::Switch | Kind::Case | Kind::Default => {}
                Kind::Function => return true,
                _ => return false,
            }
        }
        false
    }

    /// Whether it is an array or a `restrict` pointer, and no other pointer can come from it.
    pub fn is_unaliased(&self) -> bool {
        match self.variable.ty().shape() {
            Shape::Pointer(_) => self.variable.ty().is_restrict() && !self.escapes(true),
            _ => self.variable.kind() == Kind::Variable && is_array(self.variable) && !self.escapes(false),
        }
    }

    fn is_named_by(&self, node: Cursor) -> bool {
        node.kind() == Kind::Name && node.referenced().map(Cursor::canonical) == Some(self.variable)
    }

    fn is_declared_by(&self, statement: Cursor) -> bool {
        let declares = |declaration: &Cursor| declaration.range() == self.variable.range();
        statement.kind() == Kind::Declarations && statement.children().iter().any(declares)
    }

    /// The device then has a copy, which a store of the host's does not replace.
    fn is_in_data_clause(&self) -> bool {
        self.path[0].any(&mut |node| {
            let site = self.program.site(node);
            site.is_some_and(|site| site.directive.data.iter().any(|data| site.root(&data.var) == Some(self.variable)))
        })
    }

    fn reads_any(&self, nodes: &[Cursor<'a>]) -> bool {
        nodes.iter().any(|node| self.flow(*node) == Flow::MayRead)
    }

    fn flow(&self, node: Cursor<'a>) -> Flow {
        let children = node.children();
        let init = (node.kind() == Kind::For).then(|| self.program.for_loop(node)?.init).flatten();
        match (node.kind(), &children[..]) {
            _ if self.is_named_by(node) => Flow::MayRead,
            (Kind::Assign(None), &[place, value]) if self.is_named_by(place) && !self.reads_any(&[value]) => {
                Flow::Replaces
            }
            (Kind::Block | Kind::Comma, _) => self.sequence(&children),
            _ if init.is_some_and(|init| self.flow(init) == Flow::Replaces) => Flow::Replaces,
            _ if self.reads_any(&children) => Flow::MayRead,
            _ => Flow::MayKeep,
        }
    }

    fn sequence(&self, statements: &[Cursor<'a>]) -> Flow {
        let (mut is_replaced, mut may_skip) = (false, false);
        for &statement in statements {
            if statement.any(&mut |node| matches!(node.kind(), Kind::Case | Kind::Default)) {
                (is_replaced, may_skip) = (false, true);
            }
            match self.flow(statement) {
                _ if is_replaced => {}
                Flow::MayRead => return Flow::MayRead,
                Flow::Replaces => is_replaced = true,
                Flow::MayKeep => {
                    may_skip |= statement.any(&mut |node| matches!(node.kind(), Kind::Break | Kind::Continue))
                }
            }
        }
        if is_replaced && !may_skip { Flow::Replaces } else { Flow::MayKeep }
    }

    /// Whether a pointer into the variable, or into what it points to, may be made by the time the construct ends.
    fn escapes(&self, is_about_target: bool) -> bool {
        let repeats = |node: &&Cursor| !matches!(node.kind(), Kind::Function | Kind::Block | Kind::If);
        let end = self.path.iter().find(repeats).or(self.path.last()).and_then(|node| node.range());
        let mut search = Escape { fate: self, is_about_target, end: end.map_or(usize::MAX, |range| range.end) };
        search.finds(self.path[0], &mut Vec::new())
    }
}

struct Escape<'f, 'p, 'a> {
    fate: &'f Fate<'p, 'a>,
    is_about_target: bool,
    /// What starts after this runs after the construct's last time.
    end: usize,
}

impl<'a> Escape<'_, '_, 'a> {
    fn finds(&mut self, node: Cursor<'a>, around: &mut Vec<Cursor<'a>>) -> bool {
        if node.range().is_some_and(|range| range.start >= self.end) {
            return false;
        }
        if self.fate.is_named_by(node) {
            return !self.is_harmless(node, around);
        }
        let children = match self.fate.program.site(node) {
            Some(site) if site.directive.name == gangway_directives::Name::HostData => node.children(),
            Some(site) => site.body.into_iter().collect(),
            None => node.children(),
        };
        around.push(node);
        let is_found = children.into_iter().any(|child| self.finds(child, around));
        around.pop();
        is_found
    }

    /// Whether this use of the name ends in a load or a store.
    fn is_harmless(&self, name: Cursor<'a>, around: &[Cursor<'a>]) -> bool {
        let (mut inner, mut is_pointer, is_cxx) = (name, self.is_about_target, self.fate.program.is_cxx);
        if around.iter().any(|outer| outer.kind() == Kind::Lambda) {
            return false;
        }
        for &outer in around.iter().rev() {
            match outer.kind() {
                Kind::Parentheses => {}
                Kind::Implicit if is_pointer || is_array(inner) => is_pointer = true,
                Kind::Subscript | Kind::Member | Kind::Unary(UnaryOperator::Dereference) => is_pointer = false,
                Kind::SizeOf => return true,
                _ if is_pointer => return false,
                // In C++ these may give the object itself, to which a reference can be bound.
                Kind::Implicit if is_cxx && (outer.ty().is_const() || outer.ty().tag().is_some()) => {}
                Kind::Assign(_) | Kind::Unary(UnaryOperator::Step { .. }) | Kind::Comma if is_cxx => {}
                Kind::Implicit | Kind::Assign(_) | Kind::Unary(UnaryOperator::Step { .. }) => return true,
                kind => {
                    return matches!(
                        kind,
                        Kind::Block | Kind::For | Kind::If | Kind::While | Kind::Case | Kind::Default
                    );
                }
            }
            inner = outer;
        }
        false
    }
}

fn element_type(ty: Type) -> Type {
    if let Shape::Array(element, _) | Shape::VariableArray(element) = ty.shape() { element_type(element) } else { ty }
}

fn is_array(node: Cursor) -> bool {
    matches!(node.ty().shape(), Shape::Array(..) | Shape::VariableArray(_))
}
