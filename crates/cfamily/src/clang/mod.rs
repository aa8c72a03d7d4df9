//! libclang, behind a safe interface. The library is loaded for one thread, so nothing here is `Send`.
#![allow(unsafe_code)]

mod cursor;
mod cxx;
mod types;

use std::ffi::{CStr, CString, OsString};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

use clang_sys::*;

pub use cursor::{Constant, Cursor, Kind, UnaryOperator};
pub use cxx::TemplateArgument;
pub use types::{Shape, Type};

use crate::{Libclang, LibclangMissing};

const OLDEST_VERSION: u32 = 20;
const MAIN_FILE: &CStr = c"gangway-input.c";

/// Proof that libclang is loaded on this thread.
pub struct Library {
    pub about: Libclang,
    /// Holds clang's own headers, such as `stddef.h`.
    resources: PathBuf,
    on_this_thread: PhantomData<*const ()>,
}

impl Library {
    pub fn load() -> Result<Self, LibclangMissing> {
        let missing = |reason| LibclangMissing { reason };
        if !is_loaded() {
            load().map_err(missing)?;
        }
        let path = get_library().map(|library| library.path().to_owned()).unwrap_or_default();
        // SAFETY: the library is loaded, and every version has this function.
        let banner = string(unsafe { clang_getClangVersion() });
        let version = banner.split_whitespace().skip_while(|word| *word != "version").nth(1).unwrap_or("0").to_owned();
        let major: u32 = version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0);
        if major < OLDEST_VERSION {
            return Err(missing(format!("{} is version {version}, older than {OLDEST_VERSION}", path.display())));
        }
        let resources = find_resources(&path, major)
            .ok_or_else(|| missing(format!("clang's own headers are not installed beside {}", path.display())))?;
        Ok(Self { about: Libclang { path, version }, resources, on_this_thread: PhantomData })
    }

    /// `None` if libclang refuses the arguments, or crashes.
    pub fn parse(&self, text: &[u8], arguments: &[OsString]) -> Option<TranslationUnit> {
        let own = ["-resource-dir".into(), self.resources.clone().into_os_string()];
        let arguments: Vec<CString> = own
            .iter()
            .chain(arguments)
            .map(|argument| CString::new(argument.as_bytes()).ok())
            .collect::<Option<_>>()?;
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let mut file =
            CXUnsavedFile { Filename: MAIN_FILE.as_ptr(), Contents: text.as_ptr().cast(), Length: text.len() as _ };
        // SAFETY: the library is loaded. The strings and the text outlive the call, which copies them.
        let unit = unsafe {
            let index = clang_createIndex(0, 0);
            let (name, count, options) = (MAIN_FILE.as_ptr(), pointers.len() as _, CXTranslationUnit_KeepGoing);
            let raw = clang_parseTranslationUnit(index, name, pointers.as_ptr(), count, &mut file, 1, options);
            TranslationUnit { index, raw }
        };
        (!unit.raw.is_null()).then_some(unit)
    }
}

fn find_resources(library: &Path, major: u32) -> Option<PathBuf> {
    let real = library.canonicalize().ok()?;
    let folders = [library, &real].into_iter().flat_map(|path| path.ancestors().skip(1).take(3));
    let layouts = ["clang".to_owned(), "lib/clang".to_owned(), format!("llvm-{major}/lib/clang")];
    folders
        .flat_map(|folder| layouts.iter().map(move |layout| folder.join(layout).join(major.to_string())))
        .find(|resources| resources.join("include/stddef.h").exists())
}

pub struct TranslationUnit {
    index: CXIndex,
    raw: CXTranslationUnit,
}

/// An error that clang found.
pub struct Problem {
    /// In the parsed text. `None` in a header.
    pub offset: Option<usize>,
    pub message: String,
}

impl TranslationUnit {
    pub fn root(&self) -> Cursor<'_> {
        // SAFETY: the unit is alive, and the cursor borrows it.
        unsafe { Cursor::new(clang_getTranslationUnitCursor(self.raw)) }
    }

    pub fn problems(&self) -> Vec<Problem> {
        // SAFETY: the unit is alive, each index is below the count, and each diagnostic is disposed of after its use.
        unsafe {
            let problem = |index| {
                let diagnostic = clang_getDiagnostic(self.raw, index);
                let is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
                let offset = main_file_offset(clang_getDiagnosticLocation(diagnostic));
                let message = string(clang_getDiagnosticSpelling(diagnostic));
                clang_disposeDiagnostic(diagnostic);
                is_error.then_some(Problem { offset, message })
            };
            (0..clang_getNumDiagnostics(self.raw)).filter_map(problem).collect()
        }
    }
}

impl Drop for TranslationUnit {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the unit any more, and it goes before its index. A null unit is allowed.
        unsafe {
            clang_disposeTranslationUnit(self.raw);
            clang_disposeIndex(self.index);
        }
    }
}

/// Takes a string that libclang has just returned.
fn string(raw: CXString) -> String {
    // SAFETY: the string is null or ends in a zero byte, and is copied before it is disposed of.
    unsafe {
        let bytes = clang_getCString(raw);
        let text = if bytes.is_null() { String::new() } else { CStr::from_ptr(bytes).to_string_lossy().into_owned() };
        clang_disposeString(raw);
        text
    }
}

/// Takes a location that libclang has just returned.
fn main_file_offset(location: CXSourceLocation) -> Option<usize> {
    let mut offset = 0;
    // SAFETY: the location's unit is alive, and null stands for the parts that are not wanted.
    unsafe {
        clang_getExpansionLocation(location, ptr::null_mut(), ptr::null_mut(), ptr::null_mut(), &mut offset);
        (clang_Location_isFromMainFile(location) != 0).then_some(offset as usize)
    }
}
