//! The types that signals hold, and what cuFFT calls their transforms.

use std::fmt::Debug;

use bytemuck::Pod;
use cuew_cufft::*;
use num_complex::Complex;

/// What a signal holds: `f32`, `f64`, or a [`Complex`] of either.
#[diagnostic::on_unimplemented(
    note = "a signal holds `f32`, `f64`, `Complex<f32>` or `Complex<f64>`"
)]
pub trait Sample: Pod + Debug + sealed::Sample {
    /// What its spectrum holds: the complex number of the same precision.
    type Bin: Pod;
}

pub(super) mod sealed {
    pub trait Sample {
        const FORWARD: cuew_cufft::cufftType;
        /// `None` for a complex signal, where one plan of cuFFT's serves both directions.
        const REAL_INVERSE: Option<cuew_cufft::cufftType>;
    }
}

macro_rules! samples {
    ($($type:ty: $bin:ty, $forward:ident, $real_inverse:expr;)*) => {$(
        impl Sample for $type {
            type Bin = $bin;
        }

        impl sealed::Sample for $type {
            const FORWARD: cufftType = $forward;
            const REAL_INVERSE: Option<cufftType> = $real_inverse;
        }
    )*};
}

samples! {
    f32: Complex<f32>, CUFFT_R2C, Some(CUFFT_C2R);
    f64: Complex<f64>, CUFFT_D2Z, Some(CUFFT_Z2D);
    Complex<f32>: Complex<f32>, CUFFT_C2C, None;
    Complex<f64>: Complex<f64>, CUFFT_Z2Z, None;
}
