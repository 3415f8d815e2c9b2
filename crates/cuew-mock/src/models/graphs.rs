//! Capturing streams into a graph, and replaying that.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::mem::discriminant;
use std::ptr::null_mut;
use std::sync::Arc;

use cuew::*;

use crate::argument::Out;
use crate::device::order::{Actor, Clock, Lane, Stamp};
use crate::device::pending::Task;
use crate::device::work::Work;
use crate::export::{Row, row};
use crate::failure::{Failure, Outcome, misuse, refuse, unmodelled};
use crate::process::Needs;
use crate::state::State;
use crate::state::graph::{Node, Position, edges};
use crate::state::objects::{Capture, Graph, Instance, Ordering};
use crate::state::table::new_number;

pub(super) const ROWS: &[Row] = &[
    row!(cuThreadExchangeStreamCaptureMode, exchange_mode).needs(Needs::Start).releases(),
    row!(cuStreamBeginCapture_v2, begin),
    row!(cuStreamIsCapturing, status),
    row!(cuStreamEndCapture, end).releases(),
    row!(cuGraphInstantiate, instantiate),
    row!(cuGraphInstantiate_v2, instantiate_with_log),
    row!(cuGraphExecUpdate_v1, |it: &mut State, instance, graph, node: Out<_>, result: Out<_>| {
        update(it, instance, graph, |info| {
            node.offer(info.errorNode);
            result.set(info.result)
        })
    }),
    row!(cuGraphExecUpdate_v2, |it: &mut State, instance, graph, out: Out<_>| {
        update(it, instance, graph, |info| out.set(info))
    }),
    row!(cuGraphLaunch, launch),
    row!(cuGraphDestroy, destroy).releases(),
    row!(cuGraphExecDestroy, destroy_instance).releases(),
];

fn exchange_mode(state: &mut State, mode: Out<CUstreamCaptureMode>) -> Outcome {
    // SAFETY: it points to one.
    let new = unsafe { mode.get(0) }?;
    mode.set(std::mem::replace(&mut state.thread().capture_mode, new))
}

fn begin(state: &mut State, stream: CUstream, mode: CUstreamCaptureMode) -> Outcome {
    let origin = state.stream(stream)?;
    let this = state.streams.get(origin)?;
    if this.ordering == Ordering::Null {
        misuse!(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "cannot capture the null stream");
    }
    if this.capture.is_some() {
        misuse!(CUDA_ERROR_ILLEGAL_STATE, "finds {} being captured already", this.name);
    }
    let number = *this.capture.insert(new_number());
    let (began, thread, members) =
        (state.now, state.caller, BTreeMap::from([(origin, Position::default())]));
    let capture =
        Capture { origin, began, thread, mode, nodes: Vec::new(), members, invalidated_by: None };
    state.captures.insert(number, capture);
    Ok(())
}

fn status(state: &mut State, stream: CUstream, out: Out<CUstreamCaptureStatus>) -> Outcome {
    let stream = state.stream(stream)?;
    if state.capture_behind(stream)?.is_some() {
        refuse!(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "asks about the null stream during a capture");
    }
    out.set(
        match state.streams.get(stream)?.capture.and_then(|number| state.captures.get(&number)) {
            None => CU_STREAM_CAPTURE_STATUS_NONE,
            Some(Capture { invalidated_by: None, .. }) => CU_STREAM_CAPTURE_STATUS_ACTIVE,
            Some(_) => CU_STREAM_CAPTURE_STATUS_INVALIDATED,
        },
    )
}

fn end(state: &mut State, stream: CUstream, out: Out<CUgraph>) -> Outcome {
    let stream = state.stream(stream)?;
    out.offer(null_mut());
    let this = state.streams.get(stream)?;
    let (name, number) = (this.name.clone(), this.capture);
    let Some((number, capture)) = number.and_then(|it| Some((it, state.captures.get(&it)?))) else {
        misuse!(CUDA_ERROR_ILLEGAL_STATE, "finds that {name} is not being captured");
    };
    if capture.origin != stream {
        state.invalidate(number);
        misuse!(
            CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
            "ends on {name} a capture that began on another"
        );
    }
    let is_stranger =
        capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture.thread != state.caller;
    let Some(Capture { nodes, members, invalidated_by, .. }) = state.close_capture(number) else {
        return Ok(());
    };
    if is_stranger {
        misuse!(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "ends a capture that another thread began");
    }
    if let Some(call) = invalidated_by {
        refuse!(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "finds that {call} invalidated the capture");
    }
    let mut tasks = nodes.iter().map(|node| &node.task);
    if let Some(loose) = tasks.find(|task| !members[&stream].clock.has(task.turn.stamp)) {
        misuse!(
            CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
            "finds that {name} never waited for {}",
            loose.turn.actor
        );
    }
    // A program does not take the graph of a call that fails.
    if !state.is_doomed && !out.is_null() {
        let graph = Graph { nodes: nodes.into(), handles: Vec::new() };
        out.set(state.graphs.add(graph, Some(state.now)))?;
    }
    Ok(())
}

