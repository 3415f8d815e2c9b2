//! The interface of the crate cudaforge, over `cuew-build`. It builds candle's kernels unchanged: in parallel,
//! cached across `cargo clean`, on a machine with no GPU, and as machine code for every generation of GPU.
//!
//! ```toml
//! [patch.crates-io]
//! cudaforge = { git = "URL" }
//! ```
//!
//! # Targets
//!
//! **The default is seven targets or so, and the first build takes that many times as long as one for a single
//! GPU.** While you develop, name your own GPU:
//!
//! ```sh
//! CUDA_COMPUTE_CAP=90 cargo build
//! ```
//!
//! The first of these that names any gives the targets:
//!
//! 1. [`KernelBuilder::with_compute_override`], for its files;
//! 2. `CUEW_ARCHS`, such as `80 90a` or `native`, exactly as written;
//! 3. [`KernelBuilder::compute_cap`];
//! 4. `CUDA_COMPUTE_CAP`: one number or several. As in cudaforge, 90 and later get a suffix, so `90` is `sm_90a`;
//! 5. `cuew-build`'s default, one for each generation from 7.5 up. From 9.0 on, each gets the suffix that costs it
//!    no GPU: `90a`, `100f` and so on.
//!
//! A script that asks for the capability is told the highest target, so that it leaves no feature out. A file that does
//! not compile for some of the targets is built for the others.
//!
//! # What is built
//!
//! [`KernelBuilder::build_ptx`] gives constants that are valid PTX for the lowest target. Each carries a cubin for
//! every target in a comment. `cuew-gpu`, and so cuew's stand-in for cudarc, loads the best cubin, and nothing is
//! compiled when the program starts. In cargo's `dev` profile each also carries PTX with line information for
//! `cuew-mock`. In other profiles the mock has only the PTX for the lowest and the highest target.
//!
//! [`KernelBuilder::build_lib`] links NVIDIA's static CUDA runtime. A script's own request for `dylib=cudart` then
//! adds nothing, so the program depends on no library of NVIDIA's and starts with no driver.
//!
//! # What it lacks
//!
//! cudaforge's lower parts are absent, so a script that names one does not compile: `BuildCache`,
//! `ComputeCapability`, `CudaToolkit`, `DependencyManager`, `ExternalDependency`, `ParallelConfig`, `SourceSelector`
//! and their free functions. [`Error`] has other variants. No `.ptx` or `.o` file is left in the output directory,
//! and the crate gets no variable `CUDA_INCLUDE_DIR`.

// From the bottom up.
mod error;

mod arch;
mod checkout;
mod sources;
mod targets;

mod builder;

pub use arch::{GpuArch, get_gpu_arch_string};
pub use builder::{KernelBuilder, PtxOutput};
pub use error::{Error, Result};
pub use targets::detect_compute_cap;

/// Another name of [`KernelBuilder`].
pub type Builder = KernelBuilder;

/// Another name of [`PtxOutput`].
pub type Bindings = PtxOutput;
