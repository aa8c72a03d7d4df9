//! Copies of device memory on the host.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::device::Command;
use crate::error::Result;
use crate::host_memory;
use crate::work::Work;

const ALIGNMENT: usize = 256;
const WORD: usize = size_of::<usize>();

/// Host memory with the size and alignment of some device memory.
pub struct Buffer {
    storage: Vec<u8>,
    device: Range<usize>,
}

impl Buffer {
    pub fn new(device: Range<usize>) -> Self {
        Self { storage: vec![0; device.len() + ALIGNMENT], device }
    }

    fn padding(&self) -> usize {
        self.device.start.wrapping_sub(self.storage.as_ptr() as usize) % ALIGNMENT
    }

    pub fn address(&self) -> usize {
        self.storage.as_ptr() as usize + self.padding()
    }
}

/// By device address.
pub struct Snapshot(BTreeMap<usize, Buffer>);

impl Snapshot {
    /// Ranges that overlap are joined, so that aliases stay aliases.
    pub fn take(work: &mut Work, mut ranges: Vec<Range<usize>>) -> Result<Self> {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            last.end = if overlaps { last.end.max(next.end) } else { last.end };
            overlaps
        });
        let snapshot = Self(ranges.into_iter().map(|range| (range.start, Buffer::new(range))).collect());
        work.state.queues.submitted(work.queue);
        work.wait_for_all_queues()?;
        for buffer in snapshot.0.values() {
            work.enqueue(Command::Copy {
                to: buffer.address(),
                from: buffer.device.start,
                bytes: buffer.device.len(),
            })?;
        }
        work.wait_for_all_queues()?;
        Ok(snapshot)
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.values().map(|buffer| buffer.device.clone())
    }

    fn holding(&self, address: usize) -> &Buffer {
        self.0.range(..=address).next_back().expect("only addresses in the snapshot are looked up").1
    }

    /// What stands for `address`, which may lie outside the buffer that holds `inside`.
    pub fn address(&self, inside: usize, address: usize) -> usize {
        let buffer = self.holding(inside);
        address.wrapping_sub(buffer.device.start).wrapping_add(buffer.address())
    }

    /// The aligned words that are not zero, each with its device address.
    pub fn words(&self, range: &Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let (first, bytes) = (range.start.next_multiple_of(WORD), self.bytes(range));
        let words = bytes.get(first - range.start..).unwrap_or_default().as_chunks::<WORD>().0;
        (first..).step_by(WORD).zip(words.iter().map(|&word| usize::from_ne_bytes(word))).filter(|&(_, word)| word != 0)
    }

    pub fn set_word(&mut self, address: usize, value: usize) {
        host_memory::write(self.address(address, address), &value.to_ne_bytes());
    }

    /// Turns the pointers in these ranges that lead into the snapshot into device addresses.
    pub fn restore_pointers<'a>(&mut self, ranges: impl Iterator<Item = &'a Range<usize>>) {
        let by_host: BTreeMap<_, _> = self.0.values().map(|buffer| (buffer.address(), buffer.device.clone())).collect();
        let restored = |(holder, word): (usize, usize)| {
            let (&start, device) = by_host.range(..=word).next_back()?;
            (word - start <= device.len()).then(|| (holder, device.start + (word - start)))
        };
        let changes: Vec<_> = ranges.flat_map(|range| self.words(range)).filter_map(restored).collect();
        changes.into_iter().for_each(|(holder, value)| self.set_word(holder, value));
    }

    pub fn bytes(&self, range: &Range<usize>) -> &[u8] {
        let buffer = self.holding(range.start);
        &buffer.storage[buffer.padding() + (range.start - buffer.device.start)..][..range.len()]
    }
}
