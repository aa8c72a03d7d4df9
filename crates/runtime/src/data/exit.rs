//! The end of a data lifetime. All counts drop first, so that whichever clause asks for a copy gets it.

use gangway_abi::{Action, ItemFlag};

use super::Clause;
use super::clause::{StandIn, add_rows};
use super::table::Presence;
use crate::error::{Error, Result};
use crate::events::{self, Detail, Event};
use crate::layout::Layout;
use crate::work::{Direction, Work};

impl Work<'_> {
    /// Ends what [`Self::enter`] began for a data or compute construct.
    pub fn exit_region(&mut self, clauses: &mut [Clause]) -> Result<()> {
        for clause in clauses.iter_mut() {
            // A shutdown may have ended the lifetime already.
            match clause.entry.and_then(|start| self.state.table.get_mut(start)).filter(|entry| entry.structured > 0) {
                Some(entry) => entry.structured -= 1,
                None => clause.entry = None,
            }
            match clause.stand_in.take() {
                Some(StandIn::PrivateCopy(copy)) => self.release(clause.name, copy)?,
                Some(StandIn::ResultSlot(slot)) => {
                    self.log_transfer(Direction::Download, clause.name, clause.layout.bytes());
                    self.deliver_later(clause.range().into(), slot)?;
                }
                None => {}
            }
        }
        self.end_unused(clauses)
    }

    /// `exit data`.
    pub fn exit(&mut self, clauses: &mut Vec<Clause>) -> Result<()> {
        add_rows(clauses, |table| {
            Ok::<_, Error>(matches!(self.state.table.find(table.range()), Presence::Present(_)))
        })?;
        for clause in clauses.iter_mut() {
            clause.is_attached = clause.action != Action::Lookup;
            if clause.has_data() {
                self.drop_dynamic_reference(clause)?;
            }
        }
        self.end_unused(clauses)
    }

    fn drop_dynamic_reference(&mut self, clause: &mut Clause) -> Result<()> {
        let start = self.locate(clause)?.map(|entry| entry.host.start);
        let Some(entry) = start.and_then(|start| self.state.table.get_mut(start)) else { return Ok(()) };
        clause.is_attached = entry.dynamic > 0;
        if clause.has(ItemFlag::OneCount) && !entry.is_static && (clause.has(ItemFlag::Finalize) || entry.dynamic == 0)
        {
            entry.structured = if clause.has(ItemFlag::Finalize) { 0 } else { entry.structured.saturating_sub(1) };
        }
        let left = if clause.has(ItemFlag::Finalize) { 0 } else { entry.dynamic.saturating_sub(1) };
        // Only `acc_unmap_data` ends what `acc_map_data` began.
        entry.dynamic = left.max(entry.block.is_none().into());
        clause.entry = start;
        // Rows that were joined into one entry may leave one at a time. The last takes them all home.
        if entry.holds_rows && !clause.is_row && clause.layout.rows.is_none() {
            (clause.base, clause.layout) = (entry.host.start, Layout::contiguous(entry.host.len()));
        }
        clause.device_base = entry.device_address(clause.base);
        Ok(())
    }

    fn end_unused(&mut self, clauses: &mut [Clause]) -> Result<()> {
        let is_kept = |start| self.state.table.get(start).is_some_and(|entry| !entry.is_unused());
        let is_sent =
            |clause: &&Clause| clause.has(ItemFlag::Always) && clause.copies_out() && clause.entry.is_some_and(is_kept);
        let sent: Vec<&Clause> = clauses.iter().filter(is_sent).collect();
        self.move_sections(Direction::Download, sent.into_iter())?;
        for clause in clauses.iter_mut() {
            clause.entry =
                clause.entry.filter(|&start| self.state.table.get(start).is_some_and(|entry| entry.is_unused()));
        }
        self.move_sections(
            Direction::Download,
            clauses.iter().filter(|clause| clause.entry.is_some() && clause.copies_out()),
        )?;
        self.detach(clauses)?;
        for clause in clauses.iter() {
            if let Some(start) = clause.entry {
                self.delete(start, clause.has(ItemFlag::Implicit))?;
            }
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, start: usize, implicit: bool) -> Result<()> {
        let Some(entry) = self.state.table.remove(start) else { return Ok(()) };
        self.state.fingerprints.forget(start);
        let detail = Detail::Data { variable: entry.holding().variable, device: entry.device, implicit };
        events::emit(Event::Delete, self.accelerator, &self.cause, detail);
        entry.block.map_or(Ok(()), |block| self.release(entry.name, block))
    }

    pub fn delete_everything(&mut self) -> Result<()> {
        let starts: Vec<_> = self.state.table.entries().map(|entry| entry.host.start).collect();
        starts.into_iter().try_for_each(|start| self.delete(start, true))
    }
}
