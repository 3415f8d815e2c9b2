//! The headers that `#include NAME` may stand for, as in Thrust: each word is replaced by each value that
//! any file gives it, and is also left as it is.

use std::collections::{BTreeSet, HashMap};

use cuew_cache::{Macro, Spelling};

/// Of the texts that one name may stand for. It also bounds how deep macros go.
const MAX_TEXTS: usize = 256;

/// A value of `None` is that of a macro with parameters.
#[derive(Default)]
pub(super) struct Macros(HashMap<String, BTreeSet<Option<String>>>);

impl Macros {
    pub fn add(&mut self, Macro { name, value }: Macro) {
        self.0.entry(name).or_default().insert(value);
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// `None` if that takes more than putting one word in the place of another.
    pub fn names(&self, operand: &str) -> Option<Vec<Spelling>> {
        let texts = self.texts(operand, &mut Vec::new())?;
        Some(texts.iter().filter_map(|text| Spelling::at(text)).collect())
    }

    /// A macro among `open` is being replaced already, and stays.
    fn texts<'a>(&'a self, text: &'a str, open: &mut Vec<&'a str>) -> Option<Vec<String>> {
        if text.starts_with('"') {
            return Some(vec![text.to_owned()]);
        }
        let is_of_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_plain = text.chars().all(|c| is_of_word(c) || "<>/.-".contains(c));
        let (mut texts, mut rest) = is_plain.then(|| (vec![String::new()], text))?;
        while !rest.is_empty() {
            let word;
            (word, rest) =
                rest.split_at(rest.find(|c| !is_of_word(c)).unwrap_or(rest.len()).max(1));
            let (mut choices, values) = (vec![word.to_owned()], self.0.get(word));
            // The compiler's own macros are in no file.
            if values.is_none() && (word.starts_with("__") || ["linux", "unix"].contains(&word)) {
                return None;
            }
            for value in values.filter(|_| !open.contains(&word)).into_iter().flatten() {
                open.push(word);
                let value = value.as_deref().filter(|_| open.len() < MAX_TEXTS)?;
                choices.extend(self.texts(value, open)?);
                open.pop();
            }
            if texts.len() * choices.len() > MAX_TEXTS {
                return None;
            }
            texts = texts
                .iter()
                .flat_map(|start| choices.iter().map(move |it| format!("{start}{it}")))
                .collect();
        }
        Some(texts)
    }
}
