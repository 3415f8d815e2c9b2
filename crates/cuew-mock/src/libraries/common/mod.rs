//! What the models of several libraries need.

mod exports;
mod floats;
mod queueing;

pub(super) use exports::{allocate, destroy, giving, lacking, property, synchronize, version_of};
pub(super) use floats::Float;
pub(super) use queueing::{check_context, submit};
