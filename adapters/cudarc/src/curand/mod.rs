//! Random numbers with cuRAND.

pub mod result;
pub mod safe;

pub use cuew_curand as sys;
pub use safe::*;
