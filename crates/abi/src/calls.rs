//! The runtime's entry points. A failure stops the program with a message that names the site.

use std::ffi::{c_char, c_void};

use crate::declare::{CType, c_functions};
use crate::{Access, Item, Kernel, Module, Region, Shape, Site};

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

    /// For comparing the GPU with the CPU. After `gw_region_map`, the launcher runs the region's body for as long as
    /// this gives 1. Each call may change the region's record and each `device_base`.
    fn gw_region_pass(region: *mut Region, items: *mut Item, count: u32) -> u32;

    /// Device memory, aligned to 256 bytes, that lasts until the region's kernels are done.
    /// `purpose` names what it is for, in the message if it cannot be had.
    fn gw_region_scratch(region: *mut Region, bytes: i64, purpose: *const c_char) -> *mut c_void;

    /// The same, but later kernels no longer use what the region last took for this `slot`, as in a loop of launches.
    fn gw_region_scratch_for(region: *mut Region, slot: u32, bytes: i64, purpose: *const c_char) -> *mut c_void;

    /// Gives 1 if the region's next launch should take its gangs from last to first, which it then must. A kernel that
    /// starts where the one before it ended finds some of its data in the cache.
    fn gw_region_turn(region: *mut Region) -> u32;

    /// Launches a kernel, after those that the region has launched. The arguments need not outlive the call.
    fn gw_region_launch(
        region: *mut Region,
        site: *const Site,
        kernel: *mut Kernel,
        shape: *const Shape,
        arguments: *const c_void,
        argument_bytes: u64,
    ) -> ();

    /// Waits for the region's kernels, even if it is asynchronous, and copies some bytes of its scratch memory.
    fn gw_region_fetch(region: *mut Region, to: *mut c_void, from: *const c_void, bytes: u64) -> ();

    /// Unmaps the construct's data and, unless it is asynchronous, waits for it.
    fn gw_region_end(region: *mut Region) -> ();

    /// The host's code between these two does nothing that could tell whether its compute constructs have finished, so
    /// the wait at the end of each may be put off until the second. They nest. `guard` is not used: it lets C name the second in a `cleanup` attribute.
    fn gw_series_begin() -> ();
    fn gw_series_end(guard: *mut c_void) -> ();

    /// Prints `gangway: note: FILE:LINE: MESSAGE`, once for each site.
    fn gw_note(site: *const Site, message: *const c_char) -> ();

    /// Stops the program with `gangway: error: FILE:LINE: MESSAGE`. Also called by CPU and emulated kernels.
    fn gw_fail(site: *const Site, message: *const c_char) -> ();

    /// Stops the program, because an index is not one of the `extent` that start at `lower`.
    fn gw_fail_index(site: *const Site, name: *const c_char, dimension: i32, index: i64, lower: i64, extent: i64) -> ();

    /// Host memory of a `Heap`, aligned to 256 bytes. Null if ordinary memory must serve.
    fn gw_heap_allocate(heap: u32, bytes: u64) -> *mut c_void;

    /// What `gw_heap_allocate` was asked for, at least 1, or zero if it did not give this address.
    fn gw_heap_bytes(address: *const c_void) -> u64;

    /// Gives zero, and does nothing, if `gw_heap_allocate` did not give this address.
    fn gw_heap_free(address: *mut c_void) -> u32;

    /// Comes before an emulated thread's access. `touch` is a `Touch`, and for a `Write`, `value` points to the new
    /// bytes. `base` is the array's base, or null.
    fn gw_emu_access(
        access: *mut Access,
        touch: u32,
        base: *const c_void,
        address: *const c_void,
        bytes: u64,
        value: *const c_void,
    ) -> ();

    /// Says that the threads of the running gang share this array. Each of them calls it.
    fn gw_emu_shared(name: *const c_char, address: *const c_void, bytes: u64) -> ();

    /// `__threadfence`. The running gang may now read what finished gangs wrote.
    fn gw_emu_fence() -> ();

    /// `malloc` and `free` in a kernel.
    fn gw_emu_malloc(bytes: u64) -> *mut c_void;
    fn gw_emu_free(address: *mut c_void) -> ();

    /// `__syncthreads`. Threads that have returned count as arrived.
    fn gw_emu_barrier() -> ();

    /// Waits for every lane of the warp that has not returned, then gives the `value` that `lane` passed.
    fn gw_emu_shuffle(value: u64, lane: u32) -> u64;

    /// The same, but waits only for the lanes whose bits are set in `members`.
    fn gw_emu_shuffle_among(value: u64, lane: u32, members: u32) -> u64;
}
