//! Checks each access of a running kernel.

use std::ops::Range;
use std::sync::Arc;

use gangway_abi::Touch;

use super::history::{Cell, Mark, Time};
use super::messages::{self, Race, Stray};
use super::order::Rival;
use super::{Array, Ledger, Standing};
use crate::device::emu::memory::{self, GUARD_BYTES};
use crate::device::{DEFAULT_STREAM, Label, Purpose, Space};
use crate::error::{Error, Result};
use crate::findings::{Finding, Findings};
use crate::host_memory;
use crate::program::{Origin, Site, Text};
use crate::settings::settings;

pub struct Access {
    pub place: usize,
    pub touch: Touch,
    /// The array's, or zero.
    pub base: usize,
    pub bytes: Range<usize>,
    /// The address of what a `Write` will store.
    pub value: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Thread {
    /// Within its gang.
    pub number: usize,
    /// Its own variables lie below this.
    pub stack_top: usize,
}

pub struct Watch<'a> {
    pub ledger: &'a mut Ledger,
    pub thread: Thread,
    standing: Standing<'a>,
    start: Time,
    findings: Findings,
    /// The host waits for this kernel and for nothing else, so its memory is as it was at the launch.
    sees_host: bool,
    /// The arrays in gangs' shared memory: their addresses, and when each was last poisoned.
    shared: Vec<(Range<usize>, Time)>,
    /// Memory that kernels may touch but that is not followed: arguments, constants and pinned memory.
    open: Vec<Range<usize>>,
}

impl<'a> Watch<'a> {
    pub fn new(ledger: &'a mut Ledger, standing: Standing<'a>, arguments: Range<usize>) -> Self {
        let sees_host = standing.ticket.stream == DEFAULT_STREAM.0 && !standing.has_rivals;
        let (start, findings, thread) = (ledger.clock.now(), settings().findings, Thread::default());
        Self { ledger, thread, standing, start, findings, sees_host, shared: Vec::new(), open: vec![arguments] }
    }

    pub fn site(&self, place: usize) -> Site {
        self.ledger.places[place].site
    }

    /// Each gang finds the array poisoned, and untouched.
    pub fn share(&mut self, name: Text, bytes: Range<usize>) {
        let known = self.shared.iter().position(|(known, _)| *known == bytes);
        if known.is_some_and(|index| self.ledger.clock.is_of_this_gang(self.shared[index].1)) {
            return;
        }
        known.map(|index| self.shared.swap_remove(index));
        host_memory::poison(bytes.start, bytes.len());
        let label = Label::new(name, self.standing.ticket.origin, Purpose::Private, bytes.clone());
        self.ledger.claim(bytes.clone(), Arc::new(label));
        self.shared.push((bytes, self.ledger.clock.now()));
    }

    /// Deals with the common case, if this is it: a plain access to one cell of the same array as before, which has
    /// nothing to report and which no other thread or queue has written.
    #[inline(always)]
    pub fn access_quickly(
        &mut self,
        place: usize,
        touch: Touch,
        address: usize,
        bytes: usize,
        value: usize,
    ) -> Option<()> {
        let Ledger { arrays, places, clock, .. } = &mut *self.ledger;
        let array = arrays.get_mut(places[place].array)?;
        let offset = address.wrapping_sub(array.range.start);
        if offset >= array.range.len() || array.range.len() - offset < bytes || array.deletion.is_some() {
            return None;
        }
        let index = array.history.exactly(offset, bytes)?;
        let Cell { mut write, mut read } = array.history.get(index);
        if write.time() >= self.start || !self.standing.runs.is_empty() {
            return None;
        }
        let (mark, was_read) = (Mark::new(clock.now(), self.thread.number, place), read.time() >= self.start);
        match touch {
            Touch::Read if was_read => return clock.keeps(read).then_some(()),
            Touch::Read => {
                let host =
                    if self.sees_host && !write.has(Mark::OWN_VALUE) { array.host_copy(self.start) } else { None };
                if host_memory::is_poison(address..address + bytes)
                    || host.is_some_and(|host| !host_memory::same(host + offset, address, bytes))
                {
                    return None;
                }
                array.is_result_used |= write.has(Mark::OWN_VALUE);
                read = mark;
            }
            Touch::Write if !was_read || (read.time(), read.thread()) == (mark.time(), mark.thread()) => {
                let is_silent = host_memory::same(value, address, bytes);
                array.written_at = if is_silent { array.written_at } else { Some(place) };
                write = mark.with(Mark::SILENT, is_silent).with(Mark::OWN_VALUE, true);
            }
            _ => return None,
        }
        array.history.set(index, Cell { write, read });
        Some(())
    }

