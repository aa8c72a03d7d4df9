//! The three records that a callback is given, as acc_callback.h declares them.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::mem::offset_of;
use std::ptr::null;
use std::sync::atomic::{AtomicI32, Ordering};

use gangway_abi::device_type;

use super::{Callback, Detail};
use crate::accelerator::{Accelerator, Cause};
use crate::error::Error;
use crate::program::Origin;

/// `_OPENACC`.
const OPENACC_VERSION: c_int = 202211;
const DEVICE_API_NONE: c_int = 0;
const DEVICE_API_CUDA: c_int = 1;

#[repr(C)]
struct CallbackInfo {
    event: c_int,
    valid_bytes: c_int,
    version: c_int,
    device_type: c_int,
    device_number: c_int,
    thread: c_int,
    async_argument: isize,
    queue: isize,
    file: *const c_char,
    function: *const c_char,
    /// The first and last of the construct, then of the function. Zero is unknown.
    lines: [c_int; 4],
}

/// `acc_event_info`, whose members all start with the same fields.
#[repr(C)]
struct EventInfo {
    event: c_int,
    valid_bytes: c_int,
    construct: c_int,
    implicit: c_int,
    tool_info: usize,
    details: Details,
}

#[repr(C)]
union Details {
    other: (),
    data: DataDetails,
    launch: LaunchDetails,
    error: ErrorDetails,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct DataDetails {
    name: *const c_char,
    bytes: usize,
    host: usize,
    device: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct LaunchDetails {
    kernel: *const c_char,
    gangs: usize,
    workers: usize,
    vector: usize,
    /// The number of dimensions, then the gangs along each.
    grid: *const usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct ErrorDetails {
    code: c_int,
    message: *const c_char,
    driver_status: usize,
}

#[repr(C)]
struct ApiInfo {
    api: c_int,
    valid_bytes: c_int,
    device_type: c_int,
    vendor: c_int,
    /// Of the device, the context and the queue. `valid_bytes` leaves them out.
    handles: [*const c_void; 3],
}

/// Gives the `tool_info` that the callbacks leave.
pub fn call_each(
    callbacks: impl Iterator<Item = Callback>,
    event: c_int,
    accelerator: Option<&Accelerator>,
    cause: &Cause,
    detail: Detail,
    tool_info: usize,
) -> usize {
    let mut general = CallbackInfo::new(event, accelerator, cause);
    let mut api = ApiInfo {
        api: if general.device_type == device_type::NVIDIA { DEVICE_API_CUDA } else { DEVICE_API_NONE },
        valid_bytes: offset_of!(ApiInfo, handles) as c_int,
        device_type: general.device_type,
        vendor: 0,
        handles: [null(); 3],
    };
    let mut storage = Storage::default();
    let (details, detail_bytes, implicit) = storage.describe(detail);
    let valid_bytes = (offset_of!(EventInfo, details) + detail_bytes) as c_int;
    let mut specific = EventInfo {
        event,
        valid_bytes,
        construct: cause.construct as c_int,
        implicit: implicit.into(),
        tool_info,
        details,
    };
    for callback in callbacks {
        // SAFETY: the records are those that the header promises, and what they point to outlives the call.
        unsafe { callback((&raw mut general).cast(), (&raw mut specific).cast(), (&raw mut api).cast()) }
    }
    specific.tool_info
}

impl CallbackInfo {
    fn new(event: c_int, accelerator: Option<&Accelerator>, cause: &Cause) -> Self {
        static THREADS: AtomicI32 = AtomicI32::new(0);
        thread_local!(static THREAD: c_int = THREADS.fetch_add(1, Ordering::Relaxed));
        let (file, line) = match cause.origin {
            Origin::Directive(site) => (site.file.as_ptr(), site.line as c_int),
            Origin::Call(_) => (null(), 0),
        };
        Self {
            event,
            valid_bytes: size_of::<Self>() as c_int,
            version: OPENACC_VERSION,
            device_type: accelerator.map_or(device_type::NONE, |accelerator| accelerator.kind.device_type()),
            device_number: accelerator.map_or(0, |accelerator| accelerator.number as c_int),
            thread: THREAD.with(|thread| *thread),
            async_argument: cause.queue as isize,
            queue: cause.queue as isize,
            file,
            function: null(),
            lines: [line, 0, 0, 0],
        }
    }
}

/// What the details point to.
#[derive(Default)]
struct Storage {
    grid: [usize; 4],
    message: CString,
}

impl Storage {
    /// Also gives their size, and whether the event is implicit.
    fn describe(&mut self, detail: Detail) -> (Details, usize, bool) {
        match detail {
            Detail::Other { implicit } => (Details { other: () }, 0, implicit),
            Detail::Data { variable, device, implicit } => {
                let data =
                    DataDetails { name: variable.name.as_ptr(), bytes: variable.bytes, host: variable.address, device };
                (Details { data }, size_of::<DataDetails>(), implicit)
            }
            Detail::Launch(launch) => {
                let [x, y, z] = launch.grid().map(|count| count as usize);
                self.grid = [if z > 1 { 3 } else { y.min(2) }, x, y, z];
                let launch = LaunchDetails {
                    kernel: launch.kernel.name().as_ptr(),
                    gangs: launch.gangs() as usize,
                    workers: launch.shape.workers as usize,
                    vector: launch.shape.vector as usize,
                    grid: self.grid.as_ptr(),
                };
                (Details { launch }, size_of::<LaunchDetails>(), false)
            }
            Detail::Error { error, message } => {
                self.message = CString::new(message).unwrap_or_default();
                let driver_status = if let Error::Cuda { call, .. } = error { call.status as usize } else { 0 };
                let error = ErrorDetails { code: error.code() as c_int, message: self.message.as_ptr(), driver_status };
                (Details { error }, size_of::<ErrorDetails>(), true)
            }
        }
    }
}
