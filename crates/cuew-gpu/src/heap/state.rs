//! What a block knows under its lock: who uses it, and what they may not do.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cuew::CUdeviceptr;

use crate::order::{Point, Timeline};
use crate::raw::memory::Memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(usize)] // So that a `Use` is whole words, which are faster to copy.
pub(crate) enum Access {
    /// It may run beside other shared work: a read of a `Shared`, or a kernel of a module.
    Shared,
    /// It runs alone, since a kernel may write through any pointer that it is given.
    Alone,
    /// It runs alone, and is known to write.
    Write,
}

#[derive(Default)]
pub(crate) struct State {
    pub(super) memory: Memory,
    pub(super) owner: Option<Arc<Timeline>>,
    pub(super) readers: Vec<Arc<Timeline>>,
    /// At most one point for each stream.
    pub(super) past: Vec<Point>,
    /// That of the work that has waited longest for it.
    pub(super) reserved_for: Rank,
    /// The end of the copy that first filled it.
    pub(super) upload: Option<Point>,
    /// The parts that must not be written.
    pub(super) frozen: Vec<Range<CUdeviceptr>>,
    /// Whether the host may still hold a slice of it.
    pub(super) is_on_host: bool,
    /// Whether it has gone back to another program or API, so that no graph may use it again.
    pub(super) is_withdrawn: bool,
    /// How many calls that are being queued outside any turn use it. No graph may use it meanwhile.
    pub(super) bars: usize,
}

/// Work that keeps losing its blocks to other threads takes a rank, and reserves them. A block serves no
/// work whose rank is later than its reservation's, so the earliest always gets all of its blocks.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Rank(u64);

impl Rank {
    pub const LAST: Self = Self(u64::MAX);

    pub fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Relaxed))
    }
}

impl Default for Rank {
    fn default() -> Self {
        Self::LAST
    }
}

impl State {
    pub(super) fn refuses_replays(&self) -> bool {
        self.is_withdrawn || self.bars > 0
    }

    /// The streams that must be revoked before a use by the stream with this id.
    pub(super) fn rivals(&self, id: usize, access: Access) -> impl Iterator<Item = &Arc<Timeline>> {
        let readers = self.readers.iter().filter(move |_| access != Access::Shared);
        self.owner.iter().chain(readers).filter(move |it| it.id != id)
    }

    pub(super) fn add_past(&mut self, point: Point) {
        self.past.retain(|it| !it.is_known_reached());
        match self.past.iter_mut().find(|it| it.timeline.id == point.timeline.id) {
            Some(earlier) => earlier.epoch = earlier.epoch.max(point.epoch),
            None => self.past.push(point),
        }
    }
}
