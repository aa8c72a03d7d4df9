//! Memory that was read but never written, as by the upload of a fresh array, is the system's one page of zeros.
//!
//! The first write to each such page interrupts every running thread of the process, which makes a download on several
//! threads over ten times as slow. Giving the pages back beforehand interrupts them once.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::host_memory;

/// Most downloads meet no such page, and should not pay for a look at each.
const SAMPLES: usize = 8;

/// The bits of an entry of Linux's `pagemap`.
const PRESENT: u64 = 1 << 63;
const FILE_OR_SHARED_MAPPING: u64 = 1 << 61;
const EXCLUSIVE: u64 = 1 << 56;

/// Comes before all of `range` is overwritten. Only pages go that the write would replace anyway, so a network card that
/// has the others registered keeps seeing them.
pub fn drop_before_writing(range: Range<usize>) -> io::Result<()> {
    let page_bytes = host_memory::page_bytes();
    let pages = range.start.div_ceil(page_bytes)..range.end / page_bytes;
    let map = File::open("/proc/self/pagemap")?;
    if !shows_shared_sample(&map, pages.clone())? {
        return Ok(());
    }
    let mut start = pages.start;
    for run in are_shared(&map, pages)?.chunk_by(PartialEq::eq) {
        if run[0] {
            host_memory::forget(start * page_bytes, run.len() * page_bytes);
        }
        start += run.len();
    }
    Ok(())
}

fn shows_shared_sample(map: &File, pages: Range<usize>) -> io::Result<bool> {
    let step = (pages.len() / SAMPLES).max(1);
    for sample in pages.step_by(step) {
        if are_shared(map, sample..sample + 1)?[0] {
            return Ok(true);
        }
    }
    Ok(false)
}

fn are_shared(map: &File, pages: Range<usize>) -> io::Result<Vec<bool>> {
    let mut entries = vec![[0; size_of::<u64>()]; pages.len()];
    map.read_exact_at(entries.as_flattened_mut(), (pages.start * size_of::<u64>()) as u64)?;
    let is_shared = |entry| u64::from_ne_bytes(entry) & (PRESENT | FILE_OR_SHARED_MAPPING | EXCLUSIVE) == PRESENT;
    Ok(entries.into_iter().map(is_shared).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_pages_of_zeros_are_dropped() {
        let page = host_memory::page_bytes();
        // So large a block comes fresh from the system.
        let mut memory = vec![0u8; 80 << 20];
        let skipped = (memory.as_ptr() as usize).next_multiple_of(16 << 20) - memory.as_ptr() as usize + page;
        let memory = &mut memory[skipped..][..100 * page];
        let first = memory.as_ptr() as usize / page;
        assert!(std::hint::black_box(&*memory).iter().all(|byte| *byte == 0));
        memory[40 * page + 5] = 7;
        let shared = || are_shared(&File::open("/proc/self/pagemap").unwrap(), first..first + 100).unwrap();
        let before = shared();
        assert!(!before[40]);

        drop_before_writing(first * page + 1..(first + 99) * page - 1).unwrap();
        let kept: Vec<_> = (0..100).map(|at| before[at] && [0, 98, 99].contains(&at)).collect();
        assert_eq!(shared(), kept);
        assert_eq!(std::hint::black_box(&*memory)[40 * page + 5], 7);
    }
}
