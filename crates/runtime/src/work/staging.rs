//! Transfers through pinned memory. An upload takes the host's values when it is queued. A download leaves a
//! delivery, which reaches the program's memory once the host learns that the queue has got that far.

use std::ops::Range;

use super::queues::Fence;
use super::{Block, Direction, Mark, QueueId, State, Transfer, Work};
use crate::error::Result;
use crate::layout::Area;
use crate::{copiers, host_memory};

/// Each transfer searches the deliveries, so the host waits rather than let them grow beyond this.
const MAX_DELIVERIES: usize = 4096;
/// Small synchronous downloads wait together, up to so many at a time. All have buffers of one size, since few are pinned then.
const BATCH_DELIVERIES: usize = 32;
pub(super) const SMALL_BYTES: usize = 64 << 10;
pub(super) const LARGE_BYTES: usize = 1 << 20;

pub struct Delivery {
    mark: Mark,
    area: Area,
    /// The area's rows, packed.
    staging: Block,
    /// Attached pointers, which the host keeps. In rising order.
    holes: Vec<Range<usize>>,
    /// An upload reads the staging too.
    forwarded: bool,
}

impl Delivery {
    fn unpack(&self) {
        for (row, run) in self.area.runs().enumerate() {
            let packed = self.staging.address + row * self.area.width;
            let copy =
                |part: Range<usize>| copiers::overwrite(part.start, packed + (part.start - run.start), part.len());
            let holes = &self.holes[self.holes.partition_point(|hole| hole.end <= run.start)..];
            let mut next = run.start;
            for hole in holes.iter().take_while(|hole| hole.start < run.end) {
                copy(next..hole.start.max(next));
                next = hole.end.clamp(next, run.end);
            }
            copy(next..run.end);
        }
    }

    /// The address and pitch of `area` in the staging, if all of it is there.
    fn find(&self, area: &Area) -> Option<(usize, usize)> {
        let (held, wanted) = (self.area.hull(), area.hull());
        if !self.holes.is_empty() {
            None
        } else if self.area == *area {
            Some((self.staging.address, area.width))
        } else {
            let inside = self.area.rows == 1 && held.start <= wanted.start && wanted.end <= held.end;
            inside.then(|| (self.staging.address + (wanted.start - held.start), area.pitch))
        }
    }
}

impl State {
    pub(super) fn deliver(&mut self) {
        for delivery in self.deliveries.extract_if(.., |delivery| self.queues.has_reached(delivery.mark)) {
            delivery.unpack();
            let fence = if delivery.forwarded { self.queues.fence_all() } else { Fence::Passed };
            self.staging.give_back(delivery.staging, fence);
        }
    }

    pub(super) fn has_deliveries(&self, queue: QueueId) -> bool {
        self.deliveries.iter().any(|delivery| delivery.mark.queue == queue)
    }
}

