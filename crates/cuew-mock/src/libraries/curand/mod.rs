//! cuRAND's default generator on the device, with the same bits.

// From the bottom up.
mod xorwow;

mod distributions;

mod generators;

use cuew::Version;
use cuew_curand::*;

use crate::argument::plain;
use crate::call::statuses;
use crate::export::Library;

pub(super) const LIBRARY: Library = Library::new::<Curand, curandStatus_t>(
    |release| Version::new(10, if release.major() < 13 { 3 } else { 4 }),
    &[generators::ROWS],
);

statuses! {
    curandStatus_t of Curand, CURAND_STATUS_INTERNAL_ERROR;
}

plain! {
    [curandRngType_t] |raw| raw.0;
}
