//! The counted owner of a piece of device memory, which knows the streams that have used it.
//!
//! A block has one **owner**, the stream that used it last, or any number of **readers**. Work of the
//! owner, and shared work of a reader, needs nothing more than a comparison. Any other work first
//! [revokes](Block::revoke) its rivals, which turns each into a point in the block's past, and then
//! [claims](Block::claim) the block, which has its own stream wait for that past.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, Weak};
use std::{fmt, mem};

use cuew::CUdeviceptr;

use super::state::{Access, Rank, State};
use super::whole::Heap;
use crate::error::Result;
use crate::macros::refuse;
use crate::order::{Point, Progress, Timeline, Turn};
use crate::raw::memory::Memory;
use crate::sync::{QuickGuard, QuickLock};

/// Set in [`Block::owner`] while some uses must be refused, so that even the owner's are checked.
const GUARDED: usize = 1 << (usize::BITS - 1);

/// Memory or a module that some work uses. See [`Stream::submit`](crate::Stream::submit).
#[derive(Clone, Copy, Debug)]
pub struct Use<'a> {
    pub(crate) block: Option<&'a Block>,
    pub(crate) address: CUdeviceptr,
    pub(crate) bytes: usize,
    pub(crate) access: Access,
}

impl Use<'_> {
    /// It uses nothing, and has the address 0: for an operand that is absent.
    pub const NONE: Self = Self { block: None, address: 0, bytes: 0, access: Access::Shared };

    /// The address of the first byte, for the work that names this use.
    #[inline]
    pub fn address(self) -> CUdeviceptr {
        self.address
    }

    /// Whether the two share a byte. Two buffers can, if they are one variable of a module or borrowed.
    #[inline]
    pub fn overlaps(self, other: Use<'_>) -> bool {
        overlap(&self.range(), &other.range())
    }

    pub(crate) fn range(self) -> Range<CUdeviceptr> {
        self.address..self.address.saturating_add(self.bytes as u64)
    }
}

