//! Programs that must do the same on the mock and on a real GPU.

pub mod rig;

// These make the driver refuse a call, or a kernel fault.
mod basics;
mod lost;
pub mod reclaim;

// These do neither, so compute-sanitizer must find nothing in them.
mod arguments;
mod copies;
mod framework;
mod graphs;
#[cfg(all(feature = "matmul", feature = "half"))]
mod matmul;
mod memory;
mod order;
#[cfg(feature = "matmul")]
pub mod programs;
mod resources;
mod waiting;