fn instantiate(state: &mut State, out: Out<CUgraphExec>, graph: CUgraph, flags: u64) -> Outcome {
    if flags != 0 {
        unmodelled!("a graph with the flags {flags}");
    }
    out.fill(|| {
        let (context, nodes) = (state.current()?, state.graphs.get(graph)?.nodes.clone());
        expect_loaded(state, &nodes)?;
        Ok(state.instances.add(
            Instance { context, nodes, was_launched: false, clock: Clock::default() },
            Some(state.now),
        ))
    })
}

fn instantiate_with_log(
    state: &mut State,
    out: Out<CUgraphExec>,
    graph: CUgraph,
    _: *mut CUgraphNode,
    _: *mut c_char,
    _: usize,
) -> Outcome {
    instantiate(state, out, graph, 0)
}

/// A graph does not keep its kernels' modules. NVIDIA's driver crashes on one that was unloaded.
fn expect_loaded(state: &mut State, nodes: &[Node]) -> Outcome {
    for Node { task, settings, .. } in nodes {
        let Some(Err(gone)) = settings.map(|it| state.functions.get(it.function)) else { continue };
        let why = format!("has {}, and so {}: keep its module loaded", task.turn.actor, gone.why);
        return Err(Failure { why, ..gone });
    }
    Ok(())
}

/// Each node must be of the same type as before, and have the same edges. As in NVIDIA's driver, a
/// kernel of a graph that has been launched keeps the shape of its clusters, and the call succeeds.
fn update(
    state: &mut State,
    instance: CUgraphExec,
    graph: CUgraph,
    tell: impl FnOnce(CUgraphExecUpdateResultInfo) -> Outcome,
) -> Outcome {
    let new = state.graphs.get(graph)?.nodes.clone();
    expect_loaded(state, &new)?;
    let Instance { nodes: old, was_launched, .. } = state.instances.get(instance)?;
    let types = |nodes: &[Node]| Vec::from_iter(nodes.iter().map(|it| discriminant(&it.task.work)));
    let result = match types(&new) == types(old) && edges(&new).eq(edges(old)) {
        true => CU_GRAPH_EXEC_UPDATE_SUCCESS,
        false => CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
    };
    tell(CUgraphExecUpdateResultInfo { result, ..Default::default() })?;
    if result != CU_GRAPH_EXEC_UPDATE_SUCCESS {
        refuse!(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "is given a graph of another shape");
    }
    let mut updated = new.to_vec();
    for (new, old) in updated.iter_mut().zip(old.iter()).filter(|_| *was_launched) {
        if let (Work::Kernel(new), Work::Kernel(old)) = (&mut new.task.work, &old.task.work) {
            Arc::make_mut(new).shape.cluster = old.shape.cluster;
        }
    }
    *old = updated.into();
    Ok(())
}

/// Its branches are ordered only as the captured streams were.
fn launch(state: &mut State, handle: CUgraphExec, stream: CUstream) -> Outcome {
    let stream = state.stream(stream)?;
    let nodes = state.instances.get(handle)?.nodes.clone();
    state.outside_capture(stream)?;
    expect_loaded(state, &nodes)?;
    let (mut start, ticks) = (state.position(stream)?, state.schedule.ticks);
    let instance = state.instances.get(handle)?;
    start.join(&instance.clock);
    let replayed = |Stamp { lane, tick }| Stamp {
        lane: Lane { graph: handle.addr(), ..lane },
        tick: ticks + tick,
    };
    (instance.clock, instance.was_launched) = (start.clone(), true);
    for Task { turn, work } in nodes.iter().map(|node| &node.task) {
        let mut after = start.clone();
        turn.clock.stamps().for_each(|stamp| after.add(replayed(stamp)));
        let actor = Actor { replayed_by: Some(state.now), ..turn.actor.clone() };
        instance.clock.join(&state.schedule.push(
            replayed(turn.stamp).lane,
            after,
            actor,
            work.clone(),
        ));
    }
    instance.clock.forget(&state.schedule.unawaited);
    let end = instance.clock.clone();
    state.advance(stream, &end)
}

fn destroy(state: &mut State, graph: CUgraph) -> Outcome {
    for node in std::mem::take(&mut state.graphs.get(graph)?.handles) {
        state.nodes.remove(node, state.now)?;
    }
    state.graphs.remove(graph, state.now)
}

fn destroy_instance(state: &mut State, instance: CUgraphExec) -> Outcome {
    state.instances.remove(instance, state.now)
}
