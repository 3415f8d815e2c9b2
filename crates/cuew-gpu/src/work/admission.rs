//! Letting a piece of work onto a stream: after the work that it must follow, or into a capture.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

use super::capture::Capture;
use super::uses::Uses;
use crate::error::{Error, ErrorKind, Result};
use crate::heap::{Rank, Use};
use crate::macros::refuse;
use crate::order::{Timeline, Turn};
use crate::sync::back_off;

/// Which captures a piece of work may go into.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Work {
    /// None: the host waits for it, or counts on its running once.
    Immediate,
    /// None either. Its uses come from a graph, and not from buffers that the caller has borrowed.
    Replay,
    /// Ours. Another library's graph would not keep its memory, and could be replayed after that is freed.
    Recordable,
    /// Another library's too, since the caller vouches for the work.
    Unsafe,
}

/// The right to make the calls of one piece of work. Its drop notes that work in the blocks.
pub(crate) struct Admitted<'a, 'u, U: Uses<'u>> {
    pub turn: Turn<'a>,
    /// `None` once the work has ended.
    uses: Option<U>,
    /// The capture of ours that the work goes into.
    pub capture: Option<Arc<Capture>>,
    borrowed: PhantomData<Use<'u>>,
}

/// Takes the stream's turn, once the stream is ordered after all earlier work on these uses. `action`
/// completes "cannot".
#[inline(always)]
pub(crate) fn admit<'a, 'u, U: Uses<'u>>(
    timeline: &'a Arc<Timeline>,
    work: Work,
    action: &str,
    uses: U,
) -> Result<Admitted<'a, 'u, U>> {
    let turn = timeline.take_turn()?;
    let has_no_capture_to_mind = timeline.is_private()
        || (work == Work::Unsafe && !timeline.is_captured() && !timeline.has_moved());
    let mut is_ready = has_no_capture_to_mind && !Capture::is_any_on_this_thread();
    uses.each(|it| is_ready &= it.block.is_none_or(|block| block.is_ready(timeline.id, it.access)));
    let (turn, capture) = match is_ready {
        true => (turn, None),
        false => admit_with_care(turn, work, action, &collect(uses))?,
    };
    Ok(Admitted { turn, uses: Some(uses), capture, borrowed: PhantomData })
}

#[inline(never)]
fn collect<'u>(uses: impl Uses<'u>) -> Vec<Use<'u>> {
    let mut all = Vec::with_capacity(8);
    uses.each(|usage| all.extend(usage.block.map(|_| usage)));
    all
}

#[inline(never)]
fn admit_with_care<'a>(
    mut turn: Turn<'a>,
    work: Work,
    action: &str,
    uses: &[Use<'_>],
) -> Result<(Turn<'a>, Option<Arc<Capture>>)> {
    let (timeline, mut contest) = (turn.timeline, Contest { uses, rounds: 0, ranked: None });
    loop {
        let may_record = matches!(work, Work::Recordable | Work::Unsafe);
        if timeline.is_captured() {
            let capture = Capture::of(timeline).filter(|_| may_record);
            let capture = capture.ok_or_else(|| refusal(timeline, action))?;
            capture.begin_work(&turn, uses)?;
            return Ok((turn, Some(capture)));
        }
        if work != Work::Unsafe && timeline.is_captured_by_others()? {
            return Err(refusal(timeline, action));
        }
        if timeline.raw.is_per_thread() && Capture::has_per_thread_stream(&timeline.raw.context) {
            refuse!(
                Capturing,
                "cannot {action} on another thread's per-thread stream while this thread's is captured: \
                 use the one that is captured"
            );
        }
        match Capture::preceding(uses) {
            // It can follow recorded work only by being recorded too.
            Some((capture, _)) if may_record => {
                drop(turn);
                turn = take_turn_to_capture(timeline, action)?;
                if !timeline.is_captured() {
                    capture.join(&turn, None)?;
                }
                continue;
            }
            Some((_, true)) => refuse!(
                Capturing,
                "cannot {action} with memory that a running capture writes: do it before the capture, \
                 or after a replay"
            ),
            _ => {}
        }

        turn.begin_work()?;
        let claimed = contest.claim(&mut turn, work == Work::Replay);
        if matches!(claimed, Ok(true)) {
            return Ok((turn, None));
        }
        // The stream now waits for the past of the blocks that it did get.
        stamp(&turn, uses);
        drop(turn);
        claimed?;
        contest.revoke(timeline.id)?;
        turn = timeline.take_turn()?;
    }
}

