//! Remembers which function a thread last found the driver or NVRTC to lack.

use std::cell::Cell;
use std::fmt;

use crate::Version;
use crate::driver::DRIVER;
use crate::function::first_version;
use crate::nvrtc::library::NVRTC;

thread_local! {
    // It has no destructor, so it can be used from other thread-locals' destructors.
    static LAST: Cell<Option<MissingSymbol>> = const { Cell::new(None) };
}

/// The export whose absence last made a call on this thread return
/// [`CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER`](crate::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER), or
/// a call of NVRTC fail. Calls that succeed leave it as it is.
pub fn last_missing_symbol() -> Option<MissingSymbol> {
    LAST.get()
}

/// An export that the driver or NVRTC lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MissingSymbol {
    export: &'static str,
    since: u32,
}

impl MissingSymbol {
    pub(crate) fn record(export: &'static str, since: u32) {
        LAST.set(Some(Self { export, since }));
    }

    pub(crate) fn is_nvrtcs(&self) -> bool {
        self.export.starts_with("nvrtc")
    }

    /// The name in the library, such as `cuCtxCreate_v4`.
    pub fn export(&self) -> &'static str {
        self.export
    }

    /// The first version that can have it. This is a lower bound: some came later.
    pub fn since(&self) -> Option<Version> {
        first_version(self.since)
    }
}

impl fmt::Display for MissingSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (library, version) = match self.is_nvrtcs() {
            true => ("NVRTC", NVRTC.get().map(|nvrtc| nvrtc.version())),
            false => ("driver", DRIVER.get().map(|driver| driver.version())),
        };
        write!(f, "{} is not in this {library}", self.export)?;
        version.iter().try_for_each(|version| write!(f, " ({version})"))?;
        self.since().map_or(Ok(()), |since| write!(f, "; not before {since}"))
    }
}
