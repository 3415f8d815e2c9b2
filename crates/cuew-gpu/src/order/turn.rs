//! One thread's right to queue work on a stream.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::point::Point;
use super::timeline::{Cover, Submissions, Timeline};
use crate::error::Result;
use crate::macros::refuse;
use crate::sync::QuickGuard;

/// How many other streams a stream remembers having waited for. To forget one costs a needless wait.
const MAX_AWAITED: usize = 16;

thread_local!(static HAS_TURN: Cell<bool> = const { Cell::new(false) });

/// While it lives, no other thread queues work on the stream, takes a block from it, or begins to capture
/// it.
pub(crate) struct Turn<'a> {
    pub timeline: &'a Arc<Timeline>,
    submissions: QuickGuard<'a, Submissions>,
}

impl Timeline {
    #[inline]
    pub fn take_turn(self: &Arc<Self>) -> Result<Turn<'_>> {
        if HAS_TURN.replace(true) {
            refuse!(
                InUse,
                "cannot queue other work inside the closure of submit or lend_with: do it before or \
                 after"
            );
        }
        Ok(Turn { timeline: self, submissions: self.turn.lock() })
    }

    /// For the end of a capture, which cannot be refused. `None` if the thread has a turn already: it then
    /// ends the capture from inside a closure, and waits for no other thread.
    pub fn wait_for_turn(self: &Arc<Self>) -> Option<Turn<'_>> {
        self.take_turn().ok()
    }
}

impl Turn<'_> {
    /// Call it before the turn's work.
    pub fn begin_work(&self) -> Result<()> {
        let is_needed = self.timeline.has_moved() && !self.timeline.is_captured();
        if is_needed { self.timeline.arrive_on_this_thread() } else { Ok(()) }
    }

    /// Call it after the turn's work, whose epoch it gives.
    #[inline]
    pub fn end_work(&self) -> u64 {
        self.timeline.note_work()
    }

    /// Puts the stream's later work after a point of any stream. The stream must not be in a capture of
    /// ours. Where no event can do that, the host waits.
    pub fn wait_for(&mut self, point: &Point) -> Result<()> {
        let other = &point.timeline;
        let has_waited = |&(id, mark): &(usize, u64)| id == other.id && mark > point.epoch;
        if other.id == self.timeline.id
            || point.is_known_reached()
            || self.awaited.iter().any(has_waited)
        {
            return Ok(());
        }
        match other.cover(point.epoch, true)? {
            Cover::Reached => Ok(()),
            Cover::By(mark) if !self.timeline.is_captured_by_others()? => {
                mark.event.hold_up(&self.timeline.raw)?;
                self.note_awaited(other.id, mark.number);
                Ok(())
            }
            _ => point.wait(),
        }
    }

    /// Notes that the stream now waits for this mark of the stream with this id.
    pub fn note_awaited(&mut self, id: usize, mark: u64) {
        match self.awaited.iter_mut().find(|(its, _)| *its == id) {
            Some((_, last)) => *last = mark.max(*last),
            None => {
                self.awaited.truncate(MAX_AWAITED - 1);
                self.awaited.push_front((id, mark));
            }
        }
    }

    /// Has `begin` put the stream into a capture.
    pub fn enter_capture(&self, begin: impl FnOnce() -> Result<()>) -> Result<()> {
        self.timeline.enter_capture(begin)
    }
}

impl Deref for Turn<'_> {
    type Target = Submissions;

    fn deref(&self) -> &Submissions {
        &self.submissions
    }
}

impl DerefMut for Turn<'_> {
    fn deref_mut(&mut self) -> &mut Submissions {
        &mut self.submissions
    }
}

impl Drop for Turn<'_> {
    #[inline]
    fn drop(&mut self) {
        HAS_TURN.with(|it| it.set(false));
    }
}
