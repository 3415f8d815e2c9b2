//! The shape of a batch of signals, and the lengths that follow from it.

use std::fmt;

use crate::Result;
use crate::macros::refuse;

/// The most elements of a batch: as complex numbers of 16 bytes, more would not fit in memory.
const MOST: usize = isize::MAX as usize / 16;

#[derive(Clone, Debug)]
pub(super) struct Shape {
    /// From the outermost dimension to the contiguous one.
    pub sides: Vec<usize>,
    pub count: usize,
    /// The elements of the whole batch.
    pub signal_len: usize,
    pub spectrum_len: usize,
}

impl Shape {
    #[track_caller]
    pub fn new(sides: &[usize], count: usize, is_real: bool) -> Result<Self> {
        let (1..=3, Some(&last)) = (sides.len(), sides.last()) else {
            refuse!(
                InvalidInput,
                "a transform has 1 to 3 dimensions, and {sides:?} has {}",
                sides.len()
            );
        };
        if sides.contains(&0) {
            refuse!(InvalidInput, "a signal of {sides:?} is empty, and so has no transform");
        }
        let len = sides.iter().try_fold(count.max(1), |len, side| len.checked_mul(*side));
        if len.is_none_or(|len| len > MOST) {
            refuse!(InvalidInput, "{count} signals of {sides:?} would not fit in memory");
        }
        let signal_len = count * sides.iter().product::<usize>();
        let spectrum_len = if is_real { signal_len / last * (last / 2 + 1) } else { signal_len };
        Ok(Self { sides: sides.to_vec(), count, signal_len, spectrum_len })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => write!(f, "a transform of {:?}", self.sides),
            count => write!(f, "{count} transforms of {:?}", self.sides),
        }
    }
}
