//! cuFFT, loaded at run time.
//!
//! This crate links to nothing. One binary serves the cuFFT of CUDA 11.8, 12 and 13, and on a machine
//! with none it can say why and carry on.
//!
//! ```
//! use cuew_cufft::*;
//!
//! fn start() -> Result<cufftHandle, Box<dyn std::error::Error>> {
//!     let library = cuew_cufft::init()?;
//!     println!("cuFFT {} from {}", library.version(), library.path().display());
//!     let mut plan = 0;
//!     // SAFETY: `plan` outlives the call that writes it.
//!     unsafe { cufftPlan1d(&mut plan, 1024, CUFFT_C2C, 1) }.result()?;
//!     Ok(plan)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `cufft.h` and `cufftXt.h` is at the root, in NVIDIA's spelling. [`cudaStream_t`] is
//! [`cuew::CUstream`]. The repository's example `round_trip` transforms a signal there and back.
//!
//! With no cuFFT, a function returns [`CUFFT_SETUP_FAILED`], and if it lacks the function,
//! [`CUFFT_NOT_SUPPORTED`]. The error of [`cufftResult::result`] explains either.

include!("generated/hdr.rs");
include!("generated/impl.rs");
