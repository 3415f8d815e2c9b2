//! A stream's rules for work and for frees while it is captured.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, ThreadId};
use std::{fmt, mem};

use super::gate::{Closed, Gate, Lane, Pass};
use crate::device::Device;
use crate::error::{Result, refuse};
use crate::raw::allocation::Allocation;
use crate::raw::context::RelaxedCapture;
use crate::raw::outbox::Outbox;
use crate::raw::scratch::Scratch;
use crate::raw::stream::RawStream;
use crate::sync::lock;

pub(crate) struct Queue {
    pub raw: RawStream,
    pub device: Device,
    pub outbox: Mutex<Outbox>,
    /// Passed by work from its check to its end, and closed while a capture begins or ends.
    gate: Gate,
    /// [`EXPOSED`] and [`SEATED`]. With neither, no capture can be on, and nothing need be asked.
    watch: AtomicU8,
    seat: Mutex<Option<Seat>>,
    /// How many closures have the handle now.
    loans: AtomicUsize,
    /// Whether two of its buffers may be one memory, with a thread at work on each.
    has_globals: AtomicBool,
    /// Dropped during a capture, and to be freed after it.
    parked: Mutex<Vec<Allocation>>,
}

/// Other code has the handle, or has drawn the stream into a capture: only the driver knows more.
const EXPOSED: u8 = 1;
/// It has a [`Seat`].
const SEATED: u8 = 2;

/// A stream's part in a capture of ours.
#[derive(Clone)]
pub(super) struct Seat {
    pub capture: Arc<Capture>,
    /// The one whose work is recorded. `None` while the capture ends.
    pub thread: Option<ThreadId>,
}

/// A capture that we began.
pub(crate) struct Capture {
    /// The address of the first stream's.
    pub(super) context: usize,
    /// The first stream and those that joined. Empty once it has ended.
    pub(super) members: Mutex<Vec<Member>>,
    pub scratch: Mutex<Scratch>,
}

pub(super) struct Member {
    pub queue: Weak<Queue>,
    /// So that it can free what it has parked. A borrowed stream may end with its last user.
    _kept: Option<Arc<Queue>>,
}

impl Member {
    pub fn new(queue: &Arc<Queue>) -> Self {
        Self { queue: Arc::downgrade(queue), _kept: queue.raw.is_owned().then(|| queue.clone()) }
    }
}

/// Which captures a piece of work may go into.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Work {
    /// None: the host waits for it, or counts on its running once.
    Immediate,
    /// Ours, by the thread that records. Other code could replay safe work after its memory is gone.
    Recordable,
    /// Other code's too.
    Launch,
}

/// Keeps captures from beginning or ending. Its holder must drop no buffer of this stream.
pub(crate) struct Admitted<'a> {
    _pass: Pass<'a>,
    /// The capture of ours that the work goes into.
    pub capture: Option<Arc<Capture>>,
}

/// Keeps captures from beginning, but leaves the stream open to all else.
pub(crate) struct Loan<'a>(&'a AtomicUsize);

impl Queue {
    pub fn new(device: &Device, raw: RawStream) -> Self {
        Self {
            raw,
            device: device.clone(),
            outbox: Mutex::default(),
            gate: Gate::default(),
            watch: 0.into(),
            seat: Mutex::default(),
            loans: 0.into(),
            has_globals: false.into(),
            parked: Mutex::default(),
        }
    }

    pub fn expose(&self) {
        if !self.is_exposed() {
            self.watch.fetch_or(EXPOSED, Relaxed);
        }
    }

    pub fn expect_globals(&self) {
        self.has_globals.store(true, Relaxed);
    }

    fn is_exposed(&self) -> bool {
        self.watch.load(Relaxed) & EXPOSED != 0
    }

    /// Whether other code captures it. It must have no seat.
    #[track_caller]
    pub fn is_captured_by_others(&self) -> Result<bool> {
        Ok(self.is_exposed() && self.raw.is_capturing()?)
    }

