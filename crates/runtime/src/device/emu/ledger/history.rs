//! The last write and a recent read of each element of an array.

use std::ops::Range;

/// A count of the points at which threads are ordered: tasks, gangs, barriers and warp operations.
pub type Time = u64;

/// One access, packed so that a history takes at most four times the memory of an array of `float`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mark(u64);

const THREAD_BITS: u32 = 10;
const PLACE_BITS: u32 = 17;
const THREAD_SHIFT: u32 = 3;
const PLACE_SHIFT: u32 = THREAD_SHIFT + THREAD_BITS;
const TIME_SHIFT: u32 = PLACE_SHIFT + PLACE_BITS;

impl Mark {
    pub const ATOMIC: u64 = 1;
    /// A write of the value that was there.
    pub const SILENT: u64 = 2;
    /// After this write, the device's value is not one that the host has had.
    pub const OWN_VALUE: u64 = 4;
    pub const LAST_TIME: Time = u64::MAX >> TIME_SHIFT;

    /// Place 0 is an unknown one.
    #[inline]
    pub fn new(time: Time, thread: usize, place: usize) -> Self {
        let place = if place >> PLACE_BITS == 0 { place as u64 } else { 0 };
        Self(time << TIME_SHIFT | place << PLACE_SHIFT | (thread as u64) << THREAD_SHIFT)
    }

    #[inline]
    pub fn time(self) -> Time {
        self.0 >> TIME_SHIFT
    }

    #[inline]
    pub fn thread(self) -> usize {
        (self.0 >> THREAD_SHIFT) as usize & ((1 << THREAD_BITS) - 1)
    }

    pub fn place(self) -> usize {
        (self.0 >> PLACE_SHIFT) as usize & ((1 << PLACE_BITS) - 1)
    }

    #[inline]
    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline]
    pub fn with(self, flag: u64, is_set: bool) -> Self {
        Self(if is_set { self.0 | flag } else { self.0 & !flag })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub write: Mark,
    pub read: Mark,
}

/// The widest cell, which is that of a `double`.
const MAX_GRAIN_LOG: u32 = 3;

/// Cells are as wide as the accesses allow, and split when a narrower one comes.
pub struct History {
    bytes: usize,
    grain_log: u32,
    /// Plain numbers, so that the system supplies pages of zeros only as they are touched.
    cells: Vec<[u64; 2]>,
}

impl History {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, grain_log: MAX_GRAIN_LOG, cells: Vec::new() }
    }

    pub fn is_blank(&self) -> bool {
        self.cells.is_empty()
    }

    /// The indices of the cells that make up exactly these bytes.
    #[inline]
    pub fn cover(&mut self, bytes: Range<usize>) -> Range<usize> {
        let ends = bytes.start | if bytes.end == self.bytes { 0 } else { bytes.end };
        if ends.trailing_zeros() < self.grain_log || self.is_blank() {
            self.split(ends.trailing_zeros().min(self.grain_log));
        }
        bytes.start >> self.grain_log..((bytes.end - 1) >> self.grain_log) + 1
    }

    /// The index of the cell that is exactly these bytes, if there is one.
    #[inline]
    pub fn exactly(&self, offset: usize, bytes: usize) -> Option<usize> {
        let fits = bytes == 1 << self.grain_log && offset & (bytes - 1) == 0;
        (fits && !self.is_blank()).then_some(offset >> self.grain_log)
    }

    #[cold]
    fn split(&mut self, grain_log: u32) {
        let mut cells = vec![[0; 2]; self.bytes.div_ceil(1 << grain_log)];
        let parts = cells.chunks_mut(1 << (self.grain_log - grain_log));
        parts.zip(&self.cells).filter(|(_, whole)| **whole != [0; 2]).for_each(|(parts, whole)| parts.fill(*whole));
        (self.cells, self.grain_log) = (cells, grain_log);
    }

    #[inline]
    pub fn bytes_of(&self, index: usize) -> Range<usize> {
        index << self.grain_log..((index + 1) << self.grain_log).min(self.bytes)
    }

    #[inline]
    pub fn get(&self, index: usize) -> Cell {
        let [write, read] = self.cells[index];
        Cell { write: Mark(write), read: Mark(read) }
    }

    #[inline]
    pub fn set(&mut self, index: usize, cell: Cell) {
        self.cells[index] = [cell.write.0, cell.read.0];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_keeps_its_largest_parts_apart() {
        let mark = Mark::new(Mark::LAST_TIME, 1023, (1 << PLACE_BITS) - 1).with(Mark::SILENT, true);
        assert_eq!((mark.time(), mark.thread(), mark.place()), (Mark::LAST_TIME, 1023, (1 << PLACE_BITS) - 1));
        assert!(mark.has(Mark::SILENT) && !mark.has(Mark::ATOMIC) && !mark.has(Mark::OWN_VALUE));
        assert_eq!(Mark::new(5, 0, 1 << PLACE_BITS), Mark::new(5, 0, 0));
    }

    #[test]
    fn a_narrower_access_splits_the_cells_and_keeps_their_marks() {
        let (mut history, marked) = (History::new(21), Cell { write: Mark::new(7, 3, 1), ..Cell::default() });
        assert_eq!(history.cover(8..21), 1..3);
        history.set(1, marked);
        assert_eq!(history.cover(10..12), 5..6);
        let cells: Vec<_> = history.cover(0..21).filter(|&index| history.get(index) == marked).collect();
        assert_eq!(cells, [4, 5, 6, 7]);
        assert_eq!(history.bytes_of(10), 20..21);
    }
}
