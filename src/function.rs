//! A row of the symbol table.

use crate::Version;

/// What one Rust name calls. [`cuew_functions`](crate::cuew_functions) lists them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub(crate) name: &'static str,
    pub(crate) export: &'static str,
    pub(crate) since: u32,
    pub(crate) fallbacks: &'static [&'static str],
}

impl Function {
    /// The Rust name, such as `cuCtxCreate` or `per_thread::cuLaunchKernel`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The export that it calls, such as `cuCtxCreate_v4`.
    pub fn export(&self) -> &'static str {
        self.export
    }

    /// The first version that can have that export. This is a lower bound: some came later.
    pub fn since(&self) -> Option<Version> {
        first_version(self.since)
    }

    /// The older exports that may stand in for it, in the order tried.
    pub fn fallbacks(&self) -> &'static [&'static str] {
        self.fallbacks
    }
}

/// Generated code writes 0 where the headers give no version.
pub(crate) fn first_version(since: u32) -> Option<Version> {
    (since != 0).then(|| Version::from_cuda(since))
}
