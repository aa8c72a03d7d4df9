//! What emulated kernels call. `gangway_abi` says what each function does and asks.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use gangway_abi as abi;

use super::fibers::{self, Request};
use super::heap;
use super::ledger::{Access, Watch};
use crate::error::Error;
use crate::program::{Origin, Site, Text};
use crate::report;

const _: abi::gw_emu_access = gw_emu_access;
const _: abi::gw_emu_shared = gw_emu_shared;
const _: abi::gw_emu_fence = gw_emu_fence;
const _: abi::gw_emu_malloc = gw_emu_malloc;
const _: abi::gw_emu_free = gw_emu_free;
const _: abi::gw_emu_barrier = gw_emu_barrier;
const _: abi::gw_emu_shuffle = gw_emu_shuffle;
const _: abi::gw_emu_shuffle_among = gw_emu_shuffle_among;

/// A watch holds the ledger, so there is one at a time in the whole program.
static WATCH: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// Lets the kernel that `body` runs reach the watch.
pub fn lend<T>(watch: &mut Watch, body: impl FnOnce(Lent) -> T) -> T {
    WATCH.store(std::ptr::from_mut(watch).cast(), Ordering::Relaxed);
    let value = body(Lent(std::marker::PhantomData));
    WATCH.store(null_mut(), Ordering::Relaxed);
    value
}

/// The right to use the watch, on the thread that lent it.
#[derive(Clone, Copy)]
pub struct Lent<'a>(std::marker::PhantomData<&'a *const ()>);

impl Lent<'_> {
    /// `body` runs no kernel code, and does not use the watch in another way.
    #[inline]
    pub fn with<T>(self, body: impl FnOnce(&mut Watch) -> T) -> T {
        // SAFETY: the watch is lent to this thread, and fibers change only between calls of this.
        body(unsafe { &mut *WATCH.load(Ordering::Relaxed).cast() })
    }
}

/// Only emulated kernels call the functions below, and they run inside `lend`.
const IN_KERNEL: Lent = Lent(std::marker::PhantomData);

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_emu_access(
    record: *mut abi::Access,
    touch: u32,
    base: *const c_void,
    address: *const c_void,
    bytes: u64,
    value: *const c_void,
) {
    // SAFETY: the record is static and writable, and one kernel runs at a time.
    let (record, touch) = (unsafe { &mut *record }, abi::Touch::from_repr(touch).unwrap_or(abi::Touch::Read));
    let [base, address, bytes, value] = [base as usize, address as usize, bytes as usize, value as usize];
    if IN_KERNEL.with(|watch| watch.access_quickly(record.number as usize, touch, address, bytes, value)).is_none() {
        check_in_full(record, touch, base, address, bytes, value);
    }
}

#[inline(never)]
fn check_in_full(record: &mut abi::Access, touch: abi::Touch, base: usize, address: usize, bytes: usize, value: usize) {
    IN_KERNEL.with(|watch| {
        if record.number == 0 {
            // SAFETY: its strings are static.
            let (site, name) = unsafe { (Site::from_ptr(&record.site), Text::from_ptr(record.name)) };
            record.number = watch.ledger.add_place(site, name) as u32;
        }
        let access =
            Access { place: record.number as usize, touch, base, bytes: address..address.saturating_add(bytes), value };
        if let Err(error) = watch.access(&access, &raw const access as usize) {
            report::stop(Some(Origin::Directive(watch.site(access.place))), &error);
        }
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gw_emu_shared(name: *const c_char, address: *const c_void, bytes: u64) {
    // SAFETY: the name is static.
    let name = unsafe { Text::from_ptr(name) };
    IN_KERNEL.with(|watch| watch.share(name, address as usize..address as usize + bytes as usize));
}

#[unsafe(no_mangle)]
extern "C" fn gw_emu_fence() {
    IN_KERNEL.with(|watch| watch.ledger.clock.fence());
}

#[unsafe(no_mangle)]
extern "C" fn gw_emu_malloc(bytes: u64) -> *mut c_void {
    heap::allocate(bytes as usize) as *mut c_void
}

#[unsafe(no_mangle)]
extern "C" fn gw_emu_free(address: *mut c_void) {
    if !heap::free(address as usize) {
        report::stop(
            None,
            &Error::InvalidArgument(format!("a kernel frees {address:p}, which no kernel has allocated")),
        );
    }
}

#[unsafe(no_mangle)]
extern "C" fn gw_emu_barrier() {
    suspend(Request::Barrier);
}

#[unsafe(no_mangle)]
extern "C" fn gw_emu_shuffle(value: u64, lane: u32) -> u64 {
    gw_emu_shuffle_among(value, lane, u32::MAX)
}

#[unsafe(no_mangle)]
extern "C" fn gw_emu_shuffle_among(value: u64, lane: u32, members: u32) -> u64 {
    suspend(Request::Shuffle { value, lane, members })
}

fn suspend(request: Request) -> u64 {
    let thread = IN_KERNEL.with(|watch| watch.thread);
    let answer = fibers::suspend(request).unwrap_or_else(|error: Error| report::stop(None, &error));
    IN_KERNEL.with(|watch| watch.thread = thread);
    answer
}
