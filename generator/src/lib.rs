//! Generates cuew's bindings from a library's headers and its description, in four stages: parse the
//! C, build the [`model`], make a [`Plan`], and [`emit`] it.
//!
//! This library exists for the `cuew-gen` command and its tests, and promises no stability.

// From the bottom up: plain data, the inputs, the stages, and a checkout.
mod error;
pub mod model;
mod output;

mod catalog;
#[expect(missing_docs, reason = "docs/bindings/own-library.md documents the keys")]
pub mod description;
mod headers;
mod history;

mod build;
mod compare;
pub mod emit;
mod parse;
mod plan;
mod reading;

mod audit;
mod upgrade;

mod checkout;

pub use audit::audit;
pub use catalog::Library;
pub use checkout::Checkout;
pub use error::Error;
pub use headers::Headers;
pub use history::History;
pub use output::{create_file, read_file, write_file};
pub use plan::Plan;
pub use reading::Reading;
