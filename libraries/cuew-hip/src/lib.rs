//! AMD's HIP, loaded at run time.
//!
//! This crate links to nothing. One binary serves HIP 6 and 7, and on a machine with none it can say
//! why and carry on.
//!
//! ```
//! use cuew_hip::*;
//!
//! fn start() -> Result<hipDeviceProp_t, Box<dyn std::error::Error>> {
//!     let library = cuew_hip::init()?;
//!     println!("HIP {} from {}", library.version(), library.path().display());
//!     let mut properties = hipDeviceProp_t::default();
//!     // SAFETY: `properties` outlives the call that writes it.
//!     unsafe { hipGetDeviceProperties(&mut properties, 0) }.result()?;
//!     Ok(properties)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `hip_runtime_api.h` and `hip_gl_interop.h` is at the root, in AMD's spelling, and the
//! compiler is in [`hiprtc`]. As in C, [`hipGetDeviceProperties`] is the export that ends in `R0600`.
//! [`cuew::Kernel::images_for_gfx`] chooses among the code objects that `cuew-build` made.
//!
//! **This crate has not run on an AMD GPU.** HIP 5 numbers things otherwise, and is rejected.
//!
//! With no HIP, a function returns [`hipErrorSharedObjectInitFailed`], and if it lacks the function,
//! [`hipErrorNotSupported`]. The error of [`hipError_t::result`] explains either.

// The module `hiprtc` takes types from here by the crate's name.
extern crate self as cuew_hip;

include!("generated/hdr.rs");
include!("generated/impl.rs");

/// HIP's compiler, which is a library of its own and needs no GPU.
///
/// With no hiprtc, or one that lacks it, a function returns [`HIPRTC_ERROR_INTERNAL_ERROR`](hiprtc::HIPRTC_ERROR_INTERNAL_ERROR).
/// The example `compile` compiles a kernel.
pub mod hiprtc {
    include!("generated/hiprtc_hdr.rs");
    include!("generated/hiprtc_impl.rs");
}
