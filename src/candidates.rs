//! Tries libraries in turn until one is acceptable. The driver and NVRTC share all of this.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::platform::Library;
use crate::search::{Environment, Origin};
use crate::{Candidate, InitError, Rejection, Version};

/// What sets one of NVIDIA's libraries apart.
#[derive(Debug)]
pub(crate) struct Product {
    pub words: &'static Words,
    pub default_minimum: Version,
    /// The names that it goes by once loaded.
    pub resident_names: &'static [&'static str],
    /// Its files in a directory, best first.
    pub files_in: fn(&Path) -> Vec<PathBuf>,
    /// Where to look when nobody has chosen a path. A bare name is for the system's loader.
    pub usual_places: fn(&Environment) -> Vec<PathBuf>,
    /// Calls the library, so its exports must be what their names say.
    pub version_of: unsafe fn(&Library) -> Result<Version, Rejection>,
}

/// What messages say of a [`Product`].
#[derive(Debug)]
pub(crate) struct Words {
    pub name: &'static str,
    /// The variable through which users choose a file.
    pub variable: &'static str,
    pub install: &'static str,
    pub update: &'static str,
}

/// What the program asks of a library.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Request {
    pub path: Option<PathBuf>,
    pub min_version: Version,
}

/// A library that has told its version.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub library: Library,
    pub path: PathBuf,
    pub version: Version,
    pub passed_over: Vec<Candidate>,
}

impl Loaded {
    fn require(&self, required: Version) -> Result<(), Candidate> {
        if self.version >= required {
            return Ok(());
        }
        Err(Candidate::new(self.path.clone(), Rejection::TooOld { found: self.version, required }))
    }

    fn is_at(&self, file: &Path) -> bool {
        // Even asking opens the file, which would hang on a FIFO. It may be gone, though.
        let is_special = file.metadata().is_ok_and(|found| !found.is_file());
        !is_special && Library::resident(file).is_some_and(|library| library.is(&self.library))
    }
}

impl Product {
    pub fn default_request(&self) -> Request {
        Request { path: None, min_version: self.default_minimum }
    }

    /// Takes the library that the process has, else the first acceptable one.
    ///
    /// # Safety
    /// The request's path must lead to this product, or to something that keeps its promises.
    pub unsafe fn search(&self, request: &Request) -> Result<Loaded, InitError> {
        let environment = Environment::of_process(self.words.variable);
        if let Some(loaded) = self.resident() {
            return self.admit(&loaded, request, &environment).map(|()| loaded);
        }
        let (origin, places) = match environment.choice(request.path.as_deref()) {
            Some((origin, path)) => (origin, self.files_at(path)),
            None => (Origin::System, (self.usual_places)(&environment)),
        };
        let mut rejected = Vec::new();
        for place in places {
            // SAFETY: the place is the caller's, the user's or the system's choice.
            let loaded = unsafe { self.open(&place, origin) };
            match loaded.and_then(|loaded| loaded.require(request.min_version).map(|()| loaded)) {
                Ok(loaded) => return Ok(Loaded { passed_over: rejected, ..loaded }),
                // Several places often lead to one file.
                Err(candidate) if rejected.contains(&candidate) => {}
                Err(candidate) => rejected.push(candidate),
            }
        }
        Err(InitError::new(self.words, origin, rejected))
    }

    /// Checks a library that is in the process already against what was asked for.
    pub fn admit(
        &self,
        loaded: &Loaded,
        request: &Request,
        environment: &Environment,
    ) -> Result<(), InitError> {
        let fail = |origin, candidate| InitError::new(self.words, origin, vec![candidate]);
        if let Some((origin, path)) = environment.choice(request.path.as_deref())
            && !self.files_at(path.clone()).iter().any(|file| loaded.is_at(file))
        {
            let conflict = Rejection::Conflict { loaded: loaded.path.clone() };
            return Err(fail(origin, Candidate::new(path, conflict)));
        }
        loaded.require(request.min_version).map_err(|candidate| fail(Origin::System, candidate))
    }

    /// What other code in the process has loaded, such as PyTorch or another copy of cuew.
    fn resident(&self) -> Option<Loaded> {
        self.resident_names.iter().map(Path::new).find_map(|name| {
            // SAFETY: the process has already chosen to run this library under that name.
            unsafe { self.identify(Library::resident(name)?, name) }.ok()
        })
    }

    /// A chosen path is the file or its directory.
    fn files_at(&self, path: PathBuf) -> Vec<PathBuf> {
        let files = if path.is_dir() { (self.files_in)(&path) } else { Vec::new() };
        if files.is_empty() { vec![path] } else { files }
    }

    /// # Safety
    /// Whatever is at `place` is run, and trusted to be what its exports say.
    unsafe fn open(&self, place: &Path, origin: Origin) -> Result<Loaded, Candidate> {
        let reject = |reason| Candidate::new(place.to_owned(), reason);
        // Opening a FIFO would hang. Only our own bare names are left to the system's search.
        let is_searched = origin == Origin::System && place.is_relative();
        match (!is_searched).then(|| place.canonicalize()) {
            None => {}
            Some(Ok(file)) if file.is_file() => {}
            // The system will say so in its own words.
            Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied => {}
            Some(_) => return Err(reject(Rejection::Absent)),
        }
        // SAFETY: the caller vouches for the library.
        unsafe { self.identify(Library::open(place).map_err(reject)?, place) }
    }

    /// Asks `library`, which was opened as `name`, for its version. If it has none, it is closed.
    ///
    /// # Safety
    /// Its exports must be what their names say.
    unsafe fn identify(&self, library: Library, name: &Path) -> Result<Loaded, Candidate> {
        let path = library.path().unwrap_or_else(|| name.to_owned());
        // SAFETY: the caller vouches for the exports.
        match unsafe { (self.version_of)(&library) } {
            Ok(version) => Ok(Loaded { library, path, version, passed_over: Vec::new() }),
            Err(reason) => Err(Candidate::new(path, reason)),
        }
    }
}
