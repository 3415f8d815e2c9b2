//! The cache of compiled kernels, and the means to tell whether a result may enter it.
//!
//! `cuew-build` keeps nvcc's results here and `cuew-gpu` keeps NVRTC's. Depend on those: nothing in
//! this crate is stable but the format on disk.

// From the bottom up.
mod key;
mod lexer;
mod scratch;

mod pieces;

mod directives;
mod settled;
mod stamp;
mod store;

pub use directives::{Directives, Macro, Spelling};
pub use key::Key;
pub use pieces::Pieces;
pub use settled::{Inspection, Moment, changed_at};
pub use stamp::Stamp;
pub use store::Store;
