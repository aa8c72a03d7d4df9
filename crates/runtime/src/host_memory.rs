//! The only code that reads or writes host memory by address. Callers pass ranges that the program named, or that
//! [`allocate`] or a device gave.
#![allow(unsafe_code)]

use std::alloc::Layout;

const ALIGNMENT: usize = 256;

/// Read as a `float` or a `double` it is a NaN, and as an index it is far out of range.
pub const POISON: u32 = 0xFFF7_DEAD;

pub fn allocate(bytes: usize) -> Option<usize> {
    let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).ok()?;
    // SAFETY: the size is not zero.
    let block = unsafe { libc::memalign(layout.align(), layout.size()) };
    (!block.is_null()).then_some(block as usize)
}

pub fn free(address: usize) {
    // SAFETY: it came from `allocate`.
    unsafe { libc::free(address as *mut _) }
}

pub fn copy(to: usize, from: usize, bytes: usize) {
    // SAFETY: see the module's rule. The ranges may overlap.
    unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) }
}

pub fn write(to: usize, bytes: &[u8]) {
    copy(to, bytes.as_ptr() as usize, bytes.len());
}

pub fn zero(address: usize, bytes: usize) {
    // SAFETY: see the module's rule.
    unsafe { std::ptr::write_bytes(address as *mut u8, 0, bytes) }
}

/// Fills a block, whose address and size are multiples of four.
pub fn poison(address: usize, bytes: usize) {
    let seed = bytes.min(size_of::<u32>());
    write(address, &POISON.to_ne_bytes()[..seed]);
    let mut filled = seed;
    while filled < bytes {
        let step = filled.min(bytes - filled);
        copy(address + filled, address, step);
        filled += step;
    }
}

pub fn read_pointer(address: usize) -> usize {
    // SAFETY: see the module's rule.
    unsafe { (address as *const usize).read_unaligned() }
}

/// The machine's memory, and how much of it is free.
pub fn totals() -> (usize, usize) {
    // SAFETY: `sysconf` only reads.
    let get = |name| unsafe { libc::sysconf(name) }.max(0) as usize;
    let page = get(libc::_SC_PAGESIZE);
    (get(libc::_SC_PHYS_PAGES) * page, get(libc::_SC_AVPHYS_PAGES) * page)
}
