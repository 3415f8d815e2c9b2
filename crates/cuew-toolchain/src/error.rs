//! Why a tool was not found, or gave no answer.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Source;

/// Why a tool was not found, or gave no answer. Each prints what to do. `Debug` prints the same, so
/// `?` in `main` and `unwrap` give a message that people can read.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// It is nowhere.
    #[non_exhaustive]
    NotFound {
        /// What was looked for.
        what: String,
        /// What to do.
        cure: &'static str,
    },
    /// A variable or the caller named a place, and it is not there.
    #[non_exhaustive]
    NotThere {
        /// What was expected.
        what: String,
        /// The place.
        path: PathBuf,
        /// Who named it.
        source: Source,
    },
    /// A program was named for a job that is not its own.
    #[non_exhaustive]
    WrongTool {
        /// The program.
        path: PathBuf,
        /// The job.
        role: &'static str,
        /// The programs that can do it.
        supported: &'static [&'static str],
    },
    /// A tool did not finish in time, and was stopped.
    #[non_exhaustive]
    TimedOut {
        /// The tool.
        path: PathBuf,
        /// How long it had.
        limit: Duration,
    },
    /// A tool could not start, failed, or gave an answer that makes no sense.
    #[non_exhaustive]
    Failed {
        /// The tool.
        path: PathBuf,
        /// What happened, with the tool's own words.
        why: String,
    },
    /// Several tools were checked at once, and these are all that failed.
    Several(Vec<Error>),
}

impl Error {
    #[inline]
    pub(crate) fn not_there(what: &str, path: &Path, source: Source) -> Self {
        Self::NotThere { what: what.to_owned(), path: path.to_owned(), source }
    }
}

impl fmt::Display for Error {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound { what, cure } => write!(f, "no {what} found; {cure}"),
            Self::NotThere { what, path, source: Source::Variable(name) } => {
                write!(
                    f,
                    "{name} leads to no {what} at {}; correct it, or unset it",
                    path.display()
                )
            }
            Self::NotThere { what, path, .. } => write!(f, "no {what} at {}", path.display()),
            Self::WrongTool { path, role, supported } => {
                let (path, supported) = (path.display(), supported.join(", "));
                write!(f, "{path} is not a supported {role}; use one of {supported}")
            }
            Self::TimedOut { path, limit } => {
                write!(f, "{} did not answer in {limit:?}, and was stopped", path.display())
            }
            Self::Failed { path, why } => write!(f, "{}: {why}", path.display()),
            Self::Several(errors) => {
                f.write_str(&errors.iter().map(Self::to_string).collect::<Vec<_>>().join("\n"))
            }
        }
    }
}

impl fmt::Debug for Error {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
