//! One thread that tells when events have been reached, or will never be.
//!
//! It asks the driver, less often the longer it has asked. The driver's own callbacks would hold up
//! the stream, must not call CUDA, as any drop here does, and in their current form never come after
//! a fault.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::marker::Marker;
use crate::error::Result;
use crate::macros::refuse;
use crate::sync::lock;

const FIRST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);
/// How long the thread stays with nothing to watch.
const LINGER: Duration = Duration::from_millis(100);

type Then = Box<dyn FnOnce(Result<()>) + Send>;

/// Empty once it has ended or been cancelled.
pub(crate) struct Watch(Mutex<Option<(Arc<Marker>, Then)>>);

struct Inbox {
    new: Vec<Arc<Watch>>,
    has_thread: bool,
}

static INBOX: Mutex<Inbox> = Mutex::new(Inbox { new: Vec::new(), has_thread: false });
static NEWS: Condvar = Condvar::new();

impl Watch {
    /// Has the thread call `then`. It fails only if the thread cannot be started.
    #[track_caller]
    pub fn start(marker: Arc<Marker>, then: Then) -> Result<Arc<Self>> {
        let watch = Arc::new(Self(Mutex::new(Some((marker, then)))));
        let mut inbox = lock(&INBOX);
        if !inbox.has_thread {
            if let Err(error) = thread::Builder::new().name("cuew-events".to_owned()).spawn(run) {
                refuse!(OutOfMemory, "cannot start the thread that watches events: {error}");
            }
            inbox.has_thread = true;
        }
        inbox.new.push(watch.clone());
        NEWS.notify_one();
        Ok(watch)
    }

    /// When it returns, the thread has let go of the marker.
    pub fn cancel(&self) {
        // Dropped outside the lock, since that runs the caller's code.
        let _watched = lock(&self.0).take();
    }

    fn take_if_ended(&self) -> Option<(Then, Result<()>)> {
        let mut watched = lock(&self.0);
        let outcome = match watched.as_ref()?.0.is_done() {
            Ok(false) => return None,
            ended => ended.map(drop),
        };
        watched.take().map(|(_, then)| (then, outcome))
    }
}

fn run() {
    let (mut watches, mut pause) = (Vec::<Arc<Watch>>::new(), FIRST_PAUSE);
    loop {
        let longest = if watches.is_empty() { LINGER } else { pause };
        let waited = NEWS.wait_timeout_while(lock(&INBOX), longest, |inbox| inbox.new.is_empty());
        let (mut inbox, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if inbox.new.is_empty() && watches.is_empty() {
            inbox.has_thread = false;
            return;
        }
        // So the delay is a small part of the time that was waited.
        pause = if inbox.new.is_empty() { LONGEST_PAUSE.min(pause * 17 / 16) } else { FIRST_PAUSE };
        watches.append(&mut inbox.new);
        drop(inbox);

        // The newest is asked first and told last, so none overtakes an older one of its stream.
        let ended = Vec::from_iter(watches.iter().rev().filter_map(|watch| watch.take_if_ended()));
        watches.retain(|watch| lock(&watch.0).is_some());
        for (then, outcome) in ended.into_iter().rev() {
            // The panic has been printed, and the others must still be told.
            let _ = panic::catch_unwind(AssertUnwindSafe(|| then(outcome)));
        }
    }
}
