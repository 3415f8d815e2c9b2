//! Finds CUDA, ROCm and Metal toolchains wherever people put them.
//!
//! A search reads an [`Environment`] and looks at files. It runs a [`Tool`] only when asked for
//! something that the tool alone knows, and then without a shell and with a time limit. The working
//! directory is never searched.
//!
//! ```
//! use cuew_toolchain::{Environment, cuda::Toolkits};
//!
//! let toolkits = Toolkits::find(&Environment::current());
//! for toolkit in toolkits.iter() {
//!     println!("{} (from {})", toolkit.root().display(), toolkit.source());
//! }
//! match toolkits.compiler() {
//!     Ok((_, nvcc)) => println!("nvcc is {}", nvcc.path().display()),
//!     Err(why) => println!("{why}"),
//! }
//! ```
//!
//! The modules `rocm` and `metal` are behind features of those names.

// Every user of `cuew` builds this crate, and few call it. So each function outside the optional
// modules is `#[inline]`, which has it compiled only into programs that use it. What a
// library's search calls is `#[cold]` and written with plain loops: adaptors and sorts would double its build.

mod arch;
pub mod cuda;
mod environment;
mod error;
mod files;
mod image;
mod layout;
mod library_name;
#[cfg(feature = "metal")]
pub mod metal;
mod places;
#[cfg(feature = "rocm")]
pub mod rocm;
mod rocm_roots;
mod symbol;
mod tool;
mod trail;
mod version;

pub use arch::{Arch, ArchKind, ArchSuffix, ParseArchError};
pub use environment::{Environment, Source};
pub use error::Error;
pub use image::ImageKind;
pub use library_name::LibraryName;
pub use tool::Tool;
pub use version::{ParseVersionError, Version};

/// What cuew's search for libraries needs besides.
#[doc(hidden)]
pub mod __libraries {
    pub use crate::cuda::gpus::{LOWEST_CAPABILITIES, last_major_for};
    pub use crate::cuda::roots::cuda_major_in;
    pub use crate::rocm_roots::rocm_installations;
}

/// The rows that `cuew-loader` reads, and from which the generator writes the C loaders' tables.
#[doc(hidden)]
pub mod __layout {
    pub use crate::layout::*;
}

/// What `cuew-build` needs in order to tell cargo of a search.
#[cfg(feature = "trail")]
#[doc(hidden)]
pub mod __trail {
    pub use crate::trail::{Look, record};
}

/// What several of cuew's crates need to know of images.
#[doc(hidden)]
pub mod __images {
    pub use crate::image::{first_driver_for_ptx, is_tegra, stated_size};
}

/// What `cuew-build` and `cuew-gpu` must agree on about symbols.
#[doc(hidden)]
pub mod __symbols {
    pub use crate::symbol::{VARYING, is_varying_scope, split_static, stable};
}
