//! A problem that has been checked and planned, and queueing it.
//!
//! A plan depends on the problem alone, and never on addresses. A tensor that is less aligned than the plan
//! assumes is copied to the run's **scratch** buffer, which also holds cuDNN's workspace.

use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use cuew::{CUdeviceptr, CUstream, cuMemcpyDtoDAsync, cuMemsetD8Async};

use super::execution::{ALIGNMENT, Execution};
use super::fallback;
use super::geometry::Sizes;
use super::library::{Handles, if_supported, lock};
use super::problem::Problem;
use crate::calls::scratch;
use crate::layer::Use;
use crate::{Device, Result, Stream};

/// That of an allocation, which a workspace must have too.
const SCRATCH_ALIGNMENT: usize = 256;

pub(super) struct Engine {
    pub problem: Problem,
    pub tensors: [Sizes; 3],
    pub lens: [usize; 3],
    /// `None` if a tensor is empty, or if cuDNN has declined. Not every plan may be run by two threads at once.
    plan: Option<Mutex<Execution>>,
    workspace: usize,
    /// Whether work that has been queued or captured may need the plan at any later time.
    is_needed: AtomicBool,
    /// It is dropped after the plan, which may point to the handle that it was made with.
    handles: Arc<Handles>,
}

impl Engine {
    /// Checks the problem, and has cuDNN choose.
    #[track_caller]
    pub fn new(device: &Device, handles: Arc<Handles>, problem: &Problem) -> Result<Self> {
        let geometry = &problem.geometry;
        let tensors = [geometry.input, geometry.weights, geometry.output()?];
        cuew_cudnn::init()?;
        let lens = tensors.map(|it| it.iter().product());
        // The handle's last stream may be gone, so it gets the null stream.
        let choose =
            || handles.with(null_mut(), false, |it| Execution::choose(it, problem, &tensors));
        let plan = if lens.contains(&0) { None } else { device.lend(choose)? };
        Ok(Self {
            problem: *problem,
            tensors,
            lens,
            workspace: plan.as_ref().map_or(0, |it| it.workspace),
            is_needed: plan.as_ref().is_some_and(|it| it.owns_kernel).into(),
            plan: plan.map(Mutex::new),
            handles,
        })
    }

    pub fn is_needed(&self) -> bool {
        self.is_needed.load(Relaxed)
    }

    /// # Safety
    /// Each use must have its tensor's [length](Self::lens) and type, and the result lie apart from the others.
    #[inline]
    #[track_caller]
    pub unsafe fn queue(&self, stream: &Stream, uses: [Use<'_>; 3]) -> Result<()> {
        let (given, result) = (uses.map(Use::address), self.problem.pass.result());
        let bytes = self.lens.map(|len| len * self.problem.format.size());
        if bytes[result] == 0 {
            return Ok(());
        }
        let mut end = self.workspace;
        let copies = [0, 1, 2].map(|it| {
            (self.plan.is_some() && !given[it].is_multiple_of(ALIGNMENT)).then(|| {
                let start = end.checked_next_multiple_of(SCRATCH_ALIGNMENT).unwrap_or(usize::MAX);
                end = start.saturating_add(bytes[it]);
                start as u64
            })
        });
        // SAFETY: cuDNN writes its workspace before it reads that, and the rest is written below.
        let mut scratch = unsafe { scratch(stream, end) }?;
        let scratch = scratch.as_mut().map_or(Use::NONE, Use::write);
        let start = scratch.address();
        let [x, w, y] = [0, 1, 2].map(|it| copies[it].map_or(given[it], |offset| start + offset));
        let places = [x, w, y, start];

        // SAFETY: all memory is among the uses, and the scratch has room for each copy. The caller vouches
        // for the rest.
        stream.submit(&[uses[0], uses[1], uses[2], scratch], |raw| unsafe {
            if self.lens.contains(&0) {
                return Ok(cuMemsetD8Async(given[result], 0, bytes[result], raw).result()?);
            }
            for it in (0..3).filter(|it| *it != result && copies[*it].is_some()) {
                cuMemcpyDtoDAsync(places[it], given[it], bytes[it], raw).result()?;
            }
            self.compute(stream, raw, places)?;
            if copies[result].is_some() {
                cuMemcpyDtoDAsync(given[result], places[result], bytes[result], raw).result()?;
            }
            Ok(())
        })
    }

    /// # Safety
    /// As for [`Execution::run`], inside the stream's `submit`.
    #[inline]
    unsafe fn compute(
        &self,
        stream: &Stream,
        raw: CUstream,
        places: [CUdeviceptr; 4],
    ) -> Result<()> {
        if let Some(plan) = &self.plan {
            let is_captured = stream.is_capturing()?;
            if is_captured {
                self.is_needed.store(true, Relaxed);
            }
            // SAFETY: the caller vouches for it.
            let run = |handle| if_supported(unsafe { lock(plan).run(handle, places) });
            // An engine may still decline when it runs.
            if self.handles.with(raw, is_captured, run)?.is_some() {
                return Ok(());
            }
        }
        let [x, w, y, _] = places;
        // SAFETY: the caller vouches for it.
        unsafe { fallback::run(stream.device(), &self.problem, &self.tensors, [x, w, y], raw) }
    }
}
