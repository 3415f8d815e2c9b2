//! A context's handle of cuBLASLt, and that library's errors.

use std::ptr::null_mut;

use cuew_cublaslt::*;

use crate::calls::{check, status};
use crate::{Device, Result};

/// It lasts as long as the context is open: graphs may hold its kernels, and destroying it synchronizes the
/// device, which invalidates any running capture.
pub(super) struct Handle {
    pub raw: cublasLtHandle_t,
}

// SAFETY: cuBLASLt lets any number of threads use a handle.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Handle {
    #[inline]
    #[track_caller]
    pub fn of(device: &Device) -> Result<&Self> {
        device.handle(|| {
            let mut raw = null_mut();
            // SAFETY: `raw` outlives the call.
            check("cublasLtCreate", unsafe { cublasLtCreate(&mut raw) }).map(|()| Self { raw })
        })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is ours, and whatever used it held the device.
        let _ = unsafe { cublasLtDestroy(self.raw) };
    }
}

status!(cublasStatus_t, Some(CUBLAS_STATUS_ALLOC_FAILED));
