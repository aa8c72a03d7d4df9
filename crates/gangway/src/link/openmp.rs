//! The layer between a program and libgomp that makes `nowait` asynchronous.

use std::path::PathBuf;

use crate::Language;
use crate::error::Result;
use crate::gcc::Gcc;
use crate::interrupt::Scratch;
use crate::options::Options;

/// Only a dynamically linked program can stand in front of libgomp for all its libraries. Elsewhere `nowait` waits.
pub fn task_layer(options: &Options, scratch: &Scratch) -> Result<Option<PathBuf>> {
    if !options.models.openmp_target || ["-shared", "-static", "-static-pie"].iter().any(|flag| options.has(flag)) {
        return Ok(None);
    }
    let source = scratch.write("task_waits.c", include_str!("task_waits.c"))?;
    let object = source.with_extension("o");
    Gcc::new(Language::C).args(["-O1", "-fPIC", "-w", "-c"]).arg(&source).output(&object).run_on_generated(&source)?;
    Ok(Some(object))
}
