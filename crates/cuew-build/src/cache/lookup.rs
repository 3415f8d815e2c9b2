//! Looking for many headers' names in many directories, each of which is read once in a build.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::path::{MAIN_SEPARATOR_STR, PathBuf};
use std::sync::Arc;

use super::by_path::ByPath;
use super::memo::Memo;
use crate::project::Paths;

/// With more names than this below one directory, that directory's own name stands for them.
const FEW_NAMES: usize = 8;

/// All paths here are portable.
pub(super) struct Lookup<'a> {
    paths: &'a Paths,
    listings: Memo<Vec<String>>,
}

impl<'a> Lookup<'a> {
    pub fn new(paths: &'a Paths) -> Self {
        Self { paths, listings: Memo::new() }
    }

    /// Adds each of `names` that exists in one of `dirs` to `found`, and shows `visit` the directories
    /// and the names of each level. All names go down together, so no directory is read for each.
    pub fn look_up(
        &self,
        dirs: &[String],
        names: &[&str],
        found: &mut Vec<String>,
        visit: &mut dyn FnMut(&[String], &Steps),
    ) {
        if names.is_empty() {
            return;
        }
        let mut steps = Steps::default();
        for name in names {
            let (first, rest) = split_first(name).unzip();
            let first = first.unwrap_or(name);
            let step =
                steps.entry(folded(first)).or_insert_with(|| Step { first, ..Step::default() });
            match rest {
                Some(rest) => step.rests.push(rest),
                None => step.is_last = true,
            }
        }
        let mut parents = HashSet::<PathBuf>::new();
        visit(dirs, &steps);
        for dir in dirs {
            let listing = self.listing(dir);
            let up = || {
                self.paths.local(dir).join("..").canonicalize().is_ok_and(|it| parents.insert(it))
            };
            let parent = steps.contains_key("..").then(up).unwrap_or_default().then_some("..");
            for entry in listing.iter().map(String::as_str).chain(parent) {
                let Some(step) = steps.get_mut(&*folded(entry)) else { continue };
                if step.is_last {
                    found.push(joined(dir, entry));
                }
                if !step.rests.is_empty() {
                    step.dirs.push(joined(dir, entry));
                }
            }
        }
        for step in steps.values().filter(|step| !step.dirs.is_empty()) {
            self.look_up(&step.dirs, &step.rests, found, visit);
        }
    }

    fn listing(&self, dir: &str) -> Arc<Vec<String>> {
        self.listings.get(dir, || {
            let entries = fs::read_dir(self.paths.local(dir)).into_iter().flatten().flatten();
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
        })
    }
}

pub(super) type Steps<'a> = ByPath<Cow<'a, str>, Step<'a>>;

/// The names that start with one file or directory.
#[derive(Default)]
pub(super) struct Step<'a> {
    first: &'a str,
    is_last: bool,
    /// How the others go on.
    rests: Vec<&'a str>,
    /// Where that has been found.
    dirs: Vec<String>,
}

/// The paths whose coming into a directory could give one of these names a file.
pub(super) fn sought_names(steps: &Steps) -> Vec<String> {
    let mut names = Vec::new();
    for Step { first, is_last, rests, .. } in steps.values() {
        if *is_last || rests.len() > FEW_NAMES {
            names.push((*first).to_owned());
        }
        if rests.len() <= FEW_NAMES {
            names.extend(rests.iter().map(|rest| format!("{first}/{rest}")));
        }
    }
    names
}

/// Splits at the first separator. `split_once` takes six times as long in a build script.
fn split_first(name: &str) -> Option<(&str, &str)> {
    let mut rest = name.as_bytes();
    while let [byte, after @ ..] = rest {
        if *byte == b'/' || (cfg!(windows) && *byte == b'\\') {
            return Some((&name[..name.len() - rest.len()], &name[name.len() - after.len()..]));
        }
        rest = after;
    }
    None
}

/// The file systems of Windows and macOS ignore case.
fn folded(name: &str) -> Cow<'_, str> {
    if cfg!(target_os = "linux") { name.into() } else { name.to_lowercase().into() }
}

pub(super) fn joined(dir: &str, name: &str) -> String {
    match (dir, name) {
        (only, "") | (".", only) => only.to_owned(),
        _ => String::with_capacity(dir.len() + 1 + name.len()) + dir + MAIN_SEPARATOR_STR + name,
    }
}
