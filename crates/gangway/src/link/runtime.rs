//! Adds the runtime to a link.

use std::ffi::OsString;
use std::path::Path;

use gangway_abi::Target;

use crate::error::{Error, Result};
use crate::installation;
use crate::options::Options;

/// What Rust's standard library needs, on a C library older than 2.34.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lrt"];
/// Once the runtime has brought in some thread functions, libgfortran calls these too, though it refers to them weakly.
const WEAK_THREAD_FUNCTIONS: [&str; 4] = ["mutex_init", "mutex_destroy", "mutex_trylock", "cond_destroy"];

/// Without `-acc` the runtime is linked only if something needs it, such as a library that was built with `-acc`.
pub fn add(options: &Options, mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    let is_all_static = options.has("-static") || options.has("-static-pie");
    if is_all_static && [Target::Gpu, Target::Multicore].into_iter().any(|it| options.targets.contains(it)) {
        return Err(Error::Message(
            "a static program cannot load the GPU's driver or OpenMP's threads\n  \
             help: use `-static-libgangway`, with `-static-libgfortran` or `-static-libstdc++` if need be"
                .into(),
        ));
    }
    if is_all_static {
        words.extend(WEAK_THREAD_FUNCTIONS.map(|name| format!("-Wl,-u,pthread_{name}").into()));
    }
    if options.static_runtime || is_all_static {
        words.push(installation::static_library()?.into());
        words.extend(SYSTEM_LIBRARIES.iter().chain(&["-lm"]).map(OsString::from));
        return Ok(words);
    }
    let library = installation::shared_library()?;
    if options.targets.is_empty() {
        words.extend(linked_if("--as-needed", library.clone().into()));
    } else {
        // First, because libgomp has functions of the same names.
        words.splice(..0, linked_if("--no-as-needed", library.clone().into()));
        // NVIDIA's compilers always link OpenMP's routines, so OpenACC programs use its clock.
        words.extend(linked_if("--as-needed", "-lgomp".into()));
    }
    // Kernels call it where the user's own code does not.
    words.extend(linked_if("--as-needed", "-lm".into()));
    words.extend(run_path(library.parent().unwrap_or(&library))?);
    Ok(words)
}

fn linked_if(condition: &str, library: OsString) -> [OsString; 3] {
    [format!("-Wl,--push-state,{condition}").into(), library, "-Wl,--pop-state".into()]
}

pub fn run_path(folder: &Path) -> Result<[OsString; 4]> {
    if folder.as_os_str().as_encoded_bytes().contains(&b':') {
        let folder = folder.display();
        return Err(Error::Message(format!(
            "a program cannot load libraries from {folder}: set GANGWAY_HOME to a folder with no `:`"
        )));
    }
    // `-Wl` would split the path at its commas.
    Ok(["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder.into()])
}
