//! Elements on a GPU, and views of them.
//!
//! As with Rust's slices, a range that is out of bounds panics, and each such method has a form that does not.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::access::{DevicePtr, DevicePtrMut, DeviceSlice, Place, SyncOnDrop};
use super::context::CudaContext;
use super::storage::Storage;
use super::stream::CudaStream;
use super::sys::CUdeviceptr;

/// Elements on a GPU. Their memory outlasts the work that uses it.
#[derive(Debug)]
pub struct CudaSlice<T> {
    storage: Storage,
    len: usize,
    element: PhantomData<fn() -> T>,
}

/// Part of a [`CudaSlice`], to read.
#[derive(Debug)]
pub struct CudaView<'a, T>(Span<'a, T>);

/// Part of a [`CudaSlice`], to read and write.
#[derive(Debug)]
pub struct CudaViewMut<'a, T>(Span<'a, T>, PhantomData<&'a mut ()>);

#[derive(Debug)]
pub(super) struct Span<'a, T> {
    storage: &'a Storage,
    /// In bytes.
    offset: usize,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<'a, T> Span<'a, T> {
    pub fn whole(storage: &'a Storage, len: usize) -> Self {
        Self { storage, offset: 0, len, element: PhantomData }
    }

    pub fn place(&self, is_written: bool) -> Place<'a> {
        Place { storage: self.storage, offset: self.offset, is_written }
    }

    fn view(self) -> CudaView<'a, T> {
        CudaView(self)
    }

    pub fn view_mut(self) -> CudaViewMut<'a, T> {
        CudaViewMut(self, PhantomData)
    }

    fn within<E>(&self, first: usize, len: usize) -> Span<'a, E> {
        let offset = self.offset + first * size_of::<T>();
        Span { storage: self.storage, offset, len, element: PhantomData }
    }

    fn part(&self, bounds: impl RangeBounds<usize>) -> Option<Self> {
        let start = match bounds.start_bound() {
            Bound::Included(start) => *start,
            Bound::Excluded(start) => start.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        let end = match bounds.end_bound() {
            Bound::Included(end) => end.checked_add(1)?,
            Bound::Excluded(end) => *end,
            Bound::Unbounded => self.len,
        };
        (start <= end && end <= self.len).then(|| self.within(start, end - start))
    }

    fn cast<S>(&self, len: usize) -> Option<Span<'a, S>> {
        (len.checked_mul(size_of::<S>())? <= self.len * size_of::<T>()).then(|| self.within(0, len))
    }

    #[track_caller]
    fn chunks(self, len: usize) -> impl Iterator<Item = Self> {
        assert!(
            self.len.checked_rem(len) == Some(0),
            "{} elements are no chunks of {len}",
            self.len
        );
        (0..self.len).step_by(len).map(move |first| self.within(first, len))
    }
}

const OUT_OF_BOUNDS: &str = "the range is not within the elements";

macro_rules! reading {
    ($lifetime:lifetime) => {
        /// The number of elements.
        pub fn len(&self) -> usize {
            self.span().len
        }

        /// Whether there are none.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// A range of the elements.
        #[track_caller]
        pub fn slice(&self, bounds: impl RangeBounds<usize>) -> CudaView<$lifetime, T> {
            self.try_slice(bounds).expect(OUT_OF_BOUNDS)
        }

        /// The same, or `None` if it is out of bounds.
        pub fn try_slice(&self, bounds: impl RangeBounds<usize>) -> Option<CudaView<$lifetime, T>> {
            self.span().part(bounds).map(Span::view)
        }

        /// The elements before `mid`, and the rest.
        #[track_caller]
        pub fn split_at(&self, mid: usize) -> (CudaView<$lifetime, T>, CudaView<$lifetime, T>) {
            self.try_split_at(mid).expect(OUT_OF_BOUNDS)
        }

        /// The same, or `None` if it is out of bounds.
        pub fn try_split_at(
            &self,
            mid: usize,
        ) -> Option<(CudaView<$lifetime, T>, CudaView<$lifetime, T>)> {
            self.try_slice(..mid).zip(self.try_slice(mid..))
        }

        /// The first bytes as `len` elements of another type, or `None` if there are too few.
        ///
        /// # Safety
        /// The bytes must be valid and aligned for that type.
        pub unsafe fn transmute<S>(&self, len: usize) -> Option<CudaView<$lifetime, S>> {
            self.span().cast(len).map(Span::view)
        }
    };
}

