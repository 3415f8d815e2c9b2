//! One operation as plain data: checking it, and making NCCL's call.

use std::ffi::{c_int, c_void};

use bytemuck::Pod;
use cuew::{CUcontext, CUstream};
use cuew_nccl::*;

use super::communicator::Communicator;
use super::reduction::{Number, Reduction};
use crate::calls::check;
use crate::layer::Use;
use crate::macros::refuse;
use crate::{Result, View, ViewMut};

/// With its reduction, and its root or peer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    AllReduce(Reducing),
    Reduce(Reducing, usize),
    ReduceScatter(Reducing),
    AllGather,
    Broadcast(usize),
    Send(usize),
    Receive(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reducing(ncclDataType_t, ncclRedOp_t);

impl Reducing {
    #[inline]
    pub fn new<T: Number>(reduction: Reduction) -> Self {
        Self(T::DATA, reduction.raw())
    }
}

/// A buffer or a view, without its type.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    usage: Use<'a>,
    len: usize,
    element: usize,
    context: CUcontext,
}

impl<'a> Memory<'a> {
    #[inline]
    pub fn read<T: Pod>(view: impl Into<View<'a, T>>) -> Self {
        let view = view.into();
        let (len, context) = (view.len(), view.stream().device().as_raw());
        Self { usage: Use::read(view), len, element: size_of::<T>(), context }
    }

    #[inline]
    pub fn write<T: Pod>(view: impl Into<ViewMut<'a, T>>) -> Self {
        let view = view.into();
        let (len, context) = (view.len(), view.stream().device().as_raw());
        Self { usage: Use::write(view), len, element: size_of::<T>(), context }
    }
}

/// What an operation is given. All of it has one type of element.
#[derive(Clone, Copy)]
pub(super) enum Operands<'a> {
    Apart(Memory<'a>, Memory<'a>),
    /// It is the input, the output or both. If they differ in length, the shorter is this rank's part.
    One(Memory<'a>),
}

#[derive(Debug)]
pub(super) struct Operation<'a> {
    pub communicator: &'a Communicator,
    pub kind: Kind,
    /// In elements for a reduction, and else in bytes. It is that of one rank's part.
    pub count: usize,
    pub uses: [Use<'a>; 3],
    addresses: [u64; 2],
}

impl<'a> Operation<'a> {
    #[inline]
    #[track_caller]
    pub fn new(communicator: &'a Communicator, kind: Kind, operands: Operands<'a>) -> Result<Self> {
        let (rank, ranks) = (communicator.rank(), communicator.world_size());
        if let Kind::Reduce(_, other)
        | Kind::Broadcast(other)
        | Kind::Send(other)
        | Kind::Receive(other) = kind
            && other >= ranks
        {
            refuse!(InvalidInput, "there is no rank {other} of {ranks}: ranks count from 0");
        }
        // How many parts the input and the output have. A rank ignores an operand with none.
        let parts = match kind {
            Kind::AllReduce(_) => [1, 1],
            Kind::Reduce(_, root) => [1, usize::from(rank == root)],
            Kind::ReduceScatter(_) => [ranks, 1],
            Kind::AllGather => [1, ranks],
            Kind::Broadcast(root) => [usize::from(rank == root), 1],
            Kind::Send(_) => [1, 0],
            Kind::Receive(_) => [0, 1],
        };
        let memory = match operands {
            Operands::Apart(input, output) => [input, output],
            Operands::One(both) => [both; 2],
        };
        let longer = usize::from(parts[1] > parts[0]);
        let Memory { len, element, .. } = memory[longer];
        let part = if parts[longer] == 1 { len } else { len / ranks };
        let mut uses = [0, 1].map(|it| if parts[it] == 0 { Use::NONE } else { memory[it].usage });
        let mut addresses = uses.map(Use::address);

        let context = communicator.stream().device().as_raw();
        if (0..2).any(|it| parts[it] > 0 && memory[it].context != context) {
            refuse!(WrongOwner, "a buffer is not on the device of rank {rank}: use copy_across");
        }
        match operands {
            Operands::Apart(input, output) => {
                if (0..2).any(|it| parts[it] > 0 && memory[it].len != part * parts[it]) {
                    let ([a, b], input, output) = (parts, input.len, output.len);
                    refuse!(
                        InvalidInput,
                        "the input has {input} elements and the output {output}, but with {ranks} rank(s) \
                         they must be as {a} to {b}"
                    );
                }
                if uses[0].overlaps(uses[1]) {
                    refuse!(
                        InvalidInput,
                        "the output overlaps the input: use the form that is in place"
                    );
                }
            }
            Operands::One(_) if len != part * parts[longer] => {
                refuse!(InvalidInput, "cannot divide {len} elements among {ranks} ranks");
            }
            Operands::One(_) => {
                uses[1 - longer] = Use::NONE;
                if parts[longer] > 1 {
                    addresses[1 - longer] += (rank * part * element) as u64;
                }
            }
        }
        let reduces =
            matches!(kind, Kind::AllReduce(_) | Kind::Reduce(..) | Kind::ReduceScatter(_));
        Ok(Self {
            communicator,
            kind,
            count: if reduces { part } else { part * element },
            // A replay on another stream must not run beside the rank's other operations.
            uses: [uses[0], uses[1], Use::changed_resource(&communicator.handle)],
            addresses,
        })
    }

    /// # Safety
    /// The stream must be the communicator's, and be ordered with all other work on the uses from the time of this
    /// call to the end of NCCL's group, if there is one.
    #[inline]
    pub unsafe fn call(&self, stream: CUstream) -> Result<()> {
        let (rank, count) = (self.communicator.handle.raw(), self.count);
        let [from, to] = self.addresses.map(|it| it as *mut c_void);
        // SAFETY: `new` has held the lengths against the count, and the caller vouches for the order.
        let (name, status) = unsafe {
            match self.kind {
                Kind::AllReduce(Reducing(data, how)) => {
                    ("ncclAllReduce", ncclAllReduce(from, to, count, data, how, rank, stream))
                }
                Kind::Reduce(Reducing(data, how), root) => (
                    "ncclReduce",
                    ncclReduce(from, to, count, data, how, root as c_int, rank, stream),
                ),
                Kind::ReduceScatter(Reducing(data, how)) => (
                    "ncclReduceScatter",
                    ncclReduceScatter(from, to, count, data, how, rank, stream),
                ),
                Kind::AllGather => {
                    ("ncclAllGather", ncclAllGather(from, to, count, ncclUint8, rank, stream))
                }
                Kind::Broadcast(root) => (
                    "ncclBroadcast",
                    ncclBroadcast(from, to, count, ncclUint8, root as c_int, rank, stream),
                ),
                Kind::Send(peer) => {
                    ("ncclSend", ncclSend(from, count, ncclUint8, peer as c_int, rank, stream))
                }
                Kind::Receive(peer) => {
                    ("ncclRecv", ncclRecv(to, count, ncclUint8, peer as c_int, rank, stream))
                }
            }
        };
        check(name, status)
    }
}
