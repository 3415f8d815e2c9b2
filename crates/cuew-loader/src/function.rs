//! A row of a symbol table.

use cuew_toolchain::Version;

use crate::version;

/// What one Rust name calls. `cuew_functions` lists all of the driver's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    name: &'static str,
    export: &'static str,
    since: Version,
    fallbacks: &'static [&'static str],
    /// The versions in which the export, and then each fallback, serves. Empty if all always do.
    spans: &'static [&'static str],
}

/// A row. `since` is 0.0 if it is not known.
pub const fn function(
    name: &'static str,
    export: &'static str,
    [major, minor]: [u32; 2],
    fallbacks: &'static [&'static str],
) -> Function {
    Function { name, export, since: Version::new(major, minor), fallbacks, spans: &[] }
}

impl Function {
    /// Gives the versions in which the export and then each fallback serves.
    #[doc(hidden)]
    pub const fn __within(self, spans: &'static [&'static str]) -> Self {
        Self { spans, ..self }
    }

    /// The versions in which the export serves as it is, if those are not all.
    #[doc(hidden)]
    #[inline]
    pub fn __span(&self) -> Option<&'static str> {
        self.spans.first().copied()
    }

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
        version::known(self.since)
    }

    /// The exports that may stand in for it, in the order tried.
    pub fn fallbacks(&self) -> &'static [&'static str] {
        self.fallbacks
    }

    /// The exports that it may call in this version of the library.
    #[inline]
    pub(crate) fn exports_for(&self, release: Version) -> impl Iterator<Item = &'static str> {
        let all = [self.export].into_iter().chain(self.fallbacks.iter().copied()).enumerate();
        all.filter_map(move |(index, export)| {
            self.spans.get(index).is_none_or(|span| version::is_in(span, release)).then_some(export)
        })
    }
}
