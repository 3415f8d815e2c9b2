//! The host's end of a copy.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use super::access::SyncOnDrop;
use super::context::CudaContext;
use super::event::CudaEvent;
use super::result::{DriverError, Result, check};
use super::stream::CudaStream;
use super::sys;
use crate::forwarding::output_of;
use crate::types::marks::{DeviceRepr, ValidAsZeroBits};

/// Elements on the host that a copy may use.
pub trait HostSlice<T> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements, for work on `stream`. Drop the guard once that work is queued.
    ///
    /// # Safety
    /// Only work on that stream may use them.
    unsafe fn stream_synced_slice<'a>(
        &'a self,
        stream: &'a CudaStream,
    ) -> (&'a [T], SyncOnDrop<'a>);

    /// The same, to write.
    ///
    /// # Safety
    /// Only work on that stream may use them.
    unsafe fn stream_synced_mut_slice<'a>(
        &'a mut self,
        stream: &'a CudaStream,
    ) -> (&'a mut [T], SyncOnDrop<'a>);
}

macro_rules! ordinary_memory {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> HostSlice<T> for $type {
            fn len(&self) -> usize {
                <[T]>::len(self)
            }

            unsafe fn stream_synced_slice<'a>(&'a self, _: &'a CudaStream) -> (&'a [T], SyncOnDrop<'a>) {
                (self, SyncOnDrop::Sync(None))
            }

            unsafe fn stream_synced_mut_slice<'a>(&'a mut self, _: &'a CudaStream) -> (&'a mut [T], SyncOnDrop<'a>) {
                (self, SyncOnDrop::Sync(None))
            }
        }
    )*};
}

ordinary_memory!([T] [T], [T] Vec<T>, [T, const N: usize] [T; N]);

/// Pinned memory. A copy with it returns at once, and the host's next access waits for that copy. A graph
/// that copies with it does not keep it, and the program must wait for that graph's launches itself.
#[derive(Debug)]
pub struct PinnedHostSlice<T> {
    start: NonNull<T>,
    len: usize,
    last_copy: CudaEvent,
    element: PhantomData<T>,
}

// SAFETY: it owns its elements, as a `Vec` does.
unsafe impl<T: Send> Send for PinnedHostSlice<T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for PinnedHostSlice<T> {}

impl CudaContext {
    /// Pinned memory that is write-combined: fast to send, and slow for the host to read.
    ///
    /// # Safety
    /// The elements are not initialised.
    pub unsafe fn alloc_pinned<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<PinnedHostSlice<T>> {
        // SAFETY: the caller vouches for it.
        unsafe { self.alloc_pinned_with_flags(len, sys::CU_MEMHOSTALLOC_WRITECOMBINED) }
    }

    /// Pinned memory, with the flags of `cuMemHostAlloc`.
    ///
    /// # Safety
    /// The elements are not initialised.
    pub unsafe fn alloc_pinned_with_flags<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
        flags: u32,
    ) -> Result<PinnedHostSlice<T>> {
        let last_copy = self.new_event(Some(sys::CU_EVENT_BLOCKING_SYNC))?;
        // SAFETY: the place outlives the call. The driver aligns the memory to a page.
        let start = unsafe { output_of!(cuMemHostAlloc(bytes_in::<T>(len)?.max(1), flags)) }?;
        let start = NonNull::<std::ffi::c_void>::new(start);
        let start = start.ok_or(DriverError(sys::CUDA_ERROR_OUT_OF_MEMORY))?.cast();
        Ok(PinnedHostSlice { start, len, last_copy, element: PhantomData })
    }
}

#[inline]
pub(super) fn bytes_in<T>(len: usize) -> Result<usize> {
    len.checked_mul(size_of::<T>()).ok_or_else(|| {
        let why = format_args!("{len} elements have more bytes than any memory").to_string();
        DriverError::because(sys::CUDA_ERROR_OUT_OF_MEMORY, why)
    })
}

impl<T> PinnedHostSlice<T> {
    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.last_copy.context()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Their size.
    pub fn num_bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn elements(&self) -> NonNull<[T]> {
        NonNull::slice_from_raw_parts(self.start, self.len)
    }

    fn guard<'a>(&'a self, stream: &'a CudaStream) -> SyncOnDrop<'a> {
        // An event of an earlier capture cannot be waited for, and that graph's launches are the program's to order.
        match stream.wait(&self.last_copy) {
            Err(DriverError(sys::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)) => {}
            waited => stream.context().record_err(waited),
        }
        SyncOnDrop::Record(Some((&self.last_copy, stream)))
    }
}

impl<T: ValidAsZeroBits> PinnedHostSlice<T> {
    /// Waits for the last copy, and gives the elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: they are ours, and no copy uses them.
        self.last_copy.wait_unless_captured().map(|()| unsafe { self.elements().as_ref() })
    }

    /// The same, to write.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        // SAFETY: they are ours, and no copy uses them.
        self.last_copy.wait_unless_captured().map(|()| unsafe { self.elements().as_mut() })
    }

    /// Waits for the last copy, and gives the address.
    pub fn as_ptr(&self) -> Result<*const T> {
        self.as_slice().map(<[T]>::as_ptr)
    }

    /// The same, to write.
    pub fn as_mut_ptr(&mut self) -> Result<*mut T> {
        self.as_mut_slice().map(<[T]>::as_mut_ptr)
    }
}

impl<T> HostSlice<T> for PinnedHostSlice<T> {
    fn len(&self) -> usize {
        self.len
    }

    unsafe fn stream_synced_slice<'a>(
        &'a self,
        stream: &'a CudaStream,
    ) -> (&'a [T], SyncOnDrop<'a>) {
        // SAFETY: they are ours, and the caller leaves them to the stream.
        (unsafe { self.elements().as_ref() }, self.guard(stream))
    }

    unsafe fn stream_synced_mut_slice<'a>(
        &'a mut self,
        stream: &'a CudaStream,
    ) -> (&'a mut [T], SyncOnDrop<'a>) {
        // SAFETY: they are ours, and the caller leaves them to the stream.
        (unsafe { self.elements().as_mut() }, self.guard(stream))
    }
}

impl<T> Drop for PinnedHostSlice<T> {
    fn drop(&mut self) {
        let _ = self.last_copy.wait_unless_captured();
        // SAFETY: it is ours, and its last copy has ended.
        self.context().release(|| unsafe { sys::cuMemFreeHost(self.start.as_ptr().cast()) });
    }
}
