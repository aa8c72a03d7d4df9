//! NVIDIA's GPUs, through the CUDA driver.
#![allow(unsafe_code)]

mod images;
mod launches;
mod replay;

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use gangway_cuda::{Call, CallError, Context, Driver, DriverMissing, Event, Function, Graph};

use self::launches::{Kept, Mark};
use self::replay::Replay;
use super::{Command, DEFAULT_STREAM, Device, Launch, Memory, Properties, Space, Stamp, Stream, c_string};
use crate::error::{Bytes, Error, Result};
use crate::program::{Origin, Site};
use crate::settings::settings;
use crate::{lock, profile};

/// A launch with more gangs for each multiprocessor takes longer to run than to make.
const SMALL_GANGS: u64 = 16;

pub struct Gpu {
    driver: &'static Driver,
    ordinal: usize,
    gpu_count: usize,
    capability: u32,
    properties: Properties,
    /// Made on first use: a context takes time and memory, and an MPI rank uses one GPU of many.
    context: OnceLock<std::result::Result<Context, CallError>>,
    event: Mutex<Option<Event>>,
    spare_timers: Mutex<Vec<Event>>,
    loading: Mutex<()>,
    /// A kernel's fault shows in whichever call comes next, so errors name this launch too.
    last_queued: Mutex<Option<Site>>,
    replay: Mutex<Replay<Kept, Graph>>,
    /// Where each kernel that is loaded is launched. Its mark is its position here, from 1.
    sites: Mutex<Vec<Site>>,
    /// In pinned memory: the mark of the last kernel of a series to begin, or zero once all have ended.
    mark: OnceLock<&'static AtomicUsize>,
}

pub fn discover() -> Result<Vec<Gpu>> {
    let no_gpu = |reason: &dyn ToString| Error::NoGpu(reason.to_string());
    let driver = Driver::load().map_err(|missing| no_gpu(&missing))?;
    let version = driver.version().map_err(|error| no_gpu(&error))?;
    let devices = driver.devices().map_err(|error| no_gpu(&error))?;
    if devices.is_empty() {
        return Err(no_gpu(&DriverMissing::NoDevice));
    }
    let gpus = devices.iter().enumerate().map(|(ordinal, device)| Gpu {
        driver,
        ordinal,
        gpu_count: devices.len(),
        capability: device.capability,
        properties: Properties {
            name: c_string(&device.name),
            vendor: c"NVIDIA".into(),
            driver: c_string(&format!("CUDA {version}")),
            memory: device.memory_bytes,
            processors: device.multiprocessors,
            reads_host_memory: device.reads_pageable_memory,
        },
        context: OnceLock::new(),
        event: Mutex::default(),
        spare_timers: Mutex::default(),
        loading: Mutex::default(),
        last_queued: Mutex::default(),
        replay: Mutex::default(),
        sites: Mutex::default(),
        mark: OnceLock::new(),
    });
    Ok(gpus.collect())
}

impl Gpu {
    #[inline]
    fn call<T>(&self, call: impl FnOnce(&Context) -> std::result::Result<T, CallError>) -> Result<T> {
        let context = self.context.get_or_init(|| {
            let context = Context::primary(self.driver, self.ordinal)?;
            settings().gpu_stack.map_or(Ok(()), |bytes| context.set_stack_bytes(bytes)).map(|()| context)
        });
        let result = context.as_ref().map_err(Clone::clone).and_then(call);
        result.map_err(|call| {
            let mark = self.mark.get().filter(|_| call.is_kernel_fault()).map(|mark| mark.load(Ordering::Relaxed));
            let culprit = mark.and_then(|mark| lock(&self.sites).get(mark.checked_sub(1)?).copied());
            Error::Cuda { call, queued: *lock(&self.last_queued), culprit }
        })
    }

