//! Loads the process's one driver.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::platform::{self, Library};
use crate::search::{Environment, Origin};
use crate::{Candidate, Driver, InitError, Rejection, Version};

/// CUDA 4.0 brought today's model of contexts and threads.
const DEFAULT_MINIMUM: Version = Version::new(4, 0);

static DRIVER: OnceLock<Driver> = OnceLock::new();

/// Why the last default search failed. It is locked during any search, so there is one at a time.
static FAILURE: Mutex<Option<InitError>> = Mutex::new(None);

/// Finds the driver, loads it and checks its version.
///
/// Calling this is optional, since the first call of any function does the same, but only this
/// tells why there is no driver. After a failure, other functions do not search again and this one
/// does. It does not call [`cuInit`](crate::cuInit), so the process may still fork.
///
/// If `CUEW_DRIVER_PATH` names a file or its directory, only that is tried. Otherwise the driver
/// is the one that the process already has, or the first that works in the system's usual places.
///
/// ```
/// match cuew::cuew_init() {
///     Ok(driver) => println!("CUDA {}", driver.version()),
///     Err(why) => println!("{why}"),
/// }
/// ```
pub fn cuew_init() -> Result<&'static Driver, InitError> {
    // SAFETY: with no path, only the machine's own driver or the user's choice of one is run.
    unsafe { Loader::new().load() }
}

pub(crate) fn loaded() -> Option<&'static Driver> {
    DRIVER.get()
}

pub(crate) fn last_failure() -> Option<InitError> {
    lock().clone()
}

/// The driver for a function's first call. A failed search is not repeated, so calls stay cheap.
pub(crate) fn driver_for_call() -> Option<&'static Driver> {
    loaded().or_else(|| {
        let mut failure = lock();
        if failure.is_none() {
            // SAFETY: as in `cuew_init`.
            *failure = unsafe { Loader::new().load_once(&failure) }.err();
        }
        loaded()
    })
}

fn lock() -> MutexGuard<'static, Option<InitError>> {
    FAILURE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Loads the driver from a given place, or demands a version of it.
///
/// ```
/// use cuew::{Loader, Version};
///
/// // SAFETY: no path is given.
/// match unsafe { Loader::new().min_version(Version::new(12, 0)).load() } {
///     Ok(driver) => assert!(driver.version() >= Version::new(12, 0)),
///     Err(why) => println!("{why}"),
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Loader {
    path: Option<PathBuf>,
    min_version: Version,
}

impl Default for Loader {
    fn default() -> Self {
        Self::new()
    }
}

impl Loader {
    /// A loader that does what [`cuew_init`] does.
    pub fn new() -> Self {
        Self { path: None, min_version: DEFAULT_MINIMUM }
    }

    /// Tries only this file, or the driver in this directory. It overrides `CUEW_DRIVER_PATH`.
    pub fn path(self, path: impl AsRef<Path>) -> Self {
        Self { path: Some(path.as_ref().to_owned()), ..self }
    }

    /// Passes over drivers older than this. The default is 4.0.
    pub fn min_version(self, min_version: Version) -> Self {
        Self { min_version, ..self }
    }

