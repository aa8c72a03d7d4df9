//! `-cudalib=`: finds CUDA's libraries and their headers, in a toolkit or among NVIDIA's wheels.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::options::{Goal, Options};
use crate::{installation, link};

/// Where a toolkit, the wheels for CUDA 13, and Debian's packages keep libraries, and the headers that go with them.
const LAYOUTS: [(&str, &str); 4] = [
    ("lib64", "include"),
    ("lib", "include"),
    ("nvidia/cu13/lib", "nvidia/cu13/include"),
    ("lib/x86_64-linux-gnu", "include"),
];

struct Library {
    path: PathBuf,
    headers: PathBuf,
}

/// All that one run of GCC needs.
pub fn flags(options: &Options) -> Result<Vec<OsString>> {
    let mut words = header_flags(options)?;
    if options.goal == Goal::Link {
        for Library { path, .. } in libraries(options)? {
            words.extend(link::run_path(path.parent().unwrap_or(&path))?);
            words.push(path.into());
        }
    }
    Ok(words)
}

pub fn header_flags(options: &Options) -> Result<Vec<OsString>> {
    // With `-isystem`, the system's own folder would move before the C++ library's, and break it.
    Ok(libraries(options)?.into_iter().flat_map(|library| ["-idirafter".into(), library.headers.into()]).collect())
}

/// Those that are named, and CUDA's runtime if it is there, which programs that use them mostly call too.
fn libraries(options: &Options) -> Result<Vec<Library>> {
    if options.cuda_libraries.is_empty() {
        return Ok(vec![]);
    }
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let wheels = installation::data_folder()?.join("nvrtc");
    let roots: Vec<_> = toolkits.chain([wheels.clone(), "/usr/local/cuda".into(), "/usr".into()]).collect();
    let find = |name: &str| roots.iter().find_map(|root| library_under(root, name));
    let missing = |name| {
        Error::Message(format!(
            "`-cudalib={name}`: lib{name}.so was not found\n  \
             help: set CUDA_HOME to a CUDA toolkit, or install NVIDIA's wheel of it with `pip install --target {}`",
            wheels.display()
        ))
    };
    let named = options.cuda_libraries.iter().map(|name| find(name).ok_or_else(|| missing(name)));
    named.chain(find("cudart").map(Ok)).collect()
}

/// A wheel has only the name with the version, such as `libcublas.so.13`.
fn library_under(root: &Path, name: &str) -> Option<Library> {
    let (root, plain) = (std::path::absolute(root).ok()?, format!("lib{name}.so"));
    LAYOUTS.iter().find_map(|(libraries, headers)| {
        let files = root.join(libraries).read_dir().ok()?.flatten();
        let path = files.filter(|file| file.file_name().as_encoded_bytes().starts_with(plain.as_bytes()));
        Some(Library { path: path.map(|file| file.path()).min()?, headers: root.join(headers) })
    })
}
