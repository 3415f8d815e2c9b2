//! A library that has proved to be a CUDA driver.

use std::ffi::c_void;
use std::mem;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use crate::platform::Library;
use crate::{
    CUDA_ERROR_STUB_LIBRARY, CUDA_SUCCESS, Candidate, Rejection, Version, cuew_functions,
    tcuDriverGetVersion,
};

/// The process's CUDA driver, from [`cuew_init`](crate::cuew_init) or a [`Loader`](crate::Loader).
#[derive(Debug)]
pub struct Driver {
    library: Library,
    path: PathBuf,
    version: Version,
}

impl Driver {
    /// Asks `library`, which was opened as `name`, for its version. If it has none, it is closed.
    ///
    /// # Safety
    /// If the library exports `cuDriverGetVersion`, that must be NVIDIA's function of the name.
    pub(crate) unsafe fn identify(library: Library, name: &Path) -> Result<Self, Candidate> {
        let path = library.path().unwrap_or_else(|| name.to_owned());
        let mut number = 0;
        let result = library.symbol("cuDriverGetVersion").map(|address| {
            // SAFETY: the caller vouches for the prototype, and the library is open.
            unsafe { mem::transmute::<NonNull<c_void>, tcuDriverGetVersion>(address)(&mut number) }
        });
        match (result, u32::try_from(number)) {
            (Some(CUDA_SUCCESS), Ok(number)) => {
                Ok(Self { library, path, version: Version::from_cuda(number) })
            }
            (Some(CUDA_ERROR_STUB_LIBRARY), _) => Err(Candidate::new(path, Rejection::Stub)),
            _ => Err(Candidate::new(path, Rejection::NotADriver)),
        }
    }

    /// Rejects a driver older than `required`.
    pub(crate) fn require(&self, required: Version) -> Result<(), Candidate> {
        if self.version >= required {
            return Ok(());
        }
        Err(Candidate::new(self.path.clone(), Rejection::TooOld { found: self.version, required }))
    }

    pub(crate) fn library(&self) -> &Library {
        &self.library
    }

    /// The newest CUDA release that it supports, such as 12.4.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The file that was really loaded, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the library exports exactly this name, such as `cuMemAlloc_v2`.
    pub fn has_export(&self, export: &str) -> bool {
        // The system also searches the library's dependencies, and one name of libc's starts so.
        export.starts_with("cu") && export != "cuserid" && self.library.symbol(export).is_some()
    }

    /// Whether the function with this Rust name, such as `cuCtxCreate` or
    /// `per_thread::cuLaunchKernel`, reaches the driver, be it through a fallback. A fallback may
    /// still refuse some arguments: its function's docs say which.
    #[inline] // So that the table of every name is compiled only into programs that ask.
    pub fn supports(&self, function: &str) -> bool {
        let row = |name| cuew_functions().iter().find(|row| row.name == name);
        let row = row(function).or_else(|| row(function.strip_prefix("per_thread::")?));
        row.is_some_and(|row| {
            self.has_export(row.export) || row.fallbacks.iter().any(|older| self.has_export(older))
        })
    }
}
