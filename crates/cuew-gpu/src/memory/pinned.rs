//! Page-locked host memory, and the copies that own it while they run.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};
use std::{mem, slice};

use bytemuck::Pod;

use crate::device::Device;
use crate::error::{Error, Placed, Result};
use crate::heap::Pinned;
use crate::macros::refuse;
use crate::raw::marker::Marker;
use crate::raw::memory::size_in_bytes;
use crate::stores::{Offer, Stores};
use crate::sync::lock;

/// Host memory that any GPU copies at full speed and beside its kernels. It derefs to a slice.
#[derive(Debug)]
pub struct PinnedBuffer<T> {
    start: NonNull<T>,
    len: usize,
    /// Shared with the other parts of it. `None` if it never had bytes.
    allocation: Option<Arc<Pinned>>,
}

// SAFETY: it owns its elements as a `Vec` does, and any thread may free them.
unsafe impl<T: Send> Send for PinnedBuffer<T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for PinnedBuffer<T> {}

impl Device {
    /// `len` zeros in pinned host memory. Pinning is slow, so reuse the buffer.
    #[track_caller]
    pub fn alloc_pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let bytes = size_in_bytes::<T>(len)?;
        if bytes == 0 {
            return Ok(PinnedBuffer { start: NonNull::dangling(), len, allocation: None });
        }
        // The driver promises no alignment, so there is room to round up.
        let allocation =
            Pinned::new(&self.stores.heap, &self.context, bytes + (align_of::<T>() - 1))
                .here()
                .map_err(|error| error.during(format_args!("pinning {bytes} bytes")))?;
        let padding = allocation.start.addr().get().wrapping_neg() % align_of::<T>();
        // SAFETY: the allocation covers the padding, and `len` elements after it.
        let start = unsafe {
            let start = allocation.start.add(padding).cast::<T>();
            start.write_bytes(0, len);
            start
        };
        Ok(PinnedBuffer { start, len, allocation: Some(allocation.into()) })
    }
}

impl<T> PinnedBuffer<T> {
    /// Keeps the elements before `at`, and returns the others as a buffer of their own. Each part can
    /// then be in a [`Transfer`] by itself. Nothing is copied, and the memory goes with the last part.
    #[track_caller]
    pub fn split_off(&mut self, at: usize) -> Result<Self> {
        let Some(len) = self.len.checked_sub(at) else {
            refuse!(InvalidInput, "cannot split {} elements at {at}", self.len);
        };
        self.len = at;
        // SAFETY: that is within the allocation, or at its end.
        Ok(Self { start: unsafe { self.start.add(at) }, len, allocation: self.allocation.clone() })
    }

    /// Undoes [`split_off`](Self::split_off). If `tail` is not the part that follows this one, it
    /// comes back as the error.
    pub fn unsplit(&mut self, tail: Self) -> Result<(), Self> {
        let whole = |part: &Self| part.allocation.as_ref().map(Arc::as_ptr);
        let follows = whole(self) == whole(&tail) && self.as_ptr_range().end == tail.as_ptr();
        self.len = self.len.checked_add(tail.len).filter(|_| follows).ok_or(tail)?;
        Ok(())
    }
}

impl<T> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised, no other part has them, and a running copy owns the
        // buffer.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

/// A `PinnedBuffer` of any `Pod`, which is plain bytes whether or not its type is `Send`.
struct Offered<T>(PinnedBuffer<T>);

// SAFETY: only `offering` makes one, of a `Pod`.
unsafe impl<T> Send for Offered<T> {}

impl Error {
    /// No copy may be using `host`.
    #[cold]
    pub(super) fn offering<T: Pod>(self, host: PinnedBuffer<T>) -> Self {
        let (allocation, host) = (host.allocation.clone(), Box::new(Offered(host)));
        let offer = match allocation {
            Some(allocation) => Stores::offer(&allocation.context, host),
            None => Arc::new(Mutex::new(Some(host as _))),
        };
        self.with_attachment(offer).note("Error::take_pinned gives the pinned memory back")
    }

    /// The pinned memory of a copy that was refused, once, and while the device that pinned it is
    /// open. If it is not taken, it is freed with the error.
    pub fn take_pinned<T: Pod>(&self) -> Option<PinnedBuffer<T>> {
        let offered = lock(self.attachment::<Arc<Offer>>()?).take_if(|it| it.is::<Offered<T>>())?;
        offered.downcast::<Offered<T>>().ok().map(|offered| offered.0)
    }
}

/// A copy under way, which owns its pinned memory. It can be [awaited](crate::future). Dropping it
/// waits for the copy, and forgetting it leaks the memory.
///
/// ```no_run
/// # use cuew_gpu::*;
/// # fn f(device: Device, results: Buffer<f32>) -> Result<()> {
/// let transfer = results.copy_to_pinned(device.alloc_pinned(results.len())?)?;
/// // The host and other streams carry on meanwhile.
/// println!("{}", transfer.wait()?[0]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "dropping it waits for the copy"]
pub struct Transfer<T> {
    /// Present until it is handed back.
    host: Option<PinnedBuffer<T>>,
    /// `None` once there is nothing to wait for.
    end: Option<Arc<Marker>>,
}

impl<T> Transfer<T> {
    pub(super) fn new(host: PinnedBuffer<T>, end: Option<Marker>) -> Self {
        Self { host: Some(host), end: end.map(Arc::new) }
    }

    pub(crate) fn end(&self) -> Option<Arc<Marker>> {
        self.end.clone()
    }

    /// Whether the copy has finished, so that [`wait`](Self::wait) returns at once.
    #[track_caller]
    pub fn is_done(&self) -> Result<bool> {
        match &self.end {
            Some(end) => end.is_done(),
            None => Ok(true),
        }
    }

    /// Waits for the copy, and hands the pinned memory back.
    #[track_caller]
    pub fn wait(mut self) -> Result<PinnedBuffer<T>> {
        if let Some(end) = &self.end {
            end.synchronize()?;
        }
        self.end = None;
        Ok(self.host.take().expect("only this takes it"))
    }
}

impl<T> Drop for Transfer<T> {
    fn drop(&mut self) {
        if self.end.as_ref().is_some_and(|end| !end.finish()) {
            // Nothing shows that the copy has stopped, so its memory must never be reused.
            mem::forget(self.host.take());
        }
    }
}
