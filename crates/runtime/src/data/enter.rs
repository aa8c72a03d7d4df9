//! The start of a data lifetime. A directive's clauses are taken together, so their order does not matter: all
//! memory is allocated, then filled, and only then are pointers attached.

use std::ops::Range;

use gangway_abi::{Action, ItemFlag};

use super::clause::{StandIn, add_rows};
use super::table::{Entry, Presence};
use super::{Clause, Lifetime};
use crate::device::{Command, Memory, Purpose};
use crate::error::{Error, Result};
use crate::events::{self, Detail, Event};
use crate::host_memory;
use crate::work::{Direction, QueueId, Transfer, Work};

/// The strictest alignment of any type.
const MAX_ALIGNMENT: usize = 16;

/// Absent clauses that will share one entry.
struct Group {
    range: Range<usize>,
    clauses: Vec<usize>,
}

impl Work<'_> {
    /// Adds clauses for the rows of pointer tables. [`Self::exit_region`] needs those too.
    pub fn enter(&mut self, clauses: &mut Vec<Clause>, lifetime: Lifetime) -> Result<()> {
        let named = clauses.len();
        add_rows(clauses, |table| self.needs_rows(table, lifetime))?;
        self.create_absent(clauses, lifetime, false)?;
        self.create_absent(clauses, lifetime, true)?;
        for index in 0..clauses.len() {
            let (earlier, rest) = clauses.split_at_mut(index);
            self.bind(&mut rest[0], earlier, lifetime)?;
        }
        self.fill_new(clauses)?;
        self.attach(clauses)?;
        if clauses.len() > named && clauses[named..].iter().all(|row| row.entry.is_some() || !row.has_data()) {
            self.note_attached_rows(&clauses[..named]);
        }
        Ok(())
    }

    /// No directive can come between the start and end of a compute construct, so it need not count its rows.
    fn needs_rows(&self, table: &Clause, lifetime: Lifetime) -> Result<bool> {
        if table.action == Action::FirstPrivate {
            return Err(Error::InvalidSection {
                name: table.name,
                fault: "is a pointer table, so it cannot be private",
            });
        }
        Ok(match self.state.table.find(table.range()) {
            Presence::Absent => table.creates() && !self.is_on_device(table)?,
            Presence::Partly(_) => false,
            Presence::Present(_) if table.has(ItemFlag::Implicit) => false,
            Presence::Present(entry) => {
                lifetime != Lifetime::ComputeRegion
                    || !self.state.table.has_attached_rows(entry, table.base, &table.layout)
            }
        })
    }

    fn note_attached_rows(&mut self, named: &[Clause]) {
        for table in named.iter().filter(|clause| clause.layout.rows.is_some() && !clause.has(ItemFlag::Implicit)) {
            if let Some(start) = table.entry {
                self.state.table.note_attached_rows(start, table.base, &table.layout);
            }
        }
    }

    /// Whether a clause names device or managed memory, as inside `host_data`. Such data needs no copy.
    pub(super) fn is_on_device(&self, clause: &Clause) -> Result<bool> {
        Ok(!clause.is_row && self.memory_at(clause.range().start)? == Memory::Device)
    }

    /// Where memory is unified, all of it is as good as the device's.
    pub fn memory_at(&self, address: usize) -> Result<Memory> {
        if crate::openmp::shares_memory() { Ok(Memory::Device) } else { self.device().memory_at(address) }
    }

    fn create_absent(&mut self, clauses: &mut [Clause], lifetime: Lifetime, implicit: bool) -> Result<()> {
        let mut absent = Vec::new();
        for (index, clause) in clauses.iter().enumerate() {
            if clause.has(ItemFlag::Implicit) == implicit && self.needs_entry(clause, lifetime)? {
                absent.push(index);
            }
        }
        absent.sort_by_key(|&index| clauses[index].range().start);
        for group in group(clauses, &absent, lifetime) {
            self.create(clauses, &group)?;
        }
        Ok(())
    }

    fn needs_entry(&self, clause: &Clause, lifetime: Lifetime) -> Result<bool> {
        let table = &self.state.table;
        Ok(clause.creates()
            && clause.has_data()
            && matches!(table.find(clause.range()), Presence::Absent)
            && !(clause.has(ItemFlag::Implicit) && table.with_outside_base(clause.base).is_some())
            && !self.may_use_slot(clause, lifetime)
            && !self.is_on_device(clause)?)
    }

    /// On another queue, the value that a reduction starts from may still be on its way home.
    fn may_use_slot(&self, clause: &Clause, lifetime: Lifetime) -> bool {
        clause.has(ItemFlag::ReductionResult)
            && clause.action == Action::Copy
            && clause.layout.is_contiguous()
            && lifetime == Lifetime::ComputeRegion
            && self.queue == QueueId::SYNC
    }

    fn create(&mut self, clauses: &mut [Clause], Group { range, clauses: members }: &Group) -> Result<()> {
        let first = &clauses[members[0]];
        if let Some(between) = self.state.table.overlapping(range.clone()).next() {
            return Err(Error::InPieces { wanted: first.variable(), present: between.holding() });
        }
        // The first element of a lone array is best at the start of a cache line. Several keep the host's alignment.
        let padding = if first.range() == *range || first.is_row { 0 } else { range.start % MAX_ALIGNMENT };
        let block = self.allocate(first.name, Purpose::CopyOf(range.start), padding..padding + range.len())?;
        let entry = Entry::new(range.clone(), block.address + padding, Some(block), first.name, self.cause.origin);
        self.insert(entry, first.has(ItemFlag::Implicit));
        members.iter().for_each(|&index| clauses[index].is_new = true);
        Ok(())
    }

    pub(super) fn insert(&mut self, entry: Entry, implicit: bool) {
        let detail = Detail::Data { variable: entry.holding().variable, device: entry.device, implicit };
        events::emit(Event::Create, self.accelerator, &self.cause, detail);
        self.state.table.insert(entry);
    }

    /// Sets the clause's device base, and counts its reference.
    fn bind(&mut self, clause: &mut Clause, earlier: &[Clause], lifetime: Lifetime) -> Result<()> {
        match clause.action {
            _ if clause.base == 0 => return Ok(()),
            Action::FirstPrivate => return self.copy_privately(clause),
            Action::DevicePointer => return self.check_device_pointer(clause),
            // The specification has a bare pointer in `enter data` stand for itself, not for its target.
            Action::Lookup if lifetime == Lifetime::Dynamic => return Ok(()),
            _ => {}
        }
        let Some(entry) = self.locate(clause)? else { return self.bind_absent(clause, earlier, lifetime) };
        let (start, is_outside) = (entry.host.start, !entry.host.contains(&clause.base));
        clause.device_base = entry.device_address(clause.base);
        if let Some(label) = entry.label() {
            if is_outside {
                label.shift();
            }
            if clause.copies_in() && !clause.is_new && !clause.has(ItemFlag::Implicit) {
                label.set_idle_copy(Some(self.cause.origin));
            }
        }
        if clause.has(ItemFlag::Implicit) && !clause.is_new && clause.creates() {
            clause.action = Action::Present;
        }
        if clause.has_data() && is_outside {
            self.state.table.remember_base(start, clause.base);
        }
        if (clause.has_data() || clause.action == Action::Lookup)
            && let Some(entry) = self.state.table.get_mut(start)
        {
            *(if lifetime == Lifetime::Dynamic { &mut entry.dynamic } else { &mut entry.structured }) += 1;
            entry.holds_rows |= clause.is_row;
            entry.is_static |= crate::accelerator::starting().is_some();
            clause.entry = Some(start);
        }
        Ok(())
    }

    /// The entry that a clause means, if there is one.
    pub(super) fn locate(&self, clause: &Clause) -> Result<Option<&Entry>> {
        let table = &self.state.table;
        if !clause.has_data() {
            return Ok(table.through_base(clause.base));
        }
        let implicit = clause.has(ItemFlag::Implicit);
        match table.find(clause.range()) {
            Presence::Present(entry) => Ok(Some(entry)),
            Presence::Absent => Ok(table.with_outside_base(clause.base).filter(|_| implicit)),
            Presence::Partly(entry) if table.overlapping(clause.range()).nth(1).is_some() => {
                Err(Error::InPieces { wanted: clause.variable(), present: entry.holding() })
            }
            Presence::Partly(entry) if implicit || clause.action == Action::NoCreate => Ok(Some(entry)),
            Presence::Partly(entry) => {
                Err(Error::PartlyPresent { wanted: clause.variable(), present: entry.holding() })
            }
        }
    }

    fn bind_absent(&mut self, clause: &mut Clause, earlier: &[Clause], lifetime: Lifetime) -> Result<()> {
        if !(clause.has_data() && self.may_use_slot(clause, lifetime)) || self.is_on_device(clause)? {
            return if clause.action == Action::NoCreate { Ok(()) } else { self.tolerate_absence(clause) };
        }
        let has_slot = |other: &&Clause| matches!(other.stand_in, Some(StandIn::ResultSlot(_)));
        if let Some(twin) = earlier.iter().filter(has_slot).find(|other| other.range() == clause.range()) {
            clause.device_base = twin.device_address(clause.base);
            return Ok(());
        }
        self.log_transfer(Direction::Upload, clause.name, clause.layout.bytes());
        let slot = self.pack(&clause.range().into())?;
        clause.place_at(slot.address);
        clause.stand_in = Some(StandIn::ResultSlot(slot));
        Ok(())
    }

    /// Fails unless the clause can do without an entry.
    pub(super) fn tolerate_absence(&self, clause: &Clause) -> Result<()> {
        if clause.has(ItemFlag::IfPresent) {
            Ok(())
        } else if clause.action == Action::Lookup && self.memory_at(clause.base)? == Memory::Pageable {
            Err(Error::TargetNotPresent(clause.variable()))
        } else if clause.has_data() && !self.is_on_device(clause)? {
            Err(Error::NotPresent(clause.variable()))
        } else {
            Ok(())
        }
    }

    /// A pointer may be shifted off its data, so the section's start counts too.
    fn check_device_pointer(&self, clause: &Clause) -> Result<()> {
        for address in [clause.base, clause.range().start, clause.base - 1] {
            if self.memory_at(address)? != Memory::Pageable {
                return Ok(());
            }
        }
        if host_memory::is_reserved(clause.base) {
            return Ok(());
        }
        Err(Error::HostAddress { name: clause.name, address: clause.base })
    }

    /// Also for devices that share the host's memory.
    pub fn copy_privately(&mut self, clause: &mut Clause) -> Result<()> {
        if !clause.has_data() {
            return Ok(());
        }
        let (name, range) = (clause.name, clause.range());
        let copy = self.allocate(name, Purpose::Private, 0..range.len())?;
        let device = copy.address;
        clause.place_at(device);
        clause.stand_in = Some(StandIn::PrivateCopy(copy));
        self.transfer(Transfer { name, direction: Direction::Upload, area: range.into(), device, implicit: false })
    }

    fn fill_new(&mut self, clauses: &[Clause]) -> Result<()> {
        for clause in clauses.iter().filter(|clause| clause.is_new && clause.has(ItemFlag::Zero)) {
            let range = clause.range();
            self.enqueue(Command::Zero { address: clause.device_address(range.start), bytes: range.len() })?;
        }
        let is_filled = |clause: &&Clause| (clause.is_new || clause.has(ItemFlag::Always)) && clause.copies_in();
        self.move_sections(Direction::Upload, clauses.iter().filter(is_filled))
    }
}

/// Joins clauses that overlap, and rows that touch. A kernel has one address for an array, so in a compute construct
/// its sections are joined across the gaps too. `absent` is in order of address.
fn group(clauses: &[Clause], absent: &[usize], lifetime: Lifetime) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for &index in absent {
        let (clause, range) = (&clauses[index], clauses[index].range());
        let joins = |group: &&mut Group| {
            let first = &clauses[group.clauses[0]];
            range.start < group.range.end
                || (range.start == group.range.end && clause.is_row && first.is_row)
                || (clause.base == first.base && lifetime == Lifetime::ComputeRegion)
        };
        if let Some(group) = groups.last_mut().filter(joins) {
            group.range.end = group.range.end.max(range.end);
            group.clauses.push(index);
        } else {
            groups.push(Group { range, clauses: vec![index] });
        }
    }
    groups
}
