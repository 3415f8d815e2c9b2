//! Files of cases: shell commands, each with what it must print. docs/contributing/development.md has the notation.

use std::fs;
use std::path::Path;

use crate::json::Facts;

/// A command, and what it must do.
#[derive(Debug, Default)]
pub struct Case {
    /// A line for `sh`.
    pub command: String,
    /// Its exit status.
    pub status: i32,
    /// Words that it prints, or facts about its JSON.
    pub wanted: Vec<String>,
    /// Words that it does not print.
    pub unwanted: Vec<String>,
}

/// What a command did. The machine's directory is written `$M`.
#[derive(Debug)]
pub struct Outcome {
    pub(crate) status: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    /// Whether `words` stand in the output, and not as a part of longer ones.
    fn says(&self, words: &str) -> bool {
        let is_in_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let joins = |a: &str, b: &str| a.ends_with(is_in_word) && b.starts_with(is_in_word);
        let mut places = self.stdout.match_indices(words).map(|(at, _)| self.stdout.split_at(at));
        places.any(|(before, rest)| !joins(before, words) && !joins(words, &rest[words.len()..]))
    }
}

impl Case {
    /// The cases in a file. There is at least one.
    pub fn read_all(path: &Path) -> Vec<Self> {
        let mut cases: Vec<Self> = Vec::new();
        let text = fs::read_to_string(path).unwrap();
        for line in text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')) {
            match (line.split_once(' '), cases.last_mut()) {
                (Some(("$", it)), _) => cases.push(Self { command: it.into(), ..Self::default() }),
                (Some(("?", status)), Some(case)) => case.status = status.parse().unwrap(),
                (Some(("+", words)), Some(case)) => case.wanted.push(words.into()),
                (Some(("-", words)), Some(case)) => case.unwanted.push(words.into()),
                _ => panic!("{}: cannot read {line:?}", path.display()),
            }
        }
        assert!(!cases.is_empty(), "{} has no case", path.display());
        cases
    }

    /// Says how the outcome falls short, if it does.
    pub fn judge(&self, outcome: &Outcome) -> Result<(), String> {
        let facts = Facts::of(&outcome.stdout);
        let has = |it: &&String| {
            facts.types.contains(*it) || facts.values.contains(*it) || outcome.says(it)
        };
        let mut faults = Vec::new();
        if outcome.status != Some(self.status) {
            faults.push(format!("ends with {:?} in place of {}", outcome.status, self.status));
        }
        faults.extend(self.wanted.iter().filter(|it| !has(it)).map(|it| format!("lacks `{it}`")));
        faults.extend(self.unwanted.iter().filter(has).map(|it| format!("prints `{it}`")));
        if faults.is_empty() {
            return Ok(());
        }
        let printed = outcome.stderr.lines().chain(outcome.stdout.lines()).take(20);
        let printed: String = printed.map(|line| format!("\n  | {line}")).collect();
        Err(format!("$ {}\nit {}{printed}", self.command, faults.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(wanted: &str, stdout: &str) -> bool {
        let outcome = Outcome { status: Some(0), stdout: stdout.into(), stderr: String::new() };
        Case { wanted: vec![wanted.into()], ..Case::default() }.judge(&outcome).is_ok()
    }

    #[test]
    fn a_flag_is_not_found_in_a_longer_one() {
        assert!(passes("-o", "  -o, --output <FILE>"));
        assert!(!passes("-o", "  --output <FILE>") && !passes("--json", "  --json-lines"));
    }

    #[test]
    fn a_key_of_json_has_to_keep_its_place_and_type() {
        assert!(passes(".gpus[].name: string", r#"{"gpus": [{"name": "a", "new": 1}]}"#));
        assert!(!passes(".gpus[].name: string", r#"{"gpus": [{"name": 1}], "name": "a"}"#));
    }
}
