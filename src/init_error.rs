//! Why a library was not loaded: each candidate's fate, as data and as text that says what to do.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Version;
use crate::candidates::Words;
use crate::platform;
use crate::search::Origin;

/// No usable driver, or no usable NVRTC, was found.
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
    words: &'static Words,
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
    /// It loaded, but does not tell NVRTC's version.
    NotNvrtc,
    /// It is older than was asked for.
    TooOld {
        /// Its version.
        found: Version,
        /// The minimum.
        required: Version,
    },
    /// The process already has another.
    Conflict {
        /// That one's file.
        loaded: PathBuf,
    },
}

impl InitError {
    pub(crate) fn new(words: &'static Words, origin: Origin, candidates: Vec<Candidate>) -> Self {
        Self { words, origin, candidates }
    }

    /// Everything that was tried, in order.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// Whether the program or a variable named the path, so that nothing else was tried.
    pub fn path_was_chosen(&self) -> bool {
        self.origin != Origin::System
    }

    /// What to do: the last line of the message.
    pub fn cure(&self) -> String {
        let Words { name, variable, install, update } = self.words;
        let any = |test: fn(&Rejection) -> bool| self.candidates.iter().any(|c| test(&c.reason));
        if !platform::HAS_CUDA {
            return "CUDA exists only for 64-bit Linux and Windows".to_owned();
        }
        if any(|reason| matches!(reason, Rejection::TooOld { .. })) {
            return (*update).to_owned();
        }
        let cure = match self.origin {
            Origin::Program => "correct the path that the program gives, or give none".to_owned(),
            Origin::Variable => format!("correct {variable}, or unset it"),
            Origin::System => format!("{install}, or set {variable}"),
        };
        if any(|reason| matches!(reason, Rejection::Conflict { .. })) {
            return format!("a process can have only one {name}: {cure}");
        }
        cure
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
        writeln!(f, "no usable {}", self.words.name)?;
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
        f.write_str(&self.cure())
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
            Self::NotNvrtc => f.write_str("not NVRTC: it tells no version"),
            Self::TooOld { found, required } => {
                write!(f, "too old: it supports CUDA {found}, and {required} is required")
            }
            Self::Conflict { loaded } => {
                write!(f, "the process already uses {}", loaded.display())
            }
        }
    }
}
