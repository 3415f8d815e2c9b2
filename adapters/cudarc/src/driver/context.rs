//! An open GPU.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use cuew_gpu::Device;

use super::deferral::Deferral;
use super::queues::Queues;
use super::result::{DriverError, Result, check, ctx};
use super::sys;
use crate::forwarding::output_of;

/// A GPU's primary context.
#[derive(Debug)]
pub struct CudaContext {
    pub(super) queues: Queues,
    pub(crate) device: Device,
    pub(super) deferral: Deferral,
    /// How many streams of its own the program holds.
    pub(super) own_streams: AtomicUsize,
    is_event_tracking: AtomicBool,
    /// The status of a failure that nothing could return, or 0.
    unreported: AtomicU32,
}

impl CudaContext {
    /// Opens a GPU, and makes its context current. With no driver or no GPU, the error says why.
    pub fn new(ordinal: usize) -> Result<Arc<Self>> {
        let device = Device::open(ordinal).map_err(|error| match error.kind() {
            cuew_gpu::ErrorKind::NotFound => {
                DriverError::because(sys::CUDA_ERROR_INVALID_DEVICE, error)
            }
            _ => error.into(),
        })?;
        let (queues, deferral, own_streams, unreported) = Default::default();
        let is_event_tracking = true.into();
        let this = Self { queues, device, deferral, own_streams, is_event_tracking, unreported };
        this.bind_to_thread().map(|()| this.into())
    }

    /// The number of GPUs.
    pub fn device_count() -> Result<i32> {
        Ok(Device::list()?.len() as i32)
    }

    /// Makes the context current on this thread. It first returns any failure that was [recorded](Self::record_err).
    #[inline]
    pub fn bind_to_thread(&self) -> Result<()> {
        self.check_err()?;
        match ctx::get_current()? == Some(self.cu_ctx()) {
            true => Ok(()),
            // SAFETY: the context is valid.
            false => unsafe { ctx::set_current(self.cu_ctx()) },
        }
    }

    /// Runs the call that destroys a library's object. There is nobody to tell if it fails.
    pub(crate) fn release<T>(&self, destroy: impl FnOnce() -> T) {
        let _ = self.device.lend(|| Ok(destroy()));
    }

    /// Keeps a failure, such as that of a drop, for the context's next call to return.
    #[inline]
    pub fn record_err<T>(&self, result: Result<T>) {
        if let Err(error) = result {
            self.unreported.store(error.0.0, Relaxed);
        }
    }

    /// Takes the failure that was recorded last.
    #[inline]
    pub fn check_err(&self) -> Result<()> {
        if self.unreported.load(Relaxed) == 0 {
            return Ok(());
        }
        match self.unreported.swap(0, Relaxed) {
            0 => Ok(()),
            code => Err(DriverError(sys::CUresult(code))),
        }
    }

    /// Always true.
    pub fn is_primary(&self) -> bool {
        true
    }

    /// Whether the GPU has memory pools.
    pub fn has_async_alloc(&self) -> bool {
        self.device.pool().is_ok()
    }

    /// The GPU's number.
    pub fn ordinal(&self) -> usize {
        self.device.ordinal()
    }

    /// The GPU's name.
    pub fn name(&self) -> Result<String> {
        Ok(self.device.name()?)
    }

    /// The GPU's UUID.
    pub fn uuid(&self) -> Result<sys::CUuuid> {
        Ok(sys::CUuuid { bytes: cuew_gpu::bytemuck::cast(self.device.uuid()?) })
    }

    /// The major and the minor number.
    pub fn compute_capability(&self) -> Result<(i32, i32)> {
        Ok(self.device.capability().map(|it| (it.major() as i32, it.minor() as i32))?)
    }

    /// Any attribute of the GPU.
    pub fn attribute(&self, attrib: sys::CUdevice_attribute) -> Result<i32> {
        Ok(self.device.attribute(attrib)?)
    }

    /// The size of the GPU's memory in bytes.
    pub fn total_mem(&self) -> Result<usize> {
        Ok(self.device.total_memory()?)
    }

    /// The bytes that can be allocated, and all the bytes.
    pub fn mem_get_info(&self) -> Result<(usize, usize)> {
        self.bind_to_thread()?;
        Ok((self.device.free_memory()?, self.total_mem()?))
    }

    /// The GPU's handle.
    pub fn cu_device(&self) -> sys::CUdevice {
        self.device.raw_device()
    }

    /// The context's handle.
    #[inline]
    pub fn cu_ctx(&self) -> sys::CUcontext {
        self.device.as_raw()
    }

    /// Waits for all the work in the context.
    pub fn synchronize(&self) -> Result<()> {
        self.bind_to_thread()?;
        ctx::synchronize()
    }

    /// Has a thread sleep while it waits for the GPU.
    pub fn set_blocking_synchronize(&self) -> Result<()> {
        self.set_flags(sys::CU_CTX_SCHED_BLOCKING_SYNC)
    }

    /// Sets the context's flags.
    pub fn set_flags(&self, flags: sys::CUctx_flags) -> Result<()> {
        self.bind_to_thread()?;
        // SAFETY: it takes only numbers.
        check(unsafe { sys::cuDevicePrimaryCtxSetFlags(self.cu_device(), flags.0) })
    }

    /// One of the context's limits.
    pub fn get_limit(&self, limit: sys::CUlimit) -> Result<usize> {
        self.bind_to_thread()?;
        // SAFETY: the place outlives the call.
        unsafe { output_of!(cuCtxGetLimit(limit)) }
    }

    /// Sets one of the context's limits.
    pub fn set_limit(&self, limit: sys::CUlimit, value: usize) -> Result<()> {
        self.bind_to_thread()?;
        // SAFETY: it takes only numbers.
        check(unsafe { sys::cuCtxSetLimit(limit, value) })
    }

    /// Whether the program holds a stream that this context made.
    pub fn is_in_multi_stream_mode(&self) -> bool {
        self.own_streams.load(Relaxed) > 0
    }

    /// What the program last asked for. Work is ordered either way.
    pub fn is_event_tracking(&self) -> bool {
        self.is_event_tracking.load(Relaxed)
    }

    /// Whether both of the two above hold.
    pub fn is_managing_stream_synchronization(&self) -> bool {
        self.is_in_multi_stream_mode() && self.is_event_tracking()
    }

    /// Changes only what [`is_event_tracking`](Self::is_event_tracking) tells.
    ///
    /// # Safety
    /// It asks nothing here.
    pub unsafe fn enable_event_tracking(&self) {
        self.is_event_tracking.store(true, Relaxed);
    }

    /// Changes only what [`is_event_tracking`](Self::is_event_tracking) tells, since one stream pays nothing
    /// for the order.
    ///
    /// # Safety
    /// It asks nothing here.
    pub unsafe fn disable_event_tracking(&self) {
        self.is_event_tracking.store(false, Relaxed);
    }
}

impl PartialEq for CudaContext {
    fn eq(&self, other: &Self) -> bool {
        self.cu_ctx() == other.cu_ctx()
    }
}

impl Eq for CudaContext {}
