//! Keeps one thread from beginning or ending a capture while another is queueing work.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread;

/// A readers-writer lock with a fast lane for one brief reader. The lane takes one atomic
/// read-modify-write where the lock takes two, which shows in the cost of an allocation.
#[derive(Debug, Default)]
pub(crate) struct Gate {
    lane_is_taken: AtomicBool,
    lock: RwLock<()>,
}

/// Keeps the gate from closing.
#[expect(dead_code, reason = "the guards are held for their drops")]
pub(crate) enum Pass<'a> {
    Lane(Lane<'a>),
    Shared(RwLockReadGuard<'a, ()>),
    Alone(Closed<'a>),
}

/// Keeps everybody else out.
pub(crate) struct Closed<'a> {
    _lane: Lane<'a>,
    _lock: RwLockWriteGuard<'a, ()>,
}

pub(crate) struct Lane<'a>(&'a AtomicBool);

impl Gate {
    /// `brief` means that the holder seldom waits for the GPU, since `close` spins on the lane.
    #[inline]
    pub fn pass(&self, brief: bool) -> Pass<'_> {
        match brief.then(|| self.take_lane()).flatten() {
            Some(lane) => Pass::Lane(lane),
            None => Pass::Shared(self.lock.read().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    pub fn close(&self) -> Closed<'_> {
        let lock = self.lock.write().unwrap_or_else(PoisonError::into_inner);
        loop {
            match self.take_lane() {
                Some(lane) => return Closed { _lane: lane, _lock: lock },
                None => thread::yield_now(),
            }
        }
    }

    #[inline]
    pub fn take_lane(&self) -> Option<Lane<'_>> {
        let taken = self.lane_is_taken.compare_exchange(false, true, Acquire, Relaxed);
        taken.ok().map(|_| Lane(&self.lane_is_taken))
    }
}

impl Drop for Lane<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.store(false, Release);
    }
}
