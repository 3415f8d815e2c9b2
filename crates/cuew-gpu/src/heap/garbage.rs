//! Memory that has no owner any more, but cannot be freed yet.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex};

use crate::order::{Interlock, Point, Progress};
use crate::raw::context::Context;
use crate::raw::memory::Memory;
use crate::sync::lock;

/// What the smallest item weighs, so that a bound on the weight bounds their number too.
const LEAST_WEIGHT: usize = 1 << 20;

pub(super) struct Item {
    pub memory: Memory,
    pub bytes: usize,
    /// The end of all the work that uses it.
    pub points: Vec<Point>,
}

impl Item {
    fn progress(&self) -> Progress {
        self.points.iter().map(Point::progress).max().unwrap_or(Progress::Reached)
    }
}

pub(super) struct Garbage {
    context: Arc<Context>,
    interlock: Arc<Interlock>,
    lists: Mutex<Lists>,
}

#[derive(Default)]
struct Lists {
    /// Work may still use these. The oldest is first.
    pending: VecDeque<Item>,
    /// To free these the driver waits for every kernel in the context, and holds up launches meanwhile.
    stalling: Vec<Item>,
    is_closed: bool,
}

impl Garbage {
    pub fn new(context: &Arc<Context>, interlock: &Arc<Interlock>) -> Self {
        Self { context: context.clone(), interlock: interlock.clone(), lists: Mutex::default() }
    }

    pub fn add(&self, mut item: Item) {
        item.points.retain(|point| !point.is_known_reached());
        let mut lists = lock(&self.lists);
        lists.pending.push_back(item);
        if lists.is_closed {
            drop(lists);
            self.close();
        }
    }

    /// Frees the oldest items, up to the first whose work has not ended.
    pub fn collect_oldest(&self) {
        loop {
            let Some(oldest) = lock(&self.lists).pending.pop_front() else { return };
            if let Some(oldest) = self.try_to_free(oldest) {
                return lock(&self.lists).pending.push_front(oldest);
            }
        }
    }

    /// Frees each item whose work has ended, unless that stalls.
    pub fn collect(&self) {
        let all = mem::take(&mut lock(&self.lists).pending);
        let left = Vec::from_iter(all.into_iter().filter_map(|item| self.try_to_free(item)));
        let mut lists = lock(&self.lists);
        left.into_iter().rev().for_each(|item| lists.pending.push_front(item));
    }

    /// Gives the item back if its work is pending.
    fn try_to_free(&self, item: Item) -> Option<Item> {
        let memory = match item.progress() {
            Progress::Pending => return Some(item),
            Progress::Unknown => Some(item.memory),
            // SAFETY: it is this context's, and its work has ended.
            Progress::Reached => unsafe { item.memory.free_without_stall(&self.context) },
        };
        lock(&self.lists).stalling.extend(memory.map(|memory| Item { memory, ..item }));
        None
    }

    /// Waits for the work that uses any item.
    pub fn wait(&self) {
        let points =
            Vec::from_iter(lock(&self.lists).pending.iter().flat_map(|it| it.points.clone()));
        points.iter().for_each(|point| _ = point.finish());
    }

    /// Frees the items that stall.
    pub fn stall(&self) {
        let items = mem::take(&mut lock(&self.lists).stalling);
        for item in items {
            // A library may synchronize the context to destroy its object, so that waits until nothing is captured.
            let is_object = matches!(item.memory, Memory::Object(_));
            let has_ended = item.points.iter().all(Point::finish);
            let hold = is_object.then(|| self.interlock.try_for_call()).flatten();
            if has_ended && (hold.is_some() || !is_object) {
                // SAFETY: it is this context's, and its work has ended.
                unsafe { item.memory.free(&self.context) };
            } else {
                lock(&self.lists).stalling.push(item);
            }
        }
    }

    /// About how many bytes [`stall`](Self::stall) would free.
    pub fn stalling_weight(&self) -> usize {
        lock(&self.lists).stalling.iter().map(|item| item.bytes.max(LEAST_WEIGHT)).sum()
    }

    pub fn is_empty(&self) -> bool {
        let lists = lock(&self.lists);
        lists.pending.is_empty() && lists.stalling.is_empty()
    }

    /// Waits for everything and frees it, now and whenever more comes.
    pub fn close(&self) {
        {
            let lists = &mut *lock(&self.lists);
            lists.is_closed = true;
            let has_memory = |item: &Item| !matches!(item.memory, Memory::Borrowed);
            lists.stalling.extend(lists.pending.drain(..).filter(has_memory));
        }
        self.stall();
        // Nothing shows that their work has stopped, so their memory must never be reused.
        lock(&self.lists).stalling.drain(..).for_each(|item| mem::forget(item.memory));
    }
}
