//! Splits C++ as the preprocessor does, as far as it takes to tell directives from code.

use std::iter;

/// What stands among the tokens of code where a directive was.
pub(crate) const DIRECTIVE: &str = "";

/// The text with each line that ends in a backslash joined to the next.
pub(crate) fn spliced(source: &[u8]) -> String {
    let text = String::from_utf8_lossy(source);
    text.trim_start_matches('\u{feff}').replace("\\\r\n", "").replace("\\\n", "") + "\n"
}

/// Each directive of [`spliced`] text, on one line and without its `#` and its comments. `code` is shown
/// each token outside them.
pub(crate) fn directives<'a>(text: &'a str, mut code: impl FnMut(&'a str)) -> Vec<String> {
    let (mut all, mut open) = (Vec::new(), None::<String>);
    let (mut rest, mut is_line_blank) = (text, true);
    while !rest.is_empty() {
        let (kind, len) = match rest.as_bytes() {
            [b'<' | b'"', ..] if open.as_deref().is_some_and(expects_name) => {
                (Kind::Other, name_len(rest))
            }
            _ => token(rest),
        };
        let piece;
        (piece, rest) = rest.split_at(len);
        match (kind, &mut open) {
            (Kind::Newline, _) => {
                all.extend(open.take());
                is_line_blank = true;
            }
            (Kind::Blank, Some(directive)) => directive.push(' '),
            (Kind::Blank, None) => {}
            (_, Some(directive)) => *directive += piece,
            (Kind::Hash, None) if is_line_blank => {
                open = Some(String::new());
                code(DIRECTIVE);
            }
            (_, None) => {
                is_line_blank = false;
                code(piece);
            }
        }
    }
    all
}

/// The tokens of one directive.
pub(crate) fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        rest = Some(rest.trim_ascii_start()).filter(|it| !it.is_empty())?;
        let next;
        (next, rest) = rest.split_at(token(rest).1);
        Some(next)
    })
}

enum Kind {
    Newline,
    /// White space or a comment.
    Blank,
    Hash,
    Other,
}

/// In a header's name, `//` starts no comment and `\` escapes nothing.
fn expects_name(directive: &str) -> bool {
    let before = directive.trim_ascii().trim_end_matches(['(', ' ']).trim_end_matches("_next");
    before.as_bytes().last_chunk::<7>().is_some_and(|it| it.eq_ignore_ascii_case(b"include"))
}

fn name_len(text: &str) -> usize {
    let close = if text.starts_with('<') { '>' } else { '"' };
    let end = text[1..].find([close, '\n']).filter(|at| text[1 + at..].starts_with(close));
    end.map_or(1, |at| at + 2)
}

/// The first token's kind and length.
fn token(text: &str) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let past = |from: usize, end: &str| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    match bytes {
        [b'\n', ..] => (Kind::Newline, 1),
        [b' ' | b'\t' | b'\r' | b'\x0b' | b'\x0c', ..] => (Kind::Blank, 1),
        [b'/', b'/', ..] => (Kind::Blank, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => (Kind::Blank, past(2, "*/")),
        [b'#', ..] => (Kind::Hash, 1),
        [b'%', b':', ..] => (Kind::Hash, 2),
        [b'"' | b'\'', ..] => (Kind::Other, literal_len(bytes)),
        _ => {
            let len = word_len(bytes);
            let is_raw = bytes.get(len) == Some(&b'"')
                && ["R", "uR", "UR", "LR", "u8R"].contains(&&text[..len]);
            match is_raw.then(|| text[len + 1..].split_once('(')).flatten() {
                Some((fence, _)) => (Kind::Other, past(len + 1, &format!("){fence}\""))),
                None => (Kind::Other, len.max(1)),
            }
        }
    }
}

/// One that is not closed ends with its line, as in `#error don't`.
fn literal_len(bytes: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        match bytes[at..] {
            [b'\\', b'\\' | b'"' | b'\'', ..] => at += 2,
            _ if bytes[at] == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    at
}

/// Of a name, or of a number such as `1'000`.
fn word_len(bytes: &[u8]) -> usize {
    let mut at = 0;
    while at < bytes.len() {
        match bytes[at] {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80.. => at += 1,
            b'\'' if bytes[0].is_ascii_digit() => at += 1,
            _ => break,
        }
    }
    at
}
