//! One stream's way to get and return memory.
//!
//! A block that the stream has finished with in its own order can serve that stream's next buffer at
//! once. Keeping it for that takes no call of the driver, and no lock that another stream wants.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cuew::{CUdeviceptr, cuMemFreeAsync};

use super::block::Block;
use super::constants::Constants;
use super::frozen::Frozen;
use super::janitor::SWEEPS_PER_SECOND;
use super::whole::{Heap, Tenant};
use crate::error::Result;
use crate::order::{Point, Timeline};
use crate::raw::memory::Memory;
use crate::sync::QuickLock;

/// The most that a stream keeps: in all, in one block, and in blocks of one range of sizes.
const MAX_SPARE_BYTES: usize = 64 << 20;
const MAX_SPARE: usize = 32 << 20;
const MAX_IN_BIN: usize = 1024;

/// Up to here a size is rounded up, by an eighth at most, so that nearly equal sizes share blocks.
const MAX_ROUNDED: usize = 2 << 20;
/// The driver rounds to this itself.
const UNIT: usize = 512;

/// The most that the driver copies from ordinary memory without waiting for the stream.
pub(crate) const MAX_SMALL_WRITE: usize = 64 << 10;

/// The bin of a size above 0, and the largest size in that bin. Each doubling has eight bins.
#[inline]
fn bin_of(bytes: usize) -> (usize, usize) {
    let last_unit = (bytes - 1) / UNIT;
    let shift = (last_unit | 8).ilog2() - 3;
    let eighth = last_unit >> shift;
    (8 * shift as usize + eighth, ((eighth + 1) << shift).saturating_mul(UNIT))
}

pub(crate) struct Allocator {
    pub timeline: Arc<Timeline>,
    pub heap: Arc<Heap>,
    state: QuickLock<State>,
    constants: QuickLock<Constants>,
}

#[derive(Default)]
struct State {
    /// Spare blocks, oldest first, each with the value of `sweeps` when it came.
    bins: Vec<Vec<(Arc<Block>, usize)>>,
    spare_bytes: usize,
    sweeps: usize,
    credit: usize,
    last_free: Option<Point>,
    /// The bytes of the latest small writes. It never grows past its capacity, so they stay in place.
    page: Vec<u8>,
}

impl State {
    #[inline]
    fn take_spare(&mut self, bin: usize, capacity: usize) -> Option<Arc<Block>> {
        let bin = self.bins.get_mut(bin)?;
        let index = bin.iter().rposition(|(block, _)| block.capacity == capacity)?;
        self.spare_bytes -= capacity;
        Some(bin.remove(index).0)
    }
}

impl Allocator {
    /// It must be [closed](Self::close) in the end.
    pub fn new(heap: &Arc<Heap>, timeline: Arc<Timeline>) -> Arc<Self> {
        let this = Arc::new(Self {
            timeline,
            heap: heap.clone(),
            state: QuickLock::default(),
            constants: QuickLock::default(),
        });
        heap.add_tenant(Arc::<Self>::downgrade(&this));
        this
    }

    /// Uninitialised memory in the stream's order, or `None` if the stream is captured. `bytes` must not
    /// be 0.
    #[inline]
    pub fn allocate(&self, bytes: usize) -> Result<Option<Arc<Block>>> {
        let (bin, rounded) = bin_of(bytes);
        let capacity = if self.heap.reuses && rounded <= MAX_ROUNDED { rounded } else { bytes };
        if self.timeline.is_private() || !self.timeline.is_captured_by_anyone().unwrap_or(true) {
            let mut state = self.state.lock();
            if state.credit >= bytes
                && let Some(block) = state.take_spare(bin, capacity)
            {
                state.credit -= bytes;
                block.charged.store(bytes, Relaxed);
                return Ok(Some(block));
            }
        }
        let block = self.allocate_slowly(bytes, bin, capacity);
        block.map_err(|error| error.during(format_args!("allocating {bytes} bytes")))
    }

    fn allocate_slowly(
        &self,
        bytes: usize,
        bin: usize,
        capacity: usize,
    ) -> Result<Option<Arc<Block>>> {
        let Self { timeline, heap, .. } = self;
        if timeline.is_captured_by_anyone()? {
            return Ok(None);
        }
        if !heap.context.has_pools {
            return self.make_unpooled(Memory::plain, bytes).map(Some);
        }
        let block = heap.charge(bytes, || {
            let spare = self.state.lock().take_spare(bin, capacity);
            spare.map_or_else(|| self.take_from_pool(capacity), |spare| Ok(Some(spare)))
        })?;
        match &block {
            Some(block) => block.charged.store(bytes, Relaxed),
            None => heap.refund(bytes),
        }
        Ok(block)
    }

