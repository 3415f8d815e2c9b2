//! A context that lives as long as anything in it, and the thread's state around a call.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cuew::*;

use crate::error::Result;
use crate::features::POOLS;
use crate::info::DeviceInfo;
use crate::macros::{call, refuse};

#[derive(Debug)]
pub(crate) struct Context {
    pub raw: CUcontext,
    pub device: DeviceInfo,
    /// Whether memory can be allocated in a stream's order.
    pub has_pools: bool,
    is_primary: bool,
    owned: AtomicBool,
}

// SAFETY: the driver lets any number of threads use a context.
unsafe impl Send for Context {}
// SAFETY: likewise.
unsafe impl Sync for Context {}

impl Context {
    #[track_caller]
    pub fn retain_primary(device: DeviceInfo) -> Result<Self> {
        let has_pools = POOLS.is_on(device)?;
        let mut raw = null_mut();
        // SAFETY: `raw` outlives the call.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut raw, device.raw_device())) }?;
        Ok(Self { raw, device, has_pools, is_primary: true, owned: true.into() })
    }

    /// # Safety
    /// `raw` must stay valid until this is dropped.
    #[track_caller]
    pub unsafe fn adopt(raw: CUcontext, owned: bool) -> Result<Self> {
        let devices = DeviceInfo::all()?;
        let mut handle = 0;
        // SAFETY: the caller vouches for `raw`, and `handle` outlives the call.
        unsafe {
            let _current = Current::make(raw)?;
            call!(cuCtxGetDevice(&mut handle))?;
        }
        let Some(device) = devices.into_iter().find(|device| device.raw_device() == handle) else {
            refuse!(NotFound, "the context is on no listed device");
        };
        let has_pools = POOLS.is_on(device)?;
        Ok(Self { raw, device, has_pools, is_primary: false, owned: owned.into() })
    }

    pub fn disown(&self) {
        self.owned.store(false, Relaxed);
    }

    #[inline]
    #[track_caller]
    pub fn enter(&self) -> Result<Current> {
        // SAFETY: the context lives as long as `self`.
        unsafe { Current::make(self.raw) }
    }

    /// Enters it only if another is current.
    #[inline]
    #[track_caller]
    pub fn displace(&self) -> Result<Current> {
        match current() {
            Some(current) if current.is_null() || current == self.raw => Ok(Current::UNCHANGED),
            // SAFETY: the context lives as long as `self`.
            _ => unsafe { Current::push(self.raw) },
        }
    }

    /// Enters it for a call that waits or allocates, which captures elsewhere are to let pass.
    #[track_caller]
    pub fn enter_relaxed(&self) -> Result<(RelaxedCapture, Current)> {
        Ok((RelaxedCapture::begin(), self.enter()?))
    }

    /// Waits for all the work in it. `cuCtxSynchronize` would invalidate every running capture, so
    /// this uses the wait that `cuMemFree` makes.
    #[track_caller]
    pub fn drain(&self) -> Result<()> {
        let (_state, mut address) = (self.enter_relaxed()?, 0);
        // SAFETY: `address` outlives the call, and nothing uses the byte.
        unsafe {
            call!(cuMemAlloc(&mut address, 1))?;
            call!(cuMemFree(address))
        }
    }

    /// Runs a destructor's calls. They are made even if the context cannot be entered, since most
    /// need none, and there is nobody to tell if they fail.
    pub fn release<T>(&self, calls: impl FnOnce() -> T) {
        let _state = (self.enter(), RelaxedCapture::begin());
        calls();
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !*self.owned.get_mut() {
            return;
        }
        let _relaxed = RelaxedCapture::begin();
        // SAFETY: it is ours, and whatever we made in it held it alive.
        let _ = unsafe {
            match self.is_primary {
                true => cuDevicePrimaryCtxRelease(self.device.raw_device()),
                false => cuCtxDestroy(self.raw),
            }
        };
    }
}

/// The thread's context, or null.
#[inline]
fn current() -> Option<CUcontext> {
    let mut current = null_mut();
    // SAFETY: `current` outlives the call.
    (unsafe { cuCtxGetCurrent(&mut current) } == CUDA_SUCCESS).then_some(current)
}

/// Makes the thread's earlier context current again when dropped.
#[derive(Debug)]
pub(crate) struct Current {
    pushed: bool,
    this_thread: PhantomData<*const ()>,
}

impl Current {
    pub const UNCHANGED: Self = Self { pushed: false, this_thread: PhantomData };

    /// # Safety
    /// `context` must be valid.
    #[inline]
    #[track_caller]
    unsafe fn make(context: CUcontext) -> Result<Self> {
        if current() == Some(context) {
            return Ok(Self::UNCHANGED);
        }
        // SAFETY: the caller vouches for it.
        unsafe { Self::push(context) }
    }

    /// # Safety
    /// `context` must be valid.
    #[track_caller]
    pub unsafe fn push(context: CUcontext) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        unsafe { call!(cuCtxPushCurrent(context)) }?;
        Ok(Self { pushed: true, this_thread: PhantomData })
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: the place outlives the call.
            let _ = unsafe { cuCtxPopCurrent(&mut null_mut()) };
        }
    }
}

/// While it lives, this thread may wait and free although other code captures some other stream in
/// global mode. Without it the driver would refuse those calls and invalidate that capture.
pub(crate) struct RelaxedCapture {
    earlier: Option<CUstreamCaptureMode>,
    this_thread: PhantomData<*const ()>,
}

impl RelaxedCapture {
    pub fn begin() -> Self {
        let mut mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: `mode` outlives the call.
        let changed = unsafe { cuThreadExchangeStreamCaptureMode(&mut mode) } == CUDA_SUCCESS;
        Self { earlier: changed.then_some(mode), this_thread: PhantomData }
    }
}

impl Drop for RelaxedCapture {
    fn drop(&mut self) {
        if let Some(mode) = &mut self.earlier {
            // SAFETY: `mode` outlives the call.
            let _ = unsafe { cuThreadExchangeStreamCaptureMode(mode) };
        }
    }
}
