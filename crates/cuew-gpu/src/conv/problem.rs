//! All that the choice of a kernel depends on.

use super::element::Format;
use super::geometry::Geometry;

/// The places of a convolution's tensors in an array.
pub(super) const INPUT: usize = 0;
pub(super) const WEIGHTS: usize = 1;
pub(super) const OUTPUT: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Problem {
    pub pass: Pass,
    pub format: Format,
    pub geometry: Geometry,
    pub allowed: Allowed,
}

/// Each pass computes one of the three tensors from the other two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pass {
    Forward,
    InputGradient,
    WeightGradient,
}

/// The less exact kinds of kernel that the user has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Allowed {
    pub tf32: bool,
    pub nondeterministic: bool,
    pub winograd_and_fft: bool,
}

impl Pass {
    /// The place of the tensor that it writes.
    #[inline]
    pub fn result(self) -> usize {
        match self {
            Self::Forward => OUTPUT,
            Self::InputGradient => INPUT,
            Self::WeightGradient => WEIGHTS,
        }
    }

    /// The three tensors, by the names of their parameters.
    pub fn names(self) -> [&'static str; 3] {
        match self {
            Self::Forward => ["input", "weights", "output"],
            Self::InputGradient => ["input_gradient", "weights", "output_gradient"],
            Self::WeightGradient => ["input", "weight_gradient", "output_gradient"],
        }
    }
}
