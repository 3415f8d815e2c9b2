//! NCCL's handle of a rank, and how that is ended.

use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use cuew::{CU_STREAM_CAPTURE_MODE_RELAXED, cuThreadExchangeStreamCaptureMode};
use cuew_nccl::*;

use crate::calls::status;

/// How long an abort waits for NCCL, which goes on until the graphs that captured the rank are gone.
const AFTER_ABORT: Duration = Duration::from_secs(2);

/// How long a drop waits for NCCL, which may wait for another process to end its rank. Otherwise it takes about a
/// second. The wait matters: a process that exits while NCCL is freeing the rank crashes.
const AFTER_DROP: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Handle {
    /// It is null once NCCL has been told to end it.
    raw: AtomicPtr<ncclComm>,
    /// Whether NCCL is still ending it.
    is_ending: Arc<(Mutex<bool>, Condvar)>,
}

impl Handle {
    /// # Safety
    /// It must be a communicator that nothing else ends.
    pub unsafe fn new(raw: ncclComm_t) -> Self {
        Self { raw: raw.into(), is_ending: Arc::default() }
    }

    #[inline]
    pub fn raw(&self) -> ncclComm_t {
        self.raw.load(Relaxed)
    }

    /// # Safety
    /// No other call may use it, now or later.
    pub unsafe fn abort(&self) {
        // SAFETY: the caller vouches for it.
        unsafe { self.end(ncclCommAbort) };
        self.wait(AFTER_ABORT);
    }

    /// NCCL may wait here for ranks in other processes, for graphs, and for all of the GPU's kernels. So it gets a
    /// thread, which is left to finish by itself if it takes long. NCCL keeps the primary context alive.
    ///
    /// # Safety
    /// As for [`abort`](Self::abort), and `call` must be one that ends a communicator.
    unsafe fn end(&self, call: unsafe extern "system" fn(ncclComm_t) -> ncclResult_t) {
        let raw = self.raw.swap(null_mut(), Relaxed);
        if raw.is_null() {
            return;
        }
        let (moved, is_ending) = (AtomicPtr::new(raw), self.is_ending.clone());
        set(&is_ending, true);
        // SAFETY: the caller vouches for the call, and the mode outlives its own.
        let work = move || unsafe {
            // Else its frees would invalidate another library's capture in the global mode.
            let _ = cuThreadExchangeStreamCaptureMode(&mut { CU_STREAM_CAPTURE_MODE_RELAXED });
            let _ = call(moved.into_inner());
            set(&is_ending, false);
        };
        if thread::Builder::new().name("cuew-nccl".to_owned()).spawn(work).is_err() {
            // SAFETY: the caller vouches for it, and the thread never ran.
            let _ = unsafe { call(raw) };
            set(&self.is_ending, false);
        }
    }

    fn wait(&self, patience: Duration) {
        let (is_ending, changed) = &*self.is_ending;
        let is_ending = is_ending.lock().unwrap_or_else(PoisonError::into_inner);
        drop(changed.wait_timeout_while(is_ending, patience, |it| *it));
    }
}

fn set((flag, changed): &(Mutex<bool>, Condvar), value: bool) {
    *flag.lock().unwrap_or_else(PoisonError::into_inner) = value;
    changed.notify_all();
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: nothing else has it. Unlike an abort, this lets what the rank has sent reach its peers.
        unsafe { self.end(ncclCommDestroy) };
        self.wait(AFTER_DROP);
    }
}

status!(ncclResult_t, None);
