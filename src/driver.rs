//! A library that has proved to be a CUDA driver.

use std::ffi::c_void;
use std::mem;
use std::path::Path;
use std::ptr::NonNull;

use crate::candidates::{Loaded, Product, Words};
use crate::platform::{self, Library};
use crate::singleton::{Face, Singleton};
use crate::{
    CUDA_ERROR_STUB_LIBRARY, CUDA_SUCCESS, Candidate, Rejection, Version, cuew_functions,
    tcuDriverGetVersion,
};

pub(crate) static DRIVER: Singleton<Driver> = Singleton::new();

/// The process's CUDA driver, from [`cuew_init`](crate::cuew_init) or a [`Loader`](crate::Loader).
#[derive(Debug)]
pub struct Driver(Loaded);

impl Face for Driver {
    const PRODUCT: Product = Product {
        words: &Words {
            name: "CUDA driver",
            variable: "CUEW_DRIVER_PATH",
            install: match cfg!(windows) {
                true => "install the NVIDIA driver",
                false => "install the NVIDIA driver (in Docker, pass --gpus all)",
            },
            update: "update the NVIDIA driver",
        },
        // CUDA 4.0 brought today's model of contexts and threads.
        default_minimum: Version::new(4, 0),
        resident_names: platform::DRIVER_RESIDENT_NAMES,
        files_in: |dir| platform::DRIVER_NAMES.iter().map(|name| dir.join(name)).collect(),
        usual_places: |environment| environment.driver_places(&platform::system_dirs()),
        version_of,
    };

    fn new(loaded: Loaded) -> Self {
        Self(loaded)
    }

    fn loaded(&self) -> &Loaded {
        &self.0
    }
}

/// # Safety
/// If the library exports the function, it must be NVIDIA's of that name.
unsafe fn version_of(library: &Library) -> Result<Version, Rejection> {
    let address = library.symbol("cuDriverGetVersion").ok_or(Rejection::NotADriver)?;
    let mut number = 0;
    // SAFETY: the caller vouches for the prototype, and the library is open.
    let result =
        unsafe { mem::transmute::<NonNull<c_void>, tcuDriverGetVersion>(address)(&mut number) };
    match (result, u32::try_from(number)) {
        (CUDA_SUCCESS, Ok(number)) => Ok(Version::from_cuda(number)),
        (CUDA_ERROR_STUB_LIBRARY, _) => Err(Rejection::Stub),
        _ => Err(Rejection::NotADriver),
    }
}

impl Driver {
    /// The newest CUDA release that it supports, such as 12.4.
    pub fn version(&self) -> Version {
        self.0.version
    }

    /// The file that was really loaded, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// What was tried before it, and why that was not taken.
    pub fn passed_over(&self) -> &[Candidate] {
        &self.0.passed_over
    }

    /// Whether the library exports exactly this name, such as `cuMemAlloc_v2`.
    pub fn has_export(&self, export: &str) -> bool {
        // The system also searches the library's dependencies, and one name of libc's starts so.
        export.starts_with("cu") && export != "cuserid" && self.0.library.symbol(export).is_some()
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
