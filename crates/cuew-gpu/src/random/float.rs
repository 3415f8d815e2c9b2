//! The types that a distribution can fill, and cuRAND's functions for each.

use bytemuck::Pod;
use cuew_curand::*;

/// What a distribution can fill: `f32` or `f64`.
#[diagnostic::on_unimplemented(note = "cuRAND makes `f32` and `f64`; `bits` fills any type")]
pub trait Float: Pod + Into<f64> + sealed::Float {}

pub(super) mod sealed {
    use cuew_curand::{curandGenerator_t, curandStatus_t};

    /// A function's name, and the function.
    pub type Uniform<T> = (
        &'static str,
        unsafe extern "system" fn(curandGenerator_t, *mut T, usize) -> curandStatus_t,
    );

    /// The same, for a function that also takes a mean and a standard deviation.
    pub type Normal<T> = (
        &'static str,
        unsafe extern "system" fn(curandGenerator_t, *mut T, usize, T, T) -> curandStatus_t,
    );

    pub trait Float: Sized {
        const UNIFORM: Uniform<Self>;
        const NORMAL: Normal<Self>;
        const LOG_NORMAL: Normal<Self>;
    }
}

macro_rules! floats {
    ($($type:ty: $uniform:ident, $normal:ident, $log_normal:ident;)*) => {$(
        impl Float for $type {}
        impl sealed::Float for $type {
            const UNIFORM: sealed::Uniform<Self> = (stringify!($uniform), $uniform);
            const NORMAL: sealed::Normal<Self> = (stringify!($normal), $normal);
            const LOG_NORMAL: sealed::Normal<Self> = (stringify!($log_normal), $log_normal);
        }
    )*};
}

floats! {
    f32: curandGenerateUniform, curandGenerateNormal, curandGenerateLogNormal;
    f64: curandGenerateUniformDouble, curandGenerateNormalDouble, curandGenerateLogNormalDouble;
}
