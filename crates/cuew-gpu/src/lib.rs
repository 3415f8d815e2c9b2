//! A thin safe layer over the CUDA driver: pick a GPU, load a module, move memory, launch.
//!
//! ```no_run
//! use cuew_gpu::{Device, Grid, Program};
//!
//! const SAXPY: &str = r#"extern "C" __global__ void saxpy(float a, float *x, float *y, int n) {
//!     int i = blockIdx.x * blockDim.x + threadIdx.x;
//!     if (i < n) y[i] += a * x[i];
//! }"#;
//!
//! let device = Device::open(0)?;
//! let stream = device.stream()?;
//! let saxpy = device.compile(&Program::new(SAXPY))?.function("saxpy")?;
//! let (x, mut y) = (stream.upload(&[1.0f32, 2.0])?, stream.upload(&[10.0f32, 20.0])?);
//! // SAFETY: the arguments are the kernel's, and both buffers hold 2 elements.
//! unsafe { stream.launch(&saxpy, Grid::linear(2), (2.0f32, &x, &mut y, 2))? };
//! assert_eq!(y.to_vec()?, [12.0, 24.0]);
//! # Ok::<(), cuew_gpu::Error>(())
//! ```
//!
//! # The rules
//!
//! - Everything works from any thread, and leaves the thread's current context as it found it.
//!   [`Device::enter`] makes ours current for raw calls.
//! - Each value keeps alive what it stands on, so values may be dropped in any order.
//! - Work on a [`Buffer`] runs in the order of the calls, whichever [`Stream`]s it is on, and the memory
//!   outlasts it. One stream pays nothing for that. Memory that is reached only by its address is not
//!   followed.
//! - A [`Graph`] keeps all that it uses. While a stream is [captured](Stream::capture) it refuses what
//!   would wait for it, and the work of other threads.
//! - A copy has finished with its slice when it returns, or owns its host memory, as a [`Transfer`] does.
//! - No drop waits for unrelated work, and idle memory goes back to the system by itself.
//! - `as_raw` lends a handle and `into_raw` gives it away. `from_raw` takes one over, and
//!   `borrow_raw` uses one without ever freeing it. [`layer`] is for other libraries' calls.

// From the bottom up.
mod driver_log;
mod grid;
mod headers;
mod macros;
mod sync;

mod error;

mod text;

mod compile;
mod info;

mod features;

mod raw;

mod order;

mod heap;

mod staging;
mod work;

mod stores;

mod device;

mod stream;

pub mod event;
pub mod graph;

pub mod memory;

pub mod args;
pub mod future;
pub mod layer;
mod module;

mod function;

mod launch;

mod launchers;

// These use only what is public.
#[cfg(feature = "layers")]
#[allow(dead_code, reason = "each layer needs its own part of it")]
mod calls;

#[cfg(feature = "collectives")]
pub mod collectives;
#[cfg(feature = "conv")]
pub mod conv;
#[cfg(feature = "fft")]
pub mod fft;
#[cfg(feature = "graphics")]
pub mod graphics;
#[cfg(feature = "matmul")]
pub mod matmul;
#[cfg(feature = "random")]
pub mod random;

pub use args::all::Args;
pub use args::single::{Arg, Raw};
pub use bytemuck::{self, Pod};
pub use compile::{Image, Program};
pub use cuew;
pub use cuew_toolchain::{Arch, ArchKind, ArchSuffix, Version};
pub use device::{Device, Entered};
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use function::Function;
pub use graph::Graph;
pub use grid::Grid;
#[cfg(feature = "half")]
pub use half;
pub use info::DeviceInfo;
#[doc(hidden)]
pub use launchers::__launchers;
pub use memory::buffer::Buffer;
pub use memory::pinned::{PinnedBuffer, Transfer};
pub use memory::view::{View, ViewMut};
pub use module::Module;
pub use stream::Stream;
