//! The runtime's entry points. A failure stops the program with a message that names the site.

use std::ffi::{c_char, c_void};

use crate::declare::{CType, c_functions};
use crate::{Item, Kernel, Module, Region, Shape, Site};

c_functions! {
    /// Called by a constructor in each object. It touches no device.
    fn gw_register(module: *mut Module) -> ();

    /// A data directive. `operation` is a `DataOperation`. The items need not outlive the call.
    /// `End` uses the queue that its `Begin` had.
    fn gw_data(site: *const Site, operation: u32, items: *mut Item, count: u32, queue: i64) -> ();

    /// Makes `queue`, or the host for `QUEUE_SYNC`, wait for the given queues. With a count of zero, for all.
    /// A negative `device` is the current one.
    fn gw_wait(site: *const Site, device: i64, queues: *const i64, count: u32, queue: i64) -> ();

    /// `control` is a `Control`, and `device_type` an `acc_device_t`, `CURRENT` if the directive names none.
    /// `number` is a device or a queue, and counts only if `has_number` is set.
    fn gw_control(site: *const Site, control: u32, device_type: i32, has_number: u32, number: i64) -> ();

    /// Starts a compute construct. If `offload` is zero it runs on the calling thread, in the host's memory.
    fn gw_region_begin(region: *mut Region, site: *const Site, module: *mut Module, offload: u32, queue: i64) -> ();

    /// Maps the construct's data and sets each `device_base`. The items stay valid until `gw_region_end`.
    /// Called at most once for a region. Explicit items come before implicit ones.
    fn gw_region_map(region: *mut Region, items: *mut Item, count: u32) -> ();

    /// Device memory, aligned to 256 bytes, that lasts until the region's kernels are done.
    /// `purpose` names what it is for, in the message if it cannot be had.
    fn gw_region_scratch(region: *mut Region, bytes: i64, purpose: *const c_char) -> *mut c_void;

    /// Launches a kernel, after those that the region has launched. The arguments need not outlive the call.
    fn gw_region_launch(
        region: *mut Region,
        site: *const Site,
        kernel: *mut Kernel,
        shape: *const Shape,
        arguments: *const c_void,
        argument_bytes: u64,
    ) -> ();

    /// Unmaps the construct's data and, unless it is asynchronous, waits for it.
    fn gw_region_end(region: *mut Region) -> ();

    /// Stops the program with `gangway: error: FILE:LINE: MESSAGE`. Also called by CPU and emulated kernels.
    fn gw_fail(site: *const Site, message: *const c_char) -> ();

    /// `__syncthreads`. Threads that have returned count as arrived.
    fn gw_emu_barrier() -> ();

    /// Waits for every lane of the warp that has not returned, then gives the `value` that `lane` passed.
    fn gw_emu_shuffle(value: u64, lane: u32) -> u64;
}
