//! An open GPU.

use std::ops::Deref;
use std::sync::Arc;

use cuew::*;

use crate::error::{Error, Placed, Result};
use crate::info::DeviceInfo;
use crate::macros::{call, refuse};
use crate::raw::context::{Context, Current};
use crate::stores::Stores;

/// An open GPU: a context on it. Clones share the context, which lives as long as anything made
/// from it. It has the methods of [`DeviceInfo`] too.
///
/// ```no_run
/// for gpu in cuew_gpu::Device::list()? {
///     println!("{}: {}, capability {}", gpu.ordinal(), gpu.name()?, gpu.capability()?);
/// }
/// println!("{} bytes free", cuew_gpu::Device::open(0)?.free_memory()?);
/// # Ok::<(), cuew_gpu::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Device {
    /// First, so that it is dropped while the context stands.
    pub(crate) stores: Arc<Stores>,
    pub(crate) context: Arc<Context>,
}

impl Device {
    fn new(context: Context) -> Self {
        let context = Arc::new(context);
        Self { stores: Stores::of(&context), context }
    }

    /// Every GPU, unopened. On a machine with none, the error says why.
    #[track_caller]
    pub fn list() -> Result<Vec<DeviceInfo>> {
        DeviceInfo::all()
    }

    /// Opens a GPU's primary context, which the CUDA runtime and most libraries share.
    #[track_caller]
    pub fn open(ordinal: usize) -> Result<Self> {
        let devices = Self::list()?;
        let Some(&device) = devices.get(ordinal) else {
            refuse!(
                NotFound,
                "there is no GPU {ordinal}: the driver sees {}, numbered from 0, and \
                 CUDA_VISIBLE_DEVICES can hide some",
                devices.len()
            );
        };
        Context::retain_primary(device).map(Self::new)
    }

    /// Takes over a context, and destroys it after its last use. After an error it is still yours.
    ///
    /// # Safety
    /// It must be from `cuCtxCreate`, so not a primary context, and nothing else may destroy it.
    #[track_caller]
    pub unsafe fn from_raw(context: CUcontext) -> Result<Self> {
        // SAFETY: the caller hands it over.
        unsafe { Context::adopt(context, true) }.map(Self::new)
    }

    /// Uses a context that stays somebody else's.
    ///
    /// # Safety
    /// It must stay valid until the device and everything made from it are dropped.
    #[track_caller]
    pub unsafe fn borrow_raw(context: CUcontext) -> Result<Self> {
        // SAFETY: the caller keeps it valid.
        unsafe { Context::adopt(context, false) }.map(Self::new)
    }

    /// The context.
    #[inline]
    pub fn as_raw(&self) -> CUcontext {
        self.context.raw
    }

    /// Gives the context away, also on behalf of clones. Once all that was made from it is dropped,
    /// release it with `cuDevicePrimaryCtxRelease` if it came from [`open`](Self::open), or with
    /// `cuCtxDestroy` if from [`from_raw`](Self::from_raw).
    pub fn into_raw(self) -> CUcontext {
        self.context.disown();
        self.context.raw
    }

    /// Makes the context current on this thread, for raw calls, until the guard is dropped.
    #[track_caller]
    pub fn enter(&self) -> Result<Entered> {
        // SAFETY: the guard holds the context.
        let current = unsafe { Current::push(self.context.raw) }?;
        Ok(Entered { _current: current, _device: self.clone() })
    }

    /// How many bytes of its memory can be allocated: those that are free, and those that its
    /// [pool](Self::pool) would give back.
    #[track_caller]
    pub fn free_memory(&self) -> Result<usize> {
        let (_current, idle) = (self.context.enter()?, self.stores.heap.releasable().here()?);
        let (mut free, mut total) = (0, 0);
        // SAFETY: both outlive the call.
        unsafe { call!(cuMemGetInfo(&mut free, &mut total)) }?;
        Ok(free.saturating_add(idle).min(total))
    }

    /// Sets the most threads, the caller's among them, that a large copy from or to a slice may use.
    /// With 0 or 1 such a copy is the driver's own. It never uses more than there are cores, or than 16.
    pub fn limit_copy_threads(&self, threads: usize) {
        self.stores.staging.limit_threads(threads);
    }

    /// Sets the most memory that large copies from or to a slice may keep pinned, and frees the rest.
    /// It is 64 MiB at first and at most. Below 4 MiB such a copy is the driver's own.
    pub fn limit_copy_memory(&self, bytes: usize) {
        self.stores.staging.limit_bytes(bytes);
    }

    /// Lets the kernels of `peer` read and write this device's buffers, present and future. Pass
    /// them a buffer's [address](crate::Buffer::as_raw). Copies between devices do not need this.
    #[track_caller]
    pub fn share_with(&self, peer: &Self) -> Result<()> {
        if peer.as_raw() == self.as_raw() {
            return Ok(());
        }
        let mut can = 0;
        // SAFETY: `can` outlives the call.
        unsafe { call!(cuDeviceCanAccessPeer(&mut can, peer.raw_device(), self.raw_device())) }?;
        if can == 0 {
            let (ours, theirs) = (self.ordinal(), peer.ordinal());
            refuse!(Unsupported, "GPU {theirs} has no way to GPU {ours}'s memory: use copy_across");
        }
        let _state = peer.context.enter_relaxed()?;
        // SAFETY: the context is valid.
        match unsafe { cuCtxEnablePeerAccess(self.as_raw(), 0) } {
            CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED => {}
            other => other.result().map_err(|e| Error::driver("cuCtxEnablePeerAccess", e))?,
        }
        // A pool has rules of its own.
        self.stores.heap.pools.open_to(**peer).here()
    }
}

impl Deref for Device {
    type Target = DeviceInfo;

    fn deref(&self) -> &DeviceInfo {
        &self.context.device
    }
}

/// From [`Device::enter`]. Dropping it pops the thread's stack of contexts, so drop nested guards
/// innermost first. If it is forgotten, the context stays current and alive.
#[derive(Debug)]
#[must_use = "the context is current only while this lives"]
pub struct Entered {
    _current: Current,
    _device: Device,
}