    /// `action` completes "cannot".
    #[inline]
    #[track_caller]
    pub fn admit(&self, work: Work, action: &str) -> Result<Admitted<'_>> {
        let pass = self.gate.pass(work != Work::Immediate);
        let capture =
            if self.is_unwatched_for(work) { None } else { self.capture_for(work, action)? };
        Ok(Admitted { _pass: pass, capture })
    }

    #[inline]
    fn is_unwatched_for(&self, work: Work) -> bool {
        let harmless = if work == Work::Launch { EXPOSED } else { 0 };
        self.watch.load(Relaxed) & !harmless == 0
    }

    /// The gate must be passed or closed.
    #[track_caller]
    pub(super) fn capture_for(&self, work: Work, action: &str) -> Result<Option<Arc<Capture>>> {
        match self.seat() {
            None if work == Work::Launch || !self.is_captured_by_others()? => Ok(None),
            Some(seat) if seat.thread != Some(thread::current().id()) => refuse!(
                Capturing,
                "cannot {action} while the stream is captured by another thread: give each thread \
                 a stream of its own"
            ),
            Some(seat) if work != Work::Immediate => Ok(Some(seat.capture)),
            None if work == Work::Recordable => refuse!(
                Capturing,
                "cannot {action} while the stream is captured by other code: do it before or after"
            ),
            _ => refuse!(
                Capturing,
                "cannot {action} while the stream is captured: do it before or after"
            ),
        }
    }

    /// Admits work on two streams, which must be two. Their order is fixed, or two threads could
    /// each wait behind a capture that waits for the other.
    #[track_caller]
    pub fn admit_both<'a>(
        pair: [&'a Self; 2],
        work: Work,
        action: &str,
    ) -> Result<[Admitted<'a>; 2]> {
        let [a, b] = pair;
        let [first, second] = if std::ptr::from_ref(a) < b { [a, b] } else { [b, a] };
        Ok([first.admit_steps(work, action)?, second.admit_steps(work, action)?])
    }

    /// For work of several steps, between which no other work on the same memory may come.
    #[track_caller]
    fn admit_steps(&self, work: Work, action: &str) -> Result<Admitted<'_>> {
        if !self.has_globals.load(Relaxed) {
            return self.admit(work, action);
        }
        let alone = Pass::Alone(self.close());
        Ok(Admitted { capture: self.capture_for(work, action)?, _pass: alone })
    }

    #[track_caller]
    pub fn lend(&self) -> Result<Loan<'_>> {
        let _admitted = self.admit(Work::Launch, "lend it")?;
        self.loans.fetch_add(1, Relaxed);
        Ok(Loan(&self.loans))
    }

    pub(super) fn close(&self) -> Closed<'_> {
        self.gate.close()
    }

    pub(super) fn is_lent(&self) -> bool {
        self.loans.load(Acquire) > 0
    }

    fn seat(&self) -> Option<Seat> {
        if self.watch.load(Relaxed) & SEATED == 0 { None } else { lock(&self.seat).clone() }
    }

    pub(super) fn set_seat(&self, _: &Closed<'_>, seat: Option<Seat>) {
        match seat {
            Some(_) => self.watch.fetch_or(SEATED, Relaxed),
            None => self.watch.fetch_and(!SEATED, Relaxed),
        };
        *lock(&self.seat) = seat;
    }

    /// The short way of most work: no context to enter, and no capture to ask about.
    #[inline]
    pub fn take_short_way(&self, work: Work) -> Option<Lane<'_>> {
        // Only the second look is sure, but the first spares the other ways the cost of the lane.
        let is_unwatched = || self.is_unwatched_for(work);
        if self.raw.needs_context || !is_unwatched() {
            return None;
        }
        self.gate.take_lane().filter(|_| is_unwatched())
    }

    /// Frees memory after the work queued so far, or after the capture if there is one.
    #[inline]
    pub fn release(&self, allocation: Allocation) {
        match allocation {
            Allocation::Pooled(address) => match self.take_short_way(Work::Recordable) {
                Some(_lane) => Allocation::Pooled(address).free(&self.raw),
                None => self.release_with_care(Allocation::Pooled(address)),
            },
            other => self.release_with_care(other),
        }
    }

    fn release_with_care(&self, allocation: Allocation) {
        let _current = self.raw.enter_to_queue();
        let _pass = self.gate.pass(matches!(allocation, Allocation::Pooled(_)));
        if let Some(Seat { capture, .. }) = self.seat() {
            let older = lock(&capture.scratch).take_back(&self.raw, allocation);
            return lock(&self.parked).extend(older);
        }
        if self.is_captured_by_others().unwrap_or_else(|error| !error.is_context_lost()) {
            return lock(&self.parked).push(allocation);
        }
        // A stream that other code knows is likely to have that code's captures beside it.
        let _relaxed = self.is_exposed().then(RelaxedCapture::begin);
        let Allocation::Host(bytes) = allocation else { return allocation.free(&self.raw) };
        // That spares a wait.
        if let Some(bytes) = lock(&self.outbox).retire(&self.raw, bytes) {
            Allocation::Host(bytes).free(&self.raw);
        }
    }

    /// The context must be current, and the stream not captured.
    pub fn free_parked(&self) {
        let parked = mem::take(&mut *lock(&self.parked));
        for allocation in parked {
            let _relaxed = RelaxedCapture::begin();
            allocation.free(&self.raw);
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let outbox = mem::take(&mut *lock(&self.outbox));
        if outbox.is_empty() && lock(&self.parked).is_empty() {
            return;
        }
        self.raw.context.release(|| {
            // Only a borrowed stream can be captured now, which forbids both to wait and to free.
            if self.is_captured_by_others().unwrap_or(false) {
                return mem::forget((outbox, mem::take(&mut *lock(&self.parked))));
            }
            self.free_parked();
            if !outbox.is_empty() && !self.raw.finish() {
                mem::forget(outbox);
            }
        });
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (handle, device) = (&self.raw.handle, &self.device);
        f.debug_struct("Queue").field("raw", handle).field("device", device).finish_non_exhaustive()
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").finish_non_exhaustive()
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Release);
    }
}
