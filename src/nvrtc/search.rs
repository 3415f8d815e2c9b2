//! Decides which of the machine's copies of NVRTC to try first.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use cuew_toolchain::Source;
use cuew_toolchain::cuda::{NvrtcFile, Toolkits};

use crate::driver::DRIVER;
use crate::search::Environment;
use crate::{Version, platform, toolchain};

struct Found {
    path: PathBuf,
    version: Version,
    /// Whether a variable such as `CUDA_HOME` names its toolkit.
    is_chosen: bool,
}

impl Found {
    #[inline]
    fn new(file: &NvrtcFile, is_chosen: bool) -> Self {
        Self { path: file.path().to_owned(), version: file.version(), is_chosen }
    }
}

/// `dir` holds the library, or is its toolkit's root.
#[inline]
pub fn files_in(dir: &Path) -> Vec<PathBuf> {
    let mut files = NvrtcFile::all_in(dir);
    if files.is_empty() {
        let toolkits = Toolkits::find_with(dir, &toolchain::environment());
        let named = toolkits.iter().find(|toolkit| toolkit.source() == Source::Explicit);
        files.extend_from_slice(named.map_or(&[], |toolkit| toolkit.nvrtc_files()));
    }
    ranked(files.iter().map(|file| Found::new(file, false)).collect())
}

/// The toolkits and the library path, then whatever the system's loader knows.
#[inline]
pub fn usual_places(environment: &Environment) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for toolkit in Toolkits::find(&toolchain::environment()).iter() {
        let is_chosen = toolkit.source().is_chosen();
        found.extend(toolkit.nvrtc_files().iter().map(|file| Found::new(file, is_chosen)));
    }
    for dir in environment.library_dirs() {
        found.extend(NvrtcFile::all_in(&dir).iter().map(|file| Found::new(file, false)));
    }
    let mut places = ranked(found);
    if platform::SYSTEM_SEARCH_IS_SAFE {
        places.extend(platform::NVRTC_NAMES.iter().map(PathBuf::from));
    }
    places
}

/// A driver runs the cubins of its own major version and of older ones. Among the copies that it
/// can run, one that was chosen comes first, in the order found, and then the newest.
#[inline]
fn ranked(mut found: Vec<Found>) -> Vec<PathBuf> {
    // The driver is loaded only if it can change the outcome.
    let majors_differ = found.iter().any(|other| other.version.major() != found[0].version.major());
    let driver = majors_differ.then(|| DRIVER.for_call()).flatten();
    found.sort_by_key(|found| {
        let is_too_new = driver.is_some_and(|d| d.version().major() < found.version.major());
        (is_too_new, (!found.is_chosen).then_some(Reverse(found.version)))
    });
    found.into_iter().map(|found| found.path).collect()
}
