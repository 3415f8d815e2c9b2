//! What can go wrong, and how it is told.
//!
//! An error's place is its caller's line, so whatever can fail is `#[track_caller]`. A closure or
//! another thread breaks that chain, and [`Placed::here`] mends it.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, Location};
use std::sync::Arc;

use cuew::*;
use cuew_loader::Reason;

use crate::driver_log;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) type Place = &'static Location<'static>;

/// A failure. It prints the call, the code, your line and, where there is one, the cure. `Debug`
/// prints the same, so `?` in `main` and `unwrap` give a message that people can read.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    code: Option<CUresult>,
    message: String,
    place: Place,
    log: Option<String>,
    reason: Reason,
    attachment: Option<Arc<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>>,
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
    /// Something belongs to another device or context.
    WrongOwner,
    /// The stream is being captured, and this cannot be.
    Capturing,
    /// No image of an embedded kernel loads on this GPU and driver, or it was not built.
    NoImage,
    /// The driver or the GPU lacks what was asked for.
    Unsupported,
    /// A call of another library, such as cuBLAS, failed.
    Library,
    /// The memory or the stream is borrowed in a way that forbids this: as a
    /// [`Shared`](crate::memory::Shared), by the host, or by a closure that is running.
    InUse,
}

/// The results after which nothing runs in a context again.
const FATAL: [CUresult; 17] = [
    CUDA_ERROR_DEINITIALIZED,
    CUDA_ERROR_ECC_UNCORRECTABLE,
    CUDA_ERROR_NVLINK_UNCORRECTABLE,
    CUDA_ERROR_CONTAINED,
    CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_LAUNCH_TIMEOUT,
    CUDA_ERROR_CONTEXT_IS_DESTROYED,
    CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_PC,
    CUDA_ERROR_LAUNCH_FAILED,
    CUDA_ERROR_TENSOR_MEMORY_LEAK,
    CUDA_ERROR_MPS_CLIENT_TERMINATED,
    CUDA_ERROR_EXTERNAL_DEVICE,
];

pub(crate) fn is_fatal(code: CUresult) -> bool {
    FATAL.contains(&code)
}

impl Error {
    /// An error of your own [layer](crate::layer). It prints `message` and the caller's line.
    #[cold]
    #[track_caller]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::unplaced(kind, format_args!("{message} (at {})", Location::caller()))
    }

    /// The message has no use for the place.
    #[cold]
    #[track_caller]
    fn unplaced(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::with_place(kind, message, Location::caller())
    }

    /// The message names the place itself.
    #[cold]
    pub(crate) fn with_place(kind: ErrorKind, message: impl fmt::Display, place: Place) -> Self {
        let message = message.to_string();
        let (log, reason) = (None, Reason::default());
        Self(Box::new(Details { kind, code: None, message, place, log, reason, attachment: None }))
    }

    /// The mock fails a test for a fault that the test has not seen. An error that the program gets has
    /// the program's line, and one that a drop or a thread of ours discards has a line of this crate.
    fn tell_the_mock(&self) {
        let ours = file!().trim_end_matches("error.rs");
        self.0.reason.set_delivered(|| !self.0.place.file().starts_with(ours));
    }

    /// The failure of a call of the driver that your own [layer](crate::layer) made. It names the call.
    #[cold]
    pub fn driver(call: &str, error: cuew::Error) -> Self {
        let kind = match error.code() {
            CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            _ => ErrorKind::Driver,
        };
        let mut this = Self::with_place(kind, format_args!("{call}: {error}"), error.location());
        (this.0.code, this.0.reason) = (Some(error.code()), error.__reason().clone());
        this.tell_the_mock();
        if let Some(reason) = driver_log::reason(call, error.code()) {
            // Before the general advice.
            let end = this.0.message.find('\n').unwrap_or(this.0.message.len());
            this.0.message.insert_str(end, &format!("\nthe driver says: {reason}"));
        }
        this
    }

    /// Lists why each image was refused, and takes its code and log from the first that has one.
    #[cold]
    #[track_caller]
    pub(crate) fn all_refused(kernel: &str, errors: Vec<Self>) -> Self {
        let mut this =
            Self::unplaced(ErrorKind::NoImage, format_args!("no image of `{kernel}` loads"));
        for Self(error) in errors {
            this = this.note(format_args!("  {}", error.message.replace('\n', "\n    ")));
            this.0.code = this.0.code.or(error.code);
            this.0.log = this.0.log.or(error.log);
        }
        this
    }

    /// Says first what was being done.
    #[cold]
    #[must_use]
    pub fn during(mut self, action: impl fmt::Display) -> Self {
        self.0.message = format!("{action}: {}", self.0.message);
        self
    }

    /// Adds a last line.
    #[cold]
    pub(crate) fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{note}", self.0.message);
        self
    }

    /// Adds the driver's error that lies behind another library's.
    #[cold]
    pub(crate) fn caused_by(mut self, cause: Self) -> Self {
        (self.0.code, self.0.reason) = (cause.0.code, cause.0.reason.clone());
        self.tell_the_mock();
        self.note(cause)
    }

    #[cold]
    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.message = self.0.message.replacen(&self.0.place.to_string(), &place.to_string(), 1);
        self.0.place = place;
        self.tell_the_mock();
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

    /// The same error, as another kind.
    #[cold]
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Has it carry a value, which its clones share.
    #[cold]
    pub(crate) fn with_attachment(mut self, value: impl Any + Send + Sync) -> Self {
        self.0.attachment = Some(Arc::new(AssertUnwindSafe(Box::new(value))));
        self
    }

    pub(crate) fn attachment<T: Any>(&self) -> Option<&T> {
        self.0.attachment.as_ref()?.0.downcast_ref()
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

    /// The line of your program whose call failed.
    pub fn location(&self) -> &'static Location<'static> {
        self.0.place
    }

    /// Whether it means that nothing will run in the context again, as after a kernel's fault. To
    /// use the GPU after that takes a new process.
    pub fn is_context_lost(&self) -> bool {
        self.0.code.is_some_and(is_fatal)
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

/// So that `?` works on the calls of cuBLAS and the other libraries.
impl From<cuew::library::Error> for Error {
    fn from(error: cuew::library::Error) -> Self {
        Self::with_place(ErrorKind::Library, &error, error.location())
    }
}

impl From<cuew::InitError> for Error {
    #[track_caller]
    fn from(error: cuew::InitError) -> Self {
        Self::unplaced(ErrorKind::Unavailable, error)
    }
}

impl From<cuew::NoImageError> for Error {
    #[track_caller]
    fn from(error: cuew::NoImageError) -> Self {
        Self::unplaced(ErrorKind::NoImage, error)
    }
}

pub(crate) trait Placed {
    /// Moves an error to the caller's line.
    #[track_caller]
    fn here(self) -> Self;
}

impl<T> Placed for Result<T> {
    #[inline]
    fn here(self) -> Self {
        let place = Location::caller();
        self.map_err(|error| error.at(place))
    }
}
