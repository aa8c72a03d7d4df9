//! Sections of arrays, reduced to as few runs of bytes as they can be.

use std::ops::Range;

use gangway_abi::Dimension;

/// The bytes at `base + offset + Σ kᵢ · strideᵢ + (0..width)`. A contiguous section has no steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    offset: isize,
    width: usize,
    /// By rising stride.
    steps: Vec<Step>,
    /// From the first byte to the last.
    span: usize,
    /// If the elements are pointers, what each points to.
    pub rows: Option<Box<Layout>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Step {
    count: usize,
    stride: usize,
}

impl Layout {
    pub fn contiguous(bytes: usize) -> Self {
        Self { width: bytes, span: bytes, ..Self::default() }
    }

    /// `None` if the section is larger than any memory.
    pub fn new(offset: i64, element_bytes: i64, dimensions: &[Dimension]) -> Option<Self> {
        let offset = offset as isize;
        if element_bytes < 1 || dimensions.iter().any(|dimension| dimension.count < 1) {
            return Some(Self { offset, ..Self::default() });
        }
        let mut layout = Self { offset, ..Self::contiguous(element_bytes as usize) };
        for dimension in dimensions.iter().filter(|dimension| dimension.count > 1 && dimension.stride != 0) {
            let step = Step { count: dimension.count as usize, stride: dimension.stride.unsigned_abs() as usize };
            let reach = step.stride.checked_mul(step.count - 1)?;
            layout.span = layout.span.checked_add(reach).filter(|&span| span < isize::MAX as usize / 2)?;
            if dimension.stride < 0 {
                layout.offset = layout.offset.checked_sub_unsigned(reach)?;
            }
            layout.add(step);
        }
        let mut steps = std::mem::take(&mut layout.steps);
        steps.sort_unstable_by_key(|step| step.stride);
        steps.into_iter().for_each(|step| layout.add(step));
        Some(layout)
    }

    fn add(&mut self, step: Step) {
        match self.steps.last_mut() {
            None if step.stride <= self.width => self.width += step.stride * (step.count - 1),
            Some(last) if last.stride * last.count == step.stride => last.count *= step.count,
            _ => self.steps.push(step),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.width == 0
    }

    pub fn is_contiguous(&self) -> bool {
        self.steps.is_empty()
    }

    /// Without the gaps.
    pub fn bytes(&self) -> usize {
        self.steps.iter().fold(self.width, |bytes, step| bytes.saturating_mul(step.count))
    }

    /// From the first byte to the last, gaps included.
    pub fn hull(&self, base: usize) -> Range<usize> {
        let start = base.wrapping_add_signed(self.offset);
        start..start.saturating_add(self.span)
    }

    /// Whether `other`, from the same base, names nothing that this does not, down through the rows.
    pub fn covers(&self, other: &Self) -> bool {
        let inside =
            self.offset <= other.offset && other.offset + other.span as isize <= self.offset + self.span as isize;
        let rows = other.rows.as_ref().is_none_or(|other| self.rows.as_ref().is_some_and(|rows| rows.covers(other)));
        self == other || (self.is_contiguous() && inside && rows)
    }

    /// The section as areas, which take its widest run and its shortest step.
    pub fn areas(&self, base: usize) -> impl Iterator<Item = Area> {
        let (first, outer) = match self.steps.split_first() {
            Some((first, outer)) => (*first, outer),
            None => (Step { count: 1, stride: self.width }, &[][..]),
        };
        let count = if self.is_empty() { 0 } else { outer.iter().map(|step| step.count).product() };
        let origin = self.hull(base).start;
        (0..count).map(move |index| {
            let advance = |(start, rest): (usize, usize), step: &Step| {
                (start + rest % step.count * step.stride, rest / step.count)
            };
            let (start, _) = outer.iter().fold((origin, index), advance);
            Area { start, width: self.width, rows: first.count, pitch: first.stride }
        })
    }
}

/// `rows` runs of `width` host bytes, each `pitch` after the last: what one transfer can move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub start: usize,
    pub width: usize,
    pub rows: usize,
    pub pitch: usize,
}

impl From<Range<usize>> for Area {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, width: range.len(), rows: 1, pitch: range.len() }
    }
}

