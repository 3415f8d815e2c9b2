//! Runs commands, and checks how they end.

use std::path::Path;
use std::process::{Command, Output};

pub const CUEW_GEN: &str = env!("CARGO_BIN_EXE_cuew-gen");

/// `cuew-gen COMMAND`, with no toolkit named in its environment.
pub fn cuew_gen(command: &str) -> Command {
    let mut this = Command::new(CUEW_GEN);
    this.args(command.split(' ')).env_clear();
    this.envs(std::env::var_os("LIBCLANG_PATH").map(|path| ("LIBCLANG_PATH", path)));
    this
}

/// What a command printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

pub trait Outcome {
    /// Requires a zero exit.
    fn succeeds(&mut self) -> Printed;

    /// Requires a failure that prints one error, holding all of `words`, and nothing else.
    fn fails_saying(&mut self, words: &[&str]) -> String;
}

impl Outcome for Command {
    #[track_caller]
    fn succeeds(&mut self) -> Printed {
        let (code, printed) = run(self);
        assert_eq!(code, Some(0), "{self:?}\n{}", printed.stderr);
        printed
    }

    #[track_caller]
    fn fails_saying(&mut self, words: &[&str]) -> String {
        let (code, Printed { stdout, stderr }) = run(self);
        assert!(matches!(code, Some(1 | 2)), "{self:?} ended with {code:?}\n{stderr}");
        assert_eq!(stdout, "");
        let errors = stderr.lines().filter(|line| line.starts_with("error: ")).count();
        assert!(stderr.starts_with("error: ") && errors == 1, "not one error:\n{stderr}");
        for word in words {
            assert!(stderr.contains(word), "no {word:?} in:\n{stderr}");
        }
        stderr
    }
}

fn run(command: &mut Command) -> (Option<i32>, Printed) {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (status.code(), Printed { stdout, stderr })
}

/// A path as it appears in a message.
pub fn shown(path: &Path) -> &str {
    path.to_str().unwrap()
}
