mod expr;
mod stmt;

use std::os::unix::ffi::OsStrExt;

use super::SCALAR_TYPES;
use super::names::{Spellings, quote};
use crate::*;

pub(super) struct Printer<'a> {
    module: &'a Module,
    is_exact: bool,
    records: Spellings,
    globals: Spellings,
    functions: Spellings,
    function: Option<&'a Function>,
    vars: Spellings,
    /// In the order of the text.
    declared: Vec<VarId>,
    /// Of the nodes on the line that is being written.
    spans: Vec<Span>,
    last_span: Span,
    depth: usize,
    text: String,
}

impl<'a> Printer<'a> {
    pub fn outline(module: &'a Module) -> Self {
        Self {
            module,
            is_exact: false,
            records: Spellings::of(&module.records, |record| &record.name),
            globals: Spellings::of(&module.globals, |global| &global.name),
            functions: Spellings::of(&module.functions, |function| &function.name),
            function: None,
            vars: Spellings::default(),
            declared: Vec::new(),
            spans: Vec::new(),
            last_span: Span::default(),
            depth: 0,
            text: String::new(),
        }
    }

    pub fn exact(module: &'a Module) -> Self {
        Self { is_exact: true, ..Self::outline(module) }
    }

    pub fn within(&mut self, function: &'a Function) -> &mut Self {
        self.function = Some(function);
        self.vars = Spellings::of(&function.vars, |var| &var.name);
        self.declared.clear();
        self
    }

    /// The lines that `print` writes.
    pub fn lines(&mut self, print: impl FnOnce(&mut Self)) -> String {
        print(self);
        std::mem::take(&mut self.text)
    }

    pub fn module(mut self) -> String {
        let module = self.module;
        if self.is_exact {
            for path in module.sources.paths() {
                self.line(format!("source {}", quote(path.as_os_str().as_bytes())));
            }
        }
        if module.notation != Notation::default() {
            self.line(format!("notation {}", module.notation));
        }
        module.records.iter().for_each(|(id, record)| self.record(id, record));
        module.globals.iter().for_each(|(id, global)| self.global(id, global));
        for (id, function) in module.functions.iter() {
            if !self.text.is_empty() {
                self.text.push('\n');
            }
            self.function(&self.functions.get(id), function);
        }
        self.text
    }

    fn record(&mut self, id: RecordId, record: &Record) {
        let Record { bytes, alignment, fields, is_descriptor, .. } = record;
        let (name, descriptor) = (self.records.get(id), flag(*is_descriptor, "descriptor"));
        self.braces(format!("record {name} size {bytes} align {alignment}{descriptor}"), |printer| {
            let names = field_names(record);
            for (index, Field { ty, offset, count, .. }) in fields.iter().enumerate() {
                printer.line(format!("{}: {} at {offset}", names.at(index), printer.array_type(ty, *count)));
            }
        });
    }

    fn global(&mut self, id: GlobalId, Global { ty, count, storage, .. }: &Global) {
        let storage = match storage {
            GlobalStorage::Symbol(symbol) => format!("symbol {}", quote(symbol)),
            GlobalStorage::Constant(elements) => {
                format!("= [{}]", self.list(elements, |printer, element| printer.typed(element, ty)))
            }
        };
        self.line(format!("global {}: {} {storage}", self.globals.get(id), self.array_type(ty, *count)));
    }

    pub fn function(&mut self, name: &str, function: &'a Function) {
        self.within(function);
        self.spans.push(function.span);
        let header = match &function.kind {
            FunctionKind::Launcher { symbol, host_loop, .. } => {
                let host_loop = host_loop.map(|line| format!(" in_loop {line}")).unwrap_or_default();
                format!("launcher {name}{}{host_loop}", alias(symbol, &function.name))
            }
            FunctionKind::Startup => format!("startup {name}"),
            FunctionKind::Routine(Routine { symbol, params, result, level, is_defined }) => format!(
                "routine {name}{}({}){}{}{}",
                alias(symbol, &function.name),
                self.list(params, |printer, param| printer.declaration(*param)),
                result.as_ref().map(|ty| format!(" -> {}", self.ty(ty))).unwrap_or_default(),
                level.map(|level| format!(" {level}")).unwrap_or_default(),
                flag(!is_defined, "external"),
            ),
            FunctionKind::Kernel(Kernel { processor, params, most_threads, unaliased, small }) => {
                let params = self.list(params, |printer, param| printer.declaration(*param));
                let promised: String = [("unaliased", unaliased), ("small", small)]
                    .into_iter()
                    .filter(|(_, vars)| !vars.is_empty())
                    .map(|(word, vars)| format!(" {word}({})", self.list(vars, |printer, var| printer.vars.get(*var))))
                    .collect();
                format!("kernel {name}({params}) {processor} threads {most_threads}{promised}")
            }
        };
        self.braces(header, |printer| {
            if let FunctionKind::Launcher { captures, .. } = &function.kind {
                captures.iter().for_each(|capture| printer.capture(capture));
            }
            printer.stmts(&function.body);
            printer.order_of_vars(function);
        });
    }

