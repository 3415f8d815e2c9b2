//! Streams, and how they keep safe work out of a capture.

use std::mem;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use cuew::*;

use crate::context::{Context, Current, RelaxedCapture};
use crate::error::{call, refuse};
use crate::gate::{Closed, Gate, Pass};
use crate::memory::Memory;
use crate::{Device, Result};

/// A queue of work on a GPU. Clones share the queue, which lives as long as any buffer on it.
#[derive(Clone, Debug)]
pub struct Stream(pub(crate) Arc<Queue>);

#[derive(Debug)]
pub(crate) struct Queue {
    pub raw: CUstream,
    device: Device,
    owned: AtomicBool,
    /// Whether launching, allocating and freeing need the context to be current.
    needs_context: bool,
    /// False while nothing can have begun a capture, which spares asking the driver.
    capturable: AtomicBool,
    /// Passed by work that must not be captured, from its check to its end, and closed by whatever
    /// can begin a capture.
    gate: Gate,
    /// Dropped during a capture, and to be freed after it.
    parked: Mutex<Vec<Memory>>,
}

// SAFETY: the driver lets any number of threads use a stream. The per-thread handle is refused.
unsafe impl Send for Queue {}
// SAFETY: likewise.
unsafe impl Sync for Queue {}

impl Device {
    /// A new stream. It runs beside all others, the null stream too.
    pub fn stream(&self) -> Result<Stream> {
        let _current = self.0.enter()?;
        let mut raw = null_mut();
        // SAFETY: `raw` outlives the call.
        unsafe { call!(cuStreamCreate(&mut raw, CU_STREAM_NON_BLOCKING.0)) }?;
        Ok(Stream::new(self, raw, true))
    }
}

impl Stream {
    fn new(device: &Device, raw: CUstream, owned: bool) -> Self {
        // Driver 13.0 takes the context from the stream. Older ones are not relied on to.
        let is_recent = cuew_init().is_ok_and(|driver| driver.version() >= Version::new(13, 0));
        Self(Arc::new(Queue {
            raw,
            device: device.clone(),
            owned: owned.into(),
            needs_context: is_null_stream(raw) || !is_recent,
            capturable: false.into(),
            gate: Gate::default(),
            parked: Mutex::default(),
        }))
    }

    /// Takes over a stream, and destroys it after its last use. After an error it is still yours.
    ///
    /// # Safety
    /// As for [`borrow_raw`](Self::borrow_raw), and nothing else may destroy it.
    pub unsafe fn from_raw(device: &Device, stream: CUstream) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        let this = unsafe { Self::borrow_raw(device, stream) }?;
        this.0.owned.store(!is_null_stream(stream), Relaxed);
        Ok(this)
    }

    /// Uses a stream that stays somebody else's. It may be the null stream, but not
    /// `CU_STREAM_PER_THREAD`, which is another stream on every thread.
    ///
    /// # Safety
    /// It must be a stream of `device`'s context, and stay valid until this value, its clones and
    /// its buffers are dropped. Other code may capture it, but must not begin to during a call or a
    /// drop of one of those.
    pub unsafe fn borrow_raw(device: &Device, stream: CUstream) -> Result<Self> {
        if stream == CU_STREAM_PER_THREAD {
            refuse!(InvalidInput, "CU_STREAM_PER_THREAD differs by thread: use Device::stream");
        }
        let this = Self::new(device, stream, false);
        this.0.capturable.store(true, Relaxed);
        Ok(this)
    }

    /// The handle. Raw code may capture it, but must not begin to while another thread is in a call
    /// or a drop of this stream or its buffers.
    pub fn as_raw(&self) -> CUstream {
        self.0.capturable.store(true, Relaxed);
        self.0.raw
    }

    /// Gives the stream away, also on behalf of clones. Destroy it only after they and its buffers
    /// are dropped. The context must be kept alive apart from it.
    pub fn into_raw(self) -> CUstream {
        self.0.owned.store(false, Relaxed);
        self.as_raw()
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits for all the work queued so far. A kernel's fault shows here.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.0.context().enter()?;
        let _gate = self.0.outside_capture("synchronize")?;
        self.0.free_parked();
        self.0.drain()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.0.raw == other.0.raw && self.0.context().raw == other.0.context().raw
    }
}

