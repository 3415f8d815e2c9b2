//! cuRAND's error, and the call that makes each type of number.

use super::sys::{self, curandGenerator_t};

crate::errors::status_error!(CurandError(sys::curandStatus_t) or sys::CURAND_STATUS_PREEXISTING_FAILURE);

macro_rules! distribution {
    ($(#[$doc:meta])* $name:ident $parameters:tt: $($type:ty = $raw:ident),*) => {
        distribution!(@trait $(#[$doc])* $name $parameters);
        $(distribution!(@impl $name $parameters $type, $raw);)*
    };
    (@trait $(#[$doc:meta])* $name:ident($($parameter:ident),*)) => {
        $(#[$doc])*
        pub trait $name<T> {
            /// Queues writing that many numbers.
            ///
            /// # Safety
            /// The generator must be valid, and the GPU's memory have room for them.
            unsafe fn fill(self, out: *mut T, num: usize, $($parameter: T),*) -> Result<(), CurandError>;
        }
    };
    (@impl $name:ident($($parameter:ident),*) $type:ty, $raw:ident) => {
        impl $name<$type> for curandGenerator_t {
            unsafe fn fill(self, out: *mut $type, num: usize, $($parameter: $type),*) -> Result<(), CurandError> {
                // SAFETY: the caller vouches for it.
                check(unsafe { sys::$raw(self, out, num, $($parameter),*) })
            }
        }
    };
}

distribution! {
    /// Floats above 0 and up to 1, or integers of random bits.
    UniformFill():
    f32 = curandGenerateUniform, f64 = curandGenerateUniformDouble, u32 = curandGenerate, u64 = curandGenerateLongLong
}

distribution! {
    /// Normal numbers, of which there must be an even number.
    NormalFill(mean, std): f32 = curandGenerateNormal, f64 = curandGenerateNormalDouble
}

distribution! {
    /// Numbers whose logarithms are normal, of which there must be an even number.
    LogNormalFill(mean, std): f32 = curandGenerateLogNormal, f64 = curandGenerateLogNormalDouble
}
