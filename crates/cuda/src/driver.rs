//! The driver library, its errors and its list of devices.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use crate::Version;
use crate::context::{Event, Function, Memcpy2D, Module, Stream};
use crate::launch::{Graph, KernelNode};
use crate::symbols::function_table;

pub(crate) type Status = c_int;

pub(crate) const OUT_OF_MEMORY: Status = 2;
const NO_DEVICE: Status = 100;
pub(crate) const NOT_READY: Status = 600;
const LAUNCH_OUT_OF_RESOURCES: Status = 701;
const ASSERT: Status = 710;
/// An invalid image, no binary for the GPU, invalid PTX, no PTX compiler, a newer PTX, PTX compilation turned off,
/// and an invalid source, which is what an older driver calls a newer cubin.
const IMAGE_REFUSALS: [Status; 7] = [200, 209, 218, 221, 222, 223, 300];
/// An illegal address, an assertion, a stack error, an illegal instruction, a misaligned address, a wrong address
/// space, a wrong program counter and a failed launch.
const KERNEL_FAULTS: [Status; 8] = [700, ASSERT, 714, 715, 716, 717, 718, 719];

// Addresses and contexts travel as `usize`. The `_v2` names are those that cuda.h's macros choose.
function_table! {
    struct Functions {
        fn cuInit(c_uint) -> Status;
        fn cuDriverGetVersion(*mut c_int) -> Status;
        fn cuGetErrorName(Status, *mut *const c_char) -> Status;
        fn cuGetErrorString(Status, *mut *const c_char) -> Status;
        fn cuDeviceGetCount(*mut c_int) -> Status;
        fn cuDeviceGet(*mut c_int, c_int) -> Status;
        fn cuDeviceGetName(*mut c_char, c_int, c_int) -> Status;
        fn cuDeviceTotalMem_v2(*mut usize, c_int) -> Status;
        fn cuDeviceGetAttribute(*mut c_int, c_int, c_int) -> Status;
        fn cuDevicePrimaryCtxRetain(*mut usize, c_int) -> Status;
        fn cuCtxSetCurrent(usize) -> Status;
        fn cuCtxSetLimit(c_int, usize) -> Status;
        fn cuMemGetInfo_v2(*mut usize, *mut usize) -> Status;
        fn cuMemAlloc_v2(*mut usize, usize) -> Status;
        fn cuMemAllocManaged(*mut usize, usize, c_uint) -> Status;
        fn cuMemFree_v2(usize) -> Status;
        fn cuMemHostAlloc(*mut usize, usize, c_uint) -> Status;
        fn cuMemFreeHost(usize) -> Status;
        fn cuPointerGetAttributes(c_uint, *mut c_int, *mut *mut c_void, usize) -> Status;
        fn cuMemcpyHtoDAsync_v2(usize, usize, usize, Stream) -> Status;
        fn cuMemcpyDtoHAsync_v2(usize, usize, usize, Stream) -> Status;
        fn cuMemcpyAsync(usize, usize, usize, Stream) -> Status;
        fn cuMemcpy2DAsync_v2(*const Memcpy2D, Stream) -> Status;
        fn cuMemsetD8Async(usize, u8, usize, Stream) -> Status;
        fn cuModuleLoadData(*mut Module, *const c_void) -> Status;
        fn cuModuleGetFunction(*mut Function, Module, *const c_char) -> Status;
        fn cuLaunchKernel(
            Function, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Stream, *mut *mut c_void, *mut *mut c_void
        ) -> Status;
        fn cuGraphCreate(*mut usize, c_uint) -> Status;
        fn cuGraphAddKernelNode(*mut usize, usize, *const usize, usize, *const KernelNode) -> Status;
        fn cuGraphInstantiate_v2(*mut Graph, usize, *mut usize, *mut c_char, usize) -> Status;
        fn cuGraphDestroy(usize) -> Status;
        fn cuGraphLaunch(Graph, Stream) -> Status;
        fn cuStreamCreate(*mut Stream, c_uint) -> Status;
        fn cuStreamSynchronize(Stream) -> Status;
        fn cuStreamQuery(Stream) -> Status;
        fn cuStreamWaitEvent(Stream, Event, c_uint) -> Status;
        fn cuEventCreate(*mut Event, c_uint) -> Status;
        fn cuEventRecord(Event, Stream) -> Status;
        fn cuEventElapsedTime(*mut f32, Event, Event) -> Status;
    }
}

/// Calls a function of the driver, and turns a bad status into an error that names it.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $driver.check(stringify!($name), ($driver.functions.$name)($($argument),*))
    };
}
pub(crate) use call;

/// Values of `CUdevice_attribute`.
#[derive(Clone, Copy)]
enum Attribute {
    PageableMemoryAccess = 88,
    MaxThreadsPerBlock = 1,
    MaxSharedMemoryPerBlock = 8,
    WarpSize = 10,
    MultiprocessorCount = 16,
    MaxThreadsPerMultiprocessor = 39,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor = 76,
}

/// Why no GPU can be used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum DriverMissing {
    #[error("the NVIDIA driver is not installed ({0})")]
    NotInstalled(String),
    #[error("the NVIDIA driver finds no GPU")]
    NoDevice,
    #[error("the NVIDIA driver does not start: {0}")]
    Broken(CallError),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{function} failed with {name} ({description})")]
