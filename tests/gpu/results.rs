//! Our table of result codes against the driver's.

use std::ffi::CStr;
use std::ptr::null;

use cuew::*;

use crate::fixtures::ok;

fn drivers_name(code: CUresult) -> Option<&'static str> {
    let mut name = null();
    // SAFETY: on success `name` is a static string of the driver, which stays loaded.
    unsafe {
        match cuGetErrorName(code, &mut name) {
            CUDA_ERROR_INVALID_VALUE => return None,
            status => ok!(status),
        }
        Some(CStr::from_ptr(name).to_str().unwrap())
    }
}

#[test]
#[ignore = "needs a GPU"]
fn every_code_that_the_driver_names_has_that_name_here() {
    let named: Vec<_> =
        (0..=1100).map(CUresult).filter_map(|code| Some((code, drivers_name(code)?))).collect();
    assert!(named.contains(&(CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN")), "{named:?}");

    let differ: Vec<_> = named.iter().filter(|(code, name)| code.name() != Some(name)).collect();
    assert!(differ.is_empty(), "ours and the driver's: {differ:?}");
    println!("the driver names {} result codes", named.len());
}
