//! Copies to, from and within a device. Each is queued on the memory's own stream, outside any
//! capture, so it runs once and before the memory is freed.

use cuew::CU_EVENT_DISABLE_TIMING;

use crate::error::{call, refuse};
use crate::view::Span;
use crate::{Event, PinnedBuffer, Pod, Result, Transfer};

impl<T: Pod> Span<'_, T> {
    pub fn read_to_vec(self) -> Result<Vec<T>> {
        let mut host = Vec::new();
        if host.try_reserve_exact(self.len).is_err() {
            refuse!(OutOfMemory, "the host cannot hold {} bytes", self.bytes());
        }
        // SAFETY: there is room for the elements, the copy writes all of them before `blocking`
        // returns, and any bytes are a `Pod`.
        unsafe {
            self.blocking(|| self.queue_read(host.as_mut_ptr()))?;
            host.set_len(self.len);
        }
        Ok(host)
    }

    pub fn read(self, host: &mut [T]) -> Result<()> {
        self.expect_len(host.len())?;
        // SAFETY: the lengths are equal, and the borrow outlasts the copy.
        self.blocking(|| unsafe { self.queue_read(host.as_mut_ptr()) })
    }

    pub fn write(self, host: &[T]) -> Result<()> {
        self.expect_len(host.len())?;
        // SAFETY: the lengths are equal, and the borrow outlasts the copy.
        self.blocking(|| unsafe { self.queue_write(host.as_ptr()) })
    }

    pub fn start_reading(self, host: PinnedBuffer<T>) -> Result<Transfer<T>> {
        // SAFETY: `start` checks the length, and keeps the memory out of reach during the copy.
        self.start(host, |host| unsafe { self.queue_read(host) })
    }

    pub fn start_writing(self, host: PinnedBuffer<T>) -> Result<Transfer<T>> {
        // SAFETY: as above.
        self.start(host, |host| unsafe { self.queue_write(host) })
    }

    pub fn copy_from(self, source: Span<'_, T>) -> Result<()> {
        self.expect_len(source.len)?;
        if !self.stream.is(source.stream) {
            refuse!(
                WrongOwner,
                "the source belongs to another stream, which could free it during the copy: \
                 call move_to on one of the buffers, or between devices copy through the host"
            );
        }
        let stream = self.stream.0.raw;
        // SAFETY: both have that size, and are freed later in this stream.
        self.queued(|| unsafe {
            call!(cuMemcpyDtoDAsync(self.address, source.address, self.bytes(), stream))
        })
    }

    pub fn zero(self) -> Result<()> {
        let stream = self.stream.0.raw;
        // SAFETY: it has that size, and is freed later in this stream.
        self.queued(|| unsafe { call!(cuMemsetD8Async(self.address, 0, self.bytes(), stream)) })
    }

    fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    fn expect_len(self, other: usize) -> Result<()> {
        if other != self.len {
            refuse!(
                InvalidInput,
                "cannot copy between {} elements and {other}: slice the longer side",
                self.len
            );
        }
        Ok(())
    }

    /// Runs `work` in the context and outside any capture, unless there are no bytes to work on.
    fn queued(self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        let _current = self.stream.0.context().enter()?;
        let _gate = self.stream.0.outside_capture("copy or zero memory")?;
        work()
    }

    /// Returns only when `copy` is over, be it with an error.
    fn blocking(self, copy: impl FnOnce() -> Result<()>) -> Result<()> {
        self.queued(|| copy().and(self.stream.0.drain()))
    }

    fn start(
        self,
        mut host: PinnedBuffer<T>,
        copy: impl FnOnce(*mut T) -> Result<()>,
    ) -> Result<Transfer<T>> {
        self.expect_len(host.len())?;
        let mut done = None;
        self.queued(|| {
            let event = copy(host.as_mut_ptr())
                .and_then(|()| Event::record(self.stream, CU_EVENT_DISABLE_TIMING));
            // With no event to wait for later, the copy has to end before `host` is dropped.
            done = Some(event.inspect_err(|_| drop(self.stream.0.drain()))?);
            Ok(())
        })?;
        Ok(Transfer::new(host, done))
    }

    /// # Safety
    /// `host` must have room for the elements, and be left alone until the copy is over.
    unsafe fn queue_read(self, host: *mut T) -> Result<()> {
        let stream = self.stream.0.raw;
        // SAFETY: the caller vouches for one side, and the span for the other.
        unsafe { call!(cuMemcpyDtoHAsync(host.cast(), self.address, self.bytes(), stream)) }
    }

    /// # Safety
    /// `host` must hold as many elements, and stay unchanged until the copy is over.
    unsafe fn queue_write(self, host: *const T) -> Result<()> {
        let stream = self.stream.0.raw;
        // SAFETY: the caller vouches for one side, and the span for the other.
        unsafe { call!(cuMemcpyHtoDAsync(self.address, host.cast(), self.bytes(), stream)) }
    }
}
