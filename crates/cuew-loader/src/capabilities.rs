//! Asks a driver for the compute capabilities of its GPUs, without the bindings.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::ptr::NonNull;

use cuew_toolchain::Version;

use crate::loaded::Loaded;

pub(crate) type Address = NonNull<c_void>;

/// Those of the GPUs that `driver` sees. It never calls `cuInit`, and gives `None` until somebody has.
///
/// # Safety
/// `driver` must be a CUDA driver.
#[cold]
#[inline]
pub unsafe fn capabilities(driver: &Loaded) -> Option<Vec<Version>> {
    type Count = unsafe extern "system" fn(*mut c_int) -> c_int;
    type Get = unsafe extern "system" fn(*mut c_int, c_int) -> c_int;
    type Attribute = unsafe extern "system" fn(*mut c_int, c_int, c_int) -> c_int;
    /// `CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR` and `_MINOR`.
    const MAJOR_AND_MINOR: [c_int; 2] = [75, 76];
    // SAFETY: these are the exports' prototypes, and each call writes one number.
    unsafe {
        let count = transmute::<Address, Count>(driver.symbol("cuDeviceGetCount")?);
        let get = transmute::<Address, Get>(driver.symbol("cuDeviceGet")?);
        let attribute = transmute::<Address, Attribute>(driver.symbol("cuDeviceGetAttribute")?);
        Some(of_each(answer(&|out| count(out))?, &|ordinal| {
            let device = answer(&|out| get(out, ordinal))?;
            let [major, minor] =
                MAJOR_AND_MINOR.map(|it| answer(&|out| attribute(out, it, device)));
            major.zip(minor)
        }))
    }
}

/// The number that `call` writes, if it succeeds.
#[cold]
#[inline]
pub(crate) fn answer(call: &dyn Fn(*mut c_int) -> c_int) -> Option<c_int> {
    let mut number = 0;
    (call(&mut number) == 0).then_some(number)
}

/// A GPU that does not tell, such as one that the process may not use, is left out.
#[cold]
#[inline]
pub(crate) fn of_each(count: c_int, ask: &dyn Fn(c_int) -> Option<(c_int, c_int)>) -> Vec<Version> {
    let mut all = Vec::new();
    for index in 0..count {
        if let Some((major @ 0.., minor @ 0..)) = ask(index) {
            all.push(Version::new(major.cast_unsigned(), minor.cast_unsigned()));
        }
    }
    all
}
