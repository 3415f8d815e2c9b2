//! Knowing and waiting for how far a stream has come.
//!
//! # Locks
//!
//! These are the rules for every lock in this crate.
//!
//! 1. Work that uses a block is queued only under its stream's [`Turn`], and a thread has one turn at a
//!    time. [`Timeline::take_turn`] refuses a second, so two streams cannot deadlock.
//! 2. A thread that holds several locks takes them in this order: a turn; the staging ring, a capture or
//!    one of the stores'; the heap's cleaning; its account; a block; a stream's marks; the pools. Under
//!    any other lock it takes none of these.
//! 3. Dropping memory takes no turn, so it does not wait for another thread's work.
//! 4. The host waits for a stream's kernels without its turn.
//! 5. A thread waits for the [`Interlock`] only while it holds no lock.

// From the bottom up.
mod interlock;
mod threads;

mod timeline;

mod point;

mod turn;

pub(crate) use interlock::{Hold, Interlock};
pub(crate) use point::{Point, Progress};
pub(crate) use timeline::Timeline;
pub(crate) use turn::Turn;
