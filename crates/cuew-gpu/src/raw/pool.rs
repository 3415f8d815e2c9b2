//! A memory pool of our own, which keeps what was freed.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cuew::*;

use super::context::Context;
use super::stream::RawStream;
use crate::error::{Result, call, refuse};
use crate::info::DeviceInfo;
use crate::sync::lock;

#[derive(Debug)]
pub(crate) struct RawPool {
    pub handle: CUmemoryPool,
    context: Arc<Context>,
    /// The most bytes that may be in use. It changes only under the lock of `keeps`.
    limit: AtomicUsize,
    /// The size that it shrinks to.
    keeps: Mutex<usize>,
}

// SAFETY: the driver lets any number of threads use a pool.
unsafe impl Send for RawPool {}
// SAFETY: likewise.
unsafe impl Sync for RawPool {}

pub(crate) fn location_of(device: DeviceInfo) -> CUmemLocation {
    CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, id: device.raw_device() }
}

impl RawPool {
    #[track_caller]
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let _state = context.enter_relaxed()?;
        let (mut handle, mut properties) = (null_mut(), CUmemPoolProps::default());
        properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location = location_of(context.device);
        // SAFETY: both outlive the call.
        unsafe { call!(cuMemPoolCreate(&mut handle, &properties)) }?;
        let (limit, keeps) = (usize::MAX.into(), usize::MAX.into());
        let pool = Self { handle, context: context.clone(), limit, keeps };
        pool.set_threshold(usize::MAX)?;
        Ok(pool)
    }

    /// The stream must be of this context, entered to queue, and not captured.
    #[inline]
    #[track_caller]
    pub fn allocate(&self, stream: &RawStream, bytes: usize) -> Result<CUdeviceptr> {
        match self.limit.load(Relaxed) {
            usize::MAX => self.take(stream, bytes),
            _ => self.take_within_limit(stream, bytes),
        }
    }

    #[inline]
    #[track_caller]
    fn take(&self, stream: &RawStream, bytes: usize) -> Result<CUdeviceptr> {
        let mut address = 0;
        // SAFETY: both handles are valid, and `address` outlives the call.
        unsafe { call!(cuMemAllocFromPoolAsync(&mut address, bytes, self.handle, stream.handle)) }?;
        Ok(address)
    }

    #[inline(never)]
    #[track_caller]
    fn take_within_limit(&self, stream: &RawStream, bytes: usize) -> Result<CUdeviceptr> {
        let _turn = lock(&self.keeps);
        let (used, limit) = (self.used()?, self.limit.load(Relaxed));
        if bytes > limit.saturating_sub(used) {
            refuse!(OutOfMemory, "the pool is limited to {limit} bytes, and {used} are in use");
        }
        self.take(stream, bytes)
    }

    #[track_caller]
    pub fn used(&self) -> Result<usize> {
        self.attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT)
    }

    #[track_caller]
    pub fn attribute(&self, attribute: CUmemPool_attribute) -> Result<usize> {
        let _state = self.context.enter_relaxed()?;
        let mut bytes = 0_u64;
        // SAFETY: the pool is valid, and none of its attributes is larger than `bytes`.
        unsafe { call!(cuMemPoolGetAttribute(self.handle, attribute, (&raw mut bytes).cast())) }?;
        Ok(bytes as usize)
    }

    /// What it holds beyond that which is in use.
    #[track_caller]
    pub fn idle(&self) -> Result<usize> {
        Ok(self.attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)?.saturating_sub(self.used()?))
    }

    #[track_caller]
    pub fn trim_to(&self, bytes: usize) -> Result<()> {
        let _state = self.context.enter_relaxed()?;
        // SAFETY: the pool is valid, and gives up only what nothing uses.
        unsafe { call!(cuMemPoolTrimTo(self.handle, bytes)) }
    }

    /// Changes either bound, and shrinks to the lower at once.
    #[track_caller]
    pub fn bound(&self, limit: Option<usize>, keeps: Option<usize>) -> Result<()> {
        let mut kept = lock(&self.keeps);
        let (limit, keeps) = (limit.unwrap_or(self.limit.load(Relaxed)), keeps.unwrap_or(*kept));
        self.set_threshold(limit.min(keeps))?;
        self.limit.store(limit, Relaxed);
        *kept = keeps;
        self.trim_to(limit.min(keeps))
    }

    #[track_caller]
    fn set_threshold(&self, bytes: usize) -> Result<()> {
        let _state = self.context.enter_relaxed()?;
        let (attribute, mut bytes) = (CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, bytes as u64);
        // SAFETY: the pool is valid, and the attribute has the type of `bytes`.
        unsafe { call!(cuMemPoolSetAttribute(self.handle, attribute, (&raw mut bytes).cast())) }
    }

    #[track_caller]
    pub fn open_to(&self, peer: DeviceInfo) -> Result<()> {
        let _state = self.context.enter_relaxed()?;
        let flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let access = CUmemAccessDesc { location: location_of(peer), flags };
        // SAFETY: the pool is valid, and the list has one entry.
        unsafe { call!(cuMemPoolSetAccess(self.handle, &access, 1)) }
    }
}

impl Drop for RawPool {
    fn drop(&mut self) {
        // SAFETY: it is ours. The driver keeps it until its last allocation has been freed.
        self.context.release(|| unsafe { cuMemPoolDestroy(self.handle) });
    }
}

/// None of these is called unless the context has pools.
pub(crate) fn mark_optional() {
    needs::optional!(
        cuMemPoolCreate,
        cuMemPoolDestroy,
        cuMemPoolGetAttribute,
        cuMemPoolSetAttribute,
        cuMemPoolSetAccess,
        cuMemPoolTrimTo,
        cuMemAllocFromPoolAsync,
        cuMemFreeAsync,
    );
}
