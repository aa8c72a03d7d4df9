//! Adds the runtime to a link.

use std::ffi::OsString;
use std::path::Path;

use crate::error::{Error, Result};
use crate::installation;
use crate::options::Options;

/// What Rust's standard library needs, on a C library older than 2.34.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lrt"];

/// Without `-acc` the runtime is linked only if something needs it, such as a library that was built with `-acc`.
pub fn add(options: &Options, mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    if options.static_runtime || options.has("-static") || options.has("-static-pie") {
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
