//! What the API's routines do, for both languages.
#![deny(unsafe_code)]

use std::ffi::CStr;

use gangway_abi::{Action, DataOperation, ItemFlag, QUEUE_SYNC, device_type};

use crate::accelerator::Accelerator;
use crate::data::Clause;
use crate::device::{Command, Kind, Memory, Stream};
use crate::error::{Error, Result, Variable};
use crate::events::Construct;
use crate::layout::Layout;
use crate::program::Origin;
use crate::work::{Direction, Transfer, Work};
use crate::{directive, host_memory, report, selection};

/// The name that the specification gives a routine's data.
const DATA: &CStr = c"data_arg";

/// The values of `acc_device_property_t`.
mod property {
    pub const MEMORY: i32 = 1;
    pub const FREE_MEMORY: i32 = 2;
    pub const SHARED_MEMORY_SUPPORT: i32 = 3;
    pub const NAME: i32 = 0x10001;
    pub const VENDOR: i32 = 0x10002;
    pub const DRIVER: i32 = 0x10003;
}

/// The directive that a data routine stands for.
#[derive(Clone, Copy)]
pub struct Verb(DataOperation, Action, u32);

impl Verb {
    const FINALIZE: u32 = ItemFlag::Finalize as u32;
    pub const COPYIN: Self = Self(DataOperation::Enter, Action::CopyIn, 0);
    pub const CREATE: Self = Self(DataOperation::Enter, Action::Create, 0);
    pub const COPYOUT: Self = Self(DataOperation::Exit, Action::CopyOut, 0);
    pub const COPYOUT_FINALIZE: Self = Self(DataOperation::Exit, Action::CopyOut, Self::FINALIZE);
    pub const DELETE: Self = Self(DataOperation::Exit, Action::Delete, 0);
    pub const DELETE_FINALIZE: Self = Self(DataOperation::Exit, Action::Delete, Self::FINALIZE);
    pub const UPDATE_DEVICE: Self = Self(DataOperation::Update, Action::UpdateDevice, 0);
    pub const UPDATE_SELF: Self = Self(DataOperation::Update, Action::UpdateHost, 0);
    pub const ATTACH: Self = Self(DataOperation::Enter, Action::Attach, 0);
    pub const DETACH: Self = Self(DataOperation::Exit, Action::Detach, 0);
    pub const DETACH_FINALIZE: Self = Self(DataOperation::Exit, Action::Detach, Self::FINALIZE);
}

/// One call of a routine.
#[derive(Clone, Copy)]
pub struct Call {
    pub origin: Origin,
    pub queue: i64,
}

impl Call {
    pub fn new(routine: &'static str) -> Self {
        // Users know it without the suffixes of gfortran's symbol.
        let routine = routine.trim_end_matches('_').trim_end_matches("_8");
        Self { origin: Origin::Call(routine), queue: QUEUE_SYNC }
    }

    pub fn on(self, queue: i32) -> Self {
        Self { queue: queue.into(), ..self }
    }

    fn work<T>(self, body: impl FnOnce(&mut Work) -> Result<T>) -> Result<T> {
        self.work_on(selection::current(self.origin)?, body)
    }

    fn work_on<T>(self, accelerator: &Accelerator, body: impl FnOnce(&mut Work) -> Result<T>) -> Result<T> {
        accelerator.complete(directive::cause(self.origin, Construct::RuntimeApi, self.queue)?, body)
    }

    /// Asks the present table, which needs no wait. `None` if memory is shared.
    fn ask<T>(self, accelerator: &Accelerator, question: impl FnOnce(&Work) -> Result<T>) -> Result<Option<T>> {
        let ask = || question(&accelerator.work(directive::cause(self.origin, Construct::RuntimeApi, QUEUE_SYNC)?)?);
        (accelerator.kind.is_gpu() && !report::is_stopping()).then(ask).transpose()
    }

    fn ask_current<T>(self, question: impl FnOnce(&Work) -> Result<T>) -> Result<Option<T>> {
        self.ask(selection::current(self.origin)?, question)
    }

    /// Gives the device address.
    pub fn data(self, verb: Verb, address: usize, bytes: usize) -> Result<usize> {
        if bytes > 0 {
            non_null(address, "data_arg")?;
        }
        let layout =
            Layout::new(0, bytes.try_into().unwrap_or(i64::MAX), &[]).filter(|_| address.checked_add(bytes).is_some());
        let layout = layout.ok_or(Error::InvalidSection { name: DATA.into(), fault: "is larger than any memory" })?;
        self.apply(verb, Clause::new(DATA.into(), verb.1, verb.2, address, layout))
    }

