//! The place where a function keeps its address once that has been looked up.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use crate::{
    CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, MissingSymbol,
    loader,
};

/// One export's address, looked up on first use.
///
/// A process has one driver and never closes it, so threads that race store the same answer, and
/// it holds for good. Stores are `Release` and loads `Acquire`: a thread that sees an answer also
/// sees the library's initialisation, which the storing thread saw through the loader.
#[derive(Debug)]
pub struct Slot {
    address: AtomicPtr<c_void>,
    /// Set once the driver was found to lack the export, so that fallbacks stay cheap.
    absent: AtomicBool,
    /// Ends in NUL.
    export: &'static str,
    since: u32,
}

impl Slot {
    /// `export` ends in NUL. `since` is in CUDA's encoding, or 0.
    pub const fn new(export: &'static str, since: u32) -> Self {
        let address = AtomicPtr::new(ptr::null_mut());
        Self { address, absent: AtomicBool::new(false), export, since }
    }

    /// The export's address, loading the driver if need be.
    #[inline]
    pub fn address(&self) -> Option<NonNull<c_void>> {
        match NonNull::new(self.address.load(Ordering::Acquire)) {
            None => self.resolve(),
            known => known,
        }
    }

    // `extern "C"` cannot unwind, which spares every caller a landing pad.
    #[cold]
    extern "C" fn resolve(&self) -> Option<NonNull<c_void>> {
        if self.absent.load(Ordering::Acquire) {
            return None;
        }
        let address = loader::driver_for_call()?.library().symbol(self.export);
        match address {
            Some(address) => self.address.store(address.as_ptr(), Ordering::Release),
            None => self.absent.store(true, Ordering::Release),
        }
        address
    }

    /// The result of a call that found no address.
    #[cold]
    pub extern "C" fn failure(&self) -> u32 {
        if !self.absent.load(Ordering::Acquire) {
            return CUDA_ERROR_SHARED_OBJECT_INIT_FAILED.0;
        }
        MissingSymbol::record(self.export.trim_end_matches('\0'), self.since);
        CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER.0
    }
}
