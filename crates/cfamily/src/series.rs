//! Finds the stretches of host code that could not tell whether their compute constructs have finished.
//!
//! They hold only constructs, arithmetic on scalars, loops and conditions around those, and calls of functions that hold
//! no more. The runtime waits once, at the end of each.

use std::ops::Range;

use crate::clang::{Cursor, Kind, Shape, UnaryOperator};
use crate::host::HostSource;
use crate::lines::tokens;
use crate::program::Program;

/// How many constructs some code may start: none, one, or more.
type Count = u32;
const SEVERAL: Count = 2;
/// Calls are followed this deep, which also ends a recursion.
const MOST_CALLS: u32 = 4;

const OPENING: &str = "{ int gangway_series __attribute__((__cleanup__(gw_series_end))) = (gw_series_begin(), 0);";

pub fn mark(program: &Program, openmp: bool, host: &mut HostSource) {
    let finder = Finder { program, openmp };
    let mut found = Vec::new();
    // The instances of a template share their text, but not its meaning.
    for &function in program.definitions.iter().filter(|it| it.kind() == Kind::Function && !program.is_instance(**it)) {
        let is_constant =
            || tokens(function.text_between(function.extent()[0], function.position())).any(|it| it == b"constexpr");
        if !function.is_in_system_header()
            && !is_constant()
            && !program.has_problems(function)
            && !finder.has_foreign_pragmas(function)
        {
            finder.search(function, &mut found);
        }
    }
    if !found.is_empty() {
        let linkage = if program.is_cxx { "extern \"C\"" } else { "extern" };
        host.prepend(&format!("{linkage} void gw_series_begin(void), gw_series_end(void *);\n"));
    }
    for (Range { start, end }, starts_line) in found {
        host.insert(start, &[OPENING, if starts_line { "\n" } else { " " }].concat());
        host.insert(end, "}");
    }
}

struct Finder<'p, 'a> {
    program: &'p Program<'a>,
    openmp: bool,
}

impl<'a> Finder<'_, 'a> {
    /// Those govern the statement that follows, so nothing may be put between.
    fn has_foreign_pragmas(&self, function: Cursor<'a>) -> bool {
        self.program.lines_of(function).iter().any(|line| line.is_for_gcc(self.openmp))
    }

    /// Gives each series as a range of gcc's text, and whether a directive starts it.
    fn search(&self, node: Cursor<'a>, found: &mut Vec<(Range<usize>, bool)>) {
        let children = match self.program.site(node) {
            Some(site) if site.directive.name.compute_kind().is_some() || site.directive.is_host_openmp() => return,
            Some(site) => site.body.into_iter().collect(),
            None if node.is_expression() || node.kind() == Kind::Declarations => return,
            None => node.children(),
        };
        let is_block = node.kind() == Kind::Block;
        // A series gets braces, which would end the life of a declaration.
        let can_join = |child: &Cursor| if is_block { child.kind() != Kind::Declarations } else { is_loop(*child) };
        let count = |child: &Cursor<'a>| can_join(child).then(|| self.count(*child, 0)).flatten();
        let counts: Vec<_> = children.iter().map(count).zip(children.iter().copied()).collect();
        for stretch in counts.chunk_by(|one, next| is_block && one.0.is_some() && next.0.is_some()) {
            let mut busy = stretch.iter().filter(|(count, _)| count.is_some_and(|count| count > 0)).map(|it| it.1);
            match (busy.next(), stretch.iter().filter_map(|it| it.0).sum::<Count>()) {
                (Some(first), SEVERAL..) => found.extend(self.place(first, busy.next_back().unwrap_or(first))),
                _ => stretch.iter().for_each(|(_, child)| self.search(*child, found)),
            }
        }
    }

    fn place(&self, first: Cursor<'a>, last: Cursor<'a>) -> Option<(Range<usize>, bool)> {
        let site = self.program.site(first);
        let start =
            site.as_ref().map_or(self.program.source_offset(first.range()?.start), |site| site.line.range.start);
        Some((start..self.program.source_offset(self.program.statement_end(last) - 1) + 1, site.is_some()))
    }

    /// `None` if the code does more than a series may.
    fn count(&self, node: Cursor<'a>, calls: u32) -> Option<Count> {
        if let Some(site) = self.program.site(node) {
            // A construct that waits for the host's tasks lets them run.
            let awaits = site.directive.awaited_tasks().is_some() && !site.directive.is_deferrable();
            let mut pieces = site.values().iter();
            let is_plain = !awaits && pieces.all(|piece| !piece.any(&mut |part| part.kind() == Kind::Call));
            return (site.directive.name.compute_kind().is_some() && is_plain).then_some(1);
        }
        let inside =
            || node.children().into_iter().try_fold(0, |sum, child| Some(SEVERAL.min(sum + self.count(child, calls)?)));
        match node.kind() {
            Kind::Block | Kind::If | Kind::Declarations | Kind::Return => inside(),
            Kind::Empty | Kind::Break | Kind::Continue => Some(0),
            // A loop of the host's own would keep launches waiting.
            _ if is_loop(node) => inside().filter(|count| *count > 0).map(|_| SEVERAL),
            Kind::Variable if is_scalar(node) && !node.has_static_storage() => {
                let is_bare = !node.children().iter().any(|child| child.is_attribute());
                node.initializer().map_or(Some(0), |value| self.count(value, calls)).filter(|_| is_bare)
            }
            Kind::Call => self.count_call(node, calls),
            Kind::Unary(UnaryOperator::Dereference) => None,
            Kind::Name => (!node.ty().is_volatile()).then_some(0),
            Kind::SizeOf | Kind::This | Kind::NullPointer => Some(0),
            Kind::Member
            | Kind::Parentheses
            | Kind::Cast
            | Kind::Implicit
            | Kind::Unary(_)
            | Kind::Binary(_)
            | Kind::Assign(_)
            | Kind::Comma
            | Kind::Conditional
                if is_scalar(node) =>
            {
                node.operands().into_iter().try_fold(0, |sum, part| Some(SEVERAL.min(sum + self.count(part, calls)?)))
            }
            Kind::OtherExpression if is_scalar(node) && node.children().is_empty() => Some(0),
            _ => None,
        }
    }

    fn count_call(&self, call: Cursor<'a>, calls: u32) -> Option<Count> {
        let function =
            call.referenced().filter(|it| it.kind() == Kind::Function && calls < MOST_CALLS)?.definition()?;
        let is_hidden = call.is_dynamic_call() || function.is_constructor() || function.is_in_system_header();
        let is_quiet = !(is_hidden || self.program.has_problems(function) || self.has_foreign_pragmas(function))
            && function.parameters().into_iter().all(|it| is_scalar(it) || it.ty().is_reference() || is_array(it))
            && call.operands().into_iter().all(|argument| self.count(argument, calls) == Some(0));
        let body = function.children().pop().filter(|body| is_quiet && body.kind() == Kind::Block)?;
        self.count(body, calls + 1).filter(|count| *count > 0)
    }
}

fn is_loop(node: Cursor) -> bool {
    matches!(node.kind(), Kind::For | Kind::While | Kind::Do)
}

fn is_array(node: Cursor) -> bool {
    matches!(node.ty().shape(), Shape::Array(..) | Shape::VariableArray(_))
}

fn is_scalar(node: Cursor) -> bool {
    let is_number_or_pointer =
        matches!(node.ty().shape(), Shape::Bool | Shape::Integer { .. } | Shape::Float | Shape::Pointer(_));
    is_number_or_pointer && !node.ty().is_volatile()
}
