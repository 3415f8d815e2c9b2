//! Reads what the fake driver was asked.

use std::ffi::{CStr, c_char};
use std::path::Path;

use cuew::{CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, CUDA_SUCCESS, CUresult, last_missing_symbol};
use fake_driver::{Case, Fake};
use libloading::Library;

/// A second handle on a fake driver.
pub struct Recorder(Library);

/// Runs `body` in a fresh process whose driver will be `fake`.
pub fn with_driver(fake: Fake, body: impl FnOnce(Recorder)) {
    Case::new().driver_path("driver").run(|root| {
        let path = fake.install(root.join("driver"));
        cuew::cuew_init().unwrap();
        body(Recorder::open(&path));
    });
}

/// A pointer or handle that is only compared.
pub fn at<T>(address: usize) -> *mut T {
    std::ptr::without_provenance_mut(address)
}

impl Recorder {
    pub fn open(path: &Path) -> Self {
        // SAFETY: the fakes have no initialisers.
        Self(unsafe { Library::new(path) }.unwrap())
    }

    /// Makes every later call return `result`, and forgets the last one.
    pub fn answer(&self, result: CUresult) {
        // SAFETY: that is its prototype.
        unsafe { self.0.get::<unsafe extern "C" fn(u32)>("fake_set_result").unwrap()(result.0) }
    }

    pub fn version_calls(&self) -> i32 {
        // SAFETY: that is its prototype.
        unsafe { self.0.get::<unsafe extern "C" fn() -> i32>("fake_version_calls").unwrap()() }
    }

    /// The export last called, and its arguments.
    pub fn last_call(&self) -> String {
        // SAFETY: that is its prototype, and it returns a C string.
        unsafe {
            let call = self.0.get::<unsafe extern "C" fn() -> *const c_char>("fake_last_call");
            CStr::from_ptr(call.unwrap()()).to_str().unwrap().to_owned()
        }
    }

    /// Checks that the call which gave `result` succeeded as `call`.
    #[track_caller]
    pub fn saw(&self, result: CUresult, call: &str) {
        assert_eq!((result, self.last_call().as_str()), (CUDA_SUCCESS, call));
        self.answer(CUDA_SUCCESS);
    }

    /// Checks that the call which gave `result` never reached the driver, for want of `export`.
    #[track_caller]
    pub fn lacked(&self, result: CUresult, export: &str) {
        assert_eq!(
            (result, self.last_call().as_str()),
            (CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, "")
        );
        assert_eq!(last_missing_symbol().unwrap().export(), export);
    }
}
