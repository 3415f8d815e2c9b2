//! One plan of cuFFT's, and queueing it on memory of any alignment.
//!
//! The plan keeps only a small work area. For a larger one, each run takes memory from its stream's pool, so
//! idle plans hold little.

use std::ptr::null_mut;

use cuew::{CUdeviceptr, cuMemFree, cuMemcpyDtoDAsync};
use cuew_cufft::*;

use super::shape::Shape;
use crate::calls::{MOST_KEPT, check, status};
use crate::layer::{Resource, Use};
use crate::macros::call;
use crate::{ErrorKind, Result, Stream};

/// That of an allocation, which each part of a run's scratch buffer has too.
const SCRATCH_ALIGNMENT: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Forward,
    Inverse,
}

/// The input or the output of a run.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub memory: Use<'a>,
    pub bytes: usize,
    /// Whether cuFFT must work on a copy in the scratch buffer.
    pub is_copied: bool,
}

#[derive(Debug)]
pub(super) struct Transform {
    handle: Resource<Handle>,
    kind: cufftType,
    /// The size of the work area that each run must bring, which is 0 if the plan keeps one.
    work_bytes: usize,
}

#[derive(Debug)]
struct Handle {
    raw: cufftHandle,
    work_bytes: usize,
    /// Its own work area, or 0.
    work_area: CUdeviceptr,
}

impl Handle {
    fn new(shape: &Shape, kind: cufftType) -> Result<Self> {
        let (mut raw, mut sides) = (0, Vec::from_iter(shape.sides.iter().map(|side| *side as i64)));
        let (rank, sides, count) = (sides.len() as i32, sides.as_mut_ptr(), shape.count as i64);
        // SAFETY: each place outlives its call, and `sides` has `rank` numbers. Null asks for packed signals.
        unsafe {
            check("cufftCreate", cufftCreate(&mut raw))?;
            let mut this = Self { raw, work_bytes: 0, work_area: 0 };
            check("cufftSetAutoAllocation", cufftSetAutoAllocation(raw, 0))?;
            let (packed, work) = (null_mut(), &mut this.work_bytes);
            let made = cufftMakePlanMany64(
                raw, rank, sides, packed, 1, 0, packed, 1, 0, kind, count, work,
            );
            check("cufftMakePlanMany64", made).map_err(|error| match made {
                CUFFT_INVALID_SIZE | CUFFT_NOT_SUPPORTED => error.with_kind(ErrorKind::Unsupported),
                _ => error,
            })?;
            if (1..=MOST_KEPT).contains(&this.work_bytes) {
                call!(cuMemAlloc(&mut this.work_area, this.work_bytes))?;
                check("cufftSetWorkArea", cufftSetWorkArea(raw, this.work_area as _))?;
            }
            Ok(this)
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: both are ours, and the resource drops them after their work. Freeing 0 does nothing.
        let _ = unsafe { (cufftDestroy(self.raw), cuMemFree(self.work_area)) };
    }
}

impl Transform {
    /// The shape must have at least one signal.
    #[track_caller]
    pub fn new(stream: &Stream, shape: &Shape, kind: cufftType) -> Result<Self> {
        let handle = stream.device().resource(|| Handle::new(shape, kind));
        let handle = handle.map_err(|error| error.during(format_args!("planning {shape}")))?;
        // SAFETY: nobody else has the plan, and it runs only while the stream is valid.
        stream.lend(|raw| check("cufftSetStream", unsafe { cufftSetStream(handle.raw, raw) }))?;
        let work_bytes = if handle.work_area == 0 { handle.work_bytes } else { 0 };
        Ok(Self { handle, kind, work_bytes })
    }

    /// # Safety
    /// The stream must be that of `new`. The operands must have the plan's types and lengths, be apart or the
    /// same, and be copied unless they are aligned. An input that cuFFT overwrites must be copied or writable.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn queue(
        &self,
        stream: &Stream,
        direction: Direction,
        input: Operand<'_>,
        output: Operand<'_>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the operands. No other thread uses the plan, since it has one stream,
        // and that is lent to one thread at a time.
        unsafe {
            if input.is_copied || output.is_copied || self.work_bytes > 0 {
                return self.queue_with_scratch(stream, direction, input, output);
            }
            let (from, to) = (input.memory, output.memory);
            stream.submit_launches(&[from, to, Use::changed_resource(&self.handle)], |_| {
                self.execute(direction, from.address(), to.address())
            })
        }
    }

    /// # Safety
    /// As for [`queue`](Self::queue).
    #[inline(never)]
    #[track_caller]
    unsafe fn queue_with_scratch(
        &self,
        stream: &Stream,
        direction: Direction,
        input: Operand<'_>,
        output: Operand<'_>,
    ) -> Result<()> {
        let mut end = self.work_bytes;
        let [input_copy, output_copy] = [input, output].map(|operand| {
            let start = operand.is_copied.then(|| end.next_multiple_of(SCRATCH_ALIGNMENT))?;
            end = start.saturating_add(operand.bytes);
            Some(start as u64)
        });
        // SAFETY: cuFFT writes its work area before it reads that, and the copies are written below.
        let mut scratch = unsafe { stream.alloc_uninit::<u8>(end) }?;
        let scratch = Use::write(&mut scratch);
        let (start, from, to) =
            (scratch.address(), input.memory.address(), output.memory.address());
        let [input_copy, output_copy] = [input_copy, output_copy].map(|it| Some(start + it?));

        let uses = [input.memory, output.memory, scratch, Use::changed_resource(&self.handle)];
        // SAFETY: all memory is among the uses, and the scratch buffer has room for each part.
        stream.submit_launches(&uses, |raw| unsafe {
            if self.work_bytes > 0 {
                check("cufftSetWorkArea", cufftSetWorkArea(self.handle.raw, start as _))?;
            }
            if let Some(copy) = input_copy {
                cuMemcpyDtoDAsync(copy, from, input.bytes, raw).result()?;
            }
            self.execute(direction, input_copy.unwrap_or(from), output_copy.unwrap_or(to))?;
            if let Some(copy) = output_copy {
                cuMemcpyDtoDAsync(to, copy, output.bytes, raw).result()?;
            }
            Ok(())
        })
    }

    /// # Safety
    /// As for [`queue`](Self::queue), with aligned addresses and the work area set.
    #[inline]
    unsafe fn execute(
        &self,
        direction: Direction,
        from: CUdeviceptr,
        to: CUdeviceptr,
    ) -> Result<()> {
        let sign = match direction {
            Direction::Forward => CUFFT_FORWARD,
            Direction::Inverse => CUFFT_INVERSE as i32,
        };
        macro_rules! execute {
            ($function:ident $(, $sign:ident)?) => {
                check(stringify!($function), $function(self.handle.raw, from as _, to as _ $(, $sign)?))
            };
        }
        // SAFETY: the caller vouches for it.
        unsafe {
            match self.kind {
                CUFFT_R2C => execute!(cufftExecR2C),
                CUFFT_D2Z => execute!(cufftExecD2Z),
                CUFFT_C2R => execute!(cufftExecC2R),
                CUFFT_Z2D => execute!(cufftExecZ2D),
                CUFFT_C2C => execute!(cufftExecC2C, sign),
                _ => execute!(cufftExecZ2Z, sign),
            }
        }
    }
}

status!(cufftResult, Some(CUFFT_ALLOC_FAILED));
