//! A file that was tried, and why it was not taken.

use std::fmt;
use std::path::{Path, PathBuf};

use cuew_toolchain::Version;

/// A library that was tried, and why it was not taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub(crate) path: PathBuf,
    pub(crate) reason: Rejection,
    /// Whether the versions in `reason` are the library's own, and not CUDA's.
    pub(crate) has_own_versions: bool,
}

/// Why a [`Candidate`] was not taken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    /// There is no such file.
    Absent,
    /// The system would not load it, for this reason.
    WouldNotLoad(String),
    /// It is the stub that the toolkit ships for linking.
    Stub,
    /// It loaded, but does not tell a driver's version.
    NotADriver,
    /// It loaded, but does not tell NVRTC's version.
    NotNvrtc,
    /// It is older than was asked for.
    TooOld {
        /// Its version.
        found: Version,
        /// The minimum.
        required: Version,
    },
    /// The process already has another, or another copy of a library that it needs.
    Conflict {
        /// That one's file.
        loaded: PathBuf,
    },
    /// It loaded, but does not tell the version of the library that was sought.
    NoVersion,
    /// The bindings were not compared with this major version, so a call could mean anything.
    UnknownMajor {
        /// Its major version.
        found: u32,
        /// Those that the bindings serve, newest first.
        known: Vec<u32>,
    },
    /// The system would bind it to a library that has the name of one that it needs, and is for another
    /// major version of CUDA.
    #[non_exhaustive]
    OtherCuda {
        /// That one's file.
        needed: PathBuf,
        /// The major version of CUDA that that one is for.
        found: u32,
        /// The one that this is for.
        required: u32,
    },
    /// It calls this function of another library, and the copy that it would use lacks that.
    MissingImport(String),
}

impl Rejection {
    pub(crate) fn cut_short() -> Self {
        Self::WouldNotLoad("the file is cut short".to_owned())
    }

    pub(crate) fn in_working_directory() -> Self {
        let why = "a relative entry of LD_LIBRARY_PATH has it or a library that it needs: \
                   make that entry absolute";
        Self::WouldNotLoad(why.to_owned())
    }

    /// Tells a missing import from the other reasons for which the system would not load a library.
    #[cold]
    #[inline]
    pub(crate) fn refined(self) -> Self {
        match &self {
            Self::WouldNotLoad(why) => match why.split_once("undefined symbol: ") {
                Some((_, symbol)) => Self::MissingImport(symbol.to_owned()),
                None => self,
            },
            _ => self,
        }
    }

    /// Why a library is not taken, when this is why the one called `name` that it needs did not open.
    #[inline]
    pub(crate) fn of_needed(&self, name: &str) -> Self {
        Self::WouldNotLoad(match self {
            Self::MissingImport(_) => return self.clone(),
            Self::WouldNotLoad(why) => format!("it needs {name}: would not load: {why}"),
            Self::NoVersion => {
                format!("it needs {name}, and the file of that name is another library")
            }
            _ => format!("it needs {name}: not found"),
        })
    }
}

impl Candidate {
    /// Its file, or the bare name that the system's loader was asked for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Why it was not taken.
    pub fn reason(&self) -> &Rejection {
        &self.reason
    }
}

impl fmt::Display for Candidate {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.path.display())?;
        match &self.reason {
            Rejection::TooOld { found, required } if self.has_own_versions => {
                write!(f, "too old: it is version {found}, and {required} is required")
            }
            reason => reason.fmt(f),
        }
    }
}

impl fmt::Display for Rejection {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("not found"),
            Self::WouldNotLoad(why) => write!(f, "would not load: {why}"),
            Self::Stub => f.write_str("the toolkit's link-time stub, not a driver"),
            Self::NotADriver => f.write_str("not a CUDA driver: it tells no version"),
            Self::NotNvrtc => f.write_str("not NVRTC: it tells no version"),
            Self::TooOld { found, required } => {
                write!(f, "too old: it supports CUDA {found}, and {required} is required")
            }
            Self::Conflict { loaded } => {
                write!(f, "the process already uses {}", loaded.display())
            }
            Self::OtherCuda { needed, found, required } => write!(
                f,
                "it is for CUDA {required}, and would use {}, which is for CUDA {found}",
                needed.display()
            ),
            Self::MissingImport(symbol) => {
                write!(f, "a library that it needs is too old: it lacks {symbol}")
            }
            Self::NoVersion => f.write_str("another library: it tells no version"),
            Self::UnknownMajor { found, known } => {
                write!(f, "it is of major version {found}, and this program serves only")?;
                let separators = [" "].into_iter().chain(std::iter::repeat(", "));
                separators.zip(known).try_for_each(|(before, major)| write!(f, "{before}{major}"))
            }
        }
    }
}
