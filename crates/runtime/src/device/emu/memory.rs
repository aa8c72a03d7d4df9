//! The memory that emulated devices have handed out.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use crate::device::Space;
use crate::lock;

/// Left unused after each array, so that a small overrun does not land in the next.
pub const GUARD_BYTES: usize = 256;

struct Allocation {
    bytes: usize,
    space: Space,
    device: usize,
}

static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());

pub fn add(address: usize, bytes: usize, space: Space, device: usize) {
    lock(&ALLOCATIONS).insert(address, Allocation { bytes, space, device });
}

/// Gives its size.
pub fn remove(address: usize) -> usize {
    lock(&ALLOCATIONS).remove(&address).map_or(0, |allocation| allocation.bytes)
}

pub fn allocation_at(address: usize) -> Option<(Range<usize>, Space)> {
    find(address, |start, allocation| (start..start + allocation.bytes, allocation.space))
}

/// `None` for memory that this device's kernels cannot reach.
pub fn space_at(address: usize, device: usize) -> Option<Space> {
    let is_reachable = |allocation: &Allocation| allocation.space != Space::Device || allocation.device == device;
    find(address, |_, allocation| is_reachable(allocation).then_some(allocation.space)).flatten()
}

fn find<T>(address: usize, view: impl FnOnce(usize, &Allocation) -> T) -> Option<T> {
    let allocations = lock(&ALLOCATIONS);
    let (&start, allocation) = allocations.range(..=address).next_back()?;
    (address - start < allocation.bytes).then(|| view(start, allocation))
}
