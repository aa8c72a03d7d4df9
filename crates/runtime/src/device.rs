//! What every kind of device does: hold memory, and run commands and kernels in the order of a stream.

mod cpu;
mod emu;
mod label;
mod nvidia;

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use gangway_abi::{Shape, Target, device_type};
pub use gangway_cuda::{Memory, Rectangle, Stream};

pub use self::cpu::Instructions;
pub use self::label::{Label, Purpose};
use crate::error::Result;
use crate::host_memory;
use crate::program::{Kernel, Module, Origin, Site};
use crate::settings::settings;

/// The stream of synchronous directives. On a GPU it is CUDA's default one, so that calls to CUDA's libraries keep
/// their order with them.
pub const DEFAULT_STREAM: Stream = Stream(0);

/// In order of preference.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::EnumCount, strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Nvidia,
    Multicore,
    Emu,
    Host,
}

impl Kind {
    pub fn target(self) -> Target {
        match self {
            Self::Nvidia => Target::Gpu,
            Self::Multicore => Target::Multicore,
            Self::Emu => Target::Emu,
            Self::Host => Target::Host,
        }
    }

    /// Its name in `-acc=`.
    pub fn flag(self) -> String {
        self.target().to_string()
    }

    /// Its `acc_device_t`.
    pub fn device_type(self) -> i32 {
        match self {
            Self::Nvidia => device_type::NVIDIA,
            Self::Multicore => device_type::MULTICORE,
            Self::Emu => device_type::EMU,
            Self::Host => device_type::HOST,
        }
    }

    /// Whether it has memory of its own, and runs the GPU's schedule.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Nvidia | Self::Emu)
    }

    /// The devices of this kind. There is at least one, and none is started yet.
    pub fn discover(self) -> Result<Vec<Box<dyn Device>>> {
        fn boxed(device: impl Device + 'static) -> Box<dyn Device> {
            Box::new(device)
        }
        Ok(match self {
            Self::Nvidia => nvidia::discover()?.into_iter().map(boxed).collect(),
            Self::Multicore => vec![boxed(cpu::Cpu::multicore()?)],
            Self::Emu => (0..settings().emu_devices)
                .map(|number| boxed(emu::Emulator::new(number, settings().emu_memory)))
                .collect(),
            Self::Host => vec![boxed(cpu::Cpu::one_thread())],
        })
    }
}

pub struct Properties {
    pub name: CString,
    pub vendor: CString,
    pub driver: CString,
    pub memory: usize,
    /// Multiprocessors, or threads on the CPU.
    pub processors: u32,
    /// Its kernels can use any address of the host.
    pub reads_host_memory: bool,
}

impl Properties {
    /// For the devices that are Gangway's own.
    fn of_software(name: &str, memory: usize, processors: u32) -> Self {
        let (name, driver) = (c_string(name), c_string(env!("CARGO_PKG_VERSION")));
        Self { name, vendor: c"Gangway".into(), driver, memory, processors, reads_host_memory: true }
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Device,
    /// Host memory that copies and kernels can reach while the host goes on.
    Pinned,
    /// The host and every device reach it, and its pages move to whichever uses them.
    Managed,
}

/// The moment at which a stream gets to a certain point.
pub enum Stamp {
    Clock(Arc<OnceLock<Instant>>),
    Event(gangway_cuda::Event),
}

#[derive(Clone, Copy, Debug)]
pub enum Command {
    Upload(Rectangle),
    Download(Rectangle),
    /// The source may be on another device of the same kind.
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
    Zero {
        address: usize,
        bytes: usize,
    },
    /// Waits for what another stream holds now.
    After(Stream),
}

impl Command {
    /// For devices whose memory is the host's. They order their streams themselves.
    pub fn run_on_host(self) {
        match self {
            Self::Upload(area) => {
                area.row_starts().for_each(|(host, device)| host_memory::copy(device, host, area.width))
            }
            Self::Download(area) => {
                area.row_starts().for_each(|(host, device)| host_memory::copy(host, device, area.width))
            }
            Self::Copy { to, from, bytes } => host_memory::copy(to, from, bytes),
            Self::Zero { address, bytes } => host_memory::zero(address, bytes),
            Self::After(_) => {}
        }
    }
}

pub struct Launch {
    pub site: Site,
    pub module: Module,
    pub kernel: Kernel,
    pub shape: Shape,
    /// The kernel's one parameter, which lasts only as long as the call.
    pub arguments: *const c_void,
    pub argument_bytes: usize,
    /// It is in a series, so the device may hold it back until [`Device::flush`] or any other work.
    pub may_linger: bool,
}

impl Launch {
    pub fn grid(&self) -> [u32; 3] {
        [self.shape.gangs_x, self.shape.gangs_y, self.shape.gangs_z]
    }

