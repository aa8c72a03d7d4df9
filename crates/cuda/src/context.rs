//! Memory, streams and kernels on one GPU.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_uint};
use std::time::Duration;

use crate::driver::{CallError, Driver, NOT_READY, OUT_OF_MEMORY, call};

const HOST_ALLOC_PORTABLE: c_uint = 1;
const HOST_ALLOC_DEVICE_MAP: c_uint = 2;
const ATTACH_GLOBAL: c_uint = 1;
const STREAM_NON_BLOCKING: c_uint = 1;
const EVENT_DISABLE_TIMING: c_uint = 2;
const POINTER_ATTRIBUTE_MEMORY_TYPE: c_int = 2;
const POINTER_ATTRIBUTE_IS_MANAGED: c_int = 8;
const LIMIT_STACK_SIZE: c_int = 0;
const MEMORY_TYPE_HOST: c_uint = 1;
const MEMORY_TYPE_DEVICE: c_uint = 2;
/// The longest pitch that a two-dimensional copy takes.
const MAX_PITCH: usize = i32::MAX as usize;

/// A `CUstream`. Zero is the default stream, which CUDA's libraries use too.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream(pub usize);

#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Event(usize);

#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Module(usize);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub struct Function(usize);

/// What the driver knows of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Pageable,
    Pinned,
    /// Managed memory too.
    Device,
}

/// `rows` runs of `width` bytes, with a pitch of at least `width` on each side.
#[derive(Clone, Copy, Debug)]
pub struct Rectangle {
    pub host: usize,
    pub host_pitch: usize,
    pub device: usize,
    pub device_pitch: usize,
    pub width: usize,
    pub rows: usize,
}

/// `CUDA_MEMCPY2D`, which lists the same fields for each side.
#[repr(C)]
pub(crate) struct Memcpy2D {
    source: Side,
    destination: Side,
    width: usize,
    height: usize,
}

#[repr(C)]
#[derive(Default)]
struct Side {
    x: usize,
    y: usize,
    memory_type: c_uint,
    host: usize,
    device: usize,
    array: usize,
    pitch: usize,
}

impl Rectangle {
    fn host_side(&self) -> Side {
        Side { memory_type: MEMORY_TYPE_HOST, host: self.host, pitch: self.host_pitch, ..Side::default() }
    }

    fn device_side(&self) -> Side {
        Side { memory_type: MEMORY_TYPE_DEVICE, device: self.device, pitch: self.device_pitch, ..Side::default() }
    }

    fn suits_2d_copy(&self) -> bool {
        self.rows > 1 && self.host_pitch.max(self.device_pitch) <= MAX_PITCH
    }

    /// The host and device address of each row.
    pub fn row_starts(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows).map(|row| (self.host + row * self.host_pitch, self.device + row * self.device_pitch))
    }
}

/// A GPU's primary context, which CUDA's libraries share. It is held until the program ends.
///
/// Every method makes it current first: any thread may call, and the program may have changed GPU through CUDA.
pub struct Context {
    pub(crate) driver: &'static Driver,
    handle: usize,
}

impl Context {
    pub fn primary(driver: &'static Driver, ordinal: usize) -> Result<Self, CallError> {
        let mut handle = 0;
        // SAFETY: it writes one handle.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut handle, driver.device(ordinal)?)) }?;
        Ok(Self { driver, handle })
    }

    /// The driver's handle, a `CUcontext`.
    pub fn handle(&self) -> usize {
        self.handle
    }

    /// Also chooses the GPU of the calling thread's own CUDA calls.
    #[inline]
    pub fn make_current(&self) -> Result<(), CallError> {
        // SAFETY: the context is never released.
        unsafe { call!(self.driver, cuCtxSetCurrent(self.handle)) }
    }

