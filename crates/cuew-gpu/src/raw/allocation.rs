//! Where a buffer's bytes come from, and how each sort is given back.

use std::mem;
use std::sync::Arc;

use cuew::*;

use super::claim::Claim;
use super::context::RelaxedCapture;
use super::stores::Stores;
use super::stream::RawStream;
use crate::error::{Result, call, refuse};

/// Memory that queued work may use, and so has to be given to [`free`](Self::free).
#[derive(Debug)]
pub(crate) enum Allocation {
    /// Freed in a stream's order.
    Pooled(CUdeviceptr),
    /// Freed at once, so only after the stream has finished with it. So are all that follow.
    Plain(CUdeviceptr),
    Managed(CUdeviceptr),
    /// Goes with its module.
    Global(Arc<Claim>),
    /// What a graph copies from.
    Host(Arc<[u8]>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// If the context has none, the same as `Plain`.
    Pool,
    Plain,
    Managed,
}

impl Allocation {
    /// `bytes` must not be 0, which the driver refuses, nor the stream be captured.
    #[inline]
    #[track_caller]
    pub fn new(
        stream: &RawStream,
        stores: &Stores,
        source: Source,
        bytes: usize,
    ) -> Result<(CUdeviceptr, Self)> {
        let made = if source == Source::Pool && stream.context.has_pools {
            let _current = stream.enter_to_queue()?;
            let address = stores.pool(&stream.context)?.allocate(stream, bytes);
            address.map(|address| (address, Self::Pooled(address)))
        } else {
            Self::unpooled(stream, source, bytes)
        };
        made.map_err(|error| error.during(format_args!("allocating {bytes} bytes")))
    }

    #[track_caller]
    fn unpooled(stream: &RawStream, source: Source, bytes: usize) -> Result<(CUdeviceptr, Self)> {
        let _state = stream.context.enter_relaxed()?;
        let mut address = 0;
        // SAFETY: `address` outlives the call.
        unsafe {
            if source == Source::Managed {
                call!(cuMemAllocManaged(&mut address, bytes, CU_MEM_ATTACH_GLOBAL.0))?;
                return Ok((address, Self::Managed(address)));
            }
            call!(cuMemAlloc(&mut address, bytes))?;
        }
        Ok((address, Self::Plain(address)))
    }

    /// Frees it after the stream's work so far. The stream must be entered to queue, and not captured.
    #[inline]
    pub fn free(self, stream: &RawStream) {
        let Self::Pooled(address) = self else { return self.wait_and_free(stream) };
        // SAFETY: it is ours, and all safe work on it is earlier in this stream.
        let free = || unsafe { cuMemFreeAsync(address, stream.handle) };
        if free() == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED {
            let _relaxed = RelaxedCapture::begin();
            let _ = free();
        }
    }

    fn wait_and_free(self, stream: &RawStream) {
        stream.context.release(|| match self {
            _ if !stream.finish() => mem::forget(self),
            Self::Pooled(address) | Self::Plain(address) | Self::Managed(address) => {
                // SAFETY: it is ours, and the stream has finished with it.
                let _ = unsafe { cuMemFree(address) };
            }
            Self::Global(claim) => drop(claim),
            Self::Host(bytes) => drop(bytes),
        });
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
