//! The `multicore` and `host` devices, which share the host's memory and do everything at once.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::{AtomicI64, Ordering};

use gangway_abi::CpuEntry;

use super::{Command, Device, Launch, Memory, Properties, Space, Stream};
use crate::error::{Error, Result};
use crate::host_memory;
use crate::program::Origin;
use crate::settings::settings;

/// With many gangs, a thread takes about this many batches of them: enough to even out the load.
const BATCHES_PER_THREAD: i64 = 8;

/// The versions of a CPU kernel, in the order of `Kernel::cpu_entries`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Instructions {
    Baseline,
    Avx2,
    Avx512,
}

impl Instructions {
    #[cfg(target_arch = "x86_64")]
    fn detect() -> Self {
        use std::arch::is_x86_feature_detected as has;
        match (has!("avx2") && has!("fma"), has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl"))
        {
            (true, true) => Self::Avx512,
            (true, false) => Self::Avx2,
            (false, _) => Self::Baseline,
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn detect() -> Self {
        Self::Baseline
    }
}

/// GCC's OpenMP runtime, so that gangs share their threads with the program's own OpenMP. It is never linked, since
/// it defines the `acc_*` functions too.
struct Gomp {
    parallel: unsafe extern "C" fn(unsafe extern "C" fn(*mut c_void), *mut c_void, c_uint, c_uint),
    max_threads: unsafe extern "C" fn() -> c_int,
    thread_count: unsafe extern "C" fn() -> c_int,
    thread_number: unsafe extern "C" fn() -> c_int,
}

impl Gomp {
    fn load() -> std::result::Result<Self, libloading::Error> {
        // SAFETY: the signatures are libgomp's, and it is never unloaded.
        unsafe {
            let library = std::mem::ManuallyDrop::new(libloading::Library::new("libgomp.so.1")?);
            Ok(Self {
                parallel: *library.get(b"GOMP_parallel")?,
                max_threads: *library.get(b"omp_get_max_threads")?,
                thread_count: *library.get(b"omp_get_num_threads")?,
                thread_number: *library.get(b"omp_get_thread_num")?,
            })
        }
    }
}

pub struct Cpu {
    properties: Properties,
    instructions: Instructions,
    gomp: Option<Gomp>,
}

impl Cpu {
    pub fn multicore() -> Result<Self> {
        let gomp = Gomp::load().map_err(|error| {
            Error::System(format!("the multicore device needs libgomp ({error})\n  help: install the package libgomp1"))
        })?;
        // SAFETY: it only reads a setting.
        let threads = settings().cores.unwrap_or_else(|| unsafe { (gomp.max_threads)() } as u32);
        Ok(Self::new(threads, Some(gomp)))
    }

    pub fn one_thread() -> Self {
        Self::new(1, None)
    }

    fn new(threads: u32, gomp: Option<Gomp>) -> Self {
        let instructions = Instructions::detect().min(settings().instructions);
        let name = format!("CPU (threads: {threads}, instructions: {instructions})");
        Self { properties: Properties::of_software(&name, host_memory::totals().0, threads), instructions, gomp }
    }
}

impl Device for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(host_memory::totals().1)
    }

    fn allocate(&self, _: Space, bytes: usize) -> Result<Option<usize>> {
        Ok(host_memory::allocate(bytes))
    }

    fn free(&self, _: Space, address: usize) -> Result<()> {
        host_memory::free(address);
        Ok(())
    }

    fn memory_at(&self, _: usize) -> Result<Memory> {
        Ok(Memory::Device)
    }

    fn enqueue(&self, _: Stream, _: Origin, command: Command) -> Result<()> {
        command.run_on_host();
        Ok(())
    }

    fn launch(&self, _: Stream, launch: &Launch) -> Result<()> {
        let entries = launch.kernel.cpu_entries();
        let entry = entries[..=self.instructions as usize].iter().rev().find_map(|entry| *entry);
        let entry = entry.ok_or_else(|| Error::Internal(format!("{} has no CPU version", launch.kernel.name())))?;
        let gangs = Gangs { entry, arguments: launch.arguments, count: launch.shape.gangs_x.into() };
        let threads = self.properties.processors.min(launch.shape.gangs_x);
        match &self.gomp {
            // A smaller team would make libgomp end its spare threads, and start them again for the next launch.
            Some(gomp) if threads > 1 => Team { gomp, gangs, taken: AtomicI64::new(0) }.run(self.properties.processors),
            _ => gangs.run(0..gangs.count),
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Gangs {
    entry: CpuEntry,
    arguments: *const c_void,
    count: i64,
}

impl Gangs {
    fn run(&self, gangs: std::ops::Range<i64>) {
        for gang in gangs.start..gangs.end.min(self.count) {
            // SAFETY: the launcher made the arguments for this kernel, and gangs may run at once.
            unsafe { (self.entry)(self.arguments, gang, self.count) }
        }
    }
}

struct Team<'a> {
    gomp: &'a Gomp,
    gangs: Gangs,
    /// The batches handed out, beyond each thread's first.
    taken: AtomicI64,
}

impl Team<'_> {
    fn run(&self, threads: u32) {
        unsafe extern "C" fn member(team: *mut c_void) {
            // SAFETY: the team outlives `GOMP_parallel`, and changes only through its atomic.
            unsafe { &*team.cast::<Team>() }.take_batches();
        }
        // SAFETY: `member` gets the pointer that it expects.
        unsafe { (self.gomp.parallel)(member, std::ptr::from_ref(self).cast_mut().cast(), threads, 0) }
    }

    /// A thread's first batch is always the same one, so it finds its data in its cache and its memory bank.
    fn take_batches(&self) {
        // SAFETY: they only read the calling thread's team.
        let (threads, thread) = unsafe { (i64::from((self.gomp.thread_count)()), (self.gomp.thread_number)().into()) };
        let size = (self.gangs.count / (threads * BATCHES_PER_THREAD)).max(1);
        let mut batch: i64 = thread;
        while batch * size < self.gangs.count {
            self.gangs.run(batch * size..(batch + 1) * size);
            if self.gangs.count <= threads {
                break;
            }
            batch = threads + self.taken.fetch_add(1, Ordering::Relaxed);
        }
    }
}
