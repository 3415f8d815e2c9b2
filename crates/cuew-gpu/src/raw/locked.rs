//! Page-locked bytes of the host.

use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use cuew::{CU_MEMHOSTALLOC_PORTABLE, cuMemFreeHost};

use super::context::Context;
use crate::error::{Result, call, refuse};

/// The bytes are uninitialised at first. No copy may be using them when it is dropped.
#[derive(Debug)]
pub(crate) struct Locked {
    pub start: NonNull<u8>,
    pub context: Arc<Context>,
}

// SAFETY: it only frees the bytes, which any thread may do.
unsafe impl Send for Locked {}
// SAFETY: likewise.
unsafe impl Sync for Locked {}

impl Locked {
    /// `bytes` must not be 0.
    #[track_caller]
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let _state = context.enter_relaxed()?;
        let mut raw = null_mut();
        // SAFETY: `raw` outlives the call.
        unsafe { call!(cuMemHostAlloc(&mut raw, bytes, CU_MEMHOSTALLOC_PORTABLE)) }?;
        match NonNull::new(raw.cast()) {
            Some(start) => Ok(Self { start, context: context.clone() }),
            None => refuse!(OutOfMemory, "cuMemHostAlloc gave no memory"),
        }
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // SAFETY: it is ours, and no copy is using it.
        self.context.release(|| unsafe { cuMemFreeHost(self.start.as_ptr().cast()) });
    }
}
