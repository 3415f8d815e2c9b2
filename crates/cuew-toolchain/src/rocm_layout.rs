//! Where ROCm is installed. Its tools and its libraries are both looked for there.

use std::path::PathBuf;

use crate::cuda::{Installation, layout};
use crate::{Environment, Source};

/// Each holds a list of folders.
pub const FOLDER_VARIABLES: [&str; 2] = ["ROCM_PATH", "HIP_PATH"];

/// Where AMD's installers put it, newest first.
#[inline]
pub fn standard_folders(environment: &Environment) -> Vec<PathBuf> {
    if environment.windows {
        return layout::find(environment.program_files(), &["AMD/ROCm/*"]);
    }
    layout::find(&environment.system_dir("opt"), &["rocm", "rocm-*"])
}

/// The trees that may hold ROCm's libraries: those that variables name, the active conda prefix, and
/// the standard ones.
#[inline]
pub fn rocm_installations(environment: &Environment) -> Vec<Installation> {
    let mut all = Vec::new();
    for name in FOLDER_VARIABLES {
        for folder in &environment.paths(name) {
            Installation::add(&mut all, folder, Source::Variable(name), environment);
        }
    }
    if let Some(prefix) = environment.path("CONDA_PREFIX") {
        let root = layout::conda_root(prefix, environment.windows);
        Installation::add(&mut all, &root, Source::Conda, environment);
    }
    for folder in &standard_folders(environment) {
        Installation::add(&mut all, folder, Source::Standard, environment);
    }
    all
}
