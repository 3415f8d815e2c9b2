//! The memory behind a slice and its views.
//!
//! A small upload, such as a tensor's shape, is **deferred**: its bytes stay on the host. A kernel that is known
//! only to read them gets the stream's `constant` with those bytes. Any other use first gives the slice memory of
//! its own, so a later write is seen by no other slice.

use std::sync::{Arc, OnceLock};

use cuew_gpu::layer::Use;
use cuew_gpu::{Buffer, Stream};

use super::result::Result;
use super::stream::CudaStream;

#[derive(Debug)]
pub(super) struct Storage {
    buffer: OnceLock<Buffer<u8>>,
    /// What the memory holds until there is a buffer.
    deferred: Box<[u8]>,
    pub stream: Arc<CudaStream>,
}

impl Storage {
    #[inline]
    pub fn new(stream: &Arc<CudaStream>, buffer: Buffer<u8>) -> Self {
        Self { buffer: buffer.into(), deferred: Box::default(), stream: stream.clone() }
    }

    #[inline]
    pub fn deferring(stream: &Arc<CudaStream>, bytes: &[u8]) -> Self {
        Self { buffer: OnceLock::new(), deferred: bytes.into(), stream: stream.clone() }
    }

    /// The bytes, while it has no memory of its own.
    #[inline]
    pub fn deferred(&self) -> Option<&[u8]> {
        self.buffer.get().is_none().then_some(&self.deferred)
    }

    /// Its own memory.
    #[inline]
    pub fn buffer(&self) -> Result<&Buffer<u8>> {
        self.buffer.get().map_or_else(|| self.upload(), Ok)
    }

    /// For the program, the upload is in the past. So it must not wait for the stream's later kernels, and a
    /// graph must not repeat it.
    fn upload(&self) -> Result<&Buffer<u8>> {
        let context = self.stream.context();
        context.deferral.note_late_copy(self.deferred.len());
        let buffer = context.queues.aside(&context.device)?.upload(&self.deferred)?;
        Ok(self.buffer.get_or_init(|| buffer))
    }

    /// Gives the memory away, with the slice's stream ordered after all the work on it.
    pub fn into_raw(mut self) -> Result<u64> {
        let usage = Use::read(self.buffer()?);
        self.stream.queue()?.declare(&[usage])?;
        Ok(self.buffer.take().map_or(0, Buffer::into_raw))
    }

    #[inline]
    pub fn is_on_device_of(&self, queue: &Stream) -> bool {
        self.stream.context().cu_ctx() == queue.device().as_raw()
    }
}

impl Drop for Storage {
    /// cudarc frees in the order of the slice's stream, so raw work there may still use the address. On another
    /// thread than the one that allocated, the per-thread stream is not the buffer's own.
    #[inline]
    fn drop(&mut self) {
        if let Some(buffer) = self.buffer.get()
            && let Ok(queue) = self.stream.queue()
            && *queue != *buffer.stream()
        {
            // It fails only if the context is lost, or another thread captures the stream. No work runs then.
            let _ = queue.declare(&[Use::read(buffer)]);
        }
    }
}
