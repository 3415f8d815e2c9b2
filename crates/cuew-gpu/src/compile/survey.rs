//! Every path that a compilation may look at, and what is there.
//!
//! NVRTC does not tell which headers it read. So each name in a directive is looked up in each directory
//! that may be searched, whatever the conditions around it come to, and each file found is read in turn.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use blake3::Hash;
use cuew_cache::{Directives, Key, Pieces, Spelling};

use super::macros::Macros;
use super::options::Options;
use super::program::Program;
use crate::headers;

/// Paths, with a digest of what is at each. A relative one is from the working directory.
#[derive(Default)]
pub(super) struct Survey {
    /// Each with whether it is there.
    pub paths: Vec<(String, bool)>,
    state: Key,
    /// The place in `paths` at which each file was first met.
    firsts: HashMap<FileId, usize>,
}

impl Survey {
    /// Follows the program's directives. `None` if those do not tell all that the result depends on.
    pub fn of(
        program: &Program,
        options: &Options,
        toolkit_dirs: &[PathBuf],
        has_standard: bool,
    ) -> Option<Self> {
        let dirs = [&options.include_dirs, toolkit_dirs].concat();
        let mut walk = Walk { dirs, has_standard, ..Walk::default() };
        let home = parent(&program.file_name);
        walk.read(home, program.source.as_bytes())?;
        for dir in [home, Path::new("")] {
            walk.read(dir, options.directives.as_bytes())?;
        }
        for text in &program.name_expressions {
            walk.read(home, text.as_bytes())?;
        }
        for (name, text) in &program.headers {
            // A name may be taken from the source's directory too.
            for dir in [parent(name), &home.join(parent(name))] {
                walk.read(dir, text.as_bytes())?;
            }
        }
        walk.finish()
    }

    /// Looks again at the paths of an earlier survey. If the digest is the same, so would the paths be.
    pub fn again(paths: &[impl AsRef<[u8]>]) -> Option<Self> {
        let mut this = Self::default();
        for path in paths {
            this.look_at(str::from_utf8(path.as_ref()).ok()?)?;
        }
        Some(this)
    }

    /// Whether a second look finds the same. This needs no clock, which a file server may have behind ours.
    pub fn still_holds(&self) -> bool {
        let paths = Vec::from_iter(self.paths.iter().map(|it| &it.0));
        Self::again(&paths).is_some_and(|now| now.digest() == self.digest())
    }

    pub fn digest(&self) -> Hash {
        self.state.finish()
    }

    /// Gives the content if there is a file. Fails on what cannot be read, or is a pipe or a device.
    fn look_at(&mut self, path: &str) -> Option<Option<Vec<u8>>> {
        let metadata = match fs::metadata(path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => {
                None
            }
            other => Some(other.ok()?),
        };
        self.paths.push((path.to_owned(), metadata.is_some()));
        self.state.add(path).add([u8::from(metadata.is_some())]);
        let Some(metadata) = metadata.filter(|it| !it.is_dir()) else {
            self.state.add([]).add([]);
            return Some(None);
        };
        let content = metadata.is_file().then(|| fs::read(path))?.ok()?;
        // To `#pragma once`, a link to a header is not the same as a copy of it.
        let first = *self.firsts.entry(file_id(path, &metadata)?).or_insert(self.paths.len());
        self.state.add(first.to_le_bytes()).add(blake3::hash(&content).as_bytes());
        Some(Some(content))
    }
}

#[derive(Default)]
struct Walk {
    dirs: Vec<PathBuf>,
    survey: Survey,
    pending: Vec<String>,
    met: HashSet<String>,
    /// Each file that was read, by its real directory. `a/../a/x.h` could otherwise lead on for ever.
    followed: HashSet<PathBuf>,
    /// The directories of the files that were read, and the names that those have in quotes.
    homes: BTreeSet<PathBuf>,
    quoted: BTreeSet<String>,
    macros: Macros,
    pieces: Pieces,
    /// Each `#include` whose name a macro gives, with the directory of its file.
    computed: BTreeSet<(PathBuf, String)>,
    /// Whether the compilation is given [`headers::STANDARD`].
    has_standard: bool,
    /// The places in [`headers::STANDARD`] of those that were read.
    standard: HashSet<usize>,
}

