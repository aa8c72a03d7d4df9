//! Which device and which queue a thread uses.

use std::cell::Cell;
use std::sync::{Mutex, OnceLock};

use gangway_abi::{QUEUE_DEFAULT, QUEUE_SYNC, QUEUE_TASKS, device_type};
use gangway_cuda::{Driver, DriverMissing};
use strum::{EnumCount, VariantArray};

use crate::accelerator::{self, Accelerator};
use crate::device::Kind;
use crate::error::{Error, Result};
use crate::program::{self, Origin};
use crate::settings::settings;
use crate::{lock, report};

/// `acc_async_default`.
const QUEUE_INITIAL: i64 = -3;
const INITIAL_DEFAULT_QUEUE: i64 = 0;

/// What a thread has asked for. `None` leaves it to the environment.
#[derive(Clone, Copy)]
struct Choice {
    kind: Option<Kind>,
    numbers: [Option<usize>; Kind::COUNT],
}

/// Threads that have not chosen follow the main thread, so that an MPI rank's OpenMP threads use its GPU.
static MAIN_CHOICE: Mutex<Choice> = Mutex::new(Choice { kind: None, numbers: [None; Kind::COUNT] });

thread_local! {
    static CHOICE: Cell<Option<Choice>> = const { Cell::new(None) };
    static DEFAULT_QUEUE: Cell<i64> = const { Cell::new(INITIAL_DEFAULT_QUEUE) };
}

fn choice() -> Choice {
    CHOICE.get().unwrap_or_else(|| *lock(&MAIN_CHOICE))
}

/// The calling thread's device, started.
#[inline]
pub fn current(origin: Origin) -> Result<&'static Accelerator> {
    if let Some(starting) = accelerator::starting() {
        return Ok(starting);
    }
    if let Some(borrowed) = crate::openmp::borrowed() {
        return borrowed.start(origin);
    }
    let choice = choice();
    let kind = choice.kind.map_or_else(default_kind, Ok)?;
    device(kind, choice.number(kind) as i64)?.start(origin)
}

/// A device of the current kind, started. With no number, the current one.
pub fn numbered(origin: Origin, number: Option<i64>) -> Result<&'static Accelerator> {
    number.map_or_else(|| current(origin), |number| device(current_kind()?, number)?.start(origin))
}

pub fn current_kind() -> Result<Kind> {
    choice().kind.map_or_else(default_kind, Ok)
}

pub fn current_number(kind: Kind) -> usize {
    choice().number(kind)
}

impl Choice {
    /// There is one CPU, whichever GPU the environment names.
    fn number(&self, kind: Kind) -> usize {
        self.numbers[kind as usize].unwrap_or_else(|| if kind.is_gpu() { default_gpu(kind) } else { 0 })
    }
}

/// The MPI ranks of one machine take its GPUs in turn.
fn default_gpu(kind: Kind) -> usize {
    match (settings().device_number, settings().local_rank) {
        (Some(number), _) => number,
        (None, 0) => 0,
        (None, rank) => devices(kind).map_or(0, |all| rank % all.len()),
    }
}

/// Sets the calling thread's device. A negative number is the default one, and with no kind the number holds for all.
pub fn choose(origin: Origin, kind: Option<Kind>, number: Option<i64>) -> Result<()> {
    let mut choice = choice();
    choice.kind = kind.or(choice.kind);
    if let Some(number) = number {
        let current = choice.kind.map_or_else(default_kind, Ok)?;
        for &other in Kind::VARIANTS.iter().filter(|&&other| other == current || (kind.is_none() && other.is_gpu())) {
            choice.numbers[other as usize] = usize::try_from(number).ok().filter(|_| other.is_gpu() || has_gpus());
        }
    }
    CHOICE.set(Some(choice));
    if program::is_main_thread() {
        *lock(&MAIN_CHOICE) = choice;
    }
    // Naming only the kind starts no device, since the number may follow.
    if number.is_some() { current(origin)?.device.select() } else { Ok(()) }
}

/// Whether a program that names this device is giving each MPI rank a GPU of its own.
pub fn is_local_rank(number: i64) -> bool {
    number > 0 && number as usize == settings().local_rank
}

/// Where an MPI rank goes that asks for the GPU of its own number, if there is none. OpenMP's routine may have taken the
/// same number for the host just before.
pub fn gpu_of_spare_rank(kind: Option<Kind>, number: i64) -> Option<(Kind, i64)> {
    let kind = kind.or_else(|| default_kind().ok()).filter(|kind| kind.is_gpu() && is_local_rank(number))?;
    let count = devices(kind).ok()?.len() as i64;
    (number >= count).then_some((kind, number % count))
}

