//! The source that gcc compiles: its own preprocessed text, with each directive replaced by a call.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::lines::{Line, LineKind};

/// gcc keeps these quiet where it sees a macro or a comment, and preprocessed text has neither.
const MISLED_WARNINGS: &[&str] = &[
    "address",
    "duplicated-branches",
    "duplicated-cond",
    "implicit-fallthrough",
    "int-in-bool-context",
    "logical-op",
    "misleading-indentation",
    "tautological-compare",
    "unused-value",
];

pub struct HostSource {
    /// Of gcc's text.
    length: usize,
    unit: String,
    /// By the start and end of what each replaces.
    edits: BTreeMap<(usize, usize), Vec<u8>>,
    launchers: usize,
}

/// What the host source does to call one launcher.
#[derive(Default)]
pub struct Frame {
    pub symbol: String,
    /// C expressions, one for each capture.
    pub words: Vec<String>,
    /// Declarations that the words need.
    pub before: String,
    /// Statements after the call.
    pub after: String,
}

impl Frame {
    pub fn word(&self, index: usize) -> String {
        format!("{}_frame[{index}]", self.symbol)
    }

    fn declarations(&self) -> String {
        format!("{}{}long {};", self.before, prototype(&self.symbol), self.word(self.words.len().max(1)))
    }

    fn call(&self) -> String {
        let store = |(index, word)| format!("{} = (long) ({word}), ", self.word(index));
        format!("{}{1}({1}_frame)", self.words.iter().enumerate().map(store).collect::<String>(), self.symbol)
    }

    /// The start of a block that calls the launcher.
    pub fn open_block(&self) -> String {
        format!("{{ {} {}; {}", self.declarations(), self.call(), self.after)
    }

    /// Declarations that call the launcher, and have `end` called whichever way their block is left.
    pub fn guard(&self, end: &str) -> String {
        let guard = format!("long {end}_guard __attribute__((__cleanup__({end})))");
        format!("{} {}{guard} = ({}, 0);", self.declarations(), prototype(end), self.call())
    }
}

fn prototype(symbol: &str) -> String {
    format!("extern void {symbol}(long *) __attribute__((__visibility__(\"hidden\"))); ")
}

fn line_marker(line: &Line, number: u32, is_system: bool) -> Vec<u8> {
    [format!("# {number} \"").as_bytes(), line.file, if is_system { b"\" 3" } else { b"\"" }].concat()
}

impl HostSource {
    pub fn new(source: &[u8], lines: &[Line], unit: &str) -> Self {
        let mut host = Self { length: source.len(), unit: unit.into(), edits: BTreeMap::new(), launchers: 0 };
        let is_dropped = |line: &&Line| matches!(line.kind, LineKind::Macro | LineKind::Include | LineKind::Acc);
        for line in lines.iter().filter(|line| is_dropped(line) || line.is_ours()) {
            host.replace(line.range.clone(), "");
        }
        if let Some(first) = lines.iter().find(|line| !matches!(line.kind, LineKind::Marker(_))) {
            let ignore = |warning| format!("#pragma GCC diagnostic ignored \"-W{warning}\"\n").into_bytes();
            let back = line_marker(first, first.span.line, first.is_system);
            let pragmas = MISLED_WARNINGS.iter().flat_map(ignore).chain(back).chain([b'\n']).collect();
            host.edits.insert((first.range.start, first.range.start), pragmas);
        }
        host
    }

    pub fn new_symbol(&mut self) -> String {
        self.launchers += 1;
        format!("gangway_{}_{}", self.unit, self.launchers - 1)
    }

    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        self.edits.insert((range.start, range.end), text.into());
    }

    /// Text that starts with a brace closes a statement, so it goes before anything else at its offset.
    pub fn insert(&mut self, offset: usize, text: &str) {
        let inserted = self.edits.entry((offset, offset)).or_default();
        let at = if text.starts_with('}') { 0 } else { inserted.len() };
        inserted.splice(at..at, text.bytes());
    }

    /// The text passes for a system header's, so that no warning that the user has turned on applies to it.
    pub fn replace_directive(&mut self, line: &Line, text: &str) {
        let number = line.span.line;
        let parts = [line_marker(line, number, true), text.into(), line_marker(line, number + 1, line.is_system)];
        self.edits.insert((line.range.start, line.range.end), parts.join(&b'\n'));
    }

    /// Gives a `static` variable a symbol by which the device code's object can name it.
    pub fn export(&mut self, name: &str) -> String {
        let alias = self.new_symbol();
        let attributes = format!("__alias__(\"{name}\"), __visibility__(\"hidden\")");
        self.insert(self.length, &format!("\nextern __typeof__({name}) {alias} __attribute__(({attributes}));\n"));
        alias
    }

    pub fn finish(self, source: &[u8]) -> Vec<u8> {
        let (mut text, mut done) = (Vec::new(), 0);
        for ((start, end), replacement) in self.edits {
            text.extend(&source[done..start]);
            text.extend(replacement);
            done = end;
        }
        text.extend(&source[done..]);
        text
    }
}
