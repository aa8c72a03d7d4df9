//! The only code that reads or writes host memory by address. Callers pass ranges that the program named, or that
//! [`allocate`] or a device gave.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ffi::{c_int, c_void};
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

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

/// Neither reads the target's lines first, nor evicts others for them. The ranges do not overlap.
pub fn copy_past_the_cache(to: usize, from: usize, bytes: usize) {
    use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si128};
    const LINE: usize = 64;
    // The CPU's own prefetching stops at each page.
    const AHEAD: usize = 4096;
    let head = (to.next_multiple_of(LINE) - to).min(bytes);
    let end = bytes - (bytes - head) % LINE;
    copy(to, from, head);
    // SAFETY: see the module's rule. Each target is aligned, and the fence comes before any other access to them.
    unsafe {
        for line in (head..end).step_by(LINE) {
            _mm_prefetch::<_MM_HINT_T1>((from + line + AHEAD) as *const _);
            for at in (0..LINE).step_by(size_of::<__m128i>()) {
                _mm_stream_si128((to + line + at) as *mut _, _mm_loadu_si128((from + line + at) as *const _));
            }
        }
        _mm_sfence();
    }
    copy(to + end, from + end, bytes - end);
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

/// Whether an aligned word or more holds what [`poison`] put there.
#[inline]
pub fn is_poison(range: Range<usize>) -> bool {
    // SAFETY: see the module's rule.
    let is_poisoned = |word| unsafe { (word as *const u32).read() } == POISON;
    range.len() >= 4
        && range.start.is_multiple_of(4)
        && is_poisoned(range.start)
        && (range.start..range.end - 3).step_by(4).all(is_poisoned)
}

#[inline]
pub fn same(one: usize, other: usize, bytes: usize) -> bool {
    // SAFETY: see the module's rule.
    unsafe {
        match bytes {
            4 => (one as *const u32).read_unaligned() == (other as *const u32).read_unaligned(),
            8 => (one as *const u64).read_unaligned() == (other as *const u64).read_unaligned(),
            _ => libc::memcmp(one as *const _, other as *const _, bytes) == 0,
        }
    }
}

pub fn hash(range: Range<usize>) -> u64 {
    let mut hasher = DefaultHasher::new();
    // SAFETY: see the module's rule.
    hasher.write(unsafe { crate::program::slice(range.start as *const u8, range.len()) });
    hasher.finish()
}

pub fn page_bytes() -> usize {
    // SAFETY: `sysconf` only reads.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Gives up what whole pages hold, where the system allows it. They stay usable.
pub fn forget(address: usize, bytes: usize) {
    // SAFETY: see the module's rule.
    unsafe { libc::madvise(address as *mut _, bytes, libc::MADV_DONTNEED) };
}

/// Whether the program still has these pages.
pub fn is_mapped(address: usize, bytes: usize) -> bool {
    let skipped = address % page_bytes();
    // SAFETY: an asynchronous `msync` only looks the pages up.
    unsafe { libc::msync((address - skipped) as *mut _, bytes + skipped, libc::MS_ASYNC) == 0 }
}

/// Whether the address is set aside, but not for the host to read, as the heap of a GPU's kernels is.
pub fn is_reserved(address: usize) -> bool {
    // SAFETY: the system reads the address as a file's name, and reports a fault instead of raising it.
    let is_refused = unsafe { libc::access(address as *const _, libc::F_OK) } != 0;
    is_refused && std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) && is_mapped(address, 1)
}

/// The read-only part of the program or of a library that holds the address.
pub fn constant_segment(address: usize) -> Option<Range<usize>> {
    unsafe extern "C" fn search(object: *mut libc::dl_phdr_info, _: usize, wanted: *mut c_void) -> c_int {
        // SAFETY: the loader describes an object, and `wanted` is the range below.
        let (object, wanted) = unsafe { (&*object, &mut *wanted.cast::<Range<usize>>()) };
        // SAFETY: as above.
        let headers = unsafe { crate::program::slice(object.dlpi_phdr, object.dlpi_phnum.into()) };
        let constant =
            headers.iter().filter(|header| header.p_type == libc::PT_LOAD && header.p_flags & libc::PF_W == 0);
        let mut segments = constant.map(|header| {
            let start = (object.dlpi_addr + header.p_vaddr) as usize;
            start..start + header.p_memsz as usize
        });
        segments.find(|segment| segment.contains(&wanted.start)).map(|segment| *wanted = segment).is_some().into()
    }
    let mut wanted = address..address;
    // SAFETY: `search` gets the pointer that it expects.
    (unsafe { libc::dl_iterate_phdr(Some(search), (&raw mut wanted).cast()) } != 0).then_some(wanted)
}

pub fn read_pointer(address: usize) -> usize {
    // SAFETY: see the module's rule.
    unsafe { (address as *const usize).read_unaligned() }
}

/// The machine's memory, and how much of it is free.
pub fn totals() -> (usize, usize) {
    // SAFETY: `sysconf` only reads.
    let get = |name| unsafe { libc::sysconf(name) }.max(0) as usize;
    (get(libc::_SC_PHYS_PAGES) * page_bytes(), get(libc::_SC_AVPHYS_PAGES) * page_bytes())
}
