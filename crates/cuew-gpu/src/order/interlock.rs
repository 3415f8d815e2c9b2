//! Keeps a context's captures apart from calls that synchronize the whole context.
//!
//! Such a call fails while any stream of the context is captured, and it invalidates that capture. Any number
//! of captures may run at once, or any number of such calls, but not both.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use crate::error::Result;
use crate::macros::refuse;
use crate::sync::lock;

/// How long a call waits for other threads' captures. One of them may be waiting for the caller.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub(crate) struct Interlock {
    holders: Mutex<Holders>,
    released: Condvar,
}

/// The thread of each capture, and of each synchronizing call.
#[derive(Debug, Default)]
struct Holders {
    captures: Vec<ThreadId>,
    calls: Vec<ThreadId>,
}

/// One side's hold, which lasts until this is dropped.
#[derive(Debug)]
pub(crate) struct Hold {
    interlock: Arc<Interlock>,
    side: fn(&mut Holders) -> &mut Vec<ThreadId>,
    thread: ThreadId,
}

impl Interlock {
    /// Waits for the synchronizing calls that are under way.
    pub fn for_capture(self: &Arc<Self>) -> Result<Hold> {
        let holders = lock(&self.holders);
        if holders.calls.contains(&thread::current().id()) {
            refuse!(Capturing, "cannot capture a stream inside `outside_captures`");
        }
        let waited = self.released.wait_while(holders, |it| !it.calls.is_empty());
        Ok(self.hold(waited.unwrap_or_else(PoisonError::into_inner), |it| &mut it.captures))
    }

    /// Waits for other threads' captures. `action` completes "cannot".
    pub fn for_call(self: &Arc<Self>, action: &str) -> Result<Hold> {
        let holders = lock(&self.holders);
        if holders.captures.contains(&thread::current().id()) {
            refuse!(
                Capturing,
                "cannot {action} during a capture, as that synchronizes the GPU: do it before"
            );
        }
        let waited =
            self.released.wait_timeout_while(holders, PATIENCE, |it| !it.captures.is_empty());
        let (holders, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if !holders.captures.is_empty() {
            refuse!(
                Capturing,
                "cannot {action}, as that synchronizes the GPU, and another thread's capture has not ended in \
                 {PATIENCE:?}: do it before that capture"
            );
        }
        Ok(self.hold(holders, |it| &mut it.calls))
    }

    /// The same with no wait: `None` if there is a capture.
    pub fn try_for_call(self: &Arc<Self>) -> Option<Hold> {
        let holders = lock(&self.holders);
        holders.captures.is_empty().then(|| self.hold(holders, |it| &mut it.calls))
    }

    fn hold(
        self: &Arc<Self>,
        mut holders: MutexGuard<'_, Holders>,
        side: fn(&mut Holders) -> &mut Vec<ThreadId>,
    ) -> Hold {
        let thread = thread::current().id();
        side(&mut holders).push(thread);
        Hold { interlock: self.clone(), side, thread }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holders = lock(&self.interlock.holders);
        let threads = (self.side)(&mut holders);
        if let Some(index) = threads.iter().position(|it| *it == self.thread) {
            threads.swap_remove(index);
        }
        self.interlock.released.notify_all();
    }
}
