//! The CUDA runtime, loaded at run time.
//!
//! This crate links to nothing. One binary serves the runtimes of CUDA 12 and 13, and on a machine with
//! none it can say why and carry on.
//!
//! ```
//! use cuew_cudart::*;
//!
//! fn start() -> Result<cudaDeviceProp, Box<dyn std::error::Error>> {
//!     let library = cuew_cudart::init()?;
//!     println!("CUDA runtime {} from {}", library.version(), library.path().display());
//!     let mut properties = cudaDeviceProp::default();
//!     // SAFETY: `properties` outlives the call that writes it.
//!     unsafe { cudaGetDeviceProperties(&mut properties, 0) }.result()?;
//!     Ok(properties)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `cuda_runtime_api.h`, the profiler's header and those for OpenGL, EGL, VDPAU and
//! Direct3D 11 is at the root, in NVIDIA's spelling. Streams, events and graphs are the types of
//! `cuew`. In [`per_thread`], a null stream is the thread's own. The example `properties` describes
//! each GPU.
//!
//! Every name means what it does in CUDA 13. Where 12 means something else by it, as by
//! [`cudaGetDeviceProperties`] and [`cudaMemAdvise`], the call is converted or refused: the function's
//! docs say which.
//!
//! With no runtime, a function returns [`cudaErrorSharedObjectInitFailed`], and if it lacks the
//! function, [`cudaErrorNotSupported`]. The error of [`cudaError_t::result`] explains either.

include!("generated/hdr.rs");
include!("generated/impl.rs");
