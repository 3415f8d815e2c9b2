//! Copies of rows that lie a pitch apart.

use bytemuck::Pod;
use cuew::*;

use super::span::Span;
use crate::error::{Placed, Result};
use crate::heap::Use;
use crate::macros::{call, refuse};
use crate::work::Work;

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
        unsafe { self.copy_rows(Work::Immediate, [self.part(..used)?.read(), Use::NONE], copy) }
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
        unsafe { self.copy_rows(Work::Immediate, [self.part(..used)?.write(), Use::NONE], copy) }
    }

    #[track_caller]
    pub fn copy_rows_from(self, source: Self, rows: Rows) -> Result<()> {
        let [read, written] = rows.extents(source.len, self.len)?;
        let (target, source) = (self.part(..written)?, source.part(..read)?);
        self.stream.expect_ours(source.read(), "the source")?;
        target.expect_apart(source)?;
        let copy = || rows.in_bytes::<T>(source.address, self.address);
        // SAFETY: the rows are within both ends.
        unsafe { self.copy_rows(Work::Recordable, [target.write(), source.read()], copy) }
    }

    /// Immediate work returns only when the copy is over, be it with an error.
    ///
    /// # Safety
    /// Both ends of `copy` must be valid for it, and those on the device be the uses.
    #[track_caller]
    unsafe fn copy_rows(
        self,
        work: Work,
        uses: [Use<'_>; 2],
        copy: impl FnOnce() -> CUDA_MEMCPY2D,
    ) -> Result<()> {
        if uses[0].bytes == 0 {
            return Ok(());
        }
        let (stream, _current) = (self.raw_stream(), self.raw_stream().context.enter()?);
        let max_pitch = self.stream.device().attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH)?;
        if work == Work::Immediate {
            self.stream.admit_blocking("copy rows", uses[0])?;
        }
        let _admitted = self.stream.admit(work, "copy rows", uses)?;
        // SAFETY: the caller vouches for it.
        let queued = unsafe { queue(&copy(), max_pitch as usize, stream.handle) }.here();
        if work != Work::Immediate {
            return queued;
        }
        queued.inspect_err(|_| _ = stream.finish())?;
        stream.outlast()
    }
}

/// The driver may refuse a pitch above the device's maximum, and on the device one that did not come from
/// `cuMemAllocPitch`. Such rows are copied one by one.
///
/// # Safety
/// Both ends must be valid for the copy.
unsafe fn queue(copy: &CUDA_MEMCPY2D, max_pitch: usize, stream: CUstream) -> Result<()> {
    let CUDA_MEMCPY2D { WidthInBytes: width, Height: height, srcPitch, dstPitch, .. } = *copy;
    let has_gaps = srcPitch.max(dstPitch) > width;
    if has_gaps && srcPitch.max(dstPitch) <= max_pitch {
        // SAFETY: the caller vouches for it.
        match unsafe { call!(cuMemcpy2DAsync(copy, stream)) } {
            Err(error) if error.code() == Some(CUDA_ERROR_INVALID_VALUE) => {}
            outcome => return outcome,
        }
    }
    let (bytes, count) = if has_gaps { (width, height) } else { (width * height, 1) };
    (0..count).try_for_each(|row| {
        let (read, written) = (row * srcPitch, row * dstPitch);
        let (from, to) = (copy.srcDevice + read as u64, copy.dstDevice + written as u64);
        // SAFETY: the row is within both ends.
        unsafe {
            match (copy.srcMemoryType, copy.dstMemoryType) {
                (CU_MEMORYTYPE_HOST, _) => {
                    call!(cuMemcpyHtoDAsync(to, copy.srcHost.byte_add(read), bytes, stream))
                }
                (_, CU_MEMORYTYPE_HOST) => {
                    call!(cuMemcpyDtoHAsync(copy.dstHost.byte_add(written), from, bytes, stream))
                }
                _ => call!(cuMemcpyDtoDAsync(to, from, bytes, stream)),
            }
        }
    })
}
