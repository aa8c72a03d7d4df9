//! The present table: which host ranges have a device copy, and which pointers in them are attached.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::device::Label;
use crate::error::{Holding, Variable};
use crate::layout::Layout;
use crate::program::{Origin, Text};
use crate::work::Block;

pub struct Entry {
    pub host: Range<usize>,
    pub device: usize,
    /// `None` if the program supplied the memory, with `acc_map_data`.
    pub block: Option<Block>,
    pub structured: usize,
    pub dynamic: usize,
    pub name: Text,
    origin: Origin,
    /// It lasts as long as the program.
    pub is_declared: bool,
    /// A pointer table has pointed into it.
    pub holds_rows: bool,
    /// A directive outside procedures declares it.
    pub is_static: bool,
    /// The bases through which it was named that lie outside it.
    outside_bases: Vec<usize>,
    attached_rows: Option<Box<AttachedRows>>,
}

/// A pointer table whose rows were all present and attached, and still are unless rows have been lost since.
struct AttachedRows {
    base: usize,
    layout: Layout,
    row_losses: u64,
}

impl Entry {
    pub fn new(host: Range<usize>, device: usize, block: Option<Block>, name: Text, origin: Origin) -> Self {
        let (outside_bases, attached_rows) = (Vec::new(), None);
        Self {
            host,
            device,
            block,
            structured: 0,
            dynamic: 0,
            name,
            origin,
            is_declared: crate::accelerator::starting().is_some(),
            holds_rows: false,
            is_static: false,
            outside_bases,
            attached_rows,
        }
    }

    /// Also for addresses outside it, as an array's base may be.
    pub fn device_address(&self, host: usize) -> usize {
        host.wrapping_sub(self.host.start).wrapping_add(self.device)
    }

    pub fn label(&self) -> Option<&Label> {
        self.block.as_ref()?.label.as_deref()
    }

    /// Notes that the program has been given its device address.
    pub fn expose(&self) {
        self.label().inspect(|label| label.expose());
    }

    pub fn is_unused(&self) -> bool {
        self.structured == 0 && self.dynamic == 0
    }

    pub fn holding(&self) -> Holding {
        let variable = Variable { name: self.name, address: self.host.start, bytes: self.host.len() };
        Holding { variable, origin: self.origin }
    }
}

