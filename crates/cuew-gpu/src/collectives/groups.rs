//! Queueing an operation: at once, or together with the others of a group.
//!
//! In one of its groups, NCCL queues nothing until the end. So ours only notes each operation, and calls NCCL after
//! the user's closure has returned. No code of the user's runs while NCCL's group is open.

use std::cell::{Cell, RefCell};
use std::ptr;

use cuew::CUstream;
use cuew_nccl::{ncclGroupEnd, ncclGroupStart};

use super::communicator::Communicator;
use super::operation::{Kind, Operands, Operation};
use crate::calls::check;
use crate::layer::Use;
use crate::macros::refuse;
use crate::{Result, Stream};

thread_local!(static IS_IN_GROUP: Cell<bool> = const { Cell::new(false) });

/// The operations that a [`group`] has so far. It borrows their communicators and buffers.
#[derive(Debug)]
pub struct Group<'a>(RefCell<Vec<Operation<'a>>>);

/// A communicator in a [`Group`]. It has the same operations, and adds each to the group.
#[derive(Clone, Copy, Debug)]
pub struct Member<'g, 'a> {
    group: &'g Group<'a>,
    communicator: &'a Communicator,
}

/// Queues the operations that `add` gives to the group as one, once `add` has returned. If it fails or panics,
/// none is queued.
///
/// They may run in any order or at once, so none can use what another writes. Use a group to call for several ranks
/// from one thread, to send and receive at the same time, or to launch many small collectives together.
///
/// ```no_run
/// use cuew_gpu::collectives::{Communicator, group};
/// use cuew_gpu::{Buffer, Result};
///
/// /// Each rank passes a buffer to the next, in a ring.
/// fn pass_on(rank: &Communicator, ours: &Buffer<f32>, theirs: &mut Buffer<f32>) -> Result<()> {
///     let (own, count) = (rank.rank(), rank.world_size());
///     group(|group| {
///         group.on(rank).send(ours, (own + 1) % count)?;
///         group.on(rank).receive(theirs, (own + count - 1) % count)
///     })
/// }
/// ```
#[track_caller]
pub fn group<'a>(add: impl FnOnce(&Group<'a>) -> Result<()>) -> Result<()> {
    struct Leave;

    impl Drop for Leave {
        fn drop(&mut self) {
            IS_IN_GROUP.set(false);
        }
    }

    if IS_IN_GROUP.replace(true) {
        refuse!(InUse, "cannot begin a group inside another: add to the outer one");
    }
    let (_leave, group) = (Leave, Group(RefCell::default()));
    add(&group)?;
    let operations = group.0.into_inner();
    check_own_transfers(&operations)?;
    queue_together(&operations)
}

impl<'a> Group<'a> {
    /// The operations of this communicator, for this group.
    pub fn on(&self, communicator: &'a Communicator) -> Member<'_, 'a> {
        Member { group: self, communicator }
    }
}

impl<'a> Member<'_, 'a> {
    #[track_caller]
    pub(super) fn queue(&self, kind: Kind, operands: Operands<'a>) -> Result<()> {
        let operation = Operation::new(self.communicator, kind, operands)?;
        self.group.0.borrow_mut().push(operation);
        Ok(())
    }
}

impl Communicator {
    #[inline]
    #[track_caller]
    pub(super) fn queue(&self, kind: Kind, operands: Operands<'_>) -> Result<()> {
        if IS_IN_GROUP.get() {
            refuse!(InUse, "this call would not be part of the group: use group.on(communicator)");
        }
        let operation = Operation::new(self, kind, operands)?;
        if matches!(kind, Kind::Send(peer) | Kind::Receive(peer) if peer == self.rank()) {
            refuse!(InvalidInput, "a rank can send to itself only in a group that also receives");
        }
        // SAFETY: it is the communicator's stream, and NCCL has no group open.
        self.stream().submit_launches(&operation.uses, |raw| unsafe { operation.call(raw) })
    }
}

/// A rank's sends to itself must be its receives from itself. Here both ends are known.
#[track_caller]
fn check_own_transfers(operations: &[Operation<'_>]) -> Result<()> {
    for &Operation { communicator, kind, .. } in operations {
        let rank = communicator.rank();
        let ends = [Kind::Send(rank), Kind::Receive(rank)];
        if !ends.contains(&kind) {
            continue;
        }
        let [sent, received] = ends.map(|end| {
            let own = operations.iter().filter(|it| ptr::eq(it.communicator, communicator));
            Vec::from_iter(own.filter(|it| it.kind == end).map(|it| it.count))
        });
        if sent != received {
            refuse!(
                InvalidInput,
                "rank {rank} sends itself {sent:?} bytes, but receives {received:?}"
            );
        }
    }
    Ok(())
}

/// A `submit` covers one stream, and NCCL queues on all of them in one call. So each stream gets an empty piece of
/// work before that call, which waits for the earlier work on the buffers. It gets another after the call, which
/// later work and the buffers' release wait for. In between no lock is held, but the buffers stay borrowed and
/// no graph may use them.
#[track_caller]
fn queue_together(operations: &[Operation<'_>]) -> Result<()> {
    let mut ranks = Vec::<(&Communicator, Vec<Use<'_>>)>::new();
    for Operation { communicator, uses, .. } in operations {
        match ranks.iter_mut().find(|(known, _)| ptr::eq(*known, *communicator)) {
            Some((_, all)) => all.extend(uses),
            None => ranks.push((communicator, uses.to_vec())),
        }
    }
    let streams = Vec::from_iter(ranks.iter().map(|(it, _)| it.stream()));
    let Some(last) = streams.last() else { return Ok(()) };
    let _barred = Vec::from_iter(operations.iter().flat_map(|it| it.uses).map(Use::bar_replays));
    for (rank, uses) in &ranks {
        rank.stream().submit(uses, |_| Ok(()))?;
    }

    let calls = |raws: &[CUstream]| {
        // SAFETY: it takes no arguments.
        check("ncclGroupStart", unsafe { ncclGroupStart() })?;
        let added = operations.iter().try_for_each(|operation| {
            let index =
                ranks.iter().take_while(|it| !ptr::eq(it.0, operation.communicator)).count();
            // SAFETY: it is the communicator's stream, which the two empty pieces of work order.
            streams[index].device().lend(|| unsafe { operation.call(raws[index]) })
        });
        // SAFETY: the group is open, and must be closed after a failure too.
        let mut outcome = added.and(check("ncclGroupEnd", unsafe { ncclGroupEnd() }));
        for (rank, uses) in &ranks {
            // The work is queued, so this must not be left out for one failure.
            if rank.stream().submit(uses, |_| Ok(())).is_err() {
                outcome = outcome.and(rank.stream().submit(uses, |_| Ok(())));
            }
        }
        outcome
    };
    // A loan keeps other threads from beginning to capture a stream before its closing piece of work.
    last.device().lend(|| lend_all(&streams, &mut Vec::new(), &calls))
}

/// Lends each stream that `raws` does not have yet.
fn lend_all(
    streams: &[&Stream],
    raws: &mut Vec<CUstream>,
    calls: &dyn Fn(&[CUstream]) -> Result<()>,
) -> Result<()> {
    let Some(next) = streams.get(raws.len()) else { return calls(raws) };
    next.lend(|raw| {
        raws.push(raw);
        lend_all(streams, raws, calls)
    })
}
