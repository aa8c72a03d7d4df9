//! Runs the compiler with room to recurse, and turns a panic into an internal error.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

use crate::error::{Error, OnPath, Result};

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

static FIRST_PANIC: OnceLock<String> = OnceLock::new();

/// Keeps a panic's message for [`guarded`], in place of printing it.
pub fn capture_panics() {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|at| format!(" ({}:{})", at.file(), at.line())).unwrap_or_default();
        FIRST_PANIC.get_or_init(|| format!("{}{place}", info.payload_as_str().unwrap_or("unknown fault")));
    }));
}

pub fn guarded<T: Send>(file: &Path, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let outcome = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, AssertUnwindSafe(work)).map(|thread| thread.join())
    });
    outcome
        .on("start a thread for", file)?
        .unwrap_or_else(|_| Err(Error::internal(file, FIRST_PANIC.get().map_or("a panic", String::as_str))))
}

/// Runs the jobs on as many threads as there are processors, and gives their results in order.
pub fn in_parallel<I: Send, T: Send>(jobs: impl IntoIterator<Item = I>, run: impl Fn(I) -> T + Sync) -> Vec<T> {
    let jobs: Vec<I> = jobs.into_iter().collect();
    let threads = thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || std::iter::from_fn(next).map(|(index, job)| (index, run(job))).collect::<Vec<_>>();
    let results: BTreeMap<usize, T> = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| spawn(scope, work)).collect();
        work().into_iter().chain(others.into_iter().flat_map(finish)).collect()
    });
    results.into_values().collect()
}

/// Starts a thread that has room to recurse. It is for use inside [`guarded`].
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> thread::ScopedJoinHandle<'scope, T> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).expect("the system gave no thread")
}

/// Waits for a thread, and passes its panic on.
pub fn finish<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_becomes_an_internal_error_that_names_the_file() {
        let work = || Ok(in_parallel([1, 2], |job| assert_eq!(job, 1)));
        let error = guarded(Path::new("solver.f90"), work).unwrap_err();
        assert!(error.to_string().starts_with("internal error while compiling solver.f90"), "{error}");
        assert_eq!(error.status(), 70);
    }
}
