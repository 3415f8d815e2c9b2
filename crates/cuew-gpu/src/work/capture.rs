//! A capture of ours: its streams, their order among each other, and what its graph must keep.
//!
//! Recorded work does not run, so it claims no block. The capture notes each use instead, and a replay
//! claims them all.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::ptr::{self, null_mut};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, mem};

use cuew::*;

use crate::error::{Error, Result};
use crate::heap::{Access, Block, Use};
use crate::macros::{call, refuse};
use crate::order::{Timeline, Turn};
use crate::raw::context::Context;
use crate::raw::graph::RawGraph;
use crate::raw::marker::Marker;
use crate::raw::stream::RawStream;
use crate::sync::lock;

thread_local! {
    /// The ids of the streams on which this thread's work is recorded, and their captures.
    static RECORDING: RefCell<Vec<(usize, Weak<Capture>)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Capture(Mutex<State>);

#[derive(Default)]
struct State {
    /// The stream that it began on, and those that joined. Empty once it has ended.
    members: Vec<Member>,
    /// By each block's address on the host.
    kept: HashMap<usize, Kept>,
    /// The keys of the blocks that were allocated in it, by their stream's id and their size.
    made: BTreeMap<(usize, usize), Vec<usize>>,
    /// Why its streams are not known to be in order.
    failure: Option<Error>,
}

struct Member {
    timeline: Arc<Timeline>,
    /// Recorded again after each piece of its work.
    tail: Marker,
    clock: Clock,
}

/// How many pieces of each member's work come before some place in the capture.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock(Vec<u64>);

/// A member's index, and the number of a piece of its work.
type Step = (usize, u64);

impl Clock {
    fn has(&self, (member, count): Step) -> bool {
        self.0.get(member).is_some_and(|known| *known >= count)
    }

    fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = (*ours).max(*theirs));
    }

    fn advance(&mut self, member: usize) -> Step {
        self.0.resize(self.0.len().max(member + 1), 0);
        self.0[member] += 1;
        (member, self.0[member])
    }
}

/// A block that the graph uses.
#[derive(Debug)]
pub(crate) struct Kept {
    pub block: Arc<Block>,
    /// `Shared`, or `Alone` if any use is more than that.
    access: Access,
    written: Vec<Range<CUdeviceptr>>,
    /// The last use that ran alone, and each member's last shared one after that.
    alone: Option<Step>,
    shared: Vec<Step>,
}

impl Kept {
    /// What a replay does to it.
    pub(super) fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        let whole = self.block.whole(self.access);
        let write = move |it: &Range<CUdeviceptr>| Use {
            address: it.start,
            bytes: (it.end - it.start) as usize,
            access: Access::Write,
            ..whole
        };
        self.written.iter().map(write).chain(self.written.is_empty().then_some(whole))
    }

    /// The recorded work that a use must follow.
    fn rivals(&self, access: Access) -> impl Iterator<Item = Step> {
        let shared = self.shared.iter().filter(move |_| access != Access::Shared);
        self.alone.iter().chain(shared).copied()
    }

    fn note(&mut self, usage: Use<'_>, step: Step) {
        if usage.access == Access::Shared {
            self.shared.retain(|(member, _)| *member != step.0);
            return self.shared.push(step);
        }
        (self.access, self.alone) = (Access::Alone, Some(step));
        self.shared.clear();
        if usage.access == Access::Write {
            let new = usage.range();
            match self.written.iter_mut().find(|it| it.start <= new.end && new.start <= it.end) {
                Some(old) => *old = old.start.min(new.start)..old.end.max(new.end),
                None => self.written.push(new),
            }
        }
    }
}

fn key(block: &Block) -> usize {
    ptr::from_ref(block).addr()
}

impl State {
    fn index_of(&self, timeline: &Timeline) -> Result<usize> {
        match self.members.iter().position(|it| it.timeline.id == timeline.id) {
            Some(index) => Ok(index),
            None => refuse!(Capturing, "the stream's capture is ending on another thread"),
        }
    }

    fn keep(&mut self, block: Arc<Block>) -> &mut Kept {
        let (access, written, shared) = (Access::Shared, Vec::new(), Vec::new());
        self.kept.entry(key(&block)).or_insert(Kept { block, access, written, alone: None, shared })
    }

    /// Has a member wait for all that another has recorded.
    fn follow(&mut self, later: usize, earlier: usize) -> Result<()> {
        self.members[earlier].tail.hold_up(&self.members[later].timeline.raw)?;
        let clock = self.members[earlier].clock.clone();
        self.members[later].clock.join(&clock);
        Ok(())
    }
}

