//! What the script has asked for, as plain data.

use std::path::PathBuf;

use super::defines::Define;

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub kind: Kind,
    pub output: Output,
    pub files: Vec<PathBuf>,
    pub dirs: Vec<PathBuf>,
    pub exclusions: Vec<PathBuf>,
    pub includes: Vec<PathBuf>,
    pub headers: Vec<(String, String)>,
    pub dependencies: Vec<PathBuf>,
    pub defines: Vec<Define>,
    pub flags: Vec<String>,
    pub std: Option<String>,
    pub opt_level: Option<u32>,
    pub debug: bool,
    /// `None` leaves it to cargo's profile.
    pub host_debug: Option<bool>,
    pub arches: String,
    pub file_arches: Vec<(PathBuf, String)>,
    /// Empty for no PTX.
    pub ptx_arches: Option<String>,
    pub compiler: Option<PathBuf>,
    pub host_compiler: Option<PathBuf>,
    pub out_dir: Option<PathBuf>,
    pub launchers_file: Option<PathBuf>,
    /// Each a pattern or a path, and the name for what it leads to.
    pub launcher_names: Vec<(String, String)>,
    pub type_names: Vec<(String, String)>,
    pub compress: Option<bool>,
    pub cache: Option<bool>,
    pub forward_calls: Option<bool>,
    pub max_jobs: Option<usize>,
    pub launchers: bool,
    pub ptx_constants: bool,
    pub skip_failing_arches: bool,
    pub optional: bool,
    pub silent: bool,
}

impl Settings {
    pub fn is_compressed(&self) -> bool {
        self.compress.unwrap_or(true)
    }

    pub fn forwards_calls(&self) -> bool {
        self.forward_calls.unwrap_or(true)
    }

    pub fn cpp_std(&self) -> &str {
        self.std.as_deref().unwrap_or("c++17")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Cuda,
    Hip,
    Metal,
    Cpp,
}

/// What a [`Build`](crate::Build) makes of its sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A kernel for each file, with an image for each target. For CUDA those are cubins, and PTX as
    /// the fallback.
    #[default]
    Images,
    /// CUDA: the same with PTX alone, as text.
    Ptx,
    /// CUDA and Metal: one kernel with one image, a fatbin or a Metal library, whose files may call
    /// each other. It takes the name given to [`compile`](crate::Build::compile).
    Linked,
    /// CUDA and C++: a static library that is linked into the crate, for files with `<<<>>>`
    /// launchers. For CUDA that also links NVIDIA's static CUDA runtime, cudart, into the program.
    /// Its calls of the driver and of other libraries [go through cuew](crate::Build::forward_calls).
    StaticLibrary,
}
