//! Builds with the real nvcc, on a machine that need have no GPU.

mod cache;
mod errors;
mod outputs;
mod staleness;
mod targets;

/// PTX shows what was compiled.
const AS_TEXT: &str = r#"Build::cuda().dir("kernels").arches([80]).output(Output::Ptx)"#;
