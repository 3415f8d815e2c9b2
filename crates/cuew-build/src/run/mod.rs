//! Carries out a plan: each job comes from the cache, or is run and goes into it.

mod depfile;
mod device_runtime;
mod execute;
mod likeness;
mod parallel;
mod reading;
mod refusals;
mod stages;
mod unresolved;
mod whole;

pub(crate) use execute::succeeds;
pub(crate) use likeness::variants;
pub(crate) use stages::{Tally, run};