fn overlap(a: &Range<CUdeviceptr>, b: &Range<CUdeviceptr>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

pub(crate) struct Block {
    this: Weak<Self>,
    heap: Arc<Heap>,
    /// The address of its context's handle.
    pub context: usize,
    pub address: CUdeviceptr,
    pub capacity: usize,
    /// Whether it came from a pool.
    pub(super) is_pooled: bool,
    /// What the heap's account counts for it.
    pub(super) charged: AtomicUsize,

    /// The id of the owner, and of the latest reader, or 0. They are written under the lock, and a
    /// stream's id is removed only under that stream's turn, unless the block has no other user.
    owner: AtomicUsize,
    reader: AtomicUsize,
    /// That of the owner's last work on it.
    epoch: AtomicU64,
    has_upload: AtomicBool,
    state: QuickLock<State>,
}

impl Block {
    /// Its `owner`, if it has one, is a stream whose work so far may use it.
    pub fn new(
        heap: &Arc<Heap>,
        memory: Memory,
        (address, capacity): (CUdeviceptr, usize),
        owner: Option<&Arc<Timeline>>,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            heap: heap.clone(),
            context: heap.context.raw.addr(),
            address,
            capacity,
            is_pooled: matches!(memory, Memory::Pooled(_)),
            charged: 0.into(),
            owner: owner.map_or(0, |it| it.id).into(),
            reader: 0.into(),
            epoch: owner.map_or(0, |it| it.epoch()).into(),
            has_upload: false.into(),
            state: QuickLock::new(State { memory, owner: owner.cloned(), ..State::default() }),
        })
    }

    #[inline]
    pub fn whole(&self, access: Access) -> Use<'_> {
        Use { block: Some(self), address: self.address, bytes: self.capacity, access }
    }

    /// A reference is only ever made from an `Arc`, so there is one.
    pub fn to_arc(&self) -> Option<Arc<Self>> {
        self.this.upgrade()
    }

    #[inline]
    pub fn is_unique(self: &Arc<Self>) -> bool {
        // `this` is upgraded only by somebody who holds another count.
        let is_unique = Arc::strong_count(self) == 1;
        fence(Acquire);
        is_unique
    }

    pub fn memory_is(&self, test: impl FnOnce(&Memory) -> bool) -> bool {
        test(&self.state.lock().memory)
    }

    /// Whether it is ours to free.
    pub fn is_ours(&self) -> bool {
        !self.memory_is(|it| matches!(it, Memory::Borrowed))
    }

    /// Whether the stream with this id may use it as it is. The caller must have that stream's turn.
    #[inline]
    pub fn is_ready(&self, id: usize, access: Access) -> bool {
        self.owner.load(Relaxed) == id
            || (access == Access::Shared && self.reader.load(Relaxed) == id)
    }

    /// Notes the epoch of work that used it, under the same turn.
    #[inline]
    pub fn stamp(&self, id: usize, epoch: u64) {
        if self.owner.load(Relaxed) & !GUARDED == id {
            self.epoch.store(epoch, Relaxed);
        }
    }

    /// Refuses a use that would change what is borrowed. Any use but a replay's is made through the
    /// buffer, and so shows that the host's borrow of it has ended.
    pub fn check(&self, usage: Use<'_>, is_replay: bool) -> Result<QuickGuard<'_, State>> {
        let (mut state, range) = (self.state.lock(), usage.range());
        if usage.access == Access::Write && state.frozen.iter().any(|it| overlap(it, &range)) {
            refuse!(
                InUse,
                "cannot write memory that is a Shared: drop that first, or share a copy"
            );
        }
        if is_replay && state.is_on_host {
            refuse!(
                InUse,
                "cannot replay a graph while the slice that on_host gave of its buffer may still be \
                 in use: take it by with_host instead, or call prefetch first"
            );
        }
        if is_replay && state.is_withdrawn {
            refuse!(
                InUse,
                "cannot replay a graph that uses memory or an object which has been unmapped or closed \
                 since the capture: capture it again"
            );
        }
        if is_replay && state.bars > 0 {
            refuse!(
                InUse,
                "cannot replay a graph while another thread queues a group of calls on its memory: replay it \
                 before or after"
            );
        }
        if mem::take(&mut state.is_on_host) {
            self.publish(&state);
        }
        Ok(state)
    }

    /// Puts the turn's stream after all the work that a use must follow. `false` if another stream must
    /// first be [revoked](Self::revoke), or has reserved it.
    pub fn claim(
        &self,
        turn: &mut Turn<'_>,
        usage: Use<'_>,
        is_replay: bool,
        rank: Rank,
    ) -> Result<bool> {
        let (timeline, access, mut state) =
            (turn.timeline, usage.access, self.check(usage, is_replay)?);
        if state.reserved_for < rank || state.rivals(timeline.id, access).next().is_some() {
            return Ok(false);
        }
        state.past.iter().try_for_each(|point| turn.wait_for(point))?;
        if access != Access::Shared {
            state.past.clear();
            state.readers.clear();
            state.owner = Some(timeline.clone());
            self.reader.store(0, Relaxed);
            self.publish(&state);
        } else if state.owner.is_none() {
            if state.readers.iter().all(|it| it.id != timeline.id) {
                // Else a module would remember every stream that there ever was.
                state
                    .readers
                    .retain(|it| !it.is_closed() || it.now().progress() != Progress::Reached);
                state.readers.push(timeline.clone());
            }
            // A known reader is not checked again.
            self.reader.store(if state.refuses_replays() { 0 } else { timeline.id }, Relaxed);
        }
        Ok(true)
    }

    /// Takes it from one stream that stands in the way of a use by the stream with this id, under that
    /// stream's turn. Only readers come in numbers, and the caller's next claim finds the others.
    pub fn revoke(&self, id: usize, access: Access, rank: Rank) -> Result<()> {
        let rival = {
            let mut state = self.state.lock();
            if state.reserved_for < rank {
                return Ok(());
            }
            state.reserved_for = rank;
            state.rivals(id, access).next().cloned()
        };
        if let Some(rival) = rival {
            let (_turn, mut state) = (rival.take_turn()?, self.state.lock());
            if let Some(timeline) = state.owner.take_if(|it| it.id == rival.id) {
                state.add_past(Point { timeline, epoch: self.epoch.load(Relaxed) });
                self.publish(&state);
            } else if let Some(index) = state.readers.iter().position(|it| it.id == rival.id) {
                let end = state.readers.swap_remove(index).now();
                state.add_past(end);
                self.reader.store(0, Relaxed);
            }
        }
        Ok(())
    }

    /// Takes it from its owner, if that can be done now, so that the next user finds only a past.
    pub fn disown(&self) {
        let _ = self.revoke(0, Access::Shared, Rank::LAST);
    }

    pub fn end_reservation(&self, rank: Rank) {
        let mut state = self.state.lock();
        if state.reserved_for == rank {
            state.reserved_for = Rank::LAST;
        }
    }

    fn publish(&self, state: &State) {
        let is_guarded = state.is_on_host || state.refuses_replays() || !state.frozen.is_empty();
        let guard = if is_guarded { GUARDED } else { 0 };
        self.owner.store(state.owner.as_ref().map_or(0, |it| it.id) | guard, Relaxed);
    }

    /// The end of all the work on it so far.
    pub fn points(&self) -> Vec<Point> {
        let (state, epoch) = (self.state.lock(), self.epoch.load(Relaxed));
        let owner = state.owner.clone().map(|timeline| Point { timeline, epoch });
        state
            .past
            .iter()
            .cloned()
            .chain(owner)
            .chain(state.readers.iter().map(Timeline::now))
            .collect()
    }

    /// Notes that its buffer is gone, and that the memory must last until a point.
    pub(super) fn outlast(&self, point: Point) {
        let mut state = self.state.lock();
        state.add_past(point);
        state.is_on_host = false;
        self.publish(&state);
    }

    /// Makes a block with no other user as good as new on a stream. `false` if another stream may still
    /// be working on it.
    #[inline]
    pub(super) fn renew(&self, timeline: &Arc<Timeline>) -> bool {
        let is_ours = self.owner.load(Relaxed) == timeline.id || self.adopt(timeline);
        if is_ours {
            self.has_upload.store(false, Relaxed);
            self.epoch.store(timeline.epoch(), Relaxed);
        }
        is_ours
    }

    fn adopt(&self, timeline: &Arc<Timeline>) -> bool {
        let is_past = |it: &Point| it.timeline.id == timeline.id || it.is_known_reached();
        if !self.points().iter().all(is_past) {
            return false;
        }
        let mut state = self.state.lock();
        let memory = mem::take(&mut state.memory);
        *state = State { memory, owner: Some(timeline.clone()), ..State::default() };
        self.reader.store(0, Relaxed);
        self.publish(&state);
        true
    }

    /// Puts a stream's later work after all the work on it, for when its address passes to other code.
    pub fn hand_to(&self, timeline: &Timeline) {
        self.points().iter().for_each(|point| point.precede(timeline));
    }

    /// Leaves the freeing to the program.
    pub fn give_away(&self) {
        if let Memory::Pooled(address) = &self.state.lock().memory {
            self.heap.pools.note_given_away(*address);
            self.heap.janitor.wake();
        }
        self.take_memory();
    }

    /// Leaves the freeing to the caller.
    pub fn take_memory(&self) -> Memory {
        let memory = mem::take(&mut self.state.lock().memory);
        if let Memory::Pooled(address) = memory {
            self.heap.pools.forget(address);
            self.heap.refund(self.charged.swap(0, Relaxed));
        }
        memory
    }

    /// Makes it garbage, as its drop does. That touches the streams that used it, and this does not.
    pub(super) fn discard(&self) {
        self.heap.discard(self.take_memory(), self.capacity, self.points());
    }

    /// Notes the end of the copy that fills it, which [`finish_upload`](Self::finish_upload) waits for.
    pub fn set_upload(&self, end: Point) {
        // Now, or that would wait for later kernels too, and one of those may be waiting for its caller.
        end.mark();
        self.state.lock().upload = Some(end);
        self.has_upload.store(true, Relaxed);
    }

    #[inline]
    pub fn finish_upload(&self) {
        if self.has_upload.load(Acquire) {
            self.wait_for_upload();
        }
    }

    #[cold]
    fn wait_for_upload(&self) {
        let end = self.state.lock().upload.clone();
        // After a failure the context is of no use, and the caller's next call says so.
        if end.is_none_or(|end| end.finish()) {
            self.has_upload.store(false, Release);
        }
    }

    /// To set it, the caller must have claimed the block and still have that turn.
    pub fn set_on_host(&self, is_on_host: bool) {
        let mut state = self.state.lock();
        state.is_on_host = is_on_host;
        self.publish(&state);
    }

    /// Has all later replays refused.
    pub fn withdraw(&self) {
        self.restrict(|state| state.is_withdrawn = true);
    }

    /// Has replays refused until a call with `false`.
    pub fn set_barred(&self, is_barred: bool) {
        self.restrict(|state| state.bars = if is_barred { state.bars + 1 } else { state.bars - 1 });
    }

    fn restrict(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        self.reader.store(0, Relaxed);
        self.publish(&state);
    }

    pub(super) fn set_frozen(&self, range: &Range<CUdeviceptr>, is_frozen: bool) {
        let mut state = self.state.lock();
        match state.frozen.iter().position(|it| it == range) {
            Some(index) if !is_frozen => _ = state.frozen.swap_remove(index),
            _ => state.frozen.push(range.clone()),
        }
        state.is_on_host = false;
        self.publish(&state);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if !self.is_ours() {
            return;
        }
        // Memory that stalls is freed after a wait for the whole context, and needs no marks.
        if !self.memory_is(|it| it.stalls(&self.heap.context)) {
            self.points().iter().for_each(Point::mark);
        }
        self.discard();
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Block({} bytes at {:#x})", self.capacity, self.address)
    }
}
