//! A context's pinned chunks, and the trips of a copy through them.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use cuew::*;

use super::crew::{Crew, MAX_THREADS, SPIN};
use super::job::{Host, Job};
use crate::error::Result;
use crate::heap::{Heap, Pinned};
use crate::macros::call;
use crate::raw::marker::Marker;
use crate::raw::stream::RawStream;
use crate::sync::{back_off, lock, try_lock};

/// That of a huge page.
const CHUNK: usize = 2 << 20;
const MAX_PINNED: usize = 64 << 20;

/// From here on several threads are faster than the driver's one.
const THRESHOLD: usize = 1 << 20;
/// Below this, an upload that has to wake them first is not.
const LONE_UPLOAD: usize = 2 << 20;
/// The least that a thread takes at a time, and that goes over the bus in one call.
const LEAST_PIECE: usize = 64 << 10;
const LEAST_TRIP: usize = 1 << 20;

/// Pinning is slower than a plain copy, so a copy pins no more than this part of its size, or 4 chunks.
const PINNED_SHARE: usize = 8;

impl Host {
    /// # Safety
    /// Both ends must have `bytes` bytes until the copy is over, and the host's be left alone. The
    /// stream must be entered to copy.
    #[inline]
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

struct Chunk {
    memory: Pinned,
    /// The end of its last trip over the bus.
    landed: Marker,
}

/// One copy at a time has it.
pub(crate) struct Staging(Mutex<Ring>);

struct Ring {
    heap: Arc<Heap>,
    /// Among those that the last copy used, the one that was used longest ago is first.
    chunks: Vec<Chunk>,
    crew: Crew,
    max_threads: usize,
    max_chunks: usize,
}

/// One copy, whose maker vouches for both ends.
#[derive(Clone, Copy)]
struct Copying<'a> {
    stream: &'a RawStream,
    host: Host,
    device: CUdeviceptr,
    bytes: usize,
}

impl Staging {
    pub fn new(heap: &Arc<Heap>) -> Self {
        let (heap, (chunks, crew)) = (heap.clone(), Default::default());
        Self(
            Ring { heap, chunks, crew, max_threads: MAX_THREADS, max_chunks: MAX_PINNED / CHUNK }
                .into(),
        )
    }

    pub fn limit_threads(&self, threads: usize) {
        let mut ring = lock(&self.0);
        ring.max_threads = threads.min(MAX_THREADS);
        ring.shrink();
    }

    pub fn limit_bytes(&self, bytes: usize) {
        let mut ring = lock(&self.0);
        ring.max_chunks = bytes.min(MAX_PINNED) / CHUNK;
        ring.shrink();
    }

    /// Copies, and returns when that is over.
    ///
    /// # Safety
    /// As for [`Host::queue`]. The caller must have the stream's turn, outside any capture. The stream
    /// should be idle, or the threads would spin for as long as its kernels run.
    #[inline]
    pub unsafe fn copy(
        &self,
        stream: &RawStream,
        host: Host,
        device: CUdeviceptr,
        bytes: usize,
    ) -> Result<()> {
        let copy = Copying { stream, host, device, bytes };
        if self.start(copy)? { Ok(()) } else { stream.outlast() }
    }

    /// Copies to the device, and returns when it has taken the bytes. Tells whether the copy is over.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy).
    pub unsafe fn send(
        &self,
        stream: &RawStream,
        host: &[u8],
        device: CUdeviceptr,
    ) -> Result<bool> {
        let copy = Copying { stream, host: Host::From(host.as_ptr()), device, bytes: host.len() };
        self.start(copy)
    }

    /// Returns when the host's end is no longer in use, and tells whether the copy is over.
    #[inline]
    fn start(&self, copy: Copying<'_>) -> Result<bool> {
        thread_local!(static LAST_END: Cell<Option<Instant>> = const { Cell::new(None) });
        if copy.bytes < THRESHOLD {
            return copy.directly().map(|()| true);
        }
        let is_in_a_run = LAST_END.get().is_some_and(|end| end.elapsed() < SPIN / 2);
        let pays = is_in_a_run || copy.bytes >= LONE_UPLOAD || matches!(copy.host, Host::To(_));
        let is_staged = pays && self.stage(copy)?;
        let outcome = if is_staged { Ok(false) } else { copy.directly().map(|()| true) };
        LAST_END.set(Some(Instant::now()));
        outcome
    }

