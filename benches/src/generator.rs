//! The generator's time and memory, and how its time grows with the header.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::process::{self, Run};
use crate::report::{Figure, Quantity, Report};
use crate::sampling::{interleave, median};
use crate::{Result, tenfold};

const ROUNDS: usize = 5;
const TARGET_SECONDS: f64 = 3.0;
const TARGET_MEGABYTES: f64 = 300.0;

/// Ten times as long, give or take a tenth.
const TARGET_GROWTH: f64 = 11.0;

pub fn measure(checkout: &Path, report: &mut Report) -> Result<()> {
    let real = checkout.join("vendor-headers/unpacked/pinned");
    if !real.is_dir() {
        return Err("the pinned headers are missing: scripts/bench fetches them".into());
    }
    let large = TempDir::new()?;
    tenfold::write_headers(&real, large.path())?;

    let target_dir = checkout.join("target");
    let build = ["build", "--locked", "--release", "--package", "generator"];
    process::run(process::cargo(checkout).args(build).env("CARGO_TARGET_DIR", &target_dir))?;
    let generator = target_dir.join("release/cuew-gen");

    // A child's peak memory starts at its parent's, so the large outputs are not kept.
    let sample = |command: &str, headers| -> Result<(Run, usize)> {
        let run = process::run(Command::new(&generator).args(command.split(' ')).arg(headers))?;
        let lines = run.output.lines().count();
        Ok((Run { output: String::new(), ..run }, lines))
    };
    for command in ["hdr", "impl"] {
        let [real, large] = interleave(ROUNDS, |i| sample(command, [&*real, large.path()][i]))?;
        add_figures(command, &real, &large, report)?;
    }
    for command in ["hdr --lang c", "impl --lang c"] {
        let [runs] = interleave(ROUNDS, |_| sample(command, &real))?;
        report.add(Figure {
            name: format!("`cuew-gen {command}`: time"),
            cuew: Quantity::Seconds(median(runs.iter().map(|(run, _)| run.seconds))),
            at_most: Some(TARGET_SECONDS),
            cudarc: None,
            detail: String::new(),
        });
    }
    Ok(())
}

/// Each sample is a run and the number of lines that it printed.
fn add_figures(
    command: &str,
    real: &[(Run, usize)],
    large: &[(Run, usize)],
    report: &mut Report,
) -> Result<()> {
    // Not ten: the interop headers are there once, and copied macros lose their special meaning.
    let output_growth = large[0].1 as f64 / real[0].1 as f64;
    if output_growth < 8.0 {
        return Err(format!("`{command}` left out much of the tenfold header").into());
    }
    let [seconds, large_seconds] =
        [real, large].map(|samples| median(samples.iter().map(|(run, _)| run.seconds)));
    let peak_bytes = real.iter().map(|(run, _)| run.peak_bytes).fold(0.0, f64::max);

    let mut add = |what, cuew, target, detail| {
        let name = format!("`cuew-gen {command}`{what}");
        report.add(Figure { name, cuew, at_most: Some(target), cudarc: None, detail });
    };
    add(": time", Quantity::Seconds(seconds), TARGET_SECONDS, String::new());
    add(": peak memory", Quantity::Megabytes(peak_bytes / 1e6), TARGET_MEGABYTES, String::new());
    add(
        " on ten times cuda.h, over the real one",
        Quantity::Ratio(large_seconds / seconds),
        TARGET_GROWTH,
        format!("{large_seconds:.2} s, for {output_growth:.1} times the output"),
    );
    Ok(())
}
