//! Matrix products with a bias and an activation, with cuBLASLt.

pub mod result;
pub mod safe;

pub use cuew_cublaslt as sys;
pub use safe::*;
