//! OpenMP's devices and target tasks.
//!
//! The devices of the current kind count from zero, and the host follows them. Deferred tasks share one queue, which
//! keeps them in the order that any `depend` clauses could ask for.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use gangway_abi::{QUEUE_SYNC, QUEUE_TASKS, device_type};

use crate::accelerator::Accelerator;
use crate::device::Kind;
use crate::error::{Error, Result};
use crate::program::Origin;
use crate::{directive, findings, selection};

/// `omp_initial_device`.
const INITIAL_DEVICE: i64 = -1;
/// No `async` clause of an `int` can name it.
const TASK_QUEUE: i64 = 1 << 32;

/// libgomp's `omp_get_level`, if the program tells the runtime whenever it waits for tasks.
static NESTING: OnceLock<extern "C" fn() -> i32> = OnceLock::new();

static SHARES_MEMORY: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The device that a `device` clause names, for the length of its directive.
    static BORROWED: Cell<Option<&'static Accelerator>> = const { Cell::new(None) };
    static HAS_TASKS: Cell<bool> = const { Cell::new(false) };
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
    let is_rank = selection::is_local_rank(number);
    if number > device_count()? && selection::gpu_of_spare_rank(None, number).is_some() {
        await_tasks(origin)?;
        return directive::set_device(origin, device_type::DEFAULT, Some(number));
    }
    let device = device(if (number > device_count()? || is_rank) && !selection::has_gpus() { 0 } else { number })?;
    if is_rank && device.kind == Kind::Host && selection::has_gpus() {
        let advice = "use `mod(rank, omp_get_num_devices())` to share the GPUs";
        findings::note_once(origin, format!("device {number} is the host, where this rank has one core; {advice}"));
    }
    await_tasks(origin)?;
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

pub fn allow_deferral(nesting: extern "C" fn() -> i32) {
    NESTING.get_or_init(|| nesting);
}

/// In a parallel region, libgomp's own tasks would have to wait for the device's, and it cannot be told to.
pub fn defers() -> bool {
    NESTING.get().is_some_and(|nesting| nesting() == 0)
}

pub fn task_queue() -> i64 {
    if !defers() {
        return QUEUE_SYNC;
    }
    HAS_TASKS.set(true);
    TASK_QUEUE
}

/// Deferred tasks have mapped and unmapped their data already, so whatever is not queued behind them must wait.
#[inline]
pub fn follow_tasks(origin: Origin, queue: i64) -> Result<()> {
    if queue == QUEUE_TASKS { Ok(()) } else { await_tasks(origin) }
}

#[inline]
pub fn await_tasks(origin: Origin) -> Result<()> {
    if HAS_TASKS.replace(false) {
        let borrowed = BORROWED.take();
        directive::wait(origin, None, Some(&[TASK_QUEUE]), QUEUE_SYNC)?;
        BORROWED.set(borrowed);
    }
    Ok(())
}

/// `requires unified_shared_memory`, for the device that is starting.
pub fn share_memory(origin: Origin) -> Result<()> {
    if !selection::current(origin)?.device.properties().reads_host_memory {
        let advice = "set ACC_DEVICE_TYPE=multicore, or use a driver with heterogeneous memory management";
        return Err(Error::InvalidArgument(format!("this GPU cannot use the host's memory in place: {advice}")));
    }
    SHARES_MEMORY.store(true, Ordering::Relaxed);
    Ok(())
}

#[inline]
pub fn shares_memory() -> bool {
    SHARES_MEMORY.load(Ordering::Relaxed)
}
