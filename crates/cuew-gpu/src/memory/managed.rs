//! Buffers that the host reaches too.

use std::ptr::{self, NonNull};
use std::slice;

use bytemuck::Pod;

use super::buffer::Buffer;
use crate::error::{Result, call, refuse};
use crate::features::{MANAGED, MANAGED_ON_DEMAND};
use crate::queue::Work;
use crate::raw::allocation::{Allocation, Source};
use crate::raw::pool::location_of;
use crate::stream::Stream;

impl Stream {
    /// A buffer of `len` zeros in managed memory, whose pages move to whoever touches them: kernels,
    /// or the host through [`on_host`](Buffer::on_host). Dropping it waits for the stream.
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
        self.allocate_zeros(len, Source::Managed, Work::Immediate)
    }
}

impl<T: Pod> Buffer<T> {
    /// Waits for the stream, and gives the elements of a [managed](Stream::alloc_managed) buffer in
    /// place. Where the host must not touch them while any kernel runs, as on Windows, it is refused.
    #[track_caller]
    pub fn on_host(&mut self) -> Result<&mut [T]> {
        let span = self.span();
        let mut start = NonNull::dangling().as_ptr();
        if span.bytes() > 0 {
            self.expect_managed()?;
            start = ptr::with_exposed_provenance_mut(span.cast::<T>()?.address as usize);
            span.stream.synchronize()?;
        }
        // SAFETY: the host maps managed memory at the same address, which `cast` found aligned. The
        // work on it has ended, and the borrow keeps more from being queued.
        Ok(unsafe { slice::from_raw_parts_mut(start, span.len) })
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
        let _admitted = span.admit(Work::Immediate, "prefetch")?;
        let (to, stream) = (location_of(**span.stream.device()), span.raw_stream().handle);
        // SAFETY: the range is the buffer's, and only its place changes.
        unsafe { call!(cuMemPrefetchAsync(span.address, span.bytes(), to, 0, stream)) }
    }

    #[track_caller]
    fn expect_managed(&self) -> Result<()> {
        if !matches!(self.allocation, Some(Allocation::Managed(_))) {
            refuse!(InvalidInput, "the buffer is not managed: get it from Stream::alloc_managed");
        }
        MANAGED_ON_DEMAND.require(**self.span().stream.device())
    }
}
