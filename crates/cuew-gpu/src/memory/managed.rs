//! Buffers that the host reaches too.

use std::ptr::{self, NonNull};
use std::slice;

use bytemuck::Pod;

use super::buffer::Buffer;
use crate::error::Result;
use crate::features::{MANAGED, MANAGED_ON_DEMAND};
use crate::macros::{call, refuse};
use crate::raw::memory::Memory;
use crate::raw::pool::location_of;
use crate::stream::Stream;
use crate::work::Work;

impl Stream {
    /// A buffer of `len` zeros in managed memory, whose pages move to whoever touches them: kernels,
    /// or the host through [`on_host`](Buffer::on_host).
    ///
    /// ```no_run
    /// # fn f(stream: cuew_gpu::Stream) -> cuew_gpu::Result<()> {
    /// let mut x = stream.alloc_managed::<f32>(1000)?;
    /// x.on_host()?[7] = 1.0;
    /// x.prefetch()
    /// # }
    /// ```
    #[track_caller]
    pub fn alloc_managed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        MANAGED.require(**self.device())?;
        self.alloc_unpooled_with(Memory::managed, len)
    }
}

impl<T: Pod> Buffer<T> {
    /// Waits for the work on a [managed](Stream::alloc_managed) buffer, and gives its elements in place.
    /// Where the host must not touch them while any kernel runs, as on Windows, it is refused.
    ///
    /// Nothing tells when the slice's life ends. So a graph that uses the buffer cannot be
    /// [replayed](Stream::replay) until other work has used it: beside a graph, take
    /// [`with_host`](Self::with_host).
    #[track_caller]
    pub fn on_host(&mut self) -> Result<&mut [T]> {
        let span = self.span();
        let mut start = NonNull::dangling().as_ptr();
        if let Some(block) = span.block {
            self.expect_managed()?;
            start = ptr::with_exposed_provenance_mut(span.cast::<T>()?.address as usize);
            let admitted = span.stream.admit(Work::Immediate, "synchronize", [span.write()])?;
            block.set_on_host(true);
            drop(admitted);
            span.stream.synchronize()?;
        }
        // SAFETY: the host maps managed memory at the same address, which `cast` found aligned. The work
        // on it has ended. The borrow keeps more from being queued, and the block refuses a replay.
        Ok(unsafe { slice::from_raw_parts_mut(start, span.len) })
    }

    /// Runs `visit` on what [`on_host`](Self::on_host) gives. Graphs may use the buffer again afterwards.
    #[track_caller]
    pub fn with_host<R>(&mut self, visit: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        let value = visit(self.on_host()?);
        self.block.as_ref().inspect(|block| block.set_on_host(false));
        Ok(value)
    }

    /// Queues moving a [managed](Stream::alloc_managed) buffer to the device, which is much faster
    /// than a kernel's faults.
    #[track_caller]
    pub fn prefetch(&self) -> Result<()> {
        let span = self.span();
        if span.bytes() == 0 {
            return Ok(());
        }
        self.expect_managed()?;
        let _current = span.raw_stream().context.enter()?;
        let _admitted = span.stream.admit(Work::Immediate, "prefetch", [span.read()])?;
        let (to, stream) = (location_of(**span.stream.device()), span.raw_stream().handle);
        // SAFETY: the range is the buffer's, and only its place changes.
        unsafe { call!(cuMemPrefetchAsync(span.address, span.bytes(), to, 0, stream)) }
    }

    #[track_caller]
    fn expect_managed(&self) -> Result<()> {
        let is_managed = |it: &Memory| matches!(it, Memory::Managed(_));
        if !self.block.as_ref().is_some_and(|block| block.memory_is(is_managed)) {
            refuse!(InvalidInput, "the buffer is not managed: get it from Stream::alloc_managed");
        }
        MANAGED_ON_DEMAND.require(**self.span().stream.device())
    }
}
