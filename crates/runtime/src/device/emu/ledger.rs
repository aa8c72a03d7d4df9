//! What the emulated devices' memory holds and who has touched it, for finding a program's mistakes.

mod commands;
mod history;
mod kernel;
mod messages;
mod order;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use self::history::{History, Time};
pub use self::kernel::{Access, Thread, Watch};
pub use self::messages::report_never_awaited;
use self::order::Clock;
pub use self::order::{Awaited, Run, Standing, Ticket, WARP};
use crate::device::{Label, Purpose};
use crate::findings::Finding;
use crate::program::{Origin, Site, Text};
use crate::{host_memory, lock};

/// One for all devices, since a copy may join two. So one task runs at a time.
pub fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(|| Mutex::new(Ledger::new()));
    lock(&LEDGER)
}

pub struct Ledger {
    arrays: Vec<Array>,
    /// The index of each array, by the start of its block. Blocks never overlap.
    by_block: BTreeMap<usize, usize>,
    vacant: Vec<usize>,
    /// By `Access::number`.
    places: Vec<Place>,
    /// Each array and kernel whose race was reported.
    races: BTreeSet<String>,
    pub clock: Clock,
}

/// A place in a kernel that touches memory.
struct Place {
    site: Site,
    name: Text,
    /// The array that it touched last.
    array: usize,
    /// A bit for each `Finding` that it has earned. Formatting a message for each element would be slow.
    reported: u32,
}

struct Array {
    label: Arc<Label>,
    /// The label's range, or nothing if the slot is vacant.
    range: Range<usize>,
    history: History,
    deletion: Option<(Origin, Time)>,
    /// The place of a kernel's write, and whether anything has used such a result.
    written_at: Option<usize>,
    is_result_used: bool,
    /// The task in which the host's copy was last found to be there, and whether it was.
    host_probe: (Time, bool),
}

impl Array {
    fn new(label: Arc<Label>) -> Self {
        let (range, history) = (label.range.clone(), History::new(label.range.len()));
        Self { label, range, history, deletion: None, written_at: None, is_result_used: false, host_probe: (0, false) }
    }

    #[inline]
    fn holds(&self, bytes: &Range<usize>) -> bool {
        self.range.start <= bytes.start && bytes.end <= self.range.end
    }

    /// The start of the host's copy. A program may free that before it deletes the device's.
    #[inline]
    fn host_copy(&mut self, task: Time) -> Option<usize> {
        let Purpose::CopyOf(host) = self.label.purpose else { return None };
        if self.host_probe.0 != task {
            self.host_probe = (task, host_memory::is_mapped(host, self.range.len()));
        }
        self.host_probe.1.then_some(host)
    }
}

impl Ledger {
    fn new() -> Self {
        let unknown = Place::new(Site { file: c"?".into(), line: 0 }, c"".into());
        let (arrays, by_block, vacant, races, clock) = Default::default();
        Self { arrays, by_block, vacant, places: vec![unknown], races, clock }
    }

    /// A block has a new owner.
    pub fn claim(&mut self, block: Range<usize>, label: Arc<Label>) {
        self.forget(block.clone());
        let (index, array) = (self.vacant.pop().unwrap_or(self.arrays.len()), Array::new(label));
        match self.arrays.get_mut(index) {
            Some(slot) => *slot = array,
            None => self.arrays.push(array),
        }
        self.by_block.insert(block.start, index);
    }

    /// The blocks that start in this memory are no more.
    pub fn forget(&mut self, memory: Range<usize>) {
        for (_, index) in self.by_block.extract_if(memory, |_, _| true) {
            let array = &mut self.arrays[index];
            (array.range, array.history) = (0..0, History::new(0));
            self.vacant.push(index);
        }
    }

    /// The array stays known until its block is used again, so that a pointer that still leads there is explained.
    pub fn release(&mut self, label: &Arc<Label>, standing: &Standing) {
        let found = self.at_or_before(label.range.start).map(|index| &mut self.arrays[index]);
        let Some(array) = found.filter(|array| Arc::ptr_eq(&array.label, label)) else { return };
        let origin = standing.ticket.origin;
        (array.deletion, array.history) = (Some((origin, self.clock.now())), History::new(array.range.len()));
        let is_a_loss = matches!(label.purpose, Purpose::CopyOf(_)) && !label.is_exposed() && !standing.has_rivals;
        if let Some(place) = array.written_at.filter(|_| is_a_loss && !array.is_result_used) {
            Finding::Discarded.report(origin, label.name, messages::discarded(label, self.places[place].site));
        }
    }

    fn at_or_before(&self, address: usize) -> Option<usize> {
        self.by_block.range(..=address).next_back().map(|(_, &index)| index)
    }

    pub fn add_place(&mut self, site: Site, name: Text) -> usize {
        self.places.push(Place::new(site, name));
        self.places.len() - 1
    }
}

impl Place {
    fn new(site: Site, name: Text) -> Self {
        Self { site, name, array: usize::MAX, reported: 0 }
    }

    /// Gives whether this is the first time.
    fn earns(&mut self, finding: Finding) -> bool {
        let before = self.reported;
        self.reported |= 1 << finding as u32;
        self.reported != before
    }
}
