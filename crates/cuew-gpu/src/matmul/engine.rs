//! A problem's algorithms, and queueing them.
//!
//! An algorithm depends on the problem alone, and never on addresses. An operand that is less aligned than the
//! algorithm needs is copied to the run's **scratch** buffer, which also holds cuBLASLt's workspace.

use std::array;
use std::sync::Mutex;

use cuew::{CUdeviceptr, CUstream, cuMemcpyDtoDAsync, cuMemsetD8Async};

use super::descriptors::{Algorithm, Descriptors, MAX_WORKSPACE};
use super::gemm::Gemm;
use super::library::Handle;
use super::problem::{OUTPUT, Problem};
use crate::layer::Use;
use crate::macros::refuse;
use crate::{Device, Result, Stream};

/// That of an allocation, which a workspace must have too.
const SCRATCH_ALIGNMENT: usize = 256;

pub(super) struct Engine {
    pub problem: Problem,
    /// How many elements of each operand it reaches.
    pub lens: [usize; 7],
    /// The low bits that each operand's address must not have.
    masks: [u64; 7],
    /// The most bytes that a call needs of each.
    workspace: usize,
    zeros: usize,
    calls: Vec<Call>,
}

struct Call {
    gemm: Gemm,
    algorithm: Algorithm,
    /// A run sets addresses in them. One that finds them taken makes its own, and so waits for no other stream.
    descriptors: Mutex<Descriptors>,
}

impl Engine {
    /// Checks the problem, and has cuBLASLt choose.
    #[track_caller]
    pub fn new(device: &Device, problem: &Problem) -> Result<Self> {
        let (lens, library) = (problem.checked_lens()?, cuew_cublaslt::init()?);
        let mut this = Self {
            problem: *problem,
            lens,
            masks: [0; 7],
            workspace: 0,
            zeros: 0,
            calls: Vec::with_capacity(1),
        };
        for gemm in Gemm::all(problem) {
            let (handle, mut descriptors) = (Handle::of(device)?, Descriptors::new(&gemm)?);
            let Some(algorithm) = device.lend(|| descriptors.choose(handle, &gemm))? else {
                refuse!(
                    Unsupported,
                    "cuBLASLt {} has no algorithm on this GPU to multiply {problem}: {}",
                    library.version(),
                    problem.cure()
                );
            };
            for (mask, alignment) in this.masks.iter_mut().zip(gemm.reorder(gemm.alignments)) {
                *mask |= alignment.saturating_sub(1) as u64;
            }
            this.workspace = this.workspace.max(algorithm.workspace);
            this.zeros = this.zeros.max(gemm.zeros);
            this.calls.push(Call { gemm, algorithm, descriptors: descriptors.into() });
        }
        if problem.ignores_inputs {
            this.masks[..OUTPUT].fill(0);
        }
        Ok(this)
    }

    /// # Safety
    /// Each use must have its [length](Self::lens) and its type, and the output lie apart from the rest. Beta must
    /// be 0 for an output of FP8.
    #[track_caller]
    pub unsafe fn queue(
        &self,
        stream: &Stream,
        uses: [Use<'_>; 7],
        [alpha, beta]: [f64; 2],
    ) -> Result<()> {
        if self.calls.is_empty() {
            return Ok(());
        }
        let (handle, given, mut end) =
            (Handle::of(stream.device())?, uses.map(Use::address), 0_usize);
        let mut reserve = |bytes: usize| {
            let start = end.checked_next_multiple_of(SCRATCH_ALIGNMENT).unwrap_or(usize::MAX);
            end = if bytes == 0 { end } else { start.saturating_add(bytes) };
            start as u64
        };
        let [workspace, zeros] = [self.workspace, self.zeros].map(&mut reserve);
        let copies: [_; 7] =
            array::from_fn(|it| (given[it] & self.masks[it] != 0).then(|| reserve(self.bytes(it))));

        // Few sizes, so that the products of a stream take turns at the same blocks.
        let bytes = if (1..MAX_WORKSPACE).contains(&end) { end.next_power_of_two() } else { end };
        // SAFETY: cuBLASLt writes its workspace before it reads that, and the rest is written below.
        let mut scratch = unsafe { stream.alloc_uninit::<u8>(bytes) }?;
        let scratch = Use::write(&mut scratch);
        let all: [_; 8] = array::from_fn(|it| uses.get(it).copied().unwrap_or(scratch));
        let (start, mut places) = (scratch.address(), given);

        // SAFETY: all memory is among the uses, and the scratch has room for each part that was reserved.
        // Each address is then as aligned as its algorithm needs. The caller vouches for the rest.
        stream.submit(&all, |raw| unsafe {
            for (index, offset) in copies.into_iter().enumerate() {
                let Some(offset) = offset else { continue };
                places[index] = start + offset;
                let (place, bytes) = (places[index], self.bytes(index));
                if index != OUTPUT || beta != 0.0 || self.has_gaps() {
                    cuMemcpyDtoDAsync(place, given[index], bytes, raw).result()?;
                } else {
                    // compute-sanitizer's initcheck misses the stores of some kernels, and would report
                    // the copy back.
                    cuMemsetD8Async(place, 0, bytes, raw).result()?;
                }
            }
            let mut factors = [alpha, beta];
            if self.problem.ignores_inputs {
                cuMemsetD8Async(start + zeros, 0, self.zeros, raw).result()?;
                places[..OUTPUT].fill(start + zeros);
                factors[0] = 1.0;
            }
            for call in &self.calls {
                call.make(handle, places, factors, start + workspace, raw)?;
            }
            if copies[OUTPUT].is_some() {
                cuMemcpyDtoDAsync(given[OUTPUT], places[OUTPUT], self.bytes(OUTPUT), raw)
                    .result()?;
            }
            Ok(())
        })
    }

    fn bytes(&self, operand: usize) -> usize {
        self.lens[operand]
            * self.problem.formats.get(operand).map_or(size_of::<f32>(), |it| it.size())
    }

    fn has_gaps(&self) -> bool {
        let output = self.problem.layouts[OUTPUT];
        output.rows * output.columns * output.count < self.lens[OUTPUT]
    }
}

impl Call {
    /// # Safety
    /// As for [`Descriptors::multiply`], with the whole operands in the problem's order.
    #[inline]
    unsafe fn make(
        &self,
        handle: &Handle,
        places: [CUdeviceptr; 7],
        factors: [f64; 2],
        workspace: CUdeviceptr,
        stream: CUstream,
    ) -> Result<()> {
        let Self { gemm, algorithm, .. } = self;
        let (mut kept, mut own) = (self.descriptors.try_lock(), None);
        let descriptors = match &mut kept {
            Ok(kept) => &mut **kept,
            Err(_) => own.insert(Descriptors::new(gemm)?),
        };
        let places = gemm.reorder(places);
        let places = array::from_fn(|it| places[it] + gemm.offsets[it] as u64);
        // SAFETY: the caller vouches for it.
        unsafe {
            descriptors.multiply(handle, (gemm, algorithm), factors, places, workspace, stream)
        }
    }
}
