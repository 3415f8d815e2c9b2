//! Events.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use cuew_gpu::event::Options;
use cuew_gpu::{ErrorKind, Event};

use super::context::CudaContext;
use super::result::{DriverError, Result, check};
use super::stream::CudaStream;
use super::sys;
use crate::forwarding::output_of;

/// A point in a stream.
#[derive(Debug)]
pub struct CudaEvent {
    event: RwLock<Event>,
    context: Arc<CudaContext>,
}

impl CudaContext {
    /// An event that has not been recorded. With no flags it tells no time.
    pub fn new_event(self: &Arc<Self>, flags: Option<sys::CUevent_flags>) -> Result<CudaEvent> {
        self.bind_to_thread()?;
        let has = |flag: sys::CUevent_flags| {
            flags.unwrap_or(sys::CU_EVENT_DISABLE_TIMING).0 & flag.0 != 0
        };
        if has(sys::CU_EVENT_INTERPROCESS) {
            let why = "an event for other processes needs raw calls: use cuEventCreate";
            return Err(DriverError::because(sys::CUDA_ERROR_NOT_SUPPORTED, why));
        }
        let options = Options::new()
            .timing(!has(sys::CU_EVENT_DISABLE_TIMING))
            .blocking(has(sys::CU_EVENT_BLOCKING_SYNC));
        Ok(CudaEvent { event: self.device.event(options)?.into(), context: self.clone() })
    }
}

impl CudaStream {
    /// A new event, at the end of the work that has been queued.
    pub fn record_event(&self, flags: Option<sys::CUevent_flags>) -> Result<CudaEvent> {
        let event = self.context().new_event(flags)?;
        event.record(self).map(|()| event)
    }

    /// Has later work wait for an event.
    pub fn wait(&self, event: &CudaEvent) -> Result<()> {
        Ok(self.bind()?.wait(&event.get())?)
    }
}

impl CudaEvent {
    fn get(&self) -> RwLockReadGuard<'_, Event> {
        self.event.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The handle.
    pub fn cu_event(&self) -> sys::CUevent {
        self.get().as_raw()
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Moves it to the end of a stream's work.
    pub fn record(&self, stream: &CudaStream) -> Result<()> {
        let mut event = self.event.write().unwrap_or_else(PoisonError::into_inner);
        Ok(stream.bind()?.record_into(&mut event)?)
    }

    /// Waits until it is reached.
    pub fn synchronize(&self) -> Result<()> {
        self.context.bind_to_thread()?;
        Ok(self.get().synchronize()?)
    }

    /// The same, but an event that was recorded in a capture counts as reached.
    pub(super) fn wait_unless_captured(&self) -> Result<()> {
        match self.get().synchronize() {
            Err(error) if error.kind() == ErrorKind::Capturing => Ok(()),
            outcome => Ok(outcome?),
        }
    }

    /// Waits for both events, and tells the milliseconds from this one to `end`.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f32> {
        self.synchronize().and_then(|()| end.synchronize())?;
        // SAFETY: both events are valid.
        unsafe { output_of!(cuEventElapsedTime(self.cu_event(), end.cu_event())) }
    }

    /// Whether it is reached. An error counts as no.
    pub fn is_complete(&self) -> bool {
        self.try_is_complete() == Ok(true)
    }

    /// Whether it is reached.
    pub fn try_is_complete(&self) -> Result<bool> {
        Ok(self.get().is_done()?)
    }
}
