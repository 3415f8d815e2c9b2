//! What sets one library apart from another, as plain data. The generator writes one for each.
//!
//! Users commit what it writes, so these grow only by new methods.

use std::path::Path;

use cuew_toolchain::{LibraryName, Version};

use crate::platform::Handle;
use crate::probe::Probe;
use crate::rejection::Rejection;
use crate::version::LibraryVersion;

/// All that the loader knows of a library.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) variable: &'static str,
    pub(crate) series: &'static [Series],
    pub(crate) prefixes: &'static [&'static str],
    pub(crate) probe: Probe,
    pub(crate) cuda_probe: Option<Probe>,
    pub(crate) stub_status: Option<i32>,
    pub(crate) unstarted: Option<(i32, Version)>,
    pub(crate) mute: Option<(&'static str, Version)>,
    pub(crate) no_version: fn() -> Rejection,
    /// Holds the version that a file has told against the series. It is a pointer so that a program which
    /// calls only the driver does not link that code.
    pub(crate) place: fn(&Self, LibraryVersion, &Path) -> Result<LibraryVersion, Rejection>,
    pub(crate) min_version: Version,
    pub(crate) statuses: [&'static str; 2],
    pub(crate) install: &'static str,
    pub(crate) update: &'static str,
    pub(crate) is_core: bool,
}

/// The releases of a library that share their file names, their major version and that of CUDA.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub(crate) files: &'static [&'static str],
    pub(crate) from: Option<LibraryVersion>,
    pub(crate) cuda: Option<u32>,
    pub(crate) needs: &'static [&'static str],
    pub(crate) needs_any: &'static [&'static str],
    pub(crate) parts: &'static [&'static str],
    pub(crate) opens: &'static [&'static str],
}

impl Description {
    /// `name` is in lower case, `title` is for messages, and `variable` lets users choose a file.
    #[inline]
    pub const fn new(name: &'static str, title: &'static str, variable: &'static str) -> Self {
        Self {
            name,
            title,
            variable,
            series: &[],
            prefixes: &[""],
            probe: Probe::file_name(),
            cuda_probe: None,
            stub_status: None,
            unstarted: None,
            mute: None,
            no_version: || Rejection::NoVersion,
            place: Self::place_in_series,
            min_version: Version::new(0, 0),
            statuses: [""; 2],
            install: "install it",
            update: "install a newer version",
            is_core: false,
        }
    }

    /// The releases that the bindings serve, newest first.
    pub const fn series(self, series: &'static [Series]) -> Self {
        Self { series, ..self }
    }

