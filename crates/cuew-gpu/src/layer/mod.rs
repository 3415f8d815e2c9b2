//! Calling other libraries on a stream, and writing a safe layer over one.
//!
//! [`Stream::submit`] is the way in which all work gets onto a stream. It takes the memory that the work
//! [uses](Use) and a closure that makes the calls, and orders the work with all other work on that memory.
//! [`Device::handle`] keeps a library's handle, and a [`Resource`] owns any other object that queued work
//! uses. This crate's own layers, such as `matmul`, are written on these alone.
//!
//! ```no_run
//! use cuew_gpu::cuew::cuMemsetD32Async;
//! use cuew_gpu::layer::Use;
//! use cuew_gpu::{Buffer, Result, Stream};
//!
//! /// Right on any stream, and in a graph.
//! fn set_to_seven(stream: &Stream, x: &mut Buffer<u32>) -> Result<()> {
//!     let (len, x) = (x.len(), Use::write(x));
//!     // SAFETY: the buffer has that many elements.
//!     stream.submit(&[x], |raw| Ok(unsafe { cuMemsetD32Async(x.address(), 7, len, raw) }.result()?))
//! }
//! ```
//!
//! For a workspace, allocate a buffer before each call and name it among the uses. The stream gives the
//! same block out again with no call of the driver, and a graph gets one of its own.

mod resource;

use std::any::Any;

use bytemuck::Pod;
use cuew::CUstream;

use crate::device::Device;
use crate::error::{Placed, Result};
pub use crate::heap::Use;
use crate::heap::{Access, Block};
use crate::macros::refuse;
use crate::memory::view::{View, ViewMut};
use crate::raw::context::RelaxedCapture;
use crate::stream::Stream;
use crate::work::Work;
pub use resource::Resource;

impl<'a> Use<'a> {
    /// A buffer, a view or a [`Shared`](crate::memory::Shared) that the work reads.
    #[inline]
    pub fn read<T: Pod>(memory: impl Into<View<'a, T>>) -> Self {
        memory.into().0.read()
    }

    /// A buffer or a view that the work writes, and may read.
    #[inline]
    pub fn write<T: Pod>(memory: impl Into<ViewMut<'a, T>>) -> Self {
        memory.into().0.write()
    }

    /// The same through a shared reference, for a layer that keeps its own account of who writes.
    #[inline]
    pub fn written<T: Pod>(memory: impl Into<View<'a, T>>) -> Self {
        memory.into().0.write()
    }
}

/// From [`Use::bar_replays`].
#[derive(Debug)]
#[must_use = "replays are refused only while this lives"]
pub struct ReplaysBarred<'a>(Option<&'a Block>);

impl<'a> Use<'a> {
    /// Has replays that use this memory fail with [`InUse`](crate::ErrorKind::InUse) while the result lives. A
    /// borrow keeps all other work from a buffer, but not a graph's. So hold this across calls that are queued
    /// between two [declarations](Stream::declare). Memory that may be read by several streams at once stays open.
    pub fn bar_replays(self) -> ReplaysBarred<'a> {
        let block = self.block.filter(|_| self.access != Access::Shared);
        ReplaysBarred(block.inspect(|block| block.set_barred(true)))
    }
}

impl Drop for ReplaysBarred<'_> {
    fn drop(&mut self) {
        self.0.inspect(|block| block.set_barred(false));
    }
}

