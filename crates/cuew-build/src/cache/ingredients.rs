//! What a result was made from, in the form that the cache keeps.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use super::by_path::PathSet;

/// In place of a name that a macro gives.
pub(super) const ANY_NAME: &str = "*";

/// Portable paths on lines. After an empty line come the names that the compiler's own headers among them
/// ask after with `__has_include`, which would take long to read again in every build.
#[derive(PartialEq, Eq)]
pub(crate) struct Ingredients(pub(super) String);

/// A list can be of 100 kB, and few have the same length.
impl Hash for Ingredients {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.len().hash(state);
    }
}

impl Ingredients {
    /// Each once, in order.
    pub(super) fn new<'a>(
        files: impl Iterator<Item = &'a str>,
        probes: impl Iterator<Item = &'a str>,
    ) -> Self {
        fn lines<'a>(items: impl Iterator<Item = &'a str>) -> String {
            let mut seen = PathSet::default();
            items
                .filter(|it| !it.is_empty() && seen.insert(*it))
                .flat_map(|it| [it, "\n"])
                .collect()
        }
        Self([lines(files), lines(probes)].join("\n"))
    }

    /// All that these were made from.
    pub(super) fn union(all: &HashSet<Self>) -> Self {
        Self::new(all.iter().flat_map(Self::files), all.iter().flat_map(Self::probes))
    }

    /// The source comes first.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.0.lines().take_while(|line| !line.is_empty())
    }

    pub(super) fn probes(&self) -> impl Iterator<Item = &str> {
        // Most of the text comes before them.
        self.0.rsplit_once("\n\n").into_iter().flat_map(|(_, probes)| probes.lines())
    }
}