    /// What the names of its exports start with.
    pub const fn prefixes(self, prefixes: &'static [&'static str]) -> Self {
        Self { prefixes, ..self }
    }

    /// How it tells its version.
    pub const fn probe(self, probe: Probe) -> Self {
        Self { probe, ..self }
    }

    /// How it tells the version of CUDA that it was built for.
    pub const fn cuda_probe(self, probe: Probe) -> Self {
        Self { cuda_probe: Some(probe), ..self }
    }

    /// An export by which old releases that lack the probe's are known, and the version that they
    /// count as.
    pub const fn mute(self, export: &'static str, major: u32, minor: u32) -> Self {
        Self { mute: Some((export, Version::new(major, minor))), ..self }
    }

    /// What the probe returns in the stub that the toolkit ships for linking.
    pub const fn stub_status(self, status: i32) -> Self {
        Self { stub_status: Some(status), ..self }
    }

    /// What the probe returns in old releases that tell no version until they are started, and the
    /// version that those count as.
    pub const fn unstarted(self, status: i32, major: u32, minor: u32) -> Self {
        Self { unstarted: Some((status, Version::new(major, minor))), ..self }
    }

    /// The oldest version that is taken, unless the program asks for another.
    pub const fn min_version(self, major: u32, minor: u32) -> Self {
        Self { min_version: Version::new(major, minor), ..self }
    }

    /// The names of what a call returns with no library, and with one that cannot serve it.
    pub const fn statuses(self, unavailable: &'static str, unsupported: &'static str) -> Self {
        Self { statuses: [unavailable, unsupported], ..self }
    }

    /// What to do if there is none.
    pub const fn install(self, install: &'static str) -> Self {
        Self { install, ..self }
    }

    /// What to do if it is too old.
    pub const fn update(self, update: &'static str) -> Self {
        Self { update, ..self }
    }

    /// Marks a part of CUDA itself. Its versions are CUDA's, and it keeps its ABI through all of
    /// them. A process has one copy, and the system's loader is followed wherever it leads.
    /// `no_version` is the verdict on a file that is something else.
    pub const fn core(self, no_version: fn() -> Rejection) -> Self {
        Self { is_core: true, no_version, place: |_, version, _| Ok(version), ..self }
    }

    /// The version of the copy that was opened from `file`.
    ///
    /// # Safety
    /// Its exports must be what their names say.
    pub(crate) unsafe fn version_of(
        &self,
        library: &Handle,
        file: &Path,
    ) -> Result<LibraryVersion, Rejection> {
        // SAFETY: the generator chose the probe by the export's prototype.
        let assumed = match (unsafe { self.probe.version_of(library, file) }, self.unstarted) {
            (Ok(version), _) => return Ok(version),
            (Err(Some(status)), Some((unstarted, release))) if status == unstarted => release,
            (Err(status @ Some(_)), _) if status == self.stub_status => {
                return Err(Rejection::Stub);
            }
            (Err(status), _) => match self.mute {
                Some((export, release)) if status.is_none() && library.symbol(export).is_some() => {
                    release
                }
                _ => return Err((self.no_version)()),
            },
        };
        Ok(LibraryVersion::new(assumed.major(), assumed.minor(), 0))
    }

    /// A file such as `cutensor.dll` tells no version, but a series may list the name that led to it.
    #[inline]
    fn place_in_series(
        &self,
        version: LibraryVersion,
        name: &Path,
    ) -> Result<LibraryVersion, Rejection> {
        let name = name.file_name().unwrap_or_default();
        let lists_it = |it: &&Series| it.files.iter().any(|own| name.eq_ignore_ascii_case(own));
        let listed = self.series.iter().find(lists_it).filter(|_| version.major() == 0);
        let version = listed.and_then(|series| series.from).unwrap_or(version);
        match self.series_of(version) {
            [] => Err(self.unknown_major(version.major())),
            _ => Ok(version),
        }
    }

    /// The series that `version` belongs to: several, if it is built for several versions of CUDA.
    pub(crate) fn series_of(&self, version: LibraryVersion) -> &'static [Series] {
        let has_it = |from: LibraryVersion| from.major() == version.major() && from <= version;
        let mut groups = self.series.chunk_by(|one, other| one.from == other.from);
        groups.find(|group| group[0].from.is_none_or(has_it)).unwrap_or_default()
    }

    /// The major version of CUDA that `version` is for, if that follows from it.
    pub(crate) fn cuda_of(&self, version: LibraryVersion) -> Option<u32> {
        match self.series_of(version) {
            _ if self.is_core => Some(version.major()),
            [only] => only.cuda,
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn unknown_major(&self, found: u32) -> Rejection {
        let mut known = Vec::new();
        for series in self.series {
            let by_name = || Some(LibraryName::parse(series.files.first()?)?.version()?.major());
            match series.from.map(LibraryVersion::major).or_else(by_name) {
                Some(major) if known.last() != Some(&major) => known.push(major),
                _ => {}
            }
        }
        Rejection::UnknownMajor { found, known }
    }
}

impl Series {
    /// One with these file names, best first. In every list here, those of Linux and of Windows
    /// stand together.
    pub const fn new(files: &'static [&'static str]) -> Self {
        Self { files, from: None, cuda: None, needs: &[], needs_any: &[], parts: &[], opens: &[] }
    }

    /// Its first release. Without one, it takes any version.
    pub const fn from(self, major: u32, minor: u32) -> Self {
        self.starts_at(major, minor, 0)
    }

    /// The same, where only the patch parts it from the series before.
    pub const fn starts_at(self, major: u32, minor: u32, patch: u32) -> Self {
        Self { from: Some(LibraryVersion::new(major, minor, patch)), ..self }
    }

    /// The major version of CUDA that the driver must support.
    pub const fn cuda(self, major: u32) -> Self {
        Self { cuda: Some(major), ..self }
    }

    /// The libraries that it cannot do without, each after those that it needs in turn.
    pub const fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    /// Further ones, of which a copy from any installation serves.
    pub const fn needs_any(self, needs_any: &'static [&'static str]) -> Self {
        Self { needs_any, ..self }
    }

    /// The files beside it that it passes calls on to, and can partly do without. A call that none of
    /// its companions serves is refused. `needs_any` is needed only if there is one of these.
    pub const fn parts(self, parts: &'static [&'static str]) -> Self {
        Self { parts, ..self }
    }

    /// The libraries that it may open by name later. A name with no number means the one of its
    /// own release.
    pub const fn opens(self, opens: &'static [&'static str]) -> Self {
        Self { opens, ..self }
    }
}
