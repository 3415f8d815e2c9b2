//! What a library's headers do not say, as a TOML file gives it. docs/bindings/own-library.md has the keys.

mod c;
mod check;
mod keys;
mod names;
mod rules;
mod source;

use std::path::Path;

use crate::Error;
pub use c::{C, Conventions, Dialect};
pub use keys::*;
pub use names::{Glob, Release, is_reserved};
pub use rules::{Action, DifferenceRule, Fallback};
pub use source::Source;

impl Description {
    /// Reads a user's file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(Source::read(path)?)
    }

    /// Reads a description, and checks all that can be checked without its headers.
    pub fn parse(source: Source) -> Result<Self, Error> {
        let mut this: Self = source.deserialize()?;
        this.source = source;
        this.name.make_ascii_lowercase();
        check::check(&this)?;
        Ok(this)
    }
}
