//! The runtime, its headers and its Fortran modules, which the commands carry and write out when first needed.
//!
//! Their folder is named by their content and is never cleaned, because users' programs point into it. Each file
//! appears by a rename, so that any number of commands may run at once.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::Language;
use crate::error::{Error, OnPath, Result};
use crate::gcc::Gcc;
use crate::interrupt::Scratch;

struct File {
    name: &'static str,
    bytes: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

const HOST_MODULE: File = File { name: "gangway_host.f90", bytes: gangway_fortran::HOST_MODULE.as_bytes() };

pub fn data_folder() -> Result<PathBuf> {
    let folder = gangway_cuda::data_folder();
    let folder = folder.ok_or_else(|| Error::Message("there is no home folder; set GANGWAY_HOME".into()))?;
    std::path::absolute(&folder).on("find", &folder)
}

fn root() -> Result<PathBuf> {
    Ok(data_folder()?.join("runtime").join(RUNTIME_ID))
}

pub fn shared_library() -> Result<PathBuf> {
    install(&root()?.join("lib"), &SHARED_LIBRARY)
}

pub fn static_library() -> Result<PathBuf> {
    install(&root()?.join("lib"), &STATIC_LIBRARY)
}

/// The folder of `openacc.h`.
pub fn header_folder() -> Result<PathBuf> {
    let folder = root()?.join("include");
    HEADERS.iter().try_for_each(|header| install(&folder, header).map(drop))?;
    Ok(folder)
}

/// The folder of `openacc.mod`, for the gfortran in use: no other version can read the file.
pub fn module_folder() -> Result<PathBuf> {
    let version = Gcc::version(Language::Fortran)?;
    let mut hasher = DefaultHasher::new();
    (version, HOST_MODULE.bytes).hash(&mut hasher);
    let folder = root()?.join(format!("modules-{:016x}", hasher.finish()));
    if !folder.join("openacc.mod").is_file() {
        compile_modules(&folder)?;
    }
    Ok(folder)
}

fn compile_modules(folder: &Path) -> Result<()> {
    let headers = header_folder()?;
    let staging = staging_in(folder)?;
    let sources = HEADERS.iter().filter(|file| file.name.ends_with(".f90")).chain([&HOST_MODULE]);
    let sources = sources.map(|file| staging.write(file.name, file.bytes)).collect::<Result<Vec<_>>>()?;
    // In that folder, because gfortran would read a module of the same name from the user's.
    let compile = Gcc::new(Language::Fortran).in_folder(staging.path()).arg("-fsyntax-only").arg("-I").arg(headers);
    compile.args(sources).run_on_generated(Path::new("openacc.f90"))?;

    let files = fs::read_dir(staging.path()).on("read", staging.path())?.flatten().map(|entry| entry.file_name());
    let mut modules: Vec<_> = files.filter(|name| name.as_encoded_bytes().ends_with(b"mod")).collect();
    // That one tells other commands that all are there.
    modules.sort_by_key(|name| name == "openacc.mod");
    modules.iter().try_for_each(|name| fs::rename(staging.path().join(name), folder.join(name)).on("write in", folder))
}

fn install(folder: &Path, file: &File) -> Result<PathBuf> {
    let path = folder.join(file.name);
    if !fs::metadata(&path).is_ok_and(|found| found.len() == file.bytes.len() as u64) {
        let staging = staging_in(folder)?;
        fs::rename(staging.write(file.name, file.bytes)?, &path).on("write", &path)?;
    }
    Ok(path)
}

fn staging_in(folder: &Path) -> Result<Scratch> {
    let staging = fs::create_dir_all(folder).on("make", folder).and_then(|()| Scratch::within(folder));
    staging.map_err(|error| Error::Message(format!("{error}\n  help: set GANGWAY_HOME to a folder that you can write")))
}
