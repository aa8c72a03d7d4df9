//! `-gpu=autocompare`. A region runs first on the CPU, on a snapshot of the device's data, and then on the GPU. The
//! program goes on with the GPU's results, so each difference belongs to the region that reports it.

mod difference;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gangway_abi::{Action, Element};

pub use self::difference::Elements;
use crate::data::{Clause, Entry};
use crate::device::{Command, Memory};
use crate::error::Result;
use crate::findings::warn_once;
use crate::program::Text;
use crate::work::Work;
use crate::{heap, host_memory};

const ALIGNMENT: usize = 256;

pub struct Comparison {
    /// What stands for each item's base in the snapshot.
    pub bases: Vec<usize>,
    snapshot: Snapshot,
    variables: Vec<Variable>,
    /// The attached pointers: each one's device address and value, and an address within its target.
    pointers: Vec<(usize, usize, usize)>,
    scratch: Vec<Buffer>,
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
        let (mut variables, mut extents, mut entries) = (Vec::new(), Vec::new(), Vec::new());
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
                (None, None) => {
                    match work.state.program_block_at(clause.base).or_else(|| heap::managed_at(clause.base)) {
                        None if is_reachable(work, clause.base)? => {
                            let message = format!(
                                "this construct is not compared with the CPU: the extent of `{}` is not known",
                                clause.name
                            );
                            warn_once(work.cause.origin, "compare", message);
                            return Ok(None);
                        }
                        extent => extent,
                    }
                }
            };
            let has_rows = clause.layout.rows.is_some();
            entries.extend(entry.map(|entry| (entry, if has_rows { elements.of_rows() } else { Elements::UNKNOWN })));
            if let Some(extent) = extent.as_ref().filter(|_| clause.action != Action::FirstPrivate && !has_rows) {
                let range = section.map_or(extent.clone(), |it| it.start.max(extent.start)..it.end.min(extent.end));
                variables.push(Variable { name: clause.name, base: clause.device_base, range, elements });
            }
            extents.push(extent);
        }
        let mut seen: BTreeSet<_> = entries.iter().map(|(entry, _)| entry.device).collect();
        let (mut pointers, mut reached) = (Vec::new(), Vec::new());
        while let Some((entry, elements)) = entries.pop() {
            let table = &work.state.table;
            for (holder, value) in table.attachments(entry.host.clone()) {
                let inside = table.host_address(value).and_then(|host| table.containing(host));
                let Some(target) = inside.or_else(|| table.through_base(host_memory::read_pointer(holder.start)))
                else {
                    continue;
                };
                pointers.push((entry.device_address(holder.start), value, target.device));
                if seen.insert(target.device) {
                    reached.push(device_range(target));
                    variables.push(Variable {
                        name: target.name,
                        base: target.device,
                        range: device_range(target),
                        elements,
                    });
                    entries.push((target, elements));
                }
            }
        }
        let snapshot = Snapshot::take(work, extents.iter().flatten().cloned().chain(reached).collect())?;
        for &(holder, value, target) in &pointers {
            host_memory::write(snapshot.address(holder, holder), &snapshot.address(target, value).to_ne_bytes());
        }
        let base = |(clause, extent): (&Clause, &Option<Range<usize>>)| {
            extent.as_ref().map_or(clause.device_base, |extent| snapshot.address(extent.start, clause.device_base))
        };
        let bases = clauses.iter().zip(&extents).map(base).collect();
        Ok(Some(Self { bases, snapshot, variables, pointers, scratch: Vec::new() }))
    }

    pub fn scratch(&mut self, bytes: usize) -> usize {
        let buffer = Buffer::new(0..bytes);
        let address = buffer.address();
        self.scratch.push(buffer);
        address
    }

    /// Reports the first difference.
    pub fn finish(self, work: &mut Work) -> Result<()> {
        let (on_cpu, on_gpu) = (&self.snapshot, Snapshot::take(work, self.snapshot.ranges().collect())?);
        self.pointers
            .iter()
            .for_each(|&(holder, value, _)| host_memory::write(on_cpu.address(holder, holder), &value.to_ne_bytes()));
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

/// Host memory with the size and alignment of some device memory.
struct Buffer {
    storage: Vec<u8>,
    device: Range<usize>,
}

impl Buffer {
    fn new(device: Range<usize>) -> Self {
        Self { storage: vec![0; device.len() + ALIGNMENT], device }
    }

    fn padding(&self) -> usize {
        self.device.start.wrapping_sub(self.storage.as_ptr() as usize) % ALIGNMENT
    }

    fn address(&self) -> usize {
        self.storage.as_ptr() as usize + self.padding()
    }
}

/// By device address.
struct Snapshot(BTreeMap<usize, Buffer>);

impl Snapshot {
    /// Ranges that overlap are joined, so that aliases stay aliases.
    fn take(work: &mut Work, mut ranges: Vec<Range<usize>>) -> Result<Self> {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            last.end = if overlaps { last.end.max(next.end) } else { last.end };
            overlaps
        });
        let snapshot = Self(ranges.into_iter().map(|range| (range.start, Buffer::new(range))).collect());
        work.state.queues.submitted(work.queue);
        work.wait_for_all_queues()?;
        for buffer in snapshot.0.values() {
            work.enqueue(Command::Copy {
                to: buffer.address(),
                from: buffer.device.start,
                bytes: buffer.device.len(),
            })?;
        }
        work.wait_for_all_queues()?;
        Ok(snapshot)
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.values().map(|buffer| buffer.device.clone())
    }

    fn holding(&self, address: usize) -> &Buffer {
        self.0.range(..=address).next_back().expect("only addresses in the snapshot are looked up").1
    }

    /// What stands for `address`, which may lie outside the buffer that holds `inside`.
    fn address(&self, inside: usize, address: usize) -> usize {
        let buffer = self.holding(inside);
        address.wrapping_sub(buffer.device.start).wrapping_add(buffer.address())
    }

    fn bytes(&self, range: &Range<usize>) -> &[u8] {
        let buffer = self.holding(range.start);
        &buffer.storage[buffer.padding() + (range.start - buffer.device.start)..][..range.len()]
    }
}
