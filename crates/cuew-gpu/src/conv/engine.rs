//! A problem that has been checked and planned, and queueing it.
//!
//! A plan depends on the problem alone, and never on addresses. A tensor that is less aligned than the plan
//! assumes is copied to the run's **scratch** buffer, which also holds cuDNN's workspace.

use std::cell::UnsafeCell;
use std::panic::RefUnwindSafe;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cuew::{CUdeviceptr, CUstream, cuMemcpyDtoDAsync, cuMemsetD8Async};

use super::execution::{ALIGNMENT, Execution};
use super::fallback;
use super::geometry::Sizes;
use super::library::{Handles, if_supported};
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
    /// `None` if a tensor is empty, or if cuDNN has declined. Not every plan may be run by two threads at once, so it is
    /// reached only under the lock of `handles`.
    plan: Option<UnsafeCell<Execution>>,
    pub workspace: usize,
    /// Whether work that has been queued or captured may need the plan at any later time.
    is_needed: AtomicBool,
    /// It is dropped after the plan, which may point to the handle that it was made with.
    handles: Arc<Handles>,
}

// SAFETY: the lock of its handles gives its plan to one thread at a time.
unsafe impl Sync for Engine {}
impl RefUnwindSafe for Engine {}

impl Engine {
    /// Checks the problem, and has cuDNN choose.
    #[track_caller]
    pub fn new(device: &Device, handles: Arc<Handles>, problem: &Problem) -> Result<Self> {
        let geometry = &problem.geometry;
        let tensors = [geometry.input, geometry.weights, geometry.output()?];
        cuew_cudnn::init()?;
        let lens = tensors.map(|it| it.iter().product());
        // The handle's last stream may be gone, so it gets the null stream.
        let choose = || {
            handles.with(device, null_mut(), false, |it| Execution::choose(it, problem, &tensors))
        };
        let plan = if lens.contains(&0) { None } else { device.lend(choose)? };
        Ok(Self {
            problem: *problem,
            tensors,
            lens,
            workspace: plan.as_ref().map_or(0, |it| it.workspace),
            is_needed: plan.as_ref().is_some_and(|it| it.owns_kernel).into(),
            plan: plan.map(UnsafeCell::new),
            handles,
        })
    }

    pub fn is_needed(&self) -> bool {
        self.is_needed.load(Relaxed)
    }

    /// # Safety
    /// Each use must have its tensor's [length](Self::lens) and type, and the result lie apart from the others.
    /// `kept` is a workspace that the caller keeps, if it has one. It must have [that size](Self::workspace).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn queue(
        &self,
        stream: &Stream,
        [x, w, y]: [Use<'_>; 3],
        kept: Option<Use<'_>>,
    ) -> Result<()> {
        let is_aligned = (x.address() | w.address() | y.address()).is_multiple_of(ALIGNMENT);
        let kept = kept.or((self.workspace == 0).then_some(Use::NONE));
        // SAFETY: all memory is among the uses, and the caller vouches for the rest.
        unsafe {
            let Some(workspace) = kept.filter(|_| is_aligned && self.plan.is_some()) else {
                return self.queue_with_scratch(stream, [x, w, y]);
            };
            let uses = [x, w, y, workspace];
            stream.submit_launches(&uses, |raw| self.compute(stream, raw, uses.map(Use::address)))
        }
    }

    /// # Safety
    /// As for [`queue`](Self::queue).
    #[inline(never)]
    #[track_caller]
    unsafe fn queue_with_scratch(&self, stream: &Stream, uses: [Use<'_>; 3]) -> Result<()> {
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
        stream.submit_launches(&[uses[0], uses[1], uses[2], scratch], |raw| unsafe {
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
            // SAFETY: `with` holds the lock that guards the plan, and the caller vouches for the rest.
            let run = |handle| if_supported(unsafe { (*plan.get()).run(handle, places) });
            // An engine may still decline when it runs.
            if self.handles.with(stream.device(), raw, is_captured, run)?.is_some() {
                return Ok(());
            }
        }
        let [x, w, y, _] = places;
        // SAFETY: the caller vouches for it.
        unsafe { fallback::run(stream.device(), &self.problem, &self.tensors, [x, w, y], raw) }
    }
}
