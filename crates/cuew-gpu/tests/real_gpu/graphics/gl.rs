//! OpenGL's buffers.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuew_gpu::graphics::{GlBuffer, open_gl_device};
use cuew_gpu::{Device, ErrorKind, ViewMut};

use super::write_late;
use crate::either::rig::refused;
use example::gl::Gl;
use example::{Result, egl};

#[path = "../../../../../examples/gl_interop"]
#[expect(dead_code, reason = "the example has textures too")]
mod example {
    pub mod egl;
    pub mod gl;

    pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
}

#[test]
#[ignore = "needs a GPU and libEGL"]
fn opengl_sees_the_work_of_any_stream_on_a_mapped_buffer() -> Result<()> {
    let gl = Gl::load(&egl::Context::headless()?)?;
    let (buffer, device) = (gl.new_buffer(3)?, open_gl_device()?);
    let (mut shared, other) =
        (GlBuffer::register(&device.stream()?, buffer.name())?, device.stream()?);
    for frame in 1..4 {
        shared.map(|mut pixels| {
            pixels.fill(frame)?;
            write_late(&other, &mut pixels)
        })?;
        assert_eq!(gl.read_buffer(&buffer)?, [7, frame, frame]);
    }
    assert_eq!(shared.map(|pixels: ViewMut<'_, u32>| pixels.to_vec())?, [7, 3, 3]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU and libEGL"]
fn a_graph_that_uses_a_mapping_is_replayed_only_during_that() -> Result<()> {
    let gl = Gl::load(&egl::Context::headless()?)?;
    let (buffer, stream) = (gl.new_buffer(2)?, open_gl_device()?.stream()?);
    let mut shared = GlBuffer::register(&stream, buffer.name())?;
    let graph = shared.map(|mut pixels| {
        let graph = stream.capture(|| pixels.fill(5u32))?;
        stream.replay(&graph).map(|()| graph)
    })?;
    assert_eq!(gl.read_buffer(&buffer)?, [5, 5]);
    refused(stream.replay(&graph), ErrorKind::InUse, "unmapped")?;
    let in_capture = stream.capture(|| shared.map(|mut pixels| pixels.fill(6u32)));
    refused(in_capture, ErrorKind::Capturing, "capture inside `map`")?;
    Ok(())
}

#[test]
#[ignore = "needs a GPU and libEGL"]
fn a_buffer_maps_again_after_an_error_and_after_a_panic() -> Result<()> {
    let gl = Gl::load(&egl::Context::headless()?)?;
    let (buffer, stream) = (gl.new_buffer(3)?, open_gl_device()?.stream()?);
    let mut shared = GlBuffer::register(&stream, buffer.name())?;
    refused(shared.map(|mut pixels| pixels.fill(1u64)), ErrorKind::InvalidInput, "12 bytes")?;
    let panics = |_: ViewMut<'_, u8>| -> cuew_gpu::Result<()> { panic!("on purpose") };
    assert!(catch_unwind(AssertUnwindSafe(|| shared.map(panics))).is_err());
    shared.map(|mut pixels| pixels.fill(9u32))?;
    assert_eq!(gl.read_buffer(&buffer)?, [9; 3]);
    refused(GlBuffer::register(&stream, 12345), ErrorKind::Driver, "buffer 12345")?;
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn with_no_opengl_context_the_error_says_so() -> Result<()> {
    let on_a_new_thread = std::thread::spawn(|| {
        let words = "needs an OpenGL context";
        refused(open_gl_device(), ErrorKind::Driver, words)?;
        refused(GlBuffer::register(&Device::open(0)?.stream()?, 1), ErrorKind::Driver, words)
    });
    on_a_new_thread.join().unwrap()?;
    Ok(())
}
