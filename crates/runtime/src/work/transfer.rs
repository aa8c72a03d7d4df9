//! Moving data between the host and a device.

use super::staging::SMALL_BYTES;
use super::{QueueId, Work};
use crate::device::{Command, Kind, Memory, Rectangle};
use crate::error::{Result, Variable};
use crate::events::{self, Detail, Event};
use crate::layout::Area;
use crate::profile::{Activity, Timer};
use crate::program::Text;
use crate::settings::settings;
use crate::{copiers, report};

/// A staged transfer goes in pieces, so that the host packs one while the last is on its way.
const CHUNK_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Upload,
    Download,
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub name: Text,
    pub direction: Direction,
    pub area: Area,
    /// Where the area starts on the device. It has the same pitch there.
    pub device: usize,
    pub implicit: bool,
}

impl Transfer {
    /// The copy between the device and host memory that has the area's shape at another address and pitch.
    pub fn command(&self, host: usize, host_pitch: usize) -> Command {
        let Area { width, rows, pitch, .. } = self.area;
        let rectangle = Rectangle { host, host_pitch, device: self.device, device_pitch: pitch, width, rows };
        match self.direction {
            Direction::Upload => Command::Upload(rectangle),
            Direction::Download => Command::Download(rectangle),
        }
    }
}

impl Work<'_> {
    /// Attached pointers keep their values on both sides.
    pub fn transfer(&mut self, transfer: Transfer) -> Result<()> {
        let Transfer { name, direction, area, device, implicit } = transfer;
        let (accelerator, cause, bytes) = (self.accelerator, self.cause, area.bytes());
        self.log_transfer(direction, name, bytes);
        if implicit && accelerator.kind.is_gpu() {
            self.state.implicit_traffic.add(cause.origin, name, bytes);
        }
        let event = if direction == Direction::Upload { Event::UploadStart } else { Event::DownloadStart };
        let detail = Detail::Data { variable: Variable { name, address: area.start, bytes }, device, implicit };
        let timer = Timer::start(accelerator, self.stream(), cause, Activity::Transfer { direction, name, bytes })?;
        events::span(event, accelerator, &cause, detail, || {
            let piece = |area: Area| Transfer { area, device: device + (area.start - transfer.area.start), ..transfer };
            let pieces = || area.chunks(CHUNK_BYTES).map(piece);
            let (must_stage, is_bulky) = (self.needs_staging(&transfer)?, self.is_bulky(&area)?);
            if must_stage || (is_bulky && direction == Direction::Upload) {
                return pieces().try_for_each(|piece| self.stage(piece));
            }
            self.await_deliveries(&area)?;
            if self.can_share_a_wait(&transfer)? {
                return self.download_in_batch(transfer);
            }
            if is_bulky {
                self.download_in_turns(pieces())
            } else {
                self.enqueue(transfer.command(area.start, area.pitch))
            }
        })?;
        self.note_transfer(direction, area.start);
        timer.map_or(Ok(()), Timer::stop)
    }

    pub fn log_transfer(&self, direction: Direction, name: Text, bytes: usize) {
        if settings().logs_transfers && self.accelerator.kind.is_gpu() {
            let (origin, kind) = (self.cause.origin, self.accelerator.kind);
            report::log(format_args!("{direction} {origin} device={kind} bytes={bytes} variable={name}"));
        }
    }

    /// The driver stages ordinary memory on one thread, which several outrun.
    fn is_bulky(&self, area: &Area) -> Result<bool> {
        Ok(area.width >= CHUNK_BYTES / 2 && copiers::threads() > 1 && self.is_staged_by_cuda(area)?)
    }

    /// CUDA waits for each download to ordinary memory, which takes far longer than a small one's copy.
    fn can_share_a_wait(&self, &Transfer { direction, area, .. }: &Transfer) -> Result<bool> {
        Ok(direction == Direction::Download && area.bytes() <= SMALL_BYTES && self.is_staged_by_cuda(&area)?)
    }

    /// Whether it is a synchronous copy that the driver would stage itself.
    fn is_staged_by_cuda(&self, area: &Area) -> Result<bool> {
        Ok(self.accelerator.kind == Kind::Nvidia
            && self.queue == QueueId::SYNC
            && self.device().memory_at(area.start)? == Memory::Pageable)
    }

    /// CUDA makes the host wait for a copy to or from ordinary memory, which an asynchronous queue must not.
    fn needs_staging(&self, transfer: &Transfer) -> Result<bool> {
        if self.state.table.attachments(transfer.area.hull()).next().is_some() {
            return Ok(true);
        }
        // A program that waits for the stream through CUDA would never be handed staged data.
        let waits_unseen = transfer.direction == Direction::Download && self.state.queues.is_exposed(self.queue);
        Ok(self.queue != QueueId::SYNC
            && !waits_unseen
            && self.device().memory_at(transfer.area.start)? == Memory::Pageable)
    }
}
