//! Seeded random numbers, over cuRAND. It needs the feature `random`.
//!
//! ```no_run
//! use cuew_gpu::random::Generator;
//!
//! let stream = cuew_gpu::Device::open(0)?.stream()?;
//! let (mut random, mut x) = (Generator::new(&stream, 42)?, stream.alloc_zeroed::<f32>(1001)?);
//! random.normal(&mut x, 0.0, 0.02)?;
//! println!("{:?}", x.to_vec()?);
//! # Ok::<(), cuew_gpu::Error>(())
//! ```
//!
//! The cuRAND of CUDA 11.8, 12 or 13 is loaded with the first generator.

// From the bottom up.
mod float;
mod handle;

mod generator;

pub use float::Float;
pub use generator::Generator;
