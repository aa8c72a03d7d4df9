//! Reads each clause's argument into the [`Directive`].

use gangway_ir::{Action, DataDefault, ItemFlag, Level, LoopOrder, ReductionOp, device_type};

use crate::clauses::{Written, compact, device_name};
use crate::parse::Parser;
use crate::table::{Clause, Spelling};
use crate::*;

type Parsed<L> = Directive<<L as Language>::Expr, <L as Language>::Var>;

/// One variable of a data clause, before repeats are merged.
struct Mention<'t> {
    text: Text<'t>,
    action: Action,
    is_zeroed: bool,
    is_link: bool,
}

impl<L: Language> Parser<'_, L> {
    pub(crate) fn build(&mut self, directive: &mut Parsed<L>, spelling: &Spelling, mut text: Text) {
        let mut clauses = Vec::new();
        if spelling.implied.is_some() || directive.name == Name::Routine {
            let Some((argument, rest)) = self.argument(text) else { return };
            let written = |clause| Written { clause, keyword: text.before(0), argument };
            clauses.extend(spelling.implied.map(written));
            if let (None, Some(names)) = (spelling.implied, argument) {
                directive.routine.names = names.list().into_iter().filter_map(|name| self.name(name)).collect();
            }
            text = rest;
        }
        let (written, is_whole) = self.split_clauses(directive.name, text);
        clauses.extend(written);
        if is_whole {
            self.check_required(directive, &clauses);
        }
        let [applied, others] = self.resolve(directive.name, clauses);
        self.fill(directive, &applied);
        self.fill(&mut Directive::new(directive.name, directive.span), &others);
    }

    fn fill(&mut self, directive: &mut Parsed<L>, clauses: &[Written]) {
        let mut looping = directive.name.takes_loop().then(|| Loop::new(directive.span));
        let mut mentions = Vec::new();
        for &written in clauses {
            if let Some(action) = action(written.clause, directive.name) {
                self.mention(written, action, &mut mentions);
            } else if directive.name == Name::Routine {
                self.routine_clause(&mut directive.routine, written);
            } else if !looping.as_mut().is_some_and(|looping| self.loop_clause(looping, written)) {
                self.other_clause(directive, written);
            }
        }
        let has = |clause| clauses.iter().any(|written| written.clause == clause);
        for Mention { text, action, is_zeroed, is_link } in mentions {
            let flags = [
                (is_zeroed, ItemFlag::Zero),
                (has(Clause::Finalize), ItemFlag::Finalize),
                (has(Clause::IfPresent), ItemFlag::IfPresent),
            ];
            let flags = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
            directive.data.extend(self.var(text).map(|var| DataVar { var, action, flags, is_link }));
        }
        if let Some(looping) = looping.as_mut().filter(|looping| looping.order == Some(LoopOrder::Seq))
            && let Some(&level) = std::mem::take(&mut looping.levels).first()
        {
            self.diagnostics.emit(SeqOverridesLevel { span: directive.span, level });
        }
        directive.looping = looping;
    }

    fn mention<'t>(&mut self, mut written: Written<'t>, action: Action, mentions: &mut Vec<Mention<'t>>) {
        let is_zeroed = matches!(action, Action::Create | Action::CopyOut) && strip(&mut written, "zero");
        if action == Action::CopyIn {
            strip(&mut written, "readonly");
        }
        for text in self.entries(written) {
            let mut same = mentions.iter_mut().filter(|earlier| compact(earlier.text) == compact(text));
            match same.find_map(|earlier| Some((joint_action(earlier.action, action)?, earlier))) {
                Some((joint, earlier)) => (earlier.action, earlier.is_zeroed) = (joint, earlier.is_zeroed || is_zeroed),
                None => mentions.push(Mention { text, action, is_zeroed, is_link: written.clause == Clause::Link }),
            }
        }
    }

    /// Returns whether the clause is the loop's.
    fn loop_clause(&mut self, looping: &mut Loop<L::Expr, L::Var>, mut written: Written) -> bool {
        match written.clause {
            Clause::Seq | Clause::Host => looping.order = Some(self.bare(written, LoopOrder::Seq)),
            Clause::Independent => looping.order = Some(self.bare(written, LoopOrder::Independent)),
            Clause::Auto => looping.order = Some(self.bare(written, LoopOrder::Auto)),
            Clause::Kernel => looping.is_kernel = self.bare(written, true),
            Clause::Gang => self.gang_arguments(looping, written),
            Clause::Worker => {
                strip(&mut written, "num");
                looping.sizes.workers = self.optional_expr(written);
            }
            Clause::Vector => {
                strip(&mut written, "length");
                looping.sizes.vector = self.optional_expr(written);
            }
            Clause::Collapse => {
                looping.is_forced = strip(&mut written, "force");
                looping.collapse = self.one_expr(written);
            }
            Clause::Tile => looping.tile = self.entries(written).into_iter().map(|size| self.size(size)).collect(),
            Clause::Private => looping.private.extend(self.vars(written)),
            Clause::Reduction => looping.reductions.extend(self.reductions(written)),
            // Hints about what the scheduler decides by itself.
            Clause::Unroll | Clause::Shortloop => {}
            _ => return false,
        }
        looping.levels.extend(level(written.clause));
        looping.levels.sort();
        true
    }

    fn gang_arguments(&mut self, looping: &mut Loop<L::Expr, L::Var>, written: Written) {
        for entry in written.argument.map(|_| self.entries(written)).unwrap_or_default() {
            if let Some(dimension) = entry.strip_modifier("dim") {
                looping.gang_dimension = self.expr(dimension);
            } else if let Some(chunk) = entry.strip_modifier("static") {
                looping.gang_chunk = Some(self.size(chunk));
            } else {
                looping.sizes.gangs = self.expr(entry.strip_modifier("num").unwrap_or(entry)).into_iter().collect();
            }
        }
    }

    fn routine_clause(&mut self, routine: &mut Routine, written: Written) {
        match written.clause {
            Clause::Nohost => routine.is_nohost = self.bare(written, true),
            Clause::Bind => routine.bind = self.one(written).and_then(|target| self.bind(target)),
            // The routine's own loops say which dimension they use.
            Clause::Gang if written.argument.is_some_and(|text| text.strip_modifier("dim").is_some()) => {
                routine.level = Some(Level::Gang)
            }
            clause => routine.level = self.bare(written, level(clause)),
        }
    }

    fn other_clause(&mut self, directive: &mut Parsed<L>, mut written: Written) {
        match written.clause {
            Clause::If => directive.condition = self.one_expr(written),
            Clause::OnSelf => directive.stay_on_host = Some(self.optional_expr(written)),
            Clause::Async => directive.asynchronous = Some(self.optional_expr(written)),
            Clause::Wait => directive.waits.push(self.wait(written)),
            Clause::Default => directive.default = self.one(written).and_then(|text| self.default(text)),
            Clause::NumGangs => directive.sizes.gangs = self.gang_counts(written),
            Clause::NumWorkers => directive.sizes.workers = self.one_expr(written),
            Clause::VectorLength => directive.sizes.vector = self.one_expr(written),
            Clause::Private => directive.private.extend(self.vars(written)),
            Clause::Firstprivate => directive.firstprivate.extend(self.vars(written)),
            Clause::Reduction => directive.reductions.extend(self.reductions(written)),
            Clause::Cache => {
                strip(&mut written, "readonly");
                directive.cached.extend(self.vars(written));
            }
            Clause::Read => directive.atomic = self.bare(written, AtomicForm::Read),
            Clause::Write => directive.atomic = self.bare(written, AtomicForm::Write),
            Clause::Capture => directive.atomic = self.bare(written, AtomicForm::Capture),
            Clause::DeviceNum => directive.device_number = self.one_expr(written),
            Clause::DefaultAsync => directive.default_queue = self.one_expr(written),
            Clause::DeviceType => {
                let entries = self.entries(written);
                directive.device_types.extend(entries.into_iter().filter_map(|text| self.device_type(text)));
            }
            _ => self.bare(written, ()),
        }
    }

    fn gang_counts(&mut self, written: Written) -> Vec<L::Expr> {
        let entries = self.entries(written);
        if let Some(&fourth) = entries.get(3) {
            self.expected(fourth, "at most three dimensions of gangs");
        }
        entries.into_iter().take(3).filter_map(|text| self.expr(text)).collect()
    }

    fn wait(&mut self, mut written: Written) -> Wait<L::Expr> {
        let mut device = None;
        if let Some(text) = written.argument.and_then(|text| text.strip_modifier("devnum")) {
            let (number, queues) = text.split_at_colon().map_or((text, None), |(number, rest)| (number, Some(rest)));
            (device, written.argument) = (self.expr(number), queues);
        }
        strip(&mut written, "queues");
        let entries = written.argument.map(|_| self.entries(written)).unwrap_or_default();
        Wait { device, queues: entries.into_iter().filter_map(|text| self.expr(text)).collect() }
    }

    fn reductions(&mut self, written: Written) -> Vec<(ReductionOp, L::Var)> {
        let Some((operator, list)) = written.argument.and_then(Text::split_at_colon) else {
            self.expected(written.argument.unwrap_or(written.keyword), "`reduction(operator:variables)`");
            return Vec::new();
        };
        let Some(op) = self.reduction_op(operator) else {
            let own = if L::SYNTAX == Syntax::C { "& | ^ && ||" } else { "iand ior ieor .and. .or. .eqv. .neqv." };
            self.expected(operator, format!("one of the reduction operators + * max min {own}"));
            return Vec::new();
        };
        self.vars(Written { argument: Some(list), ..written }).into_iter().map(|var| (op, var)).collect()
    }

    pub(crate) fn reduction_op(&self, operator: Text) -> Option<ReductionOp> {
        Some(match (operator.spelling().as_str(), L::SYNTAX) {
            ("+" | "-", _) => ReductionOp::Add,
            ("*", _) => ReductionOp::Mul,
            ("max", _) => ReductionOp::Max,
            ("min", _) => ReductionOp::Min,
            ("&", Syntax::C) | ("iand", Syntax::Fortran) => ReductionOp::BitAnd,
            ("|", Syntax::C) | ("ior", Syntax::Fortran) => ReductionOp::BitOr,
            ("^", Syntax::C) | ("ieor", Syntax::Fortran) => ReductionOp::BitXor,
            ("&&", Syntax::C) | (".and.", Syntax::Fortran) => ReductionOp::And,
            ("||", Syntax::C) | (".or.", Syntax::Fortran) => ReductionOp::Or,
            (".eqv.", Syntax::Fortran) => ReductionOp::Eqv,
            (".neqv.", Syntax::Fortran) => ReductionOp::Neqv,
            _ => return None,
        })
    }

    fn default(&mut self, text: Text) -> Option<DataDefault> {
        match text.spelling().as_str() {
            "none" => Some(DataDefault::None),
            "present" => Some(DataDefault::Present),
            _ => self.refuse(text, "`none` or `present`"),
        }
    }

    fn device_type(&mut self, text: Text) -> Option<i32> {
        match device_name(text).as_str() {
            "default" | "*" => Some(device_type::DEFAULT),
            "host" => Some(device_type::HOST),
            "not_host" => Some(device_type::NOT_HOST),
            "nvidia" => Some(device_type::NVIDIA),
            "radeon" => Some(device_type::RADEON),
            "multicore" => Some(device_type::MULTICORE),
            "emu" => Some(device_type::EMU),
            _ => self.refuse(text, "a device type: nvidia, multicore, host, emu or default"),
        }
    }

    fn bind(&mut self, text: Text) -> Option<Bind> {
        match text.bytes() {
            [open @ (b'"' | b'\''), symbol @ .., close] if open == close => {
                Some(Bind::Symbol(Word { text: String::from_utf8_lossy(symbol).into_owned(), span: self.span(text) }))
            }
            _ => self.name(text).map(Bind::Name),
        }
    }

    fn name(&mut self, text: Text) -> Option<Word> {
        if text.is_empty() || !text.word().1.is_empty() {
            return self.refuse(text, "the name of a procedure");
        }
        Some(Word { text: text.spelling(), span: self.span(text) })
    }

    /// The entries of a list that must be there.
    pub(crate) fn entries<'t>(&mut self, written: Written<'t>) -> Vec<Text<'t>> {
        let Some(argument) = written.argument else {
            self.expected(written.keyword, format!("an argument in parentheses after `{}`", written.clause));
            return Vec::new();
        };
        let entries = argument.list();
        if let Some(&empty) = entries.iter().find(|entry| entry.is_empty()) {
            self.expected(empty, format!("a variable or a value here, in `{}`", written.clause));
            return Vec::new();
        }
        entries
    }

    fn one<'t>(&mut self, written: Written<'t>) -> Option<Text<'t>> {
        match self.entries(written)[..] {
            [] => None,
            [only] => Some(only),
            [_, second, ..] => self.refuse(second, format!("only one argument for `{}`", written.clause)),
        }
    }

    /// Gives `meaning`, and checks that the clause has no argument.
    fn bare<T>(&mut self, written: Written, meaning: T) -> T {
        if let Some(argument) = written.argument {
            self.expected(argument, format!("no argument for `{}`", written.clause));
        }
        meaning
    }

    fn one_expr(&mut self, written: Written) -> Option<L::Expr> {
        self.one(written).and_then(|text| self.expr(text))
    }

    fn optional_expr(&mut self, written: Written) -> Option<L::Expr> {
        written.argument.and_then(|_| self.one_expr(written))
    }

    fn size(&mut self, text: Text) -> Option<L::Expr> {
        if text.bytes() == b"*" { None } else { self.expr(text) }
    }

    pub(crate) fn expr(&mut self, text: Text) -> Option<L::Expr> {
        if text.is_empty() { self.refuse(text, "a value") } else { self.language.expr(text.range(), self.diagnostics) }
    }

    pub(crate) fn var(&mut self, text: Text) -> Option<L::Var> {
        self.language.var(text.range(), self.diagnostics)
    }

    fn vars(&mut self, written: Written) -> Vec<L::Var> {
        self.entries(written).into_iter().filter_map(|text| self.var(text)).collect()
    }

    pub(crate) fn refuse<T>(&mut self, at: Text, expected: impl Into<String>) -> Option<T> {
        self.expected(at, expected);
        None
    }
}

