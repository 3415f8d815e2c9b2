//! Each kind of memory that queued work may use, and the call that frees it.

use std::panic::AssertUnwindSafe;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use cuew::*;

use super::context::Context;
use super::stream::RawStream;
use crate::error::Result;
use crate::macros::{call, refuse};

/// Dropping it frees nothing on the device: give it to [`free`](Self::free).
#[derive(Default)]
pub(crate) enum Memory {
    /// Somebody else frees it.
    #[default]
    Borrowed,
    Pooled(CUdeviceptr),
    /// From `cuMemAlloc`, or of a kind that we were not told.
    Plain(CUdeviceptr),
    Managed(CUdeviceptr),
    Pinned(NonNull<u8>),
    /// A module's code and variables.
    Module(CUmodule),
    /// A library's object, whose drop destroys it.
    Object(AssertUnwindSafe<Arc<dyn Send + Sync>>),
    /// What a copy reads.
    Host(#[expect(dead_code, reason = "it is held for its drop")] Vec<u8>),
}

// SAFETY: the pointers are only passed to the driver, which any thread may call.
unsafe impl Send for Memory {}

impl Memory {
    /// Here and in the next two, `bytes` must not be 0, and the context must be entered relaxed.
    pub fn plain(bytes: usize) -> Result<(CUdeviceptr, Self)> {
        let mut address = 0;
        // SAFETY: `address` outlives the call.
        unsafe { call!(cuMemAlloc(&mut address, bytes)) }?;
        Ok((address, Self::Plain(address)))
    }

    pub fn managed(bytes: usize) -> Result<(CUdeviceptr, Self)> {
        let mut address = 0;
        // SAFETY: `address` outlives the call.
        unsafe { call!(cuMemAllocManaged(&mut address, bytes, CU_MEM_ATTACH_GLOBAL.0)) }?;
        Ok((address, Self::Managed(address)))
    }

    pub fn pinned(bytes: usize) -> Result<NonNull<u8>> {
        let mut raw = null_mut();
        // SAFETY: `raw` outlives the call.
        unsafe { call!(cuMemHostAlloc(&mut raw, bytes, CU_MEMHOSTALLOC_PORTABLE)) }?;
        match NonNull::new(raw.cast()) {
            Some(start) => Ok(start),
            None => refuse!(OutOfMemory, "cuMemHostAlloc gave no memory"),
        }
    }

    /// Whether [`free`](Self::free) waits for every kernel in the context, and holds up other threads'
    /// launches meanwhile.
    pub fn stalls(&self, context: &Context) -> bool {
        match self {
            Self::Borrowed | Self::Pooled(_) | Self::Host(_) => false,
            Self::Plain(_) => !context.has_pools,
            Self::Managed(_) | Self::Pinned(_) | Self::Module(_) | Self::Object(_) => true,
        }
    }

    /// Frees it if that needs no [stall](Self::stalls), and else gives it back.
    ///
    /// # Safety
    /// As for [`free`](Self::free).
    pub unsafe fn free_without_stall(self, context: &Arc<Context>) -> Option<Self> {
        match self {
            _ if self.stalls(context) => Some(self),
            // `cuMemFree` would stall. This does not, but refuses managed memory.
            Self::Plain(address) => {
                let (_state, Ok(idle)) = (context.enter_relaxed(), RawStream::new(context, None))
                else {
                    return Some(self);
                };
                // SAFETY: the caller vouches for it.
                let result = unsafe { cuMemFreeAsync(address, idle.handle) };
                let _ = idle.finish();
                (result == CUDA_ERROR_NOT_SUPPORTED).then_some(self)
            }
            _ => {
                // SAFETY: the caller vouches for it.
                unsafe { self.free(context) };
                None
            }
        }
    }

    /// # Safety
    /// It must be of this context, and all work that uses it must have ended.
    pub unsafe fn free(self, context: &Context) {
        // SAFETY: it is ours, and the caller vouches for the rest.
        unsafe {
            match self {
                Self::Borrowed | Self::Host(_) => {}
                Self::Pooled(address) | Self::Plain(address) | Self::Managed(address) => {
                    context.release(|| cuMemFree(address));
                }
                Self::Pinned(start) => context.release(|| cuMemFreeHost(start.as_ptr().cast())),
                Self::Module(module) => context.release(|| cuModuleUnload(module)),
                Self::Object(object) => context.release(|| drop(object)),
            }
        }
    }
}

/// The size of `len` elements, if one object can have it.
#[inline]
#[track_caller]
pub(crate) fn size_in_bytes<T>(len: usize) -> Result<usize> {
    match std::alloc::Layout::array::<T>(len) {
        Ok(layout) => Ok(layout.size()),
        Err(_) => refuse!(InvalidInput, "{len} elements of {} bytes overflow", size_of::<T>()),
    }
}
