//! cuDNN, loaded at run time.
//!
//! This crate links to nothing. One binary serves cuDNN 9, for any version of CUDA, and on a machine
//! with none it can say why and carry on.
//!
//! ```
//! use cuew_cudnn::*;
//!
//! fn start() -> Result<cudnnHandle_t, Box<dyn std::error::Error>> {
//!     let library = cuew_cudnn::init()?;
//!     println!("cuDNN {} from {}", library.version(), library.path().display());
//!     let mut handle = std::ptr::null_mut();
//!     // SAFETY: `handle` outlives the call that writes it.
//!     unsafe { cudnnCreate(&mut handle) }.result()?;
//!     Ok(handle)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `cudnn.h` is at the root, in NVIDIA's spelling. [`cudaStream_t`] is
//! [`cuew::CUstream`]. The repository's example `convolve` filters an image.
//!
//! cuDNN ends the process when one of its parts is missing, so they are all opened with it, and
//! [`init`] names one that is not there. cuDNN 8 numbers its statuses otherwise, and is rejected.
//!
//! With no cuDNN, a function returns [`CUDNN_STATUS_NOT_INITIALIZED`], and if it lacks the function,
//! [`CUDNN_STATUS_NOT_SUPPORTED`]. The error of [`cudnnStatus_t::result`] explains either.

include!("generated/hdr.rs");
include!("generated/impl.rs");

/// The least `k` of a local response normalisation.
pub const CUDNN_LRN_MIN_K: f64 = 1e-5;
/// Its least `beta`.
pub const CUDNN_LRN_MIN_BETA: f64 = 0.01;
/// The least `epsilon` of a batch normalisation.
pub const CUDNN_BN_MIN_EPSILON: f64 = 0.0;
