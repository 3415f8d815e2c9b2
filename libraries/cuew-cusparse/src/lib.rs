//! cuSPARSE, loaded at run time.
//!
//! This crate links to nothing. One binary serves the cuSPARSE of CUDA 11.8, 12 and 13, and on a
//! machine with none it can say why and carry on.
//!
//! ```
//! use cuew_cusparse::*;
//!
//! fn start() -> Result<cusparseHandle_t, Box<dyn std::error::Error>> {
//!     let library = cuew_cusparse::init()?;
//!     println!("cuSPARSE {} from {}", library.version(), library.path().display());
//!     let mut handle = std::ptr::null_mut();
//!     // SAFETY: `handle` outlives the call that writes it.
//!     unsafe { cusparseCreate(&mut handle) }.result()?;
//!     Ok(handle)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `cusparse.h` is at the root, in NVIDIA's spelling. [`cudaStream_t`] is
//! [`cuew::CUstream`]. The example `sparse_product` multiplies a matrix by a vector.
//!
//! With no cuSPARSE, a function returns [`CUSPARSE_STATUS_NOT_INITIALIZED`], and if it lacks the
//! function, [`CUSPARSE_STATUS_NOT_SUPPORTED`]. The error of [`cusparseStatus_t::result`] explains
//! either.

include!("generated/hdr.rs");
include!("generated/impl.rs");
