//! Which directives take which clauses, and what their arguments say.

use gangway_ir::{Action, ItemFlag, LoopOrder, ReductionOp};

use super::{Category, InvalidOpenMp, Leaf, OpenMp, Unlisted, UnsupportedOpenMp};
use crate::parse::{Parser, nearest};
use crate::{AtomicForm, DataVar, Directive, Language, Loop, Name, Text, UnknownClause, Word};

use Leaf::*;

const LOOPS: &[Leaf] = &[Distribute, For, Loop, Simd, Taskloop];
const DEVICE: &[Leaf] = &[Target, Data, EnterData, ExitData, Update];

/// The clauses, separated by blanks, and the leaves that take them.
const TABLE: &[(&str, &[Leaf])] = &[
    ("if", &[Target, Data, EnterData, ExitData, Update, Parallel, Task, Taskloop, Simd]),
    ("device", DEVICE),
    ("map", &[Target, Data, EnterData, ExitData, Mapper]),
    ("defaultmap is_device_ptr has_device_addr uses_allocators", &[Target]),
    ("use_device_ptr use_device_addr", &[Data]),
    ("to", &[Update, DeclareTarget]),
    ("from", &[Update]),
    ("enter link device_type indirect", &[DeclareTarget]),
    ("nowait", &[Target, EnterData, ExitData, Update, For, Sections, Single, Taskwait]),
    ("depend", &[Target, EnterData, ExitData, Update, Task, Taskwait]),
    ("private", &[Target, Teams, Distribute, Parallel, For, Loop, Simd, Sections, Single, Task, Taskloop]),
    ("firstprivate", &[Target, Teams, Distribute, Parallel, For, Sections, Single, Task, Taskloop]),
    ("lastprivate", &[Distribute, For, Loop, Simd, Sections, Taskloop]),
    ("shared default", &[Teams, Parallel, Task, Taskloop]),
    ("reduction", &[Teams, Parallel, For, Loop, Simd, Sections, Taskloop]),
    ("in_reduction", &[Target, Task, Taskloop]),
    ("task_reduction", &[Taskgroup]),
    ("allocate", &[Target, Teams, Distribute, Parallel, For, Sections, Single, Task, Taskloop, Taskgroup]),
    ("allocator align", &[Allocate]),
    ("num_teams", &[Teams]),
    ("thread_limit", &[Target, Teams]),
    ("num_threads proc_bind copyin", &[Parallel]),
    ("collapse", LOOPS),
    ("order", &[Distribute, For, Loop, Simd]),
    ("dist_schedule", &[Distribute]),
    ("schedule ordered", &[For]),
    ("linear", &[For, Simd]),
    ("safelen simdlen aligned nontemporal", &[Simd]),
    ("bind", &[Loop]),
    ("filter", &[Masked]),
    ("copyprivate", &[Single]),
    ("threads simd", &[Ordered]),
    ("inclusive exclusive", &[Scan]),
    ("final priority untied mergeable", &[Task, Taskloop]),
    ("affinity detach", &[Task]),
    ("grainsize num_tasks nogroup", &[Taskloop]),
    ("hint", &[Atomic, Critical]),
    ("read write update capture compare weak fail relaxed", &[Atomic]),
    ("seq_cst acq_rel acquire release", &[Atomic, Flush]),
    ("unified_address unified_shared_memory reverse_offload dynamic_allocators atomic_default_mem_order", &[Requires]),
];

/// They tune what the scheduler decides by itself, or allow what Gangway has no need of.
const HINTS: &str = "allocate allocator proc_bind order simdlen aligned nontemporal threads simd \
    exclusive final priority untied mergeable affinity grainsize num_tasks nogroup hint task_reduction \
    update relaxed unified_address dynamic_allocators";

pub(super) struct Reader<'a, L: Language> {
    pub parser: Parser<'a, L>,
    pub directive: Directive<L::Expr, L::Var>,
    pub openmp: OpenMp<L::Expr, L::Var>,
}

