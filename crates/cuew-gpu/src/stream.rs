//! Streams: making them and waiting for them.

use std::cell::RefCell;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

use cuew::*;

use crate::device::Device;
use crate::error::{Placed, Result};
use crate::features::PRIORITIES;
use crate::heap::{Allocator, Use};
use crate::macros::{call, refuse};
use crate::order::Timeline;
use crate::raw::stream::RawStream;
use crate::work::{self, Admitted, Uses, Work};

/// A queue of work on a GPU. Clones share the queue, which lives as long as any buffer on it.
#[derive(Clone)]
pub struct Stream(pub(crate) Arc<Queue>);

pub(crate) struct Queue {
    pub timeline: Arc<Timeline>,
    pub allocator: Arc<Allocator>,
    device: Device,
}

impl Device {
    /// A new stream. It runs beside all others, the null stream too.
    #[track_caller]
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::new(self, RawStream::new(&self.context, None)?, false))
    }

    /// A new stream with one of the [priorities](Self::stream_priorities). The GPU starts the blocks
    /// of the stream with the lowest number first.
    #[track_caller]
    pub fn stream_with_priority(&self, priority: i32) -> Result<Stream> {
        PRIORITIES.require(**self)?;
        let range = self.stream_priorities()?;
        if !range.contains(&priority) {
            refuse!(Unsupported, "this GPU has the priorities {range:?}, and not {priority}");
        }
        Ok(Stream::new(self, RawStream::new(&self.context, Some(priority))?, false))
    }

    /// The per-thread default stream, `CU_STREAM_PER_THREAD`, which other code can share with no handle.
    ///
    /// Each thread is given a value of its own, whose work runs on the default stream of the thread that
    /// queues it. A value that moves to another thread is still one queue: it first waits there for its earlier
    /// work. For that it records an event after each piece of work, which an ordinary stream does not.
    /// [`Stream::record_on_demand`] spares most of those.
    pub fn per_thread_stream(&self) -> Stream {
        thread_local!(static KNOWN: RefCell<Vec<Weak<Queue>>> = const { RefCell::new(Vec::new()) });
        // SAFETY: every context has it, and the stream keeps the context alive.
        let new = || unsafe { Stream::adopt(self, CU_STREAM_PER_THREAD, false) };
        let find_or_add = |known: &RefCell<Vec<Weak<Queue>>>| {
            let mut all = Vec::from_iter(known.take().iter().filter_map(Weak::upgrade));
            let found = all.iter().find(|it| it.device.as_raw() == self.as_raw()).cloned();
            let stream = found.unwrap_or_else(|| new().0);
            all.retain(|it| !Arc::ptr_eq(it, &stream));
            known.replace(all.iter().chain([&stream]).map(Arc::downgrade).collect());
            Stream(stream)
        };
        KNOWN.try_with(find_or_add).unwrap_or_else(|_| new())
    }

    /// From the most urgent to the least, such as `-5..=0`. A plain stream has 0.
    #[track_caller]
    pub fn stream_priorities(&self) -> Result<RangeInclusive<i32>> {
        let _current = self.context.enter()?;
        let (mut least, mut most) = (0, 0);
        // SAFETY: both outlive the call.
        unsafe { call!(cuCtxGetStreamPriorityRange(&mut least, &mut most)) }?;
        Ok(most..=least)
    }
}

impl Stream {
    fn new(device: &Device, raw: RawStream, is_exposed: bool) -> Self {
        let timeline = Timeline::new(raw, is_exposed);
        let allocator = Allocator::new(&device.stores.heap, timeline.clone());
        Self(Arc::new(Queue { timeline, allocator, device: device.clone() }))
    }

