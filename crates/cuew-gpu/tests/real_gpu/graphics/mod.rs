//! The layer `graphics`, with real EGL and Vulkan, and a second process.

mod gl;
mod ipc;
mod vulkan;
mod vulkan_device;

use cuew_gpu::{Grid, Program, Result, Stream, ViewMut};

use crate::either::rig::SOURCE;

/// Writes 7 to the first element, a tenth of a second from now.
fn write_late(stream: &Stream, x: &mut ViewMut<'_, u32>) -> Result<()> {
    let slow = stream.device().compile(&Program::new(SOURCE))?.function("slow")?;
    // SAFETY: the argument is the kernel's.
    unsafe { stream.launch(&slow, Grid::new([1], [1]), (x,)) }
}
