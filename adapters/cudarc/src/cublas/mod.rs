//! Matrix products with cuBLAS.

pub mod result;
pub mod safe;

pub use cuew_cublas as sys;
pub use safe::*;
