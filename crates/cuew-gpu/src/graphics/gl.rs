//! OpenGL's buffers.

use std::ptr::null_mut;

use bytemuck::Pod;
use cuew::*;

use crate::layer::{Resource, Use};
use crate::macros::{call, refuse};
use crate::{Device, Error, ErrorKind, Result, Stream, ViewMut};

const NEEDS_CONTEXT: &str =
    "this needs an OpenGL context of an NVIDIA GPU to be current on this thread";

/// Opens the GPU of this thread's current OpenGL context.
#[track_caller]
pub fn open_gl_device() -> Result<Device> {
    let (gpus, mut count, mut raw) = (Device::list()?, 0, 0);
    // SAFETY: there is room for one device.
    unsafe { call!(cuGLGetDevices(&mut count, &mut raw, 1, CU_GL_DEVICE_LIST_ALL)) }
        .map_err(|error| error.during(NEEDS_CONTEXT))?;
    match gpus.iter().find(|gpu| count > 0 && gpu.raw_device() == raw) {
        Some(gpu) => Device::open(gpu.ordinal()),
        None => refuse!(NotFound, "CUDA does not see OpenGL's GPU: check CUDA_VISIBLE_DEVICES"),
    }
}

/// An OpenGL buffer that CUDA may [map](Self::map). Register it once, and map it for each frame.
///
/// It stays on its thread, where the OpenGL context must be current whenever it is mapped or dropped. Drop it
/// before OpenGL deletes or resizes the buffer.
#[derive(Debug)]
pub struct GlBuffer {
    raw: CUgraphicsResource,
    /// While the buffer is mapped, this stands for its memory. Each mapping may have another address, so each
    /// has its own, and a graph that was captured in one cannot be replayed in the next.
    mapping: Option<Resource<()>>,
    stream: Stream,
}

impl GlBuffer {
    /// Registers the buffer that has this name in the current OpenGL context. It must have storage, and the
    /// stream must be of [that context's GPU](open_gl_device).
    #[track_caller]
    pub fn register(stream: &Stream, name: u32) -> Result<Self> {
        let (mut raw, flags) = (null_mut(), CU_GRAPHICS_REGISTER_FLAGS_NONE.0);
        // SAFETY: `raw` outlives the call, and the driver checks the name.
        let register = || unsafe { call!(cuGraphicsGLRegisterBuffer(&mut raw, name, flags)) };
        stream.device().lend(register).map_err(|error| {
            error.during(format_args!(
                "registering OpenGL's buffer {name}, which must have storage; {NEEDS_CONTEXT}"
            ))
        })?;
        Ok(Self { raw, mapping: None, stream: stream.clone() })
    }

    /// Gives `work` the whole buffer as a view. What `work` queues on the view, on any stream, runs after
    /// OpenGL's earlier commands and before its later ones. OpenGL must not use the buffer during `work`.
    ///
    /// A mapping cannot be captured. `work` may capture and replay a graph that uses the view, but that graph
    /// cannot be replayed once `work` has returned.
    #[track_caller]
    pub fn map<T: Pod, R, E: From<Error>>(
        &mut self,
        work: impl FnOnce(ViewMut<'_, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        // A panic, or a capture that `work` left running, may have kept it mapped.
        self.unmap()?;
        if self.stream.is_capturing()? {
            let why =
                "cannot map an OpenGL buffer while the stream is captured: capture inside `map`";
            return Err(Error::new(ErrorKind::Capturing, why).into());
        }
        let (mapping, mut address, mut bytes) = (self.stream.device().own(()), 0, 0);
        // SAFETY: the resource is ours.
        self.stream.submit(&[Use::changed_resource(&mapping)], |stream| unsafe {
            call!(cuGraphicsMapResources(1, &mut self.raw, stream))
        })?;
        let mapping = self.mapping.insert(mapping);
        // SAFETY: both places outlive the call. The bytes stay mapped until `unmap` has withdrawn the resource.
        let view = unsafe {
            let locate =
                || call!(cuGraphicsResourceGetMappedPointer(&mut address, &mut bytes, self.raw));
            match self.stream.device().lend(locate) {
                Ok(()) => mapping.view_mut(&self.stream, address, bytes),
                Err(error) => Err(error),
            }
        };
        let outcome = view.map_err(E::from).and_then(work);
        let unmapped = self.unmap();
        outcome.and_then(|value| Ok(unmapped.map(|()| value)?))
    }

    #[track_caller]
    fn unmap(&mut self) -> Result<()> {
        let Some(mapping) = &self.mapping else { return Ok(()) };
        mapping.withdraw(&self.stream)?;
        // SAFETY: the resource is mapped, and the stream now comes after all the work on its memory.
        self.stream.submit(&[], |stream| unsafe {
            call!(cuGraphicsUnmapResources(1, &mut self.raw, stream))
        })?;
        self.mapping = None;
        Ok(())
    }
}

impl Drop for GlBuffer {
    fn drop(&mut self) {
        // If it cannot be unmapped, work may still use its memory, so it stays registered.
        // SAFETY: the resource is ours, and is not mapped.
        let _ = self.unmap().and_then(|()| unsafe {
            self.stream.device().lend(|| call!(cuGraphicsUnregisterResource(self.raw)))
        });
    }
}
