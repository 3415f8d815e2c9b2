//! The driver's side: handles, threads and captures, on top of the device.

// From the bottom up. The last three add methods to `State`.
pub mod graph;
mod held;
pub mod table;

pub mod objects;
pub mod setup;

pub mod log;

mod whole;

mod captures;

mod queueing;

mod ending;

pub(crate) use whole::State;
