//! A generator of cuRAND's, as that library has it.

use std::ptr::null_mut;

use cuew_curand::*;

use crate::Result;
use crate::calls::{check, status};

#[derive(Debug)]
pub(super) struct Handle(pub curandGenerator_t);

// SAFETY: any thread may use a generator, if only one does at a time, and `Generator` takes `&mut self` for that.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Handle {
    /// It has no state on the GPU yet.
    pub fn new(seed: u64) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: `raw` outlives the first call, and is a generator in the second.
        unsafe {
            check(
                "curandCreateGenerator",
                curandCreateGenerator(&mut raw, CURAND_RNG_PSEUDO_XORWOW),
            )?;
            let this = Self(raw);
            check(
                "curandSetPseudoRandomGeneratorSeed",
                curandSetPseudoRandomGeneratorSeed(raw, seed),
            )?;
            Ok(this)
        }
    }

    /// # Safety
    /// The stream must be valid whenever the generator queues work, and no other thread may use the generator.
    pub unsafe fn set_stream(&self, stream: cudaStream_t) -> Result<()> {
        // SAFETY: the caller vouches for it.
        check("curandSetStream", unsafe { curandSetStream(self.0, stream) })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is ours, and its resource drops it after its work.
        let _ = unsafe { curandDestroyGenerator(self.0) };
    }
}

status!(curandStatus_t, Some(CURAND_STATUS_ALLOCATION_FAILED));
