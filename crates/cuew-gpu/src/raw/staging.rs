//! Large copies of ordinary memory, through pinned chunks on several threads.
//!
//! The driver stages such a copy on one thread, which cannot feed the bus. Here each thread moves
//! one chunk on the host while the bus moves its other. All chunks go through the caller's own
//! stream, so the order is that of a plain copy.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use cuew::*;

use super::context::Context;
use super::locked::Locked;
use super::marker::Marker;
use super::stream::RawStream;
use crate::error::{Placed, Result, call};
use crate::sync::lock;

/// That of a huge page, and of a core's own cache. Half of it and twice it both measured slower.
const CHUNK: usize = 2 << 20;
const LANE: usize = 2 * CHUNK;
const MAX_PINNED: usize = 64 << 20;

/// Below this, starting threads takes much of what they gain.
const THRESHOLD: usize = 16 << 20;

/// Pinning is slower than a plain copy, so a copy pins no more than this part of its size.
const PINNED_SHARE: usize = 8;

/// With fewer, the driver's own copy is as fast.
const MIN_LANES: usize = 2;

/// The host's end of a copy.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Host {
    From(*const u8),
    To(*mut u8),
}

impl Host {
    /// # Safety
    /// Both ends must have `bytes` bytes until the copy is over, and the host's be left alone. The
    /// stream must be entered to copy.
    #[inline]
    #[track_caller]
    pub unsafe fn queue(self, stream: &RawStream, device: CUdeviceptr, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for it.
        unsafe {
            match self {
                Self::From(it) => call!(cuMemcpyHtoDAsync(device, it.cast(), bytes, stream.handle)),
                Self::To(it) => call!(cuMemcpyDtoHAsync(it.cast(), device, bytes, stream.handle)),
            }
        }
    }

    /// Whether it is neither pinned nor managed.
    #[track_caller]
    fn is_ordinary(self) -> Result<bool> {
        let address = match self {
            Self::From(start) => start.addr(),
            Self::To(start) => start.addr(),
        };
        let (mut attribute, mut kind) = (CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUmemorytype(0));
        let mut place = (&raw mut kind).cast();
        // SAFETY: there is one attribute, and a place of its type. Unlike the singular function,
        // this one does not fail for ordinary memory.
        unsafe { call!(cuPointerGetAttributes(1, &mut attribute, &mut place, address as u64)) }?;
        Ok(kind.0 == 0)
    }
}

/// What one thread copies through.
#[derive(Debug)]
struct Lane {
    chunks: Locked,
    /// The end of each chunk's last trip.
    landed: [Marker; 2],
}

impl Lane {
    fn new(context: &Arc<Context>) -> Result<Self> {
        let marker = || Marker::new(context, CU_EVENT_DISABLE_TIMING);
        Ok(Self { landed: [marker()?, marker()?], chunks: Locked::new(context, LANE)? })
    }
}

/// A context's lanes, which its copies share.
#[derive(Debug)]
pub(crate) struct Staging(Mutex<Lanes>);

#[derive(Debug)]
struct Lanes {
    idle: Vec<Lane>,
    busy: usize,
    max_threads: usize,
    max_bytes: usize,
}

impl Lanes {
    fn most(&self) -> usize {
        let lanes = self.max_bytes / LANE;
        if lanes.min(self.max_threads) < MIN_LANES { 0 } else { lanes }
    }

    fn shrink(&mut self) {
        self.idle.truncate(self.most().saturating_sub(self.busy));
    }
}

impl Default for Staging {
    fn default() -> Self {
        let (max_threads, max_bytes) = (usize::MAX, MAX_PINNED);
        Self(Mutex::new(Lanes { idle: Vec::new(), busy: 0, max_threads, max_bytes }))
    }
}

impl Staging {
    pub fn limit_threads(&self, threads: usize) {
        let mut lanes = lock(&self.0);
        lanes.max_threads = threads;
        lanes.shrink();
    }

    pub fn limit_bytes(&self, bytes: usize) {
        let mut lanes = lock(&self.0);
        lanes.max_bytes = bytes.min(MAX_PINNED);
        lanes.shrink();
    }

    /// Copies, and returns only when nothing touches the host's end any more.
    ///
    /// # Safety
    /// As for [`Host::queue`]. The stream must not be captured.
    #[inline]
    #[track_caller]
    pub unsafe fn copy(
        &self,
        stream: &RawStream,
        host: Host,
        device: CUdeviceptr,
        bytes: usize,
    ) -> Result<()> {
        if bytes >= THRESHOLD {
            let job = Job { stream, host, device, bytes, next: 0.into() };
            if self.try_in_chunks(&job).here()? {
                return Ok(());
            }
        }
        // SAFETY: the caller vouches for both ends, and the copy is over when this returns.
        unsafe { host.queue(stream, device, bytes) }.inspect_err(|_| _ = stream.finish())?;
        stream.outlast()
    }

