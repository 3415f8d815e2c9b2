//! The part of a search that depends on where a kind of library lives.
//!
//! A library's static names its finder, so a program links only those of the libraries that it calls.

use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::MutexGuard;

use cuew_toolchain::Version;

use crate::description::{Description, Series};
use crate::environment::Environment;
use crate::loaded::{Companion, Loaded};
use crate::origin::Origin;
use crate::platform::{self, Handle};
use crate::rejection::Rejection;

/// What one search knows.
#[derive(Debug)]
pub struct Quest<'a> {
    pub(crate) description: &'static Description,
    pub(crate) environment: Environment,
    /// The libraries that were loaded before, in that order.
    pub(crate) neighbours: &'a [&'static Loaded],
}

impl Quest<'_> {
    /// The library's file names on this platform, best first.
    pub(crate) fn names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for series in self.description.series {
            for name in series.files {
                if platform::is_native(name) && !names.iter().any(|known| known == name) {
                    names.push(*name);
                }
            }
        }
        names
    }

    /// Whether the system's loader may be given a bare name: not if it would take it from the
    /// working directory.
    pub(crate) fn may_ask_system_for(&self, name: &str) -> bool {
        platform::SYSTEM_SEARCH_IS_SAFE
            && (self.description.is_core || !self.environment.has_relative_copy_of(name))
    }

    /// The same for the library and all that it needs, which the system would look for in the same places.
    pub(crate) fn may_ask_system_for_all_of(&self, name: &str) -> bool {
        let is_safe = |series: &Series| {
            !series.files.contains(&name)
                || series.needs.iter().all(|it| self.may_ask_system_for(it))
        };
        self.may_ask_system_for(name) && self.description.series.iter().all(is_safe)
    }
}

/// A file to try. A bare name is for the system's loader to find.
#[derive(Debug, PartialEq)]
pub struct Place {
    pub(crate) path: PathBuf,
    pub(crate) origin: Origin,
}

/// How far a candidate has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Unopened,
    /// The system would not open it, maybe since it could not find what the library needs.
    Refused,
    /// We have just opened it.
    Opened,
    /// The process had it already, so it has made its own choice of what it needs.
    Adopted,
}

/// A GPU that the newest versions of CUDA do not support.
#[derive(Clone, Copy, Debug)]
pub struct OldGpu {
    pub(crate) capability: Version,
    /// The last major version of CUDA that supports it.
    pub(crate) last_major: u32,
}

/// Knows where one kind of library is, and what has to be opened with it. Lists are best first.
pub trait Finder: Sync + RefUnwindSafe {
    /// Waits for the searches that would get in this one's way, and keeps them off.
    fn turn(&self) -> Option<MutexGuard<'static, ()>> {
        None
    }

    /// The names under which the process may have the library.
    fn resident_names(&self, quest: &Quest) -> Vec<PathBuf>;

    /// Its files in a directory that somebody chose.
    fn files_in(&self, quest: &Quest, dir: &Place) -> Vec<Place>;

    /// Where to look when nobody has chosen.
    fn usual_places(&self, quest: &Quest) -> Vec<Place>;

    /// Opens the library at `file` or of that bare name, and what it needs for that.
    ///
    /// # Safety
    /// It and the libraries around it may be run.
    unsafe fn open(
        &self,
        _quest: &Quest,
        file: &Path,
    ) -> Result<(Handle, Vec<Companion>), Rejection> {
        // SAFETY: the caller vouches for the library.
        Ok((unsafe { Handle::open(file) }?, Vec::new()))
    }

    /// Runs before the library at `file` is called.
    ///
    /// # Safety
    /// The libraries around `file` may be run.
    unsafe fn prepare(
        &self,
        _quest: &Quest,
        _file: &Path,
        _stage: Stage,
    ) -> Result<Vec<Companion>, Rejection> {
        Ok(Vec::new())
    }

    /// Runs once the library has told its version, and may still reject it.
    ///
    /// # Safety
    /// It and the libraries around it may be run.
    unsafe fn confirm(
        &self,
        _quest: &Quest,
        _library: &mut Loaded,
        _stage: Stage,
    ) -> Result<(), Rejection> {
        Ok(())
    }

    /// Runs once the library has been accepted.
    ///
    /// # Safety
    /// The libraries around it may be run.
    unsafe fn complete(&self, _quest: &Quest, _library: &mut Loaded) {}

    /// The major version of CUDA that the driver supports, if there is one that matters.
    fn driver_major(&self) -> Option<u32> {
        None
    }

    /// The GPU that matters, if there is one that a later CUDA has dropped.
    fn old_gpu(&self) -> Option<OldGpu> {
        None
    }
}
