//! Whether some files may use a macro that looks outside them, by its whole name or by one that `##` pastes.
//!
//! The pieces of a name may be in different files, and any macro may do the pasting. So a name counts as
//! used as soon as words that can reach a `##` spell it. Any large source has the letters, but a word can
//! reach a `##` only from a directive or from a macro's arguments, and only if no other token is in its way.

use std::collections::{BTreeMap, BTreeSet};

use crate::lexer::{self, DIRECTIVE};

/// The macros whose values change by themselves.
const CLOCKS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

/// The macros that ask whether a file exists. They work only in a condition, which no code can pass a word to.
const PROBES: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];

/// The words of some files that are parts of those names.
#[derive(Debug, Default)]
pub struct Pieces {
    has_clock: bool,
    in_directives: BTreeSet<&'static str>,
    /// A piece, and a word before it. If that word is a macro, the piece may be one of its arguments.
    in_code: BTreeSet<(&'static str, String)>,
}

impl Pieces {
    /// Those of a file with these tokens of code and these directives.
    pub(crate) fn among(code: &[&str], directives: &[String]) -> Self {
        let mut this = Self::default();
        // The first and the last token need neighbours too.
        this.note_code(&[&[DIRECTIVE], code, &[DIRECTIVE]].concat());
        directives.iter().for_each(|directive| this.note_directive(directive));
        this
    }

    /// Underscores alone, which stand in for files that have not been read.
    pub fn underscores() -> Self {
        Self { in_directives: ["_"].into(), ..Self::default() }
    }

    /// Adds the words of another file.
    pub fn add(&mut self, other: &Self) {
        self.has_clock |= other.has_clock;
        self.in_directives.extend(&other.in_directives);
        self.in_code.extend(other.in_code.iter().cloned());
    }

    /// Whether one of the words is `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
    pub fn has_clock(&self) -> bool {
        self.has_clock
    }

    /// Whether the words could be pasted into one of those.
    pub fn may_paste_clock(&self, is_macro: impl Fn(&str) -> bool) -> bool {
        let passed = self.in_code.iter().filter(|(_, to)| to == DIRECTIVE || is_macro(to));
        let pieces = passed.map(|it| it.0).chain(self.in_directives.iter().copied()).collect();
        CLOCKS.iter().any(|name| can_spell(name, &pieces))
    }

    /// Whether the words could be pasted into `__has_include` or `__has_embed`.
    pub fn may_paste_probe(&self) -> bool {
        PROBES.iter().any(|name| can_spell(name, &self.in_directives))
    }

    fn note_directive(&mut self, directive: &str) {
        let tokens = Vec::from_iter(lexer::tokens(directive).chain([DIRECTIVE]));
        let (parameters, rest) = match &tokens[..] {
            ["define", _, rest @ ..] if has_parameters(directive) => {
                rest.split_at(rest.iter().position(|it| *it == ")").unwrap_or(0))
            }
            ["define", rest @ ..] => (&[][..], rest),
            // No macro is replaced in these.
            ["error" | "warning" | "undef" | "ifdef" | "ifndef", ..] => return,
            all => (&[][..], all),
        };
        for window in rest.windows(3).filter(|it| !parameters.contains(&it[1])) {
            self.has_clock |= CLOCKS.contains(&window[1]);
            self.in_directives.extend(piece(window, &CLOCKS).or_else(|| piece(window, &PROBES)));
        }
    }