    fn take_from_pool(&self, bytes: usize) -> Result<Option<Arc<Block>>> {
        let Self { timeline, heap, .. } = self;
        heap.collect_oldest();
        let address = heap.with_reclaim(|is_last| {
            timeline.outside_capture(|raw| heap.pools.allocate(raw, bytes, is_last))
        })?;
        Ok(address.map(|it| Block::new(heap, Memory::Pooled(it), (it, bytes), Some(timeline))))
    }

    /// Uninitialised memory that `make` gets from the driver.
    pub fn allocate_unpooled(
        &self,
        make: fn(usize) -> Result<(CUdeviceptr, Memory)>,
        bytes: usize,
    ) -> Result<Arc<Block>> {
        let block = self.make_unpooled(make, bytes);
        block.map_err(|error| error.during(format_args!("allocating {bytes} bytes")))
    }

    fn make_unpooled(
        &self,
        make: fn(usize) -> Result<(CUdeviceptr, Memory)>,
        bytes: usize,
    ) -> Result<Arc<Block>> {
        let (address, memory) = self.heap.allocate_unpooled(|| make(bytes))?;
        Ok(Block::new(&self.heap, memory, (address, bytes), Some(&self.timeline)))
    }

    /// Ends a buffer's hold on a block. The memory outlasts the work that this stream has queued, which
    /// may reach it by its address.
    #[inline]
    pub fn release(&self, block: Arc<Block>) {
        if !(block.is_pooled && block.is_unique() && block.renew(&self.timeline)) {
            return self.let_go(block);
        }
        if let Some(block) = self.keep(block) {
            self.free_in_order(&block);
        }
    }

    fn let_go(&self, block: Arc<Block>) {
        if !block.is_ours() {
            // Its owner frees it in this stream's order.
            return block.hand_to(&self.timeline);
        }
        let end = self.timeline.now();
        if self.timeline.is_exposed() {
            end.mark();
        }
        block.outlast(end);
    }

    /// Gives the block back if there is no room for it.
    #[inline]
    fn keep(&self, block: Arc<Block>) -> Option<Arc<Block>> {
        if !self.heap.reuses || block.capacity > MAX_SPARE {
            return Some(block);
        }
        if self.timeline.is_exposed() && !self.timeline.threads.is_lazy() {
            self.timeline.now().mark();
        }
        let (room, (bin, _)) =
            (self.heap.ceiling.load(Relaxed).min(MAX_SPARE_BYTES), bin_of(block.capacity));
        let mut state = self.state.lock();
        if bin >= state.bins.len() {
            state.bins.resize_with(bin + 1, Vec::new);
        }
        if state.spare_bytes + block.capacity > room || state.bins[bin].len() == MAX_IN_BIN {
            return Some(block);
        }
        state.spare_bytes += block.capacity;
        state.credit += block.charged.load(Relaxed);
        block.charged.store(0, Relaxed);
        let sweeps = state.sweeps;
        state.bins[bin].push((block, sweeps));
        drop(state);
        self.heap.janitor.wake();
        None
    }

    fn free_in_order(&self, block: &Block) {
        let memory = block.take_memory();
        let freed = self.timeline.outside_capture(|raw| {
            // SAFETY: it is ours, and all work on it is earlier in this stream.
            let _ = unsafe { cuMemFreeAsync(block.address, raw.handle) };
            Ok(self.timeline.now())
        });
        match freed {
            Ok(Some(free)) => self.state.lock().last_free = Some(free),
            _ => self.heap.discard(memory, block.capacity, block.points()),
        }
        self.heap.janitor.wake();
    }

    /// The constant with these bytes, which `upload` makes if there is none.
    #[inline]
    pub fn constant(
        &self,
        bytes: &[u8],
        upload: impl FnOnce() -> Result<Arc<Frozen>>,
    ) -> Result<Arc<Frozen>> {
        if let Some(known) = self.with_constants(|all| all.get(bytes)) {
            return Ok(known);
        }
        let new = upload()?;
        Ok(self.with_constants(|all| all.insert(bytes, new)))
    }

    #[inline]
    fn with_constants<T>(&self, work: impl FnOnce(&mut Constants) -> T) -> T {
        let mut constants = self.constants.lock();
        let (value, evicted) = (work(&mut constants), mem::take(&mut constants.evicted));
        drop(constants);
        evicted.into_iter().for_each(|it| self.release_frozen(it));
        value
    }

