//! Which thread a per-thread stream is on, and whether it marks each piece of its work for the others.
//!
//! A thread's own stream must be idle when the thread ends. Otherwise driver 580 can deadlock the process as it
//! destroys that stream, if another thread synchronizes the context meanwhile, as `cublasDestroy` does.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Weak};

use cuew::CU_STREAM_PER_THREAD;

use crate::raw::context::Context;
use crate::raw::stream::RawStream;

/// How many pieces of work a lazy stream marks after another thread has needed one.
const MARKS_AFTER_DEMAND: u32 = 256;

/// Only the thread that has queued work on a per-thread stream can record an event behind it. So such a stream
/// marks each piece of work at once, unless it is **lazy**: it then does so only after a demand.
///
/// All but `is_lazy` is changed under the lock of the stream's marks.
#[derive(Default)]
pub(crate) struct Threads {
    /// The thread of the latest work or mark, or 0.
    last: AtomicU64,
    is_lazy: AtomicBool,
    marks_owed: AtomicU32,
}

/// Never 0, and no later thread has it.
#[inline]
fn this_thread() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(1);
    thread_local!(static NUMBER: u64 = COUNT.fetch_add(1, Relaxed));
    NUMBER.with(|number| *number)
}

/// The contexts in which this thread has used its own stream.
struct Visited(RefCell<Vec<Weak<Context>>>);

thread_local! {
    static VISITED: Visited = const { Visited(RefCell::new(Vec::new())) };
    static IS_ENDING: Cell<bool> = const { Cell::new(false) };
}

impl Drop for Visited {
    fn drop(&mut self) {
        IS_ENDING.set(true);
        self.0.take().iter().filter_map(Weak::upgrade).for_each(|it| finish_on_this_thread(&it));
    }
}

/// Waits for this thread's own stream. Windows ends a thread under its loader lock, where a wait could hang.
pub(super) fn finish_on_this_thread(context: &Arc<Context>) {
    if cfg!(unix)
        && let Ok(_current) = context.enter()
    {
        // SAFETY: every context has that stream.
        let own = unsafe { RawStream::adopt(context, CU_STREAM_PER_THREAD, false) };
        let _ = own.is_capturing().unwrap_or(false) || own.finish();
    }
}

#[cold]
fn visit(context: &Arc<Context>) {
    let _ = VISITED.try_with(|visited| {
        let mut all = visited.0.borrow_mut();
        all.retain(|it| it.strong_count() > 0 && it.as_ptr() != Arc::as_ptr(context));
        all.push(Arc::downgrade(context));
    });
}

impl Threads {
    #[inline]
    pub(super) fn is_here(&self) -> bool {
        self.last.load(Relaxed) == this_thread()
    }

    /// Call it after each piece of work or mark on a per-thread stream.
    #[inline]
    pub(super) fn arrive(&self, context: &Arc<Context>) {
        if !self.is_here() {
            self.last.store(this_thread(), Relaxed);
            visit(context);
        }
        // This is the drop of another thread-local value, and no later one will wait.
        if IS_ENDING.get() {
            finish_on_this_thread(context);
        }
    }

    #[inline]
    pub fn is_lazy(&self) -> bool {
        self.is_lazy.load(Relaxed)
    }

    pub fn make_lazy(&self) {
        self.is_lazy.store(true, Relaxed);
    }

    pub(super) fn note_demand(&self) {
        self.marks_owed.store(MARKS_AFTER_DEMAND, Relaxed);
    }

    /// Whether the piece of work that has just been queued is to be marked.
    #[inline]
    pub(super) fn takes_mark(&self) -> bool {
        let owed = self.marks_owed.load(Relaxed);
        self.marks_owed.store(owed.saturating_sub(1), Relaxed);
        owed > 0 || !self.is_lazy()
    }
}
