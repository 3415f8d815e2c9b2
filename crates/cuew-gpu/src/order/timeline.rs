//! A stream's past, as numbered events.
//!
//! A **mark** is an event that we record on a stream, and marks count from 1. The stream's **epoch** is
//! the number of its last mark. Work that reads the epoch `n` after it is queued comes before mark
//! `n + 1`. So noting where work stands costs one load, and the event is recorded only when somebody
//! has to wait for that work.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

use cuew::CU_EVENT_DISABLE_TIMING;

use super::threads::{Threads, finish_on_this_thread};
use crate::error::Result;
use crate::raw::marker::Marker;
use crate::raw::stream::RawStream;
use crate::sync::QuickLock;

/// How many marks a stream keeps. A later mark can stand in for any that is dropped.
const MAX_MARKS: usize = 32;

/// Other code has the handle and may capture the stream at any time, so only the program's own calls
/// may touch the stream, and they must ask the driver first.
const EXPOSED: u8 = 1;
/// It is in a capture of ours. This is set under both of its locks, and cleared under that of the marks.
const CAPTURED: u8 = 2;

/// It outlives its stream, for as long as memory remembers work of that stream.
pub(crate) struct Timeline {
    pub raw: RawStream,
    /// Never 0, and unlike the handle, no later stream has it.
    pub id: usize,
    flags: AtomicU8,
    /// `Relaxed` is enough: the driver's own lock orders a mark and the work around it.
    epoch: AtomicU64,
    /// The last mark that the host has seen reached.
    reached: AtomicU64,
    /// The first mark that follows the last work, or will.
    after_work: AtomicU64,
    pub threads: Threads,
    marks: QuickLock<Marks>,
    pub(super) turn: QuickLock<Submissions>,
}

/// What a stream's turn guards.
#[derive(Default)]
pub(crate) struct Submissions {
    /// The last mark of some other streams, by their ids, that this one has waited for.
    pub(super) awaited: VecDeque<(usize, u64)>,
    /// The closures that have the handle, and the threads that wait for the stream. Neither holds the
    /// turn, and no capture may begin under either.
    pub loans: usize,
    pub waiters: usize,
}

#[derive(Clone)]
pub(super) struct Mark {
    pub number: u64,
    pub event: Arc<Marker>,
}

#[derive(Default)]
struct Marks {
    /// Those not yet seen reached, oldest first.
    pending: VecDeque<Mark>,
    life: Life,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Life {
    #[default]
    Open,
    /// The handle is gone, and the last mark follows all the work.
    Closed,
    /// The handle is gone, and no mark could be recorded at the end.
    Lost,
}

/// How to wait for some work.
pub(super) enum Cover {
    Reached,
    By(Mark),
    /// No mark follows it, and none can be recorded.
    Unknown,
}

impl Timeline {
    pub fn new(raw: RawStream, is_exposed: bool) -> Arc<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        Arc::new(Self {
            raw,
            id: COUNT.fetch_add(1, Relaxed),
            flags: if is_exposed { EXPOSED } else { 0 }.into(),
            epoch: 0.into(),
            reached: 0.into(),
            after_work: 0.into(),
            threads: Threads::default(),
            marks: QuickLock::default(),
            turn: QuickLock::default(),
        })
    }

    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    /// Numbers an event that the caller records next, or a wait that the caller makes next.
    pub fn next_mark(&self) -> u64 {
        self.epoch.fetch_add(1, Relaxed) + 1
    }

    pub fn note_reached(&self, mark: u64) {
        self.reached.fetch_max(mark, Release);
    }

    #[inline]
    pub(super) fn has_passed(&self, epoch: u64) -> bool {
        self.reached.load(Acquire) > epoch
    }

    /// Whether it is neither exposed nor captured.
    #[inline]
    pub fn is_private(&self) -> bool {
        self.flags.load(Acquire) == 0
    }

    #[inline]
    pub fn is_exposed(&self) -> bool {
        self.flags.load(Relaxed) & EXPOSED != 0
    }

    #[inline]
    pub fn is_captured(&self) -> bool {
        self.flags.load(Acquire) & CAPTURED != 0
    }

    #[inline]
    pub fn is_captured_by_others(&self) -> Result<bool> {
        Ok(self.flags.load(Relaxed) == EXPOSED && self.raw.is_capturing()?)
    }

