//! Reads fatbins, cubins and the outline of PTX. It serves cuew's other crates, and promises nothing
//! of its own.
//!
//! Damaged input never makes it panic. What it cannot read for certain, it leaves out.

// From the bottom up.
mod kernel;

pub mod ptx;

#[cfg(feature = "binaries")]
mod binary;

#[cfg(feature = "binaries")]
pub use binary::{
    Carried, Carrier, Counts, Linked, Role, Unreadable, carried, linked, parameter_counts,
    parameter_sizes, ptx_texts, spellings,
};
pub use kernel::{Kernel, Shape};