macro_rules! writing {
    () => {
        /// All the elements.
        pub fn as_view(&self) -> CudaView<'_, T> {
            self.span().view()
        }

        /// A range of the elements, to write.
        #[track_caller]
        pub fn slice_mut(&mut self, bounds: impl RangeBounds<usize>) -> CudaViewMut<'_, T> {
            self.try_slice_mut(bounds).expect(OUT_OF_BOUNDS)
        }

        /// The same, or `None` if it is out of bounds.
        pub fn try_slice_mut(
            &mut self,
            bounds: impl RangeBounds<usize>,
        ) -> Option<CudaViewMut<'_, T>> {
            self.span().part(bounds).map(Span::view_mut)
        }

        /// The elements before `mid`, and the rest, to write.
        #[track_caller]
        pub fn split_at_mut(&mut self, mid: usize) -> (CudaViewMut<'_, T>, CudaViewMut<'_, T>) {
            self.try_split_at_mut(mid).expect(OUT_OF_BOUNDS)
        }

        /// The same, or `None` if it is out of bounds.
        pub fn try_split_at_mut(
            &mut self,
            mid: usize,
        ) -> Option<(CudaViewMut<'_, T>, CudaViewMut<'_, T>)> {
            self.try_split_at(mid).map(|(left, right)| (left.0.view_mut(), right.0.view_mut()))
        }

        /// As [`transmute`](Self::transmute), to write.
        ///
        /// # Safety
        /// As for that method, and what is written must be valid for both types.
        pub unsafe fn transmute_mut<S>(&mut self, len: usize) -> Option<CudaViewMut<'_, S>> {
            self.span().cast(len).map(Span::view_mut)
        }
    };
}

impl<T> CudaSlice<T> {
    reading!('_);
    writing!();

    pub(super) fn new(storage: Storage, len: usize) -> Self {
        Self { storage, len, element: PhantomData }
    }

    pub(super) fn span(&self) -> Span<'_, T> {
        Span::whole(&self.storage, self.len)
    }

    /// All the elements, to write.
    pub fn as_view_mut(&mut self) -> CudaViewMut<'_, T> {
        self.span().view_mut()
    }

    /// The size of the elements.
    pub fn num_bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The stream that they were allocated on.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.storage.stream
    }

    /// The context of that stream.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream().context()
    }

    /// The number of their GPU.
    pub fn ordinal(&self) -> usize {
        self.context().ordinal()
    }

    /// Gives the memory away. [`CudaStream::upgrade_device_ptr`] takes it back. After a failure the address is 0,
    /// and the context's next call returns the error.
    pub fn leak(self) -> CUdeviceptr {
        let (context, address) = (self.context().clone(), self.storage.into_raw());
        context.record_err(address);
        address.unwrap_or(0)
    }
}

impl<'a, T> CudaView<'a, T> {
    reading!('a);

    pub(super) fn span(&self) -> Span<'a, T> {
        self.0.within(0, self.0.len)
    }

    /// The elements in runs of a length that divides theirs.
    #[track_caller]
    pub fn chunks_exact(
        &self,
        chunk_size: usize,
    ) -> impl Iterator<Item = CudaView<'a, T>> + use<'a, T> {
        self.span().chunks(chunk_size).map(Span::view)
    }

    /// [`DevicePtr::device_ptr`], with a guard that outlives the view.
    pub fn view_ptr(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.place(false).lend(stream)
    }
}

impl<'a, T> CudaViewMut<'a, T> {
    reading!('_);
    writing!();

    pub(super) fn span(&self) -> Span<'_, T> {
        self.0.within(0, self.0.len)
    }

    /// The same elements, only to read.
    pub fn into_view(self) -> CudaView<'a, T> {
        self.0.view()
    }

    /// The elements in runs of a length that divides theirs.
    #[track_caller]
    pub fn chunks_exact_mut(self, chunk_size: usize) -> impl Iterator<Item = CudaViewMut<'a, T>> {
        self.0.chunks(chunk_size).map(Span::view_mut)
    }

    /// [`DevicePtr::device_ptr`], with a guard that outlives the view.
    pub fn view_ptr(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.into_view().view_ptr(stream)
    }

    /// [`DevicePtrMut::device_ptr_mut`], with a guard that outlives the view.
    pub fn view_ptr_mut(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.place(true).lend(stream)
    }
}

macro_rules! pointers {
    (read $($type:ty),*; write $($written:ty),*) => {
        $(impl<T> DeviceSlice<T> for $type {
            fn len(&self) -> usize {
                self.span().len
            }

            fn stream(&self) -> &Arc<CudaStream> {
                &self.span().storage.stream
            }
        }

        impl<T> DevicePtr<T> for $type {
            fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                self.span().place(false).lend(stream)
            }
        })*

        $(impl<T> DevicePtrMut<T> for $written {
            fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                self.span().place(true).lend(stream)
            }
        })*
    };
}

pointers!(read CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; write CudaSlice<T>, CudaViewMut<'_, T>);
