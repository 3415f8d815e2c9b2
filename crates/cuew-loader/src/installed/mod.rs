//! Finds a library that comes in a toolkit, a wheel, a conda package or ROCm.

mod companions;
mod files;
mod gpus;
mod needs;
mod ranking;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cuew_toolchain::__libraries::{last_major_for, rocm_installations};
use cuew_toolchain::Environment;
use cuew_toolchain::cuda::Installation;

use crate::description::Series;
use crate::environment::toolchain_environment;
use crate::finder::{Finder, OldGpu, Place, Quest, Stage};
use crate::loaded::{Companion, Loaded};
use crate::origin::Origin;
use crate::platform::{self, Handle};
use crate::rejection::Rejection;
use crate::singleton::Singleton;
use needs::Seeker;
use ranking::Found;

/// The finder of every library that does not come with the driver.
#[derive(Debug)]
pub struct Installed {
    /// CUDA's. ROCm's libraries talk to the kernel themselves.
    driver: Option<Library>,
    installations: fn(&Environment) -> Vec<Installation>,
    peers: &'static [Library],
}

type Library = fn() -> &'static Singleton;

impl Installed {
    /// One that looks in CUDA's installations, for what `driver` can run.
    #[cold]
    #[inline]
    pub const fn cuda(driver: Library) -> Self {
        Self { driver: Some(driver), installations: cuda_installations, peers: &[] }
    }

    /// One that looks in ROCm's, and where the system keeps its libraries.
    #[cold]
    #[inline]
    pub const fn rocm() -> Self {
        Self { driver: None, installations: rocm_installations, peers: &[] }
    }

    /// The same for a library that needs `peers`, whose file names do not tell their version of CUDA.
    #[cold]
    #[inline]
    pub const fn with_peers(&self, peers: &'static [Library]) -> Self {
        Self { peers, ..*self }
    }

    #[inline]
    fn is_for_rocm(&self) -> bool {
        self.driver.is_none()
    }

    #[cold]
    #[inline]
    fn ranked(&self, quest: &Quest, found: Vec<Found>) -> Vec<Place> {
        let in_use = quest.neighbours.iter().find_map(|other| self.cuda_in_use(other));
        // Loading the driver is no small thing, and asking about the GPUs is a larger one. So each is
        // done only if it can change the outcome.
        let mut newest = ranking::differ(&found, |_| true).then(|| self.driver_major()).flatten();
        if ranking::differ(&found, |it| it.place.path.is_absolute())
            && let Some(gpu) = self.old_gpu()
        {
            newest = newest.min(Some(gpu.last_major));
        }
        ranking::ranked(found, in_use, newest)
    }

    #[cold]
    #[inline]
    fn seeker<'a>(&self, quest: &'a Quest, file: &'a Path, series: &[&Series]) -> Seeker<'a> {
        let (find_installations, installations) = (self.installations, OnceCell::new());
        Seeker { quest, find_installations, installations, file, cuda: files::common_cuda(series) }
    }

    /// The driver serves every major version up to its own, so it settles none.
    #[cold]
    #[inline]
    fn cuda_in_use(&self, library: &Loaded) -> Option<u32> {
        let is_driver = self.driver?().get().is_some_and(|driver| std::ptr::eq(driver, library));
        library.cuda_major().filter(|_| !is_driver)
    }
}

#[cfg_attr(not(feature = "libraries"), inline)]
fn cuda_installations(environment: &Environment) -> Vec<Installation> {
    Installation::all(environment)
}

/// Each search goes by what the earlier ones opened, so they take turns. They may wait for the
/// driver's, which never waits for them.
static TURN: Mutex<()> = Mutex::new(());

