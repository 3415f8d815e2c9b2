//! What depending on cuew costs a program: its clean build, and its size.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::Result;
use crate::process::{self, Run};
use crate::report::{Figure, Quantity, Report};
use crate::sampling::{interleave, median};

const ROUNDS: usize = 3;
const CRATES: [&str; 2] = ["cuew", "cudarc"];
/// What follows a crate's name in its feature and its program, what that is, and the targets for
/// debug and release.
const BUILDS: [(&str, &str, [f64; 2]); 2] =
    [("", "a one-call program", [0.40, 0.28]), ("-cublas", "one call of cuBLAS", [0.45, 0.35])];
const SIZE_TARGET_KIB: f64 = 48.0;

/// The programs' one call, and the loader's.
const CALLED: [&str; 2] = ["cuInit", "cuDriverGetVersion"];

pub fn measure(benches: &Path, report: &mut Report) -> Result<()> {
    process::run(process::cargo(benches).args(["fetch", "--locked"]))?;
    for (suffix, what, targets) in BUILDS {
        for (profile, target) in ["dev", "release"].into_iter().zip(targets) {
            let arguments =
                |krate: &str| format!("-p programs -F {krate}{suffix} --bin {krate}{suffix}-call");
            report.add(clean_build(benches, &arguments, what, profile, target)?);
        }
    }

    let built = build_stripped(benches, "")?;
    let [size, names] = contents(&built, "call", "one-call program")?;
    report.add(size);
    report.add(names);

    let [size, names] = contents(&built, "errors", "the same, printing its errors")?;
    // The size target is for the call alone: this one holds every result's name and description.
    report.add(Figure { at_most: None, ..size });
    report.add(names);

    // The default on aarch64 and before Rust 1.90. Unlike lld, it keeps unused strings.
    if cfg!(target_os = "linux") {
        let built = build_stripped(benches, "-C link-arg=-fuse-ld=bfd")?;
        let [size, names] = contents(&built, "call", "one-call program, linked by GNU ld")?;
        report.add(size);
        report.add(names);
    }
    Ok(())
}

fn build(benches: &Path, target_dir: &Path) -> Command {
    let mut command = process::cargo(benches);
    command.args(["build", "--frozen"]);
    // Cargo never builds a crate from the registry incrementally, but would cuew, taken by path.
    command.env("CARGO_TARGET_DIR", target_dir).env("CARGO_INCREMENTAL", "0");
    command
}

/// `arguments` gives cargo's for a crate's name.
pub fn clean_build(
    benches: &Path,
    arguments: &dyn Fn(&str) -> String,
    what: &str,
    profile: &str,
    target: f64,
) -> Result<Figure> {
    let runs: [_; 2] = interleave(ROUNDS, |index| {
        let arguments = format!("--profile {profile} {}", arguments(CRATES[index]));
        process::run(build(benches, TempDir::new()?.path()).args(arguments.split(' ')))
    })?;
    let medians = |of: fn(&Run) -> f64| runs.each_ref().map(|runs| median(runs.iter().map(of)));
    let [cuew, cudarc] = medians(|run| run.seconds);
    let [cuew_cpu, cudarc_cpu] = medians(|run| run.cpu_seconds);
    Ok(Figure {
        name: format!("clean `{profile}` build of {what}, over cudarc's"),
        cuew: Quantity::Ratio(cuew / cudarc),
        at_most: Some(target),
        cudarc: Some(1.0),
        detail: format!("{cuew:.1} s and {cudarc:.1} s; CPU {cuew_cpu:.1} s and {cudarc_cpu:.1} s"),
    })
}

/// Builds every program, stripped, with these flags for rustc.
fn build_stripped(benches: &Path, rustflags: &str) -> Result<TempDir> {
    let dir = TempDir::new()?;
    let mut command = build(benches, dir.path());
    command
        .args(["--package", "programs", "--release", "--all-features"])
        .env("CARGO_PROFILE_RELEASE_STRIP", "true");
    process::run(command.env("RUSTFLAGS", rustflags))?;
    Ok(dir)
}

/// Weighs each crate's program of this `kind`, and searches it for names.
fn contents(dir: &TempDir, kind: &str, what: &str) -> Result<[Figure; 2]> {
    let read = |program: &str| fs::read(dir.path().join("release").join(program));
    let kibibytes = |program: &[u8]| program.len() as f64 / 1024.0;
    let empty = kibibytes(&read("empty")?);
    let (cuew, cudarc) = (read(&format!("cuew-{kind}"))?, read(&format!("cudarc-{kind}"))?);
    let uncalled = uncalled_names(&cuew)?;
    let size = Figure {
        name: format!("{what}: stripped, over an empty one"),
        cuew: Quantity::Kibibytes(kibibytes(&cuew) - empty),
        at_most: Some(SIZE_TARGET_KIB),
        cudarc: Some(kibibytes(&cudarc) - empty),
        detail: format!("{:.1} KiB and {empty:.1} KiB", kibibytes(&cuew)),
    };
    let names = Figure {
        name: format!("{what}: names of uncalled functions"),
        cuew: Quantity::Count(uncalled.len()),
        at_most: Some(0.0),
        cudarc: Some(uncalled_names(&cudarc)?.len() as f64),
        detail: Vec::from_iter(uncalled.into_iter().take(3)).join(", "),
    };
    Ok([size, names])
}

fn uncalled_names(program: &[u8]) -> Result<BTreeSet<&'static str>> {
    let text = String::from_utf8_lossy(program);
    let names = cuew::cuew_functions().iter().flat_map(|row| [row.name(), row.export()]);
    let (called, uncalled): (BTreeSet<_>, _) =
        names.filter(|name| text.contains(name)).partition(|name| CALLED.contains(name));
    if called.is_empty() {
        return Err("the search for names is broken: it misses even the called one".into());
    }
    Ok(uncalled)
}
