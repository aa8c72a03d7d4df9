//! `-gpu=check` on a real GPU: a hash of each array on the host, as it was when it last moved, shows that the host has
//! changed it. The emulator knows which elements a kernel reads, and needs none of this.

use std::collections::BTreeMap;
use std::ops::Range;

use gangway_abi::{Action, ModuleFlag};

use super::Clause;
use crate::device::Kind;
use crate::findings::Finding;
use crate::work::{Direction, Mark, Work};
use crate::{host_memory, program};

#[derive(Default)]
pub struct Fingerprints {
    /// By the entry's start.
    known: BTreeMap<usize, u64>,
    /// Entries whose download is on its way.
    arriving: Vec<(Mark, Range<usize>)>,
}

impl Fingerprints {
    #[inline]
    pub fn settle(&mut self, has_reached: impl Fn(Mark) -> bool) {
        for (_, host) in self.arriving.extract_if(.., |(mark, _)| has_reached(*mark)) {
            self.known.extend(fingerprint(&host).map(|hash| (host.start, hash)));
        }
    }

    pub fn forget(&mut self, start: usize) {
        self.known.remove(&start);
        self.arriving.retain(|(_, host)| host.start != start);
    }
}

fn fingerprint(host: &Range<usize>) -> Option<u64> {
    host_memory::is_mapped(host.start, host.len()).then(|| host_memory::hash(host.clone()))
}

impl Work<'_> {
    fn takes_fingerprints(&self) -> bool {
        program::has_flag(ModuleFlag::Check) && self.accelerator.kind == Kind::Nvidia && Finding::Stale.is_wanted()
    }

    /// Follows a transfer of the host's data at this address.
    pub fn note_transfer(&mut self, direction: Direction, address: usize) {
        let entry = self.takes_fingerprints().then(|| self.state.table.containing(address)).flatten();
        let Some(host) = entry.map(|entry| entry.host.clone()) else { return };
        let state = &mut *self.state;
        let is_arriving = state.fingerprints.arriving.iter().any(|(_, other)| *other == host);
        state.fingerprints.forget(host.start);
        if direction == Direction::Download || is_arriving {
            state.fingerprints.arriving.push((state.queues.mark(self.queue), host));
        } else {
            state.fingerprints.known.extend(fingerprint(&host).map(|hash| (host.start, hash)));
        }
    }

    /// Warns of a compute construct's data that the host has changed.
    pub fn check_fingerprints(&self, clauses: &[Clause]) {
        if !self.takes_fingerprints() {
            return;
        }
        let is_input = |clause: &&Clause| {
            !clause.is_new && !clause.is_row && !matches!(clause.action, Action::Create | Action::CopyOut)
        };
        for entry in clauses.iter().filter(is_input).filter_map(|clause| self.state.table.get(clause.entry?)) {
            let Some(&known) = self.state.fingerprints.known.get(&entry.host.start) else { continue };
            if fingerprint(&entry.host).is_some_and(|hash| hash != known) {
                let (name, origin) = (entry.name, entry.holding().origin);
                let message = format!(
                    "the host has changed `{name}` since it last moved, and this construct uses the device's copy\n  \
                     note: that copy is from {origin}\n  help: if the construct reads those values, add \
                     `update device({name})` after the host's change"
                );
                Finding::Stale.report(self.cause.origin, name, message);
            }
        }
    }
}
