//! A place in a stream's work, and the host's ways to learn that the stream has passed it.

use std::sync::Arc;

use super::timeline::{Cover, Timeline};
use crate::error::Result;

/// The end of the work that a stream had queued at some moment.
#[derive(Clone)]
pub(crate) struct Point {
    pub timeline: Arc<Timeline>,
    pub epoch: u64,
}

/// From the best to the worst, so that `max` joins those of several points.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    Reached,
    /// Only a wait for the whole context can tell.
    Unknown,
    Pending,
}

impl Timeline {
    #[inline]
    pub fn now(self: &Arc<Self>) -> Point {
        Point { timeline: self.clone(), epoch: self.epoch() }
    }
}

impl Point {
    /// It asks nothing of the driver.
    #[inline]
    pub fn is_known_reached(&self) -> bool {
        self.timeline.has_passed(self.epoch)
    }

    /// Has a mark follow it closely, if the stream allows one. On an exposed stream only a call of the
    /// program can do that, so this must come before the point is left to [`progress`](Self::progress).
    pub fn mark(&self) {
        let _ = self.timeline.cover(self.epoch, true);
    }

    /// It does not wait, and is safe on any thread at any time.
    pub fn progress(&self) -> Progress {
        if self.is_known_reached() {
            return Progress::Reached;
        }
        match self.timeline.cover(self.epoch, false) {
            Ok(Cover::Reached) => Progress::Reached,
            Ok(Cover::By(mark)) => {
                self.timeline.poll();
                let is_reached = self.timeline.has_passed(mark.number - 1);
                if is_reached { Progress::Reached } else { Progress::Pending }
            }
            Err(error) if error.is_context_lost() => Progress::Reached,
            Ok(Cover::Unknown) | Err(_) => Progress::Unknown,
        }
    }

    /// Has the host wait for it. It is safe on any thread at any time.
    pub fn wait(&self) -> Result<()> {
        let Self { timeline, epoch } = self;
        match timeline.cover(*epoch, false)? {
            Cover::Reached => {}
            Cover::By(mark) => {
                mark.event.synchronize().map(|()| timeline.note_reached(mark.number))?
            }
            Cover::Unknown => timeline.drain()?,
        }
        Ok(())
    }

    /// Puts a stream's later work after it, without that stream's turn. Where no event can do that,
    /// the host waits.
    pub fn precede(&self, later: &Timeline) {
        let is_ordered = later.id == self.timeline.id
            || match self.timeline.cover(self.epoch, true) {
                Ok(Cover::By(mark)) => {
                    matches!(later.outside_capture(|raw| mark.event.hold_up(raw)), Ok(Some(())))
                }
                _ => false,
            };
        let _ = is_ordered || self.finish();
    }

    /// Waits, and tells whether the work before it is known to have stopped.
    #[must_use]
    pub fn finish(&self) -> bool {
        self.wait().or_else(|_| self.wait()).err().is_none_or(|error| error.is_context_lost())
    }
}