    pub fn free_bytes(&self) -> Result<usize, CallError> {
        self.make_current()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes.
        unsafe { call!(self.driver, cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free)
    }

    /// Device memory, aligned to 256 bytes. `None` if there is not enough.
    pub fn allocate(&self, bytes: usize) -> Result<Option<usize>, CallError> {
        self.make_current()?;
        let mut address = 0;
        // SAFETY: it writes one address.
        let result = unsafe { call!(self.driver, cuMemAlloc_v2(&mut address, bytes)) };
        Ok(succeeded(result, OUT_OF_MEMORY)?.then_some(address))
    }

    /// Pinned host memory, which kernels reach at the same address. `None` if there is not enough.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>, CallError> {
        self.make_current()?;
        let (mut address, flags) = (0, HOST_ALLOC_PORTABLE | HOST_ALLOC_DEVICE_MAP);
        // SAFETY: it writes one address.
        let result = unsafe { call!(self.driver, cuMemHostAlloc(&mut address, bytes, flags)) };
        Ok(succeeded(result, OUT_OF_MEMORY)?.then_some(address))
    }

    /// Memory whose pages move between the host and the GPUs. `None` if there is not enough.
    pub fn allocate_managed(&self, bytes: usize) -> Result<Option<usize>, CallError> {
        self.make_current()?;
        let mut address = 0;
        // SAFETY: it writes one address.
        let result = unsafe { call!(self.driver, cuMemAllocManaged(&mut address, bytes, ATTACH_GLOBAL)) };
        Ok(succeeded(result, OUT_OF_MEMORY)?.then_some(address))
    }

