//! Fourier transforms, over cuFFT. It needs the feature `fft`.
//!
//! A [`Plan`] transforms a batch of signals of one shape. Its type says what the signals hold: `Plan<f32>`
//! is for real ones, and `Plan<Complex<f32>>` for complex ones.
//!
//! ```no_run
//! use cuew_gpu::fft::{Complex, Plan};
//!
//! let stream = cuew_gpu::Device::open(0)?.stream()?;
//! let plan = Plan::<f32>::new(&stream, [4])?;
//! let signal = stream.upload(&[1.0, 2.0, 3.0, 4.0])?;
//! let mut spectrum = stream.alloc_zeroed(plan.spectrum_len())?;
//! plan.forward(&signal, &mut spectrum)?;
//! assert_eq!(spectrum.to_vec()?, [10.0.into(), Complex::new(-2.0, 2.0), (-2.0).into()]);
//! # Ok::<(), cuew_gpu::Error>(())
//! ```
//!
//! The cuFFT of CUDA 11.8, 12 or 13 is loaded with the first plan.

// From the bottom up.
mod sample;
mod shape;

mod transform;

mod plan;

pub use num_complex::Complex;
pub use plan::Plan;
pub use sample::Sample;
