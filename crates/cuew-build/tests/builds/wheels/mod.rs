//! Builds with the real nvcc, on a machine that need have no GPU.

use cuew_build::{Build, Output};

pub mod alignments;
mod cache;
mod errors;
mod flags;
mod hosts;
mod launchers;
mod layouts;
mod outputs;
pub mod separate;
mod skipping;
mod spoiling;
mod staleness;
mod targets;

/// The same as [`AS_TEXT`], for a test that is its own script.
fn as_text() -> Build {
    Build::cuda().dir("k").arches([80]).output(Output::Ptx).cargo_metadata(false).clone()
}

/// PTX shows what was compiled.
const AS_TEXT: &str = r#"Build::cuda().dir("kernels").arches([80]).output(Output::Ptx)"#;
