//! What the file system tells of a file, to compare with what it tells later. That needs no clock.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use crate::settled::changed_at;

/// A file's size and times. Two stamps of one path differ if the file changed between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp(u64, Option<SystemTime>, SystemTime);

impl Stamp {
    /// That of a file with this metadata.
    pub fn of(file: &Metadata) -> Self {
        Self(file.len(), file.modified().ok(), changed_at(file))
    }

    /// `None` if the path leads to no file.
    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(Metadata::is_file).map(|file| Self::of(&file))
    }
}
