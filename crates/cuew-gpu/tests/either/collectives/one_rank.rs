//! One rank's results, refusals, order, graphs and end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use cuew_gpu::ErrorKind::*;
use cuew_gpu::collectives::Reduction::{Average, Sum};
use cuew_gpu::collectives::{Communicator, UniqueId, group};
use cuew_gpu::{Buffer, Device, Result, Stream};

use super::case::{Case, Small, with_each_type};
use crate::either::rig::refused;

crate::on_either_gpu!(
    each_collective_gives_its_result_alone_and_in_a_group,
    a_rank_sends_itself_any_type_and_any_length,
    operations_run_in_the_order_of_the_calls_among_other_streams_work,
    a_group_that_fails_or_panics_queues_nothing,
    ranks_lengths_and_overlaps_that_make_no_sense_are_refused,
    a_rank_joins_works_and_ends_beside_another_streams_capture,
    after_an_abort_a_graph_of_the_rank_is_refused,
);

crate::with_each_call_failing!(
    the_first_operations_may_be_captured_and_the_graph_outlives_all_else
);

/// On a GPU a copy of so many `u32` takes long enough for a missing wait to show.
const LONG: usize = if crate::ROOM == usize::MAX { 1 << 26 } else { 100 };

fn alone() -> Result<(Stream, Communicator)> {
    let (stream, id) =
        (Device::open(0)?.stream()?, UniqueId::from_bytes(UniqueId::new()?.as_bytes())?);
    Ok((stream.clone(), Communicator::new(&stream, &id, 0, 1)?))
}

fn pass(rank: &Communicator, from: &Buffer<u32>, to: &mut Buffer<u32>) -> Result<()> {
    group(|group| {
        group.on(rank).receive(to, 0)?;
        group.on(rank).send(from, 0)
    })
}

fn each_collective_gives_its_result_alone_and_in_a_group() -> Result<()> {
    fn all<T: Small>(ranks: &[Communicator]) -> Result<()> {
        (0..50).try_for_each(|seed| Case::new(seed, 1).run::<T>(&ranks[0]))?;
        (50..60).try_for_each(|seed| Case::new(seed, 1).run_in_group::<T>(ranks))
    }
    let ranks = Communicator::all(&[Device::open(0)?.stream()?])?;
    assert_eq!((ranks[0].rank(), ranks[0].world_size()), (0, 1));
    with_each_type!(all(&ranks))
}

fn a_rank_sends_itself_any_type_and_any_length() -> Result<()> {
    let (stream, rank) = alone()?;
    let (x, mut y) =
        (stream.upload(&[[1_u8, 2, 3], [4, 5, 6]])?, stream.alloc_zeroed::<[u8; 3]>(3)?);
    let (mut first, mut rest) = y.split_at_mut(1)?;
    let (mut none, mut rest) = rest.split_at_mut(0)?;
    group(|group| {
        for part in [1..2, 0..0, 0..2] {
            group.on(&rank).send(x.slice(part)?, 0)?;
        }
        [&mut first, &mut none, &mut rest]
            .into_iter()
            .try_for_each(|it| group.on(&rank).receive(it, 0))
    })?;
    rank.wait(Duration::MAX)?;
    assert_eq!(y.to_vec()?, [[4, 5, 6], [1, 2, 3], [4, 5, 6]]);

    // More bytes than an `int` counts, on a GPU.
    let mut x = stream.alloc_zeroed::<u32>(9 * LONG)?;
    let mut y = stream.alloc_zeroed(x.len())?;
    x.slice_mut(9 * LONG - 1..)?.fill(7)?;
    rank.all_gather(&x, &mut y)?;
    x.zero()?;
    pass(&rank, &y, &mut x)?;
    assert_eq!(x.slice(9 * LONG - 2..)?.to_vec()?, [0, 7]);
    Ok(())
}

fn operations_run_in_the_order_of_the_calls_among_other_streams_work() -> Result<()> {
    let (stream, rank) = alone()?;
    let (before, after) = (stream.device().stream()?, stream.device().stream()?);
    for value in 1..=4 {
        let (mut x, mut y) = (before.alloc_zeroed(LONG)?, after.alloc_zeroed(LONG)?);
        x.fill(value)?;
        if value % 2 == 0 { rank.all_reduce(&x, &mut y, Sum) } else { pass(&rank, &x, &mut y) }?;
        x.fill(0)?;
        drop(x);
        assert_eq!(y.slice(LONG - 2..)?.to_vec()?, [value; 2]);
    }
    let (x, mut y) = (before.upload(&[5.0f32])?, after.alloc_zeroed(1)?);
    rank.all_reduce(&x, &mut y, Average)?;
    drop((x, rank, stream));
    assert_eq!(y.to_vec()?, [5.0]);
    Ok(())
}

