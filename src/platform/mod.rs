//! What differs between operating systems: where drivers live, and how a library is opened.
//!
//! Each platform's file has the same items, documented in `linux.rs`.

#[cfg_attr(all(target_os = "linux", target_pointer_width = "64"), path = "linux.rs")]
#[cfg_attr(all(windows, target_pointer_width = "64"), path = "windows.rs")]
#[cfg_attr(
    not(all(any(target_os = "linux", windows), target_pointer_width = "64")),
    path = "unsupported.rs"
)]
mod this_platform;

pub(crate) use this_platform::*;
