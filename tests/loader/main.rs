//! The loader against fake drivers, each case in a fresh process.

mod calls;
mod choice;
mod fallbacks;
#[cfg(target_os = "linux")]
mod linux;
mod names;
mod recorder;
#[cfg(windows)]
mod windows;

use std::path::PathBuf;

use cuew::{InitError, Rejection};

#[cfg(target_os = "linux")]
fake_driver::use_sysroot!();

/// The candidates that were there, with their reasons.
fn rejected(error: &InitError) -> Vec<(PathBuf, Rejection)> {
    let present = error.candidates().iter().filter(|c| *c.reason() != Rejection::Absent);
    present.map(|c| (c.path().to_owned(), c.reason().clone())).collect()
}

#[track_caller]
fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    for part in parts {
        assert!(message.contains(part), "no {part:?} in:\n{message}");
    }
}