impl Work<'_> {
    pub(super) fn stage(&mut self, transfer: Transfer) -> Result<()> {
        match transfer.direction {
            Direction::Upload if self.forward(&transfer)? => Ok(()),
            Direction::Upload => {
                let staging = self.pack(&transfer.area)?;
                // The piece before has had time to leave. Its buffer then serves the next, since pinning a new one takes
                // ten times as long as filling it.
                match transfer.area.bytes() {
                    ..LARGE_BYTES => {}
                    _ if self.queue == QueueId::SYNC => self.wait_for_queue(self.queue)?,
                    _ => self.poll_queues()?,
                }
                self.enqueue(transfer.command(staging.address, transfer.area.width))?;
                let fence = Fence::Queue(self.state.queues.mark(self.queue));
                self.state.staging.give_back(staging, fence);
                Ok(())
            }
            Direction::Download => self.download_later(transfer, transfer.area.bytes()),
        }
    }

    /// Leaves the wait to the end of the directive.
    pub(super) fn download_in_batch(&mut self, transfer: Transfer) -> Result<()> {
        if self.state.deliveries.len() >= BATCH_DELIVERIES {
            self.wait_for_queue(self.queue)?;
        }
        self.download_later(transfer, SMALL_BYTES)
    }

    fn download_later(&mut self, transfer: Transfer, buffer_bytes: usize) -> Result<()> {
        let staging = self.allocate_staging(buffer_bytes)?;
        self.enqueue(transfer.command(staging.address, transfer.area.width))?;
        self.deliver_later(transfer.area, staging)
    }

    /// Downloads while the host waits, and unpacks each piece while the next is on its way.
    pub(super) fn download_in_turns(&mut self, pieces: impl Iterator<Item = Transfer>) -> Result<()> {
        let mut arrived = None;
        for piece in pieces.map(Some).chain([None]) {
            let staging = piece.map(|piece| self.allocate_staging(piece.area.bytes())).transpose()?;
            if let Some((piece, staging)) = piece.zip(staging.as_ref()) {
                self.enqueue(piece.command(staging.address, piece.area.width))?;
            }
            if let Some((Transfer { area, .. }, staging)) = std::mem::replace(&mut arrived, piece.zip(staging)) {
                let delivery = Delivery {
                    mark: self.state.queues.mark(self.queue),
                    area,
                    staging,
                    holes: Vec::new(),
                    forwarded: false,
                };
                delivery.unpack();
                self.state.staging.give_back(delivery.staging, Fence::Passed);
            }
            self.wait_for_queue(self.queue)?;
        }
        Ok(())
    }

    /// The host's values in pinned memory, with device addresses in the attached pointers.
    pub fn pack(&mut self, area: &Area) -> Result<Block> {
        self.await_deliveries(area)?;
        let staging = self.allocate_staging(area.bytes())?;
        for (row, run) in area.runs().enumerate() {
            let packed = staging.address + row * area.width;
            copiers::copy(packed, run.start, area.width);
            for (holder, value) in self.state.table.attachments(run.clone()) {
                let (bytes, start) = (value.to_ne_bytes(), holder.start.max(run.start));
                let part = bytes.get(start - holder.start..bytes.len().min(run.end - holder.start));
                host_memory::write(packed + (start - run.start), part.unwrap_or_default());
            }
        }
        Ok(staging)
    }

    /// Arranges for `staging` to be copied to `area` once this queue's work is done.
    pub fn deliver_later(&mut self, area: Area, staging: Block) -> Result<()> {
        let (queue, state) = (self.queue, &mut *self.state);
        let mark = state.queues.mark(queue);
        let holes: Vec<_> = state.table.attachments(area.hull()).map(|(holder, _)| holder).collect();
        // A time loop that never waits would otherwise pile up one delivery a step.
        let superseded = |old: &mut Delivery| old.area == area && old.mark.queue == queue && old.holes == holes;
        for old in state.deliveries.extract_if(.., superseded) {
            let fence = if old.forwarded { state.queues.fence_all() } else { Fence::Queue(old.mark) };
            state.staging.give_back(old.staging, fence);
        }
        state.deliveries.push(Delivery { mark, area, staging, holes, forwarded: false });
        // A mark that was reached already will not be reported again.
        if state.queues.has_reached(mark) {
            state.deliver();
        }
        if state.deliveries.len() > MAX_DELIVERIES { self.wait_for_all_queues() } else { Ok(()) }
    }

    /// Uploads straight from a delivery that the host has not had yet, as when one reduction feeds the next.
    fn forward(&mut self, transfer: &Transfer) -> Result<bool> {
        let (area, state) = (&transfer.area, &mut *self.state);
        let Some(latest) = state.deliveries.iter_mut().rfind(|delivery| delivery.area.may_overlap(area)) else {
            return Ok(false);
        };
        let source = latest.find(area).filter(|_| state.table.attachments(area.hull()).next().is_none());
        let Some((address, pitch)) = source else { return Ok(false) };
        latest.forwarded = true;
        let producer = latest.mark.queue;
        self.follow(producer)?;
        self.enqueue(transfer.command(address, pitch))?;
        Ok(true)
    }

    /// Brings the host's copy of `area` up to date.
    pub(super) fn await_deliveries(&mut self, area: &Area) -> Result<()> {
        while let Some(delivery) = self.state.deliveries.iter().find(|delivery| delivery.area.may_overlap(area)) {
            self.wait_for_queue(delivery.mark.queue)?;
        }
        Ok(())
    }
}
