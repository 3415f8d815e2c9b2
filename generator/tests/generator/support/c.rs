//! The headers as the system's C compiler sees them, with nothing of the generator in between.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::command::{Outcome, shown};
use super::files::Scratch;

/// What a C program sees.
pub const PUBLIC: &str = "-UCUDA_API_PER_THREAD_DEFAULT_STREAM";
/// The same with the per-thread default stream.
pub const PER_THREAD: &str = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM";
/// Every export under its own name, and the types of the superseded ones.
pub const INTERNAL: &str = "-D__CUDA_API_VERSION_INTERNAL";

pub const STRICT: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];

pub struct Compiler {
    headers: PathBuf,
    dir: Scratch,
}

impl Compiler {
    pub fn new(headers: &Path) -> Self {
        let dir = Scratch::new();
        dir.write("all.h", include_str!("../inputs/all.h"));
        for empty in ["GL/gl.h", "EGL/egl.h", "EGL/eglext.h"] {
            dir.write(empty, "");
        }
        Self { headers: headers.to_owned(), dir }
    }

    /// Adds nvrtc.h to the headers, if it is among them.
    pub fn with_nvrtc(self) -> Self {
        let nvrtc = "#if __has_include(<nvrtc.h>)\n#include <nvrtc.h>\n#endif\n";
        self.dir.write("all.h", self.dir.read("all.h") + nvrtc);
        self
    }

    /// `cc`, about to compile all the headers in `view` and then `source`.
    pub fn command(&self, view: &str, source: &str) -> Command {
        self.command_of(["cc", "-xc", "-std=gnu11"], view, source)
    }

    fn command_of(&self, [program, dialect @ ..]: [&str; 3], view: &str, source: &str) -> Command {
        self.dir.write("main.c", format!("#include \"all.h\"\n{source}\n"));
        let mut command = Command::new(program);
        command.current_dir(&self.dir.root).env("LC_ALL", "C");
        command.args(dialect).args([view, "-I.", "-isystem", shown(&self.headers), "main.c"]);
        command
    }

    /// Compiles and runs a program, and returns what it printed.
    pub fn run(&self, view: &str, source: &str) -> String {
        self.build_and_run(&mut self.command(view, source))
    }

    /// The same in C++, which can name any type. The program may use deprecated functions.
    pub fn run_cxx(&self, view: &str, source: &str) -> String {
        let mut command = self.command_of(["c++", "-xc++", "-std=c++17"], view, source);
        self.build_and_run(command.arg("-Wno-deprecated-declarations"))
    }

    fn build_and_run(&self, command: &mut Command) -> String {
        command.args(STRICT).args(["-o", "main"]).succeeds();
        Command::new(self.dir.path("main")).succeeds().stdout
    }

    /// The tokens of NVIDIA's headers after preprocessing.
    pub fn tokens(&self, view: &str) -> Vec<String> {
        let text = self.command(view, "").arg("-E").succeeds().stdout;
        let mut is_nvidias = false;
        let mut tokens = Vec::new();
        for line in text.lines() {
            if line.starts_with("# ") {
                is_nvidias = line.contains(shown(&self.headers));
            } else if is_nvidias {
                tokens.extend(tokenize(line));
            }
        }
        tokens
    }

    /// The functions that the headers declare.
    pub fn functions(&self, view: &str) -> BTreeSet<String> {
        let tokens = self.tokens(view);
        let calls = tokens.windows(2).filter(|pair| is_function_name(&pair[0]) && pair[1] == "(");
        calls.map(|pair| pair[0].clone()).collect()
    }

    /// The macros that have no parameters and stand for something.
    pub fn macros(&self) -> BTreeSet<String> {
        let text = self.command(PUBLIC, "").args(["-E", "-dM"]).succeeds().stdout;
        let definitions = text.lines().filter_map(|line| line.strip_prefix("#define "));
        (definitions.filter_map(|definition| definition.trim_end().split_once(' ')))
            .filter(|(name, _)| !name.contains('('))
            .map(|(name, _)| name.to_owned())
            .collect()
    }

    /// What each name becomes in `view`.
    pub fn expand(&self, view: &str, names: &[String]) -> Vec<String> {
        let source = format!("cuew_names {}", names.join(" "));
        let text = self.command(view, &source).args(["-E", "-P"]).succeeds().stdout;
        let expansions = text.split_whitespace().skip_while(|&word| word != "cuew_names").skip(1);
        let expansions: Vec<_> = expansions.map(str::to_owned).collect();
        assert_eq!(expansions.len(), names.len());
        expansions
    }
}

/// Whether `name` starts with `cu` and a capital.
pub fn is_function_name(name: &str) -> bool {
    name.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// Splits into words and single marks.
fn tokenize(line: &str) -> impl Iterator<Item = String> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    (line.as_bytes().chunk_by(move |a, b| in_word(a) && in_word(b)))
        .filter(|token| !token[0].is_ascii_whitespace())
        .map(|token| String::from_utf8_lossy(token).into_owned())
}