pub struct CallError {
    pub function: &'static str,
    pub status: i32,
    /// Such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub name: String,
    pub description: String,
}

impl CallError {
    /// Whether another image of the same module might load.
    pub fn refuses_image(&self) -> bool {
        IMAGE_REFUSALS.contains(&self.status)
    }

    /// Whether a kernel went wrong, perhaps long before this call.
    pub fn is_kernel_fault(&self) -> bool {
        KERNEL_FAULTS.contains(&self.status)
    }

    /// Whether a kernel stopped itself, which the driver has then reported.
    pub fn is_stop(&self) -> bool {
        self.status == ASSERT
    }

    /// Whether a block of the launch needs more registers than there are.
    pub fn lacks_resources(&self) -> bool {
        self.status == LAUNCH_OUT_OF_RESOURCES
    }
}

#[derive(Clone, Debug)]
pub struct DeviceProperties {
    pub name: String,
    /// 90 for 9.0.
    pub capability: u32,
    pub memory_bytes: usize,
    pub multiprocessors: u32,
    pub max_threads_per_block: u32,
    pub max_threads_per_multiprocessor: u32,
    pub shared_bytes_per_block: u32,
    pub reads_pageable_memory: bool,
    pub warp_size: u32,
}

pub struct Driver {
    pub(crate) functions: Functions,
}

impl Driver {
    /// Loads `libcuda.so.1` from the loader's path and starts it, once.
    pub fn load() -> Result<&'static Self, DriverMissing> {
        static LOADED: OnceLock<Result<Driver, DriverMissing>> = OnceLock::new();
        LOADED.get_or_init(Self::start).as_ref().map_err(Clone::clone)
    }

    fn start() -> Result<Self, DriverMissing> {
        // SAFETY: the driver asks nothing of the program that loads it.
        let functions = unsafe { libloading::Library::new("libcuda.so.1") }.and_then(Functions::load);
        let driver = Self { functions: functions.map_err(|error| DriverMissing::NotInstalled(error.to_string()))? };
        // SAFETY: the flags must be zero.
        match unsafe { call!(driver, cuInit(0)) } {
            Ok(()) => Ok(driver),
            Err(error) if error.status == NO_DEVICE => Err(DriverMissing::NoDevice),
            Err(error) => Err(DriverMissing::Broken(error)),
        }
    }

    /// The newest CUDA that the driver supports.
    pub fn version(&self) -> Result<Version, CallError> {
        let mut version = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(self, cuDriverGetVersion(&mut version)) }?;
        Ok(Version { major: version as u32 / 1000, minor: version as u32 % 1000 / 10 })
    }

    /// The GPUs, by ordinal. This creates no context.
    pub fn devices(&self) -> Result<Vec<DeviceProperties>, CallError> {
        let mut count = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(self, cuDeviceGetCount(&mut count)) }?;
        (0..count as usize).map(|ordinal| self.properties(self.device(ordinal)?)).collect()
    }

    pub(crate) fn device(&self, ordinal: usize) -> Result<c_int, CallError> {
        let mut device = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(self, cuDeviceGet(&mut device, ordinal as c_int)) }?;
        Ok(device)
    }

    fn properties(&self, device: c_int) -> Result<DeviceProperties, CallError> {
        let (mut name, mut memory_bytes) = ([0u8; 256], 0);
        // SAFETY: the buffer is as long as stated.
        unsafe { call!(self, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device)) }?;
        // SAFETY: it writes one size.
        unsafe { call!(self, cuDeviceTotalMem_v2(&mut memory_bytes, device)) }?;
        let get = |attribute: Attribute| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            unsafe { call!(self, cuDeviceGetAttribute(&mut value, attribute as c_int, device)) }.map(|()| value as u32)
        };
        Ok(DeviceProperties {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            capability: get(Attribute::ComputeCapabilityMajor)? * 10 + get(Attribute::ComputeCapabilityMinor)?,
            memory_bytes,
            multiprocessors: get(Attribute::MultiprocessorCount)?,
            max_threads_per_block: get(Attribute::MaxThreadsPerBlock)?,
            max_threads_per_multiprocessor: get(Attribute::MaxThreadsPerMultiprocessor)?,
            shared_bytes_per_block: get(Attribute::MaxSharedMemoryPerBlock)?,
            reads_pageable_memory: get(Attribute::PageableMemoryAccess)? != 0,
            warp_size: get(Attribute::WarpSize)?,
        })
    }

    #[inline]
    pub(crate) fn check(&self, function: &'static str, status: Status) -> Result<(), CallError> {
        if status == 0 { Ok(()) } else { Err(self.error(function, status)) }
    }

    #[cold]
    fn error(&self, function: &'static str, status: Status) -> CallError {
        let text = |describe: unsafe extern "C" fn(Status, *mut *const c_char) -> Status| {
            let mut text = std::ptr::null();
            // SAFETY: it writes a pointer to a static string, or null for a status that it does not know.
            unsafe {
                describe(status, &mut text);
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
            }
        };
        CallError {
            function: function.trim_end_matches("_v2"),
            status,
            name: text(self.functions.cuGetErrorName).unwrap_or_else(|| format!("status {status}")),
            description: text(self.functions.cuGetErrorString).unwrap_or_else(|| "unknown error".to_owned()),
        }
    }
}