    /// Loads the driver, which then serves every function of this crate.
    ///
    /// A process has one driver. If it has one already, that is returned; a path to another or a
    /// minimum that it does not meet fails this call, and leaves it working.
    ///
    /// # Safety
    /// Opening a library runs its code, so a path must lead to NVIDIA's driver or to something that
    /// keeps the same promises.
    pub unsafe fn load(&self) -> Result<&'static Driver, InitError> {
        if let Some(driver) = loaded() {
            return self.reuse(driver);
        }
        let mut failure = lock();
        // SAFETY: the caller vouches for the path.
        let result = unsafe { self.load_once(&failure) };
        if self.path.is_none() && self.min_version == DEFAULT_MINIMUM {
            *failure = result.clone().err();
        }
        result
    }

    /// # Safety
    /// As for [`Self::load`].
    unsafe fn load_once(
        &self,
        _lock: &MutexGuard<Option<InitError>>,
    ) -> Result<&'static Driver, InitError> {
        if let Some(driver) = loaded() {
            return self.reuse(driver);
        }
        // SAFETY: the caller vouches for the path.
        let driver = unsafe { self.search(&Environment::of_process()) }?;
        Ok(DRIVER.get_or_init(|| driver))
    }

    /// The variable has had its say, so only the program's own path can object.
    fn reuse(&self, driver: &'static Driver) -> Result<&'static Driver, InitError> {
        self.admit(driver, Environment::default().choice(self.path.as_deref())).map(|()| driver)
    }

    /// Checks a driver that is in the process already against what was asked for.
    fn admit(&self, driver: &Driver, choice: Option<(Origin, PathBuf)>) -> Result<(), InitError> {
        let origin = choice.as_ref().map_or(Origin::System, |(origin, _)| *origin);
        let is_it = |file: &PathBuf| {
            // Even asking opens the file, which would hang on a FIFO. It may be gone, though.
            let is_special = file.metadata().is_ok_and(|found| !found.is_file());
            !is_special
                && Library::resident(file).is_some_and(|library| library.is(driver.library()))
        };
        match choice {
            Some((_, path)) if !files_at(&path).iter().any(is_it) => {
                Err(Candidate::new(path, Rejection::Conflict { loaded: driver.path().to_owned() }))
            }
            _ => driver.require(self.min_version),
        }
        .map_err(|candidate| InitError::new(origin, vec![candidate]))
    }

    /// # Safety
    /// As for [`Self::load`].
    unsafe fn search(&self, environment: &Environment) -> Result<Driver, InitError> {
        let choice = environment.choice(self.path.as_deref());
        if let Some(driver) = resident_driver() {
            return self.admit(&driver, choice).map(|()| driver);
        }
        let (origin, places) = match choice {
            Some((origin, path)) => (origin, files_at(&path)),
            None => (Origin::System, environment.usual_places(&platform::system_dirs())),
        };
        let mut rejected = Vec::new();
        for place in places {
            // SAFETY: the place is the caller's, the user's or the system's choice of a driver.
            match unsafe { self.try_place(&place, origin) } {
                Ok(driver) => return Ok(driver),
                // Several places often lead to one file.
                Err(candidate) if rejected.contains(&candidate) => {}
                Err(candidate) => rejected.push(candidate),
            }
        }
        Err(InitError::new(origin, rejected))
    }

    /// # Safety
    /// Whatever is at `place` is run, and trusted to be what its exports say.
    unsafe fn try_place(&self, place: &Path, origin: Origin) -> Result<Driver, Candidate> {
        let reject = |reason| Candidate::new(place.to_owned(), reason);
        // Opening a FIFO would hang. Only our own bare names are left to the system's search.
        let is_searched = origin == Origin::System && place.is_relative();
        if !is_searched && !place.canonicalize().is_ok_and(|file| file.is_file()) {
            return Err(reject(Rejection::Absent));
        }
        // SAFETY: the caller vouches for the library.
        let driver = unsafe { Driver::identify(Library::open(place).map_err(reject)?, place) }?;
        driver.require(self.min_version).map(|()| driver)
    }
}

/// The driver that other code in the process has loaded, such as PyTorch or another copy of cuew.
fn resident_driver() -> Option<Driver> {
    let name = Path::new(platform::DRIVER_NAMES.first()?);
    // SAFETY: the process has already chosen to run this library as its driver.
    unsafe { Driver::identify(Library::resident(name)?, name) }.ok()
}

/// A chosen path is the driver's file or its directory.
fn files_at(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        platform::DRIVER_NAMES.iter().map(|name| path.join(name)).collect()
    } else {
        vec![path.to_owned()]
    }
}
