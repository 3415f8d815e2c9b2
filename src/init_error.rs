//! Why there is no driver: each candidate's fate, as data and as text that says what to do.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Version;
use crate::search::{Origin, PATH_VARIABLE};

/// No usable driver was found.
///
/// It prints each candidate with its reason, then what to do. `Debug` prints the same, so `?` in
/// `main` and `unwrap` give a message that people can read.
///
/// ```text
/// no usable CUDA driver
///   libcuda.so.1: not found
///   /usr/local/cuda/lib64/stubs/libcuda.so: the toolkit's link-time stub, not a driver
/// install the NVIDIA driver (in Docker, pass --gpus all), or set CUEW_DRIVER_PATH
/// ```
#[derive(Clone)]
pub struct InitError {
    origin: Origin,
    candidates: Vec<Candidate>,
}

/// A library that was tried, and why it was not taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    path: PathBuf,
    reason: Rejection,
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
    /// It is a driver, but older than was asked for.
    TooOld {
        /// Its version.
        found: Version,
        /// The minimum.
        required: Version,
    },
    /// The process already has another driver.
    Conflict {
        /// That driver's file.
        loaded: PathBuf,
    },
}

impl InitError {
    pub(crate) fn new(origin: Origin, candidates: Vec<Candidate>) -> Self {
        Self { origin, candidates }
    }

    /// Everything that was tried, in order.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    fn write_cure(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let any = |test: fn(&Rejection) -> bool| self.candidates.iter().any(|c| test(&c.reason));
        if self.candidates.is_empty() {
            return f.write_str("NVIDIA makes drivers only for 64-bit Linux and Windows");
        }
        if any(|reason| matches!(reason, Rejection::TooOld { .. })) {
            return f.write_str("update the NVIDIA driver");
        }
        if any(|reason| matches!(reason, Rejection::Conflict { .. })) {
            f.write_str("a process can have only one driver: ")?;
        }
        match self.origin {
            Origin::Program => f.write_str("correct the path that the program gives, or give none"),
            Origin::Variable => write!(f, "correct {PATH_VARIABLE}, or unset it"),
            Origin::System => {
                let docker = if cfg!(windows) { "" } else { " (in Docker, pass --gpus all)" };
                write!(f, "install the NVIDIA driver{docker}, or set {PATH_VARIABLE}")
            }
        }
    }
}

impl Candidate {
    pub(crate) fn new(path: PathBuf, reason: Rejection) -> Self {
        Self { path, reason }
    }

    /// Its file, or the bare name that the system's loader was asked for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Why it was not taken.
    pub fn reason(&self) -> &Rejection {
        &self.reason
    }
}

impl fmt::Display for InitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "no usable CUDA driver")?;
        // The many usual places that hold nothing share one line.
        let mut empty_dirs = Vec::new();
        for (index, candidate) in self.candidates.iter().enumerate() {
            let is_routine = self.origin == Origin::System && candidate.reason == Rejection::Absent;
            match candidate.path.parent().filter(|dir| is_routine && index > 0 && dir.has_root()) {
                Some(dir) if empty_dirs.contains(&dir) => {}
                Some(dir) => empty_dirs.push(dir),
                None => writeln!(f, "  {candidate}")?,
            }
        }
        if let Some((first, rest)) = empty_dirs.split_first() {
            write!(f, "  also looked in {}", first.display())?;
            rest.iter().try_for_each(|dir| write!(f, ", {}", dir.display()))?;
            writeln!(f)?;
        }
        self.write_cure(f)
    }
}

impl fmt::Debug for InitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for InitError {}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.reason)
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("not found"),
            Self::WouldNotLoad(why) => write!(f, "would not load: {why}"),
            Self::Stub => f.write_str("the toolkit's link-time stub, not a driver"),
            Self::NotADriver => f.write_str("not a CUDA driver: it tells no version"),
            Self::TooOld { found, required } => {
                write!(f, "too old: it supports CUDA {found}, and {required} is required")
            }
            Self::Conflict { loaded } => {
                write!(f, "the process already uses {}", loaded.display())
            }
        }
    }
}