    /// For a call that must come after the launches that linger.
    #[inline]
    fn call_next<T>(&self, call: impl FnOnce(&Context) -> std::result::Result<T, CallError>) -> Result<T> {
        self.call(|context| {
            lock(&self.replay).flush(context)?;
            call(context)
        })
    }

    fn mark_address(&self) -> Result<usize> {
        if self.mark.get().is_none() {
            let bytes = size_of::<usize>();
            let address = self.allocate(Space::Pinned, bytes)?.ok_or(Error::OutOfPinnedMemory(Bytes(bytes)))?;
            // SAFETY: the memory is aligned and never freed, and the GPU stores whole words.
            let mark = unsafe { AtomicUsize::from_ptr(address as *mut usize) };
            mark.store(0, Ordering::Relaxed);
            self.mark.get_or_init(|| mark);
        }
        Ok(self.mark.wait().as_ptr() as usize)
    }

    /// Also gives the kernel's mark.
    #[inline]
    fn function(&self, launch: &Launch) -> Result<(Function, usize)> {
        // SAFETY: a kernel's state always holds these.
        let slot = unsafe { self.slot::<(Function, usize)>(launch.kernel.state()) };
        if let Some(&function) = slot.get() {
            return Ok(function);
        }
        let module = self.module(launch)?;
        let function = self.call(|context| context.function(module, launch.kernel.name().as_c_str()))?;
        let mut sites = lock(&self.sites);
        sites.push(launch.site);
        Ok(*slot.get_or_init(|| (function, sites.len())))
    }

    fn module(&self, launch: &Launch) -> Result<gangway_cuda::Module> {
        let _one_loader = lock(&self.loading);
        // SAFETY: a module's state always holds modules.
        let slot = unsafe { self.slot::<gangway_cuda::Module>(launch.module.state()) };
        if let Some(&module) = slot.get() {
            return Ok(module);
        }
        // SAFETY: the images are whole, whether the compiler embedded them or NVRTC has just made them.
        let load = |image: &[u8]| self.call(|context| unsafe { context.load_module(image) });
        let module = profile::start_up(|| images::load_best(launch.module, self.capability, load))?;
        Ok(*slot.get_or_init(|| module))
    }

    /// This GPU's place in a record's `state`, which points to one for each GPU.
    ///
    /// # Safety
    /// `state` is only ever used with this `T`.
    #[inline]
    unsafe fn slot<T>(&self, state: &AtomicPtr<c_void>) -> &'static OnceLock<T> {
        if state.load(Ordering::Acquire).is_null() {
            let slots: Vec<OnceLock<T>> = (0..self.gpu_count).map(|_| OnceLock::new()).collect();
            // If another thread was first, its slots serve.
            let slots = slots.leak().as_mut_ptr().cast();
            let _ = state.compare_exchange(std::ptr::null_mut(), slots, Ordering::AcqRel, Ordering::Acquire);
        }
        // SAFETY: the state now points to `gpu_count` slots, which are never freed.
        unsafe { &*state.load(Ordering::Acquire).cast::<OnceLock<T>>().add(self.ordinal) }
    }

    fn order(&self, context: &Context, earlier: Stream, later: Stream) -> std::result::Result<(), CallError> {
        let mut slot = lock(&self.event);
        let event = match &mut *slot {
            Some(event) => event,
            empty => empty.insert(context.create_event()?),
        };
        // SAFETY: our streams are never destroyed, and the program answers for its own.
        unsafe { context.order(earlier, later, event) }
    }
}

impl Device for Gpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_bytes(&self) -> Result<usize> {
        self.call(Context::free_bytes)
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<usize>> {
        self.call(|context| {
            profile::allocation(|| match space {
                Space::Device => context.allocate(bytes),
                Space::Managed => context.allocate_managed(bytes),
                Space::Pinned => context.allocate_pinned(bytes),
            })
        })
    }

    fn free(&self, space: Space, address: usize) -> Result<()> {
        self.call_next(|context| match space {
            Space::Device | Space::Managed => context.free(address),
            // SAFETY: the pool frees only what no one holds.
            Space::Pinned => unsafe { context.free_pinned(address) },
        })
    }

