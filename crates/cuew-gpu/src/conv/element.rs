//! The types that tensors hold, and what cuDNN calls them.

use bytemuck::Pod;
use cuew_cudnn::*;

/// What the tensors of a convolution can hold: `f32`, `f64` and, with the feature `half`, `f16` and `bf16`.
/// Sums of `f64` are in `f64`, and all others in at least `f32`.
#[diagnostic::on_unimplemented(
    note = "a tensor holds `f32` or `f64`, or with cuew-gpu's feature `half`, `f16` or `bf16`"
)]
pub trait Element: Pod + sealed::Element {}

pub(super) mod sealed {
    pub trait Element {
        const FORMAT: Format;
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Format {
        F32,
        F64,
        F16,
        Bf16,
    }
}

pub(super) use sealed::Format;

impl Format {
    pub(super) const ALL: [Self; 4] = [Self::F32, Self::F64, Self::F16, Self::Bf16];

    pub(super) const fn size(self) -> usize {
        [4, 8, 2, 2][self as usize]
    }

    pub(super) const fn data(self) -> cudnnDataType_t {
        [CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16][self as usize]
    }
}

macro_rules! elements {
    ($($type:ty = $format:ident),*) => {$(
        impl Element for $type {}

        impl sealed::Element for $type {
            const FORMAT: Format = Format::$format;
        }
    )*};
}

elements!(f32 = F32, f64 = F64);
#[cfg(feature = "half")]
elements!(half::f16 = F16, half::bf16 = Bf16);
