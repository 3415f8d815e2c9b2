//! The ways to combine the ranks' elements, and the types that can be combined.

use bytemuck::Pod;
use cuew_nccl::*;

/// How the ranks' elements at one index become one. Integers wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The least of them.
    Min,
    /// The greatest of them.
    Max,
    /// Their sum, divided by the number of ranks. An integer is rounded towards zero.
    Average,
}

impl Reduction {
    #[inline]
    pub(super) fn raw(self) -> ncclRedOp_t {
        match self {
            Self::Sum => ncclSum,
            Self::Product => ncclProd,
            Self::Min => ncclMin,
            Self::Max => ncclMax,
            Self::Average => ncclAvg,
        }
    }
}

/// What NCCL can reduce: `i8`, `u8`, `i32`, `u32`, `i64`, `u64`, `f32`, `f64` and, with the feature `half`, `f16`
/// and `bf16`. The operations that only move elements take any [`Pod`].
#[diagnostic::on_unimplemented(
    note = "NCCL reduces integers of 8, 32 and 64 bits, `f32`, `f64` and, with cuew-gpu's feature `half`, `f16` and `bf16`"
)]
pub trait Number: Pod + sealed::Number {}

pub(super) mod sealed {
    pub trait Number {
        const DATA: cuew_nccl::ncclDataType_t;
    }
}

macro_rules! numbers {
    ($($type:ty = $data:ident),*) => {$(
        impl Number for $type {}

        impl sealed::Number for $type {
            const DATA: ncclDataType_t = $data;
        }
    )*};
}

numbers!(i8 = ncclInt8, i32 = ncclInt32, i64 = ncclInt64);
numbers!(u8 = ncclUint8, u32 = ncclUint32, u64 = ncclUint64);
numbers!(f32 = ncclFloat32, f64 = ncclFloat64);
#[cfg(feature = "half")]
numbers!(half::f16 = ncclFloat16, half::bf16 = ncclBfloat16);
