use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A place in a file that the user wrote.
///
/// It is a line and a column, not an offset, because line markers in preprocessed text give no more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1. Zero stands for the whole line.
    pub column: u32,
    /// In bytes.
    pub length: u32,
}

impl Span {
    pub fn whole_line(file: FileId, line: u32) -> Self {
        Self { file, line, column: 0, length: 0 }
    }

    /// From the start of `self` to the end of `last`, as far as both are on one line.
    pub fn to(self, last: Span) -> Self {
        let joins = (self.file, self.line) == (last.file, last.line) && (1..=last.column).contains(&self.column);
        if joins { Self { length: last.column + last.length - self.column, ..self } } else { self }
    }
}

/// The files that spans refer to. Their text is read only when a message shows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceMap {
    paths: Vec<PathBuf>,
}

impl SourceMap {
    pub fn intern(&mut self, path: &Path) -> FileId {
        let index = self.paths.iter().position(|known| known == path).unwrap_or_else(|| {
            self.paths.push(path.to_owned());
            self.paths.len() - 1
        });
        FileId(index as u32)
    }

    pub fn path(&self, file: FileId) -> &Path {
        self.paths.get(file.0 as usize).map_or(Path::new("<unknown>"), PathBuf::as_path)
    }

    /// In the order of their ids.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// `file:line`
    pub fn locate(&self, span: Span) -> String {
        format!("{}:{}", self.path(span.file).display(), span.line)
    }
}
