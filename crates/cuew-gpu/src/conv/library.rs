//! A context's handles of cuDNN, and that library's errors.

use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cuew::CUstream;
use cuew_cudnn::*;

use crate::calls::{self, status};
use crate::{Device, ErrorKind, Result};

/// They last as long as the context is open, since destroying one synchronizes the device.
///
/// The first is for all streams that are not captured. Each captured stream gets another: a handle has streams of
/// its own, which cuDNN may draw into a capture, and other work must not meet those there.
#[derive(Default)]
pub(super) struct Handles(Mutex<Vec<Handle>>);

struct Handle {
    raw: cudnnHandle_t,
    stream: CUstream,
}

// SAFETY: any one thread at a time may use a handle, and the stream is only compared.
unsafe impl Send for Handle {}

impl Handles {
    /// Runs `calls` with a handle that has this stream, and that no other thread is using. The context must be
    /// current.
    #[inline]
    pub fn with<T>(
        &self,
        device: &Device,
        stream: CUstream,
        is_captured: bool,
        calls: impl FnOnce(cudnnHandle_t) -> Result<T>,
    ) -> Result<T> {
        let mut all = lock(&self.0);
        let index = match is_captured {
            true => 1 + all.iter().skip(1).take_while(|it| it.stream != stream).count(),
            false => 0,
        };
        while all.len() <= index {
            let mut raw = null_mut();
            // SAFETY: `raw` outlives the call.
            device.lend(|| check("cudnnCreate", unsafe { cudnnCreate(&mut raw) }))?;
            all.push(Handle { raw, stream: null_mut() });
        }
        let handle = &mut all[index];
        if handle.stream != stream {
            // SAFETY: the handle is valid, and the lock keeps other threads from it.
            check("cudnnSetStream", unsafe { cudnnSetStream(handle.raw, stream) })?;
            handle.stream = stream;
        }
        calls(handle.raw)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is ours, and whatever used it held the device.
        let _ = unsafe { cudnnDestroy(self.raw) };
    }
}

status!(cudnnStatus_t, Some(CUDNN_STATUS_ALLOC_FAILED));

/// Names the call in the error, which is `Unsupported` if cuDNN only declines the problem or one kernel for it.
/// It declines some valid shapes as bad parameters.
#[inline]
#[track_caller]
pub(super) fn check(call: &str, status: cudnnStatus_t) -> Result<()> {
    calls::check(call, status).map_err(|error| match status {
        CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED => {
            error.with_kind(ErrorKind::OutOfMemory)
        }
        CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED => error.with_kind(ErrorKind::Unsupported),
        _ if (CUDNN_STATUS_BAD_PARAM.0..CUDNN_STATUS_INTERNAL_ERROR.0).contains(&status.0) => {
            error.with_kind(ErrorKind::Unsupported)
        }
        _ => error,
    })
}

/// `None` if cuDNN has declined.
#[inline]
pub(super) fn if_supported<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
        other => other.map(Some),
    }
}

/// No value here is left half changed by a panic.
#[inline]
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
