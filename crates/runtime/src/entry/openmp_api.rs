//! OpenMP's routines for devices. They take the place of libgomp's, which keeps all the others.

use super::c_api::export;
use super::routines::Call;
use crate::error::Result;
use crate::openmp::{self, on_device};
use crate::program::slice;
use crate::report::or_stop;
use crate::work::Direction;

/// What a routine gives if its arguments make no sense.
const INVALID: i32 = 22;

export! {
    fn omp_get_num_devices() -> i32 = |_| Ok(openmp::device_count()? as i32);
    fn omp_get_initial_device() -> i32 = |_| Ok(openmp::device_count()? as i32);
    fn omp_get_device_num() -> i32 = |_| Ok(openmp::device_count()? as i32);
    fn omp_get_default_device() -> i32 = |_| Ok(openmp::default_device()? as i32);
    fn omp_set_default_device(number: i32) = |call| openmp::set_default_device(call.origin, number.into());
    fn omp_target_alloc(bytes: usize, device: i32) -> usize = |call| on_device(device, || call.allocate(bytes));
    fn omp_target_free(address: usize, _device: i32) = |call| call.free(address);
    fn omp_target_is_present(address: usize, device: i32) -> i32 =
        |call| on_device(device, || Ok(call.is_present(address, 1)? || openmp::shares_memory())).map(i32::from);
    fn omp_get_mapped_ptr(address: usize, device: i32) -> usize = |call| on_device(device, || call.device_address(address));
    fn omp_target_associate_ptr(host: usize, address: usize, bytes: usize, offset: usize, device: i32) -> i32 =
        |call| on_device(device, || match call.is_present(host, bytes)? {
            true => Ok(if call.device_address(host)? == address + offset { 0 } else { INVALID }),
            false => call.map(host, address + offset, bytes).map(|()| 0),
        });
    fn omp_target_disassociate_ptr(host: usize, device: i32) -> i32 =
        |call| on_device(device, || Ok(call.unmap(host).map_or(INVALID, |()| 0)));
    fn omp_target_memcpy(to: usize, from: usize, bytes: usize, to_offset: usize, from_offset: usize, to_device: i32, from_device: i32) -> i32 =
        |call| copy(call, (to + to_offset, to_device), (from + from_offset, from_device), bytes).map(|()| 0);
    fn omp_target_memcpy_rect(
        to: usize, from: usize, element: usize, rank: i32, volume: *const usize, to_offsets: *const usize,
        from_offsets: *const usize, to_sizes: *const usize, from_sizes: *const usize, to_device: i32, from_device: i32
    ) -> i32 = |call| {
        if to == 0 && from == 0 {
            return Ok(i32::MAX);
        } else if to == 0 || from == 0 || rank < 1 {
            return Ok(INVALID);
        }
        // SAFETY: the caller passes `rank` numbers in each list.
        let [volume, to_offsets, from_offsets, to_sizes, from_sizes] =
            [volume, to_offsets, from_offsets, to_sizes, from_sizes].map(|list| unsafe { slice(list, rank as usize) });
        let (row, outer) = (volume[volume.len() - 1], &volume[..volume.len() - 1]);
        for number in 0..outer.iter().product() {
            let to = to + element * row_start(number, outer, to_offsets, to_sizes);
            let from = from + element * row_start(number, outer, from_offsets, from_sizes);
            copy(call, (to, to_device), (from, from_device), row * element)?;
        }
        Ok(0)
    };
}

// For generated code.
export! {
    fn omp_allow_deferral(nesting: extern "C" fn() -> i32) = |_| {
        openmp::allow_deferral(nesting);
        Ok(())
    };
    fn omp_defers() -> i32 = |_| Ok(openmp::defers().into());
    fn omp_await_tasks() = |call| openmp::await_tasks(call.origin);
}

// The names that gfortran's `omp_lib` calls.
export! {
    fn omp_get_num_devices_() -> i32 = |_| Ok(openmp::device_count()? as i32);
    fn omp_get_initial_device_() -> i32 = |_| Ok(openmp::device_count()? as i32);
    fn omp_get_device_num_() -> i32 = |_| Ok(openmp::device_count()? as i32);
    fn omp_get_default_device_() -> i32 = |_| Ok(openmp::default_device()? as i32);
    fn omp_set_default_device_(number: &i32) = |call| openmp::set_default_device(call.origin, (*number).into());
    fn omp_set_default_device_8_(number: &i64) = |call| openmp::set_default_device(call.origin, *number);
}

/// Where a row of a block starts in its array, in elements. `outer` is the block's shape without its last dimension.
fn row_start(mut number: usize, outer: &[usize], offsets: &[usize], sizes: &[usize]) -> usize {
    let (mut start, mut stride) = (offsets[outer.len()], sizes[outer.len()]);
    for at in (0..outer.len()).rev() {
        start += (offsets[at] + number % outer[at]) * stride;
        (number, stride) = (number / outer[at], stride * sizes[at]);
    }
    start
}

/// Each side is an address and a device number.
fn copy(call: Call, (to, to_device): (usize, i32), (from, from_device): (usize, i32), bytes: usize) -> Result<()> {
    match (openmp::is_host(to_device.into())?, openmp::is_host(from_device.into())?) {
        (true, _) => on_device(from_device, || call.transfer(Direction::Download, to, from, bytes)),
        (false, true) => on_device(to_device, || call.transfer(Direction::Upload, from, to, bytes)),
        (false, false) => on_device(from_device, || call.copy_on_device(to, from, bytes)),
    }
}
