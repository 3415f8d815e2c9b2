//! Letting the ranks of one process reach each other's buffers.
//!
//! Between those ranks, NCCL's kernels may read and write the buffers directly. NCCL enables peer access for that,
//! but buffers come from memory pools, which need a permission of their own.

use std::sync::{Mutex, PoisonError};

use super::id::UniqueId;
use crate::{Device, ErrorKind, Result};

static JOINING: Mutex<Vec<((UniqueId, usize), Device)>> = Mutex::new(Vec::new());

/// A rank of this process that is waiting for its peers: its id and its number.
pub(super) struct Joining((UniqueId, usize));

impl Joining {
    /// Also gives the devices that are joining by the same id already. No rank stops waiting before all have
    /// begun, so of each two ranks the later learns of the earlier.
    pub fn begin(id: &UniqueId, rank: usize, device: &Device) -> (Self, Vec<Device>) {
        let mut all = JOINING.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = all.iter().filter(|(key, _)| key.0 == *id).map(|it| it.1.clone()).collect();
        all.push(((*id, rank), device.clone()));
        (Self((*id, rank)), earlier)
    }
}

impl Drop for Joining {
    fn drop(&mut self) {
        JOINING.lock().unwrap_or_else(PoisonError::into_inner).retain(|(key, _)| *key != self.0);
    }
}

/// Where two GPUs have no way to each other, NCCL goes through the host.
#[track_caller]
pub(super) fn share(one: &Device, other: &Device) -> Result<()> {
    for (owner, peer) in [(one, other), (other, one)] {
        match owner.share_with(peer) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            outcome => outcome?,
        }
    }
    Ok(())
}
