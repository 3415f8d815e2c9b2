//! Parts of buffers, and the methods that they share with whole ones.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use cuew::CUdeviceptr;

use crate::error::refuse;
use crate::{Buffer, PinnedBuffer, Pod, Result, Stream, Transfer};

/// Elements that stay allocated for all work queued on `stream` during `'a`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a, T> {
    pub stream: &'a Stream,
    pub address: CUdeviceptr,
    pub len: usize,
    pub element: PhantomData<T>,
}

impl<T> Span<'_, T> {
    fn part(self, range: impl RangeBounds<usize>) -> Result<Self> {
        // Wide, so that `..=usize::MAX` is out of range and not an overflow.
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            refuse!(InvalidInput, "{start}..{end} is not a range of {} elements", self.len);
        }
        let address = self.address + start as u64 * size_of::<T>() as u64;
        Ok(Self { address, len: (end - start) as usize, ..self })
    }
}

/// A part of a [`Buffer`], to read.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T>(pub(crate) Span<'a, T>);

/// A part of a [`Buffer`], to read and write.
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(crate) Span<'a, T>);

macro_rules! reading_methods {
    ($lifetime:lifetime) => {
        /// The number of elements.
        pub fn len(&self) -> usize {
            self.span().len
        }

        /// Whether there are no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The address of the first element.
        pub fn as_raw(&self) -> CUdeviceptr {
            self.span().address
        }

        /// The stream that it belongs to.
        pub fn stream(&self) -> &$lifetime Stream {
            self.span().stream
        }

        /// A range of the elements, or an error if that is out of bounds.
        pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<$lifetime, T>> {
            self.span().part(range).map(View)
        }

        /// Waits for the stream, and returns the elements.
        pub fn to_vec(&self) -> Result<Vec<T>> {
            self.span().read_to_vec()
        }

        /// Waits for the stream, and copies the elements to a slice of the same length.
        pub fn copy_to_host(&self, host: &mut [T]) -> Result<()> {
            self.span().read(host)
        }

        /// Queues a copy to pinned memory of the same length, and returns at once.
        pub fn copy_to_pinned(&self, host: PinnedBuffer<T>) -> Result<Transfer<T>> {
            self.span().start_reading(host)
        }
    };
}

macro_rules! writing_methods {
    () => {
        /// A range of the elements, or an error if that is out of bounds.
        pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
            self.span().part(range).map(ViewMut)
        }

        /// Copies from a slice of the same length, and waits until that is done.
        pub fn copy_from_host(&mut self, host: &[T]) -> Result<()> {
            self.span().write(host)
        }

        /// Queues a copy from pinned memory of the same length, and returns at once.
        pub fn copy_from_pinned(&mut self, host: PinnedBuffer<T>) -> Result<Transfer<T>> {
            self.span().start_writing(host)
        }

        /// Queues a copy from a buffer or view of the same length and stream, and returns at once.
        pub fn copy_from_device<'s>(&mut self, source: impl Into<View<'s, T>>) -> Result<()> {
            self.span().copy_from(source.into().0)
        }

        /// Queues setting every byte to zero, and returns at once.
        pub fn zero(&mut self) -> Result<()> {
            self.span().zero()
        }
    };
}

impl<T: Pod> Buffer<T> {
    reading_methods!('_);
    writing_methods!();
}

impl<'a, T: Pod> View<'a, T> {
    reading_methods!('a);

    fn span(&self) -> Span<'a, T> {
        self.0
    }
}

impl<T: Pod> ViewMut<'_, T> {
    reading_methods!('_);
    writing_methods!();

    fn span(&self) -> Span<'_, T> {
        self.0
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self(buffer.span())
    }
}

impl<'a, T: Pod> From<&'a ViewMut<'_, T>> for View<'a, T> {
    fn from(view: &'a ViewMut<'_, T>) -> Self {
        Self(view.span())
    }
}

impl<'a, T: Pod> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self(buffer.span())
    }
}
