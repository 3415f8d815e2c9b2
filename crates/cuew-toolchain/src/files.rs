//! Questions to the file system, for which an unreadable place is simply empty.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::Version;

/// The last part of a path, or "".
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether `path` is only a name, with no directory.
pub fn is_bare(path: &Path) -> bool {
    matches!(path.components().collect::<Vec<_>>()[..], [Component::Normal(_)])
}

/// The entries of `dir` whose names start with `prefix`, highest version first: `cuda-12.10`,
/// `cuda-12.9`, `cuda`.
pub fn entries(dir: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = entries.filter(|path| name(path).starts_with(prefix)).collect();
    order_by(&mut entries, |a, b| (version_in_name(a), b) > (version_in_name(b), a));
    entries
}

/// The version that a file's name ends with.
pub fn version_in_name(path: &Path) -> Option<Version> {
    name(path).trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok()
}

/// A stable insertion sort. The lists here are a few paths long, and each use of the standard
/// library's sort adds to the build time of everybody who depends on `cuew`.
pub fn order_by<T>(items: &mut [T], precedes: impl Fn(&T, &T) -> bool) {
    for next in 1..items.len() {
        let place = items[..next].partition_point(|item| !precedes(&items[next], item));
        (place..next).rev().for_each(|index| items.swap(index, index + 1));
    }
}

/// `path` with links resolved. On Windows that would give a `\\?\` form that nvcc cannot use.
pub fn real(path: &Path) -> PathBuf {
    let real = if cfg!(windows) { std::path::absolute(path) } else { fs::canonicalize(path) };
    real.unwrap_or_else(|_| path.to_owned())
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run = |file: &fs::Metadata| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_: &fs::Metadata| true;
    fs::metadata(path).is_ok_and(|file| file.is_file() && may_run(&file))
}
