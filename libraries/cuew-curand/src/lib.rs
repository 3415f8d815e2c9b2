//! cuRAND, loaded at run time.
//!
//! This crate links to nothing. One binary serves the cuRAND of CUDA 11.8, 12 and 13, and on a machine
//! with none it can say why and carry on.
//!
//! ```
//! use cuew_curand::*;
//!
//! fn start() -> Result<curandGenerator_t, Box<dyn std::error::Error>> {
//!     let library = cuew_curand::init()?;
//!     println!("cuRAND {} from {}", library.version(), library.path().display());
//!     let mut generator = std::ptr::null_mut();
//!     // SAFETY: `generator` outlives the call that writes it.
//!     unsafe { curandCreateGenerator(&mut generator, CURAND_RNG_PSEUDO_DEFAULT) }.result()?;
//!     Ok(generator)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `curand.h` is at the root, in NVIDIA's spelling. [`cudaStream_t`] is
//! [`cuew::CUstream`]. The repository's example `random` fills a buffer of `cuew-gpu`.
//!
//! With no cuRAND, a function returns [`CURAND_STATUS_INITIALIZATION_FAILED`], and if it lacks the
//! function, [`CURAND_STATUS_VERSION_MISMATCH`]. The error of [`curandStatus_t::result`] explains
//! either.

include!("generated/hdr.rs");
include!("generated/impl.rs");
