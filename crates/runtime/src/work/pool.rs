//! Keeps freed memory for reuse, since CUDA's allocator is slow and waits for the whole device.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::queues::Fence;
use crate::device::{Device, Label, Space};
use crate::error::Result;

const ALIGNMENT: usize = 256;
/// The size of a GPU's pages.
const SEGMENT_BYTES: usize = 2 << 20;
/// Blocks share a segment if it holds at least this many.
const BLOCKS_TO_SHARE: usize = 4;

#[derive(Debug)]
pub struct Block {
    pub address: usize,
    /// At least what was asked for.
    pub bytes: usize,
    /// On a device that checks its kernels.
    pub label: Option<Arc<Label>>,
}

/// One allocation from the device, cut into blocks of one size.
struct Segment {
    block_bytes: usize,
    blocks: usize,
}

pub struct Pool {
    space: Space,
    capacity: usize,
    segments: BTreeMap<usize, Segment>,
    /// By size: the address and fence of each idle block, in the order they were given back.
    idle: BTreeMap<usize, VecDeque<(usize, Fence)>>,
    held_bytes: usize,
    used_bytes: usize,
}

impl Pool {
    pub fn new(space: Space, capacity: usize) -> Self {
        Self { space, capacity, segments: BTreeMap::new(), idle: BTreeMap::new(), held_bytes: 0, used_bytes: 0 }
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    pub fn idle_bytes(&self) -> usize {
        self.held_bytes - self.used_bytes
    }

    /// Whether it keeps so much that the program's other libraries may go short.
    pub fn is_hoarding(&self) -> bool {
        self.idle_bytes() > self.capacity / 4
    }

    /// A tiny emulated device has smaller pages.
    fn segment_bytes(&self) -> usize {
        (self.capacity / 256).next_power_of_two().clamp(ALIGNMENT, SEGMENT_BYTES)
    }

    /// Sizes are rounded up by an eighth at most, so that similar requests share blocks.
    fn size_class(&self, bytes: usize) -> usize {
        let bytes = bytes.clamp(1, isize::MAX as usize);
        bytes.next_multiple_of(((1 << bytes.ilog2()) / 8).clamp(ALIGNMENT, self.segment_bytes()))
    }

    /// An idle block whose fence is `usable`, and that fence. The newest is likely to be from the same queue, and
    /// the oldest to be done with.
    pub fn reuse(&mut self, bytes: usize, usable: impl Fn(Fence) -> bool) -> Option<(Block, Fence)> {
        let bytes = self.size_class(bytes);
        let idle = self.idle.get_mut(&bytes)?;
        let (address, fence) =
            idle.pop_back_if(|block| usable(block.1)).or_else(|| idle.pop_front_if(|block| usable(block.1)))?;
        self.used_bytes += bytes;
        Some((Block { address, bytes, label: None }, fence))
    }

    /// The size of the smallest block of at least `bytes` that [`Self::reuse`] would find.
    pub fn least_idle(&self, bytes: usize, usable: impl Fn(Fence) -> bool) -> Option<usize> {
        let has_one =
            |idle: &VecDeque<(usize, Fence)>| idle.back().into_iter().chain(idle.front()).any(|it| usable(it.1));
        self.idle.range(bytes..).find(|(_, idle)| has_one(idle)).map(|(size, _)| *size)
    }

    /// Adds an idle block for `bytes`, if there is room.
    pub fn grow(&mut self, device: &dyn Device, bytes: usize) -> Result<bool> {
        let block_bytes = self.size_class(bytes);
        let blocks = Some(self.segment_bytes() / block_bytes).filter(|&blocks| blocks >= BLOCKS_TO_SHARE).unwrap_or(1);
        let bytes = blocks * block_bytes;
        if bytes > self.capacity - self.held_bytes {
            return Ok(false);
        }
        let Some(address) = device.allocate(self.space, bytes)? else { return Ok(false) };
        self.segments.insert(address, Segment { block_bytes, blocks });
        self.held_bytes += bytes;
        let idle = self.idle.entry(block_bytes).or_default();
        (0..blocks).for_each(|index| idle.push_front((address + index * block_bytes, Fence::Passed)));
        Ok(true)
    }

    pub fn give_back(&mut self, block: Block, fence: Fence) {
        self.used_bytes -= block.bytes;
        self.idle.entry(block.bytes).or_default().push_back((block.address, fence));
    }

    /// Frees each segment whose blocks are all idle, with fences that have `passed`.
    pub fn shrink(&mut self, device: &dyn Device, passed: impl Fn(Fence) -> bool) -> Result<()> {
        let segment_of = |address| self.segments.range(..=address).next_back().map_or(0, |(&start, _)| start);
        let mut spare = BTreeMap::<usize, usize>::new();
        for &(address, _) in self.idle.values().flatten().filter(|block| passed(block.1)) {
            *spare.entry(segment_of(address)).or_default() += 1;
        }
        spare.retain(|start, blocks| self.segments[start].blocks == *blocks);
        self.idle.retain(|_, idle| {
            idle.retain(|block| !spare.contains_key(&segment_of(block.0)));
            !idle.is_empty()
        });
        for (start, segment) in self.segments.extract_if(.., |start, _| spare.contains_key(start)) {
            self.held_bytes -= segment.blocks * segment.block_bytes;
            device.free(self.space, start)?;
        }
        Ok(())
    }
}