    pub fn block(&self) -> [u32; 3] {
        [self.shape.vector, self.shape.workers, 1]
    }

    pub fn gangs(&self) -> u64 {
        self.grid().into_iter().fold(1, |gangs, count| gangs.saturating_mul(count.into()))
    }
}

/// Threads may call any method at once. The defaults suit a device that does everything when asked.
pub trait Device: Send + Sync {
    fn properties(&self) -> &Properties;

    fn free_bytes(&self) -> Result<usize>;

    /// Aligned to 256 bytes. `None` if there is not enough.
    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<usize>>;

    fn free(&self, space: Space, address: usize) -> Result<()>;

    fn memory_at(&self, address: usize) -> Result<Memory>;

    fn enqueue(&self, stream: Stream, origin: Origin, command: Command) -> Result<()>;

    fn launch(&self, stream: Stream, launch: &Launch) -> Result<()>;

    /// Sends on the launches that linger.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Does now what the kernel's first launch would, so that it is not timed with the kernel.
    fn load(&self, _launch: &Launch) -> Result<()> {
        Ok(())
    }

    /// Starts the device if need be, and makes it the one that the calling thread's own CUDA calls use.
    fn select(&self) -> Result<()> {
        Ok(())
    }

    /// If it checks its kernels, the bytes to leave unused after each array. Only then is it told of owners.
    fn guard_bytes(&self) -> Option<usize> {
        None
    }

    /// Says that a block has a new owner, who must not count on what it holds.
    fn claim(&self, _stream: Stream, _block: Range<usize>, _label: Arc<Label>) -> Result<()> {
        Ok(())
    }

    fn release(&self, _stream: Stream, _origin: Origin, _label: Arc<Label>) -> Result<()> {
        Ok(())
    }

    /// The program is ending.
    fn report_unfinished_work(&self) {}

    fn stamp(&self, _stream: Stream) -> Result<Stamp> {
        Ok(Stamp::Clock(Arc::new(Instant::now().into())))
    }

    /// The time between two of its stamps, which are then spent. `None` until the stream has got to the second.
    fn elapsed(&self, start: &Stamp, end: &Stamp) -> Result<Option<Duration>> {
        let (Stamp::Clock(start), Stamp::Clock(end)) = (start, end) else { return Ok(None) };
        Ok(start.get().zip(end.get()).map(|(start, end)| *end - *start))
    }

    fn create_stream(&self, _queue: i64) -> Result<Stream> {
        Ok(DEFAULT_STREAM)
    }

    fn synchronize(&self, _stream: Stream) -> Result<()> {
        Ok(())
    }

    fn is_idle(&self, _stream: Stream) -> Result<bool> {
        Ok(true)
    }

    /// Says that the program is polling the stream, which must therefore advance without a wait.
    fn hurry(&self, _stream: Stream) -> Result<()> {
        Ok(())
    }

    /// The `CUcontext`, if there is one.
    fn cuda_context(&self) -> Result<Option<usize>> {
        Ok(None)
    }
}