impl Area {
    pub fn bytes(&self) -> usize {
        self.width * self.rows
    }

    pub fn hull(&self) -> Range<usize> {
        self.start..self.start + self.pitch * (self.rows - 1) + self.width
    }

    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.rows).map(move |row| self.start + row * self.pitch).map(move |start| start..start + self.width)
    }

    /// It may say yes for areas that only interleave, but not for the faces of one array, which share a pitch.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (low, high) = if self.start <= other.start { (self, other) } else { (other, self) };
        let side_by_side = || {
            let column = (high.start - low.start) % low.pitch;
            low.pitch == high.pitch && column >= low.width && column + high.width <= low.pitch
        };
        high.start < low.hull().end && !side_by_side()
    }

    /// The same bytes, in areas of at most `limit` bytes.
    pub fn chunks(self, limit: usize) -> impl Iterator<Item = Self> {
        let rows = (limit / self.width).max(1);
        (0..self.rows).step_by(rows).flat_map(move |row| {
            (0..self.width).step_by(limit).map(move |column| Self {
                start: self.start + row * self.pitch + column,
                width: limit.min(self.width - column),
                rows: rows.min(self.rows - row),
                pitch: self.pitch,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BASE: usize = 1 << 20;

    fn layout(element_bytes: i64, dimensions: &[(i64, i64)]) -> Option<Layout> {
        let dimensions: Vec<_> = dimensions.iter().map(|&(count, stride)| Dimension { count, stride }).collect();
        Layout::new(0, element_bytes, &dimensions)
    }

    fn bytes_of(areas: impl Iterator<Item = Area>) -> BTreeSet<usize> {
        areas.flat_map(Area::runs).flatten().collect()
    }

    #[test]
    fn whole_arrays_are_one_run_in_any_order_or_direction() {
        assert_eq!(layout(8, &[(10, 8), (5, 80)]), Some(Layout::contiguous(400)));
        assert_eq!(layout(8, &[(5, 80), (10, 8)]), Some(Layout::contiguous(400)));
        assert_eq!(layout(8, &[(10, -8)]).unwrap().areas(BASE).collect::<Vec<_>>(), [Area::from(BASE - 72..BASE + 8)]);
    }

    #[test]
    fn a_face_of_a_cube_is_one_area() {
        let face = layout(8, &[(1, 8), (10, 80), (10, 800)]).unwrap();
        assert_eq!(face.areas(BASE).collect::<Vec<_>>(), [Area { start: BASE, width: 8, rows: 100, pitch: 80 }]);
        assert!(!face.areas(BASE).next().unwrap().may_overlap(&face.areas(BASE + 72).next().unwrap()));
    }

    #[test]
    fn a_section_larger_than_memory_is_refused() {
        assert_eq!(layout(8, &[(i64::MAX, 8)]), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn areas_hold_exactly_the_elements(
            element in 1..5i64,
            dimensions in prop::collection::vec((0..5i64, -30..30i64), 0..4),
            limit in 1..20usize,
            shift in 0..40usize,
        ) {
            let mut expected: BTreeSet<_> = (BASE..BASE + element as usize).collect();
            for &(count, stride) in &dimensions {
                let moved = |k: i64| expected.iter().map(move |byte| byte.wrapping_add_signed((k * stride) as isize));
                expected = (0..count).flat_map(moved).collect();
            }
            let layout = layout(element, &dimensions).unwrap();
            prop_assert_eq!(&bytes_of(layout.areas(BASE)), &expected);
            prop_assert_eq!(&bytes_of(layout.areas(BASE).flat_map(|area| area.chunks(limit))), &expected);
            if let (Some(&first), Some(&last)) = (expected.first(), expected.last()) {
                prop_assert_eq!(layout.hull(BASE), first..last + 1);
            }
            for (area, shifted) in layout.areas(BASE).zip(layout.areas(BASE + shift)) {
                prop_assert!(area.width <= area.pitch);
                let apart = bytes_of([area].into_iter()).is_disjoint(&bytes_of([shifted].into_iter()));
                prop_assert!(apart || area.may_overlap(&shifted));
            }
        }
    }
}
