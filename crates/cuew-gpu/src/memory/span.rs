//! A run of elements on a device: what buffers and views have in common.

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use cuew::CUdeviceptr;

use crate::error::Result;
use crate::heap::{Access, Block, Use};
use crate::macros::refuse;
use crate::raw::stream::RawStream;
use crate::stream::Stream;

/// Elements within a block, and the stream that their own copies and fills go to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a, T> {
    pub stream: &'a Stream,
    /// `None` only if there are no bytes.
    pub block: Option<&'a Block>,
    pub address: CUdeviceptr,
    pub len: usize,
    /// Whether it is part of a `Shared`.
    pub is_shared: bool,
    pub element: PhantomData<T>,
}

impl<T> Span<'_, T> {
    /// The address, for other code. That is not ordered after an upload, so the host waits for one.
    #[inline]
    pub fn expose(self) -> CUdeviceptr {
        self.block.inspect(|block| block.finish_upload());
        self.address
    }
}

impl<'a, T: Copy> Span<'a, T> {
    #[inline]
    pub fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn raw_stream(self) -> &'a RawStream {
        self.stream.raw()
    }

    #[inline]
    pub fn read(self) -> Use<'a> {
        let access = if self.is_shared { Access::Shared } else { Access::Alone };
        Use { block: self.block, address: self.address, bytes: self.bytes(), access }
    }

    #[inline]
    pub fn write(self) -> Use<'a> {
        Use { access: Access::Write, ..self.read() }
    }

    #[track_caller]
    pub fn part(self, range: impl RangeBounds<usize>) -> Result<Self> {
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
        Ok(self.within(start as usize..end as usize))
    }

    fn within(self, range: Range<usize>) -> Self {
        let address = self.address + range.start as u64 * size_of::<T>() as u64;
        Self { address, len: range.len(), ..self }
    }

    #[track_caller]
    pub fn chunks(self, len: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        if len == 0 {
            refuse!(InvalidInput, "a chunk must have at least one element");
        }
        let chunk = move |start: usize| self.within(start..self.len.min(start.saturating_add(len)));
        Ok((0..self.len).step_by(len).map(chunk))
    }

    #[track_caller]
    pub fn cast<U>(self) -> Result<Span<'a, U>> {
        let Self { stream, block, address, is_shared, .. } = self;
        let (bytes, size, align) = (self.bytes(), size_of::<U>(), align_of::<U>());
        let name = std::any::type_name::<U>();
        if bytes.checked_rem(size) != Some(0) {
            refuse!(InvalidInput, "{bytes} bytes are no whole number of {name}, which has {size}");
        }
        if !address.is_multiple_of(align as u64) {
            refuse!(
                InvalidInput,
                "{address:#x} is not aligned to {align} bytes, as {name} must be"
            );
        }
        Ok(Span { stream, block, address, len: bytes / size, is_shared, element: PhantomData })
    }

    #[track_caller]
    pub fn expect_len(self, other: usize) -> Result<()> {
        if other != self.len {
            refuse!(
                InvalidInput,
                "cannot copy between {} elements and {other}: slice the longer side",
                self.len
            );
        }
        Ok(())
    }

    #[track_caller]
    pub fn expect_apart(self, other: Self) -> Result<()> {
        if self.read().overlaps(other.read()) {
            refuse!(InvalidInput, "the two ends of the copy overlap: copy through another buffer");
        }
        Ok(())
    }
}