/// One piece of work's attempts to get all of its blocks at once.
struct Contest<'a, 'u> {
    uses: &'a [Use<'u>],
    rounds: usize,
    /// From the second round on: its rank, and since when.
    ranked: Option<(Rank, Instant)>,
}

impl Contest<'_, '_> {
    fn rank(&self) -> Rank {
        self.ranked.map_or(Rank::LAST, |(rank, _)| rank)
    }

    fn claim(&self, turn: &mut Turn<'_>, is_replay: bool) -> Result<bool> {
        for &usage in self.uses {
            if let Some(block) = usage.block
                && !block.is_ready(turn.timeline.id, usage.access)
                && !block.claim(turn, usage, is_replay, self.rank())?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The caller must have no turn.
    fn revoke(&mut self, id: usize) -> Result<()> {
        self.rounds += 1;
        if self.rounds > 1 {
            back_off(self.ranked.get_or_insert_with(|| (Rank::next(), Instant::now())).1);
        }
        let mut blocks = self.uses.iter().filter_map(|usage| Some((usage.block?, usage.access)));
        blocks.try_for_each(|(block, access)| block.revoke(id, access, self.rank()))
    }
}

impl Drop for Contest<'_, '_> {
    fn drop(&mut self) {
        if let Some((rank, _)) = self.ranked {
            self.uses
                .iter()
                .filter_map(|usage| usage.block)
                .for_each(|it| it.end_reservation(rank));
        }
    }
}

#[inline(always)]
fn stamp<'u>(turn: &Turn<'_>, uses: impl Uses<'u>) {
    let (id, epoch) = (turn.timeline.id, turn.end_work());
    uses.each(|usage| _ = usage.block.inspect(|block| block.stamp(id, epoch)));
}

/// Why a captured stream does not take some work.
#[cold]
pub(crate) fn refusal(timeline: &Timeline, action: &str) -> Error {
    let why = match Capture::of(timeline) {
        Some(_) => ": do it before or after",
        None if timeline.is_captured() => {
            " by another thread: give each thread a stream of its own"
        }
        None => " by other code: do it before or after",
    };
    let message = format!("cannot {action} while the stream is captured{why}");
    Error::new(ErrorKind::Capturing, message)
}

/// The turn of a stream that is in a capture of this thread, or else free to enter one.
pub(crate) fn take_turn_to_capture<'a>(
    timeline: &'a Arc<Timeline>,
    action: &str,
) -> Result<Turn<'a>> {
    let start = Instant::now();
    loop {
        let turn = timeline.take_turn()?;
        if timeline.is_captured() && Capture::of(timeline).is_some() {
            return Ok(turn);
        }
        if timeline.is_captured_by_anyone()? {
            return Err(refusal(timeline, action));
        }
        if turn.loans > 0 {
            refuse!(Capturing, "cannot {action} while it is lent: lend it inside the capture");
        }
        if turn.waiters == 0 {
            return Ok(turn);
        }
        drop(turn);
        back_off(start);
    }
}

impl<'u, U: Uses<'u>> Admitted<'_, 'u, U> {
    /// Ends work that is not recorded, and numbers the caller's wait for it. No other thread's work comes
    /// between the two.
    pub fn end_with_mark(mut self) -> u64 {
        self.end();
        self.turn.timeline.next_mark()
    }

    #[inline(always)]
    fn end(&mut self) {
        match (self.uses.take(), &self.capture) {
            (Some(uses), None) => stamp(&self.turn, uses),
            (Some(_), Some(capture)) => capture.end_work(&self.turn),
            (None, _) => {}
        }
    }
}

impl<'u, U: Uses<'u>> Drop for Admitted<'_, 'u, U> {
    #[inline(always)]
    fn drop(&mut self) {
        self.end();
    }
}
