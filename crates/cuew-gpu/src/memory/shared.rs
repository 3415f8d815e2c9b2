//! Parts of a buffer that own it together.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;
use cuew::CUdeviceptr;

use super::buffer::Buffer;
use super::span::Span;
use crate::error::Result;

/// A part of a buffer, to read, that keeps the whole alive. It has no lifetime and is cheap to clone,
/// so many weights can have one allocation.
///
/// ```no_run
/// # use cuew_gpu::{memory::Shared, *};
/// # fn f(stream: Stream, file: &[u8]) -> Result<(Shared<f32>, Shared<u16>)> {
/// let all = stream.upload(file)?.into_shared();
/// Ok((all.part(..4096)?.into_cast()?, all.part(4096..)?.into_cast()?))
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Shared<T> {
    whole: Arc<Buffer<u8>>,
    address: CUdeviceptr,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Makes it read-only, and shareable in parts. It is freed in its stream's order after the last.
    pub fn into_shared(mut self) -> Shared<T> {
        let allocation = self.allocation.take();
        let span = self.span();
        Shared::new(Buffer::new(span.stream, span.address, span.bytes(), allocation).into(), span)
    }
}

impl<T: Pod> Shared<T> {
    fn new(whole: Arc<Buffer<u8>>, Span { address, len, element, .. }: Span<'_, T>) -> Self {
        Self { whole, address, len, element }
    }

    /// A range of the elements, or an error if that is out of bounds.
    #[track_caller]
    pub fn part(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(self.whole.clone(), self.span().part(range)?))
    }

    /// The same bytes as elements of another type, or an error if their size or alignment is wrong.
    #[track_caller]
    pub fn into_cast<U: Pod>(self) -> Result<Shared<U>> {
        Ok(Shared::new(self.whole.clone(), self.span().cast()?))
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_, T> {
        let Self { address, len, element, .. } = *self;
        Span { stream: self.whole.span().stream, address, len, element }
    }
}
