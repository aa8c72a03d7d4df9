//! What transfers do to the ledger. They count as accesses, so that a missing wait between any two tasks shows.

use std::ops::Range;

use super::history::{Cell, Mark};
use super::order::Rival;
use super::{Ledger, Standing, messages};
use crate::device::{Command, DEFAULT_STREAM, Purpose};
use crate::error::{Error, Result};
use crate::host_memory;
use crate::settings::settings;

#[derive(Clone, Copy)]
enum Effect {
    /// To this address.
    Read(usize),
    /// From this address, or zeros.
    Write(Option<usize>),
}

impl Ledger {
    /// Call it before the command runs.
    pub fn command(&mut self, command: Command, standing: &Standing) -> Result<()> {
        let mut touch = |start: usize, bytes: usize, effect| self.touch(start..start + bytes, effect, standing);
        match command {
            Command::Upload(area) => {
                area.row_starts().try_for_each(|(host, device)| touch(device, area.width, Effect::Write(Some(host))))
            }
            Command::Download(area) => {
                area.row_starts().try_for_each(|(host, device)| touch(device, area.width, Effect::Read(host)))
            }
            Command::Copy { to, from, bytes } => {
                touch(from, bytes, Effect::Read(to)).and_then(|()| touch(to, bytes, Effect::Write(Some(from))))
            }
            Command::Zero { address, bytes } => touch(address, bytes, Effect::Write(None)),
            Command::After(_) => Ok(()),
        }
    }

    fn touch(&mut self, bytes: Range<usize>, effect: Effect, standing: &Standing) -> Result<()> {
        let found = self.at_or_before(bytes.start).map(|index| &mut self.arrays[index]);
        let Some(array) = found.filter(|array| array.range.contains(&bytes.start) && !bytes.is_empty()) else {
            return Ok(());
        };
        if !array.holds(&bytes) {
            return Err(Error::Execution(messages::copy_outside(&array.label, &bytes, standing.ticket.origin)));
        }
        let (start, now) = (array.range.start, self.clock.now());
        let offsets = bytes.start - start..bytes.end - start;
        let (Effect::Read(other) | Effect::Write(Some(other))) = effect else {
            return self.touch_cells(bytes.start, offsets, effect, false, standing);
        };
        let is_direct = array.label.purpose == Purpose::CopyOf(other.wrapping_sub(offsets.start));
        match effect {
            Effect::Read(_) => array.is_result_used |= array.written_at.is_some(),
            Effect::Write(_) => array.label.set_idle_copy(None),
        }
        let is_alone = standing.ticket.stream == DEFAULT_STREAM.0 && !standing.has_rivals;
        let leaves_no_trace = is_alone && array.history.is_blank() && (is_direct || array.host_copy(now).is_none());
        if leaves_no_trace { Ok(()) } else { self.touch_cells(bytes.start, offsets, effect, is_direct, standing) }
    }

    /// After a transfer that `is_direct`, the host's copy is the same as the device's.
    fn touch_cells(
        &mut self,
        address: usize,
        offsets: Range<usize>,
        effect: Effect,
        is_direct: bool,
        standing: &Standing,
    ) -> Result<()> {
        let Some(index) = self.at_or_before(address).filter(|_| settings().findings.need_history()) else {
            return Ok(());
        };
        let (array, clock) = (&mut self.arrays[index], &self.clock);
        let (mark, host) = (Mark::new(clock.now(), 0, 0), array.host_copy(clock.now()));
        let rival = |earlier: Mark| clock.rival(earlier, 0, standing);
        let mut conflict = None;
        for index in array.history.cover(offsets.clone()) {
            let (Cell { mut write, mut read }, part) = (array.history.get(index), array.history.bytes_of(index));
            match effect {
                Effect::Read(_) => {
                    conflict = conflict.or_else(|| rival(write).filter(|_| !write.has(Mark::SILENT)));
                    read = if rival(read).is_some() { read } else { mark };
                    write = write.with(Mark::OWN_VALUE, write.has(Mark::OWN_VALUE) && !is_direct);
                }
                Effect::Write(source) => {
                    let source = source.map(|source| source + (part.start - offsets.start));
                    let equals = |start: usize| {
                        source.is_some_and(|source| host_memory::same(source, start + part.start, part.len()))
                    };
                    let (is_silent, other_write) = (equals(array.range.start), rival(write));
                    conflict = conflict.or_else(|| other_write.or_else(|| rival(read)).filter(|_| !is_silent));
                    let is_own = !is_direct && !host.is_some_and(equals);
                    write = mark.with(Mark::SILENT, is_silent && other_write.is_none()).with(Mark::OWN_VALUE, is_own);
                }
            }
            array.history.set(index, Cell { write, read });
        }
        if let Some(Rival::Task(other)) = conflict {
            messages::report_missing_wait(array.label.name, standing.ticket, other);
        }
        Ok(())
    }
}