    /// A macro can open a parenthesis, or give the name for the next one. So each word of `f(g, a)(b, T)`
    /// counts as a possible macro that has `T` as an argument.
    fn note_code(&mut self, tokens: &[&str]) {
        let (mut depth, mut start, mut is_balanced) = (0, 0, true);
        // The place at which each piece was last met.
        let mut met = BTreeMap::new();
        for (at, window) in tokens.windows(3).enumerate() {
            match window[1].as_bytes() {
                [b'('] => {
                    start = if depth == 0 && window[0] != ")" { at } else { start };
                    depth += 1;
                }
                [b')'] if depth == 0 => is_balanced = false,
                [b')'] => depth -= 1,
                // Only such a word can be part of a clock's name.
                [b'_' | b'A'..=b'T', ..] => {
                    self.has_clock |= CLOCKS.contains(&window[1]);
                    let Some(piece) = piece(window, &CLOCKS) else { continue };
                    let last = met.insert(piece, at).unwrap_or(0);
                    let words = tokens[start.max(last)..=at].iter().filter(|it| is_word(it));
                    let words = words.filter(|_| depth > 0).map(|it| (piece, it.to_string()));
                    self.in_code.extend(words);
                }
                _ => {}
            }
        }
        // A macro may have opened the unmatched parenthesis anywhere, so every piece counts.
        let loose = met.into_keys().filter(|_| !is_balanced);
        self.in_code.extend(loose.map(|piece| (piece, DIRECTIVE.to_owned())));
    }
}

/// Whether a parenthesis follows the name in a `#define` at once.
fn has_parameters(directive: &str) -> bool {
    let second = directive.split_ascii_whitespace().nth(1).unwrap_or_default();
    lexer::tokens(second).nth(1) == Some("(")
}

/// The middle one of three tokens, if it is part of a name and can be pasted on each side that needs it.
fn piece(window: &[&str], names: &[&'static str]) -> Option<&'static str> {
    let &[before, word, after] = window else { return None };
    // A neighbour that is a word may be a macro that comes to nothing.
    let is_free = |token: &str| is_word(token) || matches!(token, "(" | ")" | "," | "#" | "%:");
    if word.is_empty() || CLOCKS.contains(&word) || PROBES.contains(&word) {
        return None;
    }
    names.iter().find_map(|name| {
        let at = name.find(word)?;
        let fits = match (is_free(before), is_free(after)) {
            (true, true) => true,
            (false, true) => name.starts_with(word),
            (true, false) => name.ends_with(word),
            (false, false) => false,
        };
        fits.then(|| &name[at..][..word.len()])
    })
}

/// Whether the token could be a macro. A directive counts too, since it may leave out or bring in any token.
fn is_word(token: &str) -> bool {
    matches!(token.as_bytes(), [] | [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., ..])
}

fn can_spell(name: &str, pieces: &BTreeSet<&str>) -> bool {
    let mut ends = vec![0];
    for end in 1..=name.len() {
        if ends.iter().any(|start| pieces.contains(&name[*start..end])) {
            ends.push(end);
        }
    }
    ends.last() == Some(&name.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Directives;

    /// Whether they may paste a clock, and whether they may paste a probe.
    fn verdict(files: &[&str]) -> (bool, bool) {
        let (mut pieces, mut macros) = (Pieces::default(), Vec::new());
        for file in files {
            let (directives, own) = Directives::with_pieces(file.as_bytes());
            pieces.add(&own);
            macros.extend(directives.macros);
        }
        let is_macro = |word: &str| macros.iter().any(|it| it.name == word);
        (pieces.may_paste_clock(is_macro), pieces.may_paste_probe())
    }

    /// Cuts before each place whose bit is set.
    fn cut(name: &str, places: u32) -> Vec<&str> {
        let cuts = (1..name.len()).filter(|at| places >> (at - 1) & 1 == 1);
        let cuts = Vec::from_iter([0].into_iter().chain(cuts).chain([name.len()]));
        cuts.windows(2).map(|it| &name[it[0]..it[1]]).collect()
    }

    #[test]
    fn a_name_is_seen_however_it_is_cut() {
        for name in CLOCKS.into_iter().chain(PROBES) {
            // The longest name has too many ways, so it is cut in at most four places.
            let is_tried = |places: &u32| name != "__has_include_next" || places.count_ones() <= 4;
            for places in (1..1 << (name.len() - 1)).filter(is_tried) {
                let parts = cut(name, places);
                let arguments = parts.join(", ");
                let is_seen = match CLOCKS.contains(&name) {
                    true => verdict(&["#define JOIN(...)", &format!("f(JOIN({arguments}));")]).0,
                    false => verdict(&[&format!("#if JOIN({arguments})(<a.h>)")]).1,
                };
                // A probe that stands whole is seen among the directives.
                assert!(is_seen || PROBES.contains(&parts[0]), "{arguments}");
            }
        }
    }

    #[test]
    fn pieces_are_seen_by_whatever_way_they_reach_the_macro() {
        let macros = "#define J(a, b, c, d) __ ## a ## b ## c ## d ## __\n#define NONE\n\
                      #define OPEN J(\n#define CLOSE )\n#define ID(x) x\n#define CALL(...) J(__VA_ARGS__)";
        for code in [
            "J(T, I, M, E)",
            "J /**/ (\nT,\r\nI, M, E)",
            "ID(J)(T, I, M, E)",
            "CALL(T NONE, NONE I, M, E)",
            "OPEN T, I, M, E)",
            "f(OPEN T, I, M, E) CLOSE",
            "#define REST I, M, E\nCALL(T, REST)",
            "#define LETTER (E)\n#define BARE(x) ID x\nCALL(T, I, M, BARE(LETTER))",
            "#if 1\nJ\n#else\nf\n#endif\n(T, I, M, E)",
            "J(T, I,\n#if 0\n)\n#endif\nM, E)",
        ] {
            assert_eq!(verdict(&[macros, code]), (true, false), "{code}");
        }
    }

    #[test]
    fn ordinary_code_pastes_nothing() {
        let files = [
            "#include <a.h>\n#define F(x) __ ## x ## __\n#define G(T, I, M, E) T ## I ## M ## E",
            "template <class T, int I, int M, class E> f(_, T, I, M, E, has, include);",
            "F(T::size + I * M - E); F(has) F(_include)",
            "#if __has_include(<b.h>)\n#error TIME has_include\n#undef TIME\n// TIME\nF(\"DATE\");",
        ];
        assert_eq!(verdict(&files), (false, false));
    }

    #[test]
    fn a_whole_name_counts_only_outside_comments_and_strings() {
        let has_clock = |source: &str| Directives::with_pieces(source.as_bytes()).1.has_clock();
        for source in ["#define NOW __TI\\\nME__", "__DATE__", "#define F(x)__TIMESTAMP__"] {
            assert!(has_clock(source), "{source}");
        }
        assert!(!has_clock("f(\"__DATE__\"); // __TIME__"));
    }
}