fn is_null_stream(stream: CUstream) -> bool {
    stream.is_null() || stream == CU_STREAM_LEGACY
}

impl Queue {
    #[inline]
    pub fn context(&self) -> &Context {
        &self.device.0
    }

    /// Enters the context if a launch, or a stream-ordered allocation or free, needs it.
    #[inline]
    pub fn enter_to_queue(&self) -> Result<Current> {
        if self.needs_context { self.context().enter() } else { Ok(Current::UNCHANGED) }
    }

    /// Fails during a capture, and else holds any off until the guard is dropped.
    pub fn outside_capture(&self, action: &str) -> Result<Pass<'_>> {
        self.pass_gate(action, false)
    }

    /// The same, for a holder that will not wait for the GPU.
    #[inline]
    pub fn briefly_outside_capture(&self, action: &str) -> Result<Pass<'_>> {
        self.pass_gate(action, true)
    }

    #[inline]
    fn pass_gate(&self, action: &str, brief: bool) -> Result<Pass<'_>> {
        let gate = self.gate.pass(brief);
        if self.is_capturing()? {
            refuse!(
                Capturing,
                "cannot {action} while the stream is captured: do it before or after"
            );
        }
        Ok(gate)
    }

    /// To be held by a call that can begin a capture.
    pub fn open_to_capture(&self) -> Closed<'_> {
        let gate = self.gate.close();
        self.capturable.store(true, Relaxed);
        gate
    }

    #[inline]
    pub fn is_capturing(&self) -> Result<bool> {
        if self.capturable.load(Relaxed) { self.ask_if_capturing() } else { Ok(false) }
    }

    fn ask_if_capturing(&self) -> Result<bool> {
        let mut status = CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the stream is valid, and `status` outlives the call.
        match unsafe { call!(cuStreamIsCapturing(self.raw, &mut status)) } {
            Ok(()) => Ok(status != CU_STREAM_CAPTURE_STATUS_NONE),
            // The null stream, while a stream that it would wait for is captured.
            Err(error) if error.code() == Some(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) => Ok(true),
            Err(error) => Err(error),
        }
    }

    /// Returns only once the queued work has stopped touching memory, with an error too. The context
    /// must be current, and the stream not captured.
    pub fn drain(&self) -> Result<()> {
        let _relaxed = RelaxedCapture::begin();
        // SAFETY: the stream is valid.
        unsafe { call!(cuStreamSynchronize(self.raw)) }.inspect_err(|_| {
            // Such an error means a dead context, in which nothing runs. This covers any other.
            // SAFETY: it takes no arguments.
            let _ = unsafe { cuCtxSynchronize() };
        })
    }

    /// Frees a buffer's memory after the work queued so far, or after the capture if there is one.
    #[inline]
    pub fn release(&self, memory: Memory) {
        let _current = self.enter_to_queue();
        let _gate = self.gate.pass(matches!(memory, Memory::Pooled(_)));
        if self.is_capturing().unwrap_or(true) {
            self.parked.lock().unwrap_or_else(PoisonError::into_inner).push(memory);
        } else {
            // A stream that other code knows is likely to have that code's captures beside it.
            let _relaxed = self.capturable.load(Relaxed).then(RelaxedCapture::begin);
            memory.free(self);
        }
    }

    /// The context must be current, and the stream not captured.
    pub fn free_parked(&self) {
        let parked = mem::take(&mut *self.parked.lock().unwrap_or_else(PoisonError::into_inner));
        for memory in parked {
            let _relaxed = RelaxedCapture::begin();
            memory.free(self);
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let parked = self.parked.get_mut().unwrap_or_else(PoisonError::into_inner);
        let (has_parked, owned) = (!parked.is_empty(), *self.owned.get_mut());
        if !has_parked && !owned {
            return;
        }
        self.context().release(|| {
            // If the capture outlives us, its graph may use that memory, which is then left to it.
            if has_parked && !self.is_capturing().unwrap_or(false) {
                self.free_parked();
            }
            if owned {
                // SAFETY: it is ours. The driver lets queued work finish.
                let _ = unsafe { cuStreamDestroy(self.raw) };
            }
        });
    }
}
