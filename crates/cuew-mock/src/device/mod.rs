//! The GPU's side: memory, kernels, and work that runs in an order. It knows nothing of handles.

// From the bottom up.
pub mod order;

pub mod races;

pub mod bytes;
pub mod unwritten;

pub mod memory;

pub mod marks;

pub mod launch;

pub mod compiled;

pub mod kernel;

pub mod work;

pub mod pending;

pub mod schedule;
