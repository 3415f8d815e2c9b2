//! cuBLAS's handles and its general matrix products, single and strided. They share cuBLASLt's arithmetic.

// From the bottom up.
mod handles;

mod products;

use cuew_cublas::*;

use super::cublaslt;
use crate::argument::plain;
use crate::export::Library;

/// It comes with cuBLASLt, and has that library's version.
pub(super) const LIBRARY: Library = Library::new::<Cublas, cublasStatus_t>(
    cublaslt::LIBRARY.version,
    &[handles::ROWS, products::OF_F32, products::OF_F64, products::OF_ANY_TYPE],
);

plain! {
    [cublasOperation_t] |raw| raw.0;
    [cublasGemmAlgo_t] |raw| raw.0;
}
