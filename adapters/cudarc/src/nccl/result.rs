//! NCCL's error, and its calls that need no communicator.

use super::sys;
use crate::forwarding::output_of;

crate::errors::status_error!(NcclError(sys::ncclResult_t) or sys::ncclUnhandledCudaError);

/// How a call that did not fail has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NcclStatus {
    /// It is done, or its work is queued.
    Success,
    /// It goes on, as only a communicator that raw calls made can.
    InProgress,
}

#[track_caller]
pub(super) fn status_of(status: sys::ncclResult_t) -> Result<NcclStatus, NcclError> {
    match status {
        sys::ncclInProgress => Ok(NcclStatus::InProgress),
        _ => check(status).map(|()| NcclStatus::Success),
    }
}

/// NCCL's version as one number.
pub fn get_nccl_version() -> Result<i32, NcclError> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(ncclGetVersion()) }
}

/// A new name for a set of communicators.
pub fn get_uniqueid() -> Result<sys::ncclUniqueId, NcclError> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(ncclGetUniqueId()) }
}

/// Has this thread's calls wait to be queued together. Keep their slices until [`group_end`].
pub fn group_start() -> Result<NcclStatus, NcclError> {
    // SAFETY: it takes no arguments.
    status_of(unsafe { sys::ncclGroupStart() })
}

/// Queues the calls since [`group_start`].
pub fn group_end() -> Result<NcclStatus, NcclError> {
    // SAFETY: it takes no arguments.
    status_of(unsafe { sys::ncclGroupEnd() })
}
