//! A program's dynamic allocations, under `-gpu=managed` and `-gpu=pinned`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use gangway_abi::Heap;

use crate::device::{Device, Space};
use crate::error::Result;
use crate::program::Origin;
use crate::work::{Block, Fence, Pool};
use crate::{lock, report, selection};

/// Pinning does little for a smaller copy, and pinned memory is scarce.
const LEAST_PINNED_BYTES: usize = 64 << 10;
/// The most freed memory that is kept for reuse.
const MAX_IDLE_BYTES: usize = 256 << 20;
const ALIGNMENT: usize = 256;

struct Allocation {
    block: Block,
    asked_bytes: usize,
    heap: Heap,
    device: &'static dyn Device,
}

/// Never held across a call to a device, since any `free` in the process may wait for it.
static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());
/// By `Heap`.
static POOLS: LazyLock<[Mutex<Pool>; 2]> =
    LazyLock::new(|| [Space::Managed, Space::Pinned].map(|space| Pool::new(space, isize::MAX as usize).into()));

static HAS_MANAGED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// What this module and the driver free comes back here, and must go on to the C library.
fn from_outside<T>(body: impl FnOnce() -> Option<T>) -> Option<T> {
    if IS_INSIDE.replace(true) {
        return None;
    }
    let value = body();
    IS_INSIDE.set(false);
    value
}

/// `None` if ordinary memory must serve. Data clauses then copy it as usual.
pub fn allocate(origin: Origin, heap: Heap, bytes: usize) -> Result<Option<usize>> {
    if report::is_stopping() || (heap == Heap::Pinned && bytes < LEAST_PINNED_BYTES) {
        return Ok(None);
    }
    let accelerator = selection::current(origin)?;
    HAS_MANAGED.fetch_or(heap == Heap::Managed, Ordering::Relaxed);
    let take = || take(&*accelerator.device, heap, bytes).transpose();
    accelerator.kind.is_gpu().then(|| from_outside(take)).flatten().transpose()
}

/// Whether the program has asked for memory that both the host and kernels may use.
#[inline]
pub fn has_managed() -> bool {
    HAS_MANAGED.load(Ordering::Relaxed)
}

fn take(device: &'static dyn Device, heap: Heap, bytes: usize) -> Result<Option<usize>> {
    let mut pool = lock(&POOLS[heap as usize]);
    let mut found = pool.reuse(bytes, |_| true);
    if found.is_none() && pool.grow(device, bytes)? {
        found = pool.reuse(bytes, |_| true);
    }
    Ok(found.map(|(block, _)| {
        let address = block.address;
        lock(&ALLOCATIONS).insert(address, Allocation { block, asked_bytes: bytes.max(1), heap, device });
        address
    }))
}

pub fn size_of(address: usize) -> Option<usize> {
    let size = || lock(&ALLOCATIONS).get(&address).map(|allocation| allocation.asked_bytes);
    address.is_multiple_of(ALIGNMENT).then(|| from_outside(size)).flatten()
}

/// Gives whether the address came from [`allocate`].
pub fn free(address: usize) -> bool {
    let give_back = || {
        let Allocation { block, heap, device, .. } = lock(&ALLOCATIONS).remove(&address)?;
        let mut pool = lock(&POOLS[heap as usize]);
        pool.give_back(block, Fence::Passed);
        if pool.idle_bytes() > MAX_IDLE_BYTES && !report::is_stopping() {
            // At exit the driver may be gone already. Any other fault shows again in its next call.
            let _ = pool.shrink(device, |_| true);
        }
        Some(())
    };
    address.is_multiple_of(ALIGNMENT) && from_outside(give_back).is_some()
}

/// The managed allocation that holds the address.
pub fn managed_at(address: usize) -> Option<Range<usize>> {
    from_outside(|| {
        let allocations = lock(&ALLOCATIONS);
        let (&start, allocation) = allocations.range(..=address).next_back()?;
        Some(start..start + allocation.asked_bytes)
            .filter(|range| allocation.heap == Heap::Managed && range.contains(&address))
    })
}
