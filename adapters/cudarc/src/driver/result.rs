//! The driver's error, and some raw calls that return it.

use std::ffi::{CStr, c_uchar};
use std::ptr::null;

use cuew_gpu::ErrorKind;

use super::sys::{self, CUdeviceptr, CUstream};
use crate::forwarding::{forward, output_of};

crate::errors::status_error!(DriverError(sys::CUresult));

pub(crate) type Result<T, E = DriverError> = std::result::Result<T, E>;

impl DriverError {
    /// Such as `CUDA_ERROR_OUT_OF_MEMORY`.
    pub fn error_name(&self) -> Result<&CStr> {
        self.text(sys::cuGetErrorName)
    }

    /// Such as `out of memory`.
    pub fn error_string(&self) -> Result<&CStr> {
        self.text(sys::cuGetErrorString)
    }

    fn text(
        &self,
        get: unsafe extern "system" fn(
            sys::CUresult,
            *mut *const std::ffi::c_char,
        ) -> sys::CUresult,
    ) -> Result<&CStr> {
        let mut text = null();
        // SAFETY: after a success, `text` is a string that lasts as long as the driver.
        unsafe { check(get(self.0, &mut text)).map(|()| CStr::from_ptr(text)) }
    }
}

impl From<cuew::Error> for DriverError {
    fn from(error: cuew::Error) -> Self {
        Self::because(error.code(), error)
    }
}

impl From<cuew_gpu::Error> for DriverError {
    #[cold]
    fn from(error: cuew_gpu::Error) -> Self {
        let code = error.code().unwrap_or(match error.kind() {
            ErrorKind::Unavailable => sys::CUDA_ERROR_NO_DEVICE,
            ErrorKind::OutOfMemory => sys::CUDA_ERROR_OUT_OF_MEMORY,
            ErrorKind::NotFound => sys::CUDA_ERROR_NOT_FOUND,
            ErrorKind::WrongOwner => sys::CUDA_ERROR_INVALID_CONTEXT,
            ErrorKind::Capturing => sys::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            ErrorKind::NoImage => sys::CUDA_ERROR_NO_BINARY_FOR_GPU,
            ErrorKind::Unsupported => sys::CUDA_ERROR_NOT_SUPPORTED,
            _ => sys::CUDA_ERROR_INVALID_VALUE,
        });
        Self::because(code, error)
    }
}

/// Loads and starts the driver.
pub fn init() -> Result<()> {
    Ok(cuew_gpu::Device::list().map(drop)?)
}

/// The free bytes of the current context's device, and all its bytes.
pub fn mem_get_info() -> Result<(usize, usize)> {
    let mut total = 0;
    // SAFETY: both places outlive the call.
    unsafe { output_of!(cuMemGetInfo(&mut total)) }.map(|free| (free, total))
}

/// Has a profiler begin to collect.
pub fn profiler_start() -> Result<()> {
    // SAFETY: it takes no arguments.
    check(unsafe { sys::cuProfilerStart() })
}

/// Has a profiler stop collecting.
pub fn profiler_stop() -> Result<()> {
    // SAFETY: it takes no arguments.
    check(unsafe { sys::cuProfilerStop() })
}

forward! { DriverError:
    free_sync = cuMemFree(dptr: CUdeviceptr);
    free_async = cuMemFreeAsync(dptr: CUdeviceptr, stream: CUstream);
    memset_d8_sync = cuMemsetD8(dptr: CUdeviceptr, uc: c_uchar, num_bytes: usize);
    memset_d8_async = cuMemsetD8Async(dptr: CUdeviceptr, uc: c_uchar, num_bytes: usize, stream: CUstream);
    memcpy_dtod_sync = cuMemcpyDtoD(dst: CUdeviceptr, src: CUdeviceptr, num_bytes: usize);
    memcpy_dtod_async = cuMemcpyDtoDAsync(dst: CUdeviceptr, src: CUdeviceptr, num_bytes: usize, stream: CUstream);
}

