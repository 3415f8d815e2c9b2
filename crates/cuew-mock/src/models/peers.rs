//! One context's way to another's memory. Any two GPUs with unified addresses have one.

use cuew::*;

use crate::argument::Out;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse};
use crate::state::State;

pub(super) const ROWS: &[Row] =
    &[row!(cuDeviceCanAccessPeer, can_access), row!(cuCtxEnablePeerAccess, enable)];

fn are_peers(state: &State, one: CUdevice, other: CUdevice) -> Outcome<bool> {
    let is_unified = |gpu| Ok(state.gpu(gpu)?.limit(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING) == 1);
    Ok(is_unified(one)? & is_unified(other)? && one != other)
}

fn can_access(state: &mut State, out: Out<i32>, device: CUdevice, peer: CUdevice) -> Outcome {
    out.set(are_peers(state, device, peer)?.into())
}

fn enable(state: &mut State, peer: CUcontext, flags: u32) -> Outcome {
    let context = state.current()?;
    let (ours, theirs) = (state.contexts.get(context)?.gpu, state.contexts.get(peer)?.gpu);
    if flags != 0 {
        misuse!(CUDA_ERROR_INVALID_VALUE, "takes no flags");
    }
    if !are_peers(state, ours as CUdevice, theirs as CUdevice)? {
        refuse!(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "finds no way from GPU {ours} to GPU {theirs}");
    }
    if !state.contexts.get(context)?.peers.insert(peer) {
        refuse!(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "has been made already");
    }
    Ok(())
}
