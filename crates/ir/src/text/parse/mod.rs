mod cursor;
mod expr;
mod stmt;

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::lex::Line;
use super::{ParseError, scalar_type};
use crate::*;
use cursor::Cursor;

type Parse<T> = Result<T, ParseError>;

/// The index of each word of one name space, in the order in which they were added.
#[derive(Default)]
struct Names<'t>(HashMap<&'t str, usize>);

impl<'t> Names<'t> {
    /// Whether it is new.
    fn add(&mut self, word: &'t str) -> bool {
        let next = self.0.len();
        *self.0.entry(word).or_insert(next) == next
    }

    fn read(&self, text: &mut Cursor, what: &str) -> Parse<usize> {
        text.need(what, |word| self.0.get(word).copied())
    }
}

struct Parser<'t> {
    text: Cursor<'t>,
    module: Module,
    records: Names<'t>,
    /// Of each record that has been read.
    fields: Vec<Names<'t>>,
    globals: Names<'t>,
    functions: Names<'t>,
    function: Function,
    vars: Names<'t>,
}

pub(super) fn module(lines: &[Line]) -> Parse<Module> {
    let mut parser = Parser {
        text: Cursor::new(lines),
        module: Module::default(),
        records: Names::default(),
        fields: Vec::new(),
        globals: Names::default(),
        functions: Names::default(),
        function: blank_function(),
        vars: Names::default(),
    };
    parser.gather_items()?;
    while !parser.text.is_done() {
        parser.item()?;
    }
    Ok(parser.module)
}

fn blank_function() -> Function {
    Function::new("", Span::default(), FunctionKind::Startup)
}

impl<'t> Parser<'t> {
    /// Numbers the records and functions, which may be named before they are defined.
    fn gather_items(&mut self) -> Parse<()> {
        let mut text = self.text.clone();
        while !text.is_done() {
            let name = text.peek(1);
            let is_new = match text.peek(0) {
                "record" => self.records.add(name),
                "launcher" | "startup" | "routine" | "kernel" => self.functions.add(name),
                _ => true,
            };
            if !is_new {
                return text.fail(format!("`{name}` is defined twice"));
            }
            text.skip_lines(text.item_lines().len());
        }
        Ok(())
    }

    fn item(&mut self) -> Parse<()> {
        if self.text.eat("source") {
            let path = PathBuf::from(OsString::from_vec(self.text.bytes()?));
            self.module.sources.intern(&path);
        } else if self.text.eat("notation") {
            self.module.notation = self.text.value()?;
        } else if self.text.eat("record") {
            self.record()?;
        } else if self.text.eat("global") {
            self.global()?;
        } else {
            self.function()?;
        }
        self.text.end_line()
    }

    fn record(&mut self) -> Parse<()> {
        let (_, name) = self.text.name()?;
        let bytes = self.after("size", |parser| parser.text.value())?;
        let alignment = self.after("align", |parser| parser.text.value())?;
        let is_descriptor = self.text.eat("descriptor");
        let mut names = Names::default();
        let mut fields = Vec::new();
        self.open()?;
        while !self.text.eat("}") {
            let (name, ty, count) = self.member(&mut names)?;
            fields.push(Field { name, ty, offset: self.after("at", |parser| parser.text.value())?, count });
            self.text.end_line()?;
        }
        self.fields.push(names);
        self.module.records.add(Record { name, bytes, alignment, fields, is_descriptor });
        Ok(())
    }

    fn global(&mut self) -> Parse<()> {
        let mut names = std::mem::take(&mut self.globals);
        let (name, ty, count) = self.member(&mut names)?;
        self.globals = names;
        let storage = if self.text.eat("=") {
            GlobalStorage::Constant(self.list("[", "]", |parser| parser.typed(&ty))?)
        } else {
            GlobalStorage::Symbol(self.after("symbol", |parser| parser.text.string())?)
        };
        self.module.globals.add(Global { name, ty, count, storage });
        Ok(())
    }

    /// `name: type[count]`
    fn member(&mut self, names: &mut Names<'t>) -> Parse<(String, Type, Option<u64>)> {
        let (word, name) = self.text.name()?;
        if !names.add(word) {
            return self.text.fail(format!("`{word}` is defined twice"));
        }
        let ty = self.after(":", Self::ty)?;
        let count = self.optional("[", |parser| parser.text.value().and_then(|count| parser.close("]", count)))?;
        Ok((name, ty, count))
    }

    fn function(&mut self) -> Parse<()> {
        let is_kind = |word: &&str| matches!(*word, "launcher" | "startup" | "routine" | "kernel");
        let keyword = self.text.need("a record, a global or a function", |word| Some(word).filter(is_kind))?;
        self.gather_vars()?;
        self.function.span = self.text.span()?;
        self.function.name = self.text.name()?.1;
        let mut kind = match keyword {
            "launcher" => FunctionKind::Launcher {
                symbol: self.symbol()?,
                captures: Vec::new(),
                host_loop: self.optional("in_loop", |parser| parser.text.value())?,
            },
            "routine" => FunctionKind::Routine(Routine {
                symbol: self.symbol()?,
                params: self.list("(", ")", Self::declaration)?,
                result: self.optional("->", Self::ty)?,
                level: self.text.maybe(),
                is_defined: !self.text.eat("external"),
            }),
            "kernel" => FunctionKind::Kernel(Kernel {
                params: self.list("(", ")", Self::declaration)?,
                processor: self.text.value()?,
                most_threads: self.after("threads", |parser| parser.text.value())?,
                unaliased: self.optional("unaliased", |parser| parser.list("(", ")", Self::var))?.unwrap_or_default(),
                small: self.optional("small", |parser| parser.list("(", ")", Self::var))?.unwrap_or_default(),
            }),
            _ => FunctionKind::Startup,
        };
        self.open()?;
        if let FunctionKind::Launcher { captures, .. } = &mut kind {
            *captures = self.lines_of("capture", Self::capture)?;
        }
        let body = self.stmts()?;
        self.lines_of("vars", Self::order_of_vars)?;
        let function = std::mem::replace(&mut self.function, blank_function());
        self.module.functions.add(Function { kind, body, ..function });
        self.text.expect("}")
    }