    pub fn pointer(self, verb: Verb, holder: usize) -> Result<()> {
        let target = host_memory::read_pointer(non_null(holder, "ptr_addr")?);
        let mut clause = Clause::new(c"ptr_addr".into(), verb.1, verb.2, target, Layout::default());
        clause.holder = Some(holder..holder + size_of::<usize>());
        self.apply(verb, clause).map(drop)
    }

    fn apply(self, verb: Verb, clause: Clause) -> Result<usize> {
        let mut device = 0;
        let found = |clauses: &[Clause]| device = clauses.first().map_or(0, |clause| clause.device_base);
        directive::data(self.origin, verb.0, 0, vec![clause], self.queue, found)?;
        Ok(device)
    }

    pub fn is_present(self, address: usize, bytes: usize) -> Result<bool> {
        let range = address..address.saturating_add(bytes.max(1));
        Ok(self.ask_current(|work| Ok(work.is_present(range)))?.unwrap_or(true))
    }

    pub fn device_address(self, host: usize) -> Result<usize> {
        Ok(self.ask_current(|work| Ok(work.device_address(host).unwrap_or(0)))?.unwrap_or(host))
    }

    pub fn host_address(self, device: usize) -> Result<usize> {
        Ok(self.ask_current(|work| Ok(work.state.table.host_address(device).unwrap_or(0)))?.unwrap_or(device))
    }

    pub fn map(self, host: usize, device: usize, bytes: usize) -> Result<()> {
        let (host, device) = (non_null(host, "data_arg")?, non_null(device, "data_dev")?);
        let end = host.checked_add(bytes).filter(|_| bytes > 0);
        let end = end.ok_or_else(|| Error::InvalidArgument(format!("cannot map {bytes} bytes")))?;
        self.work(|work| {
            device_side(work, device, c"data_dev")?;
            if work.accelerator.kind.is_gpu() { work.map(DATA.into(), host..end, device) } else { Ok(()) }
        })
    }

    pub fn unmap(self, host: usize) -> Result<()> {
        non_null(host, "data_arg")?;
        self.work(|work| if work.accelerator.kind.is_gpu() { work.unmap(host) } else { Ok(()) })
    }

    pub fn allocate(self, bytes: usize) -> Result<usize> {
        if bytes == 0 { Ok(0) } else { Ok(self.work(|work| work.allocate_for_program(bytes))?.unwrap_or(0)) }
    }

    /// As with CUDA, the memory may be another device's.
    pub fn free(self, address: usize) -> Result<()> {
        if address == 0 || report::is_stopping() {
            return Ok(());
        }
        for accelerator in selection::discovered() {
            if self.work_on(accelerator, |work| work.release_for_program(address))? {
                return Ok(());
            }
        }
        Err(Error::InvalidArgument(format!("{address:#x} did not come from acc_malloc, or was freed already")))
    }

    pub fn transfer(self, direction: Direction, host: usize, device: usize, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let (host, name) = (non_null(host, "data_host")?, c"data_dev");
        self.work(|work| {
            let (area, device) = ((host..host + bytes).into(), device_side(work, device, name)?);
            work.transfer(Transfer { name: name.into(), direction, area, device, implicit: false })
        })
    }

    pub fn copy_on_device(self, to: usize, from: usize, bytes: usize) -> Result<()> {
        if bytes == 0 || to == from {
            return Ok(());
        }
        self.work(|work| {
            let (to, from) = (device_side(work, to, c"data_dev_dest")?, device_side(work, from, c"data_dev_src")?);
            work.enqueue(Command::Copy { to, from, bytes })
        })
    }

