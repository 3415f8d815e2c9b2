//! Tries files in turn until one is acceptable. Every library is found by this one search.

use std::mem;
use std::path::{Path, PathBuf};

use cuew_toolchain::Version;

use crate::finder::{Finder, Place, Quest, Stage};
use crate::init_error::InitError;
use crate::loaded::{Exports, Loaded};
use crate::origin::Origin;
use crate::platform::{self, Handle};
use crate::rejection::{Candidate, Rejection};

/// What the program asks of a library.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The only file or directory to try.
    pub path: Option<PathBuf>,
    /// In place of the description's.
    pub min_version: Option<Version>,
}

/// Boxed, since it is passed on many times.
type Attempt = Result<Box<Loaded>, Candidate>;

pub(crate) struct Search<'a> {
    pub quest: Quest<'a>,
    pub finder: &'static dyn Finder,
    pub request: &'a Request,
}

impl Search<'_> {
    /// Takes the library that was chosen, else the one that the process has, else the first
    /// acceptable one.
    ///
    /// # Safety
    /// The request's path must lead to this library, or to something that keeps its promises.
    pub unsafe fn run(&self) -> Result<Box<Loaded>, InitError> {
        // SAFETY: the caller vouches for the path, and so for what stands beside it.
        unsafe {
            let mut loaded = self.first_acceptable()?;
            self.finder.complete(&self.quest, &mut loaded);
            Ok(loaded)
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn first_acceptable(&self) -> Result<Box<Loaded>, InitError> {
        let choice = self.choice();
        let mut rejected = Vec::new();
        for name in &self.finder.resident_names(&self.quest) {
            let Some(handle) = Handle::resident(name) else { continue };
            let is_binding = self.quest.description.is_core && !self.is_companion(&handle);
            if choice.is_some() && !is_binding {
                continue;
            }
            // SAFETY: the process has already chosen to run this library under that name.
            let attempt = unsafe { self.identify(handle, name, Origin::Process, Stage::Adopted) };
            if is_binding {
                let Ok(loaded) = attempt else { continue };
                return self.admit(&loaded).map(|()| loaded);
            } else if let Some(loaded) = self.judge(attempt, &mut rejected) {
                return Ok(loaded);
            }
        }

        let (origin, places) = match &choice {
            Some(choice) => (choice.origin, self.files_at(choice)),
            None => (Origin::System, self.finder.usual_places(&self.quest)),
        };
        // SAFETY: each place is the caller's, the user's or the system's choice.
        let found =
            places.iter().find_map(|place| self.judge(unsafe { self.open(place) }, &mut rejected));
        found.ok_or_else(|| InitError::new(self.quest.description, self.finder, origin, rejected))
    }

    /// The first file that [`Self::run`] would open. `None` if the process has the library already, or
    /// the system's loader would choose.
    #[inline]
    pub fn first_file(&self) -> Option<PathBuf> {
        let resident = self.finder.resident_names(&self.quest);
        if resident.iter().any(|name| Handle::resident(name).is_some()) {
            return None;
        }
        let places = match self.choice() {
            Some(choice) => self.files_at(&choice),
            None => self.finder.usual_places(&self.quest),
        };
        places.into_iter().next().map(|place| place.path).filter(|path| path.is_absolute())
    }

    /// Takes a library that will do, and notes any other.
    fn judge(&self, attempt: Attempt, rejected: &mut Vec<Candidate>) -> Option<Box<Loaded>> {
        let candidate = match attempt {
            Ok(mut loaded) => match self.require(&loaded) {
                Ok(()) => {
                    loaded.passed_over = mem::take(rejected);
                    return Some(loaded);
                }
                Err(candidate) => candidate,
            },
            Err(candidate) => candidate,
        };
        // Several places often lead to one file.
        if rejected.iter().all(|other| other.path.as_os_str() != candidate.path.as_os_str()) {
            rejected.push(candidate);
        }
        None
    }

    /// Checks a library that cannot be changed any more against what was asked for.
    pub fn admit(&self, loaded: &Loaded) -> Result<(), InitError> {
        let (origin, candidate) = match self.choice() {
            Some(choice) if !self.files_at(&choice).iter().any(|file| loaded.is_at(&file.path)) => {
                let conflict = Rejection::Conflict { loaded: loaded.path.clone() };
                (choice.origin, self.candidate(&choice.path, conflict))
            }
            _ => match self.require(loaded) {
                Ok(()) => return Ok(()),
                Err(candidate) => (Origin::System, candidate),
            },
        };
        Err(InitError::new(self.quest.description, self.finder, origin, vec![candidate]))
    }

    fn choice(&self) -> Option<Place> {
        let (origin, path) = self.quest.environment.choice(self.request.path.as_deref())?;
        Some(Place { path, origin })
    }

    fn require(&self, loaded: &Loaded) -> Result<(), Candidate> {
        let required = self.request.min_version.unwrap_or(self.quest.description.min_version);
        match loaded.release() {
            found if found >= required => Ok(()),
            found => Err(self.candidate(&loaded.path, Rejection::TooOld { found, required })),
        }
    }

    /// Whether it is in the process only because we opened it for another library.
    fn is_companion(&self, handle: &Handle) -> bool {
        let has_it = |other: &&Loaded| other.companions.iter().any(|it| it.handle.is(handle));
        self.quest.neighbours.iter().any(has_it)
    }

    /// A chosen path is the file or its directory.
    fn files_at(&self, choice: &Place) -> Vec<Place> {
        let mut files = if choice.path.is_dir() {
            self.finder.files_in(&self.quest, choice)
        } else {
            Vec::new()
        };
        if files.is_empty() {
            files.push(Place { path: choice.path.clone(), origin: choice.origin });
        }
        files
    }

    /// # Safety
    /// Whatever is at `place` is run, and trusted to be what its exports say.
    unsafe fn open(&self, Place { path, origin }: &Place) -> Attempt {
        let reject = |reason| self.candidate(path, reason);
        // Opening a FIFO would hang. Only our own bare names are left to the system's search.
        let is_searched = !origin.is_choice() && path.is_relative();
        if !is_searched && !platform::may_be_file(path) {
            return Err(reject(Rejection::Absent));
        }
        if is_searched && path.to_str().is_some_and(|it| !self.quest.may_ask_system_for_all_of(it))
        {
            return Err(reject(Rejection::in_working_directory()));
        }
        let stage =
            if Handle::resident_at(path).is_some() { Stage::Adopted } else { Stage::Opened };
        if is_searched
            && stage == Stage::Opened
            && let Some(file) = self.cut_short_copy(path)
        {
            return Err(self.candidate(&file, Rejection::cut_short()));
        }
        // SAFETY: the caller vouches for the library, and so for what it needs.
        let (mut loaded, mut companions) = unsafe {
            let (handle, companions) = self.finder.open(&self.quest, path).map_err(reject)?;
            (self.identify(handle, path, *origin, stage)?, companions)
        };
        loaded.companions.append(&mut companions);
        Ok(loaded)
    }

    /// A file that would crash the system's loader, if that took it for the bare `name`.
    fn cut_short_copy(&self, name: &Path) -> Option<PathBuf> {
        for dir in &self.quest.environment.library_dirs() {
            let file = dir.join(name);
            // It takes the first of these, and never sees the rest.
            if let Some(is_whole) = platform::is_whole(&file) {
                return (!is_whole).then_some(file);
            }
        }
        // Its cache may put these in any order.
        let mut files = platform::system_dirs().into_iter().map(|dir| dir.join(name));
        files.find(|file| platform::is_whole(file) == Some(false))
    }

    /// Asks a library that was opened as `name` for its version. One that will not do is closed.
    ///
    /// # Safety
    /// Its exports must be what their names say.
    unsafe fn identify(
        &self,
        handle: Handle,
        name: &Path,
        origin: Origin,
        stage: Stage,
    ) -> Attempt {
        let description = self.quest.description;
        let path = handle.path().unwrap_or_else(|| name.to_owned());
        let reject = |reason| self.candidate(&path, reason);
        // SAFETY: the caller vouches for the exports, and so for what the library needs.
        let (companions, version) = unsafe {
            let companions = self.finder.prepare(&self.quest, &path, stage).map_err(reject)?;
            (companions, description.version_of(&handle, &path))
        };
        let version =
            version.and_then(|it| (description.place)(description, it, name)).map_err(reject)?;
        let (opened_as, passed_over) = (name.to_owned(), Vec::new());
        let mut loaded = Box::new(Loaded {
            description,
            exports: Exports::Opened(handle),
            path,
            opened_as,
            version,
            cuda: None,
            is_of_rocm: false,
            parts: None,
            origin,
            passed_over,
            companions,
        });
        // SAFETY: as above.
        match unsafe { self.finder.confirm(&self.quest, &mut loaded, stage) } {
            Ok(()) => Ok(loaded),
            Err(reason) => Err(self.candidate(&loaded.path, reason)),
        }
    }

    #[inline(never)]
    fn candidate(&self, path: &Path, reason: Rejection) -> Candidate {
        let has_own_versions = !self.quest.description.is_core;
        Candidate { path: path.to_owned(), reason, has_own_versions }
    }
}
