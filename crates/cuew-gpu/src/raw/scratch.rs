//! The memory that is allocated during a capture.
//!
//! It is real and zeroed at once, on a stream aside, so a buffer is sound to use though its graph is
//! never replayed. CUDA's own allocation nodes have no memory until then.

use std::collections::HashMap;
use std::sync::Arc;

use cuew::CUdeviceptr;

use super::allocation::{Allocation, Source};
use super::stores::Stores;
use super::stream::RawStream;
use crate::error::{Result, call};

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    aside: Option<RawStream>,
    /// The size of each block that a buffer has.
    in_use: HashMap<CUdeviceptr, usize>,
    spare: Vec<Spare>,
    sources: Vec<Allocation>,
}

/// The block of a dropped buffer. Later work of the same stream may have it, as the graph keeps
/// that stream's order.
#[derive(Debug)]
struct Spare {
    address: CUdeviceptr,
    bytes: usize,
    stream: usize,
    allocation: Allocation,
}

impl Scratch {
    /// For a buffer of a captured stream. All such streams must be of one context.
    #[track_caller]
    pub fn allocate(
        &mut self,
        stream: &RawStream,
        stores: &Stores,
        bytes: usize,
    ) -> Result<(CUdeviceptr, Allocation)> {
        // A buffer that outlives the capture takes its whole block along.
        let sizes = bytes..=bytes.saturating_mul(2);
        let fits = |it: &Spare| it.stream == stream.handle.addr() && sizes.contains(&it.bytes);
        let spares = self.spare.iter().enumerate().filter(|(_, spare)| fits(spare));
        let (bytes, (address, allocation)) = match spares.min_by_key(|(_, spare)| spare.bytes) {
            Some((index, _)) => {
                let Spare { address, bytes, allocation, .. } = self.spare.remove(index);
                (bytes, (address, allocation))
            }
            None => (bytes, self.allocate_aside(stream, stores, bytes)?),
        };
        self.in_use.insert(address, bytes);
        Ok((address, allocation))
    }

    #[track_caller]
    fn allocate_aside(
        &mut self,
        captured: &RawStream,
        stores: &Stores,
        bytes: usize,
    ) -> Result<(CUdeviceptr, Allocation)> {
        let _state = captured.context.enter_relaxed()?;
        let aside = match &mut self.aside {
            Some(aside) => aside,
            none => none.insert(RawStream::new(&captured.context, None)?),
        };
        let (address, allocation) = Allocation::new(aside, stores, Source::Pool, bytes)?;
        // SAFETY: it has that size, and nobody else has it yet.
        let zeroed = unsafe { call!(cuMemsetD8Async(address, 0, bytes, aside.handle)) };
        match zeroed.and(aside.synchronize()) {
            Ok(()) => Ok((address, allocation)),
            Err(error) => {
                allocation.free(aside);
                Err(error)
            }
        }
    }

    /// Keeps a dropped buffer's memory if it came from here, and else returns it.
    pub fn take_back(&mut self, stream: &RawStream, allocation: Allocation) -> Option<Allocation> {
        let (Allocation::Pooled(address) | Allocation::Plain(address)) = allocation else {
            return Some(allocation);
        };
        let Some(bytes) = self.in_use.remove(&address) else { return Some(allocation) };
        self.spare.push(Spare { address, bytes, stream: stream.handle.addr(), allocation });
        None
    }

    /// A copy of `bytes` for each replay to read.
    pub fn keep(&mut self, bytes: &[u8]) -> *const u8 {
        let copy = Arc::<[u8]>::from(bytes);
        let start = copy.as_ptr();
        self.sources.push(Allocation::Host(copy));
        start
    }

    /// What the graph has to own.
    pub fn into_allocations(self) -> Vec<Allocation> {
        self.spare.into_iter().map(|spare| spare.allocation).chain(self.sources).collect()
    }
}