    fn symbol(&mut self) -> Parse<String> {
        Ok(self.text.maybe_string()?.unwrap_or_else(|| self.function.name.clone()))
    }

    /// Makes all the function's variables, so that the text can name one where it is not in scope.
    fn gather_vars(&mut self) -> Parse<()> {
        let lines = self.text.item_lines();
        let mut declared = Vec::new();
        for index in 0..lines.len() {
            let mut text = Cursor::new(&lines[index..]);
            while !text.peek(0).is_empty() {
                if text.peek(1) == ":" {
                    let (word, name) = text.name()?;
                    text.expect(":")?;
                    declared
                        .push((word, Var { name, ty: read_type(&mut text, &self.records)?, span: Span::default() }));
                } else {
                    text.take(Some);
                }
            }
        }
        if let [.., order, _] = lines
            && is_keyword(&Cursor::new(std::slice::from_ref(order)), "vars")
        {
            let words = order.tokens[1..].split(|token| *token == ",").filter_map(<[_]>::first);
            let ranks: HashMap<&str, usize> = words.copied().zip(0..).collect();
            declared.sort_by_key(|(word, _)| ranks.get(word).copied().unwrap_or(usize::MAX));
        }
        self.vars = Names::default();
        for (word, var) in declared {
            if self.vars.add(word) {
                self.function.vars.add(var);
            }
        }
        Ok(())
    }

    /// Reads the spans of the variables that nothing declares.
    fn order_of_vars(&mut self) -> Parse<Vec<VarId>> {
        self.separated(|parser| if parser.text.peek(1) == ":" { parser.declaration() } else { parser.var() })
    }

    fn capture(&mut self) -> Parse<Capture> {
        let var = self.declaration()?;
        let passing = if self.text.eat("value") {
            Passing::Value
        } else {
            self.optional("array", |parser| parser.optional("over", Self::section))?
                .map_or(Passing::Address, Passing::Array)
        };
        let [is_declared, is_dead_after, is_read_after, is_unaliased, is_alias] =
            ["declared", "dead_after", "read_after", "unaliased", "alias"].map(|word| self.text.eat(word));
        let global = self.optional("also", |parser| parser.text.string())?;
        Ok(Capture { var, passing, is_declared, is_dead_after, is_read_after, is_unaliased, is_alias, global })
    }

    /// `name: type`
    fn declaration(&mut self) -> Parse<VarId> {
        let var = self.var()?;
        self.after(":", Self::ty)?;
        self.function.vars[var].span = self.text.span()?;
        Ok(var)
    }

    fn var(&mut self) -> Parse<VarId> {
        self.vars.read(&mut self.text, "a variable").map(Id::from_index)
    }

    fn callee(&mut self) -> Parse<FunctionId> {
        self.functions.read(&mut self.text, "a function").map(Id::from_index)
    }

    fn ty(&mut self) -> Parse<Type> {
        read_type(&mut self.text, &self.records)
    }

    fn after<T>(&mut self, token: &str, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.text.expect(token)?;
        read(self)
    }

    fn optional<T>(&mut self, token: &str, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<Option<T>> {
        self.text.eat(token).then(|| read(self)).transpose()
    }

    fn close<T>(&mut self, token: &str, value: T) -> Parse<T> {
        self.text.expect(token).map(|()| value)
    }

    fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.after("(", read).and_then(|value| self.close(")", value))
    }

    /// One or more, with commas between.
    fn separated<T>(&mut self, mut read: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.text.eat(",") {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn list<T>(&mut self, open: &str, close: &str, read: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.text.expect(open)?;
        let items = if self.text.peek(0) == close { Vec::new() } else { self.separated(read)? };
        self.close(close, items)
    }

    /// The `{` that ends a line.
    fn open(&mut self) -> Parse<()> {
        self.after("{", |parser| parser.text.end_line())
    }

    /// The next lines that start with `keyword`.
    fn lines_of<T>(&mut self, keyword: &str, mut read: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        while is_keyword(&self.text, keyword) {
            items.push(self.after(keyword, &mut read)?);
            self.text.end_line()?;
        }
        Ok(items)
    }
}

/// Keywords are not reserved: a line may also start with a place whose variable is named like one.
fn starts_assignment(text: &Cursor) -> bool {
    matches!(text.peek(1), "=" | "[" | ".")
}

fn is_keyword(text: &Cursor, keyword: &str) -> bool {
    text.peek(0) == keyword && !starts_assignment(text)
}

fn read_type(text: &mut Cursor, records: &Names) -> Parse<Type> {
    if text.eat("*") {
        return read_type(text, records).map(Type::pointer_to);
    }
    match text.take(scalar_type) {
        Some(ty) => Ok(ty),
        None => records.read(text, "a type").map(|index| Type::Record(Id::from_index(index))),
    }
}
