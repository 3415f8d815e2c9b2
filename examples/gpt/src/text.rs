//! Turns a text into tokens, and prints tokens as text.

use std::io::{self, Write};

use gpt_model::Result;
use tokenizers::{DecoderWrapper, Tokenizer};

pub struct Vocabulary(Tokenizer);

impl Vocabulary {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut tokenizer =
            Tokenizer::from_bytes(bytes).map_err(|why| format!("it is not a tokenizer: {why}"))?;
        if !matches!(tokenizer.get_decoder(), Some(DecoderWrapper::ByteLevel(_))) {
            return Err("it is not a byte-level tokenizer, as GPT-2's is".into());
        }
        // A tokenizer that was saved after training may still cut or pad every text to one length.
        tokenizer.with_padding(None).with_truncation(None).map_err(|why| why.to_string())?;
        Ok(Self(tokenizer))
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.0.encode(text, true).map_err(|why| why.to_string())?.get_ids().into())
    }
}

/// Prints one text to the standard output as its tokens come, and ends the line when it is dropped.
pub struct Printer<'a> {
    vocabulary: &'a Vocabulary,
    /// The tokens since the last one that ended with a whole character.
    pending: Vec<u32>,
    /// How many bytes of their text have been printed.
    printed: usize,
}

impl<'a> Printer<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self { vocabulary, pending: Vec::new(), printed: 0 }
    }

    /// A token stands for bytes, and may end inside a character. That character waits for the next token.
    pub fn print(&mut self, tokens: &[u32]) -> Result<()> {
        self.pending.extend(tokens);
        let text = self.vocabulary.0.decode(&self.pending, false).map_err(|why| why.to_string())?;
        let whole = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        let mut output = io::stdout();
        output.write_all(whole.get(self.printed..).unwrap_or_default().as_bytes())?;
        self.printed = whole.len();
        if whole.len() == text.len() {
            (self.pending, self.printed) = (Vec::new(), 0);
        }
        Ok(output.flush()?)
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        _ = writeln!(io::stdout());
    }
}