    pub fn is_captured_by_anyone(&self) -> Result<bool> {
        Ok(self.is_captured() || self.is_captured_by_others()?)
    }

    pub fn is_closed(&self) -> bool {
        self.marks.lock().life != Life::Open
    }

    /// Call it before other code gets the handle.
    pub fn expose(&self) {
        if !self.is_exposed() {
            let mut marks = self.marks.lock();
            // Without a mark, the work so far is waited for in a slower way.
            if self.is_private() {
                let _ = self.record(&mut marks);
            }
            self.flags.fetch_or(EXPOSED, Relaxed);
        }
    }

    /// Marks the work so far, since no event could be recorded after it later, and has `begin` put the
    /// stream into a capture. The caller must have the turn.
    pub(super) fn enter_capture(&self, begin: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut marks = self.marks.lock();
        self.record(&mut marks)?;
        begin()?;
        self.flags.fetch_or(CAPTURED, Relaxed);
        Ok(())
    }

    /// Call it once the driver has ended the capture.
    pub fn leave_capture(&self) {
        let marks = self.marks.lock();
        // A capture that failed to end is no longer ours to know about.
        let is_stuck = marks.life == Life::Open && self.raw.is_capturing().unwrap_or(false);
        self.flags.fetch_or(if is_stuck { EXPOSED } else { 0 }, Relaxed);
        self.flags.fetch_and(!CAPTURED, Release);
    }

    /// Makes calls with the handle, unless that is gone.
    pub fn while_open<T>(&self, calls: impl FnOnce(&RawStream) -> T) -> Option<T> {
        let marks = self.marks.lock();
        (marks.life == Life::Open).then(|| calls(&self.raw))
    }

    /// Makes calls that use no block, and so need no turn, with the context entered relaxed. `None` if
    /// the stream is captured.
    pub fn outside_capture<T>(
        &self,
        calls: impl FnOnce(&RawStream) -> Result<T>,
    ) -> Result<Option<T>> {
        let _state = self.raw.context.enter_relaxed()?;
        let mut marks = self.marks.lock();
        if self.is_captured_by_anyone()? {
            return Ok(None);
        }
        self.follow_last_thread(&marks)?;
        let value = calls(&self.raw)?;
        if self.is_exposed() {
            let _ = self.record(&mut marks);
        }
        Ok(Some(value))
    }

    /// Whether work of ours on it may not have ended. It is safe on any thread at any time.
    pub fn is_busy(&self) -> bool {
        let mut marks = self.marks.lock();
        if self.is_private() && marks.life == Life::Open {
            return self.raw.context.enter().is_ok_and(|_current| self.raw.is_busy());
        }
        self.poll_marks(&mut marks);
        let is_unmarked = self.after_work.load(Relaxed) > self.reached.load(Relaxed);
        !marks.pending.is_empty() || (is_unmarked && marks.life == Life::Open)
    }

    /// Marks the end of its work, and destroys the stream if that is ours.
    pub fn close(&self) {
        let is_covered = !matches!(self.cover(self.epoch(), true), Ok(Cover::Unknown) | Err(_));
        self.marks.lock().life = if is_covered { Life::Closed } else { Life::Lost };
        // The thread's end cannot wait for it, since the context may be gone by then.
        if self.raw.is_per_thread() {
            finish_on_this_thread(&self.raw.context);
        }
        self.raw.close();
    }

    /// The first mark after work of this epoch, recorded now if need be. Only a call of the program
    /// that involves this stream `may_touch` it while it is exposed.
    pub(super) fn cover(&self, epoch: u64, may_touch: bool) -> Result<Cover> {
        let mut marks = self.marks.lock();
        if self.has_passed(epoch) {
            return Ok(Cover::Reached);
        }
        if may_touch && self.has_moved() {
            self.threads.note_demand();
        }
        if let Some(mark) = marks.pending.iter().rev().take_while(|it| it.number > epoch).last() {
            return Ok(Cover::By(mark.clone()));
        }
        Ok(match marks.life {
            Life::Lost => Cover::Unknown,
            Life::Open if self.is_out_of_reach(&marks) => Cover::Unknown,
            Life::Open if !self.is_captured() => {
                match self.is_exposed() && (!may_touch || self.raw.is_capturing()?) {
                    true => Cover::Unknown,
                    false => Cover::By(self.record(&mut marks)?),
                }
            }
            // No work has run since the last mark.
            _ => marks.pending.back().cloned().map_or(Cover::Reached, Cover::By),
        })
    }