    /// Each side is a host address and a device number.
    pub fn copy_between_devices(self, to: (usize, i32), from: (usize, i32), bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let locate = |(host, number): (usize, i32), name: &'static CStr| {
            let accelerator = selection::numbered(self.origin, Some(number.into()))?;
            let variable = Variable { name: name.into(), address: non_null(host, "data_arg")?, bytes };
            let present =
                |work: &Work| work.device_address(host).filter(|_| work.is_present(host..host.saturating_add(bytes)));
            let address = self.ask(accelerator, |work| present(work).ok_or(Error::NotPresent(variable)))?;
            Ok::<_, Error>((accelerator, address.unwrap_or(host)))
        };
        let ((_, to), (source, from)) = (locate(to, c"data_arg_dest")?, locate(from, c"data_arg_src")?);
        if to == from { Ok(()) } else { self.work_on(source, |work| work.enqueue(Command::Copy { to, from, bytes })) }
    }

    pub fn wait(self, device: Option<i32>, awaited: Option<i32>) -> Result<()> {
        let awaited = awaited.map(|queue| [queue.into()]);
        directive::wait(self.origin, device.map(i64::from), awaited.as_ref().map(|queues| &queues[..]), self.queue)
    }

    pub fn test(self, device: Option<i32>, awaited: Option<i32>) -> Result<i32> {
        let awaited = awaited.map(|queue| [queue.into()]);
        directive::test(self.origin, device.map(i64::from), awaited.as_ref().map(|queues| &queues[..])).map(i32::from)
    }

    /// The index of a queue that is empty. `None` if all are `acc_async_sync`.
    pub fn wait_any(self, device: Option<i32>, queues: &[i32]) -> Result<Option<i32>> {
        let candidates = (0..).zip(queues).filter(|&(_, &queue)| i64::from(queue) != QUEUE_SYNC);
        for (index, &queue) in candidates.cycle() {
            if self.test(device, Some(queue))? != 0 {
                return Ok(Some(index));
            }
            std::hint::spin_loop();
        }
        Ok(None)
    }

    /// `None` unless the current device is a real GPU.
    pub fn on_nvidia<T>(self, body: impl FnOnce(&mut Work) -> Result<T>) -> Result<Option<T>> {
        let accelerator = selection::current(self.origin)?;
        let run = || {
            accelerator.device.select()?;
            body(&mut accelerator.work(directive::cause(self.origin, Construct::RuntimeApi, self.queue)?)?)
        };
        (accelerator.kind == Kind::Nvidia).then(run).transpose()
    }

    pub fn set_stream(self, stream: usize) -> Result<()> {
        self.on_nvidia(|work| work.replace_stream(Stream(stream))).map(drop)
    }
}

fn non_null(address: usize, parameter: &'static str) -> Result<usize> {
    if address == 0 { Err(Error::NullPointer(parameter)) } else { Ok(address) }
}

fn device_side(work: &Work, address: usize, parameter: &'static CStr) -> Result<usize> {
    match work.memory_at(non_null(address, parameter.to_str().unwrap_or_default())?)? {
        Memory::Pageable => Err(Error::HostAddress { name: parameter.into(), address }),
        Memory::Pinned | Memory::Device => Ok(address),
    }
}

/// Whether the host cannot read it. This starts no device.
pub fn is_device_address(address: usize) -> Result<bool> {
    let gpu = selection::discovered().filter(|accelerator| accelerator.kind.is_gpu() && accelerator.is_started());
    for accelerator in gpu {
        if matches!(accelerator.device.memory_at(address)?, Memory::Device) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn device_count(device_type: i32) -> i32 {
    selection::kind_of(device_type).and_then(selection::devices).map_or(0, |devices| devices.len() as i32)
}

pub fn device_number(device_type: i32) -> i32 {
    selection::kind_of(device_type).map_or(-1, |kind| selection::current_number(kind) as i32)
}

pub fn integer_property(number: i32, device_type: i32, property: i32) -> Result<usize> {
    let Some(accelerator) = queried(number, device_type) else { return Ok(0) };
    match property {
        property::MEMORY => Ok(accelerator.device.properties().memory),
        property::FREE_MEMORY => accelerator.free_bytes(),
        property::SHARED_MEMORY_SUPPORT => Ok((!accelerator.kind.is_gpu()).into()),
        _ => Ok(0),
    }
}

pub fn text_property(number: i32, device_type: i32, property: i32) -> Option<&'static CStr> {
    let properties = queried(number, device_type)?.device.properties();
    match property {
        property::NAME => Some(&properties.name),
        property::VENDOR => Some(&properties.vendor),
        property::DRIVER => Some(&properties.driver),
        _ => None,
    }
}

fn queried(number: i32, device_type: i32) -> Option<&'static Accelerator> {
    let number = if device_type == device_type::CURRENT { device_number(device_type) } else { number };
    selection::device(selection::kind_of(device_type).ok()?, number.into()).ok()
}