pub enum Presence<'a> {
    Absent,
    Present(&'a Entry),
    /// With the last entry that it overlaps.
    Partly(&'a Entry),
}

struct Attachment {
    /// Of the pointer, or of the descriptor that starts with it.
    bytes: usize,
    device_value: usize,
    count: usize,
    is_row: bool,
}

#[derive(Default)]
pub struct Table {
    /// By host start. They never overlap.
    entries: BTreeMap<usize, Entry>,
    /// Pairs of a device start and a host start.
    by_device: BTreeSet<(usize, usize)>,
    /// Pairs of an outside base and a host start.
    by_base: BTreeSet<(usize, usize)>,
    /// By the host address of the pointer.
    attachments: BTreeMap<usize, Attachment>,
    /// Counts the times that a row of a pointer table was detached or deleted.
    row_losses: u64,
}

impl Table {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn get(&self, start: usize) -> Option<&Entry> {
        self.entries.get(&start)
    }

    pub fn get_mut(&mut self, start: usize) -> Option<&mut Entry> {
        self.entries.get_mut(&start)
    }

    /// Last first.
    pub fn overlapping(&self, range: Range<usize>) -> impl Iterator<Item = &Entry> {
        self.entries
            .range(..range.end)
            .rev()
            .map(|(_, entry)| entry)
            .take_while(move |entry| entry.host.end > range.start)
    }

    /// The range is not empty.
    pub fn find(&self, range: Range<usize>) -> Presence<'_> {
        match self.overlapping(range.clone()).next() {
            None => Presence::Absent,
            Some(entry) if entry.host.start <= range.start && range.end <= entry.host.end => Presence::Present(entry),
            Some(entry) => Presence::Partly(entry),
        }
    }

    pub fn containing(&self, address: usize) -> Option<&Entry> {
        self.overlapping(address..address.saturating_add(1)).next()
    }

    /// The data that a bare pointer stands for. After `copy(p[10:n])`, `p` may lie in a neighbour, so being the base
    /// of one entry counts for more than being inside another.
    pub fn through_base(&self, base: usize) -> Option<&Entry> {
        let inside = self.containing(base);
        inside.filter(|entry| entry.host.start == base).or_else(|| self.with_outside_base(base)).or(inside)
    }

    pub fn with_outside_base(&self, base: usize) -> Option<&Entry> {
        self.by_base.range((base, 0)..=(base, usize::MAX)).next().map(|(_, start)| &self.entries[start])
    }

    pub fn remember_base(&mut self, start: usize, base: usize) {
        if let Some(entry) = self.entries.get_mut(&start)
            && !entry.host.contains(&base)
            && self.by_base.insert((base, start))
        {
            entry.outside_bases.push(base);
        }
    }

    pub fn host_address(&self, device: usize) -> Option<usize> {
        let &(device_start, start) = self.by_device.range(..=(device, usize::MAX)).next_back()?;
        (device - device_start < self.entries[&start].host.len()).then(|| start + (device - device_start))
    }

    /// Its range is absent.
    pub fn insert(&mut self, entry: Entry) {
        self.by_device.insert((entry.device, entry.host.start));
        self.entries.insert(entry.host.start, entry);
    }

    /// The pointers in it are detached too.
    pub fn remove(&mut self, start: usize) -> Option<Entry> {
        let entry = self.entries.remove(&start)?;
        self.by_device.remove(&(entry.device, start));
        entry.outside_bases.iter().for_each(|&base| _ = self.by_base.remove(&(base, start)));
        self.attachments.extract_if(entry.host.clone(), |_, _| true).for_each(drop);
        self.row_losses += u64::from(entry.holds_rows);
        Some(entry)
    }

    /// Each attached holder that overlaps the range, in rising order, with its value on the device.
    pub fn attachments(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
        let straddling = self.attachments.range(..range.start).next_back();
        let found = straddling.into_iter().chain(self.attachments.range(range.clone()));
        let holders = found.map(|(&start, attachment)| (start..start + attachment.bytes, attachment.device_value));
        holders.filter(move |(holder, _)| holder.end > range.start)
    }

    /// Gives whether the device's copy of the holder must change.
    pub fn attach(&mut self, holder: Range<usize>, device_value: usize, is_row: bool) -> bool {
        if let Some(attachment) = self.attachments.get_mut(&holder.start)
            && attachment.device_value == device_value
        {
            attachment.count += 1;
            attachment.is_row |= is_row;
            return false;
        }
        let old =
            self.attachments.insert(holder.start, Attachment { bytes: holder.len(), device_value, count: 1, is_row });
        self.row_losses += u64::from(old.is_some_and(|old| old.is_row));
        true
    }

    /// Gives whether the device's copy of the holder must change.
    pub fn detach(&mut self, holder: usize, at_once: bool) -> bool {
        let Some(attachment) = self.attachments.get_mut(&holder) else { return false };
        attachment.count = if at_once { 0 } else { attachment.count - 1 };
        if attachment.count > 0 {
            return false;
        }
        self.row_losses += u64::from(attachment.is_row);
        self.attachments.remove(&holder);
        true
    }

    /// Notes that every row of a pointer table is attached, so that a launch need not walk them.
    pub fn note_attached_rows(&mut self, start: usize, base: usize, layout: &Layout) {
        if let Some(entry) = self.entries.get_mut(&start) {
            entry.attached_rows =
                Some(Box::new(AttachedRows { base, layout: layout.clone(), row_losses: self.row_losses }));
        }
    }

    pub fn has_attached_rows(&self, entry: &Entry, base: usize, layout: &Layout) -> bool {
        let valid = entry.attached_rows.as_ref().filter(|rows| rows.row_losses == self.row_losses);
        valid.is_some_and(|rows| rows.base == base && rows.layout.covers(layout))
    }
}
