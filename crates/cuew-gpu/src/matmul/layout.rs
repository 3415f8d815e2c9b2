//! Where a matrix's elements are.

use std::fmt;

use crate::Result;
use crate::macros::refuse;

/// cuBLASLt takes any `int`, but its kernels overflow sooner. Those of 13.1 hang or fail with a side or
/// a batch near 2³¹.
const MAX_SIDE: usize = 1 << 28;
const MAX_BATCH: usize = 1 << 24;

/// They multiply it by a tile's side in 32 bits, and so go out of bounds from 2²⁸ on. The rest is a margin
/// for other kernels.
pub(super) const MAX_PITCH: usize = 1 << 24;

/// The shape of a matrix, or of a batch of them, and where the elements are in a buffer or a view.
/// All is counted in elements, from the view's first. It is checked when a product is run or planned: a side
/// may be up to 2²⁸, and a pitch or a batch up to 2²⁴.
///
/// ```
/// use cuew_gpu::matmul::Layout;
///
/// // 12 heads of 64 columns each, side by side in 100 rows.
/// let heads = Layout::row_major(100, 64).pitch(12 * 64).batch(12, 64);
/// assert_eq!(heads.transposed(), Layout::column_major(64, 100).pitch(768).batch(12, 64));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Layout {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) is_row_major: bool,
    pub(super) pitch: usize,
    pub(super) count: usize,
    pub(super) stride: usize,
}

impl Layout {
    /// One row after another, as in C and PyTorch.
    pub const fn row_major(rows: usize, columns: usize) -> Self {
        Self { rows, columns, is_row_major: true, pitch: columns, count: 1, stride: 0 }
    }

    /// One column after another, as in Fortran and cuBLAS.
    pub const fn column_major(rows: usize, columns: usize) -> Self {
        Self::row_major(columns, rows).transposed()
    }

    /// The transpose, in the same memory.
    pub const fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, is_row_major: !self.is_row_major, ..self }
    }

    /// Sets the distance from the start of one row to the next, or of one column if it is column-major:
    /// the leading dimension. It must be at least their length, which it is at first. That of a single row,
    /// or column, does not matter.
    pub const fn pitch(self, pitch: usize) -> Self {
        Self { pitch, ..self }
    }

    /// Makes it `count` matrices, each of which starts `stride` after the last. Those of an input may
    /// overlap.
    pub const fn batch(self, count: usize, stride: usize) -> Self {
        Self { count, stride: if count > 1 { stride } else { 0 }, ..self }
    }

    /// The length of a run of adjacent elements, and how many runs a matrix has.
    pub(super) fn runs(self) -> (usize, usize) {
        if self.is_row_major { (self.columns, self.rows) } else { (self.rows, self.columns) }
    }

    pub(super) fn is_empty(self) -> bool {
        [self.rows, self.columns, self.count].contains(&0)
    }

    /// Each way to step from an element to another: how far, and over how many places.
    fn steps(self) -> [(u128, u128); 3] {
        let (len, runs) = self.runs();
        let steps = [(1, len), (self.pitch, runs), (self.stride, self.count)];
        steps.map(|(distance, places)| (distance as u128, places as u128))
    }

    /// The elements from its first to its last, which have `size` bytes each.
    #[track_caller]
    pub(super) fn checked_len(self, name: &str, size: usize) -> Result<usize> {
        let (len, runs) = self.runs();
        let uses_pitch = runs > 1 && !self.is_empty();
        for (what, value, limit) in [
            ("side", self.rows.max(self.columns), MAX_SIDE),
            ("pitch", if uses_pitch { self.pitch } else { 0 }, MAX_PITCH),
            ("batch", self.count, MAX_BATCH),
        ] {
            if value > limit {
                refuse!(
                    InvalidInput,
                    "{name} is {self}, and cuBLASLt is not safe with a {what} above {limit}: split \
                     the product"
                );
            }
        }
        if self.is_empty() {
            return Ok(0);
        }
        if uses_pitch && self.pitch < len {
            refuse!(InvalidInput, "{name} is {self}: its pitch must be at least {len}");
        }
        let last: u128 = self.steps().iter().map(|(far, places)| far * (places - 1)).sum();
        if (last + 1) * size as u128 > isize::MAX as u128 {
            refuse!(InvalidInput, "{name} is {self}, which no memory can hold: check its stride");
        }
        Ok(last as usize + 1)
    }

    /// The same elements, with a pitch that cuBLASLt is safe with. Only a single run can have passed the
    /// [check](Self::checked_len) without one. If that is too long, it becomes many runs of one element.
    pub(super) fn with_safe_pitch(self) -> Self {
        let (len, runs) = self.runs();
        // Padding that aligns the run lets cuBLASLt use wider loads.
        let helps = self.pitch.trailing_zeros() > len.trailing_zeros();
        if runs > 1 || (helps && (len..=MAX_PITCH).contains(&self.pitch)) {
            self
        } else if len <= MAX_PITCH {
            self.pitch(len)
        } else {
            Self { is_row_major: !self.is_row_major, pitch: 1, ..self }
        }
    }

    /// Whether each step clears all that the shorter ones reach, so that no two elements share a place.
    /// Its [length](Self::checked_len) must have been checked.
    pub(super) fn is_nested(self) -> bool {
        let (mut steps, mut reached) = (self.steps(), 0);
        steps.sort_unstable();
        self.is_empty()
            || steps.iter().filter(|(_, places)| *places > 1).all(|&(far, places)| {
                let clears = far > reached;
                reached += far * (places - 1);
                clears
            })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = if self.is_row_major { "row" } else { "column" };
        write!(f, "{} x {} {order}-major", self.rows, self.columns)?;
        if self.pitch != self.runs().0 {
            write!(f, " with pitch {}", self.pitch)?;
        }
        if self.count != 1 {
            write!(f, " in a batch of {} with stride {}", self.count, self.stride)?;
        }
        Ok(())
    }
}
