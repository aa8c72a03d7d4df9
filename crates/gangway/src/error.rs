//! Why a command stops, and how it says so.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::Language;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in the command line, or a tool that cannot do what it asks.
    #[error("{0}")]
    Message(String),
    /// The messages are out already: ours or GCC's.
    #[error("the build failed")]
    Reported,
    #[error(
        "`{command}` was not found\n  help: on Debian or Ubuntu, `sudo apt-get install {}`; or name it in {}",
        language.compiler(),
        language.compiler_variable()
    )]
    MissingCompiler { language: Language, command: String },
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// A fault of Gangway's, never of the user's.
    #[error(
        "internal error while compiling {}: {detail}\n  \
         help: this is a fault in Gangway; please report it, with the files that `-gpu=keep` leaves",
        file.display()
    )]
    Internal { file: PathBuf, detail: String },
}

impl Error {
    pub fn status(&self) -> u8 {
        // EX_SOFTWARE, so that a test of a refusal cannot pass by a crash.
        if matches!(self, Self::Internal { .. }) { 70 } else { 1 }
    }

    pub fn is_reported(&self) -> bool {
        matches!(self, Self::Reported)
    }

    pub fn internal(file: &Path, detail: impl ToString) -> Self {
        Self::Internal { file: file.to_owned(), detail: detail.to_string() }
    }
}

/// Names the file in an I/O error: `fs::read(path).on("read", path)`.
pub trait OnPath<T> {
    fn on(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> OnPath<T> for io::Result<T> {
    fn on(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.as_ref().to_owned(), source })
    }
}

/// Standard error, for one of the four commands.
#[derive(Clone, Copy, Debug)]
pub struct Console {
    command: &'static str,
    pub colored: bool,
}

impl Console {
    pub fn new(command: &'static str) -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Self { command, colored: io::stderr().is_terminal() && !is_set("NO_COLOR") && !is_dumb }
    }

    pub fn error(self, error: &Error) {
        if !error.is_reported() {
            self.relay(format!("{}: error: {error}\n", self.command));
        }
    }

    pub fn warning(self, text: &str) {
        self.relay(format!("{}: warning: {text}\n", self.command));
    }

    /// In one write, so that the messages of `make -j` do not mix.
    pub fn relay(self, text: impl AsRef<[u8]>) {
        // If standard error is closed there is nowhere to say so.
        let _ = io::stderr().write_all(text.as_ref());
    }
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.on("write", "standard output"),
    }
}
