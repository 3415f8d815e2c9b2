//! The words from which `##` could paste the name of a macro that looks outside its file.
//!
//! The pieces of a name may be in different files, and any macro may do the pasting. So a name counts as
//! used as soon as the files of a compilation have words that spell it.

use std::collections::BTreeSet;

/// The macros whose values change by themselves.
const CLOCKS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

/// The macros that ask whether a file exists.
const PROBES: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];

/// Any large source has enough short words to spell one of those, so no more than this many are joined.
const MAX_PIECES: usize = 4;

/// The words of some files that are parts of those names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pieces(BTreeSet<&'static str>);

impl Pieces {
    pub(super) fn note(&mut self, word: &str) {
        // This spares nearly every word the search, which is slow in a build script.
        let names = match word.as_bytes() {
            _ if word.len() > 17 => return,
            [.., b'A' | b'D' | b'E' | b'I' | b'M' | b'P' | b'S' | b'T'] | [.., b'_', b'_'] => {
                &CLOCKS[..]
            }
            [.., b'_'] => &[CLOCKS, PROBES].concat(),
            [b'_' | b'a'..=b'e' | b'h' | b'i' | b'l'..=b'n' | b's'..=b'u' | b'x', ..] => &PROBES,
            _ => return,
        };
        let part_of = |name: &&'static str| Some(&name[name.find(word)?..][..word.len()]);
        self.0.extend(names.iter().find_map(part_of));
    }

    /// Whether one of the words is the whole name of a clock.
    pub(super) fn has_clock(&self) -> bool {
        !self.is_empty() && CLOCKS.iter().any(|name| self.0.contains(name))
    }

    /// Adds the words of another file.
    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they could be pasted into `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
    pub fn may_tell_time(&self) -> bool {
        CLOCKS.iter().any(|name| self.can_paste(name))
    }

    /// Whether they could be pasted into `__has_include` or `__has_embed`.
    pub fn may_probe(&self) -> bool {
        PROBES.iter().any(|name| self.can_paste(name))
    }

    fn can_paste(&self, name: &str) -> bool {
        // A name that stands whole is no work of `##`, and its use is seen.
        let mut starts = self.0.iter().filter(|it| !CLOCKS.contains(it) && !PROBES.contains(it));
        starts.any(|start| self.can_spell(name, start, MAX_PIECES))
    }

    fn can_spell(&self, name: &str, first: &str, count: usize) -> bool {
        name.strip_prefix(first).is_some_and(|rest| {
            rest.is_empty()
                || (count > 1 && self.0.iter().any(|next| self.can_spell(rest, next, count - 1)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Directives;

    /// Whether they may tell the time, and whether they may ask after a file.
    fn verdict(files: &[&str]) -> (bool, bool) {
        let mut pieces = Pieces::default();
        files.iter().for_each(|file| pieces.add(&Directives::of(file.as_bytes()).pieces));
        (pieces.may_tell_time(), pieces.may_probe())
    }

    #[test]
    fn a_name_is_seen_wherever_it_is_cut() {
        for name in CLOCKS.into_iter().chain(PROBES) {
            for (first, second) in
                (1..name.len()).flat_map(|a| (a..name.len()).map(move |b| (a, b)))
            {
                let (a, b, c) = (&name[..first], &name[first..second], &name[second..]);
                let (time, probe) =
                    verdict(&[&format!("#define F(x) {a} ## x ## {c}"), &format!("F({b})")]);
                let is_seen =
                    if CLOCKS.contains(&name) { time } else { probe || PROBES.contains(&a) };
                assert!(is_seen, "{a} {b} {c}");
            }
        }
    }

    #[test]
    fn ordinary_code_pastes_nothing() {
        let files = [
            "#include <a.h>\n#define F(x) __ ## x\ntemplate <class T, int I, int M, class E> f(_, has);",
            "#if __has_include(<b.h>)\n#error include it\n// TIME\nf(\"DATE\", __h, _next);",
        ];
        assert_eq!(verdict(&files), (false, false));
    }
}
