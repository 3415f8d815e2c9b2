//! nvJitLink, loaded at run time.
//!
//! This crate links to nothing. One binary serves nvJitLink 12 and 13, and on a machine with none it
//! can say why and carry on.
//!
//! ```
//! use cuew_nvjitlink::*;
//!
//! fn start() -> Result<nvJitLinkHandle, Box<dyn std::error::Error>> {
//!     let library = cuew_nvjitlink::init()?;
//!     println!("nvJitLink {} from {}", library.version(), library.path().display());
//!     let (mut linker, mut options) = (std::ptr::null_mut(), [c"-arch=sm_90".as_ptr()]);
//!     // SAFETY: there is one option, and `linker` outlives the call that writes it.
//!     unsafe { nvJitLinkCreate(&mut linker, 1, options.as_mut_ptr()) }.result()?;
//!     Ok(linker)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `nvJitLink.h` is at the root, in NVIDIA's spelling. It needs no GPU. The example
//! `link` links two files of PTX and launches the result.
//!
//! Releases before 12.3 export only names with a version in them. A plain name reaches those too, and
//! their version counts as 12.0.
//!
//! With no nvJitLink, a function returns [`NVJITLINK_ERROR_INTERNAL`], and if it lacks the function,
//! [`NVJITLINK_ERROR_OUTDATED_LIBRARY`]. The error of [`nvJitLinkResult::result`] explains either.

include!("generated/hdr.rs");
include!("generated/impl.rs");
