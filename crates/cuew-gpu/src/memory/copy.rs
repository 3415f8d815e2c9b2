//! Copies to, from and between devices. Each is queued on the memory's own stream, so it runs before
//! the memory is freed.

use std::mem;
use std::sync::Arc;

use bytemuck::Pod;

use super::pinned::{PinnedBuffer, Transfer};
use super::span::Span;
use crate::error::{Result, call, refuse};
use crate::queue::{Queue, Work};
use crate::raw::marker::Marker;
use crate::raw::outbox::MAX_SMALL_WRITE;
use crate::raw::staging::Host;
use crate::sync::lock;

const WITH_HOST: &str = "copy to or from the host";
const ON_DEVICE: &str = "copy memory";

impl<T: Pod> Span<'_, T> {
    #[track_caller]
    pub fn read_to_vec(self) -> Result<Vec<T>> {
        let mut host = Vec::<T>::new();
        if host.try_reserve_exact(self.len).is_err() {
            refuse!(OutOfMemory, "the host cannot hold {} bytes", self.bytes());
        }
        ask_for_huge_pages(host.spare_capacity_mut());
        // SAFETY: there is room for the elements, the copy writes all of them, and any bytes are a
        // `Pod`.
        unsafe {
            self.blocking(Host::To(host.as_mut_ptr().cast()))?;
            host.set_len(self.len);
        }
        Ok(host)
    }

    #[track_caller]
    pub fn read(self, host: &mut [T]) -> Result<()> {
        self.expect_len(host.len())?;
        // SAFETY: the lengths are equal.
        unsafe { self.blocking(Host::To(host.as_mut_ptr().cast())) }
    }

    #[track_caller]
    pub fn write(self, host: &[T]) -> Result<()> {
        self.expect_len(host.len())?;
        // SAFETY: the lengths are equal.
        unsafe { self.blocking(Host::From(host.as_ptr().cast())) }
    }

    /// Returns only when the copy is over, be it with an error.
    ///
    /// # Safety
    /// `host` must have as many bytes, and be left alone meanwhile.
    #[track_caller]
    unsafe fn blocking(self, host: Host) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        let _current = self.raw_stream().enter_to_copy()?;
        let _admitted = self.stream.0.admit(Work::Immediate, WITH_HOST)?;
        let staging = &self.stream.device().stores.staging;
        // SAFETY: the caller vouches for one end, and the span for the other.
        unsafe { staging.copy(self.raw_stream(), host, self.address, self.bytes()) }
    }

    #[track_caller]
    pub fn write_small(self, host: &[T]) -> Result<()> {
        self.expect_len(host.len())?;
        let (bytes, stream) = (self.bytes(), self.raw_stream());
        match bytes {
            0 => return Ok(()),
            1..=MAX_SMALL_WRITE => {}
            _ => refuse!(
                InvalidInput,
                "a small write has at most {MAX_SMALL_WRITE} bytes, and this has {bytes}: use \
                 copy_from_host or copy_from_pinned"
            ),
        }
        let (admitted, _current) = &self.admit(Work::Recordable, ON_DEVICE)?;
        let mut outbox = lock(&self.stream.0.outbox);
        let kept = match &admitted.capture {
            Some(capture) => lock(&capture.scratch).keep(bytemuck::cast_slice(host)),
            None => outbox.keep(stream, bytemuck::cast_slice(host))?,
        };
        // SAFETY: both ends have that size, and the host's is kept until the last read of it.
        unsafe { Host::From(kept).queue(stream, self.address, bytes) }
    }

    /// `end` makes the host's end of the copy.
    #[track_caller]
    pub fn start(self, mut host: PinnedBuffer<T>, end: fn(*mut u8) -> Host) -> Result<Transfer<T>> {
        let _admitted = match self.expect_len(host.len()) {
            Ok(()) if self.bytes() == 0 => return Ok(Transfer::new(host, None)),
            Ok(()) => match self.admit(Work::Immediate, WITH_HOST) {
                Ok(admitted) => admitted,
                Err(error) => return Err(error.offering(host)),
            },
            Err(error) => return Err(error.offering(host)),
        };
        // SAFETY: the lengths are equal, and each way out keeps the memory away while the copy runs.
        match unsafe { self.queue_and_mark(end(host.as_mut_ptr().cast())) } {
            Ok(marker) => Ok(Transfer::new(host, Some(marker))),
            Err(error) if self.raw_stream().finish() => Err(error.offering(host)),
            Err(error) => {
                mem::forget(host);
                Err(error)
            }
        }
    }

    /// # Safety
    /// As for [`Host::queue`].
    #[track_caller]
    unsafe fn queue_and_mark(self, host: Host) -> Result<Marker> {
        // SAFETY: the caller vouches for one end, and the span for the other.
        unsafe { host.queue(self.raw_stream(), self.address, self.bytes()) }?;
        Marker::at_end_of(self.raw_stream())
    }

    #[track_caller]
    pub fn copy_from(self, source: Self) -> Result<()> {
        self.expect_len(source.len)?;
        if self.address == source.address && self.raw_stream().is(source.raw_stream()) {
            return Ok(());
        }
        self.expect_source(source)?;
        if self.bytes() == 0 {
            return Ok(());
        }
        let _admitted = self.admit(Work::Recordable, ON_DEVICE)?;
        // SAFETY: the source is freed later in this stream.
        unsafe { self.queue_copy(source) }
    }

    #[track_caller]
    pub fn copy_across(self, source: Self) -> Result<()> {
        let (ours, theirs) = (self.raw_stream(), source.raw_stream());
        if ours.is(theirs) {
            return self.copy_from(source);
        }
        self.expect_len(source.len)?;
        self.expect_apart(source)?;
        if self.bytes() == 0 {
            return Ok(());
        }
        let _current = ours.context.enter()?;
        // No graph can hold a copy between contexts.
        let work = if self.shares_context(source) { Work::Recordable } else { Work::Immediate };
        let admitted = Queue::admit_both([&self.stream.0, &source.stream.0], work, ON_DEVICE)?;
        let [first, second] = admitted.each_ref().map(|it| it.capture.as_ref().map(Arc::as_ptr));
        if first != second {
            refuse!(
                Capturing,
                "cannot copy between a stream that is captured and one outside that capture: have \
                 the second wait for an event of the first"
            );
        }
        Marker::at_end_of(theirs)?.hold_up(ours)?;
        // SAFETY: before the source can be freed, its stream waits for the copy or that is over.
        unsafe { self.queue_copy(source) }?;
        let held = match Marker::at_end_of(ours) {
            Ok(copied) => copied.hold_up(theirs),
            Err(error) => Err(error),
        };
        if held.is_err() && first.is_none() {
            let _ = ours.outlast();
        }
        held
    }

    fn shares_context(self, other: Self) -> bool {
        self.stream.device().as_raw() == other.stream.device().as_raw()
    }

    /// # Safety
    /// The source must be as long, be apart, and last until the copy is over. This span's context must
    /// be current.
    #[track_caller]
    pub(super) unsafe fn queue_copy(self, source: Self) -> Result<()> {
        let (to, from, stream) = (self.address, source.address, self.raw_stream().handle);
        let (ours, theirs) = (self.stream.device().as_raw(), source.stream.device().as_raw());
        // SAFETY: the caller vouches for one end, and the span for the other.
        unsafe {
            match self.shares_context(source) {
                true => call!(cuMemcpyDtoDAsync(to, from, self.bytes(), stream)),
                false => call!(cuMemcpyPeerAsync(to, ours, from, theirs, self.bytes(), stream)),
            }
        }
    }
}

/// Otherwise the faults of a large new vector's small pages take longer than the copy into it.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(memory: &mut [T]) {
    /// From here on glibc maps each allocation by itself, so no other is touched by the advice.
    const LARGE: usize = 32 << 20;
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(memory));
    if bytes >= LARGE {
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
        let whole_pages = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is within `memory`, and the advice changes no byte.
        unsafe { libc::madvise(start.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages<T>(_: &mut [T]) {}
