//! The adapter on the mock, and with `--ignored` the same tests on a GPU.

mod graphs;
mod libraries;
mod memory;
mod mock;
mod order;
mod rig;