    /// `false` if nothing was copied, since the driver's own copy is the better one.
    fn stage(&self, copy: Copying<'_>) -> Result<bool> {
        let Some(mut ring) = try_lock(&self.0) else { return Ok(false) };
        let threads = ring.max_threads.min(cores());
        let _state = copy.stream.context.enter_relaxed()?;
        if threads < 2 || ring.most() == 0 || !copy.host.is_ordinary()? {
            return Ok(false);
        }
        // Eight trips overlap well. Pieces are long where there are enough of them, so that two threads
        // seldom fault on one new page.
        let trip = (copy.bytes / 8).next_power_of_two().clamp(LEAST_TRIP, CHUNK);
        let piece = (copy.bytes / 256).next_power_of_two().clamp(LEAST_PIECE, trip);
        // Twice as many, so that the next upload need not wait for this one's last trips.
        let wanted = 2 * copy.bytes.div_ceil(trip);
        ring.grow(wanted, (copy.bytes / PINNED_SHARE / CHUNK).max(4));
        let count = ring.chunks.len().min(wanted);
        if count < 2 {
            return Ok(false);
        }

        let chunks = &ring.chunks[..count];
        let starts = chunks.iter().map(|it| it.memory.start.as_ptr()).collect();
        // SAFETY: the copy's maker vouches for its end, and the job ends here.
        let job = Arc::new(unsafe { Job::new(copy.host, copy.bytes, starts, [trip, piece]) });
        ring.crew.post(&job, threads);
        let outcome = copy.conduct(&job, chunks, trip);
        job.end();
        ring.chunks[..count].rotate_left(copy.bytes.div_ceil(trip) % count);
        if outcome.is_err() && !copy.stream.finish() {
            // Nothing shows that they have left the bus. They stay counted, so the bound holds.
            ring.max_chunks = ring.max_chunks.saturating_sub(ring.chunks.len());
            mem::forget(mem::take(&mut ring.chunks));
        }
        outcome.map(|()| true)
    }
}

impl Copying<'_> {
    #[inline]
    fn directly(self) -> Result<()> {
        let Self { stream, host, device, bytes } = self;
        // SAFETY: its maker vouches for both ends, and the copy is over when this returns.
        unsafe { host.queue(stream, device, bytes) }.inspect_err(|_| _ = stream.finish())?;
        stream.outlast()
    }

    /// Sends each trip over the bus and lets the job copy it, in whichever order its direction needs, and
    /// copies pieces meanwhile. After an error, chunks may still be on the bus.
    fn conduct(self, job: &Job, chunks: &[Chunk], trip: usize) -> Result<()> {
        let (trips, is_upload) = (self.bytes.div_ceil(trip), matches!(self.host, Host::From(_)));
        let chunk = |nth: usize| &chunks[nth % chunks.len()];
        // How many trips the job may copy, has copied, and have been queued on the bus.
        let (mut allowed, mut copied, mut queued, mut last_step) = (0, 0, 0, Instant::now());
        while copied.min(queued) < trips {
            // A chunk takes an upload's next trip once it has sent the last, and a download's once that has
            // been copied out of it.
            let (may_allow, may_queue) = match is_upload {
                true => (trips.min(queued + chunks.len()), copied),
                false => (queued, trips.min(copied + chunks.len())),
            };
            if copied < allowed && job.is_copied(copied) {
                copied += 1;
            } else if queued < may_queue {
                let (Chunk { memory, landed }, at) = (chunk(queued), queued * trip);
                let end = match is_upload {
                    true => Host::From(memory.start.as_ptr()),
                    // An upload on another stream may still be reading it.
                    false => landed.synchronize().map(|()| Host::To(memory.start.as_ptr()))?,
                };
                // SAFETY: the trip is within the device's end and no larger than the chunk, which the job
                // leaves alone until it has landed.
                unsafe {
                    end.queue(self.stream, self.device + at as u64, trip.min(self.bytes - at))
                }?;
                landed.record(self.stream)?;
                queued += 1;
            } else if allowed < may_allow && chunk(allowed).landed.is_done()? {
                allowed += 1;
                // SAFETY: the chunk has landed, and is not queued again before this trip is copied.
                unsafe { job.allow(allowed) };
            } else if !job.copy_a_piece() {
                back_off(last_step);
                continue;
            }
            last_step = Instant::now();
        }
        Ok(())
    }
}

impl Ring {
    fn most(&self) -> usize {
        if self.max_threads.min(self.max_chunks) < 2 { 0 } else { self.max_chunks }
    }

    /// Pins at most `budget` more chunks, to have `wanted`.
    fn grow(&mut self, wanted: usize, budget: usize) {
        let (heap, context) = (&self.heap, &self.heap.context);
        let new = |_| {
            let landed = Marker::new(context, CU_EVENT_DISABLE_TIMING).ok()?;
            Some(Chunk { memory: Pinned::new(heap, context, CHUNK).ok()?, landed })
        };
        let missing = wanted.min(self.most()).saturating_sub(self.chunks.len());
        let new = Vec::from_iter((0..missing.min(budget)).map_while(new));
        self.chunks.splice(..0, new);
    }

    fn shrink(&mut self) {
        let most = self.most().min(self.chunks.len());
        self.chunks.drain(most..).filter(|it| !it.landed.finish()).for_each(mem::forget);
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        self.max_chunks = 0;
        self.shrink();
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
