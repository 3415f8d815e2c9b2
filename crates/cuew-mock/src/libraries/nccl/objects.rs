//! What the ids and handles of NCCL stand for, as plain data.

use std::collections::{BTreeMap, VecDeque};
use std::ptr::{self, null_mut};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};
use std::{array, fmt};

use cuew::{CUcontext, CUstream};
use cuew_nccl::*;

use crate::failure::Outcome;
use crate::state::table::{Handle, Object};

/// The ranks of one id.
#[derive(Default)]
pub(super) struct World {
    pub size: usize,
    /// The GPU of each rank that has joined.
    pub gpus: BTreeMap<usize, usize>,
    /// The calls that wait for the last rank to join.
    pub joining: Vec<Joining>,
    /// The ranks whose communicators have been ended.
    pub gone: Vec<usize>,
    /// The operations that wait for their peers', in the order of their calls.
    pub waiting: BTreeMap<Line, VecDeque<Posted>>,
}

pub(super) struct Joining {
    pub rank: ncclComm_t,
    pub thread: usize,
    pub reply: Sender<Outcome>,
}

impl World {
    pub fn id(handle: Handle<Self>) -> ncclUniqueId {
        let bytes = (handle.addr() as u64).to_le_bytes();
        ncclUniqueId { internal: array::from_fn(|it| bytes.get(it).map_or(0, |byte| *byte as _)) }
    }

    pub fn of_id(id: ncclUniqueId) -> Handle<Self> {
        let bytes = array::from_fn(|it| id.internal[it].to_ne_bytes()[0]);
        ptr::without_provenance_mut(u64::from_le_bytes(bytes) as usize)
    }
}

impl Object for World {
    type Opaque = ();
    const NOUN: &'static str = "an id of NCCL";

    fn context(&self) -> CUcontext {
        null_mut()
    }
}

pub(super) struct Rank {
    pub world: Handle<World>,
    pub number: usize,
    pub gpu: usize,
    /// Its work has a weak reference, and so knows whether it is still there.
    pub life: Arc<()>,
}

impl Object for Rank {
    type Opaque = ncclComm;
    const NOUN: &'static str = "a communicator of NCCL";

    /// NCCL keeps the primary context for itself, so a communicator outlasts the program's use of that.
    fn context(&self) -> CUcontext {
        null_mut()
    }
}

/// Where a rank's operation waits. The first operations of all ranks in one kind of line belong together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line {
    pub rank: usize,
    /// The sender and the receiver, or `None` for the collectives.
    pub route: Option<[usize; 2]>,
    pub is_receiver: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    AllReduce(ncclRedOp_t),
    Reduce(ncclRedOp_t, usize),
    ReduceScatter(ncclRedOp_t),
    AllGather,
    Broadcast(usize),
    Send(usize),
    Receive(usize),
}

/// What the ranks must agree on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Request {
    pub kind: Kind,
    pub count: usize,
    pub data: ncclDataType_t,
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} x {:?}", self.kind, self.count, self.data)
    }
}

/// One rank's call.
pub(super) struct Operation {
    pub request: Request,
    pub world: Handle<World>,
    pub rank: usize,
    pub life: Weak<()>,
    /// The address and the bytes of each. One that the rank does not use has no bytes.
    pub input: (u64, usize),
    pub output: (u64, usize),
    pub stream: CUstream,
    pub context: CUcontext,
}

/// An operation whose caller is waiting.
pub(super) struct Posted {
    pub operation: Operation,
    /// As the machine numbers the threads.
    pub thread: usize,
    pub reply: Sender<Outcome>,
}

impl Operation {
    pub fn line(&self) -> Line {
        let (rank, kind) = (self.rank, self.request.kind);
        let route = match kind {
            Kind::Send(to) => Some([rank, to]),
            Kind::Receive(from) => Some([from, rank]),
            _ => None,
        };
        Line { rank, route, is_receiver: matches!(kind, Kind::Receive(_)) }
    }
}
