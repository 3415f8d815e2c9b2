//! Programs that must do the same on the mock and on a real GPU.

pub mod rig;

// These make the driver refuse a call, or a kernel fault.
mod basics;
mod lost;
pub mod reclaim;

// These do neither, so compute-sanitizer must find nothing in them.
mod arguments;
#[cfg(all(feature = "collectives", feature = "half"))]
pub mod collectives;
#[cfg(all(feature = "conv", feature = "half"))]
pub mod conv;
mod copies;
#[cfg(feature = "fft")]
pub mod fft;
mod framework;
mod graphs;
#[cfg(all(feature = "matmul", feature = "half"))]
mod matmul;
mod memory;
mod order;
#[cfg(feature = "matmul")]
pub mod programs;
#[cfg(feature = "random")]
pub mod random;
mod resources;
mod waiting;
