//! What can go wrong, and how it is told.

use std::path::Path;
use std::{fmt, io};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. If a compiler failed, it prints the file, the target, the compiler's own text and the
/// command. `Debug` prints the same, so `?` in `main` and `unwrap` give a message that people can read.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone, Default)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    target: Option<String>,
    command: Option<String>,
    log: Option<String>,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No compiler is installed. [`Build::optional`](crate::Build::optional) forgives this alone.
    Unavailable,
    /// A tool is not where it was said to be, or does not work.
    Toolchain,
    /// A setting, a variable or a path makes no sense.
    #[default]
    InvalidInput,
    /// A target is misspelt, or the compiler lacks it.
    Target,
    /// A compiler or a linker failed, or wrote nothing: see [`Error::log`]. Or a kernel with a launcher
    /// differs between targets.
    Compile,
    /// A file could not be read or written.
    Io,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), ..Details::default() }))
    }

    /// For `map_err`: "cannot `action` `path`".
    pub(crate) fn io(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            Self::new(ErrorKind::Io, format_args!("cannot {action} {}: {error}", path.display()))
        }
    }

    pub(crate) fn command_failed(command: String, how: impl fmt::Display, log: &str) -> Self {
        let log = log.trim_end();
        let lines = [&how.to_string(), log, &format!("the command was: {command}")];
        let lines: Vec<_> = lines.into_iter().filter(|line| !line.is_empty()).collect();
        let mut this = Self::new(ErrorKind::Compile, lines.join("\n"));
        (this.0.command, this.0.log) = (Some(command), Some(log.to_owned()));
        this
    }

    /// Says first what was being made.
    pub(crate) fn making(mut self, file: &str, target: Option<&str>) -> Self {
        let for_target = target.map(|target| format!(" for {target}")).unwrap_or_default();
        self.0.message = format!("cannot compile {file}{for_target}: {}", self.0.message);
        (self.0.file, self.0.target) = (Some(file.to_owned()), target.map(str::to_owned));
        self
    }

    /// Names the targets of an error from [`making`](Self::making), if that had none.
    pub(crate) fn for_target(mut self, target: &str) -> Self {
        let (None, Some(file)) = (&self.0.target, self.0.file.clone()) else { return self };
        let Some(rest) = self.0.message.strip_prefix(&format!("cannot compile {file}: ")) else {
            return self;
        };
        self.0.message = rest.to_owned();
        self.making(&file, Some(target))
    }

    /// Names the source, which the message has already.
    pub(crate) fn about(mut self, file: &str) -> Self {
        self.0.file = Some(file.to_owned());
        self
    }

    /// Adds a last line.
    pub(crate) fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{note}", self.0.message);
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Whether a compiler found fault with the source, as it would again. One that was killed, or ran out of
    /// memory or of disk, did not.
    pub(crate) fn is_refusal(&self) -> bool {
        let is_diagnostic = |line: &str| match line.starts_with("ptxas") {
            true => line.contains("; error") || line.starts_with("ptxas error"),
            false => ["): error", ": error: #error", ": fatal error C1189"]
                .iter()
                .any(|it| line.contains(it)),
        };
        self.log().is_some_and(|log| log.lines().any(is_diagnostic))
    }

    /// Which sort it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The source file that did not compile or, if linking failed, the name given to `compile`.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref().map(Path::new)
    }

    /// What it was being compiled for, such as `sm_90`. For a static library it may be a list.
    pub fn target(&self) -> Option<&str> {
        self.0.target.as_deref()
    }

    /// The command that failed, quoted for a POSIX shell.
    pub fn command(&self) -> Option<&str> {
        self.0.command.as_deref()
    }

    /// What that command printed. The message includes it.
    pub fn log(&self) -> Option<&str> {
        self.0.log.as_deref()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<cuew_toolchain::Error> for Error {
    fn from(error: cuew_toolchain::Error) -> Self {
        match error {
            cuew_toolchain::Error::NotFound { .. } => Self::new(ErrorKind::Unavailable, error),
            _ => Self::new(ErrorKind::Toolchain, error),
        }
    }
}

/// Returns an error of this kind, with a formatted message.
macro_rules! refuse {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::error::Error::new(
            $crate::error::ErrorKind::$kind,
            format_args!($($message)+),
        ))
    };
}

pub(crate) use refuse;
