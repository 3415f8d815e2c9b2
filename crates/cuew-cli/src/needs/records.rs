//! Finds and reads the records that cuew and cuew-build leave in a program. docs/shipping/releases.md has the format.

use std::collections::BTreeSet;

use cuew::{Arch, ImageKind, Version};
use cuew_image::Linked;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Record {
    Loader,
    Call {
        library: String,
        export: String,
        fallbacks: Vec<Fallback>,
    },
    Optional(String),
    /// An image, or none for a kernel that was not built.
    Kernel {
        build: String,
        name: String,
        image: Option<Image>,
    },
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fallback {
    pub export: String,
    pub is_conditional: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Image {
    pub targets: Vec<Arch>,
    /// In [`KINDS`].
    kind: usize,
    pub toolkit: Version,
    pub ptx: Option<Version>,
}

const KINDS: [ImageKind; 5] = [
    ImageKind::Cubin,
    ImageKind::Ptx,
    ImageKind::Fatbin,
    ImageKind::CodeObject,
    ImageKind::Metallib,
];

impl Image {
    pub fn kind(&self) -> ImageKind {
        KINDS[self.kind]
    }
}

const START: &[u8] = b"\0cuew-needs/";

/// A record is one line of at most this many bytes.
const MAX_LENGTH: usize = 4096;

/// What only starts like a record is passed over, as in the `cuew` command itself.
pub fn find(bytes: &[u8]) -> Result<Vec<Record>, String> {
    let mut records = Vec::new();
    for at in memchr::memmem::find_iter(bytes, START) {
        let rest = &bytes[at + START.len()..];
        let end = memchr::memchr(b'\n', &rest[..rest.len().min(MAX_LENGTH)]);
        let line = end.and_then(|end| str::from_utf8(&rest[..end]).ok());
        match line.filter(|line| !line.contains(char::is_control)).and_then(|it| it.split_once(' '))
        {
            Some(("1", fields)) => records.extend(parse(fields)),
            Some((format, _)) if format.parse::<u32>().is_ok() => {
                return Err(format!(
                    "its records are of format {format}: update the `cuew` command"
                ));
            }
            _ => {}
        }
    }
    Ok(records)
}

/// What nvcc has linked in, as a kernel for each different set of targets that a file was compiled for.
pub fn of_device_code(section: &[u8]) -> Vec<Record> {
    let sets = BTreeSet::from_iter(cuew_image::linked(section));
    let mut records = Vec::new();
    for (number, parts) in (1..).zip(&sets) {
        let name =
            if sets.len() > 1 { format!("static code {number}") } else { "static code".into() };
        records.extend(parts.iter().map(|&Linked { ref target, toolkit, ptx }| {
            // The first two of `KINDS`.
            let kind = usize::from(ptx.is_some());
            let image = Image { targets: vec![target.clone()], kind, toolkit, ptx };
            Record::Kernel { build: "nvcc".to_owned(), name: name.clone(), image: Some(image) }
        }));
    }
    records
}

fn parse(fields: &str) -> Option<Record> {
    let (kind, rest) = fields.split_once(' ')?;
    Some(match kind {
        "loader," => Record::Loader,
        "optional" => Record::Optional(identifier(rest)?),
        "call" => {
            let mut words = rest.split(' ');
            let (export, library) = (identifier(words.next()?)?, identifier(words.next()?)?);
            let fallback = |word: &str| {
                let export = identifier(word.trim_end_matches('?'))?;
                Some(Fallback { export, is_conditional: word.ends_with('?') })
            };
            Record::Call { library, export, fallbacks: words.map(fallback).collect::<Option<_>>()? }
        }
        "unbuilt" => {
            let (build, name) = rest.split_once(' ')?;
            Record::Kernel { build: identifier(build)?, name: name.to_owned(), image: None }
        }
        "image" => {
            let [build, kind, toolkit, ptx, targets, name] = *Vec::from_iter(rest.splitn(6, ' '))
            else {
                return None;
            };
            let image = Image {
                targets: targets
                    .split_terminator(',')
                    .map(|it| it.parse().ok())
                    .collect::<Option<_>>()?,
                kind: KINDS.iter().position(|known| format!("{known:?}") == kind)?,
                toolkit: toolkit.parse().ok()?,
                ptx: ptx.parse().ok(),
            };
            Record::Kernel { build: identifier(build)?, name: name.to_owned(), image: Some(image) }
        }
        _ => return None,
    })
}

fn identifier(word: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    (!word.is_empty() && word.chars().all(is_allowed)).then(|| word.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_no_whole_record_is_passed_over_and_a_later_format_is_refused() {
        let bytes =
            b"\0cuew-needs/1 call \0cuew-needs/1 call cuInit driver\n\0cuew-needs/1 call a\n\
                      \0cuew-needs/1 later kind\n\0cuew-needs/1 image k Cubin 13.0\n\0cuew-needs/";
        let (library, export) = ("driver".to_owned(), "cuInit".to_owned());
        assert_eq!(find(bytes), Ok(vec![Record::Call { library, export, fallbacks: vec![] }]));
        assert!(find(b"\0cuew-needs/2 call cuInit driver\n").unwrap_err().contains("format 2"));
    }
}