    /// Forgets the marks that have been reached.
    pub(super) fn poll(&self) {
        self.poll_marks(&mut self.marks.lock());
    }

    fn poll_marks(&self, marks: &mut Marks) {
        // Only a synchronization, and no query, lets a pool give up what the stream has freed.
        let is_reached = |it: &Marker| match it.is_done() {
            Ok(is_done) => is_done && it.finish(),
            Err(error) => error.is_context_lost(),
        };
        while let Some(oldest) = marks.pending.front()
            && (self.has_passed(oldest.number - 1) || is_reached(&oldest.event))
        {
            self.note_reached(oldest.number);
            marks.pending.pop_front();
        }
    }

    /// The stream must not be captured.
    fn record(&self, marks: &mut Marks) -> Result<Mark> {
        self.follow_last_thread(marks)?;
        let _current = self.raw.enter_to_copy()?;
        // The oldest stays, so that `reached` moves on however fast new marks come. An event that has been
        // recorded before is much cheaper to record than a new one.
        let dropped = (marks.pending.len() == MAX_MARKS).then(|| marks.pending.remove(1)).flatten();
        let event = match dropped.filter(|it| Arc::strong_count(&it.event) == 1) {
            Some(dropped) => dropped.event,
            None => Marker::new(&self.raw.context, CU_EVENT_DISABLE_TIMING)?.into(),
        };
        let mark = Mark { number: self.next_mark(), event };
        mark.event.record(&self.raw)?;
        if self.raw.is_per_thread() {
            self.threads.arrive(&self.raw.context);
        }
        marks.pending.push_back(mark.clone());
        Ok(mark)
    }

    /// Whether it is the per-thread stream, and its latest work or mark is on another thread.
    #[inline]
    pub fn has_moved(&self) -> bool {
        self.raw.is_per_thread() && !self.threads.is_here()
    }

    /// Whether another thread has work that no mark follows. This thread cannot record one there.
    fn is_out_of_reach(&self, marks: &Marks) -> bool {
        let last = marks.pending.back().map_or(0, |it| it.number).max(self.reached.load(Acquire));
        self.threads.is_lazy() && self.has_moved() && self.after_work.load(Relaxed) > last
    }

    /// The per-thread handle names another stream on each thread. They act as one queue because a thread
    /// first waits for the last mark of another, or else for the whole context.
    fn follow_last_thread(&self, marks: &Marks) -> Result<()> {
        if !self.has_moved() {
            return Ok(());
        }
        if self.is_out_of_reach(marks) {
            self.threads.note_demand();
            self.drain()?;
        } else if let Some(last) = marks.pending.back() {
            match self.raw.is_capturing()? {
                true => last.event.synchronize(),
                false => last.event.hold_up(&self.raw),
            }?;
        }
        Ok(())
    }

    /// Has the host wait for the work so far, with no event.
    pub(super) fn drain(&self) -> Result<()> {
        let mark = self.next_mark();
        self.raw.context.drain().map(|()| self.note_reached(mark))
    }

    /// Gives the epoch of the work that the turn's holder has just queued.
    #[inline]
    pub(super) fn note_work(&self) -> u64 {
        if self.raw.is_per_thread() { self.leave_this_thread() } else { self.note_unmarked_work() }
    }

    #[inline]
    fn note_unmarked_work(&self) -> u64 {
        self.note_work_at(self.epoch())
    }

    #[inline]
    fn note_work_at(&self, epoch: u64) -> u64 {
        self.after_work.store(epoch + 1, Relaxed);
        epoch
    }

    pub(super) fn arrive_on_this_thread(&self) -> Result<()> {
        self.follow_last_thread(&self.marks.lock())
    }

    /// Marks the work of the per-thread stream while its thread is still here, and gives its epoch.
    fn leave_this_thread(&self) -> u64 {
        let mut marks = self.marks.lock();
        if !self.threads.takes_mark() {
            self.threads.arrive(&self.raw.context);
            return self.note_unmarked_work();
        }
        if !self.is_captured() && !self.raw.is_capturing().unwrap_or(false) {
            match self.record(&mut marks) {
                Ok(mark) => return self.note_work_at(mark.number - 1),
                Err(_) => self.raw.context.release(|| self.raw.finish()),
            }
        }
        self.note_unmarked_work()
    }
}
