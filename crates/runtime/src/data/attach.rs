//! Pointers inside present data. The table holds each attached value, and every upload applies it, so to change a
//! pointer on the device is to upload its holder.

use std::ops::Range;

use gangway_abi::{Action, ItemFlag};

use super::Clause;
use super::table::Presence;
use super::update::Batch;
use crate::error::Result;
use crate::work::{Direction, Transfer, Work};

impl Work<'_> {
    pub(super) fn attach(&mut self, clauses: &mut [Clause]) -> Result<()> {
        let mut batch = Batch::default();
        for clause in clauses {
            let Some(holder) = clause.holder.clone() else { continue };
            // Every row is written, even an absent one, since nothing else fills a pointer table.
            let has_target = clause.device_base != clause.base || clause.base == 0 || clause.is_row;
            let is_private =
                matches!(clause.action, Action::FirstPrivate | Action::DevicePointer) || clause.stand_in.is_some();
            if let Some((entry, upload)) = self.upload_of(clause, holder.clone()).filter(|_| has_target && !is_private)
            {
                clause.is_attached = true;
                if self.state.table.attach(holder, clause.device_base, clause.is_row) {
                    batch.add(self, entry, upload)?;
                }
            }
        }
        batch.finish(self)
    }

    pub(super) fn detach(&mut self, clauses: &[Clause]) -> Result<()> {
        let mut batch = Batch::default();
        for clause in clauses.iter().filter(|clause| clause.is_attached) {
            let Some(holder) = clause.holder.clone() else { continue };
            if let Some((entry, upload)) = self.upload_of(clause, holder.clone())
                && self.state.table.detach(holder.start, clause.has(ItemFlag::Finalize))
            {
                batch.add(self, entry, upload)?;
            }
        }
        batch.finish(self)
    }

    /// The entry that contains a holder, and the transfer that refreshes it. None if it is absent, or about to be.
    fn upload_of(&self, clause: &Clause, holder: Range<usize>) -> Option<(usize, Transfer)> {
        let Presence::Present(entry) = self.state.table.find(holder.clone()) else { return None };
        let (direction, device) = (Direction::Upload, entry.device_address(holder.start));
        let upload = Transfer { name: clause.name, direction, area: holder.into(), device, implicit: true };
        (!entry.is_unused()).then_some((entry.host.start, upload))
    }
}
