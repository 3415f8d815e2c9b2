//! Copies of rows that lie a pitch apart.

use bytemuck::Pod;
use cuew::*;

use super::span::Span;
use crate::error::{Result, call, refuse};
use crate::queue::Work;

/// The shape of a two-dimensional copy, in elements. A pitch is the distance from the start of one
/// row to that of the next. The first row starts each end of the copy, so slice for an offset.
///
/// ```no_run
/// # use cuew_gpu::{memory::Rows, *};
/// # fn f(image: Buffer<u8>) -> Result<()> {
/// // 8 rows of 16 pixels, from column 100 of row 50 in an image that is 640 wide.
/// let mut tile = [0; 8 * 16];
/// image.slice(50 * 640 + 100..)?.copy_rows_to_host(&mut tile, Rows::new(8, 16).source_pitch(640))
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Rows {
    count: usize,
    len: usize,
    source_pitch: usize,
    target_pitch: usize,
}

impl Rows {
    /// `count` rows of `len` elements, with no gaps between them at either end.
    pub fn new(count: usize, len: usize) -> Self {
        Self { count, len, source_pitch: len, target_pitch: len }
    }

    /// Sets the pitch of the rows that are read.
    pub fn source_pitch(self, pitch: usize) -> Self {
        Self { source_pitch: pitch, ..self }
    }

    /// Sets the pitch of the rows that are written. What lies between them stays as it is.
    pub fn target_pitch(self, pitch: usize) -> Self {
        Self { target_pitch: pitch, ..self }
    }

    /// How many elements the rows reach over at each end, given how many there are.
    #[track_caller]
    fn extents(self, source: usize, target: usize) -> Result<[usize; 2]> {
        let source = self.extent("source", self.source_pitch, source)?;
        Ok([source, self.extent("target", self.target_pitch, target)?])
    }

    #[track_caller]
    fn extent(self, end: &str, pitch: usize, present: usize) -> Result<usize> {
        let Self { count, len, .. } = self;
        if pitch < len {
            refuse!(InvalidInput, "the {end}'s pitch is {pitch}, but a row has {len} elements");
        }
        let needed = match (count, len) {
            (0, _) | (_, 0) => 0,
            _ => (count - 1) as u128 * pitch as u128 + len as u128,
        };
        if needed > present as u128 {
            refuse!(
                InvalidInput,
                "{count} rows of {len} with a pitch of {pitch} take {needed} elements, and the \
                 {end} has {present}"
            );
        }
        Ok(needed as usize)
    }

    /// A copy on the device. The extents must have been checked, so nothing here overflows.
    fn in_bytes<T>(self, source: CUdeviceptr, target: CUdeviceptr) -> CUDA_MEMCPY2D {
        let pitch = |pitch| size_of::<T>() * if self.count == 1 { self.len } else { pitch };
        CUDA_MEMCPY2D {
            srcMemoryType: CU_MEMORYTYPE_DEVICE,
            srcDevice: source,
            srcPitch: pitch(self.source_pitch),
            dstMemoryType: CU_MEMORYTYPE_DEVICE,
            dstDevice: target,
            dstPitch: pitch(self.target_pitch),
            WidthInBytes: size_of::<T>() * self.len,
            Height: self.count,
            ..CUDA_MEMCPY2D::default()
        }
    }
}

impl<T: Pod> Span<'_, T> {
    #[track_caller]
    pub fn read_rows(self, host: &mut [T], rows: Rows) -> Result<()> {
        let [used, _] = rows.extents(self.len, host.len())?;
        let copy = || CUDA_MEMCPY2D {
            dstMemoryType: CU_MEMORYTYPE_HOST,
            dstHost: host.as_mut_ptr().cast(),
            ..rows.in_bytes::<T>(self.address, 0)
        };
        // SAFETY: the rows are within both ends, and the borrow outlasts the copy.
        unsafe { self.part(..used)?.copy_rows(Work::Immediate, copy) }
    }

    #[track_caller]
    pub fn write_rows(self, host: &[T], rows: Rows) -> Result<()> {
        let [_, used] = rows.extents(host.len(), self.len)?;
        let copy = || CUDA_MEMCPY2D {
            srcMemoryType: CU_MEMORYTYPE_HOST,
            srcHost: host.as_ptr().cast(),
            ..rows.in_bytes::<T>(0, self.address)
        };
        // SAFETY: the rows are within both ends, and the borrow outlasts the copy.
        unsafe { self.part(..used)?.copy_rows(Work::Immediate, copy) }
    }

    #[track_caller]
    pub fn copy_rows_from(self, source: Self, rows: Rows) -> Result<()> {
        let [read, written] = rows.extents(source.len, self.len)?;
        let target = self.part(..written)?;
        target.expect_source(source.part(..read)?)?;
        let copy = || rows.in_bytes::<T>(source.address, self.address);
        // SAFETY: the rows are within both ends, which are freed later in this stream.
        unsafe { target.copy_rows(Work::Recordable, copy) }
    }

    /// Immediate work returns only when the copy is over, be it with an error.
    ///
    /// # Safety
    /// Both ends of `copy` must be valid for it.
    #[track_caller]
    unsafe fn copy_rows(self, work: Work, copy: impl FnOnce() -> CUDA_MEMCPY2D) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        let _admitted = self.admit(work, "copy rows")?;
        // SAFETY: the caller vouches for it.
        let queued = unsafe { call!(cuMemcpy2DAsync(&copy(), self.raw_stream().handle)) };
        if work != Work::Immediate {
            return queued;
        }
        queued.inspect_err(|_| _ = self.raw_stream().finish())?;
        self.raw_stream().outlast()
    }
}
