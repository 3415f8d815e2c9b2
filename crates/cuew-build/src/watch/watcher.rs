//! Turns a build's interests into the paths whose dates show cargo a change.
//!
//! Cargo runs the script again if a watched path is missing, or is dated after the script's start. A
//! file that is moved or unpacked into place keeps its old date, so each directory and each link on the
//! way to it is watched too.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cuew_cache::{Inspection, Moment};
use walkdir::WalkDir;

use super::rivals::{self, Rival};
use super::{links, shallow};
use crate::cargo::Cargo;
use crate::interest::Interest;
use crate::project::Paths;
use crate::project::workshop::WATCHED;

/// The most entries that cargo is made to walk in one directory, where it cannot be kept from walking.
const MAX_WALKED: usize = 20_000;

struct Watcher<'a> {
    paths: &'a Paths,
    start: Moment,
    inspection: Inspection<'a>,
    /// The package's root and the output directories, with links resolved.
    busy: Vec<PathBuf>,
    /// The other directories in which programs make and remove files all the time.
    restless: Vec<PathBuf>,
    /// What each path comes to with its links resolved.
    resolved: HashMap<OsString, PathBuf>,
    files: Vec<PathBuf>,
    /// The watched directories of those, as they were spelt.
    holders: HashSet<OsString>,
    /// The paths that `add_way_to` has been through.
    ways: HashSet<OsString>,
    /// The directories whose own dates count.
    dirs: BTreeSet<OsString>,
    /// The links to directories, whose own dates count too.
    dir_links: Vec<PathBuf>,
    rivals: Vec<Rival>,
    absent: BTreeSet<OsString>,
    must_rerun: bool,
}

/// `start` is from before the build read anything.
pub(crate) fn tell_cargo(start: Moment, paths: &Paths, cargo: &Cargo) {
    let mut interests = cargo.take_interests();
    if interests.is_empty() {
        return;
    }
    let busy = [&paths.root, &paths.output].into_iter().chain(&paths.copy).chain(&paths.cargos);
    let restless =
        [env::home_dir(), Some(env::temp_dir()), cargo.provided("CARGO_HOME").map(Into::into)];
    let mut watcher = Watcher {
        paths,
        start,
        inspection: Inspection::new(start, &paths.root, None),
        busy: busy.filter_map(|dir| dir.canonicalize().ok()).collect(),
        restless: restless.iter().flatten().filter_map(|dir| dir.canonicalize().ok()).collect(),
        resolved: HashMap::new(),
        files: Vec::new(),
        holders: HashSet::new(),
        ways: HashSet::new(),
        dirs: BTreeSet::new(),
        dir_links: Vec::new(),
        rivals: Vec::new(),
        absent: BTreeSet::new(),
        must_rerun: false,
    };
    // These come last, since they need nothing in a directory that is watched already.
    interests.sort_by_key(|interest| matches!(interest, Interest::Names { .. }));
    interests.into_iter().for_each(|interest| watcher.add(interest));
    // Cargo takes a path that is not there to have changed.
    let always = || vec![paths.output.join(WATCHED).join("never-there")];
    for path in watcher.finish().unwrap_or_else(always) {
        cargo.say("rerun-if-changed", path.display());
    }
}

