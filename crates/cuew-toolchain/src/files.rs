//! Questions to the file system, for which an unreadable place is simply empty.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::Version;

/// The last part of a path, or "".
#[cold]
#[inline]
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether `path` is only a name, with no directory.
#[cold]
#[inline]
pub fn is_bare(path: &Path) -> bool {
    let mut parts = path.components();
    matches!(parts.next(), Some(Component::Normal(_))) && parts.next().is_none()
}

/// The entries of `dir` whose names start with `prefix`, highest version first: `cuda-12.10`,
/// `cuda-12.9`, `cuda`.
#[cold]
#[inline]
pub fn entries(dir: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut sorted = Vec::<PathBuf>::new();
    let Ok(mut listing) = fs::read_dir(dir) else { return sorted };
    while let Some(Ok(entry)) = listing.next() {
        let path = entry.path();
        if name(&path).starts_with(prefix) {
            let version = version_in_name(&path);
            let at = sorted.partition_point(|other| {
                (version, name(other)) < (version_in_name(other), name(&path))
            });
            sorted.insert(at, path);
        }
    }
    sorted
}

/// The version that a file's name ends with.
#[cold]
#[inline]
pub fn version_in_name(path: &Path) -> Option<Version> {
    let name = name(path).as_bytes();
    Version::from_digits(&name[name.iter().position(u8::is_ascii_digit)?..])
}

/// `path` with links resolved. On Windows that would give a `\\?\` form that nvcc cannot use.
#[cold]
#[inline]
pub fn real(path: &Path) -> PathBuf {
    let real = if cfg!(windows) { std::path::absolute(path) } else { fs::canonicalize(path) };
    real.unwrap_or_else(|_| path.to_owned())
}

/// Adds a directory that exists and is not there yet, with links resolved.
#[cold]
#[inline]
pub fn add_dir(dirs: &mut Vec<PathBuf>, dir: &Path) {
    if dir.is_dir() {
        let dir = real(dir);
        if dirs.iter().all(|known| known.as_os_str() != dir.as_os_str()) {
            dirs.push(dir);
        }
    }
}

#[cold]
#[inline]
pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run = |file: &fs::Metadata| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_: &fs::Metadata| true;
    fs::metadata(path).is_ok_and(|file| file.is_file() && may_run(&file))
}
