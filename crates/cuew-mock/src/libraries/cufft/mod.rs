//! cuFFT's transforms of packed signals.

// From the bottom up.
mod fourier;

mod batch;

mod plans;

use cuew::Version;
use cuew_cufft::*;

use crate::argument::plain;
use crate::call::statuses;
use crate::export::Library;

/// Its major version is one less than CUDA's. The oldest that cuew takes is 10.9.
pub(super) const LIBRARY: Library = Library::new::<Cufft, cufftResult>(
    |release| Version::new(release.major().saturating_sub(1), 0).max(Version::new(10, 9)),
    &[plans::ROWS],
);

statuses! {
    cufftResult of Cufft, CUFFT_INTERNAL_ERROR;
}

plain! {
    [cufftType] |raw| raw.0;
}
