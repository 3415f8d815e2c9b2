//! The place where a function keeps its address once that has been looked up.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use crate::driver::DRIVER;
use crate::nvrtc::library::NVRTC;
use crate::singleton::{Face, Singleton};
use crate::{
    CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, MissingSymbol,
};

/// One export's address, looked up on first use.
///
/// A process has one of each library and never closes it, so threads that race store the same answer,
/// and it holds for good. Stores are `Release` and loads `Acquire`: a thread that sees an answer also
/// sees the library's initialisation, which the storing thread saw through the loader.
///
/// The export's name is an argument, the same at every call, and not a field. The statics of all
/// functions are compiled together, and GNU ld keeps all of an object's strings if one is used. An
/// argument is compiled only into a program that makes the call.
#[derive(Debug, Default)]
pub struct Slot {
    address: AtomicPtr<c_void>,
    /// Set once the driver was found to lack the export, so that fallbacks stay cheap.
    absent: AtomicBool,
}

#[expect(
    improper_ctypes_definitions,
    reason = "only Rust calls these: `extern \"C\"` cannot unwind, which spares callers a landing pad"
)]
impl Slot {
    /// A slot whose export has not been looked up.
    pub const fn new() -> Self {
        Self { address: AtomicPtr::new(ptr::null_mut()), absent: AtomicBool::new(false) }
    }

    /// The export's address, loading the driver if need be.
    #[inline]
    pub fn address(&self, export: &str) -> Option<NonNull<c_void>> {
        match NonNull::new(self.address.load(Ordering::Acquire)) {
            None => self.resolve(export),
            known => known,
        }
    }

    /// The address of an export of NVRTC, loading that if need be.
    #[inline]
    pub fn nvrtc_address(&self, export: &'static str) -> Option<NonNull<c_void>> {
        NonNull::new(self.address.load(Ordering::Acquire)).or_else(|| self.resolve_nvrtc(export))
    }

    /// Whether there is a driver and it lacks the export. Only then may a fallback stand in: after
    /// a call has found no driver, another thread may load one that has the export.
    #[inline]
    pub fn is_absent(&self) -> bool {
        self.absent.load(Ordering::Acquire)
    }

    #[cold]
    extern "C" fn resolve(&self, export: &str) -> Option<NonNull<c_void>> {
        self.look_up(&DRIVER, export)
    }

    #[cold]
    #[inline]
    fn resolve_nvrtc(&self, export: &'static str) -> Option<NonNull<c_void>> {
        let address = self.look_up(&NVRTC, export);
        if self.is_absent() {
            MissingSymbol::record(export, 0);
        }
        address
    }

    fn look_up(&self, library: &Singleton<impl Face>, export: &str) -> Option<NonNull<c_void>> {
        if self.is_absent() {
            return None;
        }
        let address = library.for_call()?.loaded().library.symbol(export);
        match address {
            Some(address) => self.address.store(address.as_ptr(), Ordering::Release),
            None => self.absent.store(true, Ordering::Release),
        }
        address
    }

    /// The result of a call that found no address. `since` is in CUDA's encoding, or 0.
    #[cold]
    pub extern "C" fn failure(&self, export: &'static str, since: u32) -> u32 {
        if !self.is_absent() {
            return CUDA_ERROR_SHARED_OBJECT_INIT_FAILED.0;
        }
        MissingSymbol::record(export, since);
        CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER.0
    }
}
