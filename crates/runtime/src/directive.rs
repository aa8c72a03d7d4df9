//! The directives other than compute constructs. The API's routines come here too.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use gangway_abi::{DataOperation, QUEUE_SYNC, device_type};

use crate::accelerator::{Accelerator, Cause};
use crate::data::{Clause, Lifetime};
use crate::device::Kind;
use crate::error::Result;
use crate::events::{self, Construct, Detail, Event};
use crate::program::Origin;
use crate::work::Work;
use crate::{findings, report, selection};

/// A `data` construct whose end is still to come. It ends on the device where it began.
struct OpenRegion {
    key: usize,
    accelerator: &'static Accelerator,
    cause: Cause,
    clauses: Vec<Clause>,
}

thread_local! {
    /// It has no destructor, because a program's exit handlers run after those and may use directives.
    static OPEN_REGIONS: ManuallyDrop<RefCell<Vec<OpenRegion>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

pub fn cause(origin: Origin, directive: Construct, queue: i64) -> Result<Cause> {
    let construct = if matches!(origin, Origin::Call(_)) { Construct::RuntimeApi } else { directive };
    Ok(Cause { origin, construct, queue: selection::queue(queue)? })
}

/// Carries out a data directive, and gives each clause's device base to `found`. `key` tells `data` constructs apart.
pub fn data(
    origin: Origin,
    operation: DataOperation,
    key: usize,
    mut clauses: Vec<Clause>,
    queue: i64,
    found: impl FnOnce(&[Clause]),
) -> Result<()> {
    crate::openmp::follow_tasks(origin, queue)?;
    if operation == DataOperation::End {
        return end_region(key);
    }
    if report::is_stopping() {
        found(&clauses);
        return Ok(());
    }
    let accelerator = selection::current(origin)?;
    let (construct, event) = match operation {
        DataOperation::Begin | DataOperation::End => (Construct::Data, Event::EnterDataStart),
        DataOperation::Enter => (Construct::EnterData, Event::EnterDataStart),
        DataOperation::Exit => (Construct::ExitData, Event::ExitDataStart),
        DataOperation::Update => (Construct::Update, Event::UpdateStart),
        DataOperation::UseDevice => (Construct::HostData, Event::None),
    };
    let cause = cause(origin, construct, queue)?;
    apply(accelerator, cause, event, |work| match operation {
        DataOperation::Begin | DataOperation::End => work.enter(&mut clauses, Lifetime::DataRegion),
        DataOperation::Enter => work.enter(&mut clauses, Lifetime::Dynamic),
        DataOperation::Exit => work.exit(&mut clauses),
        DataOperation::Update => work.update(std::mem::take(&mut clauses)),
        DataOperation::UseDevice => work.use_device(&mut clauses),
    })?;
    found(&clauses);
    if operation == DataOperation::Begin {
        OPEN_REGIONS.with(|open| open.borrow_mut().push(OpenRegion { key, accelerator, cause, clauses }));
    }
    Ok(())
}

fn end_region(key: usize) -> Result<()> {
    let innermost = OPEN_REGIONS.with(|open| {
        let mut open = open.borrow_mut();
        let region = open.iter().rposition(|region| region.key == key).map(|index| open.remove(index));
        open.shrink_to_fit();
        region
    });
    let Some(OpenRegion { accelerator, cause, mut clauses, .. }) = innermost else { return Ok(()) };
    apply(accelerator, cause, Event::ExitDataStart, |work| work.exit_region(&mut clauses))
}

/// Where memory is shared, data directives do nothing.
fn apply(
    accelerator: &Accelerator,
    cause: Cause,
    event: Event,
    body: impl FnOnce(&mut Work) -> Result<()>,
) -> Result<()> {
    let act = || if accelerator.kind.is_gpu() { accelerator.complete(cause, body) } else { Ok(()) };
    events::span(event, accelerator, &cause, Detail::EXPLICIT, act)
}

/// Makes `queue` wait for the given queues of a device, or for all of them. Between devices, the host waits.
pub fn wait(origin: Origin, device: Option<i64>, arguments: Option<&[i64]>, queue: i64) -> Result<()> {
    if report::is_stopping() {
        return Ok(());
    }
    let awaited = selection::numbered(origin, device)?;
    let cause = cause(origin, Construct::Wait, queue)?;
    let numbers = arguments.map(queue_numbers).transpose()?;
    if cause.queue == QUEUE_SYNC || !std::ptr::eq(awaited, selection::current(origin)?) {
        awaited.wait(cause, numbers.as_deref())
    } else {
        awaited.work(cause)?.follow_queues(numbers.as_deref())
    }
}

/// Whether the given queues of a device, or all of them, are empty.
pub fn test(origin: Origin, device: Option<i64>, arguments: Option<&[i64]>) -> Result<bool> {
    selection::numbered(origin, device)?.test(arguments.map(queue_numbers).transpose()?.as_deref())
}

fn queue_numbers(arguments: &[i64]) -> Result<Vec<i64>> {
    arguments.iter().map(|&argument| selection::queue(argument)).collect()
}

/// With no number it starts only the current device: a context on every GPU of a node would waste their memory.
pub fn init(origin: Origin, device_type: i32, number: Option<i64>) -> Result<()> {
    set_device(origin, device_type, number)?;
    selection::current(origin)?.device.select()
}

pub fn set_device(origin: Origin, device_type: i32, number: Option<i64>) -> Result<()> {
    let kind = named_kind(device_type)?;
    match number.and_then(|number| selection::gpu_of_spare_rank(kind, number)) {
        Some((kind, shared)) => {
            findings::note_once(origin, format!("there are more ranks than GPUs, so this one shares GPU {shared}"));
            selection::choose(origin, Some(kind), Some(shared))
        }
        None => selection::choose(origin, kind, number),
    }
}

pub fn shut_down(origin: Origin, device_type: i32, number: Option<i64>) -> Result<()> {
    if report::is_stopping() {
        return Ok(());
    }
    match (named_kind(device_type)?, number) {
        (None, None) => selection::discovered().try_for_each(|accelerator| accelerator.shut_down(origin)),
        (Some(kind), None) => {
            selection::devices(kind)?.iter().try_for_each(|accelerator| accelerator.shut_down(origin))
        }
        (kind, Some(number)) => {
            selection::device(kind.map_or_else(selection::current_kind, Ok)?, number)?.shut_down(origin)
        }
    }
}

fn named_kind(device_type: i32) -> Result<Option<Kind>> {
    (!matches!(device_type, device_type::NONE | device_type::CURRENT))
        .then(|| selection::kind_of(device_type))
        .transpose()
}
