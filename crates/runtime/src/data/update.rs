//! What changes no count: moving present data, finding its address, and mapping the program's own device memory.

use std::ops::Range;

use gangway_abi::{Action, ItemFlag};

use super::Clause;
use super::clause::add_rows;
use super::table::{Entry, Presence};
use crate::error::{Error, Result};
use crate::heap;
use crate::program::Text;
use crate::work::{Direction, Transfer, Work};

/// One contiguous transfer beats a strided one unless it moves more than this many times the bytes.
const MAX_GAP_RATIO: usize = 8;

/// Joins transfers that continue each other within one entry, such as the rows of a pointer table.
#[derive(Default)]
pub(super) struct Batch(Option<(usize, Transfer)>);

impl Batch {
    pub fn add(&mut self, work: &mut Work, entry: usize, next: Transfer) -> Result<()> {
        if let Some((held_entry, Transfer { area, .. })) = &mut self.0
            && *held_entry == entry
            && (area.rows, next.area.rows) == (1, 1)
            && (area.start..=area.start + area.width).contains(&next.area.start)
        {
            *area = (area.start..area.hull().end.max(next.area.hull().end)).into();
            return Ok(());
        }
        Self(self.0.replace((entry, next))).finish(work)
    }

    pub fn finish(self, work: &mut Work) -> Result<()> {
        self.0.map_or(Ok(()), |(_, transfer)| work.transfer(transfer))
    }
}

impl Work<'_> {
    /// `update`. Clauses take effect in their order.
    pub fn update(&mut self, clauses: Vec<Clause>) -> Result<()> {
        for clause in clauses {
            let direction = if clause.action == Action::UpdateHost { Direction::Download } else { Direction::Upload };
            let mut parts = vec![clause];
            add_rows(&mut parts, |table| self.is_on_device(table).map(|on_device| !on_device))?;
            parts.retain(|part| part.has_data() && part.layout.rows.is_none());
            self.find_device_bases(&mut parts)?;
            self.move_sections(direction, parts.iter())?;
        }
        Ok(())
    }

    /// `host_data`.
    pub fn use_device(&self, clauses: &mut [Clause]) -> Result<()> {
        self.find_device_bases(clauses)?;
        clauses.iter().filter_map(|clause| self.state.table.get(clause.entry?)).for_each(Entry::expose);
        // The addresses are about to go to a library, which runs on the thread's current GPU.
        self.device().select()
    }

    fn find_device_bases(&self, clauses: &mut [Clause]) -> Result<()> {
        for clause in clauses.iter_mut().filter(|clause| clause.base != 0) {
            match self.locate(clause)? {
                Some(entry) => {
                    (clause.device_base, clause.entry) = (entry.device_address(clause.base), Some(entry.host.start))
                }
                None => self.tolerate_absence(clause)?,
            }
        }
        Ok(())
    }

    /// Clauses with no entry are skipped.
    pub(super) fn move_sections<'c>(
        &mut self,
        direction: Direction,
        clauses: impl Iterator<Item = &'c Clause>,
    ) -> Result<()> {
        let mut batch = Batch::default();
        for clause in clauses {
            let Some(entry) = clause.entry else { continue };
            let (name, implicit) = (clause.name, clause.has(ItemFlag::Implicit));
            let mut add = |area: crate::layout::Area| {
                batch.add(
                    self,
                    entry,
                    Transfer { name, direction, area, device: clause.device_address(area.start), implicit },
                )
            };
            // The gaps of a new entry hold nothing yet, so they may be written.
            let is_dense = clause.range().len() / MAX_GAP_RATIO <= clause.layout.bytes();
            if clause.is_new && direction == Direction::Upload && is_dense {
                add(clause.range().into())?;
            } else {
                clause.layout.areas(clause.base).try_for_each(add)?;
            }
        }
        batch.finish(self)
    }

    pub fn is_present(&self, range: Range<usize>) -> bool {
        let is_managed = || heap::managed_at(range.start).is_some_and(|managed| range.end <= managed.end);
        matches!(self.state.table.find(range.clone()), Presence::Present(_)) || is_managed()
    }

    /// `acc_deviceptr`. A base that lies outside its data counts too.
    pub fn device_address(&self, host: usize) -> Option<usize> {
        let table = &self.state.table;
        let Some(entry) = table.containing(host).or_else(|| table.with_outside_base(host)) else {
            return heap::managed_at(host).map(|_| host);
        };
        entry.expose();
        Some(entry.device_address(host))
    }

    /// `acc_map_data`.
    pub fn map(&mut self, name: Text, host: Range<usize>, device: usize) -> Result<()> {
        if let Some(present) = self.state.table.overlapping(host.clone()).next() {
            return Err(Error::AlreadyPresent(present.holding()));
        }
        let mut entry = Entry::new(host, device, None, name, self.cause.origin);
        entry.dynamic = 1;
        self.insert(entry, false);
        Ok(())
    }

    /// `acc_unmap_data`.
    pub fn unmap(&mut self, host: usize) -> Result<()> {
        let entry = self.state.table.get(host).filter(|entry| entry.block.is_none());
        let entry = entry.ok_or_else(|| Error::InvalidArgument(format!("{host:#x} was not mapped by acc_map_data")))?;
        if entry.structured > 0 {
            return Err(Error::StillInUse(entry.holding()));
        }
        self.delete(host, false)
    }
}
