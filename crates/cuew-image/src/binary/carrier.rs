//! PTX that carries compiled images in a comment, for code that can only pass a string along.
//!
//! ```text
//! // cuew-images/1
//! // image sm_90 13.0 - 2051
//! //UO1VugEAEAB...
//! // text compute_75 13.0 9.0 0
//! .version 9.0
//! ```
//!
//! Each heading has a role, a target, the toolkit, the `.version` of PTX, and the length of the lines of
//! Base64 after it. So a reader steps over the images that it does not want. The heading `text` comes last,
//! and describes the PTX itself.

use std::borrow::Cow;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuew_toolchain::__images::stated_size;
use cuew_toolchain::Version;

use super::linked::Linked;

const START: &str = "// cuew-images/1\n";

/// A multiple of 3, so that only the last line has padding.
const BYTES_IN_LINE: usize = 1536;

const MAX_HEADING: usize = 80;

/// What an image is carried for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The driver can load it in place of the text.
    Image,
    /// It is PTX with line information, for the mock.
    Lines,
    /// It is the PTX that carries the others.
    Text,
}

const ROLES: [(Role, &str); 3] =
    [(Role::Image, "image"), (Role::Lines, "lines"), (Role::Text, "text")];

/// One image of a carrier.
#[derive(Debug)]
pub struct Carried<'a> {
    /// What it is for.
    pub role: Role,
    /// What it is.
    pub code: Linked,
    stored: &'a [u8],
}

impl<'a> Carried<'a> {
    /// The image, or `None` if it is damaged.
    pub fn bytes(&self) -> Option<Cow<'a, [u8]>> {
        if self.role == Role::Text {
            return Some(self.stored.into());
        }
        let mut bytes = Vec::with_capacity(self.stored.len() / 4 * 3);
        for line in self.stored.chunks("//\n".len() + BYTES_IN_LINE / 3 * 4) {
            STANDARD.decode_vec(line.strip_prefix(b"//")?.strip_suffix(b"\n")?, &mut bytes).ok()?;
        }
        stated_size(&bytes).is_none_or(|size| size <= bytes.len() as u64).then(|| bytes.into())
    }
}

/// What a text carries, and last the text itself. It is `None` for plain PTX, for a later form than this one,
/// and for a text that was edited: each of those is still PTX.
pub fn carried(text: &[u8]) -> Option<Vec<Carried<'_>>> {
    let (mut rest, mut all) = (text.strip_prefix(START.as_bytes())?, Vec::new());
    loop {
        let end = rest.iter().take(MAX_HEADING).position(|byte| *byte == b'\n')?;
        let (role, code, length) = heading(str::from_utf8(&rest[..end]).ok()?)?;
        let (stored, after) = rest[end + 1..].split_at_checked(length)?;
        if role == Role::Text {
            all.push(Carried { role, code, stored: after });
            return Some(all);
        }
        all.push(Carried { role, code, stored });
        rest = after;
    }
}

fn heading(line: &str) -> Option<(Role, Linked, usize)> {
    let ["//", role, target, toolkit, ptx, length] = *Vec::from_iter(line.split(' ')) else {
        return None;
    };
    let code = Linked {
        target: target.parse().ok()?,
        toolkit: toolkit.parse().ok()?,
        ptx: ptx.parse().ok(),
    };
    Some((ROLES.iter().find(|it| it.1 == role)?.0, code, length.parse().ok()?))
}

/// The text of a carrier, while it is written.
#[derive(Debug)]
pub struct Carrier(String);

impl Default for Carrier {
    fn default() -> Self {
        Self(START.to_owned())
    }
}

impl Carrier {
    /// Adds an image for the driver.
    pub fn add_image(&mut self, code: &Linked, image: &[u8]) {
        self.add(Role::Image, code, image);
    }

    /// Adds PTX with line information.
    pub fn add_lines(&mut self, code: &Linked, ptx: &[u8]) {
        self.add(Role::Lines, code, ptx);
    }

    /// Ends the comment, and adds the PTX that any other reader sees.
    pub fn finish(mut self, code: &Linked, ptx: &str) -> String {
        self.add(Role::Text, code, &[]);
        self.0 + ptx
    }

    fn add(&mut self, role: Role, Linked { target, toolkit, ptx }: &Linked, bytes: &[u8]) {
        let mut lines = String::new();
        for chunk in bytes.chunks(BYTES_IN_LINE) {
            lines += "//";
            STANDARD.encode_string(chunk, &mut lines);
            lines += "\n";
        }
        let role = ROLES.iter().find(|it| it.0 == role).map_or("", |it| it.1);
        let ptx = ptx.as_ref().map_or("-".to_owned(), Version::to_string);
        // Writing to a string cannot fail.
        let _ = write!(self.0, "// {role} {target} {toolkit} {ptx} {}\n{lines}", lines.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ptx::Outline;

    const PTX: &str = ".version 9.0\n.target sm_75\n";

    fn code(target: &str, ptx: Option<Version>) -> Linked {
        Linked { target: target.parse().unwrap(), toolkit: Version::new(13, 0), ptx }
    }

    fn carrying(image: &[u8]) -> String {
        let mut carrier = Carrier::default();
        carrier.add_image(&code("sm_90a", None), image);
        carrier.finish(&code("compute_75", Some(Version::new(9, 0))), PTX)
    }

    #[test]
    fn an_image_of_any_length_comes_back_and_the_text_is_still_ptx() {
        for length in [0, 1, BYTES_IN_LINE - 1, BYTES_IN_LINE, 3 * BYTES_IN_LINE + 2] {
            let image = Vec::from_iter((0..length).map(|at| (at * 7) as u8));
            let text = carrying(&image);
            let [first, last] = &carried(text.as_bytes()).unwrap()[..] else { panic!("{text}") };
            assert_eq!((first.role, &first.code), (Role::Image, &code("sm_90a", None)));
            assert_eq!(first.bytes().unwrap(), image);
            assert_eq!((last.role, &*last.bytes().unwrap()), (Role::Text, PTX.as_bytes()));
            assert_eq!(Outline::new(text.as_bytes()).target(), Some("sm_75"));
        }
    }

    #[test]
    fn a_text_that_is_plain_cut_or_edited_carries_nothing() {
        let text = carrying(&[1; 4000]);
        let cut = &text[..text.len() - PTX.len() - 1];
        for other in [PTX, cut, &text.replace('\n', "\r\n"), &text.replace("images/1", "images/2")]
        {
            assert!(carried(other.as_bytes()).is_none());
        }
    }

    #[test]
    fn an_image_with_a_wrong_digit_or_shorter_than_it_states_is_not_given() {
        let cut_fatbin = carrying(b"\x50\xed\x55\xba\x01\0\x10\0\xff\0\0\0\0\0\0\0");
        for text in [carrying(&[0; 30]).replacen("AAAA", "AA?A", 1), cut_fatbin] {
            assert!(carried(text.as_bytes()).unwrap()[0].bytes().is_none());
        }
    }
}
