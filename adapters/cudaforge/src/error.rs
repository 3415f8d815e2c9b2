//! What can go wrong.

use std::{fmt, io};

/// The result of anything in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. `Debug` prints its message, so that `?` in `main` gives one that people can read.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `cuew-build` failed, as for a missing nvcc or a source that does not compile.
    #[error(transparent)]
    Build(#[from] cuew_build::Error),
    /// A repository could not be fetched.
    #[error("{0}")]
    GitOperationFailed(String),
    /// A setting makes no sense.
    #[error("{0}")]
    InvalidConfig(String),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
