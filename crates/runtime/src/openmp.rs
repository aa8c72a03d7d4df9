//! OpenMP's numbers for devices: those of the current kind count from zero, and the host follows them.

use std::cell::Cell;

use gangway_abi::device_type;

use crate::accelerator::Accelerator;
use crate::device::Kind;
use crate::error::Result;
use crate::program::Origin;
use crate::selection;

/// `omp_initial_device`.
const INITIAL_DEVICE: i64 = -1;

thread_local! {
    /// The device that a `device` clause names, for the length of its directive.
    static BORROWED: Cell<Option<&'static Accelerator>> = const { Cell::new(None) };
}

#[inline]
pub fn borrowed() -> Option<&'static Accelerator> {
    BORROWED.get()
}

/// The kind whose devices have numbers. It is `Host` only if the program offloads nothing.
fn numbered_kind() -> Result<Kind> {
    match selection::current_kind()? {
        Kind::Host => selection::kind_of(device_type::DEFAULT),
        kind => Ok(kind),
    }
}

/// Also the host's number.
pub fn device_count() -> Result<i64> {
    Ok(match numbered_kind()? {
        Kind::Host => 0,
        kind => selection::devices(kind)?.len() as i64,
    })
}

pub fn is_host(number: i64) -> Result<bool> {
    Ok(number == INITIAL_DEVICE || number == device_count()?)
}

fn device(number: i64) -> Result<&'static Accelerator> {
    if is_host(number)? { selection::device(Kind::Host, 0) } else { selection::device(numbered_kind()?, number) }
}

pub fn default_device() -> Result<i64> {
    match selection::current_kind()? {
        Kind::Host => device_count(),
        kind => Ok(selection::current_number(kind) as i64),
    }
}

pub fn set_default_device(origin: Origin, number: i64) -> Result<()> {
    let device = device(number)?;
    selection::choose(origin, Some(device.kind), Some(device.number as i64))
}

/// With `None`, the thread goes back to its own device.
pub fn borrow(number: Option<i64>) -> Result<()> {
    BORROWED.set(number.map(device).transpose()?);
    Ok(())
}

pub fn on_device<T>(number: i32, body: impl FnOnce() -> Result<T>) -> Result<T> {
    borrow(Some(number.into()))?;
    let result = body();
    borrow(None)?;
    result
}