impl Watcher<'_> {
    fn add(&mut self, interest: Interest) {
        match interest {
            Interest::Content(file) => self.add_content(file),
            Interest::Entries(dir) if self.holders.contains(dir.as_os_str()) => {}
            Interest::Entries(dir) => self.add_path(&dir, |this, dir| {
                if dir.is_dir() {
                    let real = this.resolve(&dir);
                    this.dirs.insert(real.into());
                } else {
                    this.files.push(dir);
                }
            }),
            Interest::Presence(path) => self.add_presence(&path),
            Interest::Names { dirs, names } => {
                dirs.iter().for_each(|it| self.add_names(it, &names))
            }
            Interest::Unwatchable => self.must_rerun = true,
        }
    }

    fn add_content(&mut self, file: PathBuf) {
        if self.is_plain_and_held(&file) {
            return self.files.push(file);
        }
        self.add_path(&file, |this, file| {
            // However often other files come and go in a directory such as the root, only its date shows an
            // older file's arrival. On Windows, watching it would run the script in every build.
            if !this.add_holders(&file) && cfg!(unix) {
                let real = this.resolve(&file);
                this.dirs.extend(real.parent().map(OsString::from));
            }
            this.files.push(file);
        });
    }

    /// Whether it is an unchanged file in a directory that is watched already. A build has a thousand
    /// such headers and is not optimised, so each gets just one look.
    fn is_plain_and_held(&self, file: &Path) -> bool {
        file.parent().is_some_and(|dir| self.holders.contains(dir.as_os_str()))
            && file.symlink_metadata().is_ok_and(|it| it.is_file() && self.start.is_after(&it))
    }

    /// Watches the way to a path, and calls `if_there` unless nothing is at its end.
    fn add_path(&mut self, path: &Path, if_there: impl FnOnce(&mut Self, PathBuf)) {
        let path = self.paths.root.join(path);
        // Only the script changes such a file, and cargo would take it to have changed every time.
        if self.paths.is_generated(&path) {
            return;
        }
        if !path.exists() {
            path.parent().map(|dir| self.resolve(dir));
            self.absent.insert(path.into());
            return;
        }
        self.resolve(&path);
        // It changed during the build, perhaps to something with an old date.
        self.must_rerun |= !path.is_dir() && !self.inspection.is_settled(&path);
        if_there(self, path);
    }

    fn add_presence(&mut self, path: &Path) {
        if self.is_plain_and_held(path) {
            return;
        }
        self.add_path(path, |this, path| {
            if !path.is_dir() && !this.add_holders(&path) {
                this.files.push(path);
            }
        });
    }

    fn add_names(&mut self, dir: &Path, names: &[String]) {
        if self.holders.contains(dir.as_os_str()) {
            return;
        }
        let whole = self.paths.root.join(dir);
        if !whole.is_dir() {
            return self.add_presence(dir);
        }
        let real = self.resolve(&whole);
        if !self.dirs.contains(real.as_os_str()) {
            names.iter().for_each(|name| self.add_presence(&whole.join(name)));
        }
    }

    /// Watches the directories above the file. False if the file is directly in one such as the package's
    /// root, whose entries change for many other reasons.
    fn add_holders(&mut self, file: &Path) -> bool {
        let real = self.resolve(file);
        self.add_way_to(&real);
        let is_watched = real.parent().is_some_and(|dir| self.dirs.contains(dir.as_os_str()));
        self.holders
            .extend(file.parent().filter(|_| is_watched && !file.is_symlink()).map(OsString::from));
        is_watched
    }

    /// Watches the directories above a path that has no links, since each shows that the next was replaced.
    fn add_way_to(&mut self, real: &Path) {
        // Where cargo walks all that is below a directory, those above a toolkit hold too much.
        let count = if cfg!(unix) || real.starts_with(&self.paths.root) { usize::MAX } else { 1 };
        for (entry, dir) in real.ancestors().zip(real.ancestors().skip(1)).take(count) {
            if self.is_busy(entry) || !self.ways.insert(entry.into()) {
                break;
            }
            if !self.is_busy(dir) && !self.restless.iter().any(|it| it == dir) {
                self.dirs.insert(dir.into());
            } else if cfg!(unix) && entry != real {
                self.rivals.extend(rivals::of(entry, real));
                if is_project(dir) && rivals::came_with_its_date(entry) {
                    self.dirs.insert(dir.into());
                }
            }
        }
    }

    fn is_busy(&self, dir: &Path) -> bool {
        self.busy.iter().any(|place| place.starts_with(dir))
    }

    /// Gives the path without links, and watches each that it had.
    fn resolve(&mut self, path: &Path) -> PathBuf {
        if let Some(known) = self.resolved.get(path.as_os_str()) {
            return known.clone();
        }
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
            return path.to_owned();
        };
        // Links may lead in a circle.
        self.resolved.insert(path.into(), path.to_owned());
        let dir = self.resolve(parent);
        let entry = dir.join(last);
        let real = match entry.read_link() {
            _ if last.as_os_str() == ".." => dir.parent().unwrap_or(&dir).to_owned(),
            Ok(target) => {
                // Cargo sees the date of a link to a directory, and never that of a link to a file.
                match entry.is_dir() {
                    true => {
                        self.add_way_to(&entry);
                        self.dir_links.push(entry);
                    }
                    false => _ = self.dirs.insert(dir.clone().into()),
                }
                self.resolve(&dir.join(target))
            }
            Err(_) => entry,
        };
        self.resolved.insert(path.into(), real.clone());
        real
    }

    /// The paths to watch, or `None` if none would show every change.
    fn finish(mut self) -> Option<Vec<PathBuf>> {
        if self.must_rerun {
            return None;
        }
        let mut watched = std::mem::take(&mut self.files);
        let mut direct = std::mem::take(&mut self.dir_links);
        for Rival { path, detour } in std::mem::take(&mut self.rivals) {
            // If the two directories swap names, only their parent's date shows it. A rival that the build
            // also uses is unlikely to be swapped in.
            if !self.dirs.contains(path.as_os_str()) {
                self.dirs.extend(path.parent().filter(|it| is_project(it)).map(OsString::from));
            }
            direct.push(detour);
        }
        let dirs = self.dirs.iter().filter(|dir| !self.paths.is_generated(dir.as_ref()));
        let (absent, dirs) = (Vec::from_iter(&self.absent), Vec::from_iter(dirs));
        let home = self.paths.output.join(WATCHED);
        let made = links::make(&home, &absent, &dirs).ok();
        match made.and_then(|()| shallow::spelling(&home, 1 + links::NAME_LEN)) {
            Some(spelling) => watched.push(spelling.into()),
            None => {
                let nearest = |path| Path::new(path).ancestors().find(|dir| dir.is_dir());
                let all = absent.into_iter().chain(dirs).filter_map(nearest);
                direct.extend(BTreeSet::from_iter(all).into_iter().map(Path::to_owned));
            }
        }
        for dir in direct {
            let spelling = shallow::spelling(&dir, 0).map(PathBuf::from);
            watched.push(spelling.or_else(|| self.can_be_walked(&dir).then_some(dir))?);
        }
        Some(watched)
    }

    fn can_be_walked(&self, dir: &Path) -> bool {
        dir.canonicalize().is_ok_and(|real| !self.is_busy(&real))
            && WalkDir::new(dir).into_iter().nth(MAX_WALKED).is_none()
    }
}

/// Whether it is a package's or a workspace's root, whose entries change only as people work on the project.
fn is_project(dir: &Path) -> bool {
    dir.join("Cargo.toml").exists()
}
