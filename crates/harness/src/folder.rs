use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Language, Toolchain, run};

/// Programs, their sources, the libraries that they need and a runner. It works wherever it is moved to.
#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
}

impl Folder {
    /// `root` is an absolute path.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The one that holds the running program.
    pub fn of_this_runner() -> Result<Self> {
        Ok(Self::at(std::env::current_exe()?.with_file_name("")))
    }

    /// Empties the folder and adds the runner and the libraries. Gives a toolchain whose programs find those.
    pub fn prepare(&self, toolchain: &Toolchain, runner: &Path) -> Result<Toolchain> {
        if self.root.exists() {
            fs::remove_dir_all(&self.root)?;
        }
        let libraries = self.root.join("lib");
        fs::create_dir_all(&libraries)?;
        fs::create_dir(self.root.join("bin"))?;
        copy_stripped(runner, &self.root.join("run"))?;
        copy_stripped(&path_from(toolchain.gangway().args(["info", "--runtime"]))?, &libraries.join("libgangway.so"))?;
        for name in ["libgfortran.so.5", "libquadmath.so.0"] {
            let library = path_from(Language::Fortran.gcc().arg(format!("-print-file-name={name}")))?;
            // Only some processors have the second.
            if library.is_absolute() {
                copy_stripped(&library, &libraries.join(name))?;
            }
        }
        let mut toolchain = toolchain.clone();
        toolchain.flags.extend(Self::LINK_FLAGS.map(String::from));
        Ok(toolchain)
    }

    /// The older kind of search path also serves the libraries that a library needs.
    pub(crate) const LINK_FLAGS: [&str; 2] = ["-s", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib"];

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(name.replace('/', "+"))
    }

    pub fn sources(&self) -> PathBuf {
        self.root.join("sources")
    }

    /// Copies `tree/name` to the same name under [`Self::sources`].
    pub(crate) fn add_source(&self, tree: &Path, name: impl AsRef<Path>) -> Result<()> {
        let (source, copy) = (tree.join(&name), self.sources().join(&name));
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(&source, copy).map(drop).with_context(|| format!("cannot copy {}", source.display()))
    }
}

fn path_from(command: &mut Command) -> Result<PathBuf> {
    Ok(run(command)?.successful()?.stdout.trim_end().into())
}

fn copy_stripped(from: &Path, to: &Path) -> Result<()> {
    run(Command::new("strip").arg("-o").args([to, from]))?.successful().map(drop)
}

/// The files under `root`, by their paths from there, in order.
pub(crate) fn files_under(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            files.push(entry.path().strip_prefix(root)?.to_owned());
        }
    }
    Ok(files)
}
