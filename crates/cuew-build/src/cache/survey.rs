//! What the files that a job reads are like now. Each is looked at once in a build.
//!
//! A compiler's list of headers does not tell all. A new header can hide a listed one, or answer a
//! `__has_include`; gcc lists a header by its link's target, and leaves out the second of two that
//! are equal under `#pragma once`. So each name that a listed file may have been reached by, or may
//! ask for, is looked up in each directory that is searched.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, is_separator};
use std::sync::Arc;

use blake3::Hash;
use cuew_cache::{Directives, Key, Stamp};
use walkdir::WalkDir;

use super::by_path::PathSet;
use super::ingredients::{Ingredients, Note};
use super::lookup::{Lookup, joined, sought_names};
use super::memo::Memo;
use crate::project::{Paths, paths};
use crate::tools::Identity;

/// All paths here are portable.
pub(super) struct Survey<'a> {
    paths: &'a Paths,
    own_dirs: BTreeSet<String>,
    system_dirs: BTreeSet<String>,
    /// Each of those, also with its links resolved.
    own_roots: Vec<String>,
    system_roots: Vec<String>,
    has_all_system_dirs: bool,
    /// Those of the command line.
    directives: Directives,
    targets: Memo<String>,
    files: Memo<Option<Header>>,
    lookup: Lookup<'a>,
    states: Memo<Option<Hash>>,
}

struct Header {
    /// From just before it was read.
    stamp: Stamp,
    hash: Hash,
    /// Whether it is the project's. Only then are its directives read.
    is_own: bool,
    /// Where in its path each name starts that an `#include` of it may have said.
    names: Vec<usize>,
    directives: Directives,
}

/// What a list of headers leads to.
#[derive(Default)]
pub(super) struct Findings {
    /// What exists under one of the names and is not listed, and whether it is the project's.
    pub others: BTreeMap<String, bool>,
    /// The directories in which something has been asked after.
    pub probed_dirs: Vec<String>,
    /// What has been asked after in vain by an absolute path.
    pub far: Vec<String>,
    /// The directories in which anything may have been asked after.
    pub open_dirs: Vec<String>,
    /// The compilers' directories in which a header was looked for.
    pub system_dirs: Vec<String>,
    /// The other directories that were looked in, with the names that were looked for.
    pub sought: Vec<(Vec<String>, Vec<String>)>,
}

impl<'a> Survey<'a> {
    pub fn new(paths: &'a Paths, identity: &Identity) -> Self {
        let portable = |dirs: &[String]| dirs.iter().map(|dir| paths.portable(dir)).collect();
        let roots = |dirs: &BTreeSet<String>| {
            let real = dirs.iter().filter_map(|dir| paths.local(dir).canonicalize().ok());
            let real = real.filter_map(|dir| paths.argument(&dir).ok());
            Vec::from_iter(BTreeSet::from_iter(real.chain(dirs.iter().cloned())))
        };
        let (own_dirs, system_dirs) =
            (portable(&identity.own_dirs), portable(&identity.system_dirs));
        let (own_roots, system_roots) = (roots(&own_dirs), roots(&system_dirs));
        let (files, states) = (Memo::new(), Memo::new());
        let directives = Directives::of(identity.directives.as_bytes());
        let has_all_system_dirs = identity.has_all_system_dirs;
        Self {
            paths,
            own_dirs,
            system_dirs,
            own_roots,
            system_roots,
            has_all_system_dirs,
            directives,
            targets: Memo::new(),
            files,
            lookup: Lookup::new(paths),
            states,
        }
    }

    /// `None` if it cannot be read.
    pub fn of_file(&self, file: &str) -> Option<Hash> {
        Option::as_ref(&self.header(file)).map(|header| header.hash)
    }

    /// What it was like when it was read.
    pub fn stamp(&self, file: &str) -> Option<Stamp> {
        Option::as_ref(&self.header(file)).map(|header| header.stamp)
    }

    /// The compilers' own directories of headers.
    pub fn system_roots(&self) -> &[String] {
        &self.system_roots
    }

    /// Where the project may have each header that this file names.
    pub fn files_named_in(&self, file: &str) -> Vec<String> {
        let header = self.header(file);
        Option::as_ref(&header)
            .map_or(Vec::new(), |it| self.places_of(&it.directives, dir_of(file)))
    }

