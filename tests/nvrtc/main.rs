//! Loading NVRTC, each case in a fresh process.

mod real;
mod search;

#[cfg(target_os = "linux")]
fake_driver::use_sysroot!();