/// If not, the CPU stands for whichever GPU the program chooses, as each MPI rank does by its own number.
pub fn has_gpus() -> bool {
    default_kind().is_ok_and(|kind| kind.is_gpu())
}

pub fn device(kind: Kind, number: i64) -> Result<&'static Accelerator> {
    let all = devices(kind)?;
    let found = usize::try_from(number).ok().and_then(|number| all.get(number));
    found.ok_or(Error::NoSuchDevice { kind, number, count: all.len() })
}

static DEVICES: [OnceLock<Result<Vec<Accelerator>>>; Kind::COUNT] = [const { OnceLock::new() }; Kind::COUNT];

/// There is at least one.
pub fn devices(kind: Kind) -> Result<&'static [Accelerator]> {
    let discover = || {
        if !is_built_for(kind) {
            return Err(Error::NotBuiltFor { what: "this program".to_owned(), kind });
        }
        let devices = kind.discover()?.into_iter().enumerate();
        Ok(devices.map(|(number, device)| Accelerator::new(kind, number, device)).collect())
    };
    DEVICES[kind as usize].get_or_init(discover).as_deref().map_err(Clone::clone)
}

/// The devices that the program has asked about so far.
pub fn discovered() -> impl Iterator<Item = &'static Accelerator> {
    DEVICES.iter().filter_map(|devices| devices.get()?.as_ref().ok()).flatten()
}

/// Every construct has a version for the host.
fn is_built_for(kind: Kind) -> bool {
    kind == Kind::Host || program::targets() & kind.target() as u32 != 0
}

fn default_kind() -> Result<Kind> {
    static DEFAULT: OnceLock<Result<Kind>> = OnceLock::new();
    DEFAULT.get_or_init(|| settings().device_kind.map_or_else(best_kind, Ok)).clone()
}

/// The first kind that the program was built for and the machine has.
fn best_kind() -> Result<Kind> {
    let targets = program::targets();
    let mut built = Kind::VARIANTS.iter().copied().filter(|kind| targets & kind.target() as u32 != 0);
    let best = built.next().unwrap_or(Kind::Host);
    match (devices(best), built.next()) {
        (Err(Error::NoGpu(_)), Some(fallback)) => {
            // Most machines without a GPU have no driver. One that fails to start is a fault, and a slow one.
            if let Err(broken @ DriverMissing::Broken(_)) = Driver::load() {
                report::log(format_args!("warning: {broken}; using the {fallback} device"));
            }
            Ok(fallback)
        }
        (found, _) => found.map(|_| best),
    }
}

/// The kind that an `acc_device_t` names, if the machine has it. On the emulator, a GPU by any name is the emulator.
pub fn kind_of(device_type: i32) -> Result<Kind> {
    let gpu = || if matches!(default_kind(), Ok(Kind::Emu)) { Kind::Emu } else { Kind::Nvidia };
    let kind = match device_type {
        device_type::CURRENT => current_kind()?,
        device_type::DEFAULT => default_kind()?,
        device_type::NVIDIA | device_type::NOT_HOST => gpu(),
        _ => *Kind::VARIANTS
            .iter()
            .find(|kind| kind.device_type() == device_type)
            .ok_or(Error::NoSuchType(device_type))?,
    };
    devices(kind).map(|_| kind)
}

/// The queue that an `async` or `wait` argument names: `QUEUE_SYNC`, or a number from 0 up.
#[inline]
pub fn queue(argument: i64) -> Result<i64> {
    let queue = match argument {
        QUEUE_DEFAULT => default_queue(),
        QUEUE_TASKS => crate::openmp::task_queue(),
        _ => fixed_queue(argument)?,
    };
    Ok(if settings().synchronous { QUEUE_SYNC } else { queue })
}

fn fixed_queue(argument: i64) -> Result<i64> {
    match argument {
        QUEUE_INITIAL => Ok(INITIAL_DEFAULT_QUEUE),
        QUEUE_SYNC | 0.. => Ok(argument),
        _ => Err(Error::InvalidQueue(argument)),
    }
}

pub fn default_queue() -> i64 {
    DEFAULT_QUEUE.get()
}

pub fn set_default_queue(argument: i64) -> Result<()> {
    if argument != QUEUE_DEFAULT {
        DEFAULT_QUEUE.set(fixed_queue(argument)?);
    }
    Ok(())
}
