//! Ids, and making and ending communicators.

use cuew_nccl::*;

use super::meeting::{fail_the_forsaken, reply, waiting};
use super::objects::{Joining, Rank, World};
use crate::argument::{In, Out};
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse};
use crate::state::State;
use crate::state::table::Handle;

pub(super) const ROWS: &[Row] = &[
    row!(ncclGetUniqueId, new_id),
    waiting!(ncclCommInitRank(out: Out<ncclComm_t>, size: i32, id: ncclUniqueId, rank: i32) = |state| {
        join(state, out, size, id, rank)
    }),
    row!(ncclCommInitAll, join_all),
    row!(ncclCommGetAsyncError, state_of),
    row!(ncclCommDestroy, end).releases(),
    row!(ncclCommAbort, end).releases(),
];

fn new_id(state: &mut State, out: Out<ncclUniqueId>) -> Outcome {
    out.fill(|| Ok(World::id(state.libraries.of().add(World::default(), None))))
}

fn join(
    state: &mut State,
    out: Out<ncclComm_t>,
    size: i32,
    id: ncclUniqueId,
    rank: i32,
) -> Outcome {
    let (context, handle, thread) = (state.current()?, World::of_id(id), state.caller);
    let gpu = state.contexts.get(context)?.gpu;
    if state.libraries.of::<World>().find(handle).is_none() {
        misuse!(
            ncclInvalidArgument,
            "has an id that is not of this machine: all ranks must be in one process"
        );
    }
    let rank = add_rank(state, handle, [rank, size], gpu)?;
    out.set(rank)?;
    let world = state.libraries.of::<World>().get(handle)?;
    world.joining.push(Joining { rank, thread, reply: reply() });
    if world.gpus.len() == world.size {
        world.joining.drain(..).for_each(|it| _ = it.reply.send(Ok(())));
    }
    Ok(())
}

fn join_all(state: &mut State, out: Out<ncclComm_t>, size: i32, gpus: In<i32>) -> Outcome {
    let (world, mut ranks) = (state.libraries.of().add(World::default(), None), Vec::new());
    for rank in 0..size {
        // SAFETY: the manual has the caller give a GPU for each rank, or null.
        let gpu = if gpus.is_null() { rank } else { unsafe { gpus.get(rank as usize) }? };
        state.gpu(gpu)?;
        ranks.push(add_rank(state, world, [rank, size], gpu as usize)?);
    }
    // SAFETY: the manual has the caller give room for each rank.
    unsafe { out.set_all(&ranks) }
}

fn add_rank(
    state: &mut State,
    handle: Handle<World>,
    [rank, size]: [i32; 2],
    gpu: usize,
) -> Outcome<ncclComm_t> {
    let (world, number) = (state.libraries.of::<World>().get(handle)?, rank as usize);
    if !(0..size).contains(&rank) || ![0, size as usize].contains(&world.size) {
        misuse!(
            ncclInvalidArgument,
            "joins as rank {rank} of {size}, where others count {}",
            world.size
        );
    }
    if world.gpus.contains_key(&number) {
        misuse!(ncclInvalidArgument, "joins as rank {rank}, which has joined by this id already");
    }
    if world.gpus.values().any(|it| *it == gpu) {
        refuse!(ncclInvalidUsage, "puts a second rank on GPU {gpu}");
    }
    world.size = size as usize;
    world.gpus.insert(number, gpu);
    let rank = Rank { world: handle, number, gpu, life: ().into() };
    Ok(state.libraries.of().add(rank, Some(state.now)))
}

/// No operation fails after its call has returned.
fn state_of(state: &mut State, rank: ncclComm_t, out: Out<ncclResult_t>) -> Outcome {
    state.libraries.of::<Rank>().get(rank)?;
    out.set(ncclSuccess)
}

/// The work that is queued has all that it needs, so it ends even after an abort.
fn end(state: &mut State, handle: ncclComm_t) -> Outcome {
    let Rank { world, number, .. } = *state.libraries.of::<Rank>().get(handle)?;
    state.schedule.run_all();
    let world = state.libraries.of::<World>().get(world)?;
    world.gone.push(number);
    fail_the_forsaken(world);
    state.libraries.of::<Rank>().remove(handle, state.now)
}
