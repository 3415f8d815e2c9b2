//! Events: points in a stream, to wait for and to time.

use std::ptr::null_mut;
use std::time::Duration;

use cuew::*;

use crate::context::RelaxedCapture;
use crate::error::call;
use crate::{Device, Error, Result, Stream};

/// A point in a stream, from [`Stream::record`].
#[derive(Debug)]
pub struct Event {
    raw: CUevent,
    device: Device,
    /// Whether waiting for it can draw a stream into a capture.
    is_captured: bool,
}

// SAFETY: the driver lets any number of threads use an event.
unsafe impl Send for Event {}
// SAFETY: likewise.
unsafe impl Sync for Event {}

impl Stream {
    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        let _current = self.0.context().enter()?;
        let mut event = Event::record(self, CU_EVENT_DEFAULT)?;
        // Asked afterwards: if a capture has ended in between, the driver refuses its event.
        event.is_captured = self.0.is_capturing()?;
        Ok(event)
    }

    /// Makes later work wait for an event, which may be another device's. The host does not wait.
    /// An event that was recorded during a capture draws this stream into that capture.
    pub fn wait(&self, event: &Event) -> Result<()> {
        let _current = self.0.context().enter()?;
        let _gate = event.is_captured.then(|| self.0.open_to_capture());
        event.hold_up(self)
    }
}

impl Event {
    /// The stream's context must be current.
    pub(crate) fn record(stream: &Stream, flags: CUevent_flags) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: `raw` outlives the call.
        unsafe { call!(cuEventCreate(&mut raw, flags.0)) }?;
        let event = Self { raw, device: stream.device().clone(), is_captured: false };
        // SAFETY: both are valid.
        unsafe { call!(cuEventRecord(raw, stream.0.raw)) }?;
        Ok(event)
    }

    /// The stream's context must be current.
    pub(crate) fn hold_up(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both are valid.
        unsafe { call!(cuStreamWaitEvent(stream.0.raw, self.raw, 0)) }
    }

    /// Waits until the stream has reached it.
    pub fn synchronize(&self) -> Result<()> {
        let _state = (self.device.0.enter()?, RelaxedCapture::begin());
        // SAFETY: the event is valid.
        unsafe { call!(cuEventSynchronize(self.raw)) }
    }

    /// Whether the stream has reached it.
    pub fn is_done(&self) -> Result<bool> {
        let _state = (self.device.0.enter()?, RelaxedCapture::begin());
        // SAFETY: the event is valid.
        match unsafe { cuEventQuery(self.raw) } {
            CUDA_ERROR_NOT_READY => Ok(false),
            other => other.result().map(|()| true).map_err(|e| Error::driver("cuEventQuery", e)),
        }
    }

    /// Waits for both events, and tells the GPU's time between them: zero if `earlier` was later.
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        earlier.synchronize()?;
        self.synchronize()?;
        let _current = self.device.0.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both are valid, and `milliseconds` outlives the call.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, earlier.raw, self.raw)) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// The handle. Raw code must not record it again during a capture.
    pub fn as_raw(&self) -> CUevent {
        self.raw
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is ours. The driver keeps it for whatever still waits.
        self.device.0.release(|| unsafe { cuEventDestroy(self.raw) });
    }
}
