//! The signs that an older directory may take the place of one that holds an input.
//!
//! Only the date of the directory above would show that for certain. Where that date changes for many other
//! reasons, the watcher goes by these signs.

use std::path::{Path, PathBuf};
use std::{env, fs};

use cuew_cache::changed_at;

/// A directory beside one that holds an input, with a file in the same place, as another version would have.
pub(super) struct Rival {
    pub path: PathBuf,
    /// A way to the input's directory that leads through the rival. It is gone once the rival is renamed, and
    /// its date does not change when the rival is edited.
    pub detour: PathBuf,
}

/// The rivals of `dir`, which holds `input`.
pub(super) fn of(dir: &Path, input: &Path) -> Vec<Rival> {
    let (Some(parent), Some(name), Ok(rest)) =
        (dir.parent(), dir.file_name(), input.strip_prefix(dir))
    else {
        return Vec::new();
    };
    // Above the home directory, a look into each neighbour could mount it, or wait for a server.
    if env::home_dir().is_some_and(|home| home != parent && home.starts_with(parent)) {
        return Vec::new();
    }
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let dirs = entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path());
    let rivals = dirs.filter(|other| other != dir && other.join(rest).exists());
    rivals.map(|path| Rival { detour: path.join("..").join(name), path }).collect()
}

/// Whether it was unpacked or moved to its place, as its next version is then likely to be.
pub(super) fn came_with_its_date(dir: &Path) -> bool {
    dir.metadata().is_ok_and(|it| it.modified().is_ok_and(|date| date < changed_at(&it)))
}
