//! The text that libclang parses.
//!
//! It is gcc's preprocessed text, but clang cannot read system headers as gcc has expanded them, so each is folded back
//! to its `#include`. A directive becomes `__gangway(0, (piece), (piece));`, and one that governs a statement becomes
//! `if (__gangway(0, (piece))); else`.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use gangway_diagnostics::Diagnostics;
use gangway_directives::{Leaf, Mapper, Name};

use crate::errors::MisplacedDirective;
use crate::lines::{Line, LineKind, tokens, unescape};
use crate::pragma::Pragma;

#[derive(Default)]
pub struct Reading {
    pub is_cxx: bool,
    pub text: Vec<u8>,
    /// Where each line that was kept starts in the text, with its index.
    pub starts: Vec<(usize, usize)>,
    /// The text that stands for each pragma that has any, with the pragma's index.
    pub markers: Vec<(Range<usize>, usize)>,
    /// The pragmas that stand outside functions.
    pub at_file_scope: HashSet<usize>,
    /// Where gcc found system headers. Some, such as `omp.h`, are in a folder of its own.
    folders: BTreeSet<Vec<u8>>,
}

enum Part<'a> {
    /// By its index.
    Line(usize),
    Header(&'a Line<'a>, Option<&'a Line<'a>>),
}

/// Where the next directive stands.
#[derive(Default)]
struct Position {
    /// Those of namespaces and of `extern "C"` do not count.
    braces: usize,
    /// A brace that came now would open one of those.
    is_namespace_head: bool,
    /// An `if`, a loop or a construct is waiting for its statement.
    is_body: bool,
}

impl Reading {
    pub fn new(lines: &[Line], pragmas: &[Pragma], is_cxx: bool, diagnostics: &mut Diagnostics) -> Self {
        let parts = fold_headers(lines);
        let hidden = names_to_hide(lines, &parts, pragmas);
        let mut reading = Reading { text: b"int __gangway(int, ...);\n".to_vec(), is_cxx, ..Reading::default() };
        let (mut position, mut waiting_macros) = (Position::default(), Vec::new());
        reading.hide(&hidden);
        for part in parts {
            let index = match part {
                Part::Line(index) => index,
                Part::Header(marker, include) => {
                    hidden.iter().for_each(|name| reading.push(&[b"#pragma pop_macro(\"", name, b"\")"]));
                    waiting_macros.drain(..).for_each(|line| reading.push(&[line]));
                    reading.include(&unescape(marker.file), include);
                    reading.hide(&hidden);
                    continue;
                }
            };
            let line = &lines[index];
            reading.starts.push((reading.text.len(), index));
            match line.kind {
                LineKind::Code => {
                    position.pass(line.bytes, is_cxx);
                    reading.push(&[line.bytes]);
                }
                LineKind::OtherPragma if line.rest.starts_with(b"pack") => reading.push(&[line.bytes]),
                LineKind::Macro if line.file != b"<built-in>" => waiting_macros.push(line.bytes),
                LineKind::Acc | LineKind::Omp => {
                    if let Ok(number) = pragmas.binary_search_by_key(&index, |pragma| pragma.line) {
                        reading.mark(number, &pragmas[number], &mut position, diagnostics);
                    }
                }
                _ => {}
            }
        }
        reading
    }

    fn push(&mut self, pieces: &[&[u8]]) {
        self.text.extend(pieces.concat());
        self.text.push(b'\n');
    }

    fn include(&mut self, path: &[u8], line: Option<&Line>) {
        match line.and_then(|line| line.rest.strip_prefix(b"<")?.strip_suffix(b">")) {
            Some(name) => {
                self.folders.extend(path.strip_suffix(name).filter(|folder| !folder.is_empty()).map(<[u8]>::to_vec));
                self.push(&[b"#include <", name, b">"]);
            }
            None => self.push(&[b"#include \"", path, b"\""]),
        }
    }

    /// For clang, given gcc's.
    pub fn arguments(&self, flags: &[OsString]) -> Vec<OsString> {
        let folders = self.folders.iter().map(|folder| OsString::from_vec([b"-idirafter", &folder[..]].concat()));
        clang_arguments(flags, self.is_cxx).into_iter().chain(folders).collect()
    }

    fn hide(&mut self, names: &BTreeSet<&[u8]>) {
        names.iter().for_each(|name| self.push(&[b"#pragma push_macro(\"", name, b"\")\n#undef ", name]));
    }

