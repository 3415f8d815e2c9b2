//! A fresh process with a fake driver, which must end with nothing leaked and nothing misused.

use std::ffi::{CStr, c_char};
use std::fmt::Debug;
use std::ptr::null_mut;

use cuew::{CUcontext, Version, cuCtxGetCurrent, cuew_init};
use cuew_gpu::{Device, ErrorKind, Function, Grid, Result, Stream, ViewMut};
use fake_driver::{Case, Fake};
use libloading::Library;

/// The fake's side door.
pub struct Rig(Library);

impl Rig {
    pub fn run(case: Case, fake: Fake, body: impl FnOnce(&Rig) -> Result<()>) {
        Self::run_leaky(case, fake, |rig| body(rig).map(|()| rig.assert_clean("at the end")));
    }

    pub fn run_leaky(case: Case, fake: Fake, body: impl FnOnce(&Rig) -> Result<()>) {
        case.driver_path(".").run(|root| {
            // SAFETY: it is our fake.
            let rig = Rig(unsafe { Library::new(fake.install(root)) }.unwrap());
            body(&rig).unwrap();
            assert_eq!(rig.complaint(), "");
        });
    }

    fn get<F: Copy>(&self, name: &str) -> F {
        // SAFETY: each caller below names the export's prototype.
        *unsafe { self.0.get::<F>(name) }.unwrap()
    }

    pub fn live_handles(&self) -> i32 {
        self.get::<extern "C" fn() -> i32>("fake_live_handles")()
    }

    /// Makes the nth call from now fail, and tells whether the last one asked for has.
    pub fn fail_call(&self, nth: usize) -> bool {
        self.get::<extern "C" fn(usize) -> usize>("fake_fail_call")(nth) == 0
    }

    /// How many queued copies would still touch ordinary host memory.
    pub fn pageable_copies(&self) -> i32 {
        self.get::<extern "C" fn() -> i32>("fake_pageable_copies")()
    }

    pub fn complaint(&self) -> String {
        let text = self.get::<extern "C" fn() -> *const c_char>("fake_complaint")();
        // SAFETY: it is a static C string.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
    }

    pub fn assert_clean(&self, when: &str) {
        let state = (self.complaint(), self.live_handles(), current_context());
        assert_eq!(state, (String::new(), 0, null_mut()), "{when}");
    }
}

/// Declares tests that each run on drivers 11.0, 12.4, 13.0 and 13.2.
macro_rules! on_each_driver {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            $crate::rig::on_each_driver!(
                @ $test: v11_0 GPU_11_0, v12_4 GPU_12_4, v13_0 GPU_13_0, v13_2 GPU_13_2
            );
        }
    )*};
    (@ $test:ident: $($name:ident $fake:ident),*) => {$(
        #[test]
        fn $name() {
            $crate::rig::Rig::run(fake_driver::Case::new(), fake_driver::$fake, super::$test);
        }
    )*};
}

pub(crate) use on_each_driver;

pub fn current_context() -> CUcontext {
    let mut context = null_mut();
    // SAFETY: `context` outlives the call.
    unsafe { cuCtxGetCurrent(&mut context) }.result().unwrap();
    context
}

pub fn driver_tells_parameters() -> bool {
    cuew_init().unwrap().version() >= Version::new(12, 4)
}

/// A stream of this GPU, and the fake's kernel.
pub fn open(ordinal: usize) -> Result<(Stream, Function)> {
    let device = Device::open(ordinal)?;
    // SAFETY: it is text.
    Ok((device.stream()?, unsafe { device.load_bytes(b"add") }?.function("add")?))
}

pub fn add<'a>(kernel: &Function, x: impl Into<ViewMut<'a, u32>>, amount: u32) -> Result<()> {
    let x = x.into();
    // SAFETY: the arguments are the kernel's, and the stream is the buffer's.
    unsafe { x.stream().launch(kernel, Grid::linear(x.len()), (&x, x.len() as u32, amount)) }
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}