    /// `stack_end` is an address in the caller's frame.
    #[inline]
    pub fn access(&mut self, access: &Access, stack_end: usize) -> Result<()> {
        let place = &self.ledger.places[access.place];
        let is_as_before = |array: &Array| array.holds(&access.bytes) && array.deletion.is_none();
        let index = if self.ledger.arrays.get(place.array).is_some_and(is_as_before) {
            place.array
        } else if (stack_end..self.thread.stack_top).contains(&access.bytes.start) {
            return Ok(());
        } else if let Some(index) = self.find(access)? {
            index
        } else {
            return Ok(());
        };
        if self.findings.need_history() && !access.bytes.is_empty() {
            self.record(index, access);
        }
        Ok(())
    }

    /// The array that holds the bytes. `None` if they are open.
    fn find(&mut self, access: &Access) -> Result<Option<usize>> {
        let bytes = &access.bytes;
        if self.open.iter().any(|open| open.start <= bytes.start && bytes.end <= open.end) {
            return Ok(None);
        }
        let ledger = &mut *self.ledger;
        let holder = ledger.at_or_before(bytes.start).filter(|&index| ledger.arrays[index].holds(bytes));
        let Some(index) = holder else { return self.find_outside(access) };
        let array = &ledger.arrays[index];
        // A kernel that was queued before the deletion is given its data all the same.
        let queued = self.standing.runs.first().map_or(self.start, |first| first.start);
        if let Some((origin, _)) = array.deletion.filter(|&(_, time)| time < queued) {
            return Err(self.stray(access, Stray::Deleted(&self.ledger.arrays[index].label, origin)));
        }
        let is_from_its_own_base = !matches!(array.label.purpose, Purpose::CopyOf(_))
            || array.label.is_shifted()
            || (array.range.start..=array.range.end).contains(&access.base);
        if !is_from_its_own_base && let Some(meant) = self.starting_at(access.base) {
            return Err(self.stray(access, Stray::Outside(meant)));
        }
        self.ledger.places[access.place].array = index;
        Ok(Some(index))
    }

    #[cold]
    fn find_outside(&mut self, access: &Access) -> Result<Option<usize>> {
        let bytes = &access.bytes;
        let inside = |memory: &Range<usize>| memory.start <= bytes.start && bytes.end <= memory.end;
        let allocation = memory::allocation_at(bytes.start);
        match allocation.clone().filter(|(memory, _)| inside(memory)) {
            Some((memory, Space::Managed)) => {
                let label = Label::new(c"managed memory".into(), Origin::Call("malloc"), Purpose::Raw, memory.clone());
                self.ledger.claim(memory, Arc::new(label));
                return self.find(access);
            }
            Some((memory, Space::Pinned)) => self.open.push(memory),
            None if crate::device::emu::heap::block_at_or_before(bytes.start).is_some_and(|block| inside(&block)) => {}
            // Any address of the host will do.
            None if crate::openmp::shares_memory() && allocation.is_none() && bytes.start >= 1 << 16 => {}
            _ => match host_memory::constant_segment(bytes.start).filter(inside) {
                Some(constants) if access.touch == Touch::Read => self.open.push(constants),
                _ => return Err(self.stray(access, self.explain(access, allocation.is_some()))),
            },
        }
        Ok(None)
    }