impl Capture {
    /// Whether this thread may be recording on any stream.
    #[inline]
    pub fn is_any_on_this_thread() -> bool {
        RECORDING.try_with(|all| !all.borrow().is_empty()).unwrap_or(false)
    }

    /// Each stream's id on which this thread records, with its capture.
    fn on_this_thread() -> Vec<(usize, Arc<Self>)> {
        if !Self::is_any_on_this_thread() {
            return Vec::new();
        }
        let live = |all: &RefCell<Vec<(usize, Weak<Self>)>>| {
            let mut live = Vec::from_iter(
                all.take().into_iter().filter_map(|(id, capture)| Some((id, capture.upgrade()?))),
            );
            live.retain(|(_, capture)| !lock(&capture.0).members.is_empty());
            all.replace(live.iter().map(|(id, it)| (*id, Arc::downgrade(it))).collect());
            live
        };
        RECORDING.try_with(live).unwrap_or_default()
    }

    /// The one that records this thread's work on a stream.
    pub fn of(timeline: &Timeline) -> Option<Arc<Self>> {
        Self::on_this_thread().into_iter().find(|(id, _)| *id == timeline.id).map(|(_, it)| it)
    }

    /// Whether this thread records on the per-thread stream of a context.
    pub fn has_per_thread_stream(context: &Context) -> bool {
        let is_it = |raw: &RawStream| raw.is_per_thread() && raw.context.raw == context.raw;
        Self::on_this_thread().iter().any(|(id, capture)| {
            lock(&capture.0)
                .members
                .iter()
                .any(|it| it.timeline.id == *id && is_it(&it.timeline.raw))
        })
    }

    /// One of this thread's that writes what these uses touch, or touches what they write. With it comes
    /// whether it writes.
    pub fn preceding(uses: &[Use<'_>]) -> Option<(Arc<Self>, bool)> {
        Self::on_this_thread().into_iter().find_map(|(_, capture)| {
            let state = lock(&capture.0);
            let conflicts = uses.iter().filter_map(|usage| {
                let writes = !state.kept.get(&key(usage.block?))?.written.is_empty();
                (writes || usage.access == Access::Write).then_some(writes)
            });
            let writes = conflicts.max()?;
            drop(state);
            Some((capture, writes))
        })
    }

    /// It must be given to [`end`](Self::end). The stream must be in no capture.
    pub fn begin(turn: &Turn<'_>) -> Result<Arc<Self>> {
        let (this, raw) = (Arc::new(Self(Mutex::default())), &turn.timeline.raw);
        // The stricter modes would fail other streams' work, in any thread. `admit` does their job.
        // SAFETY: the stream is valid.
        let begin =
            || unsafe { call!(cuStreamBeginCapture(raw.handle, CU_STREAM_CAPTURE_MODE_RELAXED)) };
        this.add_member(&mut lock(&this.0), turn, begin)?;
        Ok(this)
    }

    /// Has a stream wait for an event of this capture, or else for the work of its first stream. If the
    /// stream is not in this capture it must be in none, and then records this thread's work.
    pub fn join(self: &Arc<Self>, turn: &Turn<'_>, event: Option<(&Marker, &Clock)>) -> Result<()> {
        let (mut state, timeline) = (lock(&self.0), turn.timeline);
        let Some(first) = state.members.first() else {
            refuse!(Capturing, "the event is of a capture that has ended: record one after replay");
        };
        let (handle, clock) =
            event.map_or((first.tail.handle, &first.clock), |(it, at)| (it.handle, at));
        let (clock, _current) = (clock.clone(), timeline.raw.context.enter()?);
        // SAFETY: both are valid.
        let wait = || unsafe { call!(cuStreamWaitEvent(timeline.raw.handle, handle, 0)) };
        match timeline.is_captured() {
            true => wait(),
            false => self.add_member(&mut state, turn, wait),
        }?;
        let index = state.index_of(timeline)?;
        state.members[index].clock.join(&clock);
        Self::record_tail(&mut state, index);
        Ok(())
    }

    fn add_member(
        self: &Arc<Self>,
        state: &mut State,
        turn: &Turn<'_>,
        enter: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (timeline, context) = (turn.timeline.clone(), &turn.timeline.raw.context);
        if timeline.raw.is_null() {
            refuse!(Capturing, "the null stream cannot be captured: use a stream of your own");
        }
        let (_current, tail) = (context.enter()?, Marker::new(context, CU_EVENT_DISABLE_TIMING)?);
        turn.enter_capture(enter)?;
        let _ =
            RECORDING.try_with(|all| all.borrow_mut().push((timeline.id, Arc::downgrade(self))));
        state.members.push(Member { timeline, tail, clock: Clock::default() });
        Self::record_tail(state, state.members.len() - 1);
        Ok(())
    }

    fn record_tail(state: &mut State, index: usize) {
        let Member { timeline, tail, .. } = &state.members[index];
        let recorded = timeline.raw.context.enter().and_then(|_current| tail.record(&timeline.raw));
        state.failure = state.failure.take().or(recorded.err());
    }

    /// Puts a member's next work after the recorded work that its uses must follow, and keeps those.
    pub fn begin_work(&self, turn: &Turn<'_>, uses: &[Use<'_>]) -> Result<()> {
        let mut state = lock(&self.0);
        let member = state.index_of(turn.timeline)?;
        let blocks = || uses.iter().filter_map(|usage| Some((usage.block?, *usage)));
        for (block, usage) in blocks() {
            drop(block.check(usage, false)?);
            let kept = state.kept.get(&key(block));
            for step in Vec::from_iter(kept.into_iter().flat_map(|it| it.rivals(usage.access))) {
                if !state.members[member].clock.has(step) {
                    state.follow(member, step.0)?;
                }
            }
        }
        let step = state.members[member].clock.advance(member);
        for (block, usage) in blocks() {
            block.to_arc().into_iter().for_each(|block| state.keep(block).note(usage, step));
        }
        Ok(())
    }

