//! How nvcc is called in one build, and what that depends on.

use std::path::{Path, PathBuf};
use std::process::Command;

use cuew_toolchain::Environment;

use super::host::Host;
use super::{Nvcc, quoting};
use crate::cache::Toolchain;
use crate::depfile::Dialect;
use crate::error::refuse;
use crate::flags::NVCC_VARIABLES;
use crate::job::{self, DEPFILE, Job};
use crate::session::Session;
use crate::sources::Source;
use crate::{Arch, Output, Result, Version, cpp, defines, paths, targets, watch};

/// nvcc adds these to the arguments of its programs.
const VARIABLES: [&str; 7] = [
    "INCLUDES",
    "SYSTEM_INCLUDES",
    "CUDAFE_FLAGS",
    "NVVM_FLAGS",
    "PTXAS_FLAGS",
    "OCG_FLAGS",
    "NVLINK_FLAGS",
];

/// These put absolute paths into the result.
const DEBUG_FLAGS: [&str; 5] = ["-G", "--device-debug", "-lineinfo", "--generate-line-info", "-g"];

pub(super) const DEVICE_RUNTIME: &str =
    if cfg!(windows) { "cudadevrt.lib" } else { "libcudadevrt.a" };

/// The link-time optimiser, which only pip's wheels keep among the libraries.
pub(super) const WHEELS_NVVM: &str = "libnvvm.so.4";

pub(super) struct Plan<'a> {
    pub session: &'a Session<'a>,
    pub nvcc: &'a Nvcc,
    pub toolchain: Toolchain,
    pub chosen: &'a [Arch],
    host: Host,
    include_dirs: Vec<String>,
    /// What `nvcc --dryrun` printed.
    dry_run: String,
}

impl<'a> Plan<'a> {
    pub fn new(session: &'a Session, nvcc: &'a Nvcc, chosen: &'a [Arch]) -> Result<Self> {
        let Session { cargo, paths, .. } = session;
        let mut include_dirs = session.include_dirs.clone();
        cargo.environment(["CUDA_INCLUDE_DIR"]);
        for added in nvcc.toolkit.include_dirs() {
            if !added.starts_with(nvcc.toolkit.root()) {
                include_dirs.push(paths.argument(&added)?);
            }
        }
        let places = [&paths.root, &paths.output].map(|dir| dir.to_string_lossy().into_owned());
        let sources = session.sources.iter().map(|source| &source.path);
        sources
            .chain(&include_dirs)
            .chain(&places)
            .try_for_each(|path| paths::check_for_shell("nvcc", path))?;

        let host = Host::choose(session)?;
        let (toolchain, dry_run) = Default::default();
        let mut this = Self { session, nvcc, toolchain, chosen, host, include_dirs, dry_run };
        let mut command = this.with_settings(Command::new(nvcc.tool.path()), None);
        command.args(["--dryrun", "-fatbin", "probe.cu"]);
        this.dry_run = job::run(&mut command)?;
        this.toolchain = this.identify();
        Ok(this)
    }

    /// pip can put another release's compiler behind nvcc, so each program counts by itself.
    fn identify(&self) -> Toolchain {
        let Session { settings, cargo, paths, .. } = self.session;
        let mut facts = self.session.values(&[&NVCC_VARIABLES[..], &VARIABLES].concat());
        facts.extend(self.session.checkout_fact(|flag| DEBUG_FLAGS.contains(&flag)));
        let programs = ["nvcc", "cicc", "ptxas", "fatbinary", "nvlink", "cudafe++"];
        let mut files = vec![self.nvcc.tool.path().to_owned()];
        files.extend(programs.iter().filter_map(|name| self.program(name).ok()));
        let data = [("_HERE_", "nvcc.profile"), ("NVVMIR_LIBRARY_DIR", "libdevice.10.bc")];
        files.extend(data.iter().filter_map(|(dir, name)| Some(self.setting(dir)?.join(name))));
        if matches!(settings.output, Output::Linked | Output::StaticLibrary) {
            files.extend(
                [DEVICE_RUNTIME, WHEELS_NVVM]
                    .map(|it| self.nvcc.toolkit.library(it))
                    .into_iter()
                    .flatten(),
            );
        }
        files.retain(|file| file.is_file());
        // An installer keeps its files' old dates, and cargo goes by dates. The directory's is new.
        let homes = ["_HERE_", "CICC_PATH"].iter().filter_map(|name| self.setting(name));
        homes.for_each(|dir| watch::dir(dir, paths, cargo));

        let mut toolchain = Toolchain { facts, files };
        self.host.program.iter().for_each(|program| cpp::identify(program, &mut toolchain));
        toolchain
    }

    /// A variable of nvcc's own, such as `_HERE_`.
    pub fn setting(&self, name: &str) -> Option<&Path> {
        let prefix = format!("#$ {name}=");
        self.dry_run.lines().rev().find_map(|line| line.strip_prefix(&prefix)).map(Path::new)
    }

