//! Memory that OpenGL, Vulkan or another process shares with CUDA. It needs the feature `graphics`.
//!
//! Such memory is used through ordinary [views](crate::ViewMut), so launches, copies and the other layers take
//! it, and the work on it is ordered between streams.
//!
//! | from | type |
//! | --- | --- |
//! | an OpenGL buffer | [`GlBuffer`] |
//! | Vulkan's exported memory and semaphores | [`ExternalMemory`] and [`Semaphore`] |
//! | another process's buffer | [`IpcHandle`], which opens as an [`ExternalMemory`] |
//!
//! ```no_run
//! use cuew_gpu::graphics::{self, GlBuffer};
//!
//! # let name = 1;
//! // With an OpenGL context current, and the name of one of its buffers:
//! let stream = graphics::open_gl_device()?.stream()?;
//! let mut pixels = GlBuffer::register(&stream, name)?;
//! pixels.map(|mut view| view.fill(0xff00_00ff_u32))?;
//! // OpenGL's later commands see the new pixels.
//! # Ok::<(), cuew_gpu::Error>(())
//! ```

// From the bottom up.
mod exported;
mod gl;

mod memory;

mod ipc;
mod semaphore;

pub use exported::Exported;
pub use gl::{GlBuffer, open_gl_device};
pub use ipc::IpcHandle;
pub use memory::{Allocation, ExternalMemory, open_device_by_uuid};
pub use semaphore::Semaphore;
