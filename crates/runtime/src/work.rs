//! Work on one queue of a locked device.

mod allocate;
mod pool;
mod queues;
mod staging;
mod traffic;
mod transfer;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::MutexGuard;

pub use self::pool::{Block, Pool};
use self::queues::Queues;
pub use self::queues::{Fence, Mark, QueueId};
use self::staging::Delivery;
use self::traffic::ImplicitTraffic;
pub use self::transfer::{Direction, Transfer};
use crate::accelerator::{Accelerator, Cause};
use crate::data::{Fingerprints, Table};
use crate::device::{Command, Device, Space, Stream};
use crate::error::Result;
use crate::events::Detail;

/// The most pinned memory that transfers in flight may hold. Beyond it, the host waits for them.
const STAGING_LIMIT: usize = 1 << 30;

/// All that a device's lock guards.
pub struct State {
    pub table: Table,
    pub fingerprints: Fingerprints,
    pub queues: Queues,
    pub memory: Pool,
    staging: Pool,
    /// Oldest first.
    deliveries: Vec<Delivery>,
    /// What `acc_malloc` gave, by address.
    program_blocks: BTreeMap<usize, Block>,
    implicit_traffic: ImplicitTraffic,
    /// How many commands have been queued, kernels apart.
    pub commands: u64,
}

impl State {
    pub fn new(device_memory: usize) -> Self {
        Self {
            table: Table::default(),
            fingerprints: Fingerprints::default(),
            queues: Queues::new(),
            memory: Pool::new(Space::Device, device_memory),
            staging: Pool::new(Space::Pinned, STAGING_LIMIT),
            deliveries: Vec::new(),
            program_blocks: BTreeMap::new(),
            implicit_traffic: ImplicitTraffic::default(),
            commands: 0,
        }
    }

    /// The block from `acc_malloc` that holds the address.
    pub fn program_block_at(&self, address: usize) -> Option<Range<usize>> {
        let (&start, block) = self.program_blocks.range(..=address).next_back()?;
        let range = block.label.as_ref().map_or(start..start + block.bytes, |label| label.range.clone());
        range.contains(&address).then_some(range)
    }

    /// Notes that the device has done everything up to `mark`, and hands the host what that brought home.
    #[inline]
    pub fn reached(&mut self, mark: Mark) {
        self.queues.reached(mark);
        if !self.deliveries.is_empty() {
            self.deliver();
        }
        self.fingerprints.settle(|mark| self.queues.has_reached(mark));
    }
}

pub struct Work<'a> {
    pub accelerator: &'a Accelerator,
    pub state: MutexGuard<'a, State>,
    pub queue: QueueId,
    pub cause: Cause,
}

impl<'a> Work<'a> {
    pub fn device(&self) -> &'a dyn Device {
        &*self.accelerator.device
    }

    pub fn stream(&self) -> Stream {
        self.state.queues.stream(self.queue)
    }

    pub fn enqueue(&mut self, command: Command) -> Result<()> {
        self.device().enqueue(self.stream(), self.cause.origin, command)?;
        self.state.queues.submitted(self.queue);
        self.state.commands += 1;
        Ok(())
    }

    /// Unlocks the device and then, on the synchronous queue, waits for it.
    #[inline]
    pub fn complete(self) -> Result<()> {
        let Self { accelerator, mut state, queue, cause } = self;
        if queue != QueueId::SYNC || !state.queues.is_busy(queue) {
            return Ok(());
        }
        let (mark, stream) = (state.queues.mark(queue), state.queues.stream(queue));
        drop(state);
        accelerator.wait_for(mark, stream, &cause, Detail::IMPLICIT)
    }

    /// Makes this queue wait for the queues with these numbers, or for all.
    pub fn follow_queues(&mut self, numbers: Option<&[i64]>) -> Result<()> {
        self.state.queues.select(numbers).into_iter().try_for_each(|other| self.follow(other))
    }

    fn follow(&mut self, other: QueueId) -> Result<()> {
        if other != self.queue && self.state.queues.is_busy(other) {
            self.enqueue(Command::After(self.state.queues.stream(other)))?;
            self.state.queues.follows(self.queue, other);
        }
        Ok(())
    }

    /// Gives the program this queue's stream, for work of its own. It may then wait through CUDA too, unseen.
    pub fn expose_stream(&mut self) -> Result<Stream> {
        if self.state.has_deliveries(self.queue) {
            self.wait_for_queue(self.queue)?;
        }
        self.state.queues.expose(self.queue);
        Ok(self.stream())
    }

    pub fn replace_stream(&mut self, stream: Stream) -> Result<()> {
        let old = self.expose_stream()?;
        self.state.queues.set_stream(self.queue, stream);
        if old == stream { Ok(()) } else { self.enqueue(Command::After(old)) }
    }

    /// Waits with the device locked, so it is for rare needs only.
    fn wait_for_queue(&mut self, queue: QueueId) -> Result<()> {
        let mark = self.state.queues.mark(queue);
        self.device().synchronize(self.state.queues.stream(queue))?;
        self.state.reached(mark);
        Ok(())
    }

    pub fn wait_for_all_queues(&mut self) -> Result<()> {
        self.state.queues.select(None).into_iter().try_for_each(|queue| self.wait_for_queue(queue))
    }

    /// Finds out, without waiting, which queues have emptied.
    fn poll_queues(&mut self) -> Result<()> {
        for queue in self.state.queues.select(None) {
            if self.state.queues.is_busy(queue) && self.device().is_idle(self.state.queues.stream(queue))? {
                let mark = self.state.queues.mark(queue);
                self.state.reached(mark);
            }
        }
        Ok(())
    }
}
