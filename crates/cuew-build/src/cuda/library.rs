//! A static library, for files whose host code launches kernels through the CUDA runtime.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use super::plan::{Plan, gencode};
use crate::error::refuse;
use crate::output::Built;
use crate::{Result, cpp};

pub(super) fn build(plan: &Plan) -> Result<Built> {
    let session = plan.session;
    let (mut jobs, mut objects, mut all_arches) = (Vec::new(), Vec::new(), BTreeSet::new());
    for source in &session.sources {
        let arches = plan.targets_of(source)?;
        let (mut job, mut command) = plan.start(source, None);
        add_host_settings(plan, &mut command);
        command.arg("-c").args(arches.iter().flat_map(gencode));
        let object = format!("{}.o", source.id);
        job.run_to(command, &object);
        objects.push(job.keep(&object));
        jobs.push(job);
        all_arches.extend(arches);
    }
    let mut runtimes = vec![runtime(plan, "cudart_static")?];
    session.run(jobs, &plan.toolchain)?;

    // Files that call each other's device code need one more object, with that code linked.
    if session.flags.value(&["-rdc", "--relocatable-device-code"]) == Some("true")
        || session.flags.any(compiles_relocatable)
    {
        let (name, dir) = runtime(plan, "cudadevrt")?;
        let mut job = session.link_job(None, &objects);
        let mut command = plan.with_host(Command::new(plan.nvcc.tool.path()));
        // Those would ask for a second phase.
        command.args(session.settings.flags.iter().filter(|flag| !compiles_relocatable(flag)));
        command.args(session.settings.debug.then_some("-G"));
        add_host_settings(plan, &mut command);
        command.arg("-dlink").args(all_arches.iter().flat_map(gencode));
        command.arg("-L").arg(&dir).args(&objects);
        job.run_to(command, "link-all.o");
        objects.push(job.keep("link-all.o"));
        session.run(vec![job], &plan.toolchain)?;
        runtimes.insert(0, (name, dir));
    }

    let library = cpp::archive(session, &objects)?;
    let cargo = &session.cargo;
    for (name, dir) in runtimes {
        cargo.say("rustc-link-search", format_args!("native={}", dir.display()));
        cargo.say("rustc-link-lib", format_args!("static={name}"));
    }
    Ok(Built { library: Some(library), ..Built::default() })
}

fn compiles_relocatable(flag: &str) -> bool {
    matches!(flag, "-dc" | "--device-c")
}

fn add_host_settings(plan: &Plan, command: &mut Command) {
    let (settings, cargo) = (plan.session.settings, &plan.session.cargo);
    let code_model = match cargo.target().ends_with("-msvc") {
        true if cargo.has_static_runtime() => "-MT",
        true => "-MD",
        false => "-fPIC",
    };
    command.args(["-Xcompiler", code_model]);
    // cargo's `s` and `z` are not nvcc's.
    let profiles = cargo.provided("OPT_LEVEL").and_then(|level| level.parse().ok());
    if !plan.session.flags.any(|flag| flag.starts_with("-O") || flag.starts_with("--optimize")) {
        command.arg(format!("-O{}", settings.opt_level.or(profiles).unwrap_or(2)));
    }
    command.args(settings.debug.then_some("-g"));
    command.args(["-Xfatbin", &plan.compression().join(",")]);
}

/// One of the toolkit's static libraries, and its directory.
fn runtime(plan: &Plan, name: &'static str) -> Result<(&'static str, PathBuf)> {
    let toolkit = &plan.nvcc.toolkit;
    let is_msvc = plan.session.cargo.target().ends_with("-msvc");
    let file = if is_msvc { format!("{name}.lib") } else { format!("lib{name}.a") };
    let Some(mut path) = toolkit.library(&file) else {
        let root = toolkit.root().display();
        refuse!(
            Toolchain,
            "a static library needs cudart, and the toolkit at {root} has no {file}"
        );
    };
    plan.session.cargo.watch(&path);
    path.pop();
    Ok((name, path))
}
