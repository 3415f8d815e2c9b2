//! The streams that a context keeps: the null stream, one for uploads, and each thread's own.

use std::cell::RefCell;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use cuew_gpu::{Device, Stream};

use super::result::Result;
use crate::errors::lock;

/// A thread's stream in each context, by the address of that context's [`Queues`]. The contexts own the
/// streams, so that the end of a thread makes no call of the driver.
#[derive(Default)]
struct OfThread {
    streams: RefCell<Vec<(usize, Weak<Stream>)>>,
    life: Arc<()>,
}

thread_local!(static OF_THREAD: OfThread = OfThread::default());

/// It must stay in one place.
#[derive(Debug, Default)]
pub(super) struct Queues {
    null: OnceLock<Stream>,
    aside: OnceLock<Stream>,
    /// Each with the life of its thread.
    per_thread: Mutex<Vec<(Weak<()>, Arc<Stream>)>>,
}

impl Queues {
    pub fn null(&self, device: &Device) -> Result<&Stream> {
        // SAFETY: every context has the null stream.
        get_or_make(&self.null, || unsafe { Stream::borrow_raw(device, null_mut()) })
    }

    /// One that runs no kernels, and is never captured.
    pub fn aside(&self, device: &Device) -> Result<&Stream> {
        get_or_make(&self.aside, || device.stream())
    }

    #[inline]
    pub fn of_this_thread(&self, device: &Device) -> Arc<Stream> {
        let key = std::ptr::from_ref(self).addr();
        let find_or_add = |thread: &OfThread| {
            let is_ours =
                |(its, stream): &(usize, Weak<_>)| (*its == key).then(|| stream.upgrade())?;
            let known = thread.streams.borrow().iter().find_map(is_ours);
            known.unwrap_or_else(|| self.add(device, thread, key))
        };
        OF_THREAD.try_with(find_or_add).unwrap_or_else(|_| device.per_thread_stream().into())
    }

    #[cold]
    fn add(&self, device: &Device, thread: &OfThread, key: usize) -> Arc<Stream> {
        let stream = Arc::new(device.per_thread_stream());
        stream.record_on_demand();
        thread.streams.borrow_mut().retain(|(_, it)| it.strong_count() > 0);
        thread.streams.borrow_mut().push((key, Arc::downgrade(&stream)));
        let mut all = lock(&self.per_thread);
        all.push((Arc::downgrade(&thread.life), stream.clone()));
        // Closing a stream may wait for its work, so those of ended threads are dropped after the lock.
        let _ended = Vec::from_iter(all.extract_if(.., |(life, _)| life.strong_count() == 0));
        drop(all);
        stream
    }
}

fn get_or_make(
    place: &OnceLock<Stream>,
    make: impl FnOnce() -> cuew_gpu::Result<Stream>,
) -> Result<&Stream> {
    match place.get() {
        Some(stream) => Ok(stream),
        None => Ok(make().map(|new| place.get_or_init(|| new))?),
    }
}