fn a_group_that_fails_or_panics_queues_nothing() -> Result<()> {
    let (stream, rank) = alone()?;
    let (x, mut y) = (stream.upload(&[1_u32, 2])?, stream.alloc_zeroed(2)?);
    let failed = group(|group| {
        group.on(&rank).all_gather(&x, &mut y)?;
        group.on(&rank).send(&x, 1)
    });
    refused(failed, InvalidInput, "there is no rank 1 of 1")?;
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        group(|group| {
            group.on(&rank).all_gather(&x, &mut y)?;
            std::panic::resume_unwind(Box::new(()))
        })
    }));
    assert!(panicked.is_err());
    refused(group(|_| rank.all_gather(&x, &mut y)), InUse, "use group.on(communicator)")?;
    refused(group(|_| group(|_| Ok(()))), InUse, "a group inside another")?;
    group(|_| Ok(()))?;
    assert_eq!(y.to_vec()?, [0, 0]);
    rank.all_gather(&x, &mut y)?;
    assert_eq!(y.to_vec()?, [1, 2]);
    Ok(())
}

fn ranks_lengths_and_overlaps_that_make_no_sense_are_refused() -> Result<()> {
    let ((stream, rank), id) = (alone()?, UniqueId::new()?);
    let (x, mut y) = (stream.upload(&[1_u32, 2, 3])?, stream.alloc_zeroed(2)?);
    // SAFETY: `y` outlives it, and nothing runs.
    let alias = unsafe { Buffer::<u32>::borrow_raw(&stream, y.as_raw(), 2) };
    for (outcome, words) in [
        (UniqueId::from_bytes(&[0; 127]).map(drop), "an id has 128 bytes, and not 127"),
        (Communicator::new(&stream, &id, 2, 2).map(drop), "there is no rank 2 of 2"),
        (Communicator::new(&stream, &id, 0, usize::MAX).map(drop), "there is no rank 0 of"),
        (Communicator::all(&[]).map(drop), "at least one stream"),
        (
            Communicator::all(&[stream.clone(), stream.clone()]).map(drop),
            "two streams are on GPU 0",
        ),
        (rank.all_reduce(&x, &mut y, Sum), "the input has 3 elements and the output 2"),
        (rank.broadcast(x.slice(..1)?, &mut y, 0), "the input has 1 elements and the output 2"),
        (rank.reduce_in_place(&mut y, Sum, usize::MAX), "there is no rank"),
        (rank.all_reduce(&alias, &mut y, Sum), "the output overlaps the input"),
        (rank.send(&x, 0), "only in a group"),
        (group(|group| group.on(&rank).send(&x, 0)), "sends itself [12] bytes, but receives []"),
        (pass(&rank, &x, &mut y), "sends itself [12] bytes, but receives [8]"),
    ] {
        refused(outcome, InvalidInput, words)?;
    }
    refused(stream.capture(|| rank.wait(Duration::ZERO)), Capturing, "cannot wait")?;
    // That ends NCCL's wait for the id's ranks.
    Communicator::new(&stream, &id, 0, 1).map(drop)
}

fn the_first_operations_may_be_captured_and_the_graph_outlives_all_else() -> Result<()> {
    let (captured, rank) = alone()?;
    let stream = captured.device().stream()?;
    let (mut x, mut z) = (stream.alloc_zeroed(2)?, stream.alloc_zeroed(2)?);
    let graph = captured.capture(|| {
        let mut y = captured.alloc_zeroed(2)?;
        rank.all_reduce(&x, &mut y, Sum)?;
        pass(&rank, &y, &mut z)
    })?;
    drop((captured, rank));
    // That would end a communicator which nothing holds.
    stream.device().free_memory()?;
    for values in [[1, 2], [3, 4]] {
        x.copy_from_host(&values)?;
        stream.replay(&graph)?;
        assert_eq!(z.to_vec()?, values);
    }
    Ok(())
}

fn a_rank_joins_works_and_ends_beside_another_streams_capture() -> Result<()> {
    let captured = Device::open(0)?.stream()?;
    let mut x = captured.alloc_zeroed::<u32>(1)?;
    let graph = captured.capture(|| {
        let (stream, rank) = alone()?;
        let mut y = stream.alloc_zeroed(1)?;
        pass(&rank, &stream.upload(&[3])?, &mut y)?;
        assert_eq!(y.to_vec()?, [3]);
        rank.abort();
        x.fill(7)
    })?;
    captured.replay(&graph)?;
    assert_eq!(x.to_vec()?, [7]);
    Ok(())
}

fn after_an_abort_a_graph_of_the_rank_is_refused() -> Result<()> {
    let (stream, rank) = alone()?;
    let (x, mut y) = (stream.upload(&[1])?, stream.alloc_zeroed(1)?);
    let graph = stream.capture(|| pass(&rank, &x, &mut y))?;
    stream.replay(&graph)?;
    rank.wait(Duration::from_secs(60))?;
    rank.abort();
    refused(stream.replay(&graph), InUse, "capture it again")?;
    assert_eq!(y.to_vec()?, [1]);
    Ok(())
}
