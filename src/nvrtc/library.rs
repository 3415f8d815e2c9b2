//! A library that has proved to be NVRTC.

use std::ffi::c_void;
use std::mem;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use cuew_toolchain::cuda::{NvrtcFile, Toolkit};

use super::{NVRTC_SUCCESS, search, tnvrtcVersion};
use crate::candidates::{Loaded, Product, Words};
use crate::platform::{self, Library};
use crate::singleton::{Face, Singleton};
use crate::toolchain::environment;
use crate::{Candidate, Rejection, Version};

pub(crate) static NVRTC: Singleton<Nvrtc> = Singleton::new();

/// The process's NVRTC, from [`cuew_init_nvrtc`](crate::cuew_init_nvrtc) or an
/// [`NvrtcLoader`](crate::NvrtcLoader).
#[derive(Debug)]
pub struct Nvrtc {
    loaded: Loaded,
    /// NVRTC opens this by its bare name when it compiles, which works only if the system's loader
    /// can find it or it is open already.
    builtins: Option<(PathBuf, Library)>,
}

impl Face for Nvrtc {
    const PRODUCT: Product = Product {
        words: &Words {
            name: "NVRTC",
            variable: "CUEW_NVRTC_PATH",
            install: "install it (pip install nvidia-cuda-nvrtc, in an active virtualenv)",
            update: "install a newer NVRTC",
        },
        default_minimum: Version::new(11, 2),
        resident_names: platform::NVRTC_NAMES,
        files_in: search::files_in,
        usual_places: search::usual_places,
        version_of,
    };

    #[inline]
    fn new(loaded: Loaded) -> Self {
        let path = loaded.path.parent().and_then(|dir| NvrtcFile::builtins_in(dir, loaded.version));
        let builtins = path.and_then(|path| {
            // SAFETY: it belongs to the NVRTC beside it, which is trusted and would open it itself.
            unsafe { Library::open(&path) }.ok().map(|library| (path, library))
        });
        Self { loaded, builtins }
    }

    #[inline]
    fn loaded(&self) -> &Loaded {
        &self.loaded
    }
}

/// # Safety
/// If the library exports the function, it must be NVIDIA's of that name.
#[inline]
unsafe fn version_of(library: &Library) -> Result<Version, Rejection> {
    let address = library.symbol("nvrtcVersion").ok_or(Rejection::NotNvrtc)?;
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the caller vouches for the prototype, and the library is open.
    let result = unsafe {
        mem::transmute::<NonNull<c_void>, tnvrtcVersion>(address)(&mut major, &mut minor)
    };
    match (result, major.try_into(), minor.try_into()) {
        (NVRTC_SUCCESS, Ok(major @ 1..), Ok(minor)) => Ok(Version::new(major, minor)),
        _ => Err(Rejection::NotNvrtc),
    }
}

impl Nvrtc {
    /// The CUDA release that it is from, such as 12.9.
    #[inline]
    pub fn version(&self) -> Version {
        self.loaded.version
    }

    /// The file that was really loaded, with symbolic links resolved.
    #[inline]
    pub fn path(&self) -> &Path {
        &self.loaded.path
    }

    /// The builtins library that was opened with it. Without one, compiling fails unless the
    /// system's loader finds it elsewhere.
    #[inline]
    pub fn builtins_path(&self) -> Option<&Path> {
        self.builtins.as_ref().map(|(path, _)| &**path)
    }

    /// The directories that hold the headers of the same toolkit, such as `cuda_fp16.h`, and those
    /// that `CUDA_INCLUDE_DIR` adds. Pass each to the compiler as `--include-path`.
    #[inline]
    pub fn include_dirs(&self) -> Vec<PathBuf> {
        Toolkit::include_dirs_for(self.path(), &environment())
    }

    /// Whether the library exports this name, such as `nvrtcGetLTOIR`.
    #[inline]
    pub fn has_export(&self, export: &str) -> bool {
        export.starts_with("nvrtc") && self.loaded.library.symbol(export).is_some()
    }

    /// What was tried before it, and why that was not taken.
    #[inline]
    pub fn passed_over(&self) -> &[Candidate] {
        &self.loaded.passed_over
    }
}
