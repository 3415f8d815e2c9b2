//! Several ranks, on threads and in one thread's groups, and ranks that disagree, are missing or fail.

use std::thread;
use std::time::Duration;

use cuew_gpu::ErrorKind::*;
use cuew_gpu::collectives::Reduction::{Max, Sum};
use cuew_gpu::collectives::{Communicator, UniqueId, group};
use cuew_gpu::{Device, Result, Stream};
use cuew_mock::{Gpu, Installed, Machine};
use cuew_nccl::{ncclRemoteError, ncclSystemError};

use crate::either::collectives::case::{Case, Small, with_each_type};
use crate::rig::{assert_clean, assert_fails, count_calls, run};

fn machine(gpus: usize) -> Machine {
    Machine::default().gpus(vec![Gpu::default(); gpus])
}

fn streams() -> Result<Vec<Stream>> {
    (0..Device::list()?.len()).map(|gpu| Device::open(gpu)?.stream()).collect()
}

/// Gives each GPU a thread and a rank.
fn on_threads<T: Send>(work: impl Fn(Communicator) -> Result<T> + Sync) -> Result<Vec<T>> {
    let (id, count, work) = (UniqueId::new()?, Device::list()?.len(), &work);
    let rank =
        move |rank| work(Communicator::new(&Device::open(rank)?.stream()?, &id, rank, count)?);
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..count).map(|it| scope.spawn(move || rank(it))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn ranks_on_threads_each_get_their_result() {
    fn all<T: Small>(rank: &Communicator) -> Result<()> {
        (0..50).try_for_each(|seed| Case::new(seed, rank.world_size()).run::<T>(rank))
    }
    run(machine(2), |_| on_threads(|rank| with_each_type!(all(&rank))).map(drop));
    run(machine(3), |_| on_threads(|rank| all::<f32>(&rank)).map(drop));
}

#[test]
fn one_thread_drives_all_ranks_in_groups() {
    fn all<T: Small>(ranks: &[Communicator]) -> Result<()> {
        (100..150).try_for_each(|seed| Case::new(seed, ranks.len()).run_in_group::<T>(ranks))
    }
    run(machine(4), |_| {
        let ranks = Communicator::all(&streams()?)?;
        all::<i8>(&ranks).and(all::<f64>(&ranks))
    });
}

#[test]
fn buffers_go_round_a_ring_in_groups_and_down_a_chain_without() {
    run(machine(3), |_| {
        let ends = on_threads(|rank| {
            let own = rank.rank();
            let mut ours = rank.stream().upload(&[own as u16; 5])?;
            for _ in 0..4 {
                let mut theirs = rank.stream().device().stream()?.alloc_zeroed(5)?;
                group(|group| {
                    group.on(&rank).send(&ours, (own + 1) % 3)?;
                    group.on(&rank).receive(&mut theirs, (own + 2) % 3)
                })?;
                ours = theirs;
            }
            if own > 0 {
                rank.receive(ours.slice_mut(1..)?, own - 1)?;
            }
            if own < 2 {
                rank.send(ours.slice(..4)?, own + 1)?;
            }
            ours.to_vec()
        })?;
        assert_eq!(ends, [[2, 2, 2, 2, 2], [0, 2, 2, 2, 2], [1, 0, 2, 2, 2]]);
        Ok(())
    });
}

#[test]
fn a_group_takes_two_sets_of_ranks_that_read_the_same_buffers() {
    run(machine(2), |_| {
        let (homes, sets) =
            (streams()?, [Communicator::all(&streams()?)?, Communicator::all(&streams()?)?]);
        let mut inputs = [homes[0].upload(&[1, 5])?, homes[1].upload(&[4, 2])?];
        let mut outputs = [0, 1, 0, 1].map(|gpu| homes[gpu].alloc_zeroed::<i32>(2).unwrap());
        group(|group| {
            for (index, output) in outputs.iter_mut().enumerate() {
                let (set, gpu) = (index / 2, index % 2);
                group.on(&sets[set][gpu]).all_reduce(&inputs[gpu], output, [Sum, Max][set])?;
            }
            Ok(())
        })?;
        inputs[0].zero()?;
        drop((inputs, sets));
        assert_eq!(outputs.map(|it| it.to_vec().unwrap()), [[5, 7], [5, 7], [4, 5], [4, 5]]);
        Ok(())
    });
}

#[test]
fn the_ranks_of_one_process_may_reach_each_others_pools() {
    run(machine(3), |machine| {
        Communicator::all(&streams()?)?;
        assert_eq!(count_calls(machine, "cuCtxEnablePeerAccess"), 6);
        on_threads(|_| Ok(()))?;
        assert_eq!(count_calls(machine, "cuCtxEnablePeerAccess"), 12);
        Ok(())
    });
}

#[test]
fn lengths_must_suit_the_ranks_and_buffers_be_the_ranks_own() {
    run(machine(2), |_| {
        let ranks = Communicator::all(&streams()?)?;
        let [a, b] = [0, 1].map(|it| ranks[it].stream());
        let (x, mut y, mut far) = (a.upload(&[1, 2, 3])?, a.alloc_zeroed(3)?, b.alloc_zeroed(3)?);
        assert_fails(
            ranks[0].all_gather(&x, &mut y),
            InvalidInput,
            "with 2 rank(s) they must be as 1 to 2",
        );
        assert_fails(
            ranks[0].reduce_scatter(&x, y.slice_mut(..1)?, Sum),
            InvalidInput,
            "as 2 to 1",
        );
        assert_fails(
            ranks[0].all_gather_in_place(&mut y),
            InvalidInput,
            "3 elements among 2 ranks",
        );
        assert_fails(
            ranks[0].all_reduce(&x, &mut far, Sum),
            WrongOwner,
            "not on the device of rank 0",
        );
        let none = b.alloc_zeroed(0)?;
        group(|group| {
            group.on(&ranks[0]).broadcast(&x, &mut y, 0)?;
            group.on(&ranks[1]).broadcast(&none, &mut far, 0)
        })?;
        assert_eq!(far.to_vec()?, [1, 2, 3]);
        Ok(())
    });
}

/// Runs a program with two GPUs, whose only misuses must have these words.
fn misusing(timeout: Duration, words: &str, program: impl FnOnce() -> Result<()>) {
    let machine = machine(2).peer_timeout(timeout).install().unwrap();
    assert_fails(program(), Library, "ncclInvalidUsage");
    let misuses = machine.misuses();
    assert!(
        !misuses.is_empty() && misuses.iter().all(|it| it.to_string().contains(words)),
        "{misuses:?}"
    );
    assert_eq!(machine.unreleased().len(), 0);
}

#[test]
fn ranks_that_disagree_are_reported() {
    type Call = fn(&Communicator, &mut cuew_gpu::Buffer<f32>) -> Result<()>;
    let calls: [Call; 5] = [
        |rank, x| rank.all_reduce_in_place(x, [Sum, Max][rank.rank()]),
        |rank, x| rank.all_reduce_in_place(x.slice_mut(rank.rank()..)?, Sum),
        |rank, x| rank.broadcast_in_place(x, rank.rank()),
        |rank, x| {
            if rank.rank() == 0 {
                rank.all_gather_in_place(x)
            } else {
                rank.reduce_in_place(x, Sum, 0)
            }
        },
        |rank, x| {
            if rank.rank() == 0 { rank.send(&*x, 1) } else { rank.receive(x.slice_mut(1..)?, 0) }
        },
    ];
    for call in calls {
        misusing(Duration::MAX, "the ranks disagree: rank 0 calls", || {
            let outcomes = on_threads(|rank| Ok(call(&rank, &mut rank.stream().alloc_zeroed(4)?)))?;
            assert!(outcomes.iter().all(Result::is_err));
            outcomes.into_iter().collect()
        });
    }
}

#[test]
fn a_rank_that_never_calls_is_reported() {
    let short = Duration::from_millis(10);
    misusing(short, "of 2 ranks, only [0] have joined", || {
        Communicator::new(&streams()?[0], &UniqueId::new()?, 0, 2).map(drop)
    });
    misusing(short, "and the ranks [1] do not. A thread that has several ranks", || {
        let ranks = Communicator::all(&streams()?)?;
        ranks[0].all_reduce_in_place(&mut ranks[0].stream().upload(&[1])?, Sum)
    });
    misusing(short, "rank 1 calls Send(0) of 4 x ncclUint8, and the ranks [0] do not", || {
        let ranks = Communicator::all(&streams()?)?;
        let x = ranks[1].stream().upload(&[1])?;
        group(|group| group.on(&ranks[1]).send(&x, 0))
    });
}

#[test]
fn a_rank_that_aborts_or_ends_fails_its_peers() {
    for end in [Communicator::abort, drop] {
        run(machine(2), |_| {
            let outcome = on_threads(|rank| match rank.rank() {
                0 => rank.broadcast_in_place(&mut rank.stream().upload(&[1])?, 1),
                _ => {
                    end(rank);
                    Ok(())
                }
            });
            assert_fails(outcome, Library, "ncclRemoteError");
            Ok(())
        });
    }
}

#[test]
fn a_wait_fails_after_its_timeout_or_when_nccl_does() {
    run(machine(1), |machine| {
        let rank = Communicator::all(&streams()?)?.remove(0);
        rank.all_reduce_in_place(&mut rank.stream().upload(&[1])?, Sum)?;
        assert_fails(rank.wait(Duration::ZERO), Library, "if a peer has gone, call abort");
        machine.fail("ncclCommGetAsyncError", ncclRemoteError).unwrap();
        assert_fails(rank.wait(Duration::MAX), Library, "ncclRemoteError");
        Ok(())
    });
}

#[test]
fn with_no_nccl_an_id_and_a_communicator_say_what_to_install() {
    let words = if cfg!(windows) { "WSL" } else { "pip install nvidia-nccl" };
    run(machine(1).no_nccl(), |_| {
        assert_fails(UniqueId::new(), Unavailable, words);
        assert_fails(Communicator::all(&streams()?), Unavailable, words);
        let id = UniqueId::from_bytes(&[0; UniqueId::LEN])?;
        assert_fails(Communicator::new(&streams()?[0], &id, 0, 1), Unavailable, words);
        Ok(())
    });
}

#[test]
fn a_context_that_is_not_primary_is_refused() {
    run(machine(1), |_| {
        let mut raw = std::ptr::null_mut();
        Device::list()?;
        // SAFETY: `raw` outlives the calls, and the device takes the context over.
        let device = unsafe {
            cuew::cuCtxCreate(&mut raw, std::ptr::null_mut(), 0, 0).result()?;
            cuew::cuCtxPopCurrent(&mut raw).result()?;
            Device::from_raw(raw)
        }?;
        assert_fails(Communicator::all(&[device.stream()?]), Unsupported, "primary context");
        Ok(())
    });
}

fn each_call_of_nccl_fails(machine: &Installed) -> Result<()> {
    let mut reported = 0;
    for nth in 1.. {
        machine.fail_call(nth, ncclSystemError).unwrap();
        let result =
            Communicator::all(&streams()?).and_then(|it| Case::new(0, 2).run_in_group::<u8>(&it));
        if machine.stop_failing() {
            break;
        }
        assert_clean(machine, &format!("after failing call {nth}"));
        if result.is_err() {
            assert_fails(result, Library, "ncclSystemError");
            reported += 1;
        }
    }
    assert_eq!(reported, 5);
    Ok(())
}

#[test]
fn each_call_of_nccl_fails_in_turn() {
    run(machine(2), each_call_of_nccl_fails);
}
