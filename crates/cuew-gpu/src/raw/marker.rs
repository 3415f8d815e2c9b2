//! An event's handle.

use std::ptr::null_mut;
use std::sync::Arc;

use cuew::*;

use super::context::Context;
use super::stream::RawStream;
use crate::error::{Error, Result};
use crate::macros::call;

#[derive(Debug)]
pub(crate) struct Marker {
    pub handle: CUevent,
    pub context: Arc<Context>,
}

// SAFETY: the driver lets any number of threads use an event.
unsafe impl Send for Marker {}
// SAFETY: likewise.
unsafe impl Sync for Marker {}

impl Marker {
    #[track_caller]
    pub fn new(context: &Arc<Context>, flags: CUevent_flags) -> Result<Self> {
        let _current = context.enter()?;
        let mut handle = null_mut();
        // SAFETY: `handle` outlives the call.
        unsafe { call!(cuEventCreate(&mut handle, flags.0)) }?;
        Ok(Self { handle, context: context.clone() })
    }

    /// An untimed one, at the end of what a stream has queued.
    #[track_caller]
    pub fn at_end_of(stream: &RawStream) -> Result<Self> {
        let _current = stream.context.enter()?;
        let marker = Self::new(&stream.context, CU_EVENT_DISABLE_TIMING)?;
        marker.record(stream)?;
        Ok(marker)
    }

    /// The context must be the stream's, and the stream entered to copy.
    #[track_caller]
    pub fn record(&self, stream: &RawStream) -> Result<()> {
        // SAFETY: both are valid.
        unsafe { call!(cuEventRecord(self.handle, stream.handle)) }
    }

    /// Has a stream of any context wait for it.
    #[track_caller]
    pub fn hold_up(&self, stream: &RawStream) -> Result<()> {
        let _current = stream.enter_to_copy()?;
        // SAFETY: both are valid.
        unsafe { call!(cuStreamWaitEvent(stream.handle, self.handle, 0)) }
    }

    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        let _state = self.context.enter_relaxed()?;
        // SAFETY: the event is valid.
        unsafe { call!(cuEventSynchronize(self.handle)) }
    }

    /// Waits, and tells whether the work before it is known to have stopped.
    #[must_use]
    pub fn finish(&self) -> bool {
        let waited = self.synchronize().or_else(|_| self.synchronize());
        waited.err().is_none_or(|error| error.is_context_lost())
    }

    #[track_caller]
    pub fn is_done(&self) -> Result<bool> {
        let _state = self.context.enter_relaxed()?;
        // SAFETY: the event is valid.
        match unsafe { cuEventQuery(self.handle) } {
            CUDA_ERROR_NOT_READY => Ok(false),
            other => other.result().map(|()| true).map_err(|e| Error::driver("cuEventQuery", e)),
        }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: it is ours. The driver keeps it for whatever still waits.
        self.context.release(|| unsafe { cuEventDestroy(self.handle) });
    }
}
