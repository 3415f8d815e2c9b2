//! Work between GPUs with NCCL.

pub mod result;
pub mod safe;

pub use cuew_nccl as sys;
pub use safe::*;
