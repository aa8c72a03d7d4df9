//! Messages on standard error, and stopping the program.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::fmt::Display;
use std::io::Write;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::events;
use crate::program::Origin;

thread_local! {
    static STOPPING: Cell<bool> = const { Cell::new(false) };
}

/// Runs the body of an exported function.
#[inline]
pub fn or_stop<T>(origin: Origin, body: impl FnOnce() -> Result<T>) -> T {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| std::panic::set_hook(Box::new(|panic| stop(None, &Error::Internal(panic.to_string())))));
    body().unwrap_or_else(|error| stop(Some(origin), &error))
}

/// Prints the error, tells the program's error callbacks, and exits with status 1.
#[cold]
pub fn stop(origin: Option<Origin>, error: &Error) -> ! {
    static CLAIMED: AtomicBool = AtomicBool::new(false);
    if is_stopping() {
        exit_at_once();
    }
    // Threads of one kernel often fail together. The first speaks for all.
    if CLAIMED.swap(true, Ordering::Relaxed) {
        loop {
            std::thread::park();
        }
    }
    STOPPING.set(true);
    let origin = match error {
        Error::Cuda { culprit: Some(site), .. } => Some(Origin::Directive(*site)),
        _ => origin,
    };
    let message = origin.map_or_else(|| error.to_string(), |origin| format!("{origin}: {error}"));
    log(format_args!("error: {message}"));
    events::error(origin, error, &message);
    // SAFETY: one thread gets here. The program's exit handlers run, which flushes Fortran's units.
    unsafe { libc::exit(1) }
}

/// Whether this thread is running the program's handlers after an error. A device may be locked or lost by then.
pub fn is_stopping() -> bool {
    STOPPING.get()
}

/// For when an exit handler needs more than a stopped runtime can give.
pub fn exit_at_once() -> ! {
    // SAFETY: a null stream means all of them.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(1)
    }
}

/// One write, so that lines from several threads or ranks do not mix.
pub fn log(line: impl Display) {
    // There is nowhere to report that standard error is closed.
    let _ = std::io::stderr().write_all(format!("gangway: {line}\n").as_bytes());
}
