//! Copies to, from and between devices. Each is queued on the stream of the memory that it writes, or
//! of the one end that is on a device.

use std::mem;

use bytemuck::Pod;

use super::pinned::{PinnedBuffer, Transfer};
use super::span::Span;
use crate::error::{Placed, Result};
use crate::heap::{Access, MAX_SMALL_WRITE, Use};
use crate::macros::{call, refuse};
use crate::raw::marker::Marker;
use crate::staging::Host;
use crate::work::Work;

const WITH_HOST: &str = "copy to or from the host";
const ON_DEVICE: &str = "copy memory";

impl<'a, T: Pod> Span<'a, T> {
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
    pub fn copy_to(self, host: &mut [T]) -> Result<()> {
        self.expect_len(host.len())?;
        // SAFETY: the lengths are equal.
        unsafe { self.blocking(Host::To(host.as_mut_ptr().cast())) }
    }

    #[track_caller]
    pub fn copy_from_host(self, host: &[T]) -> Result<()> {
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
        let admitted = self.stream.admit_blocking(WITH_HOST, self.used_with(host))?;
        let staging = &self.stream.device().stores.staging;
        // SAFETY: the caller vouches for one end, and the span for the other.
        unsafe { staging.copy(self.raw_stream(), host, self.address, self.bytes()) }.here()?;
        self.stream.0.timeline.note_reached(admitted.end_with_mark());
        Ok(())
    }

    /// What a copy with this other end does to it.
    fn used_with(self, host: Host) -> Use<'a> {
        if matches!(host, Host::From(_)) { self.write() } else { self.read() }
    }

    #[track_caller]
    pub fn write_small(self, host: &[T]) -> Result<()> {
        self.expect_len(host.len())?;
        match self.bytes() {
            0 => Ok(()),
            1..=MAX_SMALL_WRITE => {
                self.stream.write_small(self.write(), bytemuck::cast_slice(host)).here()
            }
            bytes => refuse!(
                InvalidInput,
                "a small write has at most {MAX_SMALL_WRITE} bytes, and this has {bytes}: use \
                 copy_from_host or copy_from_pinned"
            ),
        }
    }

    /// `end` makes the host's end of the copy.
    #[track_caller]
    pub fn start(self, mut host: PinnedBuffer<T>, end: fn(*mut u8) -> Host) -> Result<Transfer<T>> {
        let end = end(host.as_mut_ptr().cast());
        let admit = || {
            self.expect_len(host.len())?;
            let current = self.raw_stream().context.enter()?;
            Ok((self.stream.admit(Work::Immediate, WITH_HOST, [self.used_with(end)])?, current))
        };
        let _admitted = match admit().here() {
            Ok(_) if self.bytes() == 0 => return Ok(Transfer::new(host, None)),
            Ok(admitted) => admitted,
            Err(error) => return Err(error.offering(host)),
        };
        // SAFETY: the lengths are equal, and each way out keeps the memory away while the copy runs.
        match unsafe { self.queue_and_mark(end) }.here() {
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
        self.stream.expect_ours(source.read(), "the source")?;
        self.copy_from_anywhere(source)
    }

    #[track_caller]
    fn copy_from_anywhere(self, source: Self) -> Result<()> {
        self.expect_len(source.len)?;
        if self.bytes() == 0 || self.address == source.address {
            return Ok(());
        }
        self.expect_apart(source)?;
        // No graph can hold a copy between contexts.
        let work = if self.shares_context(source) { Work::Recordable } else { Work::Immediate };
        let _current = self.raw_stream().context.enter()?;
        let _admitted = self.stream.admit(work, ON_DEVICE, [self.write(), source.read()])?;
        // SAFETY: the two are as long and apart, and the work is admitted for both.
        unsafe { self.queue_copy(source) }
    }

    #[track_caller]
    pub fn copy_across(self, source: Self) -> Result<()> {
        self.expect_len(source.len)?;
        self.stream.follow(source.stream)?;
        self.copy_from_anywhere(source)?;
        source.stream.follow(self.stream)?;
        if !self.shares_context(source) {
            // So that the source remembers no stream of a context that may be destroyed before it.
            let alone = Use { access: Access::Alone, ..source.read() };
            let _ = source.stream.admit(Work::Immediate, ON_DEVICE, [alone]);
        }
        Ok(())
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
