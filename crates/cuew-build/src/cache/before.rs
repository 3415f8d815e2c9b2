//! The state of a job's files before it runs, to compare with their state afterwards.
//!
//! Change times tell that a file is older than the job only if one clock gave them all. A file server's
//! clock may be behind ours, and Windows has no change time. A comparison needs neither.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use cuew_cache::Stamp;
use walkdir::WalkDir;

use super::ingredients::Ingredients;
use super::survey::Survey;
use crate::project::Paths;

/// What was at each of some paths. `None` stands for no file.
#[derive(Default)]
pub(crate) struct Before(HashMap<PathBuf, Option<Stamp>>);

impl Before {
    pub(super) fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (path.clone(), Stamp::at(&path))).collect())
    }

    /// Of every path at which a compiler may look for a header of the project's. Which headers it does
    /// read is known only afterwards, so this follows every directive, whatever its conditions.
    pub(super) fn of_project(inputs: &[String], survey: &Survey, paths: &Paths) -> Self {
        let mut pending = Vec::from_iter(inputs.iter().map(|input| paths.portable(input)));
        let (mut this, mut followed) = (Self::default(), HashSet::new());
        pending.extend(survey.forced_files());
        while let Some(file) = pending.pop() {
            let path = paths.local(&file);
            if this.0.contains_key(&path) {
                continue;
            }
            let stamp = Stamp::at(&path);
            // `a/../a/x.h` could otherwise lead on for ever.
            if stamp.is_some() && followed.insert(path.canonicalize().ok()) {
                pending.extend(survey.files_named_in(&file));
            }
            this.0.insert(path, stamp);
        }
        this
    }

    /// Of the files below those directories whose times another clock may give than that of `work`.
    pub(super) fn of_far_trees(dirs: impl Iterator<Item = PathBuf>, work: &Path) -> Self {
        let mut far = Vec::from_iter(dirs.filter(|dir| !are_on_one_device(dir, work)));
        far.sort();
        far.dedup_by(|inner, outer| {
            inner.starts_with(&*outer) && !inner.iter().any(|it| it == "..")
        });
        let entries = far.iter().flat_map(|dir| WalkDir::new(dir).follow_links(true)).flatten();
        Self::of(entries.map(walkdir::DirEntry::into_path))
    }

    /// Whether every path still has what it had.
    pub(super) fn still_holds(&self) -> bool {
        self.0.iter().all(|(path, stamp)| Stamp::at(path) == *stamp)
    }

    /// Whether each listed file is as the survey read it, and as it was here if it is among these.
    pub(super) fn agrees_on(&self, list: &Ingredients, survey: &Survey, paths: &Paths) -> bool {
        list.files().all(|file| {
            let path = paths.local(file);
            let (stamp, is_own) = (Stamp::at(&path), survey.is_own(file));
            // On Windows, a file that is given back its old date may also have its old stamp.
            let has_same_text =
                || fs::read(&path).ok().map(|it| blake3::hash(&it)) == survey.of_file(file);
            stamp == survey.stamp(file)
                && self.0.get(&path).is_none_or(|before| *before == stamp)
                && (!is_own || has_same_text())
        })
    }
}

#[cfg(unix)]
fn are_on_one_device(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Path| path.metadata().ok().map(|it| it.dev());
    device(one) == device(other)
}

/// A path there starts with its drive or its server.
#[cfg(not(unix))]
fn are_on_one_device(one: &Path, other: &Path) -> bool {
    one.components().next() == other.components().next()
}
