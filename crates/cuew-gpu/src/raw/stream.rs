//! A stream's handle, and the ways to learn that its work has stopped.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use cuew::*;

use super::context::{Context, Current, RelaxedCapture};
use crate::error::{ErrorKind, Result, is_fatal};
use crate::macros::call;

/// Between questions, after a wait has failed.
const PAUSE: Duration = Duration::from_micros(200);

/// What every call answers when the driver has lost its GPU, or its way to that.
const GONE: [CUresult; 3] =
    [CUDA_ERROR_UNKNOWN, CUDA_ERROR_MPS_RPC_FAILURE, CUDA_ERROR_DEVICE_UNAVAILABLE];

#[derive(Debug)]
pub(crate) struct RawStream {
    pub handle: CUstream,
    pub context: Arc<Context>,
    owned: AtomicBool,
    /// Whether launching, allocating and freeing need the context to be current.
    pub needs_context: bool,
}

// SAFETY: the driver lets any number of threads use a stream.
unsafe impl Send for RawStream {}
// SAFETY: likewise.
unsafe impl Sync for RawStream {}

/// Whether it stands for a default stream of whichever context is current.
fn is_default(handle: CUstream) -> bool {
    handle.is_null() || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD
}

impl RawStream {
    /// It runs beside all others, the null stream too.
    #[track_caller]
    pub fn new(context: &Arc<Context>, priority: Option<i32>) -> Result<Self> {
        let _current = context.enter()?;
        let (mut handle, flags) = (null_mut(), CU_STREAM_NON_BLOCKING.0);
        // SAFETY: `handle` outlives the call, and is then ours.
        unsafe {
            match priority {
                None => call!(cuStreamCreate(&mut handle, flags)),
                Some(priority) => call!(cuStreamCreateWithPriority(&mut handle, flags, priority)),
            }?;
            Ok(Self::adopt(context, handle, true))
        }
    }

    /// # Safety
    /// It must be a stream of this context, and stay valid until it is [closed](Self::close).
    pub unsafe fn adopt(context: &Arc<Context>, handle: CUstream, owned: bool) -> Self {
        // Driver 13.0 takes the context from the stream. Older ones are not relied on to.
        let is_recent = cuew_init().is_ok_and(|driver| driver.version() >= Version::new(13, 0));
        let is_default = is_default(handle);
        let (owned, needs_context) = ((owned && !is_default).into(), is_default || !is_recent);
        Self { handle, context: context.clone(), owned, needs_context }
    }

    pub fn disown(&self) {
        self.owned.store(false, Relaxed);
    }

    /// Destroys it if it is ours. The handle must not be used afterwards.
    pub fn close(&self) {
        if self.owned.swap(false, Relaxed) {
            // SAFETY: it is ours. The driver lets queued work finish.
            self.context.release(|| unsafe { cuStreamDestroy(self.handle) });
        }
    }

    #[inline]
    pub fn is_per_thread(&self) -> bool {
        self.handle == CU_STREAM_PER_THREAD
    }

    pub fn is_null(&self) -> bool {
        is_default(self.handle) && !self.is_per_thread()
    }

    /// Enters the context if a launch, or a stream-ordered allocation or free, needs it.
    #[inline]
    #[track_caller]
    pub fn enter_to_queue(&self) -> Result<Current> {
        if self.needs_context { self.context.enter() } else { Ok(Current::UNCHANGED) }
    }

    /// Enters the context if a copy or a wait needs it. Where another context is current, these are
    /// not relied on to ignore that.
    #[inline]
    #[track_caller]
    pub fn enter_to_copy(&self) -> Result<Current> {
        if self.needs_context { self.context.enter() } else { self.context.displace() }
    }

    #[track_caller]
    pub fn is_capturing(&self) -> Result<bool> {
        let _current =
            if is_default(self.handle) { self.context.enter()? } else { Current::UNCHANGED };
        let mut status = CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the stream is valid, and `status` outlives the call.
        match unsafe { call!(cuStreamIsCapturing(self.handle, &mut status)) } {
            Ok(()) => Ok(status != CU_STREAM_CAPTURE_STATUS_NONE),
            // The null stream, while a stream that it would wait for is captured.
            Err(error) if error.code() == Some(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) => Ok(true),
            Err(error) => Err(error),
        }
    }

    /// A library's status does not tell that a kernel has faulted. Any call of the driver does.
    #[inline]
    #[track_caller]
    pub fn with_fault<T>(&self, outcome: Result<T>) -> Result<T> {
        match outcome {
            Err(error) if error.kind() == ErrorKind::Library => match self.is_capturing() {
                Err(fault) if fault.is_context_lost() => Err(error.caused_by(fault)),
                _ => Err(error),
            },
            outcome => outcome,
        }
    }

    /// For this and the next three, the stream must be entered to copy, and not captured.
    pub fn is_busy(&self) -> bool {
        let _relaxed = RelaxedCapture::begin();
        // SAFETY: the stream is valid.
        (unsafe { cuStreamQuery(self.handle) }) == CUDA_ERROR_NOT_READY
    }

    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        let _relaxed = RelaxedCapture::begin();
        // SAFETY: the stream is valid.
        unsafe { call!(cuStreamSynchronize(self.handle)) }
    }

    /// Waits, and tells whether the queued work is known to have stopped. If not, the memory that
    /// it uses has to be leaked.
    #[must_use]
    pub fn finish(&self) -> bool {
        self.synchronize().is_ok() || self.finish_otherwise().is_ok()
    }

    /// Returns only once the queued work has stopped, with an error too: for memory that is only
    /// borrowed, and so cannot be leaked. It keeps asking unless the GPU is gone.
    #[track_caller]
    pub fn outlast(&self) -> Result<()> {
        self.synchronize().inspect_err(|_| {
            while self
                .finish_otherwise()
                .is_err_and(|codes| !codes.iter().all(|it| GONE.contains(it)))
            {
                thread::sleep(PAUSE);
            }
        })
    }

    /// The error is what the two other ways to wait answered.
    #[cold]
    fn finish_otherwise(&self) -> Result<(), [CUresult; 2]> {
        let _relaxed = RelaxedCapture::begin();
        let queried = loop {
            // SAFETY: the stream is valid.
            match unsafe { cuStreamQuery(self.handle) } {
                CUDA_ERROR_NOT_READY => thread::sleep(PAUSE),
                other => break other,
            }
        };
        let has_stopped = |result| result == CUDA_SUCCESS || is_fatal(result);
        if has_stopped(queried) {
            return Ok(());
        }
        // The last resort, since it invalidates the captures of other streams.
        let waited = match self.context.enter() {
            // SAFETY: it takes no arguments.
            Ok(_current) => unsafe { cuCtxSynchronize() },
            Err(error) => error.code().unwrap_or(CUDA_ERROR_INVALID_CONTEXT),
        };
        if has_stopped(waited) { Ok(()) } else { Err([queried, waited]) }
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        self.close();
    }
}
