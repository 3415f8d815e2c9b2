//! One build from end to end: settings, project, tools, plan, run, output.

use std::fs;

use cuew_cache::Moment;
use cuew_toolchain::Arch;

use crate::cargo::Cargo;
use crate::error::{Error, ErrorKind, Result};
use crate::interest::Interest;
use crate::plan::{self, Plan, Product};
use crate::project::workshop::Workshop;
use crate::project::{Paths, Project};
use crate::run::{self, Tally};
use crate::settings::{self, Flags, Kind, Settings};
use crate::summary::Summary;
use crate::tools::host::Hosts;
use crate::tools::nvcc::Nvcc;
use crate::tools::targets::{self, Targets};
use crate::tools::{self, Identity, advice, hip};
use crate::trials::Trials;
use crate::{fallbacks, launchers, output, watch};

pub(crate) fn compile(settings: &Settings, name: &str) -> Result<Summary> {
    let cargo = &Cargo::new(settings.silent);
    settings::check(settings, name)?;
    output::refuse_second_use(name, settings)?;
    for method in settings::without_effect(settings) {
        cargo.warn(format_args!("`{method}` has no effect on what `{name}` is built as"));
    }
    let flags = Flags::new(settings, |name| cargo.variable(name))?;

    let mut paths = Paths::new(name, settings.out_dir.as_deref(), cargo.provided("OUT_DIR"))?;
    let workshop = Workshop::enter(&paths.output)?;
    paths.work = workshop.new_work_dir()?;
    // It must be there to be kept from cargo's sight.
    paths
        .copy
        .iter()
        .try_for_each(|dir| fs::create_dir_all(dir).map_err(Error::io("prepare", dir)))?;

    let start = Moment::next(&paths.work).map_err(Error::io("write in", &paths.work))?;
    let project = Project::read(name, settings, flags, paths.clone(), cargo);
    let summary = project.and_then(|project| build(&project, &workshop, cargo));
    // A script may go on without its kernels, and what a failed job read is not known.
    if summary.as_ref().is_err_and(|error| error.kind() != ErrorKind::Unavailable) {
        cargo.depend_on(Interest::Unwatchable);
    }
    watch::tell_cargo(start, &paths, cargo);
    summary
}

fn build(project: &Project, workshop: &Workshop, cargo: &Cargo) -> Result<Summary> {
    let Project { name, settings, .. } = project;
    let (product, tally) = make(project, cargo).or_else(|error| {
        let why = forgive(error, settings, cargo)?;
        cargo.warn(format_args!("`{name}` is built without its kernels: {why}"));
        Ok::<_, Error>((Product::not_built(project, why), Tally::default()))
    })?;
    let signatures = launchers::signatures(&product, project, cargo)?;
    output::publish(product, signatures.as_ref(), tally, workshop, project, cargo)
}

pub(crate) fn chosen_arches(settings: &Settings) -> Result<Vec<Arch>> {
    let cargo = &Cargo::new(settings.silent);
    let flags = &Flags::new(settings, |name| cargo.variable(name))?;
    let chosen = match settings.kind {
        Kind::Cuda => {
            Nvcc::find(settings, cargo).and_then(|it| targets::choose(&it, settings, flags, cargo))
        }
        Kind::Hip => hip::Compiler::find(settings, flags, cargo)
            .and_then(|it| targets::choose(&it, settings, flags, cargo)),
        Kind::Metal | Kind::Cpp => Ok(Vec::new()),
    };
    chosen.or_else(|error| forgive(error, settings, cargo).map(|_| Vec::new()))
}

fn make(project: &Project, cargo: &Cargo) -> Result<(Product, Tally)> {
    let (plan, identity) = match project.settings.kind {
        Kind::Cuda => return make_cuda(project, cargo),
        Kind::Hip => {
            let compiler = hip::Compiler::find(&project.settings, &project.flags, cargo)?;
            let targets = Targets::of(project, &compiler, cargo)?;
            let (tools, identity) = compiler.ask(&targets, project, cargo)?;
            (plan::hip(project, &tools, &targets), identity)
        }
        Kind::Metal => {
            let (tools, identity) = tools::metal::ask(project, cargo)?;
            (plan::metal(project, &tools), identity)
        }
        Kind::Cpp => {
            let (tools, identity) = tools::cpp::ask(project, cargo)?;
            (plan::cpp(project, &tools), identity)
        }
    };
    carry_out(plan, &identity, project, cargo)
}

/// Only a compilation shows whether nvcc accepts a host compiler, so each is tried by building.
fn make_cuda(project: &Project, cargo: &Cargo) -> Result<(Product, Tally)> {
    let nvcc = &Nvcc::find(&project.settings, cargo)?;
    let targets = Targets::of(project, nvcc, cargo)?;
    let Hosts { first, second, preprocessor_flags } = &Hosts::find(project, cargo)?;
    let make_with = |host| {
        let (tools, identity) = tools::cuda::ask(nvcc, host, preprocessor_flags, project, cargo)?;
        let trials = Trials { project, nvcc, tools: &tools, identity: &identity, cargo };
        let mut targets = targets.clone();
        loop {
            match carry_out(plan::cuda(project, &tools, &targets)?, &identity, project, cargo) {
                Err(error) if project.settings.skip_failing_arches => {
                    trials.narrow(error, &mut targets)?
                }
                made => return made.map_err(|error| trials.explain(error, &targets)),
            }
        }
    };
    let made = match (make_with(first), second) {
        (Err(refusal), Some(second)) if advice::is_about_host(&refusal) => {
            if let (Some(origin), Some(path)) = (first.origin, &first.ccbin) {
                let (version, path) = (nvcc.version, path.display());
                cargo.warn(format_args!(
                    "nvcc {version} cannot use {path}, which {origin} names, and is left to choose"
                ));
            }
            make_with(second).map_err(|it| if advice::is_about_host(&it) { refusal } else { it })
        }
        (made, _) => made,
    };
    made.map_err(|error| advice::explain(error, first, nvcc, project, cargo))
}

fn carry_out(
    mut plan: Plan,
    identity: &Identity,
    project: &Project,
    cargo: &Cargo,
) -> Result<(Product, Tally)> {
    plan.warnings.iter().for_each(|warning| cargo.warn(warning));
    let tally = run::run(&plan.stages, identity, project, cargo)?;
    fallbacks::drop_unloadable(&mut plan.product, project, cargo)?;
    Ok((plan.product, tally))
}

/// The reason for going without kernels, if that is allowed.
fn forgive(error: Error, settings: &Settings, cargo: &Cargo) -> Result<String> {
    let is_optional = settings.optional || cargo.variable("DOCS_RS").is_some();
    match error.kind() {
        ErrorKind::Unavailable if is_optional => Ok(error.to_string()),
        _ => Err(error),
    }
}
