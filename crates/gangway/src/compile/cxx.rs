//! C++ goes to g++ as it is, so a directive in it must be found and refused.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gangway_diagnostics::{Diagnostic, Diagnostics, Report, SourceMap, Span};

/// OpenACC directives work in C and Fortran, but not yet in C++.
struct DirectiveInCxx(Span);

impl Diagnostic for DirectiveInCxx {
    const CODE: &'static str = "directive-in-cxx";
    fn report(&self) -> Report {
        Report::error(self.0, "OpenACC directives in C++ are not supported yet")
            .help("move the code to a C file, or compile this file without `-acc` to run it on the host")
    }
}

/// Reports the first directive in preprocessed text, where the preprocessor has given all of them one spelling.
pub fn refuse_directives(path: &Path, text: &[u8], sources: &mut SourceMap, diagnostics: &mut Diagnostics) {
    let (mut file, mut number) = (path, 1);
    for line in text.split(|&byte| byte == b'\n') {
        if line.starts_with(b"#pragma acc ") {
            return diagnostics.emit(DirectiveInCxx(Span::whole_line(sources.intern(file), number)));
        }
        (file, number) = line_marker(line).unwrap_or((file, number + 1));
    }
}

/// `# 12 "solver.hpp" 1`
fn line_marker(line: &[u8]) -> Option<(&Path, u32)> {
    let rest = line.strip_prefix(b"# ")?;
    let (open, close) = (memchr::memchr(b'"', rest)?, memchr::memrchr(b'"', rest)?);
    let number = str::from_utf8(&rest[..open]).ok()?.trim().parse().ok()?;
    Some((Path::new(OsStr::from_bytes(rest.get(open + 1..close)?)), number))
}
