//! Holds the bindings against each release of their library, and decides what a call does in each.

mod differences;
mod routes;
mod spans;

pub use differences::{Renumbering, between, have_one_abi};
pub use routes::Comparison;
pub use spans::{Detour, Routing};