    fn memory_at(&self, address: usize) -> Result<Memory> {
        self.call(|context| context.memory_at(address))
    }

    fn enqueue(&self, stream: Stream, _: Origin, command: Command) -> Result<()> {
        // SAFETY: the stream is live. Host memory is staging that outlasts the copy, or the program's own.
        self.call_next(|context| unsafe {
            match command {
                Command::Upload(area) => context.upload(&area, stream),
                Command::Download(area) => context.download(&area, stream),
                Command::Copy { to, from, bytes } => context.copy(to, from, bytes, stream),
                Command::Zero { address, bytes } => context.zero(address, bytes, stream),
                Command::After(earlier) => self.order(context, earlier, stream),
            }
        })
    }

    fn launch(&self, stream: Stream, launch: &Launch) -> Result<()> {
        let (function, value) = self.function(launch)?;
        let is_marked = launch.may_linger && stream == DEFAULT_STREAM;
        let mark = Mark { address: if is_marked { self.mark_address()? } else { 0 }, value };
        if launch.may_linger && launch.gangs() <= SMALL_GANGS * u64::from(self.properties.processors) {
            self.call(|context| {
                let mut replay = lock(&self.replay);
                if replay.last().is_some_and(|last| last.stream != stream) {
                    replay.flush(context)?;
                }
                replay.add(context, |kept| kept.keep(launch, function, mark, stream))
            })?;
        } else {
            // An empty struct has one byte in CUDA, and the driver reads it.
            let arguments = if launch.argument_bytes == 0 { c"".as_ptr().cast() } else { launch.arguments };
            let parameters = [arguments, std::ptr::from_ref(&mark).cast()];
            let call = Call { function, grid: launch.grid(), block: launch.block(), parameters };
            // SAFETY: the stream is live, and the launcher made the arguments for this kernel.
            self.call_next(|context| unsafe { context.launch(call, stream) })?;
        }
        if stream != DEFAULT_STREAM {
            *lock(&self.last_queued) = Some(launch.site);
        }
        Ok(())
    }

    fn flush(&self) -> Result<()> {
        self.call_next(|_| Ok(()))
    }

    fn load(&self, launch: &Launch) -> Result<()> {
        self.function(launch).map(drop)
    }

    fn select(&self) -> Result<()> {
        self.call(Context::make_current)
    }

    fn stamp(&self, stream: Stream) -> Result<Stamp> {
        let spare = lock(&self.spare_timers).pop();
        let event = spare.map_or_else(|| self.call(Context::create_timer), Ok)?;
        // SAFETY: the stream is live.
        self.call_next(|context| unsafe { context.record(event, stream) })?;
        Ok(Stamp::Event(event))
    }

    fn elapsed(&self, start: &Stamp, end: &Stamp) -> Result<Option<Duration>> {
        let (&Stamp::Event(start), &Stamp::Event(end)) = (start, end) else { return Ok(None) };
        let elapsed = self.call(|context| context.elapsed(start, end))?;
        Ok(elapsed.inspect(|_| lock(&self.spare_timers).extend([start, end])))
    }

    fn create_stream(&self, _: i64) -> Result<Stream> {
        self.call(Context::create_stream)
    }

    fn synchronize(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream is live.
        self.call_next(|context| unsafe { context.synchronize(stream) })?;
        self.mark.get().filter(|_| stream == DEFAULT_STREAM).inspect(|mark| mark.store(0, Ordering::Relaxed));
        Ok(())
    }

    fn is_idle(&self, stream: Stream) -> Result<bool> {
        // SAFETY: the stream is live.
        self.call_next(|context| unsafe { context.is_idle(stream) })
    }

    fn cuda_context(&self) -> Result<Option<usize>> {
        self.call(|context| Ok(Some(context.handle())))
    }
}