    /// Finds the array that an access to no array was meant for.
    fn explain(&self, access: &Access, is_on_device: bool) -> Stray<'_> {
        let (ledger, address) = (&*self.ledger, access.bytes.start);
        let label = |index: usize| &*ledger.arrays[index].label;
        let around = |address: usize| ledger.at_or_before(address).map(label);
        let after = ledger.by_block.range(address..).next().map(|(_, &index)| label(index));
        let distance =
            |label: &&Label| label.range.start.saturating_sub(address).max(address.saturating_sub(label.range.end));
        let nearest = around(address).into_iter().chain(after).min_by_key(distance);
        let of_base = around(access.base).filter(|label| label.range.contains(&access.base));
        let close = nearest.filter(|label| distance(label) < GUARD_BYTES);
        let shifted = close.filter(|label| label.is_shifted());
        let meant = shifted.or(of_base).or(close).or(nearest.filter(|_| is_on_device));
        meant.map_or(Stray::Host, Stray::Outside)
    }

    fn starting_at(&self, base: usize) -> Option<&Label> {
        let array = &self.ledger.arrays[self.ledger.at_or_before(base)?];
        (array.range.start == base && array.deletion.is_none()).then_some(&array.label)
    }

    #[cold]
    fn stray(&self, access: &Access, stray: Stray) -> Error {
        Error::Execution(messages::stray(self.ledger.places[access.place].name, access, stray))
    }

    #[inline]
    fn record(&mut self, index: usize, access: &Access) {
        let (thread, touch) = (self.thread.number, access.touch);
        let reads = matches!(touch, Touch::Read | Touch::AtomicRead | Touch::AtomicUpdate);
        let writes = !matches!(touch, Touch::Read | Touch::AtomicRead);
        let is_atomic = !matches!(touch, Touch::Read | Touch::Write);
        let is_silent =
            touch == Touch::Write && host_memory::same(access.value, access.bytes.start, access.bytes.len());

        let Ledger { arrays, clock, .. } = &mut *self.ledger;
        let (array, standing) = (&mut arrays[index], &self.standing);
        let mark = Mark::new(clock.now(), thread, access.place).with(Mark::ATOMIC, is_atomic);
        let rival = |earlier: Mark| clock.rival(earlier, thread, standing);
        let plain = |earlier: Mark| !(is_atomic && earlier.has(Mark::ATOMIC));
        let host = if reads && self.sees_host { array.host_copy(self.start) } else { None };
        let (start, mut conflict, mut is_stale) = (array.range.start, None, false);
        for index in array.history.cover(access.bytes.start - start..access.bytes.end - start) {
            let before @ Cell { mut write, mut read } = array.history.get(index);
            let (other_write, other_read) = (rival(write), rival(read));
            let changes = writes && !is_silent;
            if let Some(rival) =
                other_write.filter(|_| plain(write) && (changes || !writes && !write.has(Mark::SILENT)))
            {
                conflict = Some((rival, before, true));
            } else if let Some(rival) = other_read.filter(|_| changes && plain(read)) {
                conflict = Some((rival, before, false));
            }
            if reads && write.has(Mark::OWN_VALUE) {
                array.is_result_used |= !writes;
            } else if let Some(host) = host {
                let part = array.history.bytes_of(index);
                is_stale |= !host_memory::same(host + part.start, start + part.start, part.len());
            }
            if writes {
                // To repeat a change of this kernel's is to change it too.
                let repeats = write.time() >= self.start && !write.has(Mark::SILENT);
                write = mark.with(Mark::SILENT, is_silent && !repeats).with(Mark::OWN_VALUE, true);
            } else if other_read.is_none() {
                read = mark;
            }
            array.history.set(index, Cell { write, read });
        }
        if writes && !is_silent {
            array.written_at = Some(access.place);
        }
        if let Some((rival, cell, with_write)) = conflict {
            self.report_conflict(index, access, rival, cell, with_write);
        } else if reads && host_memory::is_poison(access.bytes.clone()) {
            self.report_value(index, access, Finding::Unset);
        } else if is_stale {
            self.report_value(index, access, Finding::Stale);
        }
    }

    #[cold]
    fn report_conflict(&mut self, index: usize, access: &Access, rival: Rival, cell: Cell, with_write: bool) {
        let finding = if matches!(rival, Rival::Thread) { Finding::Races } else { Finding::Waits };
        if !self.ledger.places[access.place].earns(finding) {
            return;
        }
        let (name, ticket) = (self.name(index, access), self.standing.ticket);
        if let Rival::Task(other) = rival {
            return messages::report_missing_wait(name, ticket, other);
        }
        let writes = !matches!(access.touch, Touch::Read | Touch::AtomicRead);
        // Another thread read here what it then wrote, and this thread has come to the same read.
        let is_update = cell.read.place() == access.place && cell.read.thread() == cell.write.thread();
        let race = match (writes, with_write) {
            (true, true) => Race::Writes,
            (false, _) if is_update => Race::Update,
            _ => Race::Dependence { writes },
        };
        let (site, other) =
            (self.site(access.place), self.site(if with_write { cell.write } else { cell.read }.place()));
        let subject = format!("{name} {}", ticket.origin);
        // The other accesses of the same race add nothing.
        if self.ledger.races.insert(subject.clone()) {
            finding.report(Origin::Directive(site), subject, messages::race(name, race, other, ticket.origin));
        }
    }

    #[cold]
    fn report_value(&mut self, index: usize, access: &Access, finding: Finding) {
        let label = self.ledger.arrays[index].label.clone();
        if (finding == Finding::Stale && label.is_exposed()) || !self.ledger.places[access.place].earns(finding) {
            return;
        }
        let name = self.name(index, access);
        let message = match finding {
            Finding::Unset => messages::unset(name, &label, self.standing.has_rivals),
            _ => messages::stale(name, &label),
        };
        finding.report(Origin::Directive(self.site(access.place)), name, message);
    }

    /// What the kernel calls the array, or else what the directive did.
    fn name(&self, index: usize, access: &Access) -> Text {
        let name = self.ledger.places[access.place].name;
        if name.as_c_str().is_empty() { self.ledger.arrays[index].label.name } else { name }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.shared.drain(..).for_each(|(bytes, _)| self.ledger.forget(bytes));
    }
}
