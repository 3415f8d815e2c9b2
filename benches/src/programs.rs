//! What depending on cuew costs a program: its clean build, and its size.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::Result;
use crate::process::{self, Run};
use crate::report::{Figure, Quantity, Report};
use crate::sampling::{interleave, median};

const ROUNDS: usize = 3;
const CRATES: [&str; 2] = ["cuew", "cudarc"];
const SIZE_TARGET_KIB: f64 = 48.0;

/// The programs' one call, and the loader's.
const CALLED: [&str; 2] = ["cuInit", "cuDriverGetVersion"];

pub fn measure(benches: &Path, report: &mut Report) -> Result<()> {
    process::run(process::cargo(benches).args(["fetch", "--locked"]))?;
    report.add(clean_build(benches, "dev", 0.5)?);
    report.add(clean_build(benches, "release", 0.33)?);
    sizes(benches, report)
}

fn build(benches: &Path, target_dir: &Path, args: &[&str]) -> Result<Run> {
    process::run(
        process::cargo(benches)
            .args(["build", "--frozen", "--package", "programs"])
            .args(args)
            .env("CARGO_TARGET_DIR", target_dir)
            // Cargo never builds a crate from the registry incrementally, but would cuew by path.
            .env("CARGO_INCREMENTAL", "0"),
    )
}

fn clean_build(benches: &Path, profile: &str, target: f64) -> Result<Figure> {
    let runs: [_; 2] = interleave(ROUNDS, |index| {
        let (feature, program) = (CRATES[index], &format!("{}-call", CRATES[index]));
        let args = ["--profile", profile, "--features", feature, "--bin", program];
        build(benches, TempDir::new()?.path(), &args)
    })?;
    let medians = |of: fn(&Run) -> f64| runs.each_ref().map(|runs| median(runs.iter().map(of)));
    let [cuew, cudarc] = medians(|run| run.seconds);
    let [cuew_cpu, cudarc_cpu] = medians(|run| run.cpu_seconds);
    Ok(Figure {
        name: format!("clean `{profile}` build of a one-call program, over cudarc's"),
        cuew: Quantity::Ratio(cuew / cudarc),
        at_most: Some(target),
        cudarc: Some(1.0),
        detail: format!("{cuew:.1} s and {cudarc:.1} s; CPU {cuew_cpu:.1} s and {cudarc_cpu:.1} s"),
    })
}

fn sizes(benches: &Path, report: &mut Report) -> Result<()> {
    let dir = TempDir::new()?;
    let args = ["--release", "--all-features", "--config", "profile.release.strip=true"];
    build(benches, dir.path(), &args)?;
    let read = |program: &str| fs::read(dir.path().join("release").join(program));
    let kibibytes = |program: &[u8]| program.len() as f64 / 1024.0;
    let empty = kibibytes(&read("empty")?);

    // The targets are for the first.
    for (kind, what, has_target) in
        [("call", "that program", true), ("errors", "one that prints its errors too", false)]
    {
        let (cuew, cudarc) = (read(&format!("cuew-{kind}"))?, read(&format!("cudarc-{kind}"))?);
        report.add(Figure {
            name: format!("{what}, stripped, over an empty one"),
            cuew: Quantity::Kibibytes(kibibytes(&cuew) - empty),
            at_most: has_target.then_some(SIZE_TARGET_KIB),
            cudarc: Some(kibibytes(&cudarc) - empty),
            detail: format!("{:.1} KiB and {empty:.1} KiB", kibibytes(&cuew)),
        });
        let uncalled = uncalled_names(&cuew)?;
        report.add(Figure {
            name: format!("names of uncalled functions in {what}"),
            cuew: Quantity::Count(uncalled.len()),
            at_most: has_target.then_some(0.0),
            cudarc: Some(uncalled_names(&cudarc)?.len() as f64),
            detail: Vec::from_iter(uncalled.iter().map(|name| format!("`{name}`"))).join(", "),
        });
    }
    Ok(())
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
