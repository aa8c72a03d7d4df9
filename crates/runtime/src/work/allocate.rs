//! Taking memory from the pools, and giving it back in queue order.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use super::pool::{Block, Pool};
use super::queues::{Fence, Queues};
use super::staging::LARGE_BYTES;
use super::{QueueId, Work};
use crate::device::{Command, Label, Purpose, Space};
use crate::error::{Bytes, Error, Result, Variable};
use crate::events::{self, Detail, Event};
use crate::program::Text;

/// How many of the largest arrays the message about exhausted memory lists.
const HOLDERS_LISTED: usize = 5;

impl Work<'_> {
    /// Device memory for this queue's work. `used` counts from the start of the block.
    pub fn allocate(&mut self, name: Text, purpose: Purpose, used: Range<usize>) -> Result<Block> {
        let bytes = used.len();
        match self.allocate_for(Some(self.queue), name, purpose, used)? {
            Some(block) => Ok(block),
            None => Err(self.exhausted(name, bytes)?),
        }
    }

    /// Others may have the block once this queue's work is done.
    pub fn release(&mut self, name: Text, mut block: Block) -> Result<()> {
        self.announce(Event::Free, name, &block);
        if let Some(label) = block.label.take() {
            self.device().release(self.stream(), self.cause.origin, label)?;
        }
        let fence = self.state.queues.fence(self.queue);
        self.state.memory.give_back(block, fence);
        Ok(())
    }

    /// `acc_malloc`. Any queue may use the memory at once.
    pub fn allocate_for_program(&mut self, bytes: usize) -> Result<Option<usize>> {
        let Some(block) = self.allocate_for(None, c"acc_malloc".into(), Purpose::Raw, 0..bytes)? else {
            return Ok(None);
        };
        let address = block.address;
        self.state.program_blocks.insert(address, block);
        Ok(Some(address))
    }

    /// `acc_free`. Gives whether the address came from this device's `acc_malloc`.
    pub fn release_for_program(&mut self, address: usize) -> Result<bool> {
        let block = self.state.program_blocks.remove(&address);
        Ok(block.map(|block| self.release(c"acc_malloc".into(), block)).transpose()?.is_some())
    }

    /// Pinned memory that no queue is using.
    pub fn allocate_staging(&mut self, bytes: usize) -> Result<Block> {
        // Pinning is slow, so the last pieces of arrays, which have all sizes, use the buffers of the others.
        let is_brief = self.queue == QueueId::SYNC && bytes >= LARGE_BYTES;
        let (pool, queues) = (&self.state.staging, &self.state.queues);
        let fitting = is_brief.then(|| pool.least_idle(bytes, |fence| queues.has_passed(fence, None)));
        let bytes = fitting.flatten().unwrap_or(bytes);
        Ok(self.take(Space::Pinned, None, bytes)?.ok_or(Error::OutOfPinnedMemory(Bytes(bytes)))?.0)
    }

    /// The address of this queue's count of finished gangs, which is zero between kernels.
    #[inline]
    pub fn finished_counter(&mut self) -> Result<usize> {
        if let Some(address) = *self.state.queues.finished_counter(self.queue) {
            return Ok(address);
        }
        let bytes = size_of::<u32>();
        let address = self.allocate(c"the count of finished gangs".into(), Purpose::Private, 0..bytes)?.address;
        self.enqueue(Command::Zero { address, bytes })?;
        Ok(*self.state.queues.finished_counter(self.queue).insert(address))
    }

    pub fn return_idle_memory(&mut self) -> Result<()> {
        self.shrink(Space::Device)?;
        self.shrink(Space::Pinned)
    }

    fn allocate_for(
        &mut self,
        queue: Option<QueueId>,
        name: Text,
        purpose: Purpose,
        used: Range<usize>,
    ) -> Result<Option<Block>> {
        let guard = self.device().guard_bytes();
        let bytes = used.end.saturating_add(guard.unwrap_or(0));
        let Some((mut block, fence)) = self.take(Space::Device, queue, bytes)? else { return Ok(None) };
        if guard.is_some() {
            let (start, unused) = (block.address, self.state.queues.has_passed(fence, None));
            let stream = self.state.queues.stream(if unused { QueueId::SYNC } else { self.queue });
            let label = Arc::new(Label::new(name, self.cause.origin, purpose, start + used.start..start + used.end));
            self.device().claim(stream, start..start + block.bytes, block.label.insert(label).clone())?;
        }
        self.announce(Event::Alloc, name, &block);
        Ok(Some(block))
    }

    /// Tries ever dearer ways. Only the last one waits.
    fn take(&mut self, space: Space, queue: Option<QueueId>, bytes: usize) -> Result<Option<(Block, Fence)>> {
        let reuse = |work: &mut Self| {
            let (pool, queues) = work.pool(space);
            pool.reuse(bytes, |fence| queues.has_passed(fence, queue))
        };
        if let Some(found) = reuse(self) {
            return Ok(Some(found));
        }
        self.poll_queues()?;
        if let Some(found) = reuse(self) {
            return Ok(Some(found));
        }
        if space == Space::Device && self.state.memory.is_hoarding() && self.state.queues.are_idle() {
            self.shrink(space)?;
        }
        let device = self.device();
        if !self.pool(space).0.grow(device, bytes)? {
            self.wait_for_all_queues()?;
            if let Some(found) = reuse(self) {
                return Ok(Some(found));
            }
            self.shrink(space)?;
            self.pool(space).0.grow(device, bytes)?;
        }
        Ok(reuse(self))
    }

    fn shrink(&mut self, space: Space) -> Result<()> {
        let device = self.device();
        let (pool, queues) = self.pool(space);
        pool.shrink(device, |fence| queues.has_passed(fence, None))
    }

    fn pool(&mut self, space: Space) -> (&mut Pool, &Queues) {
        let state = &mut *self.state;
        (if space == Space::Device { &mut state.memory } else { &mut state.staging }, &state.queues)
    }

    fn announce(&self, event: Event, name: Text, block: &Block) {
        let variable = Variable { name, address: 0, bytes: block.bytes };
        events::emit(
            event,
            self.accelerator,
            &self.cause,
            Detail::Data { variable, device: block.address, implicit: false },
        );
    }

    fn exhausted(&self, name: Text, bytes: usize) -> Result<Error> {
        let mut holders = String::new();
        let mut note = |text: std::fmt::Arguments| _ = write!(holders, "\n  note: {text}");
        let mut present: Vec<_> = self.state.table.entries().map(|entry| entry.holding()).collect();
        present.sort_by_key(|holding| std::cmp::Reverse(holding.variable.bytes));
        let (largest, rest) = present.split_at(present.len().min(HOLDERS_LISTED));
        largest.iter().for_each(|holding| note(format_args!("it holds {holding}")));
        if !rest.is_empty() {
            let bytes = Bytes(rest.iter().map(|holding| holding.variable.bytes).sum());
            note(format_args!("it holds {bytes} in {} smaller variables", rest.len()));
        }
        if !self.state.program_blocks.is_empty() {
            let bytes = Bytes(self.state.program_blocks.values().map(|block| block.bytes).sum());
            note(format_args!("it holds {bytes} from acc_malloc"));
        }
        let (free, total) = (self.device().free_bytes()?, self.device().properties().memory);
        Ok(Error::OutOfMemory { wanted: Variable { name, address: 0, bytes }, free, total, holders })
    }
}
