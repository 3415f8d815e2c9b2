//! Runs the program, and checks how it ends.

use std::ffi::OsStr;
use std::process::{Command, Output};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_gpt");

/// It has no hub and no token, unless the test gives it those.
pub fn gpt(model: impl AsRef<OsStr>, tokens: u32, prompt: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.env_clear().env("HF_ENDPOINT", "no hub").env("HF_HOME", env!("CARGO_TARGET_TMPDIR"));
    command.arg("--model").arg(model).args(["--tokens", &tokens.to_string(), prompt]);
    command
}

pub trait Outcome {
    /// What a successful run prints, to the standard output and to the standard error.
    fn printed(&mut self) -> [String; 2];

    /// The run fails with these words, and neither prints a text nor panics.
    fn fails_with(&mut self, words: &str);
}

impl Outcome for Command {
    #[track_caller]
    fn printed(&mut self) -> [String; 2] {
        let Output { status, stdout, stderr } = self.output().unwrap();
        let printed = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{printed:?}");
        printed
    }

    #[track_caller]
    fn fails_with(&mut self, words: &str) {
        let Output { status, stdout, stderr } = self.output().unwrap();
        let error = String::from_utf8(stderr).unwrap();
        assert!(error.contains(words), "no {words:?} in: {error}");
        assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{status}: {error}");
    }
}
