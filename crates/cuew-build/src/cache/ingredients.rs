//! What a result was made from, in the form that the cache keeps.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use super::by_path::PathSet;

/// What a [note](super::notes) says. Its line starts with this character.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Note {
    /// One of the compiler's own headers asks after this name with `__has_include`.
    Probe = b'?',
    /// One of them asks after a name that a macro gives.
    ComputedProbe = b'*',
    /// `##` may paste a `__has_include`, which may ask after any name.
    PastedProbe = b'#',
    /// This file uses a macro such as `__TIME__`. The source stands for the command line, and for a name that
    /// is pasted together.
    Clock = b'@',
}

/// Portable paths on lines. After an empty line come notes on those files.
#[derive(PartialEq, Eq)]
pub(crate) struct Ingredients(pub(super) String);

/// A list can be of 100 kB, and few have the same length.
impl Hash for Ingredients {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.len().hash(state);
    }
}

impl Ingredients {
    pub(super) fn new<'a>(
        files: impl Iterator<Item = &'a str>,
        notes: impl Iterator<Item = (Note, &'a str)>,
    ) -> Self {
        let notes = Vec::from_iter(notes.map(|(note, text)| format!("{}{text}", note.mark())));
        Self([lines(files), lines(notes.iter().map(String::as_str))].join("\n"))
    }

    /// All that these were made from.
    pub(super) fn union(all: &HashSet<Self>) -> Self {
        let (files, notes) = (all.iter().flat_map(Self::files), all.iter().flat_map(Self::notes));
        Self([lines(files), lines(notes)].join("\n"))
    }

    /// The source comes first.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.0.lines().take_while(|line| !line.is_empty())
    }

    /// The text of each such note.
    pub(super) fn noted(&self, note: Note) -> impl Iterator<Item = &str> {
        self.notes().filter_map(move |line| line.strip_prefix(note.mark()))
    }

    pub(super) fn has(&self, note: Note) -> bool {
        self.noted(note).next().is_some()
    }

    fn notes(&self) -> impl Iterator<Item = &str> {
        // Most of the text comes before them.
        self.0.rsplit_once("\n\n").into_iter().flat_map(|(_, notes)| notes.lines())
    }
}

impl Note {
    fn mark(self) -> char {
        char::from(self as u8)
    }
}

/// Each once, in order.
fn lines<'a>(items: impl Iterator<Item = &'a str>) -> String {
    let mut seen = PathSet::default();
    items.filter(|it| !it.is_empty() && seen.insert(*it)).flat_map(|it| [it, "\n"]).collect()
}