    pub fn end_work(&self, turn: &Turn<'_>) {
        let mut state = lock(&self.0);
        if let Ok(member) = state.index_of(turn.timeline) {
            Self::record_tail(&mut state, member);
        }
    }

    /// Where a member stands.
    pub fn clock_of(&self, turn: &Turn<'_>) -> Result<Clock> {
        let state = lock(&self.0);
        Ok(state.members[state.index_of(turn.timeline)?].clock.clone())
    }

    /// Memory for a buffer of a captured stream, which the graph keeps. It is the block of an earlier
    /// buffer of that stream that has been dropped, if the stream comes after all work on that, or else from `make`.
    pub fn allocate(
        &self,
        timeline: &Timeline,
        bytes: usize,
        make: impl FnOnce() -> Result<Arc<Block>>,
    ) -> Result<Arc<Block>> {
        let state = lock(&self.0);
        // A buffer that outlives the graph keeps its whole block.
        let fitting =
            state.made.range((timeline.id, bytes)..=(timeline.id, bytes.saturating_mul(2)));
        let clock = &state.members[state.index_of(timeline)?].clock;
        let is_spare = |it: &&Kept| {
            it.block.is_unique()
                && it.rivals(Access::Alone).all(|step| clock.has(step))
                && it.block.is_ours()
        };
        if let Some(spare) =
            fitting.flat_map(|(_, keys)| keys).map(|key| &state.kept[key]).find(is_spare)
        {
            return Ok(spare.block.clone());
        }
        drop(state);
        let (block, mut state) = (make()?, lock(&self.0));
        state.index_of(timeline)?;
        state.made.entry((timeline.id, bytes)).or_default().push(key(&block));
        // Raw calls may reach it by its address.
        state.keep(block.clone()).access = Access::Alone;
        Ok(block)
    }

    /// Gives the graph and what it must keep. It ends the capture even if it fails.
    pub fn end(&self) -> Result<(RawGraph, Vec<Kept>)> {
        let timelines = Vec::from_iter(lock(&self.0).members.iter().map(|it| it.timeline.clone()));
        let Some(first) = timelines.first() else { refuse!(Capturing, "the capture has ended") };
        let _current = first.raw.context.enter().or_else(|_| first.raw.context.enter());
        // From here on `index_of` refuses all work, so none is taken for recorded and then runs.
        let State { members, kept, failure, .. } = mem::take(&mut *lock(&self.0));
        let mut outcome = failure.map_or(Ok(()), Err);
        for Member { timeline, tail, .. } in &members[1..] {
            // Work that began before must end first, and has no member left to record its tail for.
            let _turn = timeline.wait_for_turn();
            let join = || {
                let _current = timeline.raw.context.enter()?;
                timeline.while_open(|raw| tail.record(raw)).unwrap_or(Ok(()))?;
                tail.hold_up(&first.raw)
            };
            outcome = outcome.and(join().inspect_err(|_| _ = join()));
        }
        let mut handle = null_mut();
        // SAFETY: the stream is valid, and `handle` outlives the call.
        let ended = unsafe { call!(cuStreamEndCapture(first.raw.handle, &mut handle)) };
        members.iter().for_each(|member| member.timeline.leave_capture());
        Self::on_this_thread();
        let graph = ended.map(|()| RawGraph { handle, context: first.raw.context.clone() });
        Ok((outcome.and(graph)?, kept.into_values().collect()))
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").finish_non_exhaustive()
    }
}