/// Takes `modifier:` off the argument, and says whether it was there.
fn strip(written: &mut Written, modifier: &str) -> bool {
    let rest = written.argument.and_then(|text| text.strip_modifier(modifier));
    written.argument = rest.or(written.argument);
    rest.is_some()
}

fn level(clause: Clause) -> Option<Level> {
    match clause {
        Clause::Gang => Some(Level::Gang),
        Clause::Worker => Some(Level::Worker),
        Clause::Vector => Some(Level::Vector),
        _ => None,
    }
}

fn action(clause: Clause, name: Name) -> Option<Action> {
    Some(match clause {
        Clause::Copy => Action::Copy,
        Clause::Copyin => Action::CopyIn,
        Clause::Copyout => Action::CopyOut,
        Clause::Create | Clause::Mirror | Clause::DeviceResident | Clause::Link => Action::Create,
        Clause::Present => Action::Present,
        Clause::NoCreate => Action::NoCreate,
        Clause::Deviceptr => Action::DevicePointer,
        Clause::Attach => Action::Attach,
        Clause::Detach => Action::Detach,
        Clause::Delete => Action::Delete,
        Clause::UseDevice => Action::Lookup,
        Clause::Device => Action::UpdateDevice,
        Clause::OnSelf | Clause::Host if name == Name::Update => Action::UpdateHost,
        _ => return None,
    })
}

/// The one action that does the work of both, if there is one.
fn joint_action(first: Action, second: Action) -> Option<Action> {
    use Action::*;
    let strength =
        |action| [NoCreate, Present, Delete, Create, CopyIn, CopyOut, Copy].iter().position(|a| *a == action);
    match (first, second) {
        (CopyIn, CopyOut) | (CopyOut, CopyIn) => Some(Copy),
        _ => Some(if strength(first)? < strength(second)? { second } else { first }),
    }
}
