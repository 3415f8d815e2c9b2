//! The headers that a file names, read without a preprocessor. Too many do no harm.

use std::path::Path;

use crate::lexer;
use crate::pieces::Pieces;

/// What one file's directives depend on, whatever its conditions come to.
#[derive(Debug, Default, PartialEq)]
pub struct Directives {
    /// What it may `#include`, with forward slashes and no idle steps.
    pub includes: Vec<String>,
    /// What it asks after with `__has_include`, in the same form.
    pub probes: Vec<String>,
    /// Both of those, exactly as they are written.
    pub spellings: Vec<Spelling>,
    /// What follows each `#include` whose name a macro gives.
    pub computed: Vec<String>,
    /// What it may `#define`.
    pub macros: Vec<Macro>,
    /// Whether it may depend on any other file, as when it asks after a name that a macro gives.
    pub probes_any: bool,
    /// The names of files that its macros stand for.
    pub defined: Vec<String>,
}

/// One `#define`.
#[derive(Debug, PartialEq)]
pub struct Macro {
    /// Its name.
    pub name: String,
    /// What it stands for, unless it has parameters.
    pub value: Option<String>,
}

/// A header's name in a directive.
#[derive(Debug, PartialEq)]
pub struct Spelling {
    /// Without its quotes or brackets.
    pub name: String,
    /// Whether it is in quotes, and so is first looked for beside the file.
    pub is_quoted: bool,
}

impl Directives {
    /// Those of a file with this content.
    pub fn of(source: &[u8]) -> Self {
        Self::from_lines(&lexer::directives(&lexer::spliced(source), |_| {}), source)
    }

    /// The same with the file's [`Pieces`], which take longer to find.
    pub fn with_pieces(source: &[u8]) -> (Self, Pieces) {
        let (text, mut code) = (lexer::spliced(source), Vec::new());
        let lines = lexer::directives(&text, |token| code.push(token));
        (Self::from_lines(&lines, source), Pieces::among(&code, &lines))
    }

    fn from_lines(lines: &[String], source: &[u8]) -> Self {
        // Some compilers read UTF-16, which the lexer does not.
        let mut this = Self { probes_any: source.contains(&0), ..Self::default() };
        lines.iter().for_each(|line| this.add(line.trim_ascii()));
        this
    }

    fn add(&mut self, text: &str) {
        let (keyword, mut operand) = split_word(text);
        let mut passed_on = None;
        match keyword {
            "include" | "include_next" | "import" => {
                match self.take_name(operand) {
                    Some(name) => self.includes.push(name),
                    None => self.computed.push(operand.trim_ascii().to_owned()),
                }
                return;
            }
            "embed" => self.probes_any = true,
            "define" => {
                let (name, rest) = split_word(operand.trim_ascii_start());
                let value = (!rest.starts_with('(')).then(|| rest.trim_ascii().to_owned());
                self.macros.push(Macro { name: name.to_owned(), value });
                let parameters;
                (parameters, operand) =
                    rest.strip_prefix('(').and_then(|it| it.split_once(')')).unwrap_or(("", rest));
                passed_on = is_probe(name).then_some(parameters.trim_ascii());
                let value = Spelling::at(operand).map(|it| it.plain());
                self.defined.extend(value.filter(|name| Path::new(name).extension().is_some()));
            }
            "if" | "elif" => {}
            _ => return,
        }
        self.add_probes(operand, passed_on);
    }

    /// In a macro such as `MY_HAS_INCLUDE(x)`, the parameter is `passed_on`: the macro's uses give the names.
    fn add_probes(&mut self, mut text: &str, passed_on: Option<&str>) {
        let mut previous = "";
        while let Some(start) = text.find(is_of_word) {
            let word;
            (word, text) = split_word(&text[start..]);
            self.probes_any |= word == "__has_embed";
            if is_probe(word) && previous != "defined" {
                match text.trim_ascii_start().strip_prefix('(') {
                    Some(operand) if operand.split(')').next().map(str::trim) == passed_on => {}
                    Some(operand) => {
                        let name = self.take_name(operand);
                        self.probes_any |= name.is_none();
                        self.probes.extend(name);
                    }
                    // Under another name, its uses would not be seen.
                    None => self.probes_any |= passed_on.is_none(),
                }
            }
            previous = word;
        }
    }

