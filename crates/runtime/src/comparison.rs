//! `-gpu=autocompare`. A region runs first on the CPU, on a snapshot of the device's data, and then on the GPU. The
//! program goes on with the GPU's results, so each difference belongs to the region that reports it.

mod difference;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gangway_abi::{Action, Element};

pub use self::difference::Elements;
use self::snapshot::{Buffer, Snapshot};
use crate::data::{Clause, Entry};
use crate::device::Memory;
use crate::error::Result;
use crate::findings::warn_once;
use crate::program::Text;
use crate::work::Work;
use crate::{heap, host_memory};

pub struct Comparison {
    /// What stands for each item's base in the snapshot.
    pub bases: Vec<usize>,
    snapshot: Snapshot,
    variables: Vec<Variable>,
    /// The pointers in the data: each one's device address and value, and an address within its target.
    pointers: Vec<(usize, usize, usize)>,
    scratch: Vec<(Option<u32>, Buffer)>,
}

/// Device memory to compare.
struct Variable {
    name: Text,
    base: usize,
    range: Range<usize>,
    elements: Elements,
}

impl Comparison {
    /// `None`, with a warning, if the region uses memory whose extent is not known.
    pub fn start(
        work: &mut Work,
        clauses: &[Clause],
        elements: impl Iterator<Item = Elements>,
    ) -> Result<Option<Self>> {
        let (mut variables, mut extents, mut holders) = (Vec::new(), Vec::new(), Vec::new());
        for (clause, elements) in clauses.iter().zip(elements) {
            let section = clause
                .has_data()
                .then(|| clause.device_address(clause.range().start))
                .map(|start| start..start + clause.range().len());
            let entry = entry_of(work, clause);
            let extent = match (entry, &section) {
                (Some(entry), _) => Some(device_range(entry)),
                _ if clause.base == 0 => None,
                (None, Some(section)) => is_reachable(work, section.start)?.then(|| section.clone()),
                (None, None) => match data_at(work, clause.base).map(|(_, extent)| extent) {
                    None if is_reachable(work, clause.base)? => {
                        let message = format!(
                            "this construct is not compared with the CPU: the extent of `{}` is not known",
                            clause.name
                        );
                        warn_once(work.cause.origin, "compare", message);
                        return Ok(None);
                    }
                    extent => extent,
                },
            };
            let has_rows = clause.layout.rows.is_some();
            if let Some(extent) = extent.clone() {
                let targets = if has_rows { elements.of_rows() } else { Elements::UNKNOWN };
                holders.push(Holder { extent, is_searched: has_rows || elements.kind == Element::Mixed, targets });
            }
            if let Some(extent) = extent.as_ref().filter(|_| clause.action != Action::FirstPrivate && !has_rows) {
                let range = section.map_or(extent.clone(), |it| it.start.max(extent.start)..it.end.min(extent.end));
                variables.push(Variable { name: clause.name, base: clause.device_base, range, elements });
            }
            extents.push(extent);
        }
        let named = variables.len();
        let pointers = follow_pointers(work, holders, &mut variables)?;
        let reached = variables[named..].iter().map(|variable| &variable.range);
        let mut snapshot = Snapshot::take(work, extents.iter().flatten().chain(reached).cloned().collect())?;
        for &(holder, value, target) in &pointers {
            snapshot.set_word(holder, snapshot.address(target, value));
        }
        let base = |(clause, extent): (&Clause, &Option<Range<usize>>)| {
            extent.as_ref().map_or(clause.device_base, |extent| snapshot.address(extent.start, clause.device_base))
        };
        let bases = clauses.iter().zip(&extents).map(base).collect();
        Ok(Some(Self { bases, snapshot, variables, pointers, scratch: Vec::new() }))
    }

    pub fn scratch(&mut self, slot: Option<u32>, bytes: usize) -> usize {
        self.scratch.retain(|held| slot.is_none() || held.0 != slot);
        let buffer = Buffer::new(0..bytes);
        let address = buffer.address();
        self.scratch.push((slot, buffer));
        address
    }

