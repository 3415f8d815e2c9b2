//! The part of NCCL that `cuew_gpu::collectives` uses, for ranks in one process.
//!
//! NCCL may hold a call until the other ranks have made theirs, and here it always does. The last rank to arrive
//! queues the work on all the streams. So work never waits for a call that has yet to come, and a program that
//! would hang with NCCL gets an error after a timeout.

// From the bottom up.
mod arithmetic;

mod objects;

mod group;
mod transfer;

mod meeting;

mod communicators;
mod operations;

use cuew::Version;
use cuew_nccl::*;

use crate::argument::plain;
use crate::call::statuses;
use crate::export::Library;
use crate::libraries::common::lacking;

pub(super) const LIBRARY: Library = Library::new::<Nccl, ncclResult_t>(
    |_| Version::new(2, 28),
    &[communicators::ROWS, operations::ROWS, lacking!(ncclGetErrorString, ncclGetLastError)],
);

statuses! {
    ncclResult_t of Nccl, ncclInvalidUsage;
}

plain! {
    [ncclDataType_t] |raw| raw.0;
    [ncclRedOp_t] |raw| raw.0;
    [ncclUniqueId] |raw| objects::World::of_id(raw).addr();
}
