use super::{Printer, alias, flag};
use crate::text::names::quote;
use crate::*;

impl Printer<'_> {
    pub(super) fn stmts(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    pub fn stmt(&mut self, stmt: &Stmt) {
        self.spans.push(stmt.span);
        let header = self.header(&stmt.kind);
        match &stmt.kind {
            StmtKind::If { then, otherwise, .. } => self.braces(header, |printer| {
                printer.stmts(then);
                if !otherwise.is_empty() {
                    printer.depth -= 1;
                    printer.line("} else {".into());
                    printer.depth += 1;
                    printer.stmts(otherwise);
                }
            }),
            StmtKind::Loop(counted) => self.braces(header, |printer| {
                for private in counted.directive().into_iter().flat_map(|directive| &directive.private) {
                    printer.spans.push(private.span);
                    let declaration = printer.header(&private.kind);
                    printer.line(format!("private {declaration}"));
                }
                printer.stmts(&counted.body);
            }),
            StmtKind::While { body, .. } | StmtKind::Scope(body) => self.braces(header, |printer| printer.stmts(body)),
            StmtKind::Threaded(threaded) => self.braces(header, |printer| printer.stmts(&threaded.body)),
            StmtKind::Compute(compute) => self.mapping(header, &compute.items, &compute.body),
            StmtKind::Region(region) => self.mapping(header, &region.items, &region.body),
            StmtKind::Data(data) if !data.items.is_empty() => self.mapping(header, &data.items, &[]),
            _ => self.line(header),
        }
    }

    /// The statement without its blocks and items.
    fn header(&mut self, kind: &StmtKind) -> String {
        match kind {
            StmtKind::Declare { var, value } => {
                let declaration = self.declaration(*var);
                let value = value.as_ref().map(|value| format!(" = {}", self.value_of(*var, value)));
                format!("var {declaration}{}", value.unwrap_or_default())
            }
            StmtKind::Allocate { var, count, space } => {
                let space = flag(*space != Space::Undecided, &format!("in {space}"));
                format!("array {} count {}{space}", self.declaration(*var), self.expr(count))
            }
            StmtKind::Assign { place, value } => format!("{} = {}", self.expr(place), self.typed(value, &place.ty)),
            StmtKind::If { condition, .. } => format!("if {}", self.expr(condition)),
            StmtKind::While { condition, .. } => format!("while {}", self.expr(condition)),
            StmtKind::Loop(counted) => self.loop_header(counted),
            StmtKind::Scope(_) => String::new(),
            StmtKind::Break => "break".into(),
            StmtKind::Continue => "continue".into(),
            StmtKind::Label(label) => format!("label {}", label.0),
            StmtKind::Goto(label) => format!("goto {}", label.0),
            StmtKind::Call { function, arguments, result } => {
                format!("call {}({}){}", self.functions.get(*function), self.exprs(arguments), self.arrow(*result))
            }
            StmtKind::Return(None) => "return".into(),
            StmtKind::Return(Some(value)) => format!("return {}", self.expr(value)),
            StmtKind::Atomic { place, old, value } => {
                let read = format!("atomic {} = {}", self.vars.get(*old), self.expr(place));
                read + &value
                    .as_ref()
                    .map(|value| format!(" then {}", self.typed(value, &place.ty)))
                    .unwrap_or_default()
            }
            StmtKind::Print { format, arguments } => {
                format!("print {}{}", quote(format), self.clause("with", arguments))
            }
            StmtKind::Fetch { var, address } => format!("fetch {} from {}", self.vars.get(*var), self.expr(address)),
            StmtKind::Prefetch { place, ahead, level } => {
                format!("prefetch {} ahead {ahead} level {level}", self.expr(place))
            }
            StmtKind::Note { text } => format!("note {}", quote(text)),
            StmtKind::Stop { reason } => format!("stop {}", quote(reason)),
            StmtKind::Threaded(threaded) => {
                let Threaded { role, operands, reductions, .. } = &**threaded;
                format!("threaded {role}{}{}", self.clause("with", operands), self.reductions(reductions))
            }
            StmtKind::Compute(compute) => self.compute_header(compute),
            StmtKind::Data(data) => format!("data {}{}", data.operation, self.queue(&data.queue)),
            StmtKind::Wait(WaitDirective { device, queues, queue }) => {
                format!("wait{}{}{}", self.clause("device", device), self.clause("queues", queues), self.queue(queue))
            }
            StmtKind::Control(ControlDirective { control, device_type, number }) => {
                format!("control {control} type {device_type}{}", self.clause("number", number))
            }
            StmtKind::Region(region) => format!("region{}", self.construct(&region.offload, &region.queue)),
            StmtKind::Launch(launch) => self.launch(launch),
            StmtKind::Collective(collective) => self.collective(collective),
        }
    }

    fn value_of(&mut self, var: VarId, value: &Expr) -> String {
        match self.var(var) {
            Some(var) => self.typed(value, &var.ty),
            None => self.expr(value),
        }
    }

    fn arrow(&self, result: Option<VarId>) -> String {
        result.map(|var| format!(" -> {}", self.vars.get(var))).unwrap_or_default()
    }

    /// ` name(a, b)`, or nothing if there are no arguments.
    fn clause<'e>(&mut self, name: &str, arguments: impl IntoIterator<Item = &'e Expr>) -> String {
        let arguments = self.exprs(arguments);
        flag(!arguments.is_empty(), &format!("{name}({arguments})"))
    }

    fn queue(&mut self, queue: &Expr) -> String {
        self.clause("async", (*queue != Expr::i64(QUEUE_SYNC)).then_some(queue))
    }

    fn construct(&mut self, offload: &Expr, queue: &Expr) -> String {
        self.clause("if", (*offload != Expr::bool(true)).then_some(offload)) + &self.queue(queue)
    }

    fn sizes(&mut self, Sizes { gangs, workers, vector }: &Sizes) -> String {
        self.clause("gangs", gangs) + &self.clause("workers", workers) + &self.clause("lanes", vector)
    }

    fn reductions(&mut self, reductions: &[Reduction]) -> String {
        let clause = |Reduction { op, place, count, span }: &Reduction| {
            self.spans.push(*span);
            format!(" reduce({op} {}{})", self.expr(place), self.optional(count.as_ref(), "count"))
        };
        reductions.iter().map(clause).collect()
    }

    fn compute_header(&mut self, compute: &Compute) -> String {
        let Compute { kind, offload, queue, sizes, default, firstprivate, reductions, .. } = compute;
        let copied = self.list(firstprivate, |printer, var| printer.vars.get(*var));
        format!(
            "{kind}{}{}{}{}{}",
            self.construct(offload, queue),
            self.sizes(sizes),
            flag(*default != DataDefault::Implicit, &format!("default({default})")),
            flag(!firstprivate.is_empty(), &format!("firstprivate({copied})")),
            self.reductions(reductions),
        )
    }

    fn mapping(&mut self, header: String, items: &[DataItem], body: &[Stmt]) {
        self.braces(header, |printer| {
            items.iter().for_each(|item| printer.item(item));
            printer.stmts(body);
        });
    }

    fn item(&mut self, item: &DataItem) {
        let DataItem { name, span, action, flags, base, section, holder, device_base } = item;
        self.spans.push(*span);
        let text = format!(
            "map {action}{} {}{}{}{}{}",
            alias(name, self.function.map_or("", |function| crate::text::default_item_name(function, base))),
            self.expr(base),
            if *section == Section::scalar() { String::new() } else { format!(" over {}", self.section(section)) },
            self.optional(holder.as_ref(), "holder"),
            flags.iter().map(|flag| format!(" {flag}")).collect::<String>(),
            self.arrow(*device_base),
        );
        self.line(text);
    }

    fn loop_header(&mut self, counted: &Loop) -> String {
        let Loop { var, start, limit, is_inclusive, step, mode, .. } = counted;
        let (start, limit) = (self.value_of(*var, start), self.value_of(*var, limit));
        let (dots, step) = (if *is_inclusive { "..=" } else { ".." }, self.unless(step, 1, "step"));
        let mode = match mode {
            LoopMode::Plain => String::new(),
            LoopMode::Rolled => " rolled".into(),
            LoopMode::Unrolled => " unrolled".into(),
            LoopMode::Directive(directive) => self.loop_directive(directive),
            LoopMode::Simd => " simd".into(),
        };
        format!("for {} in {start}{dots}{limit}{step}{mode}", self.vars.get(*var))
    }

    fn loop_directive(&mut self, directive: &LoopDirective) -> String {
        let LoopDirective { span, order, is_implied, levels, gang_dimension, gang_chunk, sizes, depth, tile, .. } =
            directive;
        self.spans.push(*span);
        let tile_sizes = self.list(tile, |_, size| size.map_or("*".into(), |size| size.to_string()));
        format!(
            " {order}{}{}{}{}{}{}{}{}",
            flag(*is_implied, "implied") + &flag(directive.has_unnamed_locals, "locals"),
            levels.iter().map(|level| format!(" {level}")).collect::<String>(),
            flag(*gang_dimension != 1, &format!("dimension({gang_dimension})")),
            self.clause("chunk", gang_chunk),
            self.sizes(sizes),
            flag(*depth != 1, &format!("collapse({depth})")),
            flag(!tile.is_empty(), &format!("tile({tile_sizes})")),
            self.reductions(&directive.reductions),
        )
    }

    fn launch(&mut self, Launch { kernel, gangs, workers, vector, arguments }: &Launch) -> String {
        let is_wide = |size: &&Expr| **size != Expr::i64(1);
        let dimensions = gangs.iter().rposition(|size| is_wide(&size)).map_or(0, |last| last + 1);
        let sizes = Sizes {
            gangs: gangs[..dimensions].to_vec(),
            workers: Some(workers).filter(is_wide).cloned(),
            vector: Some(vector).filter(is_wide).cloned(),
        };
        format!("launch {}({}){}", self.functions.get(*kernel), self.exprs(arguments), self.sizes(&sizes))
    }

    fn collective(&mut self, collective: &Collective) -> String {
        match collective {
            Collective::Barrier(team) => format!("barrier {team}"),
            Collective::Combine { team, op, var } => format!("combine {team} {op} {}", self.vars.get(*var)),
            Collective::Broadcast { team, var, is_source } => {
                format!("broadcast {team} {} if {}", self.vars.get(*var), self.expr(is_source))
            }
            Collective::Finish { counter, is_last } => {
                format!("finish {}{}", self.expr(counter), self.arrow(Some(*is_last)))
            }
        }
    }
}
