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

#[derive(Default)]
pub struct HostSource {
    /// Of gcc's text.
    length: usize,
    unit: String,
    /// By the start and end of what each replaces.
    edits: BTreeMap<(usize, usize), Vec<u8>>,
    launchers: usize,
    is_cxx: bool,
    /// Where the first line of code starts, and the marker that gives its place.
    top: (usize, Vec<u8>),
    /// What goes before that line, and after the last.
    prologue: String,
    epilogue: String,
}

/// What the host source does to call one launcher.
#[derive(Clone, Default)]
pub struct Frame {
    /// Of the launcher, or in a template of the first instantiation's.
    pub symbol: String,
    /// The function to call.
    pub callee: String,
    /// What declares that, if it must stand in the block.
    pub prototype: String,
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
        format!("{}{}long {};", self.before, self.prototype, self.word(self.words.len().max(1)))
    }

    fn call(&self) -> String {
        let store = |(index, word)| format!("{} = (long) ({word}), ", self.word(index));
        let stores: String = self.words.iter().enumerate().map(store).collect();
        format!("{stores}{}({}_frame)", self.callee, self.symbol)
    }

    /// The start of a block that calls the launcher.
    pub fn open_block(&self) -> String {
        format!("{{ {} {}; {}", self.declarations(), self.call(), self.after)
    }

    /// Declarations that call the launcher, and have `end` called whichever way their block is left.
    pub fn guard(&self, Frame { symbol: end, prototype, .. }: &Frame) -> String {
        let guard = format!("long {end}_guard __attribute__((__cleanup__({end})))");
        format!("{} {prototype}{guard} = ({}, 0);", self.declarations(), self.call())
    }
}

fn line_marker(line: &Line, number: u32, is_system: bool) -> Vec<u8> {
    [format!("# {number} \"").as_bytes(), line.file, if is_system { b"\" 3" } else { b"\"" }].concat()
}

impl HostSource {
    pub fn new(source: &[u8], lines: &[Line], unit: &str, is_cxx: bool) -> Self {
        let mut host = Self { length: source.len(), unit: unit.into(), is_cxx, ..Self::default() };
        let is_dropped = |line: &&Line| matches!(line.kind, LineKind::Macro | LineKind::Include | LineKind::Acc);
        for line in lines.iter().filter(|line| is_dropped(line) || line.is_ours()) {
            host.replace(line.range.clone(), "");
        }
        if let Some(first) = lines.iter().find(|line| !matches!(line.kind, LineKind::Marker(_))) {
            host.top = (first.range.start, line_marker(first, first.span.line, first.is_system));
        }
        host
    }

    pub fn new_symbol(&mut self) -> String {
        self.launchers += 1;
        format!("gangway_{}_{}", self.unit, self.launchers - 1)
    }

    /// What declares a C function in a block. In C++ that cannot be done, so it is declared before all code.
    pub fn declare(&mut self, prototype: &str) -> String {
        if !self.is_cxx {
            return format!("extern {prototype}; ");
        }
        self.prepend(&format!("extern \"C\" {prototype};\n"));
        String::new()
    }

    pub fn declare_launcher(&mut self, symbol: &str) -> String {
        self.declare(&format!("void {symbol}(long *) __attribute__((__visibility__(\"hidden\")))"))
    }

    pub fn prepend(&mut self, text: &str) {
        self.prologue += text;
    }

    pub fn append(&mut self, text: &str) {
        self.epilogue += text;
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
    pub fn export(&mut self, symbol: &str) -> String {
        let alias = self.new_symbol();
        let attributes = format!("__alias__(\"{symbol}\"), __visibility__(\"hidden\")");
        let head = if self.is_cxx { "extern \"C\" char".into() } else { format!("extern __typeof__({symbol})") };
        self.append(&format!("{head} {alias} __attribute__(({attributes}));\n"));
        alias
    }

    pub fn finish(mut self, source: &[u8]) -> Vec<u8> {
        const OWN_FILE: &str = "\n# 1 \"<gangway>\" 3\n";
        let ignore = |warning| format!("#pragma GCC diagnostic ignored \"-W{warning}\"\n");
        let head = MISLED_WARNINGS.iter().map(ignore).collect::<String>() + OWN_FILE + &self.prologue;
        let (top, back) = std::mem::take(&mut self.top);
        self.edits.entry((top, top)).or_default().splice(0..0, [head.as_bytes(), &back, b"\n"].concat());
        self.insert(self.length, &[OWN_FILE, &self.epilogue].concat());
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
