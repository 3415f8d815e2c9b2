//! Generates cuew's bindings from NVIDIA's headers, in three stages: parse, [`model`], [`emit`].
//!
//! This library exists for the `cuew-gen` command and its tests, and promises no stability.

mod checkout;
pub mod emit;
mod error;
mod headers;
mod library;
pub mod model;
mod output;
mod parse;
mod released;
mod rules;

pub use checkout::Checkout;
pub use error::Error;
pub use headers::Headers;
pub use library::Library;
pub use output::write_file;

use model::Api;

/// The model of some headers, and what had to be left out of it.
#[derive(Debug)]
pub struct Reading {
    /// The model.
    pub api: Api,
    /// A line for each declaration that could not be bound.
    pub left_out: Vec<String>,
}

impl Reading {
    /// Parses `headers` and builds their model.
    pub fn of(headers: &Headers) -> Result<Self, Error> {
        let (survey, declarations) = parse::parse(headers)?;
        let (api, left_out) = model::build(&survey, declarations)?;
        let path = headers.main().to_owned();
        match api.version() {
            None if headers.library == Library::Driver => {
                Err(Error::NotCuda { path, lacks: "a number in CUDA_VERSION" })
            }
            Some(version) if version < headers::OLDEST_RELEASE => {
                Err(Error::TooOld { path, version })
            }
            _ => Ok(Self { api, left_out }),
        }
    }
}
