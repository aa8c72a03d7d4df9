//! Fortran's `CFI_cdesc_t`, as gfortran lays it out.

use std::ffi::c_int;

use gangway_abi::Dimension;

use crate::error::{Error, Result};
use crate::host_memory;
use crate::layout::Layout;
use crate::program::slice;

const TYPE_MASK: i16 = 0xFF;
const TYPE_INTEGER: i16 = 1;

/// Only Fortran makes one, so `rank` dimensions always follow it.
#[repr(C)]
pub struct Descriptor {
    base: usize,
    element_bytes: usize,
    version: c_int,
    rank: i8,
    attribute: i8,
    type_code: i16,
    dimensions: [DescribedDimension; 0],
}

#[repr(C)]
struct DescribedDimension {
    lower_bound: i64,
    /// -1 for the last of an assumed-size array.
    extent: i64,
    stride: i64,
}

impl Descriptor {
    pub fn address(&self) -> usize {
        self.base
    }

    fn dimensions(&self) -> &[DescribedDimension] {
        // SAFETY: they follow the descriptor. An array that is not allocated has none.
        unsafe { slice(self.dimensions.as_ptr(), if self.base == 0 { 0 } else { self.rank as usize }) }
    }

    pub fn contiguous_bytes(&self) -> Result<usize> {
        let invalid = |fault| Error::InvalidSection { name: c"data_arg".into(), fault };
        let dimensions: Vec<_> =
            self.dimensions().iter().map(|each| Dimension { count: each.extent, stride: each.stride }).collect();
        if dimensions.last().is_some_and(|last| last.count == -1) {
            return Err(invalid("has no size, as the array is assumed-size: give its length in bytes"));
        }
        let element_bytes = if self.base == 0 { 0 } else { self.element_bytes as i64 };
        let layout = Layout::new(0, element_bytes, &dimensions);
        let layout = layout.filter(|layout| layout.is_contiguous() && layout.hull(self.base).start == self.base);
        Ok(layout.ok_or(invalid("is not contiguous: use a directive, which takes any section"))?.bytes())
    }

    /// The value of a `bytes` argument, which may be an integer of any kind.
    pub fn as_size(&self) -> Result<usize> {
        // SAFETY: the descriptor is of a scalar integer with that many bytes.
        let value = unsafe {
            match (self.rank, self.type_code & TYPE_MASK, self.element_bytes) {
                (0, TYPE_INTEGER, 1) => i64::from(*(self.base as *const i8)),
                (0, TYPE_INTEGER, 2) => i64::from(*(self.base as *const i16)),
                (0, TYPE_INTEGER, 4) => i64::from(*(self.base as *const i32)),
                (0, TYPE_INTEGER, 8) => *(self.base as *const i64),
                _ => return Err(Error::InvalidArgument("`bytes` is not an integer".to_owned())),
            }
        };
        usize::try_from(value).map_err(|_| {
            Error::InvalidArgument(format!(
                "`bytes` is {value}\n  help: a product of default integers overflows at 2 GiB"
            ))
        })
    }

    /// Assigns to a character variable: the text is cut to fit, or padded with blanks.
    pub fn assign_text(&self, text: &[u8]) {
        let mut padded = text.to_vec();
        padded.resize(self.element_bytes, b' ');
        host_memory::write(self.base, &padded);
    }
}
