//! Whether two results differ by more than rounding.

use std::fmt;

use gangway_abi::Element;

use crate::settings::settings;

/// Another order of adding moves a sum of millions of terms by less than these.
const FLOAT_TOLERANCE: f64 = 1e-3;
const DOUBLE_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Elements {
    pub kind: Element,
    pub bytes: usize,
}

#[derive(Debug, PartialEq)]
pub struct Difference {
    /// In bytes.
    pub offset: usize,
    values: [String; 2],
    count: usize,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { values: [on_gpu, on_cpu], count, .. } = self;
        write!(f, "{on_gpu} on the GPU, {on_cpu} on the CPU")?;
        if *count > 1 { write!(f, "\n  note: {count} values differ") } else { Ok(()) }
    }
}

impl Elements {
    pub const UNKNOWN: Self = Self { kind: Element::Mixed, bytes: 8 };

    /// A pointer table's size is that of its pointers, so only a float's is known.
    pub fn of_rows(self) -> Self {
        match self.kind {
            Element::Float => Self { bytes: 4, ..self },
            Element::Double => Self { bytes: 8, ..self },
            Element::Integer | Element::Mixed => Self::UNKNOWN,
        }
    }

    pub fn first_difference(self, on_gpu: &[u8], on_cpu: &[u8]) -> Option<Difference> {
        if on_gpu == on_cpu {
            return None;
        }
        let width = match self.kind {
            Element::Integer => self.bytes.min(8),
            Element::Float => 4,
            Element::Double | Element::Mixed => 8,
        };
        let is_real = matches!(self.kind, Element::Float | Element::Double);
        // A value near zero may be what cancellation left of ordinary ones, so it is held to their error.
        let sizes = on_cpu
            .chunks_exact(width)
            .filter(|_| is_real)
            .map(|bytes| real(bytes).abs())
            .filter(|size| size.is_finite());
        let (sum, count) = sizes.fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
        let scale = sum / f64::max(count, 1.0);
        let agree = |one: &[u8], other: &[u8]| match self.kind {
            _ if one == other => true,
            Element::Integer => false,
            Element::Float | Element::Double => are_close(one, other, scale),
            Element::Mixed => {
                may_be_close(one, other)
                    || one.chunks(4).zip(other.chunks(4)).all(|(one, other)| one == other || may_be_close(one, other))
            }
        };
        let pairs = on_gpu.chunks(width).zip(on_cpu.chunks(width)).enumerate();
        let mut differing = pairs.filter(|(_, (one, other))| !agree(one, other));
        let (index, (one, other)) = differing.next()?;
        let show = |bytes: &[u8]| match self.kind {
            Element::Integer => integer(bytes).to_string(),
            Element::Float => format!("{:?}", real(bytes) as f32),
            Element::Double => format!("{:?}", real(bytes)),
            Element::Mixed => format!("{:#x}", integer(bytes)),
        };
        Some(Difference { offset: index * width, values: [show(one), show(other)], count: 1 + differing.count() })
    }
}

fn integer(bytes: &[u8]) -> i64 {
    let (mut word, unused) = ([0; 8], 64 - 8 * bytes.len());
    word[..bytes.len()].copy_from_slice(bytes);
    i64::from_le_bytes(word) << unused >> unused
}

fn real(bytes: &[u8]) -> f64 {
    if bytes.len() == 8 { f64::from_bits(integer(bytes) as u64) } else { f32::from_bits(integer(bytes) as u32).into() }
}

fn are_close(one: &[u8], other: &[u8], scale: f64) -> bool {
    let tolerance = settings().tolerance.unwrap_or(if one.len() == 8 { DOUBLE_TOLERANCE } else { FLOAT_TOLERANCE });
    let (one, other) = (real(one), real(other));
    one == other
        || (one.is_nan() && other.is_nan())
        || (other.is_finite() && (one - other).abs() <= tolerance * other.abs().max(scale))
}

/// For a record, whose members' types are not known. Read as a float, an integer is tiny or not a number.
fn may_be_close(one: &[u8], other: &[u8]) -> bool {
    (1e-30..1e30).contains(&real(other).abs()) && are_close(one, other, 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_and_cancellation_are_no_difference() {
        let offset = |kind, on_gpu: [f64; 3], on_cpu: [f64; 3]| {
            let [on_gpu, on_cpu] = [on_gpu, on_cpu].map(|values| values.map(f64::to_le_bytes).concat());
            Elements { kind, bytes: 8 }.first_difference(&on_gpu, &on_cpu).map(|difference| difference.offset)
        };
        assert_eq!(offset(Element::Double, [1.0 + 1e-13, 1e-17, -f64::NAN], [1.0, 0.0, f64::NAN]), None);
        assert_eq!(offset(Element::Double, [1.0, 2.0, 3.000001], [1.0, 2.0, 3.0]), Some(16));
        assert_eq!(offset(Element::Double, [1.0, 2.0, 3.0], [1.0, f64::INFINITY, 3.0]), Some(8));
        assert_eq!(offset(Element::Integer, [1.0 + 1e-13, 2.0, 3.0], [1.0, 2.0, 3.0]), Some(0));
        let count = f64::from_bits;
        assert_eq!(offset(Element::Mixed, [1.0 + 1e-13, count(70_000), 0.0], [1.0, count(70_001), 0.0]), Some(8));
    }
}