impl Finder for Installed {
    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    fn turn(&self) -> Option<MutexGuard<'static, ()>> {
        Some(TURN.lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    fn resident_names(&self, quest: &Quest) -> Vec<PathBuf> {
        let (mut names, mut found) = (Vec::new(), Vec::new());
        for name in quest.names().iter().map(Path::new) {
            if quest.description.is_core {
                names.push(name.to_owned());
            } else if Handle::resident(name).is_some() {
                found.push(files::by_name(quest.description, name, Origin::Process));
            }
        }
        for place in &self.ranked(quest, found) {
            names.push(place.path.clone());
        }
        names
    }

    /// `dir` holds the library, or is the root of its installation.
    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    fn files_in(&self, quest: &Quest, Place { path: dir, origin }: &Place) -> Vec<Place> {
        let mut found = Vec::new();
        files::add_copies(&mut found, quest, slice::from_ref(dir), *origin);
        if found.is_empty() {
            for installation in &Installation::under(dir, &toolchain_environment()) {
                let dirs = installation.library_dirs(quest.description.name);
                files::add_copies(&mut found, quest, &dirs, *origin);
            }
        }
        self.ranked(quest, found)
    }

    /// The installations and the library path, then whatever the system's loader knows.
    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    fn usual_places(&self, quest: &Quest) -> Vec<Place> {
        let (description, mut found) = (quest.description, Vec::new());
        let mut add =
            |dirs: Vec<PathBuf>, origin| files::add_copies(&mut found, quest, &dirs, origin);
        for other in quest.neighbours {
            if (self.is_for_rocm() && other.is_of_rocm) || self.cuda_in_use(other).is_some() {
                add(files::dirs_around(&other.path, description.name), Origin::Neighbour);
            }
        }
        // Other code in the process may have loaded what this library needs.
        for series in description.series {
            for need in series.needs {
                if let Some(file) = Handle::resident(Path::new(need)).and_then(|it| it.path()) {
                    add(files::dirs_around(&file, description.name), Origin::Neighbour);
                }
            }
        }
        for installation in &(self.installations)(&toolchain_environment()) {
            let origin = Origin::Installation(installation.source());
            add(installation.library_dirs(description.name), origin);
        }
        add(quest.environment.library_dirs(), Origin::System);
        if self.is_for_rocm() {
            add(platform::system_dirs(), Origin::System);
        }

        for name in quest.names().iter().filter(|_| platform::SYSTEM_SEARCH_IS_SAFE) {
            let mut bare = files::by_name(description, Path::new(name), Origin::System);
            // A compiler serves without a driver, so none is loaded for the sake of a mere name.
            bare.cuda = bare.cuda.filter(|_| !description.is_core);
            found.push(bare);
        }
        self.ranked(quest, found)
    }

    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    unsafe fn open(
        &self,
        quest: &Quest,
        file: &Path,
    ) -> Result<(Handle, Vec<Companion>), Rejection> {
        if let Some(handle) = Handle::resident_at(file) {
            return Ok((handle, Vec::new()));
        }
        let series = if file.is_absolute() {
            files::series_at(quest.description, file)?
        } else {
            Vec::new()
        };
        // SAFETY: the caller vouches for the library and for those around it.
        unsafe {
            let needed = |series: &[&Series], stage| {
                companions::needed(&self.seeker(quest, file, series), series, stage)
            };
            let mut companions = needed(&series, Stage::Unopened)?;
            let mut opened = Handle::open(file);
            // Its name may not tell its series, and it cannot be asked until it has what that needs.
            for series in series {
                if opened.is_err()
                    && let Ok(mut more) = needed(&[series], Stage::Refused)
                    && !more.is_empty()
                {
                    companions.append(&mut more);
                    opened = Handle::open(file);
                }
            }
            Ok((opened.map_err(Rejection::refined)?, companions))
        }
    }

    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    unsafe fn prepare(
        &self,
        quest: &Quest,
        file: &Path,
        stage: Stage,
    ) -> Result<Vec<Companion>, Rejection> {
        let series = files::series_at(quest.description, file)?;
        // SAFETY: the caller vouches for the libraries around the file.
        unsafe { companions::needed(&self.seeker(quest, file, &series), &series, stage) }
    }

    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    unsafe fn confirm(
        &self,
        quest: &Quest,
        library: &mut Loaded,
        stage: Stage,
    ) -> Result<(), Rejection> {
        library.is_of_rocm = self.is_for_rocm();
        let (description, file) = (quest.description, &library.path);
        let expected = files::series_at(description, file)?;
        if description.series_of(library.version).len() > 1 {
            // SAFETY: the caller vouches for the library.
            library.cuda = unsafe { library.ask_for_cuda() }.or(files::common_cuda(&expected));
        }
        let Some(series) = library.series() else { return Ok(()) };
        // SAFETY: the caller vouches for the libraries around it.
        unsafe {
            if !matches!(expected[..], [only] if std::ptr::eq(only, series)) {
                let mut more =
                    companions::needed(&self.seeker(quest, file, &[series]), &[series], stage)?;
                library.companions.append(&mut more);
            }
            companions::check_imports(series, file)?;
            self.peers.iter().try_for_each(|it| companions::check_peer(series, it().description))
        }
    }

    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    unsafe fn complete(&self, quest: &Quest, library: &mut Loaded) {
        let first = quest.description.series.first().filter(|_| quest.description.is_core);
        let Some(series) = library.series().or(first) else { return };
        let seeker = self.seeker(quest, &library.path, &[series]);
        // SAFETY: the caller vouches for the libraries around it.
        let mut more = unsafe { companions::optional(&seeker, series, library.release()) };
        library.companions.append(&mut more);
        library.parts = companions::parts_of(series);
    }

    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    fn driver_major(&self) -> Option<u32> {
        Some(self.driver?().for_call()?.version.major())
    }

    #[cold]
    #[cfg_attr(not(feature = "libraries"), inline)]
    fn old_gpu(&self) -> Option<OldGpu> {
        let capability = gpus::oldest(self.driver?().for_call()?)?;
        Some(OldGpu { capability, last_major: last_major_for(capability)? })
    }
}
