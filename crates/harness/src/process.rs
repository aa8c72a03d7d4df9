use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use wait_timeout::ChildExt;

/// It only ends a hang, so it is far above what any step takes.
const TIME_LIMIT: Duration = Duration::from_secs(300);
const MOST_LINES_SHOWN: usize = 40;

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Result<Finished> {
    // Files, since a pipe that nobody reads would fill up.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.env("NO_COLOR", "1").stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let program = command.get_program().display().to_string();
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill()?;
        child.wait()?;
        bail!("{program} did not end within {} s", TIME_LIMIT.as_secs());
    };
    Ok(Finished { status, stdout: text_of(stdout)?, stderr: text_of(stderr)? })
}

fn text_of(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Finished {
    pub fn successful(self) -> Result<Self> {
        ensure!(self.status.success(), "{}\n{}{}", self.status, abridged(&self.stdout), abridged(&self.stderr));
        Ok(self)
    }
}

/// The start and the end of a long text.
pub(crate) fn abridged(text: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    if lines.len() > MOST_LINES_SHOWN {
        lines.splice(MOST_LINES_SHOWN / 2..lines.len() - MOST_LINES_SHOWN / 2, ["...\n"]);
    }
    lines.concat()
}