    fn capture(&mut self, capture: &Capture) {
        let Capture { var, passing, is_declared, is_dead_after, is_read_after, is_unaliased, is_alias, global } =
            capture;
        let declaration = self.declaration(*var);
        let passing = match passing {
            Passing::Address => String::new(),
            Passing::Value => " value".into(),
            Passing::Array(None) => " array".into(),
            Passing::Array(Some(section)) => format!(" array over {}", self.section(section)),
        };
        let facts = [
            flag(*is_declared, "declared"),
            flag(*is_dead_after, "dead_after"),
            flag(*is_read_after, "read_after"),
            flag(*is_unaliased, "unaliased"),
            flag(*is_alias, "alias"),
            global.as_ref().map(|global| format!(" also {}", quote(global))).unwrap_or_default(),
        ];
        self.line(format!("capture {declaration}{passing}{}", facts.concat()));
    }

    fn order_of_vars(&mut self, function: &Function) {
        if self.is_exact && !self.declared.iter().copied().eq(function.vars.ids()) {
            self.declared.sort();
            let declared = std::mem::take(&mut self.declared);
            let vars = self.list(function.vars.ids(), |printer, var| match declared.binary_search(&var) {
                Ok(_) => printer.vars.get(var),
                Err(_) => printer.declaration(var),
            });
            self.line(format!("vars {vars}"));
        }
    }

    fn var(&self, id: VarId) -> Option<&'a Var> {
        self.function?.vars.get(id)
    }

    /// `name: type`
    fn declaration(&mut self, id: VarId) -> String {
        let Some(var) = self.var(id) else { return self.vars.get(id) };
        self.declared.push(id);
        self.spans.push(var.span);
        format!("{}: {}", self.vars.get(id), self.ty(&var.ty))
    }

    pub fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Pointer(pointee) => format!("*{}", self.ty(pointee)),
            Type::Record(record) => self.records.get(*record),
            _ => match SCALAR_TYPES.iter().find(|(_, known)| known == ty) {
                Some((name, _)) => (*name).to_owned(),
                None => format!("{ty:?}"),
            },
        }
    }

    fn array_type(&self, ty: &Type, count: Option<u64>) -> String {
        self.ty(ty) + &count.map(|count| format!("[{count}]")).unwrap_or_default()
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut one: impl FnMut(&mut Self, T) -> String) -> String {
        items.into_iter().map(|item| one(self, item)).collect::<Vec<_>>().join(", ")
    }

    fn braces(&mut self, header: String, inside: impl FnOnce(&mut Self)) {
        self.line(if header.is_empty() { "{".into() } else { header + " {" });
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.line("}".into());
    }

    /// Writes a line, and the spans that were gathered while its text was made.
    fn line(&mut self, text: String) {
        let mut spans = std::mem::take(&mut self.spans);
        spans.insert(0, self.last_span);
        while let [.., before, last] = spans[..]
            && before == last
        {
            spans.pop();
        }
        self.last_span = spans[spans.len() - 1];
        self.text += &"  ".repeat(self.depth);
        self.text += &text;
        if self.is_exact && spans.len() > 1 {
            self.text += "  @";
            self.text += &spans.windows(2).map(|pair| span_text(pair[1], pair[0])).collect::<Vec<_>>().join(" ");
        }
        self.text.push('\n');
    }
}

fn span_text(span: Span, before: Span) -> String {
    let Span { file, line, column, length } = span;
    let part = if (column, length) == (0, 0) { String::new() } else { format!(":{column}+{length}") };
    if file != before.file {
        format!("{}/{line}{part}", file.0)
    } else if line != before.line || part.is_empty() {
        format!("{line}{part}")
    } else {
        part
    }
}

fn field_names(record: &Record) -> Spellings {
    Spellings::new(record.fields.iter().map(|field| &field.name))
}

fn flag(is_set: bool, word: &str) -> String {
    if is_set { format!(" {word}") } else { String::new() }
}

/// `other` as a string, unless it is `name`.
fn alias(other: &str, name: &str) -> String {
    flag(other != name, &quote(other))
}
