//! The group that a thread has open.

use std::cell::RefCell;

use cuew_nccl::ncclInvalidUsage;

use super::objects::Operation;
use crate::failure::{Outcome, misuse, refuse};

#[derive(Default)]
struct Group {
    /// Groups nest, and only the end of the outermost counts.
    depth: usize,
    operations: Vec<Operation>,
    has_failed: bool,
}

thread_local!(static GROUP: RefCell<Group> = RefCell::default());

pub(super) fn start() {
    GROUP.with_borrow_mut(|group| group.depth += 1);
}

/// Gives the operation back if there is no group.
pub(super) fn add(operation: Operation) -> Option<Operation> {
    GROUP.with_borrow_mut(|group| {
        group.operations.push(operation);
        group.operations.pop_if(|_| group.depth == 0)
    })
}

/// After a call has failed in a group, NCCL drops all of that group's operations.
pub(super) fn note_failure() {
    GROUP.with_borrow_mut(|group| group.has_failed = group.depth > 0);
}

/// The operations that are to be queued now.
pub(super) fn end() -> Outcome<Vec<Operation>> {
    match GROUP.take() {
        Group { depth: 0, .. } => misuse!(ncclInvalidUsage, "finds no group open"),
        Group { depth: 1, has_failed: true, .. } => {
            refuse!(ncclInvalidUsage, "ends a group in which a call has failed")
        }
        Group { depth: 1, operations, .. } => Ok(operations),
        inner => {
            GROUP.set(Group { depth: inner.depth - 1, ..inner });
            Ok(Vec::new())
        }
    }
}