    pub fn free(&self, address: usize) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the driver checks the address, and no host memory is at stake.
        unsafe { call!(self.driver, cuMemFree_v2(address)) }
    }

    /// # Safety
    /// Nothing uses the memory again.
    pub unsafe fn free_pinned(&self, address: usize) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        unsafe { call!(self.driver, cuMemFreeHost(address)) }
    }

    /// The driver's call for one attribute fails on ordinary memory, which compute-sanitizer would report.
    pub fn memory_at(&self, address: usize) -> Result<Memory, CallError> {
        self.make_current()?;
        let mut attributes = [POINTER_ATTRIBUTE_MEMORY_TYPE, POINTER_ATTRIBUTE_IS_MANAGED];
        let mut values: [c_uint; 2] = [0; 2];
        let mut outputs = values.each_mut().map(|value| std::ptr::from_mut(value).cast());
        // SAFETY: each attribute fits an unsigned integer. The address is not read.
        unsafe {
            call!(self.driver, cuPointerGetAttributes(2, attributes.as_mut_ptr(), outputs.as_mut_ptr(), address))
        }?;
        Ok(match values {
            [0, 0] => Memory::Pageable,
            [MEMORY_TYPE_HOST, 0] => Memory::Pinned,
            _ => Memory::Device,
        })
    }

    /// For each thread of a kernel. Only recursion needs more than the driver works out.
    pub fn set_stack_bytes(&self, bytes: usize) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: it takes only numbers.
        unsafe { call!(self.driver, cuCtxSetLimit(LIMIT_STACK_SIZE, bytes)) }
    }

    /// # Safety
    /// The stream is live, and the host rows stay readable until it has made the copy.
    pub unsafe fn upload(&self, area: &Rectangle, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        if area.suits_2d_copy() {
            let (source, destination) = (area.host_side(), area.device_side());
            let copy = Memcpy2D { source, destination, width: area.width, height: area.rows };
            // SAFETY: the caller's promise.
            return unsafe { call!(self.driver, cuMemcpy2DAsync_v2(&copy, stream)) };
        }
        area.row_starts().try_for_each(|(host, device)| {
            // SAFETY: the caller's promise.
            unsafe { call!(self.driver, cuMemcpyHtoDAsync_v2(device, host, area.width, stream)) }
        })
    }

    /// # Safety
    /// The stream is live, and the host rows stay writable until it has made the copy.
    pub unsafe fn download(&self, area: &Rectangle, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        if area.suits_2d_copy() {
            let (source, destination) = (area.device_side(), area.host_side());
            let copy = Memcpy2D { source, destination, width: area.width, height: area.rows };
            // SAFETY: the caller's promise.
            return unsafe { call!(self.driver, cuMemcpy2DAsync_v2(&copy, stream)) };
        }
        area.row_starts().try_for_each(|(host, device)| {
            // SAFETY: the caller's promise.
            unsafe { call!(self.driver, cuMemcpyDtoHAsync_v2(host, device, area.width, stream)) }
        })
    }

    /// Copies within this GPU's memory, or between two GPUs.
    ///
    /// # Safety
    /// The stream is live, and both addresses are in device memory.
    pub unsafe fn copy(&self, to: usize, from: usize, bytes: usize, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        unsafe { call!(self.driver, cuMemcpyAsync(to, from, bytes, stream)) }
    }

    /// # Safety
    /// The stream is live, and the address is in device memory.
    pub unsafe fn zero(&self, address: usize, bytes: usize, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        unsafe { call!(self.driver, cuMemsetD8Async(address, 0, bytes, stream)) }
    }

    /// The module stays loaded.
    ///
    /// # Safety
    /// `image` is a whole cubin, or PTX that ends in a zero byte: the driver is given no length.
    pub unsafe fn load_module(&self, image: &[u8]) -> Result<Module, CallError> {
        self.make_current()?;
        // The driver reads a cubin's headers in place, and may read it again when a kernel is first used.
        let aligned = vec![0u64; image.len().div_ceil(8)].leak().as_mut_ptr();
        let mut module = Module(0);
        // SAFETY: the copy has room for the image, and the rest is the caller's promise.
        unsafe {
            aligned.cast::<u8>().copy_from_nonoverlapping(image.as_ptr(), image.len());
            call!(self.driver, cuModuleLoadData(&mut module, aligned.cast()))?;
        }
        Ok(module)
    }

    pub fn function(&self, module: Module, name: &CStr) -> Result<Function, CallError> {
        self.make_current()?;
        let mut function = Function(0);
        // SAFETY: modules are never unloaded, and the name is terminated.
        unsafe { call!(self.driver, cuModuleGetFunction(&mut function, module, name.as_ptr())) }?;
        Ok(function)
    }

    /// A stream that runs beside the default one. It is never destroyed.
    pub fn create_stream(&self) -> Result<Stream, CallError> {
        self.make_current()?;
        let mut stream = Stream(0);
        // SAFETY: it writes one handle.
        unsafe { call!(self.driver, cuStreamCreate(&mut stream, STREAM_NON_BLOCKING)) }?;
        Ok(stream)
    }

    /// An event for [`Self::order`]. It is never destroyed.
    pub fn create_event(&self) -> Result<Event, CallError> {
        self.event_with(EVENT_DISABLE_TIMING)
    }

    /// An event for [`Self::elapsed`]. It is never destroyed.
    pub fn create_timer(&self) -> Result<Event, CallError> {
        self.event_with(0)
    }

    fn event_with(&self, flags: c_uint) -> Result<Event, CallError> {
        self.make_current()?;
        let mut event = Event(0);
        // SAFETY: it writes one handle.
        unsafe { call!(self.driver, cuEventCreate(&mut event, flags)) }?;
        Ok(event)
    }

    /// # Safety
    /// The stream is live.
    pub unsafe fn record(&self, event: Event, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        unsafe { call!(self.driver, cuEventRecord(event, stream)) }
    }

    /// `None` until both have happened.
    pub fn elapsed(&self, start: Event, end: Event) -> Result<Option<Duration>, CallError> {
        self.make_current()?;
        let mut milliseconds = 0.0;
        // SAFETY: it writes one number, and events are never destroyed.
        let result = unsafe { call!(self.driver, cuEventElapsedTime(&mut milliseconds, start, end)) };
        Ok(succeeded(result, NOT_READY)?.then(|| Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default()))
    }

    /// Makes `later` wait for what `earlier` holds now. The event may be used again at once.
    ///
    /// # Safety
    /// The streams are live.
    pub unsafe fn order(&self, earlier: Stream, later: Stream, event: &mut Event) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        unsafe {
            call!(self.driver, cuEventRecord(*event, earlier))?;
            call!(self.driver, cuStreamWaitEvent(later, *event, 0))
        }
    }

    /// # Safety
    /// The stream is live.
    #[inline]
    pub unsafe fn synchronize(&self, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        unsafe { call!(self.driver, cuStreamSynchronize(stream)) }
    }

    /// # Safety
    /// The stream is live.
    pub unsafe fn is_idle(&self, stream: Stream) -> Result<bool, CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        succeeded(unsafe { call!(self.driver, cuStreamQuery(stream)) }, NOT_READY)
    }
}

/// For calls where one status is an answer rather than a failure.
fn succeeded(result: Result<(), CallError>, refusal: i32) -> Result<bool, CallError> {
    match result {
        Ok(()) => Ok(true),
        Err(error) if error.status == refusal => Ok(false),
        Err(error) => Err(error),
    }
}
