//! cuFile, loaded at run time.
//!
//! This crate links to nothing. One binary serves the cuFile of CUDA 12 and 13, and on a machine with
//! none it can say why and carry on.
//!
//! ```
//! use cuew_cufile::*;
//!
//! fn start() -> Result<(), Box<dyn std::error::Error>> {
//!     let library = cuew_cufile::init()?;
//!     println!("cuFile {} from {}", library.version(), library.path().display());
//!     // SAFETY: it takes no arguments.
//!     Ok(unsafe { cuFileDriverOpen() }.result()?)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `cufile.h` is at the root, in NVIDIA's spelling. Most functions return a
//! [`CUfileError_t`], whose `cu_err` is the driver's result when `err` is
//! [`CU_FILE_CUDA_DRIVER_ERROR`]. The example `read` reads a file into a buffer of `cuew-gpu`.
//!
//! A read or a write returns a count of bytes, which is 0 where the call cannot be made.
//!
//! With no cuFile, a function returns [`CU_FILE_DRIVER_NOT_INITIALIZED`], and if it lacks the function,
//! [`CU_FILE_PLATFORM_NOT_SUPPORTED`]. The error of [`CUfileError_t::result`] explains either.

include!("generated/hdr.rs");
include!("generated/impl.rs");
