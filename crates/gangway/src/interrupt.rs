//! Leaves no running tool, temporary file or half-written output behind when a signal ends the command.
#![allow(unsafe_code)]

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io, mem, ptr, thread};

use signal_hook::iterator::Signals;

use crate::error::{OnPath, Result};

#[derive(Debug)]
struct Pending {
    children: Vec<libc::pid_t>,
    folders: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

static PENDING: Mutex<Pending> = Mutex::new(Pending { children: vec![], folders: vec![], outputs: vec![] });

fn pending() -> MutexGuard<'static, Pending> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn watch_signals() -> io::Result<()> {
    let fatal = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(fatal)?;
    let watch = move || {
        if let Some(signal) = signals.forever().next() {
            // The lock is held to the end, so that no other thread starts anything new.
            let pending = pending();
            pending.children.iter().for_each(|&child| stop(child, signal));
            pending.outputs.iter().for_each(|output| remove_output(output));
            pending.folders.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// As under `nohup`.
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn stop(child: libc::pid_t, signal: libc::c_int) {
    // SAFETY: `waitpid` accepts a null status, and neither call touches any other memory.
    unsafe {
        libc::kill(child, signal);
        libc::waitpid(child, ptr::null_mut(), 0);
    }
}

/// Spares `/dev/null` and its like.
fn remove_output(path: &Path) {
    if path.is_file() {
        let _ = fs::remove_file(path);
    }
}

/// Runs a command to its end, with the streams that it was given. A signal to us reaches it too.
pub fn run(command: &mut Command) -> io::Result<Output> {
    let (child, id) = {
        let mut pending = pending();
        let child = command.spawn()?;
        let id = child.id() as libc::pid_t;
        pending.children.push(id);
        (child, id)
    };
    let output = child.wait_with_output();
    pending().children.retain(|&other| other != id);
    output
}

/// Runs `write`, and removes `output` if that fails or is interrupted.
pub fn writing(output: &Path, write: impl FnOnce() -> Result<()>) -> Result<()> {
    pending().outputs.push(output.to_owned());
    let result = write().inspect_err(|_| remove_output(output));
    pending().outputs.retain(|other| other != output);
    result
}

/// A private folder that is removed when dropped.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    pub fn within(parent: &Path) -> Result<Self> {
        let mut pending = pending();
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("gangway-").permissions(private).tempdir_in(parent);
        let path = folder.on("make a temporary folder in", parent)?.keep();
        pending.folders.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.0.join(name);
        fs::write(&path, contents).on("write", &path)?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut pending = pending();
        let _ = fs::remove_dir_all(&self.0);
        pending.folders.retain(|folder| *folder != self.0);
    }
}
