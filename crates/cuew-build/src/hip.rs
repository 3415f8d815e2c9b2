//! HIP: a code object for each source and AMD target.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use cuew_toolchain::rocm::{Rocm, Role};
use cuew_toolchain::{ArchKind, Tool};

use crate::builder::Settings;
use crate::cache::Toolchain;
use crate::cargo::Cargo;
use crate::depfile::Dialect;
use crate::error::refuse;
use crate::output::{Built, BuiltImage, BuiltKernel};
use crate::session::Session;
use crate::targets::{self, Offer};
use crate::{Arch, ImageKind, Result, Version, clang, job, paths};

/// The GPUs that ROCm's releases have supported. The default is those that the compiler has.
const USUAL_TARGETS: &str =
    "gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1102 gfx1151 gfx1200 gfx1201";

const DEVICE_ONLY: [&str; 2] = ["--cuda-device-only", "--no-gpu-bundle-output"];

/// What hipcc reads.
const VARIABLES: [&str; 5] = [
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIP_CLANG_PATH",
    "HIP_DEVICE_LIB_PATH",
    "HIP_PLATFORM",
    "DEVICE_LIB_PATH",
];

pub(crate) struct Compiler {
    tool: Tool,
    rocm: Rocm,
    version: Version,
    /// Those of the script's that tell it where ROCm is. A fault in another is no lack of a target.
    flags: Vec<String>,
    /// The programs and libraries that it uses for each target, or `None` if it lacks the target.
    parts: RefCell<HashMap<Arch, Option<Vec<PathBuf>>>>,
}

impl Compiler {
    pub fn find(settings: &Settings, cargo: &Cargo) -> Result<Self> {
        let rocm = Rocm::new(cargo.environment(Rocm::variables()));
        let found = match &settings.compiler {
            Some(path) => rocm.check(Role::CxxCompiler, path)?,
            None => rocm.find(Role::CxxCompiler)?,
        };
        let (tool, version) = (found.tool().clone(), found.version()?);
        let mut flags = settings.flags.clone();
        flags.retain(|flag| ["--rocm-", "--hip-", "-nogpu"].iter().any(|it| flag.starts_with(it)));
        let this = Self { tool, rocm, version, flags, parts: RefCell::default() };
        // Many machines have a clang++ and no ROCm.
        let is_by_chance = !found.source().is_chosen() && found.rocm_folder().is_none();
        if is_by_chance && !usual_targets().any(|arch| this.has(&arch)) {
            let (path, cure) = (this.tool.path().display(), "install ROCm, or set ROCM_PATH");
            refuse!(Unavailable, "no HIP compiler found: {path} has no AMD target; {cure}");
        }
        Ok(this)
    }

    /// Asks what it would run.
    fn parts(&self, arch: &Arch) -> Option<Vec<PathBuf>> {
        let ask = || {
            let mut command = Command::new(self.tool.path());
            command.args(DEVICE_ONLY).arg(format!("--offload-arch={arch}")).args(&self.flags);
            let nothing = if cfg!(windows) { "NUL" } else { "/dev/null" };
            command.args(["-###", "-x", "hip", "-c", nothing]);
            // Some releases report a lack and still exit with 0.
            let plan = job::run(&mut command).ok().filter(|plan| !plan.contains("error: "))?;
            let quoted = plan.split('"').skip(1).step_by(2).map(PathBuf::from);
            Some(quoted.filter(|path| path.is_absolute() && path.is_file()).collect())
        };
        self.parts.borrow_mut().entry(arch.clone()).or_insert_with(ask).clone()
    }
}

fn usual_targets() -> impl Iterator<Item = Arch> {
    USUAL_TARGETS.split(' ').filter_map(|name| name.parse().ok())
}

impl Offer for Compiler {
    const IS_AMD: bool = true;
    const VARIABLES: &[&str] = &["GPU_ARCH"];

    fn name(&self) -> String {
        format!("{} {}", self.tool.path().display(), self.version)
    }

    fn has(&self, arch: &Arch) -> bool {
        arch.kind() == ArchKind::Gfx && self.parts(arch).is_some()
    }

    fn listed(&self) -> Vec<Arch> {
        usual_targets().filter(|arch| self.has(arch)).collect()
    }

    fn portable(&self) -> Vec<Arch> {
        self.listed()
    }

    fn installed(&self, _: &Cargo) -> Vec<Arch> {
        self.rocm.installed_arches().unwrap_or_default()
    }
}

pub(crate) fn build(session: &Session) -> Result<Built> {
    let Session { settings, cargo, .. } = session;
    let compiler = Compiler::find(settings, cargo)?;
    let chosen = targets::choose(&compiler, settings, cargo)?;

    if compiler.tool.path().file_stem().is_some_and(|stem| stem == "hipcc") {
        let output = session.paths.output.to_string_lossy().into_owned();
        let mut places = session.include_dirs.iter().chain([&output]);
        places.try_for_each(|path| paths::check_for_shell("hipcc", path))?;
    }

    let (mut jobs, mut kernels) = (Vec::new(), Vec::new());
    let mut files = vec![compiler.tool.path().to_owned()];
    for source in &session.sources {
        let mut images = Vec::new();
        for arch in targets::of_source(&compiler, source, &chosen, settings, cargo)? {
            let mut job = session.job(source, Some(arch.to_string()), Dialect::Make);
            let mut command = session.compiler(compiler.tool.path());
            command.args(DEVICE_ONLY).arg(format!("--offload-arch={arch}"));
            command.arg(format!("-std={}", settings.cpp_std()));
            command.arg(format!("-O{}", settings.opt_level.unwrap_or(3)));
            command.args(settings.debug.then_some("-g"));
            clang::add_settings(&mut command, session, Some(&arch));
            clang::add_source(&mut command, "hip", &job);
            job.run_to(command, "code.hsaco");

            files.extend(compiler.parts(&arch).into_iter().flatten());
            images.push(BuiltImage::new(ImageKind::CodeObject, vec![arch], job.keep("code.hsaco")));
            jobs.push(job);
        }
        kernels.push(BuiltKernel::of_source(source, images));
    }

    // Each job's command names its target, and so its own device libraries. A new target must not
    // change the key of the others.
    files.retain(|file| !file.to_string_lossy().contains("oclc_"));
    files.sort();
    files.dedup();
    let mut facts = session.values(&VARIABLES);
    facts.push(compiler.version.to_string());
    facts.extend(session.checkout_fact(clang::is_debug_flag));
    session.run(jobs, &Toolchain { facts, files })?;
    Ok(Built { toolkit: Some(compiler.version), arches: chosen, kernels, ..Built::default() })
}
