//! Calls through the files in `bindings/`, which the `cuew-gen` of commit 10e361e wrote. A failure here
//! means that a change breaks users who committed such files: see docs/shipping/releases.md.
#![cfg(test)]

mod driver;
#[cfg(target_os = "linux")]
mod toy;
