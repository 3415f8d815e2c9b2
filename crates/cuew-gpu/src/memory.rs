//! Where a buffer's bytes come from, and how each sort is given back.

use cuew::*;

use crate::context::RelaxedCapture;
use crate::error::{call, refuse};
use crate::stream::Queue;
use crate::{Module, Result};

/// Device memory that has to be released.
#[derive(Debug)]
pub(crate) enum Memory {
    /// Freed in a stream's order.
    Pooled(CUdeviceptr),
    /// Freed at once, so only after the stream has finished with it.
    Plain(CUdeviceptr),
    /// Goes with its module, which likewise has to wait for the stream.
    Global(Module),
}

impl Memory {
    /// `bytes` must not be 0, which the driver refuses.
    #[inline]
    pub fn allocate(queue: &Queue, bytes: usize) -> Result<(CUdeviceptr, Self)> {
        let pooled = queue.context().has_pools;
        let _current = if pooled { queue.enter_to_queue() } else { queue.context().enter() }?;
        let _gate = queue.briefly_outside_capture("allocate")?;
        let mut address = 0;
        // SAFETY: the stream is valid, and `address` outlives the call.
        let result = unsafe {
            match pooled {
                true => call!(cuMemAllocAsync(&mut address, bytes, queue.raw)),
                false => call!(cuMemAlloc(&mut address, bytes)),
            }
        };
        result.map_err(|error| error.during(format_args!("allocating {bytes} bytes")))?;
        Ok((address, if pooled { Self::Pooled(address) } else { Self::Plain(address) }))
    }

    /// The stream must not be captured.
    #[inline]
    pub fn free(self, queue: &Queue) {
        match self {
            Self::Pooled(address) => {
                // SAFETY: it is ours, and all safe work on it is earlier in this stream.
                let free = || unsafe { cuMemFreeAsync(address, queue.raw) };
                if free() == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED {
                    let _relaxed = RelaxedCapture::begin();
                    let _ = free();
                }
            }
            Self::Plain(address) => queue.context().release(|| {
                let _ = queue.drain();
                // SAFETY: it is ours, and the stream has finished with it.
                unsafe { cuMemFree(address) }
            }),
            Self::Global(_module) => queue.context().release(|| queue.drain()),
        }
    }
}

/// The size of `len` elements, if one object can have it.
#[inline]
pub(crate) fn size_in_bytes<T>(len: usize) -> Result<usize> {
    match std::alloc::Layout::array::<T>(len) {
        Ok(layout) => Ok(layout.size()),
        Err(_) => refuse!(InvalidInput, "{len} elements of {} bytes overflow", size_of::<T>()),
    }
}