    /// Takes over a stream, and destroys it after its last use.
    ///
    /// # Safety
    /// As for [`borrow_raw`](Self::borrow_raw), and nothing else may destroy it.
    pub unsafe fn from_raw(device: &Device, stream: CUstream) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        Ok(unsafe { Self::adopt(device, stream, true) })
    }

    /// Uses a stream that stays somebody else's. It may be the null stream or the
    /// [per-thread](Device::per_thread_stream) one.
    ///
    /// # Safety
    /// It must be a stream of `device`'s context, and stay valid until this value, its clones and
    /// its buffers are dropped. Other code may capture it, but must not begin to during a call or a drop
    /// of one of those, or of memory that the stream has used. Another `Stream` with the same handle is
    /// other code.
    pub unsafe fn borrow_raw(device: &Device, stream: CUstream) -> Result<Self> {
        if stream == CU_STREAM_PER_THREAD {
            return Ok(device.per_thread_stream());
        }
        // SAFETY: the caller vouches for it.
        Ok(unsafe { Self::adopt(device, stream, false) })
    }

    /// # Safety
    /// As for [`from_raw`](Self::from_raw) if it is `owned`, else [`borrow_raw`](Self::borrow_raw).
    unsafe fn adopt(device: &Device, stream: CUstream, owned: bool) -> Self {
        // SAFETY: the caller vouches for it.
        Self::new(device, unsafe { RawStream::adopt(&device.context, stream, owned) }, true)
    }

    /// The handle. Raw code may capture it, under the rule of [`borrow_raw`](Self::borrow_raw). From now
    /// on each allocation, copy and free asks the driver whether it has: [`lend`](Self::lend) spares that.
    pub fn as_raw(&self) -> CUstream {
        self.0.timeline.expose();
        self.raw().handle
    }

    /// Gives the stream away, also on behalf of clones. Destroy it only after they and its buffers are
    /// dropped. The context must be kept alive apart from it.
    pub fn into_raw(self) -> CUstream {
        self.raw().disown();
        self.as_raw()
    }

    /// Makes a [per-thread stream](Device::per_thread_stream) nearly as fast as an ordinary one, for a program
    /// whose buffers seldom change threads. It has no effect on any other stream.
    ///
    /// From now on the stream records no event after each piece of work. All work stays in order, but when
    /// another thread needs work that has not been waited for, that thread waits for the whole context. The stream
    /// then records events again, until no other thread has needed one for 256 pieces of work. Blocks that the
    /// stream keeps for reuse, at most 64 MiB, go back to the system only after its next wait.
    pub fn record_on_demand(&self) {
        if self.raw().is_per_thread() {
            self.0.timeline.threads.make_lazy();
        }
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits for all the work queued so far. A kernel's fault shows here.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.raw().context.enter()?;
        self.wait_after(self.admit(Work::Immediate, "synchronize", [])?)?;
        self.device().stores.heap.tidy().here()
    }

    /// Ends a piece of work and waits for it, while other threads go on queueing theirs. The stream must be
    /// entered to copy.
    #[track_caller]
    fn wait_after<'u>(&self, mut admitted: Admitted<'_, 'u, impl Uses<'u>>) -> Result<()> {
        let timeline = &self.0.timeline;
        admitted.turn.waiters += 1;
        let mark = admitted.end_with_mark();
        let waited = self.raw().synchronize();
        timeline.take_turn().here()?.waiters -= 1;
        waited.map(|()| timeline.note_reached(mark))
    }

    /// Admits a copy that the host waits for under the turn. So that it holds up nobody for long, the wait
    /// for the earlier work comes first. The stream must be entered to copy.
    #[inline]
    #[track_caller]
    pub(crate) fn admit_blocking<'u>(
        &self,
        action: &str,
        usage: Use<'u>,
    ) -> Result<Admitted<'_, 'u, [Use<'u>; 1]>> {
        let admitted = self.admit(Work::Immediate, action, [usage])?;
        if !self.raw().is_busy() {
            return Ok(admitted);
        }
        self.wait_after(admitted)?;
        self.admit(Work::Immediate, action, [usage])
    }

    #[inline]
    pub(crate) fn raw(&self) -> &RawStream {
        &self.0.timeline.raw
    }

    /// See [`work::admit`].
    #[inline(always)]
    #[track_caller]
    pub(crate) fn admit<'u, U: Uses<'u>>(
        &self,
        work: Work,
        action: &str,
        uses: U,
    ) -> Result<Admitted<'_, 'u, U>> {
        work::admit(&self.0.timeline, work, action, uses).here()
    }

    /// Refuses memory of another context. `what` names it.
    #[inline]
    #[track_caller]
    pub(crate) fn expect_ours(&self, usage: Use<'_>, what: impl fmt::Display) -> Result<()> {
        if !self.can_use(usage) {
            refuse!(
                WrongOwner,
                "{what} is memory of another device or context: use copy_across, or call share_with \
                 on that device and pass the address"
            );
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn can_use(&self, usage: Use<'_>) -> bool {
        usage.block.is_none_or(|block| block.context == self.device().as_raw().addr())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.allocator.close();
    }
}

/// Clones are equal.
impl PartialEq for Stream {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("raw", &self.raw().handle)
            .field("device", self.device())
            .finish()
    }
}
