//! A series: compute constructs between which the host does nothing that could tell whether they have finished.
//!
//! The front ends find them. Inside one, the wait at the end of a construct is put off until the series ends.

use std::cell::Cell;

use gangway_abi::QUEUE_SYNC;

use crate::accelerator::{Accelerator, Cause};
use crate::error::Result;
use crate::settings::settings;
use crate::{events, heap, openmp, profile};

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// The latest construct that this thread has left unfinished.
    static UNFINISHED: Cell<Option<(&'static Accelerator, Cause)>> = const { Cell::new(None) };
}

pub fn begin() {
    DEPTH.set(DEPTH.get() + 1);
}

/// Returns the construct that must now be finished.
pub fn end() -> Option<(&'static Accelerator, Cause)> {
    DEPTH.set(DEPTH.get().saturating_sub(1));
    if DEPTH.get() == 0 { UNFINISHED.take() } else { None }
}

/// Whether a construct that starts now may be left unfinished. Tools must see each one end.
#[inline]
pub fn is_open() -> bool {
    DEPTH.get() > 0
        && !(settings().synchronous || profile::is_tracing() || events::has_listeners())
        && !(heap::has_managed() || openmp::shares_memory())
}

/// Finishes the last construct, unless the next is queued behind it.
#[inline]
pub fn make_way(accelerator: &Accelerator, queue: i64) -> Result<()> {
    let is_followed = |(last, cause): &(&Accelerator, Cause)| std::ptr::eq(*last, accelerator) && cause.queue == queue;
    UNFINISHED.get().filter(|last| !is_followed(last)).and_then(|_| UNFINISHED.take()).map_or(Ok(()), finish)
}

pub fn leave_unfinished(construct: Option<(&'static Accelerator, Cause)>) {
    UNFINISHED.set(construct);
}

pub fn finish((accelerator, cause): (&Accelerator, Cause)) -> Result<()> {
    if cause.queue == QUEUE_SYNC { accelerator.complete(cause, |_| Ok(())) } else { accelerator.device.flush() }
}
