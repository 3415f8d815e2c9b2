//! Compiles kernels as cu-embed does: the scan for headers, each cubin and then PTX, in turn.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::project::{HEADERS, Project, TARGETS, Unit};
use crate::{Result, process};

const PTX_TARGET: &str = "compute_80";

#[derive(Default)]
pub struct Baseline {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The contents of each cubin and PTX file.
    pub images: BTreeMap<Unit, Vec<u8>>,
}

pub fn compile(nvcc: &Path, project: &Project) -> Result<Baseline> {
    let (mut baseline, scratch) = (Baseline::default(), TempDir::new()?);
    let output = scratch.path().join("output");
    let mut run = |source: &str, args: &[&str]| -> Result<Vec<u8>> {
        let mut command = Command::new(nvcc);
        command.current_dir(project.root()).args(["-std=c++17", "-I", HEADERS]).args(args);
        let run = process::run(command.arg(source).arg("-o").arg(&output))?;
        baseline.seconds += run.seconds;
        baseline.cpu_seconds += run.cpu_seconds;
        Ok(fs::read(&output)?)
    };
    for source in &project.sources {
        run(source, &["-MM"])?;
        let cubins = TARGETS.map(|target| ("-cubin", target));
        for (kind, target) in cubins.into_iter().chain([("-ptx", PTX_TARGET)]) {
            let image = run(source, &[kind, "-arch", target])?;
            baseline.images.insert((source.clone(), target.to_owned()), image);
        }
    }
    Ok(baseline)
}
