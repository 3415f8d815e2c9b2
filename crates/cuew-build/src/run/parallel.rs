//! Working in parallel, within cargo's `-j`.

use std::sync::{LazyLock, Mutex, PoisonError, mpsc};
use std::{env, thread};

use jobserver::Client;

use crate::error::Result;

/// Each token lets one more job run beside the one that the script itself stands for.
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| {
    // SAFETY: cargo opened the descriptors that the variables name for this purpose, and the call
    // checks that they are still pipes and works on copies of them.
    unsafe { Client::from_env_ext(true) }.client.ok().or_else(|| {
        let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
        let jobs = jobs.or(thread::available_parallelism().ok())?;
        Client::new(jobs.get() - 1).ok()
    })
});

/// Starts the items in order, and none after a failure. Of several errors, the earliest item's wins.
pub(crate) fn try_map<T: Send, U: Send>(
    items: Vec<T>,
    max_jobs: Option<usize>,
    work: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let count = items.len();
    let queue = Mutex::new(items.into_iter().enumerate());
    let results = Mutex::new(Vec::with_capacity(count));
    let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || {
        while let Some((index, item)) = take() {
            let result = work(item);
            if result.is_err() {
                while take().is_some() {}
            }
            results.lock().unwrap_or_else(PoisonError::into_inner).push((index, result));
        }
    };

    let (sender, tokens) = mpsc::channel();
    let helper = JOBSERVER
        .clone()
        .and_then(|client| client.into_helper_thread(move |token| drop(sender.send(token))).ok());
    let threads = count.min(max_jobs.unwrap_or(count));
    helper.iter().for_each(|helper| (1..threads).for_each(|_| helper.request_token()));
    thread::scope(|scope| {
        // A thread that cannot start leaves its share to this one.
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            for token in tokens.into_iter().flatten() {
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    drain();
                    drop(token);
                });
            }
        });
        drain();
        // This withdraws the requests that are left, and closes the channel.
        drop(helper);
    });

    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
