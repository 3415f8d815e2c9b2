//! NCCL, loaded at run time.
//!
//! This crate links to nothing. One binary serves NCCL from 2.14 on, and on a machine with none it can
//! say why and carry on.
//!
//! ```
//! use cuew_nccl::*;
//!
//! fn start() -> Result<ncclUniqueId, Box<dyn std::error::Error>> {
//!     let library = cuew_nccl::init()?;
//!     println!("NCCL {} from {}", library.version(), library.path().display());
//!     let mut id = ncclUniqueId::default();
//!     // SAFETY: `id` outlives the call that writes it.
//!     unsafe { ncclGetUniqueId(&mut id) }.result()?;
//!     Ok(id)
//! }
//!
//! if let Err(why) = start() {
//!     println!("staying on the CPU: {why}");
//! }
//! ```
//!
//! Everything of `nccl.h` is at the root, in NVIDIA's spelling. [`cudaStream_t`] is [`cuew::CUstream`].
//! Start a configuration from [`NCCL_CONFIG_INITIALIZER`], and never from `Default`. The repository's example
//! `all_reduce` sums a buffer on one rank.
//!
//! With no NCCL, a function returns [`ncclSystemError`], and if it lacks the function,
//! [`ncclInvalidUsage`]. The error of [`ncclResult_t::result`] explains either.

mod initializers;

pub use initializers::*;

include!("generated/hdr.rs");
include!("generated/impl.rs");