impl Stream {
    /// Runs `calls`, which queue work that has these uses on the handle that they are given. The work
    /// runs after the earlier work on that memory, and before the later work and the release of it, on any
    /// stream. During a [capture](Self::capture) it is recorded, and the graph keeps what it uses.
    ///
    /// The context is current during `calls`, and no other thread queues work on the stream. So they should
    /// make the library's calls and little else. They may drop buffers, but whatever would queue
    /// work of this crate fails there with [`InUse`](crate::ErrorKind::InUse).
    ///
    /// An error of `calls` is given the caller's line, so a layer that is `#[track_caller]` reports its
    /// user's.
    ///
    /// It is refused while another library captures the stream, since that graph could be replayed after
    /// the memory is freed.
    #[inline]
    #[track_caller]
    pub fn submit<T>(
        &self,
        uses: &[Use<'_>],
        calls: impl FnOnce(CUstream) -> Result<T>,
    ) -> Result<T> {
        let _relaxed = RelaxedCapture::begin();
        self.submit_launches(uses, calls)
    }

    /// [`submit`](Self::submit) for calls that only launch, copy or fill, which spares two calls of the driver.
    /// If these calls allocated or waited, they would invalidate a capture that other code runs in CUDA's
    /// global mode.
    #[inline]
    #[track_caller]
    pub fn submit_launches<T>(
        &self,
        uses: &[Use<'_>],
        calls: impl FnOnce(CUstream) -> Result<T>,
    ) -> Result<T> {
        self.submit_as(Work::Recordable, "queue work", uses, calls)
    }

    /// [`lend`](Self::lend) for calls that name their buffers, which may be any stream's. It is
    /// [`submit`](Self::submit), except that another library's capture takes it too.
    #[inline]
    #[track_caller]
    pub fn lend_with<T>(
        &self,
        uses: &[Use<'_>],
        calls: impl FnOnce(CUstream) -> Result<T>,
    ) -> Result<T> {
        let _relaxed = RelaxedCapture::begin();
        self.submit_as(Work::Unsafe, "lend it", uses, calls)
    }

    /// [`lend_with`](Self::lend_with) in two halves, for raw calls that do not fit in a closure. Call it with the
    /// same uses before those calls and after them. Until the second call, no other stream may use that memory.
    #[inline]
    #[track_caller]
    pub fn declare(&self, uses: &[Use<'_>]) -> Result<()> {
        self.expect_all_ours(uses)?;
        self.admit(Work::Unsafe, "use memory", uses).map(drop)
    }

    #[inline]
    #[track_caller]
    fn expect_all_ours(&self, uses: &[Use<'_>]) -> Result<()> {
        for (index, usage) in uses.iter().enumerate() {
            self.expect_ours(*usage, format_args!("use {}", index + 1))?;
        }
        Ok(())
    }

    #[inline]
    #[track_caller]
    fn submit_as<T>(
        &self,
        work: Work,
        action: &str,
        uses: &[Use<'_>],
        calls: impl FnOnce(CUstream) -> Result<T>,
    ) -> Result<T> {
        self.expect_all_ours(uses)?;
        let _current = self.raw().context.enter()?;
        let _admitted = self.admit(work, action, uses)?;
        self.raw().with_fault(calls(self.raw().handle).here())
    }

    /// Runs raw calls, of the driver or of any library, with the stream's handle and with its context
    /// current. During a [capture](Self::capture) what they queue is recorded. The buffers that they reach
    /// are not followed: use [`lend_with`](Self::lend_with) for those that another stream or a graph uses.
    ///
    /// A library may keep the handle, as `cublasSetStream` does, but is to use it only in such a
    /// closure. Raw code must not capture it, or draw it into a capture: take [`as_raw`](Self::as_raw)
    /// for that. While the closure runs, a capture that would begin is refused.
    ///
    /// ```no_run
    /// # use cuew_gpu::{cuew::*, *};
    /// # fn f(stream: Stream, x: Buffer<u32>) -> cuew_gpu::Result<()> {
    /// // SAFETY: the buffer has that many elements, and is this stream's.
    /// stream.lend(|stream| Ok(unsafe { cuMemsetD32Async(x.as_raw(), 7, x.len(), stream) }.result()?))
    /// # }
    /// ```
    #[track_caller]
    pub fn lend<T>(&self, calls: impl FnOnce(CUstream) -> Result<T>) -> Result<T> {
        let _current = self.raw().context.enter()?;
        self.admit(Work::Unsafe, "lend it", [])?.turn.loans += 1;
        let _loan = Loan(self);
        self.raw().with_fault(calls(self.raw().handle))
    }

    /// Runs `calls` that synchronize the whole GPU, as cuFFT does to make a plan. Such a call would invalidate
    /// every capture on the device. So this waits up to ten seconds for other threads' captures to end, and no
    /// capture begins meanwhile. `action` completes "cannot" in an error.
    ///
    /// It is refused while this thread captures any stream of the device, or other code captures this stream.
    #[track_caller]
    pub fn outside_captures<T>(
        &self,
        action: &str,
        calls: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let _hold = self.device().stores.heap.interlock.for_call(action).here()?;
        if self.is_capturing()? {
            refuse!(
                Capturing,
                "cannot {action} while other code captures the stream: do it before"
            );
        }
        calls().here()
    }
}

struct Loan<'a>(&'a Stream);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        // An empty piece of work marks the end of the closure's, for a capture or for other threads.
        let _ = self.0.admit(Work::Unsafe, "lend it", []);
        let _ = self.0.0.timeline.take_turn().map(|mut turn| turn.loans -= 1);
    }
}

impl Device {
    /// Runs raw calls that queue no work, with the context current. They may allocate or wait although
    /// another library captures a stream in CUDA's global mode.
    #[inline]
    #[track_caller]
    pub fn lend<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        let _state = self.context.enter_relaxed()?;
        calls().here()
    }

    /// The context's one value of this type, which `make` gives on first use: a library's handle, in a
    /// type of your own. `make` runs as in [`lend`](Self::lend), and so does the value's drop, which comes
    /// after that of the context's last `Device`, stream and graph. So it must hold none of those.
    #[inline]
    #[track_caller]
    pub fn handle<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        self.stores.handle(|| self.lend(make)).here()
    }
}
