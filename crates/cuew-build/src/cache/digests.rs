//! What the files that a job reads are like now. Each is looked at once in a build.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, is_separator};
use std::sync::{Arc, Mutex, PoisonError};

use blake3::{Hash, Hasher};

use crate::paths::Paths;

pub(super) struct Digests<'a> {
    paths: &'a Paths,
    /// The project's include directories. These and all other paths here are portable.
    include_dirs: Vec<String>,
    files: Memo<Option<Content>>,
    listings: Memo<HashSet<OsString>>,
    lists: Memo<Option<Hash>>,
}

struct Content {
    hash: Hash,
    /// The headers that it asks after with `__has_include`.
    probes: Vec<String>,
}

/// Hashes fields so that none can run into the next.
#[derive(Clone, Default)]
pub(super) struct Key(Hasher);

impl Key {
    pub fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let field = field.as_ref();
        self.0.update(&(field.len() as u64).to_le_bytes()).update(field);
        self
    }

    pub fn finish(&self) -> Hash {
        self.0.finalize()
    }
}

impl<'a> Digests<'a> {
    pub fn new(paths: &'a Paths, include_dirs: &[String]) -> Self {
        let include_dirs = include_dirs.iter().map(|dir| paths.portable(dir)).collect();
        Self { paths, include_dirs, files: Memo::new(), listings: Memo::new(), lists: Memo::new() }
    }

    /// `None` if it cannot be read.
    pub fn of_file(&self, file: &str) -> Option<Hash> {
        Option::as_ref(&self.content(file)).map(|content| content.hash)
    }

    /// The files on the lines of `list`, and also any of the project's that could stand in their
    /// place: a new header that hides a listed one changes no listed file.
    pub fn of_list(&self, list: &str) -> Option<Hash> {
        // A list can be of 100 kB, which is too much to keep for each source.
        *self.lists.get(&blake3::hash(list.as_bytes()).to_hex(), || {
            let (mut key, mut names) = (Key::default(), BTreeSet::new());
            for file in list.lines() {
                let content = self.content(file);
                let Content { hash, probes } = Option::as_ref(&content)?;
                key.add(file).add(hash.as_bytes());
                names.extend(probes.iter().cloned());
            }
            for dir in self.search_dirs(list) {
                let listing = self.listing(dir);
                let tails = list.lines().flat_map(tails).chain(names.iter().map(String::as_str));
                for tail in tails {
                    let first = tail.split(is_separator).next().unwrap_or(tail);
                    let may_exist = first == ".." || listing.contains(Path::new(first).as_os_str());
                    if may_exist && self.paths.local(dir).join(tail).is_file() {
                        key.add(dir).add(tail);
                    }
                }
            }
            Some(key.finish())
        })
    }

    /// Where an `#include` of the project's looks: the include directories, and beside its own file.
    pub fn search_dirs<'s>(&'s self, list: &'s str) -> BTreeSet<&'s str> {
        // The source comes first, and is the project's wherever it is.
        let own = list.lines().enumerate().filter(|(at, file)| *at == 0 || self.is_own(file));
        let beside =
            own.map(|(_, file)| file.rsplit_once(is_separator).map_or(".", |(dir, _)| dir));
        self.include_dirs.iter().map(String::as_str).chain(beside).collect()
    }

    fn is_own(&self, file: &str) -> bool {
        Path::new(file).is_relative() || self.include_dirs.iter().any(|dir| file.starts_with(dir))
    }

    fn content(&self, file: &str) -> Arc<Option<Content>> {
        self.files.get(file, || {
            let bytes = fs::read(self.paths.local(file)).ok()?;
            let probes = if self.is_own(file) { probes_in(&bytes) } else { Vec::new() };
            Some(Content { hash: blake3::hash(&bytes), probes })
        })
    }

    fn listing(&self, dir: &str) -> Arc<HashSet<OsString>> {
        self.listings.get(dir, || {
            let entries = fs::read_dir(self.paths.local(dir)).into_iter().flatten().flatten();
            entries.map(|entry| entry.file_name()).collect()
        })
    }
}

/// What an `#include` of it may have said: `a/b/c.h`, `b/c.h` or `c.h`.
fn tails(file: &str) -> impl Iterator<Item = &str> {
    [file].into_iter().chain(file.match_indices(is_separator).map(|(at, _)| &file[at + 1..]))
}

fn probes_in(source: &[u8]) -> Vec<String> {
    let source = String::from_utf8_lossy(source);
    let operands = source.split("__has_include").skip(1);
    operands.filter_map(|rest| rest.split(['"', '<', '>']).nth(1)).map(str::to_owned).collect()
}

struct Memo<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T> Memo<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    /// Two threads may both compute it, and then both get the first answer.
    fn get(&self, key: &str, compute: impl FnOnce() -> T) -> Arc<T> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(key).cloned();
        known.unwrap_or_else(|| {
            let value = Arc::new(compute());
            lock().entry(key.to_owned()).or_insert(value).clone()
        })
    }
}
