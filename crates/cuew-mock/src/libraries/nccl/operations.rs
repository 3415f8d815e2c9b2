//! The collectives, sends and receives, and groups of them.

use std::ffi::c_void;
use std::sync::Arc;

use cuew::CUstream;
use cuew_nccl::*;

use super::arithmetic::element;
use super::group;
use super::meeting::{post, waiting};
use super::objects::{Kind, Operation, Rank, Request, World};
use super::transfer::expect_no_capture;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, unmodelled};
use crate::state::State;

type Source = *const c_void;
type Target = *mut c_void;

/// Each row is a function, its buffers, its parameters between the type and the communicator, and its kind.
macro_rules! rows {
    ($($function:ident($($buffer:ident: $pointer:ty),*; $($name:ident: $type:ty),*) = $kind:expr;)*) => {[
        row!(ncclGroupStart, start_group),
        waiting!(ncclGroupEnd() = |state| end_group(state)).releases(),
        $(waiting!($function(
            $($buffer: $pointer,)* count: usize, data: ncclDataType_t, $($name: $type,)* rank: ncclComm_t,
            stream: CUstream
        ) = |state| {
            add(state, Request { kind: $kind, count, data }, &[$($buffer as u64),*], rank, stream)
        }),)*
    ]};
}

pub(super) const ROWS: &[Row] = &rows! {
    ncclAllReduce(from: Source, to: Target; how: ncclRedOp_t) = Kind::AllReduce(how);
    ncclReduce(from: Source, to: Target; how: ncclRedOp_t, root: i32) = Kind::Reduce(how, root as usize);
    ncclReduceScatter(from: Source, to: Target; how: ncclRedOp_t) = Kind::ReduceScatter(how);
    ncclAllGather(from: Source, to: Target;) = Kind::AllGather;
    ncclBroadcast(from: Source, to: Target; root: i32) = Kind::Broadcast(root as usize);
    ncclSend(from: Source; peer: i32) = Kind::Send(peer as usize);
    ncclRecv(to: Target; peer: i32) = Kind::Receive(peer as usize);
};

fn start_group(_: &mut State) -> Outcome {
    group::start();
    Ok(())
}

fn end_group(state: &mut State) -> Outcome {
    let (operations, is_doomed) = (group::end()?, state.is_doomed);
    operations.into_iter().filter(|_| !is_doomed).try_for_each(|it| post(state, it))
}

/// `buffers` has the input and the output, or the one that a send or a receive has.
fn add(
    state: &mut State,
    request: Request,
    buffers: &[u64],
    handle: ncclComm_t,
    stream: CUstream,
) -> Outcome {
    let Rank { world, number: rank, gpu, ref life } = *state.libraries.of::<Rank>().get(handle)?;
    let (life, size) = (Arc::downgrade(life), state.libraries.of::<World>().get(world)?.size);
    let stream = state.stream(stream)?;
    let context = state.streams.get(stream)?.context;
    if state.contexts.get(context)?.gpu != gpu {
        misuse!(ncclInvalidArgument, "uses a stream of another GPU than that of rank {rank}");
    }
    let (parts, how, other) = match request.kind {
        Kind::AllReduce(how) => ([1, 1], how, rank),
        Kind::Reduce(how, root) => ([1, (rank == root).into()], how, root),
        Kind::ReduceScatter(how) => ([size, 1], how, rank),
        Kind::AllGather => ([1, size], ncclSum, rank),
        Kind::Broadcast(root) => ([(rank == root).into(), 1], ncclSum, root),
        Kind::Send(peer) => ([1, 0], ncclSum, peer),
        Kind::Receive(peer) => ([0, 1], ncclSum, peer),
    };
    if other >= size {
        misuse!(ncclInvalidArgument, "names rank {} of {size}", other as i32);
    }
    if how.0 > ncclAvg.0 {
        unmodelled!("the reduction {how:?}");
    }
    let bytes = request.count.saturating_mul(element(request.data)?.0);
    let [input, output] = [(buffers[0], parts[0]), (buffers[buffers.len() - 1], parts[1])]
        .map(|(address, parts)| (address, bytes.saturating_mul(parts)));
    expect_apart_or_in_place(input, output, rank)?;
    let operation = Operation { request, world, rank, life, input, output, stream, context };
    if size > 1 {
        expect_no_capture(state, &operation)?;
    }
    group::add(operation).map_or(Ok(()), |it| post(state, it))
}

/// In place, the two are the same, or the shorter is the rank's part of the longer.
fn expect_apart_or_in_place(a: (u64, usize), b: (u64, usize), rank: usize) -> Outcome {
    let (short, long) = if a.1 < b.1 { (a, b) } else { (b, a) };
    let end = |(address, bytes): (u64, usize)| address.saturating_add(bytes as u64);
    let offset = if short.1 == long.1 { 0 } else { short.1.saturating_mul(rank) };
    if a.0.max(b.0) < end(a).min(end(b)) && short.0 != end((long.0, offset)) {
        misuse!(ncclInvalidArgument, "has buffers that overlap, and are not in place");
    }
    Ok(())
}
