//! Events, which order streams and draw them into captures.

use cuew::*;

use crate::argument::Out;
use crate::device::order::Clock;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse, unmodelled};
use crate::state::State;
use crate::state::objects::{Event, Mark};

pub(super) const ROWS: &[Row] = &[
    row!(cuEventCreate, create),
    row!(cuEventDestroy_v2, destroy).releases(),
    row!(cuEventRecord, record),
    row!(cuStreamWaitEvent, hold_up),
    row!(cuEventSynchronize, synchronize),
    row!(cuEventQuery, query),
    row!(cuEventElapsedTime_v1, elapsed_time),
    row!(cuEventElapsedTime_v2, elapsed_time),
];

fn create(state: &mut State, out: Out<CUevent>, flags: u32) -> Outcome {
    out.fill(|| {
        let (context, is_timed) = (state.current()?, flags & CU_EVENT_DISABLE_TIMING.0 == 0);
        if flags & !(CU_EVENT_DISABLE_TIMING.0 | CU_EVENT_BLOCKING_SYNC.0) != 0 {
            unmodelled!("an event with the flags {flags}");
        }
        let event = Event { context, is_timed, mark: Mark::Nothing, was_polled: false };
        Ok(state.events.add(event, Some(state.now)))
    })
}

fn destroy(state: &mut State, event: CUevent) -> Outcome {
    state.events.remove(event, state.now)
}

fn record(state: &mut State, event: CUevent, stream: CUstream) -> Outcome {
    let stream = state.stream(stream)?;
    let (ours, theirs) = (state.events.get(event)?.context, state.streams.get(stream)?);
    if ours != theirs.context {
        misuse!(CUDA_ERROR_INVALID_HANDLE, "records another context's event on {}", theirs.name);
    }
    let mark = match state.capture_for_work(stream)? {
        Some(number) => {
            let position = state.captures.get(&number).and_then(|it| it.members.get(&stream));
            Mark::Captured(position.cloned().unwrap_or_default(), number)
        }
        None => Mark::Queued(state.position(stream)?, state.schedule.ticks),
    };
    let event = state.events.get(event)?;
    (event.mark, event.was_polled) = (mark, false);
    Ok(())
}

fn hold_up(state: &mut State, stream: CUstream, event: CUevent, flags: u32) -> Outcome {
    if flags != 0 {
        unmodelled!("a wait with the flags {flags}");
    }
    let stream = state.stream(stream)?;
    let mark = state.events.get(event).map(|event| event.mark.clone());
    match (
        mark.inspect_err(|_| state.invalidate_capture_of(stream))?,
        state.capture_for_work(stream)?,
    ) {
        (Mark::Nothing, _) => Ok(()),
        (Mark::Queued(clock, _), None) => state.advance(stream, &clock),
        (Mark::Queued(..), Some(own)) => {
            state.invalidate(own);
            misuse!(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "has a capture wait for work outside it")
        }
        (Mark::Captured(position, number), own) => {
            let Some(capture) = state.captures.get_mut(&number) else {
                misuse!(CUDA_ERROR_INVALID_VALUE, "waits for an event of a capture that has ended");
            };
            if let Some(own) = own.filter(|own| *own != number) {
                state.invalidate(own);
                state.invalidate(number);
                misuse!(CUDA_ERROR_STREAM_CAPTURE_MERGE, "would merge two captures");
            }
            capture.members.entry(stream).or_default().join(&position);
            state.streams.get(stream)?.capture = Some(number);
            Ok(())
        }
    }
}

/// What the host waits for if it waits for the event.
fn clock_of(state: &mut State, event: CUevent) -> Outcome<Clock> {
    match state.events.get(event)?.mark.clone() {
        Mark::Nothing => Ok(Clock::default()),
        Mark::Queued(clock, _) => state.beside_captures().map(|()| clock),
        Mark::Captured(_, number) if state.captures.contains_key(&number) => {
            state.invalidate(number);
            misuse!(CUDA_ERROR_CAPTURED_EVENT, "uses an event that was recorded in a capture")
        }
        Mark::Captured(..) => {
            misuse!(CUDA_ERROR_INVALID_VALUE, "uses an event of a capture that has ended")
        }
    }
}

fn synchronize(state: &mut State, event: CUevent) -> Outcome {
    let clock = clock_of(state, event)?;
    state.synchronize(&clock)
}

fn query(state: &mut State, event: CUevent) -> Outcome {
    let (clock, mut was_polled) = (clock_of(state, event)?, state.events.get(event)?.was_polled);
    let outcome = state.poll(&clock, &mut was_polled);
    state.events.get(event)?.was_polled = was_polled;
    outcome
}

/// Each piece of work on the machine takes a millisecond.
fn elapsed_time(state: &mut State, out: Out<f32>, start: CUevent, end: CUevent) -> Outcome {
    let mut ticks_at = |event| match state.events.get(event)? {
        Event { is_timed: true, mark: Mark::Queued(clock, ticks), .. } => {
            if !state.schedule.is_done(clock) {
                refuse!(CUDA_ERROR_NOT_READY, "needs an event that the host has not waited for");
            }
            Ok(*ticks as f64)
        }
        Event { is_timed: true, mark: Mark::Captured(..), .. } => {
            misuse!(CUDA_ERROR_INVALID_VALUE, "uses an event that was recorded in a capture")
        }
        _ => misuse!(
            CUDA_ERROR_INVALID_HANDLE,
            "uses an event that is untimed or was never recorded"
        ),
    };
    let (start, end) = (ticks_at(start)?, ticks_at(end)?);
    out.set((end - start) as f32)
}
