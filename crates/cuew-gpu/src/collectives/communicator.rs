//! One rank: how it joins, and what it can do if a peer fails.

use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::thread;
use std::time::{Duration, Instant};

use cuew_nccl::*;

use super::id::UniqueId;
use super::library::Handle;
use super::peers;
use crate::calls::check;
use crate::layer::Resource;
use crate::macros::refuse;
use crate::{Device, Result, Stream};

/// One GPU's place among a set of **ranks**, which are numbered from 0.
///
/// Each operation is queued on its stream, and takes buffers or views of any stream of that device. All ranks must
/// make the same collectives in the same order, with the same types and lengths, and each send needs its receive.
/// A call may wait until the peers have made theirs, so a thread that has several ranks must use a
/// [`group`](super::group).
///
/// It can move to another thread, but two cannot share it: their order of calls would differ from rank to rank.
/// It may be dropped while its work is queued, and before the graphs that captured it.
#[derive(Debug)]
pub struct Communicator {
    pub(super) handle: Resource<Handle>,
    stream: Stream,
    rank: usize,
    world_size: usize,
    one_thread: PhantomData<Cell<()>>,
}

impl Communicator {
    /// Joins the `world_size` ranks that have this id, and waits until all of them have called. Each needs a GPU of
    /// its own, and a thread or a process of its own.
    ///
    /// With no NCCL the error is [`Unavailable`](crate::ErrorKind::Unavailable), and says what to install.
    #[track_caller]
    pub fn new(stream: &Stream, id: &UniqueId, rank: usize, world_size: usize) -> Result<Self> {
        let Some(count) = c_int::try_from(world_size).ok().filter(|_| rank < world_size) else {
            refuse!(InvalidInput, "there is no rank {rank} of {world_size}: ranks count from 0");
        };
        let device = stream.device();
        expect_primary(device)?;
        cuew_nccl::init()?;
        let mut raw = null_mut();
        let (joining, earlier) = peers::Joining::begin(id, rank, device);
        device.lend(|| {
            // SAFETY: `raw` outlives the call.
            let status = unsafe { ncclCommInitRank(&mut raw, count, id.raw(), rank as c_int) };
            check("ncclCommInitRank", status)
        })?;
        drop(joining);
        // SAFETY: NCCL has just made it.
        let this = Self::of(unsafe { Handle::new(raw) }, stream, rank, world_size);
        for peer in &earlier {
            peers::share(device, peer)?;
        }
        Ok(this)
    }

    /// A set of ranks in this process, one for each stream and in their order. Each needs a GPU of its own.
    #[track_caller]
    pub fn all(streams: &[Stream]) -> Result<Vec<Self>> {
        let Some(first) = streams.first() else {
            refuse!(InvalidInput, "a communicator needs at least one stream");
        };
        let gpus = Vec::from_iter(streams.iter().map(|it| it.device().ordinal() as c_int));
        for (rank, stream) in streams.iter().enumerate() {
            expect_primary(stream.device())?;
            if gpus[..rank].contains(&gpus[rank]) {
                let gpu = gpus[rank];
                refuse!(
                    InvalidInput,
                    "two streams are on GPU {gpu}: each rank needs a GPU of its own"
                );
            }
        }
        cuew_nccl::init()?;
        // NCCL changes the current context, so it gets one that is popped afterwards.
        let (_current, mut raws) = (first.device().enter()?, vec![null_mut(); gpus.len()]);
        let (places, count) = (raws.as_mut_ptr(), gpus.len() as c_int);
        // SAFETY: both arrays have that many elements.
        let join =
            || check("ncclCommInitAll", unsafe { ncclCommInitAll(places, count, gpus.as_ptr()) });
        first.device().lend(join)?;
        // SAFETY: NCCL has just made them.
        let handles = Vec::from_iter(raws.into_iter().map(|raw| unsafe { Handle::new(raw) }));
        let mut all = Vec::new();
        for (rank, (handle, stream)) in handles.into_iter().zip(streams).enumerate() {
            all.push(Self::of(handle, stream, rank, streams.len()));
            for peer in &streams[..rank] {
                peers::share(stream.device(), peer.device())?;
            }
        }
        Ok(all)
    }

    fn of(handle: Handle, stream: &Stream, rank: usize, world_size: usize) -> Self {
        let handle = stream.device().own(handle);
        Self { handle, stream: stream.clone(), rank, world_size, one_thread: PhantomData }
    }

    /// Its own number.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    #[inline]
    pub fn world_size(&self) -> usize {
        self.world_size
    }

    /// The stream that its operations are queued on.
    #[inline]
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Waits for the work that its stream has so far. Unlike [`Stream::synchronize`], it fails once NCCL knows that
    /// a peer has gone, or after `timeout`. Then wait again, or [abort](Self::abort).
    #[track_caller]
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        if self.stream.is_capturing()? {
            refuse!(Capturing, "cannot wait while the stream is captured: do it before or after");
        }
        let (start, end) = (Instant::now(), self.stream.record()?);
        loop {
            let (is_done, mut state) = (end.is_done()?, ncclSuccess);
            // SAFETY: the handle is valid, and `state` outlives the call.
            let status = unsafe { ncclCommGetAsyncError(self.handle.raw(), &mut state) };
            check("ncclCommGetAsyncError", status)?;
            check("an operation of NCCL", state)?;
            match start.elapsed() {
                _ if is_done => return Ok(()),
                waited if waited > timeout => refuse!(
                    Library,
                    "the work of rank {} has not ended after {timeout:?}: if a peer has gone, call abort",
                    self.rank
                ),
                waited => thread::sleep((waited / 16).min(Duration::from_millis(10))),
            }
        }
    }

    /// Stops its operations, so that the stream goes on although a peer has gone. What they were writing then holds
    /// any values, and a graph that captured one can no longer be replayed. The other ranks must abort too.
    pub fn abort(self) {
        // Replays are refused even if this fails.
        let _ = self.handle.withdraw(&self.stream);
        // SAFETY: only this value makes calls with it.
        unsafe { self.handle.abort() };
    }
}

#[track_caller]
fn expect_primary(device: &Device) -> Result<()> {
    if Device::open(device.ordinal())?.as_raw() != device.as_raw() {
        refuse!(Unsupported, "NCCL works only in a GPU's primary context: use Device::open");
    }
    Ok(())
}
