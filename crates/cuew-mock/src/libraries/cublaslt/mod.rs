//! The part of cuBLASLt that `cuew_gpu::matmul` uses.

// From the bottom up.
mod arithmetic;
mod objects;

pub(super) mod descriptors;
mod products;

use cuew::Version;
use cuew_cublaslt::*;

use crate::argument::plain;
use crate::call::statuses;
use crate::export::Library;
#[cfg(feature = "cublas")]
pub(super) use {arithmetic::Matrix, arithmetic::Product, products::float_of};

/// The oldest that cuew takes is 11.11, that of CUDA 11.8.
pub(super) const LIBRARY: Library = Library::new::<Cublaslt, cublasStatus_t>(
    |release| release.max(Version::new(11, 11)),
    &[descriptors::ROWS, products::ROWS],
);

statuses! {
    cublasStatus_t of Cublaslt, CUBLAS_STATUS_INTERNAL_ERROR;
}

plain! {
    [cublasComputeType_t] |raw| raw.0;
    [cublasLtMatmulDescAttributes_t] |raw| raw.0;
    [cublasLtMatrixLayoutAttribute_t] |raw| raw.0;
    [cublasLtMatmulPreferenceAttributes_t] |raw| raw.0;
}