    /// The program of this name that nvcc would run.
    pub fn program(&self, name: &str) -> Result<PathBuf> {
        let mut places = ["CICC_PATH", "_HERE_", "PATH"].iter().filter_map(|it| self.setting(it));
        match places.find_map(|dirs| Environment::empty().with("PATH", dirs).which(name)) {
            Some(tool) => Ok(tool.path().to_owned()),
            None => refuse!(Toolchain, "{} has no {name}", self.nvcc.tool.path().display()),
        }
    }

    /// One of nvcc's programs, run in the job's directory so that it sees no comma in a path.
    pub fn tool_for(&self, job: &Job, name: &str) -> Result<Command> {
        let mut command = Command::new(self.program(name)?);
        command.current_dir(&job.dir);
        Ok(command)
    }

    pub fn targets_of(&self, source: &Source) -> Result<Vec<Arch>> {
        let Session { settings, cargo, .. } = self.session;
        targets::of_source(self.nvcc, source, self.chosen, settings, cargo)
    }

    pub fn with_host(&self, mut command: Command) -> Command {
        command.envs(self.host.environment.iter().cloned());
        if let Some(ccbin) = &self.host.ccbin {
            command.arg("-ccbin").arg(ccbin);
        }
        command
    }

    fn with_settings(&self, command: Command, target: Option<&Arch>) -> Command {
        let (mut command, settings) = (self.with_host(command), self.session.settings);
        if self.session.flags.value(&["-std", "--std"]).is_none() {
            command.arg(format!("-std={}", settings.cpp_std()));
        }
        command.args(settings.opt_level.map(|level| format!("-Xptxas=-O{level}")));
        command.args(settings.debug.then_some("-G"));
        command.args(quoting::includes(&self.include_dirs));
        let defines = defines::for_target(&settings.defines, target);
        command.args(defines.iter().map(|define| quoting::define(define)));
        command.args(&settings.flags);
        command
    }

    /// A job, and a command that lacks only what to make of the source. `target` is `None` where
    /// one command serves several.
    pub fn start(&self, source: &Source, target: Option<&Arch>) -> (Job, Command) {
        let session = self.session;
        let mut command = self.with_settings(session.compiler(self.nvcc.tool.path()), target);
        // Asking nvcc for the headers costs another pass of the preprocessor. With one target the
        // host compiler makes the only pass, and can list them unless it is MSVC or sccache runs it.
        let by_host = target.is_some() && session.launcher.is_none() && cfg!(unix);
        let dialect = if by_host { Dialect::Make } else { Dialect::Nvcc };
        let job = session.job(source, target.map(Arch::to_string), dialect);
        match by_host {
            true => {
                command.args(["-Xcompiler", "-MD,-MF"]).args(quoting::for_host(&job.file(DEPFILE)))
            }
            false => command.args(["-MD", "-MT", "code", "-MF", &job.file(DEPFILE)]),
        };
        command.args(["-x", "cu", &source.path]);
        (job, command)
    }

    /// Adds a step that wraps the job's files, one for each target, in the fatbin `name`.
    pub fn pack(&self, job: &mut Job, name: &str, images: &[(Arch, String)]) -> Result<()> {
        let mut command = self.tool_for(job, "fatbinary")?;
        command.args(["-64", &format!("--create={name}")]);
        command.args(self.compression());
        // The driver needs the options for ptxas when it compiles the PTX.
        let options =
            self.dry_run.split(" --cmdline=\"").nth(1).and_then(|it| it.split('"').next());
        command.args(options.map(|options| format!("--cmdline={options}")));
        command.args(self.session.settings.debug.then_some("-g"));
        for (arch, file) in images {
            let kind = if targets::is_ptx(arch) { "ptx" } else { "elf" };
            command.arg(format!("--image3=kind={kind},sm={},file={file}", number(arch)));
        }
        job.run(command, name);
        Ok(())
    }

    /// fatbinary's options for the one form of compression that every driver opens.
    pub fn compression(&self) -> &'static [&'static str] {
        match self.session.settings.uncompressed {
            true => &["--compress=false"],
            false if self.nvcc.version < Version::new(13, 0) => &["--compress-all"],
            false => &["--compress-all", "--compress-mode=speed"],
        }
    }
}

/// `-arch=sm_90a` would also compile for plain 9.0, which lacks what the `a` is for.
pub(super) fn gencode(arch: &Arch) -> [String; 2] {
    ["-gencode".to_owned(), format!("arch=compute_{},code={arch}", number(arch))]
}

/// The `90a` of `sm_90a`.
pub(super) fn number(arch: &Arch) -> String {
    arch.to_string().rsplit('_').next().unwrap_or_default().to_owned()
}
