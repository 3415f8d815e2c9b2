//! The `cuew-gen` command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};
use generator::model::Api;
use generator::{Checkout, Error, Headers, Reading, emit, write_file};

/// Prefixes of the variables through which bindgen and libclang would take further arguments. They
/// are removed, since the output must depend on the headers alone.
const COMPILER_VARIABLES: [&str; 3] = ["BINDGEN_EXTRA_CLANG_ARGS", "CPATH", "C_INCLUDE_PATH"];

/// Generates Rust bindings for the CUDA driver from NVIDIA's headers.
#[derive(Parser)]
#[command(name = "cuew-gen", version)]
enum Command {
    /// Print the types, the constants and a function-pointer type for each function
    Hdr(Print),
    /// Print the functions, their aliases, the symbol table and the error table
    Impl(Print),
    /// Rewrite src/generated/ and the list of released names in a checkout of cuew
    Update {
        #[command(flatten)]
        input: Input,
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
}

#[derive(Args)]
struct Print {
    #[command(flatten)]
    input: Input,
    /// Write to FILE, which is replaced only on success
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Args)]
struct Input {
    /// Include directories or toolkit roots [default: the checkout's pinned headers, else for
    /// `hdr` and `impl` the installed toolkit]
    #[arg(value_name = "INCLUDE_DIR")]
    dirs: Vec<PathBuf>,
}

fn main() -> ExitCode {
    for (name, _) in std::env::vars_os() {
        if COMPILER_VARIABLES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            // SAFETY: no other thread has started yet.
            unsafe { std::env::remove_var(name) };
        }
    }
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tell(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<(), Error> {
    match command {
        Command::Hdr(print) => print.run(emit::hdr),
        Command::Impl(print) => print.run(emit::implementation),
        Command::Update { input, check } => {
            let checkout = Checkout::find()?;
            // Never the installed toolkit: that would put any release in place of the pinned one.
            let changed = checkout.update(input.read(None)?, check)?;
            changed.iter().for_each(|path| tell(format_args!("updated {}", path.display())));
            if changed.is_empty() {
                tell(format_args!("the generated files are up to date"));
            }
            Ok(())
        }
    }
}

impl Print {
    fn run(self, emit: fn(&Api) -> String) -> Result<(), Error> {
        let text = emit(&self.input.read(installed_toolkit())?);
        match self.output {
            Some(path) => write_file(&path, &text),
            None => match io::stdout().write_all(text.as_bytes()) {
                Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
                    Err(Error::Io { action: "write to", path: "standard output".into(), source })
                }
                _ => Ok(()),
            },
        }
    }
}

impl Input {
    /// Reads the directories named, else the pinned headers, else `toolkit`.
    fn read(mut self, toolkit: Option<PathBuf>) -> Result<Api, Error> {
        if self.dirs.is_empty() {
            if let Ok(checkout) = Checkout::find()
                && let Some(api) = checkout.read_pinned()?
            {
                return Ok(api);
            }
            self.dirs.push(toolkit.ok_or(Error::NoHeaders)?);
        }
        let reading = Reading::of(&Headers::find(&self.dirs)?)?;
        reading.left_out.iter().for_each(|line| tell(format_args!("warning: left out: {line}")));
        Ok(reading.api)
    }
}

fn installed_toolkit() -> Option<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os);
    let mut roots = named.map(PathBuf::from).chain(["/usr/local/cuda".into(), "/usr".into()]);
    roots.find(|root| root.join("include/cuda.h").is_file())
}

/// Like `eprintln!`, which would panic on a closed pipe.
fn tell(message: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "{message}");
}