    /// `false` if nothing was copied, for want of threads or lanes.
    fn try_in_chunks(&self, job: &Job<'_>) -> Result<bool> {
        let allowed = {
            let lanes = lock(&self.0);
            lanes.most().min(lanes.max_threads).min(job.bytes / LANE)
        };
        let wanted = allowed.min(cores());
        if wanted < MIN_LANES {
            return Ok(false);
        }
        let _current = job.stream.context.enter()?;
        if !job.host.is_ordinary()? {
            return Ok(false);
        }
        // Else every thread would spin, and hold its lane, for as long as an earlier kernel runs.
        job.stream.synchronize()?;

        let mut lanes = self.take(job, wanted);
        let outcome = job.run(&lanes);
        let taken = lanes.len();
        if outcome.is_err() && !job.stream.finish() {
            // They stay counted as busy, so the bound holds.
            mem::forget(lanes);
            return outcome;
        }
        let mut all = lock(&self.0);
        all.busy -= taken;
        all.idle.append(&mut lanes);
        all.shrink();
        outcome
    }

    /// As many lanes as can be had, up to `wanted`.
    fn take(&self, job: &Job<'_>, wanted: usize) -> Vec<Lane> {
        let mut all = lock(&self.0);
        let room = all.most().saturating_sub(all.busy + all.idle.len());
        let affordable = (job.bytes / PINNED_SHARE / LANE).max(MIN_LANES);
        let new = (0..room.min(affordable)).map_while(|_| Lane::new(&job.stream.context).ok());
        let idle = &mut all.idle;
        let lanes = Vec::from_iter(std::iter::from_fn(|| idle.pop()).chain(new).take(wanted));
        all.busy += lanes.len();
        lanes
    }
}

/// Those that this thread may run on. To count them takes as long as to copy a megabyte, so a count
/// serves for a while.
fn cores() -> usize {
    const SERVES: Duration = Duration::from_millis(100);
    thread_local!(static LAST: Cell<Option<(Instant, usize)>> = const { Cell::new(None) });
    let count = || (Instant::now(), thread::available_parallelism().map_or(1, usize::from));
    let (when, cores) =
        LAST.get().filter(|(when, _)| when.elapsed() < SERVES).unwrap_or_else(count);
    LAST.set(Some((when, cores)));
    cores
}

/// One copy. Only [`Staging::copy`] makes it, whose caller vouches for both ends.
struct Job<'a> {
    stream: &'a RawStream,
    host: Host,
    device: CUdeviceptr,
    bytes: usize,
    /// The first byte that no thread has taken.
    next: AtomicUsize,
}

// SAFETY: `next` gives each part of the host's memory to one thread.
unsafe impl Sync for Job<'_> {}

impl Job<'_> {
    /// `false` if no second thread could be started.
    fn run(&self, lanes: &[Lane]) -> Result<bool> {
        let Some((own, others)) = lanes.split_first() else { return Ok(false) };
        let work = |lane| self.work(lane).inspect_err(|_| self.next.store(self.bytes, Relaxed));
        thread::scope(|scope| {
            let start = |lane| {
                let builder = thread::Builder::new().name("cuew-copy".to_owned());
                builder.spawn_scoped(scope, move || work(lane)).ok()
            };
            let helpers = Vec::from_iter(others.iter().map_while(start));
            if helpers.is_empty() {
                return Ok(false);
            }
            let own = work(own);
            let theirs = helpers.into_iter().map(|helper| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            theirs.fold(own, Result::and).map(|()| true)
        })
    }

    fn next_part(&self) -> Option<Range<usize>> {
        let start = self.next.fetch_add(CHUNK, Relaxed);
        (start < self.bytes).then(|| start..self.bytes.min(start + CHUNK))
    }

    /// Takes parts until there are none. After an error, its chunks may still be on the bus.
    fn work(&self, lane: &Lane) -> Result<()> {
        let _current = self.stream.context.enter()?;
        let mut on_the_bus: [Option<Range<usize>>; 2] = [None, None];
        for half in [0, 1].into_iter().cycle() {
            let chunk = lane.chunks.start.as_ptr().wrapping_add(half * CHUNK);
            if let Some(part) = on_the_bus[half].take() {
                lane.landed[half].synchronize()?;
                if let Host::To(host) = self.host {
                    // SAFETY: the part is this thread's, and has landed in the chunk.
                    unsafe { host.add(part.start).copy_from_nonoverlapping(chunk, part.len()) };
                }
            }
            match self.next_part() {
                // SAFETY: the chunk is this thread's, and its last trip is over.
                Some(part) => unsafe { self.send(chunk, on_the_bus[half].insert(part).clone()) }?,
                None if on_the_bus == [None, None] => break,
                None => continue,
            }
            lane.landed[half].record(self.stream)?;
        }
        Ok(())
    }

    /// # Safety
    /// `chunk` must be a lane's, and left alone until this trip is over.
    unsafe fn send(&self, chunk: *mut u8, part: Range<usize>) -> Result<()> {
        // SAFETY: the part is within both ends, and no larger than a chunk.
        unsafe {
            let end = match self.host {
                Host::From(host) => {
                    chunk.copy_from_nonoverlapping(host.add(part.start), part.len());
                    Host::From(chunk)
                }
                Host::To(_) => Host::To(chunk),
            };
            end.queue(self.stream, self.device + part.start as u64, part.len())
        }
    }
}