impl Walk {
    /// Takes note of the headers that a file in `home` names.
    fn read(&mut self, home: &Path, text: &[u8]) -> Option<()> {
        let (Directives { spellings, computed, macros, probes_any: false, .. }, pieces) =
            Directives::with_pieces(text)
        else {
            return None;
        };
        self.pieces.add(&pieces);
        self.homes.insert(home.to_owned());
        self.computed.extend(computed.into_iter().map(|operand| (home.to_owned(), operand)));
        macros.into_iter().for_each(|it| self.macros.add(it));
        self.look_for(home, spellings)
    }

    fn look_for(&mut self, home: &Path, spellings: Vec<Spelling>) -> Option<()> {
        for Spelling { name, is_quoted } in spellings {
            let absolute = Path::new(&name).is_absolute().then(PathBuf::new);
            for dir in is_quoted
                .then(|| home.to_owned())
                .into_iter()
                .chain(absolute)
                .chain(self.dirs.clone())
            {
                self.add(&dir, &name)?;
            }
            let is_it = |names: &[&str]| names.iter().any(|it| Path::new(&name).ends_with(it));
            if self.has_standard
                && let Some(at) = headers::STANDARD.iter().position(|(names, _)| is_it(names))
                && self.standard.insert(at)
            {
                self.read(Path::new(""), headers::STANDARD[at].1.as_bytes())?;
            }
            self.quoted.extend(is_quoted.then_some(name));
        }
        Some(())
    }

    fn add(&mut self, dir: &Path, name: &str) -> Option<()> {
        let path = dir.join(name).into_os_string().into_string().ok()?;
        // NVRTC tries this ending for a name that has none.
        let with_ending = Path::new(name).extension().is_none().then(|| format!("{path}.stdh"));
        let new = with_ending.into_iter().chain([path]).filter(|it| self.met.insert(it.clone()));
        self.pending.extend(new);
        Some(())
    }

    /// Each round may bring new macros and directories, which give further paths.
    fn finish(mut self) -> Option<Survey> {
        loop {
            self.follow_pending()?;
            for (home, operand) in self.computed.clone() {
                self.look_for(&home, self.macros.names(&operand)?)?;
            }
            // Compilers for Windows also look beside each file that led to the one with the directive.
            if cfg!(windows) {
                for home in self.homes.clone() {
                    self.quoted.clone().iter().try_for_each(|name| self.add(&home, name))?;
                }
            }
            if self.pending.is_empty() {
                let looks_outside = self.pieces.has_clock()
                    || self.pieces.may_paste_clock(|word| self.macros.has(word))
                    || self.pieces.may_paste_probe();
                return (!looks_outside).then_some(self.survey);
            }
        }
    }

    fn follow_pending(&mut self) -> Option<()> {
        while let Some(path) = self.pending.pop() {
            let Some(content) = self.survey.look_at(&path)? else { continue };
            let real_dir = Path::new(".").join(parent(&path)).canonicalize().ok()?;
            if self.followed.insert(real_dir.join(Path::new(&path).file_name()?)) {
                self.read(parent(&path), &content)?;
            }
        }
        Some(())
    }
}

fn parent(path: &str) -> &Path {
    Path::new(path).parent().unwrap_or(Path::new(""))
}

#[cfg(unix)]
type FileId = (u64, u64);

#[cfg(unix)]
fn file_id(_: &str, metadata: &fs::Metadata) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
type FileId = PathBuf;

#[cfg(not(unix))]
fn file_id(path: &str, _: &fs::Metadata) -> Option<FileId> {
    fs::canonicalize(path).ok()
}
