//! A handle on a stream.

use std::sync::Arc;

use super::result::{CudnnError, check};
use super::sys;
use crate::driver::CudaStream;
use crate::forwarding::output_of;

/// A handle of cuDNN, and the stream that its work goes to. It stays on one thread.
#[derive(Debug)]
pub struct Cudnn {
    pub(super) raw: sys::cudnnHandle_t,
    pub(super) stream: Arc<CudaStream>,
}

impl Cudnn {
    /// With no cuDNN, the error says where it looked and how to install that.
    #[allow(clippy::arc_with_non_send_sync, reason = "it is cudarc's signature")]
    pub fn new(stream: Arc<CudaStream>) -> Result<Arc<Self>, CudnnError> {
        stream.context().bind_to_thread().map_err(CudnnError::of_driver)?;
        // SAFETY: the place outlives the call, and the handle has no work yet.
        unsafe {
            let mut this = Self { raw: output_of!(cudnnCreate())?, stream: stream.clone() };
            this.set_stream(stream).map(|()| Arc::new(this))
        }
    }

    /// Sends later work to another stream.
    ///
    /// # Safety
    /// The stream must be of the same context, and come after the handle's earlier work.
    pub unsafe fn set_stream(&mut self, stream: Arc<CudaStream>) -> Result<(), CudnnError> {
        let raw = stream.handle_for_library().map_err(CudnnError::of_driver)?;
        // SAFETY: the handle is valid, and keeps the stream alive.
        check(unsafe { sys::cudnnSetStream(self.raw, raw) }).map(|()| self.stream = stream)
    }
}

impl Drop for Cudnn {
    fn drop(&mut self) {
        // SAFETY: it is ours, and cuDNN waits for its work.
        self.stream.context().release(|| unsafe { sys::cudnnDestroy(self.raw) });
    }
}
