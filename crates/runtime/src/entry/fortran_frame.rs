//! The bodies of the Fortran module `gangway_host`, by which rewritten source finds where its variables are.
//!
//! A layout is the address, the bytes of an element, and then the extent and the stride in elements of each dimension.
#![allow(unsafe_code)]

use std::slice;

use crate::error::Error;
use crate::report::stop;

/// GCC's `CFI_cdesc_t`.
#[repr(C)]
pub struct StandardDescriptor {
    base: i64,
    element_bytes: i64,
    version: i32,
    rank: u8,
    /// Lower bound, extent, and stride in bytes.
    dimensions: [[i64; 3]; 0],
}

/// gfortran's own, which is also how a polymorphic array starts.
#[repr(C)]
pub struct NativeDescriptor {
    base: i64,
    offset: i64,
    element_bytes: i64,
    version: i32,
    rank: u8,
    span: i64,
    /// Stride in elements, lower bound and upper bound.
    dimensions: [[i64; 3]; 0],
}

#[unsafe(no_mangle)]
extern "C" fn gangway_fortran_address(address: &mut i64, variable: *const u8) {
    *address = variable as i64;
}

/// A polymorphic scalar starts with the address of its data.
#[unsafe(export_name = "__gangway_host_MOD_gangway_object_address")]
extern "C" fn gangway_object_address(address: &mut i64, variable: &i64) {
    *address = *variable;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gangway_fortran_layout(layout: *mut [i64; 2], variable: *const StandardDescriptor) {
    // SAFETY: gfortran passes a descriptor with `rank` dimensions, and a layout has room for the highest rank.
    unsafe {
        let StandardDescriptor { base, element_bytes, rank, .. } = *variable;
        let dimensions: &[[i64; 3]] = slice::from_raw_parts((&raw const (*variable).dimensions).cast(), rank.into());
        let pairs = dimensions.iter().map(|&[_, extent, bytes]| [extent.max(0), stride(bytes, element_bytes)]);
        fill(layout, [base, element_bytes], pairs);
    }
}

#[unsafe(export_name = "__gangway_host_MOD_gangway_object_layout")]
unsafe extern "C" fn gangway_object_layout(layout: *mut [i64; 2], variable: *const NativeDescriptor) {
    // SAFETY: as in `gangway_fortran_layout`.
    unsafe {
        let NativeDescriptor { base, element_bytes, rank, .. } = *variable;
        let dimensions: &[[i64; 3]] = slice::from_raw_parts((&raw const (*variable).dimensions).cast(), rank.into());
        let pairs = dimensions.iter().map(|&[stride, lower, upper]| [(upper - lower + 1).max(0), stride]);
        fill(layout, [base, element_bytes], pairs);
    }
}

/// `layout` must have room for the header and every pair.
unsafe fn fill(layout: *mut [i64; 2], header: [i64; 2], pairs: impl Iterator<Item = [i64; 2]>) {
    for (index, pair) in std::iter::once(header).chain(pairs).enumerate() {
        // SAFETY: the caller's promise.
        unsafe { layout.add(index).write(pair) };
    }
}

fn stride(bytes: i64, element_bytes: i64) -> i64 {
    if bytes.checked_rem(element_bytes).is_some_and(|rest| rest != 0) {
        let message = format!(
            "a pointer in an OpenACC construct has elements of {element_bytes} bytes that lie {bytes} bytes apart\n  \
             help: use the array of derived type that it points into"
        );
        stop(None, &Error::InvalidArgument(message));
    }
    bytes.checked_div(element_bytes).unwrap_or(0)
}
