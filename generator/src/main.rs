//! The `cuew-gen` command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, ValueEnum};
use cuew_toolchain::Environment;
use cuew_toolchain::cuda::Toolkits;
use generator::model::Api;
use generator::{Checkout, Error, Headers, Library, Reading, emit, write_file};

/// Prefixes of the variables through which bindgen and libclang would take further arguments. They
/// are removed, since the output must depend on the headers alone.
const COMPILER_VARIABLES: [&str; 3] = ["BINDGEN_EXTRA_CLANG_ARGS", "CPATH", "C_INCLUDE_PATH"];

/// Generates Rust or C bindings for the CUDA driver and NVRTC from NVIDIA's headers.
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
    /// The library to bind
    #[arg(long, value_enum, default_value = "driver", ignore_case = true)]
    api: Library,
    /// The language to print
    #[arg(long, value_enum, default_value = "rust", ignore_case = true)]
    lang: Language,
    /// Write to FILE, which is replaced only on success
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    /// Files to include in a crate that depends on cuew
    Rust,
    /// cuew.h and cuew.c, for the driver and, if there is an nvrtc.h, NVRTC
    C,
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
        Command::Hdr(print) => print.run(emit::hdr, emit::c::hdr),
        Command::Impl(print) => print.run(emit::implementation, emit::c::implementation),
        Command::Update { input, check } => {
            let checkout = Checkout::find()?;
            // Never the installed toolkit: that would put any release in place of the pinned one.
            let mut apis = vec![input.read(Library::Driver, |_| Err(Error::NoHeaders))?];
            match input.read(Library::Nvrtc, |_| Err(Error::NoHeaders)) {
                // NVRTC comes in a package of its own, so other headers need not include it.
                Err(Error::MissingHeader { .. }) if !input.dirs.is_empty() => {}
                nvrtc => apis.push(nvrtc?),
            }
            let changed = checkout.update(apis, check)?;
            changed.iter().for_each(|path| tell(format_args!("updated {}", path.display())));
            if changed.is_empty() {
                tell(format_args!("the generated files are up to date"));
            }
            Ok(())
        }
    }
}

impl Print {
    fn run(
        self,
        rust: fn(&Api) -> String,
        c: fn(&Api, Option<&Api>) -> String,
    ) -> Result<(), Error> {
        let read = |library| self.input.read(library, installed_headers);
        let text = match (self.lang, self.api) {
            (Language::Rust, library) => rust(&read(library)?),
            (Language::C, Library::Nvrtc) => return Err(Error::NvrtcAloneInC),
            (Language::C, Library::Driver) => {
                c(&read(Library::Driver)?, if_present(read(Library::Nvrtc))?.as_ref())
            }
        };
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
    /// Reads the directories named, else the pinned headers, else what `last_resort` finds.
    fn read(
        &self,
        library: Library,
        last_resort: fn(Library) -> Result<PathBuf, Error>,
    ) -> Result<Api, Error> {
        let mut dirs = self.dirs.clone();
        if dirs.is_empty() {
            if let Ok(checkout) = Checkout::find()
                && let Some(api) = checkout.read_pinned(library)?
            {
                return Ok(api);
            }
            dirs.push(last_resort(library)?);
        }
        let reading = Reading::of(&Headers::find(library, &dirs)?)?;
        reading.left_out.iter().for_each(|line| tell(format_args!("warning: left out: {line}")));
        Ok(reading.api)
    }
}

/// Headers that are absent are no error. Those that are broken still are.
fn if_present(api: Result<Api, Error>) -> Result<Option<Api>, Error> {
    match api {
        Err(Error::MissingHeader { .. } | Error::NoHeaders | Error::Toolchain(_)) => Ok(None),
        api => api.map(Some),
    }
}

fn installed_headers(library: Library) -> Result<PathBuf, Error> {
    let header = Toolkits::find(&Environment::current()).header(library.main_header());
    header.map_err(|error| match error {
        cuew_toolchain::Error::NotFound { .. } => Error::NoHeaders,
        error => Error::Toolchain(error),
    })
}

/// Like `eprintln!`, which would panic on a closed pipe.
fn tell(message: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "{message}");
}
