//! `-stage-mpi`: compiles the staging layer against the user's own MPI.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::interrupt::{self, Scratch};

/// Gives the object. `mpicc` is MPI's compiler for C, which alone knows where `mpi.h` is.
pub fn staging_layer(mpicc: &OsStr, scratch: &Scratch) -> Result<PathBuf> {
    let source = scratch.write("mpi_staging.c", include_str!("mpi_staging.c"))?;
    let object = source.with_extension("o");
    let mut command = Command::new(mpicc);
    command.args(["-O2", "-fPIC", "-std=gnu11", "-w", "-c"]).arg(source).arg("-o").arg(&object);
    // MPICH's compilers refuse to run under one another, and one of them may have started this link.
    command.env_remove("MPICH_RECURSION_CHECK").stdout(Stdio::piped());
    command.env("TMPDIR", scratch.path()).stderr(Stdio::piped());
    let reason = match interrupt::run(&mut command) {
        Ok(output) if output.status.success() => return Ok(object),
        Ok(output) => String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::Message(format!(
        "`-stage-mpi` cannot compile with `{}`: {reason}\n  \
         help: name the C compiler of the MPI that the program uses, as in `-stage-mpi=/opt/mpich/bin/mpicc`",
        mpicc.display()
    )))
}
