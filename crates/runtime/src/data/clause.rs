//! One variable of a directive, and what has been done for it.

use std::ops::Range;

use gangway_abi::{Action, ItemFlag};

use crate::error::Variable;
use crate::host_memory;
use crate::layout::Layout;
use crate::program::Text;
use crate::work::Block;

pub struct Clause {
    pub name: Text,
    pub action: Action,
    /// `ItemFlag` bits.
    pub flags: u32,
    pub base: usize,
    pub layout: Layout,
    /// The pointer or descriptor that holds `base`.
    pub holder: Option<Range<usize>>,
    /// What stands for `base` on the device. It is `base` if nothing does.
    pub device_base: usize,
    /// It is one row of a pointer table, which the runtime added.
    pub(super) is_row: bool,
    /// The start of the entry that holds it.
    pub entry: Option<usize>,
    /// This directive created that entry.
    pub(super) is_new: bool,
    pub(super) is_attached: bool,
    pub(super) stand_in: Option<StandIn>,
}

/// Memory for one compute construct, outside the present table.
pub(super) enum StandIn {
    PrivateCopy(Block),
    /// Pinned memory, in which a kernel leaves a reduction's result.
    ResultSlot(Block),
}

impl Clause {
    pub fn new(name: Text, action: Action, flags: u32, base: usize, layout: Layout) -> Self {
        Self {
            name,
            action,
            flags,
            base,
            layout,
            holder: None,
            device_base: base,
            is_row: false,
            entry: None,
            is_new: false,
            is_attached: false,
            stand_in: None,
        }
    }

    pub fn has(&self, flag: ItemFlag) -> bool {
        self.flags & flag as u32 != 0
    }

    /// Whether its section names host memory.
    pub fn has_data(&self) -> bool {
        let is_pointer =
            matches!(self.action, Action::DevicePointer | Action::Attach | Action::Detach | Action::Lookup);
        self.base != 0 && !is_pointer && !self.layout.is_empty()
    }

    /// Whether kernels may reach the host's own memory through it: a result's slot, or managed or pinned memory.
    pub fn may_share_memory(&self) -> bool {
        let is_pointer = matches!(self.action, Action::DevicePointer | Action::Lookup) && self.base != 0;
        self.entry.is_none() && (is_pointer || self.has_data() && self.action != Action::NoCreate)
    }

    pub(super) fn creates(&self) -> bool {
        matches!(self.action, Action::Copy | Action::CopyIn | Action::CopyOut | Action::Create)
    }

    pub(super) fn copies_in(&self) -> bool {
        matches!(self.action, Action::Copy | Action::CopyIn) && self.layout.rows.is_none()
    }

    /// A pointer table itself never moves: attaching its rows fills the device's copy.
    pub(super) fn copies_out(&self) -> bool {
        matches!(self.action, Action::Copy | Action::CopyOut) && self.layout.rows.is_none()
    }

    pub fn range(&self) -> Range<usize> {
        self.layout.hull(self.base)
    }

    pub(super) fn variable(&self) -> Variable {
        let range = if self.has_data() { self.range() } else { self.base..self.base };
        Variable { name: self.name, address: range.start, bytes: range.len() }
    }

    pub fn device_address(&self, host: usize) -> usize {
        host.wrapping_sub(self.base).wrapping_add(self.device_base)
    }

    /// Puts the start of its section at a device address.
    pub(super) fn place_at(&mut self, device: usize) {
        self.device_base = device.wrapping_add(self.base).wrapping_sub(self.range().start);
    }

    /// If it is a pointer table, a clause for each row.
    fn rows(&self) -> Vec<Self> {
        let Some(layout) = &self.layout.rows else { return Vec::new() };
        let pointers = self.layout.areas(self.base).flat_map(|area| area.runs());
        let row = |pointer: usize| Self {
            holder: Some(pointer..pointer + size_of::<usize>()),
            is_row: true,
            ..Self::new(self.name, self.action, self.flags, host_memory::read_pointer(pointer), (**layout).clone())
        };
        pointers.flat_map(|run| run.step_by(size_of::<usize>())).map(row).collect()
    }
}

/// Adds a clause for each row of the pointer tables that are `wanted`, to any depth, after all the others.
pub(super) fn add_rows<E>(
    clauses: &mut Vec<Clause>,
    mut wanted: impl FnMut(&Clause) -> Result<bool, E>,
) -> Result<(), E> {
    let mut index = 0;
    while let Some(clause) = clauses.get(index) {
        if clause.layout.rows.is_some() && clause.has_data() && wanted(clause)? {
            let mut rows = clause.rows();
            clauses.append(&mut rows);
        }
        index += 1;
    }
    Ok(())
}
