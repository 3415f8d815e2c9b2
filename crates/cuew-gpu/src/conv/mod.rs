//! Safe convolutions, over cuDNN. It needs the feature `conv`.
//!
//! Describe a [`Convolution`] by the shapes of its input and weights, as in PyTorch. Then run it
//! [forward](Convolution::forward), or compute the gradient of its [input](Convolution::input_gradient) or of its
//! [weights](Convolution::weight_gradient), on any buffers or views of those shapes. Or make a
//! [`Plan`] of it once, and run that.
//!
//! ```no_run
//! use cuew_gpu::conv::Convolution;
//!
//! let stream = cuew_gpu::Device::open(0)?.stream()?;
//! let (signal, weights) = (stream.upload(&[1.0f32, 4.0, 9.0])?, stream.upload(&[-1.0, 1.0])?);
//!
//! // One signal with one channel of 3 elements, and one filter for one channel with 2 weights.
//! let differences = Convolution::new([1, 1, 3], [1, 1, 2]).padding([1]);
//! let mut output = stream.alloc_zeroed(differences.output_len()?)?;
//! differences.forward(&stream, &signal, &weights, &mut output)?;
//! assert_eq!(output.to_vec()?, [1.0, 3.0, 5.0, -9.0]);
//! # Ok::<(), cuew_gpu::Error>(())
//! ```
//!
//! cuDNN 9 is loaded with the first convolution.

// From the bottom up.
mod element;
mod geometry;
mod library;

mod descriptor;
mod problem;

mod execution;
mod fallback;

mod engine;

mod cache;
mod operands;

mod convolution;

mod plan;

pub use convolution::{Convolution, Shape};
pub use element::Element;
pub use plan::Plan;