    /// Ends one hold on a `Shared`'s memory.
    #[inline]
    pub fn release_frozen(&self, frozen: Arc<Frozen>) {
        match frozen.thaw() {
            Some(block) => self.release(block),
            // It may be a constant that has become idle.
            None => self.heap.janitor.wake(),
        }
    }

    /// A copy of at most [`MAX_SMALL_WRITE`] bytes for the stream to read. Today's drivers take such
    /// bytes before the call returns, but none promises to. The caller must have the turn, and queue the
    /// read under it.
    pub fn keep_bytes(&self, bytes: &[u8]) -> *const u8 {
        let (mut state, mut full) = (self.state.lock(), Vec::new());
        if bytes.len() > state.page.capacity() - state.page.len() {
            full = mem::replace(&mut state.page, Vec::with_capacity(MAX_SMALL_WRITE));
        }
        let start = state.page.len();
        // SAFETY: there is room. No reference is made to the earlier bytes, which may be being read.
        let place = unsafe {
            let place = state.page.as_mut_ptr().add(start);
            place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            state.page.set_len(start + bytes.len());
            place
        };
        drop(state);
        self.retire(full);
        place
    }

    fn retire(&self, page: Vec<u8>) {
        if !page.is_empty() {
            let end = self.timeline.now();
            end.mark();
            self.heap.discard(Memory::Host(page), MAX_SMALL_WRITE, vec![end]);
        }
    }

    /// Frees what it keeps, and closes the stream. It does not wait.
    pub fn close(&self) {
        self.with_constants(|all| (0..2).for_each(|_| all.age()));
        let State { bins, credit, page, .. } = {
            let mut state = self.state.lock();
            let last_free = state.last_free.take();
            mem::replace(&mut *state, State { last_free, ..State::default() })
        };
        self.heap.refund(credit);
        bins.into_iter().flatten().for_each(|(block, _)| self.free_in_order(&block));
        self.timeline.close();
        self.retire(page);
        if let Some(free) = self.last_free() {
            // There is nothing to free, but the host must still see the point reached.
            self.heap.discard(Memory::Borrowed, 0, vec![free]);
        }
    }
}

impl Tenant for Allocator {
    fn timeline(&self) -> &Arc<Timeline> {
        &self.timeline
    }

    fn take_credit(&self) -> usize {
        mem::take(&mut self.state.lock().credit)
    }

    fn drop_spares(&self, all: bool) -> bool {
        let mut state = self.state.lock();
        state.sweeps += usize::from(!all);
        let (now, mut dropped) = (state.sweeps, Vec::new());
        for bin in &mut state.bins {
            let old = bin.partition_point(|(_, came)| all || now - came > SWEEPS_PER_SECOND / 2);
            dropped.extend(bin.drain(..old).map(|(block, _)| block));
        }
        state.spare_bytes -= dropped.iter().map(|block| block.capacity).sum::<usize>();
        let has_spares = state.spare_bytes > 0;
        drop(state);

        let mut constants = self.constants.lock();
        let ages = if all { 2 } else { usize::from(now.is_multiple_of(SWEEPS_PER_SECOND / 2)) };
        (0..ages).for_each(|_| constants.age());
        let (has_constants, evicted) = (constants.has_idle(), mem::take(&mut constants.evicted));
        drop(constants);
        let evicted = evicted.into_iter().filter_map(Frozen::thaw);
        dropped.extend(evicted.inspect(|block| block.outlast(self.timeline.now())));

        dropped.into_iter().filter_map(Arc::into_inner).for_each(|block| block.discard());
        has_spares || has_constants
    }

    fn last_free(&self) -> Option<Point> {
        let mut state = self.state.lock();
        state.last_free.take_if(|it| it.is_known_reached());
        state.last_free.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_rounded_by_an_eighth_at_most_and_each_bin_has_one_rounded_size() {
        let mut last = bin_of(1);
        assert_eq!(last, (0, UNIT));
        for bytes in (2..5 << 20).step_by(97) {
            let (bin, rounded) = bin_of(bytes);
            assert!(rounded >= bytes && rounded - bytes < UNIT.max(bytes / 8), "{bytes}");
            assert!((bin, rounded) == last || (bin == last.0 + 1 && rounded > last.1), "{bytes}");
            assert_eq!(bin_of(rounded), (bin, rounded));
            last = (bin, rounded);
        }
    }
}
