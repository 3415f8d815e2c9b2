//! Convolutions.

pub mod case;

mod order;
mod refusals;
mod results;