    /// Reports the first difference.
    pub fn finish(mut self, work: &mut Work) -> Result<()> {
        let on_cpu = &mut self.snapshot;
        let on_gpu = Snapshot::take(work, on_cpu.ranges().collect())?;
        for &(holder, value, target) in &self.pointers {
            if host_memory::read_pointer(on_cpu.address(holder, holder)) == on_cpu.address(target, value) {
                on_cpu.set_word(holder, value);
            }
        }
        let mixed = self.variables.iter().filter(|variable| variable.elements.kind == Element::Mixed);
        on_cpu.restore_pointers(mixed.map(|variable| &variable.range).filter(|range| !range.is_empty()));
        for Variable { name, base, range, elements } in
            self.variables.iter().filter(|variable| !variable.range.is_empty())
        {
            let Some(difference) = elements.first_difference(on_gpu.bytes(range), on_cpu.bytes(range)) else {
                continue;
            };
            let offset = (range.start + difference.offset).wrapping_sub(*base) as isize;
            let unit = if elements.kind == Element::Mixed { "byte" } else { "element" };
            let index =
                if elements.kind == Element::Mixed { offset } else { offset.div_euclid(elements.bytes as isize) };
            let message = format!(
                "`{name}` differs from the CPU's result, first at {unit} offset {index}: {difference}\n  help: look \
                 for a missing `private`, `reduction` or `atomic`; if it is only rounding, raise GANGWAY_TOLERANCE"
            );
            warn_once(work.cause.origin, "compare", message);
            break;
        }
        Ok(())
    }
}

/// Device memory that may hold pointers.
struct Holder {
    extent: Range<usize>,
    /// Besides its attached pointers, any word that is the address of device data is taken for one.
    is_searched: bool,
    targets: Elements,
}

/// Adds all that the holders lead to, and gives the pointers.
fn follow_pointers(
    work: &mut Work,
    mut holders: Vec<Holder>,
    variables: &mut Vec<Variable>,
) -> Result<Vec<(usize, usize, usize)>> {
    let mut seen: BTreeSet<_> = holders.iter().map(|holder| (holder.extent.start, holder.extent.end)).collect();
    let mut pointers = Vec::new();
    while let Some(Holder { extent, is_searched, targets }) = holders.pop() {
        let mut found = BTreeMap::new();
        if is_searched {
            let contents = Snapshot::take(work, vec![extent.clone()])?;
            found.extend(contents.words(&extent).filter_map(|(at, word)| Some((at, (word, data_at(work, word)?)))));
        }
        let table = &work.state.table;
        if let Some(entry) = table.host_address(extent.start).and_then(|host| table.containing(host)) {
            for (holder, value) in table.attachments(entry.host.clone()) {
                // A base may lie outside its data, and so inside a neighbour.
                let host = host_memory::read_pointer(holder.start);
                let meant = table.through_base(host).filter(|target| target.device_address(host) == value);
                let target = meant.map(|target| (target.name, device_range(target))).or_else(|| data_at(work, value));
                found.extend(target.map(|target| (entry.device_address(holder.start), (value, target))));
            }
        }
        for (holder, (value, (name, range))) in found.into_iter().filter(|(holder, _)| extent.contains(holder)) {
            pointers.push((holder, value, range.start));
            if seen.insert((range.start, range.end)) {
                variables.push(Variable { name, base: range.start, range: range.clone(), elements: targets });
                holders.push(Holder { extent: range, is_searched: targets.kind == Element::Mixed, targets });
            }
        }
    }
    Ok(pointers)
}

/// The name and the extent of the device data that holds an address.
fn data_at(work: &Work, address: usize) -> Option<(Text, Range<usize>)> {
    let table = &work.state.table;
    let entry = table.host_address(address).and_then(|host| table.containing(host));
    (entry.map(|entry| (entry.name, device_range(entry))))
        .or_else(|| Some((c"acc_malloc".into(), work.state.program_block_at(address)?)))
        .or_else(|| Some((c"managed memory".into(), heap::managed_at(address)?)))
}

fn entry_of<'a>(work: &'a Work, clause: &Clause) -> Option<&'a Entry> {
    let table = &work.state.table;
    match clause.action {
        Action::DevicePointer => table.containing(table.host_address(clause.base)?),
        _ if clause.has_data() => table.get(clause.entry?),
        _ => table.through_base(clause.base),
    }
}

fn device_range(entry: &Entry) -> Range<usize> {
    entry.device..entry.device + entry.host.len()
}

fn is_reachable(work: &Work, address: usize) -> Result<bool> {
    Ok(work.device().memory_at(address)? != Memory::Pageable)
}
