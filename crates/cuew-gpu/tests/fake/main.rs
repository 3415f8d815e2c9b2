//! The crate against a fake driver that runs work late, counts handles and notices misuse.
#![cfg(all(any(target_os = "linux", windows), target_pointer_width = "64"))]

mod buffers;
mod capture;
mod embedded;
mod faults;
mod handles;
mod launches;
mod nvrtc;
mod rig;
