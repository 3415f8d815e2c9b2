//! Queueing the work of operations that belong together.
//!
//! Each rank's stream gets two pieces of work. The first reads the rank's input. The second waits for all the
//! first pieces, and writes the rank's output.

use std::sync::{Arc, Mutex};

use super::arithmetic::element;
use super::objects::{Kind, Operation, Request};
use crate::device::launch::Launch;
use crate::device::order::Clock;
use crate::failure::{Outcome, misuse, unmodelled};
use crate::libraries::common::submit;
use crate::process::lock;
use crate::state::State;

/// The operations are a send and its receive, or one collective's in the order of the ranks.
pub(super) fn queue(state: &mut State, operations: &[&Operation]) -> Outcome {
    let first = operations[0];
    let agrees = |it: &&&Operation| match first.request.kind {
        Kind::Send(_) => Request { kind: first.request.kind, ..it.request } == first.request,
        _ => it.request == first.request,
    };
    if let Some(Operation { rank, request, .. }) = operations.iter().find(|it| !agrees(it)) {
        misuse!(
            cuew_nccl::ncclInvalidUsage,
            "finds that the ranks disagree: rank {} calls {}, and rank {rank} calls {request}",
            first.rank,
            first.request
        );
    }
    let is_alone = operations.iter().all(|it| it.stream == first.stream);
    let (inputs, mut all_read) =
        (Arc::new(Mutex::new(vec![Vec::new(); operations.len()])), Clock::default());
    for (index, operation) in operations.iter().enumerate() {
        let (inputs, (address, bytes)) = (inputs.clone(), operation.input);
        let read =
            move |launch: &Launch| lock(&inputs)[index] = launch.pointer(address).read(bytes);
        submit_for(state, operation, operation.input, read)?;
        if !is_alone {
            all_read.join(&state.position(operation.stream)?);
        }
    }
    let (_, reduce) = element(first.request.data)?;
    for operation in operations {
        let Operation { request, rank, output: (address, bytes), .. } = **operation;
        let inputs = inputs.clone();
        if !is_alone {
            state.advance(operation.stream, &all_read)?;
        }
        submit_for(state, operation, operation.output, move |launch| {
            let inputs = lock(&inputs);
            let (all, start) = match request.kind {
                Kind::AllReduce(how) | Kind::Reduce(how, _) => (reduce(&inputs, how), 0),
                Kind::ReduceScatter(how) => (reduce(&inputs, how), rank * bytes),
                // The ranks that have no input add nothing.
                _ => (inputs.concat(), 0),
            };
            launch.pointer(address).write(&all[start..start + bytes]);
        })?;
    }
    Ok(())
}

/// Replays would have to meet as calls do.
pub(super) fn expect_no_capture(state: &mut State, operation: &Operation) -> Outcome {
    if state.capture_for_work(operation.stream)?.is_some() {
        unmodelled!("capturing an operation of NCCL that has several ranks");
    }
    Ok(())
}

/// Queues work on an operation's stream, whichever thread and context that is of.
fn submit_for(
    state: &mut State,
    operation: &Operation,
    part: (u64, usize),
    work: impl Fn(&Launch) + Send + Sync + 'static,
) -> Outcome {
    let life = operation.life.clone();
    state.thread().contexts.push(operation.context);
    let outcome = submit(state, operation.stream, "NCCL's operation", [part], move |launch| {
        assert!(life.strong_count() > 0, "its communicator has been destroyed or aborted");
        work(launch);
    });
    state.thread().contexts.pop();
    outcome
}
