//! A generated cuew.h and cuew.c, and programs built on them. Each real set is generated once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::c::STRICT;
use crate::support::command::{Outcome, cuew_gen};
use crate::support::files::{real_headers, repository};

pub static CUDA_11_8: LazyLock<Pair> = LazyLock::new(|| Pair::of_set("11.8"));
pub static CUDA_12_4: LazyLock<Pair> = LazyLock::new(|| Pair::of_set("12.4"));
pub static CUDA_12_9: LazyLock<Pair> = LazyLock::new(|| Pair::of_set("12.9"));
pub static CUDA_13_0: LazyLock<Pair> = LazyLock::new(|| Pair::of_set("13.0"));
/// The only set with an nvrtc.h.
pub static PINNED: LazyLock<Pair> = LazyLock::new(|| Pair::of_set("pinned"));

pub struct Pair {
    pub headers: PathBuf,
    /// Holds the two files, and the programs.
    pub dir: PathBuf,
}

impl Pair {
    fn of_set(set: &str) -> Self {
        let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c-output").join(set);
        Self::generate(&real_headers(set), &dir)
    }

    /// Requires that nothing in `headers` is left out.
    pub fn generate(headers: &Path, dir: &Path) -> Self {
        fs::create_dir_all(dir).unwrap();
        for (command, file) in [("hdr --lang c", "cuew.h"), ("impl --lang c", "cuew.c")] {
            let printed = cuew_gen(command).arg(headers).succeeds();
            assert_eq!(printed.stderr, "");
            fs::write(dir.join(file), printed.stdout).unwrap();
        }
        Self { headers: headers.to_owned(), dir: dir.to_owned() }
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.join(file)).unwrap()
    }

    /// A compiler and its options, with warnings as errors, in the pair's directory.
    pub fn compiler(&self, command_line: &str) -> Command {
        let (program, options) = command_line.split_once(' ').unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env("LC_ALL", "C");
        command.args(options.split(' ')).args(STRICT).arg("-I.");
        command
    }

    /// Builds the program `name` from cuew.c and `sources`.
    pub fn build(&self, name: &str, command_line: &str, sources: &[PathBuf]) -> PathBuf {
        let mut command = self.compiler(command_line);
        command.arg("cuew.c").args(sources).args(["-o", name]);
        if !name.ends_with(".exe") {
            command.args(["-ldl", "-pthread"]);
        }
        command.succeeds();
        self.dir.join(name)
    }
}

pub fn input(name: &str) -> PathBuf {
    repository().join("generator/tests/generator/c_output/inputs").join(name)
}