    /// The same for the command line.
    pub fn forced_files(&self) -> Vec<String> {
        self.places_of(&self.directives, ".")
    }

    fn places_of(&self, directives: &Directives, beside: &str) -> Vec<String> {
        let Directives { includes, probes, defined, .. } = directives;
        let dirs = Vec::from_iter(self.own_dirs.iter().map(String::as_str).chain([beside]));
        let places = |name: &String| match Path::new(name).is_absolute() {
            true => vec![name.clone()],
            false => dirs.iter().map(|dir| joined(dir, name)).collect(),
        };
        [includes, probes, defined].into_iter().flatten().flat_map(places).collect()
    }

    /// The listed files, and all else that their compiler may have gone by.
    pub fn of_list(&self, list: &Ingredients) -> Option<Hash> {
        // A list can be of 100 kB, which is too much to keep for each source.
        let digest = blake3::hash(list.0.as_bytes());
        *self.states.get(&digest.to_hex(), || {
            let mut key = Key::new();
            key.add(digest.as_bytes());
            for file in list.files() {
                key.add(self.of_file(file)?.as_bytes());
            }
            // One that differs from every listed file was not read, so its text does not count.
            // Where it leads does: it may be the link by which a listed file was reached.
            let findings = self.findings(list);
            let twins = self.twins(list, &findings);
            for file in findings.others.keys() {
                key.add(&*self.target(file));
                key.add(file).add(twins.get(&**file).map_or(&[][..], |hash| hash.as_bytes()));
            }
            Some(key.finish())
        })
    }

