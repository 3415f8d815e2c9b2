//! What stands behind a stream: which work it admits during a capture, and what it frees when.

mod gate;

mod admission;

mod capture;

pub(crate) use admission::{Admitted, Capture, Queue, Work};
