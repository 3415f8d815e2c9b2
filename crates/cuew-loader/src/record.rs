//! The records by which `cuew needs` tells what a program can call. docs/shipping/releases.md has their format.
//!
//! A function hands its slot a record in place of its export's name, so the linker keeps the record
//! exactly where it keeps the function.

use std::hint::black_box;

const BEFORE_EXPORT: &str = "\0cuew-needs/1 call ";

/// Has the program say that it holds cuew, even if it calls no function.
pub(crate) fn note_loader() {
    black_box("\0cuew-needs/1 loader, which opens libraries\n");
}

/// The export of a record. A bare name stands for itself.
#[inline(never)]
pub(crate) fn export_of(record: &str) -> &str {
    // So that no optimiser keeps only the part that is read.
    let Some(rest) = black_box(record).strip_prefix(BEFORE_EXPORT) else { return record };
    let mut end = 0;
    while end < rest.len() && rest.as_bytes()[end] != b' ' {
        end += 1;
    }
    rest.get(..end).unwrap_or(rest)
}
