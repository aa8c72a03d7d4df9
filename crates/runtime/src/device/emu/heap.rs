//! The memory that kernels take for themselves.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use crate::lock;

/// It has the alignment of CUDA's `malloc`.
type Unit = u128;

/// By address, with the bytes that were asked for.
static BLOCKS: Mutex<BTreeMap<usize, (usize, Vec<Unit>)>> = Mutex::new(BTreeMap::new());

/// Null if there is no room.
pub fn allocate(bytes: usize) -> usize {
    let mut block = Vec::<Unit>::new();
    if block.try_reserve_exact(bytes.div_ceil(size_of::<Unit>()).max(1)).is_err() {
        return 0;
    }
    let address = block.as_mut_ptr() as usize;
    lock(&BLOCKS).insert(address, (bytes, block));
    address
}

/// Gives whether the address is null, or came from [`allocate`].
pub fn free(address: usize) -> bool {
    address == 0 || lock(&BLOCKS).remove(&address).is_some()
}

pub fn block_at_or_before(address: usize) -> Option<Range<usize>> {
    lock(&BLOCKS).range(..=address).next_back().map(|(start, (bytes, _))| *start..start + bytes)
}
