//! What a build tells its script.

use std::path::PathBuf;

use cuew_toolchain::{Arch, ImageKind, Version};

/// What [`Build::compile`](crate::Build::compile) made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// In order of their sources' paths. There are none for a static library.
    pub kernels: Vec<BuiltKernel>,
    /// The targets of the files that have none of their own, with the PTX among them.
    pub arches: Vec<Arch>,
    /// The version of the GPU compiler.
    pub toolkit: Option<Version>,
    /// The static library, if that is what was made.
    pub library: Option<PathBuf>,
    /// The Rust file of [`ptx_constants`](crate::Build::ptx_constants), to `include!`.
    pub constants: Option<PathBuf>,
    /// The JSON file that lists all this.
    pub manifest: PathBuf,
    /// Why nothing was compiled, if the kernels are optional and the compiler is absent.
    pub not_built: Option<String>,
    /// What a compiler or a linker was run for.
    pub compiled: Vec<Compilation>,
    /// How many more came from the cache.
    pub cached: usize,
}

/// One source and target that the cache did not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Compilation {
    /// The source file or, for a link, the name given to `compile`.
    pub file: PathBuf,
    /// Such as `sm_90`, `compute_90-mock` or Metal's `macosx`. There is none where one run serves all targets.
    pub target: Option<String>,
}

/// A source file, or several that were linked, and its images.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuiltKernel {
    /// The file's stem, or the build's name.
    pub name: String,
    /// The name of its static.
    pub static_name: String,
    /// The files, from the package's root if they are in it.
    pub sources: Vec<PathBuf>,
    /// Machine code first, then PTX.
    pub images: Vec<BuiltImage>,
    /// A file of PTX with line information, for `cuew-mock`.
    pub(crate) annotated: Option<PathBuf>,
}

/// One file that is embedded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuiltImage {
    /// What the code is.
    pub kind: ImageKind,
    /// What it was compiled for.
    pub arches: Vec<Arch>,
    /// The `.version` of its PTX, if it has any.
    pub ptx_version: Option<Version>,
    /// Whether the code is packed in a compressed fatbin.
    pub compressed: bool,
    /// Where it is. Text ends in NUL.
    pub file: PathBuf,
}

impl BuiltImage {
    pub(crate) fn new(kind: ImageKind, arches: Vec<Arch>, file: PathBuf) -> Self {
        Self { kind, arches, ptx_version: None, compressed: false, file }
    }
}
