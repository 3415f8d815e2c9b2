//! The engines of a context's latest problems.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex};

use super::engine::Engine;
use super::library::{Handles, lock};
use super::problem::Problem;
use crate::{Device, Result};

/// After so many new problems, the engines that were not used meanwhile are dropped. None has device memory.
const PERIOD: usize = 1024;

#[derive(Default)]
struct Cache {
    /// Each with whether it was used in this period.
    engines: BTreeMap<Problem, (Arc<Engine>, bool)>,
    made: usize,
    handles: Arc<Handles>,
}

/// The problem's engine, which is made if it is not kept.
#[inline]
#[track_caller]
pub(super) fn engine_for(device: &Device, problem: &Problem) -> Result<Arc<Engine>> {
    let shared = device.handle(|| Ok(Mutex::<Cache>::default()))?;
    let mut cache = lock(shared);
    if let Some((engine, was_used)) = cache.engines.get_mut(problem) {
        *was_used = true;
        return Ok(engine.clone());
    }
    let handles = cache.handles.clone();
    drop(cache);
    // This is slow, and so is not under the lock. If two threads make the same engine, both use the first.
    let new = Arc::new(Engine::new(device, handles, problem)?);
    let mut cache = lock(shared);
    cache.made += 1;
    if cache.made.is_multiple_of(PERIOD) {
        // An engine that a plan or another thread holds may yet be captured.
        cache.engines.retain(|_, (engine, was_used)| {
            mem::take(was_used) || Arc::get_mut(engine).is_none_or(|it| it.is_needed())
        });
    }
    Ok(cache.engines.entry(*problem).or_insert((new, true)).0.clone())
}