    /// The project's files that are not listed, and have the text of one that is.
    pub fn twins<'f>(&self, list: &Ingredients, findings: &'f Findings) -> HashMap<&'f str, Hash> {
        let own = findings.others.iter().filter(|(_, is_own)| **is_own);
        let mut twins =
            HashMap::from_iter(own.filter_map(|it| Some((&**it.0, self.of_file(it.0)?))));
        if !twins.is_empty() {
            let listed: HashSet<_> = list.files().filter_map(|file| self.of_file(file)).collect();
            twins.retain(|_, hash| listed.contains(hash));
        }
        twins
    }

    pub fn findings(&self, list: &Ingredients) -> Findings {
        let headers: Vec<_> = list.files().map(|file| (file, self.header(file))).collect();
        let (mut names, mut defined) = (Vec::new(), Vec::new());
        let mut probes = Vec::from_iter(list.noted(Note::Probe));
        let (mut all, mut probes_any) = (vec![&self.directives], list.has(Note::PastedProbe));
        for (file, header) in &headers {
            let Some(Header { names: starts, directives, .. }) = &**header else { continue };
            names.extend(starts.iter().map(|start| &file[*start..]));
            all.push(directives);
        }
        for directives in all {
            names.extend(directives.includes.iter().map(String::as_str));
            probes.extend(directives.probes.iter().map(String::as_str));
            defined.extend(directives.defined.iter().map(String::as_str));
            probes_any |= directives.probes_any || !directives.computed.is_empty();
        }
        probes.extend(defined.into_iter().filter(|_| probes_any || list.has(Note::ComputedProbe)));
        let (absolute, probes): (Vec<_>, Vec<_>) =
            probes.into_iter().partition(|name| Path::new(name).is_absolute());

        let mut findings = Findings::default();
        let listed = PathSet::from_iter(headers.iter().map(|(file, _)| *file));
        for (dirs, is_own) in
            [(self.system_dirs.iter().cloned().collect(), false), (self.search_dirs(list), true)]
        {
            let (dirs, mut found) = (Vec::from_iter(dirs), Vec::new());
            self.lookup.look_up(&dirs, &names, &mut found, &mut |dirs, steps| match is_own {
                true => findings.sought.push((dirs.to_vec(), sought_names(steps))),
                // A name such as `../../a.h` leads out of the compiler's directories, into busy ones.
                false if dirs.iter().any(|dir| dir.ends_with("..")) => {
                    findings.sought.push((dirs.to_vec(), sought_names(steps)))
                }
                false => findings.system_dirs.extend_from_slice(dirs),
            });
            self.lookup.look_up(&dirs, &probes, &mut found, &mut |dirs, steps| {
                findings.probed_dirs.extend_from_slice(dirs);
                findings.sought.push((dirs.to_vec(), sought_names(steps)));
            });
            found.retain(|file| !listed.contains(&**file));
            findings.others.extend(found.into_iter().map(|file| (file, is_own)));
            for dir in dirs.iter().filter(|_| probes_any) {
                self.add_all_in(dir, if is_own { usize::MAX } else { 1 }, &mut findings);
            }
        }
        for file in absolute {
            if Path::new(file).exists() {
                findings.others.insert(file.to_owned(), false);
            } else {
                findings.far.push(file.to_owned());
            }
        }
        findings.others.retain(|file, _| !listed.contains(&**file));
        findings
    }

    /// Where an `#include` of the project's looks: the include directories, and beside its own file.
    fn search_dirs(&self, list: &Ingredients) -> BTreeSet<String> {
        let own = list
            .files()
            .filter(|file| Option::as_ref(&self.header(file)).is_some_and(|it| it.is_own));
        // The source comes first, and is the project's wherever it is.
        let beside: BTreeSet<_> = list.files().take(1).chain(own).map(dir_of).collect();
        beside.into_iter().map(str::to_owned).chain(self.own_dirs.iter().cloned()).collect()
    }

    /// Where `a/b/c.h`, `b/c.h` and `c.h` start, as far as the file may have been included so.
    fn names_of(&self, file: &str, is_own: bool) -> Vec<usize> {
        let mut names = Vec::from_iter(starts_below(&self.system_roots, file).filter(|_| !is_own));
        if names.is_empty() {
            names.extend(file.match_indices(is_separator).map(|(at, _)| at + 1).chain([0]));
        }
        names
    }

    /// For a `__has_include` of a name that cannot be known.
    fn add_all_in(&self, dir: &str, depth: usize, findings: &mut Findings) {
        let local = self.paths.local(dir);
        findings.open_dirs.push(dir.to_owned());
        let is_input = |path: &Path| !paths::is_hidden(path) && !self.paths.is_output(path);
        let walk = WalkDir::new(&local).follow_links(true).max_depth(depth).into_iter();
        for entry in walk.filter_entry(|it| it.depth() == 0 || is_input(it.path())).flatten() {
            let below = entry.path().strip_prefix(&local).unwrap_or(entry.path());
            let path = joined(dir, &below.to_string_lossy());
            if entry.file_type().is_dir() && entry.depth() < depth {
                findings.open_dirs.push(path);
            } else {
                findings.others.entry(path).or_insert(false);
            }
        }
    }

    pub fn is_own(&self, file: &str) -> bool {
        // The innermost decides: a toolkit may be inside the project, as in a virtualenv.
        match [&self.own_roots, &self.system_roots].map(|roots| starts_below(roots, file).max()) {
            [None, None] => self.has_all_system_dirs || Path::new(file).is_relative(),
            [own, system] => own >= system,
        }
    }

    fn header(&self, file: &str) -> Arc<Option<Header>> {
        self.files.get(file, || {
            let path = self.paths.local(file);
            let stamp = Stamp::at(&path)?;
            let (bytes, is_own) = (fs::read(path).ok()?, self.is_own(file));
            let directives = if is_own { Directives::of(&bytes) } else { Directives::default() };
            let names = self.names_of(file, is_own);
            Some(Header { stamp, hash: blake3::hash(&bytes), is_own, names, directives })
        })
    }

    /// With its links resolved, or empty if one dangles.
    fn target(&self, file: &str) -> Arc<String> {
        self.targets.get(file, || {
            // Many files share a directory, which is then resolved once.
            if let Some((dir, name)) = file.rsplit_once(is_separator).filter(|it| !it.0.is_empty())
                && self.paths.local(file).symlink_metadata().is_ok_and(|it| it.is_file())
            {
                return joined(&self.target(dir), name);
            }
            let real = self.paths.local(file).canonicalize().ok();
            let real = real.and_then(|real| self.paths.argument(&real).ok());
            self.paths.portable(&real.unwrap_or_default())
        })
    }
}

fn dir_of(file: &str) -> &str {
    file.rsplit_once(is_separator).map_or(".", |it| it.0)
}

/// Where the rest of `file` starts, for each of `roots` that it is below.
fn starts_below<'a>(roots: &'a [String], file: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_above = |root: &&String| {
        file.as_bytes().get(root.len()).is_some_and(|byte| is_separator(char::from(*byte)))
            && file.starts_with(root.as_str())
    };
    roots.iter().filter(is_above).map(|root| root.len() + 1)
}
