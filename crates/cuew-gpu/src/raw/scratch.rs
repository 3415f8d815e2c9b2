//! The memory that is allocated during a capture.
//!
//! It is real and zeroed at once, on a stream aside, so a buffer is sound to use though its graph is
//! never replayed. CUDA's own allocation nodes have no memory until then.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuew::CUdeviceptr;

use super::allocation::{Allocation, Block, Source};
use super::stores::Stores;
use super::stream::RawStream;
use crate::error::{Result, call};

#[derive(Default)]
pub(crate) struct Scratch {
    aside: Option<RawStream>,
    /// By [`identity`].
    blocks: BTreeMap<usize, Arc<Block>>,
    /// The blocks of dropped buffers, by their stream's number. Later work of that stream may have
    /// them, as the graph keeps its order.
    spare: BTreeMap<usize, Vec<Arc<Block>>>,
    sources: Vec<Allocation>,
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
        let spare = self.spare.entry(stream.number).or_default();
        // A buffer that outlives the graph keeps its whole block.
        let fits = |it: &Block| (bytes..=bytes.saturating_mul(2)).contains(&it.bytes);
        let candidates = spare.iter().enumerate().filter(|(_, block)| fits(block));
        let block = match candidates.min_by_key(|(_, block)| block.bytes) {
            Some((index, _)) => spare.remove(index),
            None => self.allocate_aside(stream, stores, bytes)?,
        };
        Ok((block.address, Allocation::Joint(block)))
    }

    #[track_caller]
    fn allocate_aside(
        &mut self,
        captured: &RawStream,
        stores: &Stores,
        bytes: usize,
    ) -> Result<Arc<Block>> {
        let _state = captured.context.enter_relaxed()?;
        let aside = match &mut self.aside {
            Some(aside) => aside,
            none => none.insert(RawStream::new(&captured.context, None)?),
        };
        let (address, allocation) = Allocation::new(aside, stores, Source::Pool, bytes)?;
        // SAFETY: it has that size, and nobody else has it yet.
        let zeroed = unsafe { call!(cuMemsetD8Async(address, 0, bytes, aside.handle)) };
        if let Err(error) = zeroed.and(aside.synchronize()) {
            allocation.free(aside);
            return Err(error);
        }
        let block = Arc::new(Block::new(address, bytes, allocation));
        self.blocks.insert(identity(&block), block.clone());
        Ok(block)
    }

    /// Keeps a dropped buffer's memory if it came from here, and else returns it.
    pub fn take_back(&mut self, stream: &RawStream, allocation: Allocation) -> Option<Allocation> {
        match allocation {
            Allocation::Joint(block) if self.blocks.contains_key(&identity(&block)) => {
                self.spare.entry(stream.number).or_default().push(block);
                None
            }
            older => Some(older),
        }
    }

    /// A copy of `bytes` for each replay to read.
    pub fn keep(&mut self, bytes: &[u8]) -> *const u8 {
        let copy = bytes.to_vec();
        let start = copy.as_ptr();
        self.sources.push(Allocation::Host(copy));
        start
    }

    /// What the graph has to own.
    pub fn into_allocations(self) -> Vec<Allocation> {
        self.blocks.into_values().map(Allocation::Joint).chain(self.sources).collect()
    }
}

/// Not its address on the device, which a block that was given away and freed shares with a later one.
fn identity(block: &Arc<Block>) -> usize {
    Arc::as_ptr(block).addr()
}
