//! Which small uploads are worth deferring.
//!
//! Deferring saves a copy if kernels only read the slice, as they do a tensor's shape. But if the slice needs
//! memory of its own after all, as a token's does, the host must wait for a late copy. A program uses the uploads of
//! one size mostly in one way. So after a late copy, the next few uploads of that size are made at once.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// The most bytes that are deferred. Shapes and strides fit, and few tensors do.
const MAX_DEFERRED: usize = 512;

/// So many needless copies cost about as much as one late copy.
const PAUSE: u8 = 15;

/// For each size from one byte up, how many more uploads are made at once.
#[derive(Debug)]
pub(super) struct Deferral(Box<[AtomicU8]>);

impl Default for Deferral {
    fn default() -> Self {
        Self((0..MAX_DEFERRED).map(|_| AtomicU8::new(0)).collect())
    }
}

impl Deferral {
    /// Whether to defer the next upload of this size.
    #[inline]
    pub fn decide(&self, bytes: usize) -> bool {
        let count_down = |left: u8| left.checked_sub(1);
        self.pause(bytes).is_some_and(|it| it.fetch_update(Relaxed, Relaxed, count_down).is_err())
    }

    pub fn note_late_copy(&self, bytes: usize) {
        self.pause(bytes).inspect(|it| it.store(PAUSE, Relaxed));
    }

    #[inline]
    fn pause(&self, bytes: usize) -> Option<&AtomicU8> {
        self.0.get(bytes.checked_sub(1)?)
    }
}
