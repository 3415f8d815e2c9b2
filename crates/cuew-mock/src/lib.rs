//! A CUDA driver and GPUs in Rust, to test a program and its kernels with no GPU.
//!
//! Add it as a dev-dependency, and install a [`Machine`] at the start of each test. It then stands
//! where the driver would, under raw calls and `cuew-gpu` alike. A kernel runs from its PTX,
//! or a [closure](Machine::kernel) takes its place.
//!
//! ```
//! use cuew::*;
//! use cuew_mock::{Gpu, Machine};
//!
//! let machine = Machine::default().gpus([Gpu::default().memory(1 << 20)]).install()?;
//! let (mut context, mut address) = (std::ptr::null_mut(), 0);
//! // SAFETY: each place outlives the call that writes it.
//! unsafe {
//!     cuInit(0).result()?;
//!     cuCtxCreate(&mut context, std::ptr::null_mut(), 0, 0).result()?;
//!     assert_eq!(cuMemAlloc(&mut address, 2 << 20), CUDA_ERROR_OUT_OF_MEMORY);
//!     cuCtxDestroy(context).result()?;
//! }
//! drop(machine); // fails the test if anything was misused or leaked
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - **Work runs as late as CUDA allows**: only when the host waits for it. Two streams that touch
//!   the same bytes with no wait between them are a fault, whichever ran first.
//! - **Kernels are checked**, for bad addresses, races, values that were never written and barriers
//!   that not all threads reach. A report names the thread and the line of the source.
//! - **Misuse is named.** Use after free, a copy out of range and a wrong context each fail with a
//!   message that names the calls, which is in the error of `result()`.
//! - **Nothing is feigned.** A function that it does not model returns `CUDA_ERROR_NOT_SUPPORTED`,
//!   which counts as a misuse.
//! - **The verdict comes unasked.** The drop of [`Installed`] fails the test for each misuse or leak
//!   that the test has not looked at.
//! - **Tests take turns.** A process has one machine at a time, which all its threads see. It never
//!   has both a machine and a real library, so keep tests of a real GPU in another file.

// From the bottom up. A module imports only those before it.
mod call;
mod error;
mod failure;
mod gpu;

mod code;
mod device;

mod state;

mod argument;
mod process;

mod export;
mod models;

mod libraries;

mod catalogue;
mod installed;
mod machine;

pub use call::{Call, Status};
pub use cuew::Version;
pub use cuew_ptx::Check;
pub use device::kernel::{Kernel, Parameter};
pub use device::launch::{Launch, Ptr};
pub use error::Error;
pub use gpu::Gpu;
pub use installed::Installed;
pub use machine::Machine;
