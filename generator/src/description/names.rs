//! Patterns and versions as a description writes them.

use std::fmt;
use std::str::FromStr;

use cuew_toolchain::{ParseVersionError, Version};
use serde::{Deserialize, Serialize};

/// A name in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Glob(pub String);

impl Glob {
    pub fn matches(&self, name: &str) -> bool {
        let mut parts = self.0.split('*');
        let Some(rest) = name.strip_prefix(parts.next().unwrap_or_default()) else { return false };
        let Some(last) = parts.next_back() else { return rest.is_empty() };
        let rest = parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1));
        rest.is_some_and(|rest| rest.ends_with(last))
    }

    /// What every match starts with.
    pub fn prefix(&self) -> &str {
        self.0.split('*').next().unwrap_or_default()
    }
}

/// A version of a library and its patch, written as text such as `"12.4"` or `"10.3.1"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Release(pub Version, pub u32);

impl FromStr for Release {
    type Err = ParseVersionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let patch = text.trim().split('.').nth(2).and_then(|patch| patch.parse().ok());
        Ok(Self(text.parse()?, patch.unwrap_or(0)))
    }
}

impl TryFrom<String> for Release {
    type Error = ParseVersionError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(version, 0) => version.fmt(f),
            Self(version, patch) => write!(f, "{version}.{patch}"),
        }
    }
}

/// Reserved space and padding, which later releases turn into fields or resize.
pub fn is_reserved(field: &str) -> bool {
    let word = field.trim_end_matches(|c: char| c.is_ascii_digit());
    field.starts_with('_') || ["reserved", "pad", "padding"].contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_any_text_and_the_rest_is_exact() {
        let matches = |pattern: &str, name| Glob(pattern.to_owned()).matches(name);
        assert!(matches("cu*", "cu") && matches("*_END", "A_END") && matches("a*b*c", "aXbYbc"));
        assert!(!matches("cu", "cuInit") && !matches("ab*ba", "aba") && !matches("a*b*c", "ac"));
    }
}
