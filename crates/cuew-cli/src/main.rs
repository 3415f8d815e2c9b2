//! The `cuew` command.

mod cache;
mod codes;
mod doctor;
mod gpus;
mod symbols;
mod which;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use cuew_toolchain::Environment;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Explains this machine's CUDA driver, GPUs and toolchains.
#[derive(Parser)]
#[command(name = "cuew", version)]
enum Command {
    /// Check the driver, the GPUs and the toolchains; exit with 0 if a GPU is usable, else 1
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the driver's functions, each with its first version and whether it is here
    Symbols {
        /// Part of a name, in any case; `*` stands for anything
        pattern: Option<String>,
    },
    /// Explain a result code of the driver or of NVRTC
    Error {
        /// Such as 700, CUDA_ERROR_ILLEGAL_ADDRESS or illegal-address
        #[arg(required = true, allow_negative_numbers = true)]
        code_or_name: Vec<String>,
    },
    /// Print the path of the tool, library or header that cuew would use
    Which {
        /// Such as nvcc, ptxas, hipcc, metal, driver, nvrtc or cuda.h
        tool: String,
    },
    /// Print the architecture of each installed GPU
    Arch,
    /// Show or empty the cache of kernels that cuew-build has compiled
    #[command(subcommand)]
    Cache(cache::Action),
}

fn main() -> ExitCode {
    run(Command::parse(), &Environment::current()).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error}");
        ExitCode::FAILURE
    })
}

fn run(command: Command, environment: &Environment) -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    let text = match command {
        Command::Doctor { json } => {
            let report = doctor::examine(environment);
            if !report.usable {
                status = ExitCode::FAILURE;
            }
            if json { serde_json::to_string_pretty(&report)? } else { report.to_string() }
        }
        Command::Symbols { pattern } => symbols::list(&pattern.unwrap_or_default())?,
        Command::Error { code_or_name } => codes::explain(&code_or_name.join(" "))?,
        Command::Which { tool } => which::find(&tool, environment)?.display().to_string(),
        Command::Cache(action) => cache::run(action)?,
        Command::Arch => {
            gpus::arches(environment)?.iter().map(|arch| format!("{arch}\n")).collect()
        }
    };
    // This stream drops colour unless it goes to a terminal.
    match writeln!(anstream::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}