/// Calls `cuMemAlloc`.
///
/// # Safety
/// The memory is not initialised.
pub unsafe fn malloc_sync(num_bytes: usize) -> Result<CUdeviceptr> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(cuMemAlloc(num_bytes)) }
}

/// Calls `cuMemAllocAsync`.
///
/// # Safety
/// The stream must be valid. The memory is not initialised.
pub unsafe fn malloc_async(stream: CUstream, num_bytes: usize) -> Result<CUdeviceptr> {
    // SAFETY: the caller vouches for it.
    unsafe { output_of!(cuMemAllocAsync(num_bytes, stream)) }
}

/// Calls `cuMemcpyHtoDAsync`.
///
/// # Safety
/// As for that function.
pub unsafe fn memcpy_htod_async<T>(dst: CUdeviceptr, src: &[T], stream: CUstream) -> Result<()> {
    // SAFETY: the caller vouches for it.
    check(unsafe { sys::cuMemcpyHtoDAsync(dst, src.as_ptr().cast(), size_of_val(src), stream) })
}

/// Calls `cuMemcpyDtoHAsync`.
///
/// # Safety
/// As for that function.
pub unsafe fn memcpy_dtoh_async<T>(
    dst: &mut [T],
    src: CUdeviceptr,
    stream: CUstream,
) -> Result<()> {
    // SAFETY: the caller vouches for it.
    check(unsafe { sys::cuMemcpyDtoHAsync(dst.as_mut_ptr().cast(), src, size_of_val(dst), stream) })
}

pub mod device {
    //! Asking about a GPU with no context.

    use super::{Result, check, output_of, sys};

    /// The handle of the GPU with this number.
    pub fn get(ordinal: i32) -> Result<sys::CUdevice> {
        // SAFETY: the place outlives the call.
        unsafe { output_of!(cuDeviceGet(ordinal)) }
    }

    /// The number of GPUs.
    pub fn get_count() -> Result<i32> {
        // SAFETY: the place outlives the call.
        unsafe { output_of!(cuDeviceGetCount()) }
    }

    /// The size of its memory in bytes.
    ///
    /// # Safety
    /// The handle must be from [`get`].
    pub unsafe fn total_mem(dev: sys::CUdevice) -> Result<usize> {
        // SAFETY: the place outlives the call.
        unsafe { output_of!(cuDeviceTotalMem(dev)) }
    }

    /// Any attribute.
    ///
    /// # Safety
    /// The handle must be from [`get`].
    pub unsafe fn get_attribute(
        dev: sys::CUdevice,
        attrib: sys::CUdevice_attribute,
    ) -> Result<i32> {
        // SAFETY: the place outlives the call.
        unsafe { output_of!(cuDeviceGetAttribute(attrib, dev)) }
    }
}

pub mod ctx {
    //! The calling thread's context.

    use super::{DriverError, Result, check, forward, output_of, sys};

    forward!(DriverError: set_current = cuCtxSetCurrent(ctx: sys::CUcontext););

    /// The current context, if there is one.
    #[inline]
    pub fn get_current() -> Result<Option<sys::CUcontext>> {
        // SAFETY: the place outlives the call.
        let current: sys::CUcontext = unsafe { output_of!(cuCtxGetCurrent()) }?;
        Ok(Some(current).filter(|it| !it.is_null()))
    }

    /// Waits for all the work in the current context.
    pub fn synchronize() -> Result<()> {
        // SAFETY: it takes no arguments.
        check(unsafe { sys::cuCtxSynchronize() })
    }
}

pub mod stream {
    //! Raw streams.

    use super::{DriverError, Result, check, forward, sys};

    forward!(DriverError: synchronize = cuStreamSynchronize(stream: sys::CUstream););

    /// The null stream.
    pub fn null() -> sys::CUstream {
        std::ptr::null_mut()
    }
}
