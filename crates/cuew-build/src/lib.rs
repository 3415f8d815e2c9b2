//! Compiles GPU kernels in a build script, for `cuew::include_kernels!` to embed.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), cuew_build::Error> {
//!     cuew_build::Build::cuda().dir("kernels").include("inc").compile("kernels")?;
//!     Ok(())
//! }
//! ```
//!
//! ```ignore
//! // main.rs
//! mod kernels {
//!     cuew::include_kernels!("kernels");
//! }
//! let saxpy = cuew_gpu::Device::open(0)?.load(&kernels::SAXPY)?.function("saxpy")?;
//! ```
//!
//! - **It builds anywhere.** It needs a compiler, but no GPU and no driver. With
//!   [`optional`](Build::optional) it does not even need the compiler.
//! - **One binary serves every GPU.** By default it holds compressed machine code for each
//!   generation, and PTX for those to come.
//! - **A wrong launch does not compile.** With [`launchers`](Build::launchers), each kernel is a method
//!   whose parameters are those of the source.
//! - **It tracks its inputs.** The compiler names the headers that each target read, and cargo is told
//!   of every file, link and variable, and of each place where a new file would count.
//! - **It compiles nothing twice.** Results go to a [`Cache`] that outlives `cargo clean`, and the
//!   rest runs in parallel within cargo's `-j`.
//!
//! [`Build`] has the settings. These variables are for whoever runs the build:
//!
//! | variable | effect |
//! | --- | --- |
//! | `CUEW_ARCHS` | the targets, such as `80 90a` or `native`, in place of the script's |
//! | `NVCC`, `CUDA_HOME`, `ROCM_PATH` | choose the compiler |
//! | `NVCC_CCBIN`, `NVCC_PREPEND_FLAGS`, `NVCC_APPEND_FLAGS` | as for nvcc itself |
//! | `CUDAHOSTCXX`, `CUDAFLAGS`, `CXX`, `CXXFLAGS` | as for CMake and the `cc` crate |
//! | `CUEW_CACHE_DIR`, `CUEW_CACHE_SIZE` | where the cache is, or `off`; and its limit |
//! | `CUEW_LAUNCHER` | a program to compile through, such as `sccache` |
//! | `CUEW_UPDATE_LAUNCHERS` | `1` rewrites the [`launchers_file`](Build::launchers_file) |

// From the bottom up. A module imports only those before it, and `compile` walks the line.
mod arches;
mod error;
mod interest;

mod cargo;
mod command;
mod summary;

mod settings;
mod signatures;

mod project;

mod tools;
mod watch;

mod plan;

mod cache;

mod run;

mod fallbacks;
mod forwarding;
mod launchers;
mod output;
mod trials;

mod compile;

mod builder;

pub use builder::Build;
pub use cache::{Cache, CacheUsage};
pub use cuew_toolchain::{Arch, ArchKind, ArchSuffix, ImageKind, Version};
pub use error::{Error, ErrorKind, Result};
pub use settings::Output;
pub use summary::{BuiltImage, BuiltKernel, Compilation, Summary};
