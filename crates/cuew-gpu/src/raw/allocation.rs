//! Where a buffer's bytes come from, and how each sort is given back.

use std::sync::{Arc, Mutex};
use std::{fmt, mem};

use cuew::*;

use super::claim::Claim;
use super::context::RelaxedCapture;
use super::marker::Marker;
use super::pool::RawPool;
use super::stores::Stores;
use super::stream::RawStream;
use crate::error::{Error, Result, call, refuse};
use crate::sync::lock;

/// Memory that queued work may use, and so has to be given to [`free`](Self::free).
pub(crate) enum Allocation {
    /// Freed in a stream's order.
    Pooled(CUdeviceptr),
    /// Freed in the order of its last owner's stream.
    Joint(Arc<Block>),
    /// Freed at once, so only after the stream has finished with it. So are all that follow.
    Plain(CUdeviceptr),
    Managed(CUdeviceptr),
    /// Goes with its module.
    Global(Arc<Claim>),
    /// What a graph copies from.
    Host(Vec<u8>),
}

/// Memory that a graph and a buffer own together, perhaps on different streams.
pub(crate) struct Block {
    pub address: CUdeviceptr,
    pub bytes: usize,
    /// `None` once it has been given away.
    memory: Mutex<Option<Allocation>>,
    /// The end of the work of each owner that has left.
    ends: Mutex<Vec<Marker>>,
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
    #[track_caller]
    pub fn new(
        stream: &RawStream,
        stores: &Stores,
        source: Source,
        bytes: usize,
    ) -> Result<(CUdeviceptr, Self)> {
        if source != Source::Pool || !stream.context.has_pools {
            return Self::unpooled(stream, source, bytes).map_err(|error| allocating(error, bytes));
        }
        let _current = stream.enter_to_queue()?;
        Self::from_pool(stores.pool(&stream.context)?, stream, bytes)
    }

    /// The stream must be entered to queue too.
    #[inline]
    #[track_caller]
    pub fn from_pool(
        pool: &RawPool,
        stream: &RawStream,
        bytes: usize,
    ) -> Result<(CUdeviceptr, Self)> {
        let address = pool.allocate(stream, bytes).map_err(|error| allocating(error, bytes))?;
        Ok((address, Self::Pooled(address)))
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
        let address = match self {
            Self::Pooled(address) => address,
            Self::Joint(block) => return block.leave(stream),
            _ => return self.wait_and_free(stream),
        };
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
            Self::Plain(address) | Self::Managed(address) => {
                // SAFETY: it is ours, and the stream has finished with it.
                let _ = unsafe { cuMemFree(address) };
            }
            _ => drop(self),
        });
    }

    /// Leaves the freeing to whoever takes the address. A global is not ours to give.
    pub fn give_away(self) -> Option<Self> {
        match self {
            Self::Global(_) => return Some(self),
            Self::Joint(block) => *lock(&block.memory) = None,
            _ => {}
        }
        None
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pooled(_) => "Pooled",
            Self::Joint(_) => "Joint",
            Self::Plain(_) => "Plain",
            Self::Managed(_) => "Managed",
            Self::Global(_) => "Global",
            Self::Host(_) => "Host",
        })
    }
}

impl Block {
    pub fn new(address: CUdeviceptr, bytes: usize, memory: Allocation) -> Self {
        Self { address, bytes, memory: Some(memory).into(), ends: Mutex::default() }
    }

    /// Where an owner's work can be neither marked nor waited for, the memory is leaked.
    fn leave(self: Arc<Self>, stream: &RawStream) {
        stream.context.release(|| {
            if Arc::strong_count(&self) > 1 {
                match Marker::at_end_of(stream) {
                    Ok(end) => lock(&self.ends).push(end),
                    Err(_) if stream.finish() => {}
                    Err(_) => *lock(&self.memory) = None,
                }
            }
            let Some(last) = Arc::into_inner(self) else { return };
            let comes_first = |end: &Marker| end.hold_up(stream).is_ok() || end.finish();
            let is_safe = lock(&last.ends).iter().all(comes_first);
            lock(&last.memory)
                .take()
                .filter(|_| is_safe)
                .into_iter()
                .for_each(|it| it.free(stream));
        });
    }
}

#[cold]
fn allocating(error: Error, bytes: usize) -> Error {
    error.during(format_args!("allocating {bytes} bytes"))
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
