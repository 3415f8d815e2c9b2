//! One of the driver's memory pools.

use std::ptr::null_mut;
use std::sync::Arc;

use cuew::*;

use super::context::Context;
use super::stream::RawStream;
use crate::error::Result;
use crate::info::DeviceInfo;
use crate::macros::call;

#[derive(Debug)]
pub(crate) struct RawPool {
    pub handle: CUmemoryPool,
    context: Arc<Context>,
}

// SAFETY: the driver lets any number of threads use a pool.
unsafe impl Send for RawPool {}
// SAFETY: likewise.
unsafe impl Sync for RawPool {}

pub(crate) fn location_of(device: DeviceInfo) -> CUmemLocation {
    CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, id: device.raw_device() }
}

impl RawPool {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let _state = context.enter_relaxed()?;
        let (mut handle, mut properties) = (null_mut(), CUmemPoolProps::default());
        properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location = location_of(context.device);
        // SAFETY: both outlive the call.
        unsafe { call!(cuMemPoolCreate(&mut handle, &properties)) }?;
        Ok(Self { handle, context: context.clone() })
    }

    /// The stream must be of this context, entered relaxed, and not captured.
    pub fn allocate(&self, stream: &RawStream, bytes: usize) -> Result<CUdeviceptr> {
        let mut address = 0;
        // SAFETY: both handles are valid, and `address` outlives the call.
        unsafe { call!(cuMemAllocFromPoolAsync(&mut address, bytes, self.handle, stream.handle)) }?;
        Ok(address)
    }

    /// The bytes that it has taken from the device.
    pub fn reserved(&self) -> Result<usize> {
        self.attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
    }

    pub fn used(&self) -> Result<usize> {
        self.attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT)
    }

    fn attribute(&self, attribute: CUmemPool_attribute) -> Result<usize> {
        let (_state, mut bytes) = (self.context.enter_relaxed()?, 0_u64);
        // SAFETY: the pool is valid, and both attributes have the type of `bytes`.
        unsafe { call!(cuMemPoolGetAttribute(self.handle, attribute, (&raw mut bytes).cast())) }?;
        Ok(bytes as usize)
    }

    /// Memory that a stream has freed can go only once the host has synchronized with that free.
    pub fn trim_to(&self, bytes: usize) -> Result<()> {
        let _state = self.context.enter_relaxed()?;
        // SAFETY: the pool is valid, and gives up only what nothing uses.
        unsafe { call!(cuMemPoolTrimTo(self.handle, bytes)) }
    }

    /// The driver trims it to this size whenever the host waits for the GPU.
    pub fn set_threshold(&self, bytes: usize) -> Result<()> {
        let _state = self.context.enter_relaxed()?;
        let (attribute, mut bytes) = (CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, bytes as u64);
        // SAFETY: the pool is valid, and the attribute has the type of `bytes`.
        unsafe { call!(cuMemPoolSetAttribute(self.handle, attribute, (&raw mut bytes).cast())) }
    }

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
