//! Putting work on a stream, and waiting for it.

use std::mem;

use cuew::*;

use super::objects::Ordering;
use super::whole::State;
use crate::device::order::{Actor, Clock, Lane, Stamp, Turn};
use crate::device::schedule::Task;
use crate::device::work::Work;
use crate::failure::{Outcome, refuse};

impl State {
    /// Queues work, and gives where the stream then stands. In a capture it is only recorded.
    pub fn submit(&mut self, stream: CUstream, work: Work) -> Outcome<Option<Clock>> {
        let kernel = match &work {
            Work::Kernel(invocation) => Some(invocation.kernel.name.clone()),
            _ => None,
        };
        let name = self.streams.get(stream)?.name.clone();
        let actor = Actor { origin: self.now, kernel, stream: name, replayed_by: None };
        let lane = Lane { stream: stream.addr(), graph: 0 };
        if let Some(capture) =
            self.capture_for_work(stream)?.and_then(|it| self.captures.get_mut(&it))
        {
            let stamp = Stamp { lane, tick: capture.tasks.len() as u64 + 1 };
            let clock = capture.members.entry(stream).or_default();
            clock.add(stamp);
            capture.tasks.push(Task { turn: Turn { actor, stamp, clock: clock.clone() }, work });
            return Ok(None);
        }
        let after = self.position(stream)?;
        let clock = self.schedule.push(lane, after, actor, work);
        self.advance(stream, &clock).map(|()| Some(clock))
    }

    /// All that the next work on a stream has to wait for.
    pub fn position(&mut self, stream: CUstream) -> Outcome<Clock> {
        let this = self.streams.get(stream)?;
        let (mut clock, ordering, context) =
            (this.clock.clone(), this.ordering, self.contexts.get(this.context)?);
        match (ordering, context.default_streams.get(&None)) {
            (Ordering::Null, _) => clock.join(&context.blocking_work),
            (Ordering::Blocking, Some(&null)) => clock.join(&self.streams.get(null)?.clock),
            _ => {}
        }
        Ok(clock)
    }

    /// Has a stream's later work wait for `clock`.
    pub fn advance(&mut self, stream: CUstream, clock: &Clock) -> Outcome {
        let this = self.streams.get(stream)?;
        let context = self.contexts.get(this.context)?;
        let blocking =
            Some(&mut context.blocking_work).filter(|_| this.ordering == Ordering::Blocking);
        for known in [&mut this.clock, &mut context.work].into_iter().chain(blocking) {
            known.join(clock);
            known.forget(&self.schedule.unawaited);
        }
        Ok(())
    }

    pub fn wait(&mut self, clock: &Clock) -> Outcome {
        self.schedule.wait(clock);
        self.pools.values_mut().for_each(|pool| pool.shrink_to(pool.threshold));
        self.health()
    }

    /// Unfinished work is "not ready" once, and done at the next query, so that a loop of them ends.
    pub fn poll(&mut self, clock: &Clock, was_polled: &mut bool) -> Outcome {
        if !mem::take(was_polled) && !self.schedule.is_done(clock) {
            *was_polled = true;
            refuse!(CUDA_ERROR_NOT_READY, "finds work that has not run");
        }
        self.wait(clock)
    }
}