    fn mark(&mut self, number: usize, pragma: &Pragma, position: &mut Position, diagnostics: &mut Diagnostics) {
        let (name, span) = (pragma.directive.name, pragma.directive.span);
        // An object of a class cannot be passed through `...`.
        let argument = |piece| if self.is_cxx { format!(", ((void) ({piece}), 0)") } else { format!(", ({piece})") };
        let arguments: String = pragma.pieces.iter().map(argument).collect();
        let call = format!("__gangway(0{arguments})");
        let governs = name.takes_block() || name.takes_loop() || name == Name::Atomic;
        if position.braces == 0 {
            self.at_file_scope.insert(number);
        }
        let (before, marker, after) = match name {
            Name::Routine => return,
            _ if pragma.directive.has_leaf(Leaf::DeclareTarget)
                || pragma.directive.has_leaf(Leaf::EndDeclareTarget) =>
            {
                return;
            }
            _ if pragma.directive.has_leaf(Leaf::Variant) || pragma.directive.has_leaf(Leaf::Requires) => return,
            _ if let Some(Mapper { ty, var, .. }) =
                pragma.directive.openmp.as_ref().and_then(|it| it.mapper.as_ref()) =>
            {
                let head =
                    if position.braces == 0 { format!("static void __gangway_{number}(void)") } else { String::new() };
                (format!("{head} {{ {ty} {};", var.written), format!("{call};"), "}")
            }
            // gcc judges its own directives.
            _ if pragma.directive.is_host_openmp() && (position.braces == 0 || position.is_body && !governs) => return,
            Name::Declare | Name::Update if position.braces == 0 => {
                (format!("static void __gangway_{number}(void) {{"), format!("{call};"), "}")
            }
            _ if position.braces == 0 => {
                return diagnostics.emit(MisplacedDirective { span, name, rule: "must stand inside a function" });
            }
            _ if governs || (position.is_body && name == Name::Cache) => {
                (String::new(), format!("if ({call}); else"), "")
            }
            _ if position.is_body => {
                let rule = "cannot be the whole body of a statement: put braces around it";
                return diagnostics.emit(MisplacedDirective { span, name, rule });
            }
            _ => (String::new(), format!("{call};"), ""),
        };
        position.is_body |= governs;
        let start = self.text.len() + before.len();
        self.markers.push((start..start + marker.len(), number));
        self.push(&[before.as_bytes(), marker.as_bytes(), after.as_bytes()]);
    }
}

impl Position {
    fn pass(&mut self, code: &[u8], is_cxx: bool) {
        for token in tokens(code) {
            let opens = token == b"{" && !self.is_namespace_head;
            self.braces = (self.braces + usize::from(opens)).saturating_sub(usize::from(token == b"}"));
            self.is_namespace_head = match token {
                b"namespace" | b"\"C\"" | b"\"C++\"" => is_cxx && self.braces == 0,
                b"{" | b";" | b"(" | b"=" => false,
                _ => self.is_namespace_head,
            };
            self.is_body = !matches!(token, b"{" | b"}" | b";" | b":");
        }
    }
}

/// A system header that holds a directive stays expanded.
fn fold_headers<'a>(lines: &'a [Line<'a>]) -> Vec<Part<'a>> {
    let (mut parts, mut index) = (Vec::new(), 0);
    while let Some(line) = lines.get(index) {
        let length = (line.kind == LineKind::Marker(1) && line.is_system).then(|| header_length(&lines[index..]));
        match length.filter(|length| {
            lines[index..index + length].iter().all(|line| line.kind != LineKind::Acc && !line.is_ours())
        }) {
            Some(length) => {
                let previous =
                    lines[..index].iter().rfind(|line| line.kind != LineKind::Marker(0) && !line.bytes.is_empty());
                parts.push(Part::Header(line, previous.filter(|line| line.kind == LineKind::Include)));
                index += length;
            }
            None => {
                parts.push(Part::Line(index));
                index += 1;
            }
        }
    }
    parts
}

/// The lines from the marker that enters a header to the one that leaves it.
fn header_length(lines: &[Line]) -> usize {
    let mut depth = 0;
    let is_inside = |line: &&Line| {
        depth += if let LineKind::Marker(change) = line.kind { i32::from(change) } else { 0 };
        depth > 0
    };
    lines.iter().take_while(is_inside).count()
}

/// The macros whose names are left in the expanded text, such as `stdout`. They must not be expanded again.
fn names_to_hide<'a>(lines: &'a [Line], parts: &[Part], pragmas: &'a [Pragma]) -> BTreeSet<&'a [u8]> {
    let macros: HashSet<&[u8]> = lines.iter().filter_map(Line::macro_name).collect();
    let code = parts.iter().filter_map(|part| match *part {
        Part::Line(index) if lines[index].kind == LineKind::Code => Some(lines[index].bytes),
        _ => None,
    });
    let pieces = pragmas.iter().flat_map(|pragma| &pragma.pieces).map(String::as_bytes);
    code.chain(pieces).flat_map(tokens).filter(|token| macros.contains(token)).collect()
}

/// Of gcc's flags, those that change the language or where system headers are found.
fn clang_arguments(flags: &[OsString], is_cxx: bool) -> Vec<OsString> {
    const PATHS: &[&str] = &["-I", "-isystem", "-idirafter", "-iquote", "-isysroot", "--sysroot"];
    const LANGUAGE: &[&str] = &[
        "-std=",
        "-ansi",
        "-nostdinc",
        "-fsigned-char",
        "-funsigned-char",
        "-fshort-enums",
        "-fshort-wchar",
        "-fpack-struct",
        "-fms-extensions",
    ];
    let (language, standard) = if is_cxx { ("-xc++", "-std=gnu++17") } else { ("-xc", "-std=gnu17") };
    let mut arguments =
        [language, standard, "-Wno-everything", "-ferror-limit=0", "-fno-spell-checking"].map(OsString::from).to_vec();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        // gcc only warns of another language's standard.
        let is_foreign = flag.as_bytes().starts_with(b"-std=") && flag.as_bytes().contains(&b'+') != is_cxx;
        if PATHS.iter().chain(LANGUAGE).any(|prefix| flag.as_bytes().starts_with(prefix.as_bytes())) && !is_foreign {
            arguments.push(flag.clone());
        }
        if PATHS.iter().any(|option| flag == option) {
            arguments.extend(flags.next().cloned());
        }
    }
    arguments
}
