//! What can go wrong, and how it is told.

use std::fmt;

use cuew::{CUDA_ERROR_OUT_OF_MEMORY, CUresult};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. It prints the call, the code and, where there is one, the cure. `Debug` prints the
/// same, so `?` in `main` and `unwrap` give a message that people can read.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    code: Option<CUresult>,
    message: String,
    log: Option<String>,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The driver or NVRTC could not be loaded.
    Unavailable,
    /// A call of the driver failed, and [`Error::code`] tells how.
    Driver,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// NVRTC failed. See [`Error::log`].
    Compile,
    /// There is no such device, kernel or global.
    NotFound,
    /// A length, range, name or handle makes no sense.
    InvalidInput,
    /// A launch's arguments are not the kernel's in number or in size.
    Arguments,
    /// Something belongs to another stream or context.
    WrongOwner,
    /// The stream is being captured, and this cannot be.
    Capturing,
    /// No image of an embedded kernel loads on this GPU and driver, or it was not built.
    NoImage,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, code: None, message: message.to_string(), log: None }))
    }

    #[cold]
    pub(crate) fn driver(call: &str, error: cuew::Error) -> Self {
        let kind = match error.code() {
            CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            _ => ErrorKind::Driver,
        };
        let mut this = Self::new(kind, format_args!("{call}: {error}"));
        this.0.code = Some(error.code());
        this
    }

    /// Lists why each image was refused, and takes its code and log from the first that has one.
    #[cold]
    pub(crate) fn all_refused(kernel: &str, errors: Vec<Self>) -> Self {
        let mut this = Self::new(ErrorKind::NoImage, format_args!("no image of `{kernel}` loads"));
        for Self(error) in errors {
            this = this.note(format_args!("  {}", error.message.replace('\n', "\n    ")));
            this.0.code = this.0.code.or(error.code);
            this.0.log = this.0.log.or(error.log);
        }
        this
    }

    /// Says first what was being done.
    #[cold]
    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        self.0.message = format!("{action}: {}", self.0.message);
        self
    }

    /// Adds a last line.
    #[cold]
    pub(crate) fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{note}", self.0.message);
        self
    }

    #[cold]
    pub(crate) fn with_log(mut self, log: &str) -> Self {
        let log = log.trim_end();
        if log.is_empty() {
            return self;
        }
        self.0.log = Some(log.to_owned());
        self.note(log)
    }

    #[cold]
    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Which sort it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What the driver returned, if a call of it failed.
    pub fn code(&self) -> Option<CUresult> {
        self.0.code
    }

    /// What NVRTC or the driver's JIT compiler wrote. The message includes it.
    pub fn log(&self) -> Option<&str> {
        self.0.log.as_deref()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// So that `?` works on raw calls among ours.
impl From<cuew::Error> for Error {
    fn from(error: cuew::Error) -> Self {
        Self::driver("raw call", error)
    }
}

impl From<cuew::InitError> for Error {
    fn from(error: cuew::InitError) -> Self {
        Self::new(ErrorKind::Unavailable, error)
    }
}

impl From<cuew::NoImageError> for Error {
    fn from(error: cuew::NoImageError) -> Self {
        Self::new(ErrorKind::NoImage, error)
    }
}

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        cuew::$function($($arg),*)
            .result()
            .map_err(|error| $crate::Error::driver(stringify!($function), error))
    };
}

/// Returns an error of this kind, with a formatted message.
macro_rules! refuse {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)))
    };
}

pub(crate) use {call, refuse};

pub(crate) fn c_string(text: &str, what: &str) -> Result<std::ffi::CString> {
    match std::ffi::CString::new(text) {
        Ok(text) => Ok(text),
        Err(error) => refuse!(InvalidInput, "{what} has a NUL at byte {}", error.nul_position()),
    }
}