/// The words before a clause's colon, and what follows it.
fn modifiers(argument: Text) -> (Vec<String>, Text) {
    let Some((before, after)) = argument.split_at_colon() else { return (Vec::new(), argument) };
    let words = before.spelling();
    (words.split([',', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect(), after)
}

impl<L: Language> Reader<'_, L> {
    pub fn clauses(&mut self, mut text: Text) {
        let (construct, span) = (self.openmp.construct, self.directive.span);
        if construct.takes_loop() {
            self.directive.looping = Some(Loop { order: Some(LoopOrder::Independent), ..Loop::new(span) });
        }
        if construct.has_any(&[DeclareTarget, Critical, Allocate, Flush]) {
            let Some((argument, rest)) = self.parser.argument(text) else { return };
            argument.filter(|_| construct.has(DeclareTarget)).into_iter().for_each(|list| self.declare(list, false));
            text = rest;
        }
        while !text.is_empty() {
            let (keyword, rest) = if text.bytes().starts_with(b",") { text.after(1) } else { text }.word();
            if keyword.is_empty() {
                return self.parser.expected(text, "the name of a clause");
            }
            let Some((argument, rest)) = self.parser.argument(rest) else { return };
            if self.is_allowed(keyword) {
                self.clause(keyword, argument);
            }
            text = rest;
        }
        let has_data = !self.directive.data.is_empty() || self.openmp.use_device.is_some();
        let is_blameless = !self.directive.is_end && !self.parser.diagnostics.has_errors();
        if construct.has_any(&[Data, EnterData, ExitData, Update]) && !has_data && is_blameless {
            let problem = format!("`{construct}` needs a clause that names data");
            self.parser.diagnostics.emit(InvalidOpenMp { span, problem });
        }
    }

    fn is_allowed(&mut self, keyword: Text) -> bool {
        let (construct, written) = (self.openmp.construct, keyword.spelling());
        let names = |&(names, _): &(&'static str, _)| names.split(' ');
        let allowed = TABLE.iter().filter(|(_, leaves)| construct.has_any(leaves)).flat_map(names);
        if allowed.clone().any(|name| name == written) {
            return true;
        }
        if TABLE.iter().flat_map(names).any(|name| name == written) {
            self.invalid(keyword, format!("`{written}` is not a clause of `{construct}`"));
        } else {
            let (span, nearest) = (self.parser.span(keyword), nearest(&written, allowed.map(str::to_owned)));
            self.parser.diagnostics.emit(UnknownClause { span, written, directive: Name::OpenMp(construct), nearest });
        }
        false
    }

    fn clause(&mut self, keyword: Text, argument: Option<Text>) {
        let name = keyword.spelling();
        match (name.as_str(), argument) {
            (hint, _) if HINTS.split_whitespace().any(|known| known == hint) => {}
            ("nowait", None) => self.openmp.is_nowait = true,
            ("inclusive", Some(_)) => self.openmp.is_inclusive = true,
            ("unified_shared_memory", None) => self.openmp.shares_memory = true,
            ("seq_cst" | "acq_rel" | "acquire" | "release", None) => self.openmp.is_fenced = true,
            ("ordered", None) => self.openmp.is_in_order = true,
            ("read", None) => self.directive.atomic = AtomicForm::Read,
            ("write", None) => self.directive.atomic = AtomicForm::Write,
            ("capture", None) => self.directive.atomic = AtomicForm::Capture,
            ("compare" | "weak" | "indirect" | "reverse_offload", _) => self.unsupported(keyword, format!("`{name}`")),
            (_, None) => self.parser.expected(keyword, format!("an argument in parentheses after `{name}`")),
            (_, Some(argument)) => self.clause_with(keyword, argument),
        }
    }

    fn clause_with(&mut self, keyword: Text, argument: Text) {
        let construct = self.openmp.construct;
        match keyword.spelling().as_str() {
            "if" => self.condition(argument),
            "device" => {
                self.openmp.device = self.only_after(argument, "device_num").and_then(|it| self.parser.expr(it))
            }
            "map" => self.map(argument),
            "defaultmap" => self.defaultmap(argument),
            "is_device_ptr" | "has_device_addr" => self.data(argument, Action::DevicePointer, &[]),
            "use_device_ptr" | "use_device_addr" => self.use_device(argument),
            "to" if construct.has(Update) => self.motion(argument, Action::UpdateDevice),
            "from" => self.motion(argument, Action::UpdateHost),
            "to" | "enter" => self.declare(argument, false),
            "link" => self.declare(argument, true),
            // Each procedure is compiled for the side that calls it.
            "device_type" => drop(self.choice(argument, &[("any", ()), ("host", ()), ("nohost", ())])),
            "depend" => self.openmp.depends.push(argument.spelling()),
            "private" => self.list(argument, |reader| &mut reader.directive.private),
            "firstprivate" => self.list(argument, |reader| &mut reader.directive.firstprivate),
            "shared" => self.list(argument, |reader| &mut reader.openmp.shared),
            "lastprivate" if argument.split_at_colon().is_none() => {
                self.list(argument, |reader| &mut reader.openmp.lastprivate)
            }
            "lastprivate"
                if let Some(list) = argument.strip_modifier("conditional")
                    && construct.takes_loop() =>
            {
                let vars = self.vars(list).into_iter();
                self.directive.reductions.extend(vars.map(|var| (ReductionOp::Last, var)));
            }
            // The predefined allocators, which have no traits.
            "uses_allocators" if !argument.spelling().contains('(') => {}
            "atomic_default_mem_order" => {
                let orders = [("relaxed", false), ("acq_rel", true), ("seq_cst", true)];
                self.openmp.is_fenced = self.choice(argument, &orders) == Some(true);
            }
            "default" => match argument.spelling().parse() {
                Ok(sharing) => self.openmp.default = Some(sharing),
                Err(_) => self.parser.expected(argument, "`shared`, `none`, `private` or `firstprivate`"),
            },
            "reduction" => self.reduction(argument),
            "in_reduction" if !construct.has(Target) => {
                self.openmp.is_in_reduction = true;
                self.list(modifiers(argument).1, |reader| &mut reader.openmp.shared);
            }
            "linear" => self.linear(argument),
            // Of a range, the upper end is taken.
            "num_teams" => self.openmp.num_teams = self.parser.expr(modifiers(argument).1),
            "thread_limit" => self.openmp.thread_limit = self.parser.expr(argument),
            "num_threads" => self.openmp.num_threads = self.parser.expr(argument),
            "filter" => self.openmp.filter = self.parser.expr(argument),
            "collapse" => {
                let depth = self.parser.expr(argument);
                self.directive.looping.as_mut().expect("only a loop takes `collapse`").collapse = depth;
            }
            "dist_schedule" => self.openmp.team_schedule = self.schedule(argument),
            "schedule" => self.openmp.thread_schedule = self.schedule(modifiers(argument).1),
            "safelen" => self.openmp.limits_lanes = true,
            "bind" => {
                self.openmp.bind = self.choice(argument, &[("teams", Teams), ("parallel", Parallel), ("thread", Simd)])
            }
            name => self.unsupported(keyword, format!("`{name}({})`", argument.spelling())),
        }
    }

    fn condition(&mut self, argument: Text) {
        let construct = self.openmp.construct;
        let (words, text) = modifiers(argument);
        let applies = |leaves: &[Leaf]| {
            construct.has_any(leaves) && (words.is_empty() || words[0].parse().is_ok_and(|leaf| leaves.contains(&leaf)))
        };
        let (to_device, to_parallel, to_simd) = (applies(DEVICE), applies(&[Parallel]), applies(&[Simd]));
        if !to_device && !to_parallel && !to_simd && !applies(&[Task, Taskloop]) {
            return self.invalid(argument, format!("`{}` is no part of `{construct}`", words.join(" ")));
        }
        // Where `target` does not offload, one thread runs it all.
        self.openmp.limits_lanes |= to_simd && !to_device;
        if to_device {
            (self.directive.condition, self.openmp.shares_condition) = (self.parser.expr(text), to_parallel);
        } else if to_parallel {
            self.openmp.parallel_if = self.parser.expr(text);
        }
    }

    fn map(&mut self, argument: Text) {
        let construct = self.openmp.construct;
        let (words, list) = modifiers(argument);
        let (is_enter, is_exit) = (construct.has(EnterData), construct.has(ExitData));
        let (copy_in, copy_out) = (Some(Action::CopyIn), Some(Action::CopyOut));
        let mut action = copy_in.filter(|_| is_enter).or(copy_out.filter(|_| is_exit)).unwrap_or(Action::Copy);
        let (mut flags, mut is_present) = (Vec::new(), false);
        let first = self.directive.data.len();
        for word in &words {
            match word.as_str() {
                "always" => flags.push(ItemFlag::Always),
                "close" => {}
                "present" => is_present = true,
                "tofrom" => {}
                "to" if !is_exit => action = Action::CopyIn,
                "from" if !is_enter => action = Action::CopyOut,
                "alloc" if !is_exit => action = Action::Create,
                "release" if is_exit => action = Action::Delete,
                "delete" if is_exit => (action, flags) = (Action::Delete, vec![ItemFlag::Finalize]),
                "to" | "from" | "alloc" | "release" | "delete" => {
                    return self.invalid(argument, format!("`{construct}` cannot have the map type `{word}`"));
                }
                _ if word.starts_with("mapper(") => {}
                _ if word.starts_with("iterator") => {
                    return self.unsupported(argument, format!("the modifier `{word}`"));
                }
                _ => return self.parser.expected(argument, "a map type: to, from, tofrom, alloc, release or delete"),
            }
        }
        if is_exit {
            flags.push(ItemFlag::OneCount);
        }
        if is_present && (is_exit || flags.contains(&ItemFlag::Always)) {
            return self.unsupported(argument, "`present` with `always`, or on `target exit data`,");
        }
        self.data(list, if is_present { Action::Present } else { action }, &flags);
        self.name_mapper(&words, first);
    }

    fn motion(&mut self, argument: Text, action: Action) {
        let ((words, list), first) = (modifiers(argument), self.directive.data.len());
        if let Some(word) = words.iter().find(|word| *word != "present" && !word.starts_with("mapper(")) {
            return self.unsupported(argument, format!("the modifier `{word}`"));
        }
        self.data(list, action, if words.iter().any(|word| word == "present") { &[] } else { &[ItemFlag::IfPresent] });
        self.name_mapper(&words, first);
    }

    /// For the variables from `first` on.
    fn name_mapper(&mut self, modifiers: &[String], first: usize) {
        let name = modifiers.iter().find_map(|word| word.strip_prefix("mapper(")?.strip_suffix(')'));
        let named = (first..self.directive.data.len()).filter_map(|at| Some((at, name?.to_owned())));
        self.openmp.named_mappers.extend(named);
    }

    fn data(&mut self, list: Text, action: Action, flags: &[ItemFlag]) {
        let vars = self.vars(list).into_iter();
        self.directive.data.extend(vars.map(|var| DataVar { var, action, flags: flags.to_vec(), is_link: false }));
    }

    fn use_device(&mut self, list: Text) {
        let lookup = |var| DataVar { var, action: Action::Lookup, flags: vec![ItemFlag::IfPresent], is_link: false };
        let vars = self.vars(list).into_iter().map(lookup);
        let span = self.directive.span;
        self.openmp.use_device.get_or_insert_with(|| Directive::new(Name::HostData, span)).data.extend(vars);
    }

    /// Only a front end can tell procedures from variables, so each name is listed as both.
    fn declare(&mut self, list: Text, is_link: bool) {
        let names = list.list().into_iter().map(|name| Word { text: name.spelling(), span: self.parser.span(name) });
        self.directive.routine.names.extend(names);
        let vars = self.vars(list).into_iter();
        self.directive.data.extend(vars.map(|var| DataVar { var, action: Action::CopyIn, flags: Vec::new(), is_link }));
    }

    fn defaultmap(&mut self, argument: Text) {
        let (behavior, category) = argument.split_at_colon().map_or((argument, None), |(a, b)| (a, Some(b)));
        let behaviors = [
            ("default", Unlisted::Default),
            ("none", Unlisted::Refused),
            ("alloc", Unlisted::Mapped(Action::Create)),
            ("to", Unlisted::Mapped(Action::CopyIn)),
            ("from", Unlisted::Mapped(Action::CopyOut)),
            ("tofrom", Unlisted::Mapped(Action::Copy)),
            ("present", Unlisted::Mapped(Action::Present)),
            ("firstprivate", Unlisted::Mapped(Action::FirstPrivate)),
        ];
        let categories = [
            ("all", None),
            ("scalar", Some(Category::Scalar)),
            ("aggregate", Some(Category::Aggregate)),
            ("pointer", Some(Category::Pointer)),
            ("allocatable", Some(Category::Allocatable)),
        ];
        let category = category.map_or(Some(None), |text| self.choice(text, &categories));
        let rule = category.zip(self.choice(behavior, &behaviors));
        self.openmp.defaultmap.extend(rule);
    }

    fn reduction(&mut self, argument: Text) {
        let Some((before, list)) = argument.split_at_colon() else {
            return self.parser.expected(argument, "`reduction(operator:variables)`");
        };
        let mut words = before.list();
        let operator = words.pop().unwrap_or(before);
        match words.first().map(|modifier| modifier.spelling()).as_deref() {
            Some("inscan") => self.openmp.is_in_order = true,
            None | Some("default" | "task") => {}
            Some(_) => return self.parser.expected(before, "`inscan`, `task` or `default` before the operator"),
        }
        match self.parser.reduction_op(operator) {
            Some(op) => {
                let vars = self.vars(list).into_iter();
                self.directive.reductions.extend(vars.map(|var| (op, var)));
            }
            None => self.unsupported(operator, format!("the user-defined reduction `{}`", operator.spelling())),
        }
    }

    fn linear(&mut self, argument: Text) {
        let (list, step) = argument.split_at_colon().map_or((argument, None), |(list, step)| (list, Some(step)));
        for var in self.vars(list) {
            let step = step.and_then(|step| self.parser.expr(step));
            self.openmp.linear.push((var, step));
        }
    }

    /// `None` if any thread may take any iteration.
    fn schedule(&mut self, argument: Text) -> Option<Option<L::Expr>> {
        let parts = argument.list();
        let kinds = [("static", true), ("dynamic", false), ("guided", false), ("auto", false), ("runtime", false)];
        let is_static = self.choice(parts[0], &kinds)?;
        let chunk = parts.get(1).and_then(|chunk| self.parser.expr(*chunk));
        (is_static || chunk.is_some()).then_some(chunk)
    }

    /// The argument, if it has no modifier but this one.
    fn only_after<'t>(&mut self, argument: Text<'t>, modifier: &str) -> Option<Text<'t>> {
        let (words, rest) = modifiers(argument);
        match words.iter().find(|word| *word != modifier) {
            Some(other) => self.unsupported(argument, format!("the modifier `{other}`")),
            None => return Some(rest),
        }
        None
    }

    fn choice<T: Copy>(&mut self, text: Text, choices: &[(&str, T)]) -> Option<T> {
        let found = choices.iter().find(|(name, _)| *name == text.spelling()).map(|(_, meaning)| *meaning);
        if found.is_none() {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            self.parser.expected(text, format!("one of {}", names.join(", ")));
        }
        found
    }

    fn list(&mut self, list: Text, field: impl FnOnce(&mut Self) -> &mut Vec<L::Var>) {
        let vars = self.vars(list);
        field(self).extend(vars);
    }

    fn vars(&mut self, list: Text) -> Vec<L::Var> {
        let var = |text: Text| match text.is_empty() {
            true => self.parser.refuse(text, "a variable"),
            false => self.parser.var(text),
        };
        list.list().into_iter().filter_map(var).collect()
    }

    pub fn unsupported(&mut self, at: Text, what: impl Into<String>) {
        self.parser.diagnostics.emit(UnsupportedOpenMp { span: self.parser.span(at), what: what.into() });
    }

    fn invalid(&mut self, at: Text, problem: String) {
        self.parser.diagnostics.emit(InvalidOpenMp { span: self.parser.span(at), problem });
    }
}
