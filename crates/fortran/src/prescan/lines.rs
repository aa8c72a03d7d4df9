//! Splits files into lines, follows `include` lines and applies line markers.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gangway_diagnostics::{FileId, SourceMap};

use super::{Line, is_blank, is_name_byte, skip_blanks};
use crate::{Request, SourceForm};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// NVIDIA's mark for a line that is code only under OpenACC, after the comment character.
const CONDITIONAL: &[u8] = b"@acc";

/// The bytes, their lines, and whether any is code that the host compiler would take for a comment.
pub fn load(request: &Request, files: &mut SourceMap) -> (Vec<u8>, Vec<Line>, bool) {
    let mut loader = Loader { request, files, bytes: Vec::new(), lines: Vec::new(), open: Vec::new() };
    loader.add_file(request.path, request.source);
    let Loader { mut bytes, lines, .. } = loader;
    let uncommented =
        lines.iter().filter(|line| request.openacc && uncomment(&mut bytes[line.bytes.clone()], request.form)).count();
    (bytes, lines, uncommented > 0)
}

fn uncomment(line: &mut [u8], form: SourceForm) -> bool {
    let (start, marks) = if form == SourceForm::Fixed { (0, &b"!cC*"[..]) } else { (skip_blanks(line, 0), &b"!"[..]) };
    let Some((sentinel, rest)) = line[start..].split_at_mut_checked(1 + CONDITIONAL.len()) else { return false };
    let is_conditional = marks.contains(&sentinel[0])
        && sentinel[1..].eq_ignore_ascii_case(CONDITIONAL)
        && !rest.first().copied().is_some_and(is_name_byte);
    if is_conditional {
        sentinel.fill(b' ');
    }
    is_conditional
}

pub fn main_file(request: &Request, files: &mut SourceMap) -> FileId {
    let marked = request.source.split(|&byte| byte == b'\n').next().and_then(line_marker).and_then(|(_, name)| name);
    files.intern(marked.as_ref().map_or(request.path, |name| Path::new(OsStr::from_bytes(name))))
}

struct Loader<'a> {
    request: &'a Request<'a>,
    files: &'a mut SourceMap,
    bytes: Vec<u8>,
    lines: Vec<Line>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
}

impl Loader<'_> {
    fn add_file(&mut self, path: &Path, content: &[u8]) {
        let content = content.strip_prefix(BYTE_ORDER_MARK).unwrap_or(content);
        let mut start = self.bytes.len();
        self.bytes.extend_from_slice(content);
        self.open.push(path.to_owned());
        let (mut file, mut number) = (self.files.intern(path), 0u32);
        for whole in content.split_inclusive(|&byte| byte == b'\n') {
            let line = whole.strip_suffix(b"\n").unwrap_or(whole);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            number = number.wrapping_add(1);
            if let Some((next, name)) = line_marker(line) {
                number = next.wrapping_sub(1);
                file = name.map_or(file, |name| self.files.intern(Path::new(OsStr::from_bytes(&name))));
            } else if let Some((path, content)) = self.included(line, self.files.path(file)) {
                self.add_file(&path, &content);
            } else {
                self.lines.push(Line { file, number, bytes: start..start + line.len() });
            }
            start += whole.len();
        }
        self.open.pop();
    }

    /// A file that is missing, or that includes itself, is left for the host compiler to report.
    fn included(&self, line: &[u8], from: &Path) -> Option<(PathBuf, Vec<u8>)> {
        let name = Path::new(OsStr::from_bytes(include_name(line, self.request)?));
        let folders = [self.request.path.parent(), from.parent()].into_iter().flatten();
        let folders = folders.chain(self.request.search_paths.iter().map(PathBuf::as_path));
        let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
        let content = std::fs::read(&path).ok()?;
        (!self.open.contains(&path)).then_some((path, content))
    }
}

/// `# 12 "file" flags` or `#line 12 "file"`.
fn line_marker(line: &[u8]) -> Option<(u32, Option<Vec<u8>>)> {
    let rest = line.strip_prefix(b"#")?.trim_ascii_start();
    let rest = rest.strip_prefix(b"line").unwrap_or(rest).trim_ascii_start();
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number = str::from_utf8(digits).ok()?.parse().ok()?;
    Some((number, rest.trim_ascii_start().strip_prefix(b"\"").map(unescape)))
}

fn unescape(quoted: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    let mut bytes = quoted.iter().copied();
    while let Some(byte) = bytes.next().filter(|&byte| byte != b'"') {
        name.extend(if byte == b'\\' { bytes.next() } else { Some(byte) });
    }
    name
}

fn include_name<'a>(line: &'a [u8], request: &Request) -> Option<&'a [u8]> {
    let is_fixed = request.form == SourceForm::Fixed;
    let line = match request.line_length {
        Some(length) if is_fixed => &line[..line.len().min(length)],
        _ => line,
    };
    let mut at = skip_blanks(line, 0);
    if let [mark, b'$', next, ..] = line[at..]
        && request.openmp
        && is_blank(next)
        && (mark == b'!' || is_fixed && at == 0 && b"cC*".contains(&mark))
    {
        at = skip_blanks(line, at + 2);
    }
    for letter in b"include" {
        if !line.get(at)?.eq_ignore_ascii_case(letter) {
            return None;
        }
        at = skip_blanks(line, at + 1);
    }
    let (quote, rest) = line[at..].split_first().filter(|(quote, _)| b"'\"".contains(quote))?;
    let (name, rest) = rest.split_at(rest.iter().position(|byte| byte == quote)?);
    matches!(rest[1..].trim_ascii_start(), [] | [b'!', ..]).then_some(name)
}