    fn take_name(&mut self, operand: &str) -> Option<String> {
        let spelling = Spelling::at(operand);
        let plain = spelling.as_ref().map(Spelling::plain);
        self.spellings.extend(spelling);
        plain
    }
}

impl Spelling {
    /// The `"a.h"` or `<a.h>` at the start of the text.
    pub fn at(text: &str) -> Option<Self> {
        let text = text.trim_ascii_start();
        let is_quoted = text.starts_with('"');
        let name =
            text.strip_prefix(['"', '<'])?.split(if is_quoted { '"' } else { '>' }).next()?;
        Some(Self { name: name.to_owned(), is_quoted })
    }

    fn plain(&self) -> String {
        let steps = self.name.split(['/', '\\']).enumerate();
        let steps = steps.filter(|(at, it)| *it != "." && (*at == 0 || !it.is_empty()));
        steps.map(|(_, step)| step).collect::<Vec<_>>().join("/")
    }
}

/// Libraries wrap `__has_include` in macros such as `MY_HAS_INCLUDE`.
fn is_probe(word: &str) -> bool {
    word.to_ascii_lowercase()
        .trim_end_matches("_next")
        .trim_end_matches('_')
        .ends_with("has_include")
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_of_word(c)).unwrap_or(text.len()))
}

fn is_of_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_names_however_they_are_written() {
        let source = "\u{feff}#include \"./a//b.h\"\r\n  #  include_next<c.h>\nint include;\n\
                      #if defined(__has_include) && \\\r\n __has_include( <d.h>) || MY_HAS_INCLUDE(\"/e.h\")\n";
        let names = |names: [&str; 2]| names.map(str::to_owned).to_vec();
        let (includes, probes) = (names(["a/b.h", "c.h"]), names(["d.h", "/e.h"]));
        let found = Directives::of(source.as_bytes());
        assert_eq!((found.includes, found.probes, found.probes_any), (includes, probes, false));
        assert_eq!(found.spellings[0], Spelling { name: "./a//b.h".into(), is_quoted: true });
    }

    #[test]
    fn comments_and_literals_neither_hide_a_directive_nor_make_one() {
        for source in [
            "/* a\n */ # /* b */ include /* c\n */ <a.h> // d",
            "%:include <a.h>",
            "#inc\\\nlude<a.h>",
            "auto s = \"/*\\\"/*\";\n#include <a.h>\n/**/",
            "int n = 1'0 + '\"'; /*\n#include NAME\n*/\n#include <a.h>",
            "auto s = R\"x()\"/*\n#include NAME\n)x\";\n#include <a.h>",
            "#error don't\n// /*\n#include <a.h>",
            "#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(<a.h>)",
        ] {
            let found = Directives::of(source.as_bytes());
            let names = Vec::from_iter(found.spellings.iter().map(|it| &*it.name));
            assert_eq!(
                (names, found.probes_any, found.computed.len()),
                (vec!["a.h"], false, 0),
                "{source}"
            );
        }
    }

    #[test]
    fn text_that_is_cut_anywhere_is_read() {
        let source =
            "#include <\u{e9}\n'\\\u{e9}' R\"(\u{e9})\" /*\u{e9}*/ \"\\\"\n#include \"a.h\"";
        let counts = (0..=source.len()).map(|at| Directives::of(&source.as_bytes()[..at]));
        assert_eq!(counts.map(|it| it.includes.len()).max(), Some(2));
    }

    #[test]
    fn a_name_from_a_macro_may_be_any() {
        for source in [
            "#if __has_include(NAME)",
            "#define HAS(x) __has_include(x)",
            "#define HAS __has_include",
            "#if CALL(__has_include)",
            "#embed \"a.bin\"",
            "#\0i\0n\0",
        ] {
            assert!(Directives::of(source.as_bytes()).probes_any, "{source}");
        }
        assert_eq!(Directives::of(b"#include NAME // why").computed, ["NAME"]);
        assert!(!Directives::of(b"#ifdef __has_include\n// __has_include(X)").probes_any);
    }
}
