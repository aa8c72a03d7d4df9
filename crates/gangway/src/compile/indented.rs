//! NVIDIA's and Intel's Fortran preprocessors take a `#` line that is indented. gfortran's does not, so it is given a
//! copy of such a file, with those lines moved to the margin.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const DIRECTIVES: &[&str] = &["define", "elif", "else", "endif", "error", "if", "ifdef", "ifndef", "include", "undef"];
/// In fixed form, a `#` here continues a statement.
const CONTINUATION_COLUMN: usize = 5;

/// `None` if no line needs it. The copy starts with a marker that names the user's file.
pub fn unindented(text: &[u8], path: &Path, is_fixed_form: bool) -> Option<Vec<u8>> {
    let mut is_changed = false;
    let mut copy = b"# 1 \"".to_vec();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'"' | b'\\' => copy.extend([b'\\', byte]),
            b'\n' | b'\r' => copy.push(b'?'),
            _ => copy.push(byte),
        }
    }
    copy.extend(b"\"\n");
    for line in text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).split_inclusive(|&byte| byte == b'\n') {
        let indent = line.len() - line.trim_ascii_start().len();
        let is_moved = indent > 0 && !(is_fixed_form && indent == CONTINUATION_COLUMN) && is_directive(&line[indent..]);
        copy.extend(if is_moved { &line[indent..] } else { line });
        is_changed |= is_moved;
    }
    is_changed.then_some(copy)
}

fn is_directive(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(b"#").map(<[u8]>::trim_ascii_start) else { return false };
    let word = rest.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    DIRECTIVES.iter().any(|directive| directive.as_bytes() == word)
}
