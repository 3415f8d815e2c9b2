//! The unit of work and of caching: a few steps that turn one source into files for one target.

use std::path::{Path, PathBuf};

use crate::command::Command;
use crate::project::{Project, Source, paths};

/// Where in its directory a job's compiler lists what it read.
pub(crate) const DEPFILE: &str = "dependencies";

/// Where [`Step::NotePtxVersion`] writes.
pub(crate) const PTX_VERSION: &str = "ptx-version";

/// Where [`Step::NoteUnresolved`] writes.
pub(crate) const UNRESOLVED: &str = "unresolved";

/// Where [`Step::ReadSignatures`] writes. The name is part of the job's key, so a reader that learns more
/// needs a new one.
pub(crate) const SIGNATURES: &str = "signatures-2.json";

#[derive(Clone, Debug, Default)]
pub(crate) struct Job {
    /// The source or, for a link, the build's name.
    pub subject: String,
    pub target: Option<String>,
    /// Its own, and empty at the start.
    pub dir: PathBuf,
    pub steps: Vec<Step>,
    /// What it reads, apart from what the compiler will list.
    pub inputs: Vec<String>,
    pub depfile: Option<Dialect>,
    /// The files in `dir` that are its result.
    pub outputs: Vec<String>,
    /// A guess at how long it takes, beside the others.
    pub weight: u64,
    /// It is left out if this outline, of an earlier stage, is that of one of these.
    pub spared_by: Option<(PathBuf, Vec<Reading>)>,
}

/// Where to learn what a source's kernels take on one target.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub target: String,
    pub outline: Option<PathBuf>,
    /// It is not there if an earlier target has the same outline.
    pub signatures: PathBuf,
}

/// Names are from the job's directory.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// A command, and the file that it must write.
    Run(Command, String),
    Rename {
        from: String,
        to: String,
    },
    Link {
        target: PathBuf,
        name: &'static str,
    },
    /// Copies the `.version` of this PTX to a file of its own. nvcc's version does not tell it.
    NotePtxVersion(String),
    /// Notes a symbol that these files of PTX, each for a target such as `sm_80`, leave for a linker.
    NoteUnresolved {
        ptxas: PathBuf,
        files: Vec<(String, String)>,
    },
    /// Copies the device runtime out of its archive, under names that only `linked`, the device link's
    /// object, then knows it by.
    CopyDeviceRuntime {
        archive: PathBuf,
        linked: &'static str,
        to: &'static str,
    },
    /// Has this PTX name its sources from the package's root, so that it serves any checkout.
    ShortenPaths(&'static str),
    /// Digests the declarations in the C that cicc left.
    Outline {
        from: String,
        to: &'static str,
    },
    /// Notes what the kernels of this PTX take. The last command must have kept its files, under this stem.
    ReadSignatures {
        ptx: &'static str,
        stem: String,
    },
}

/// Who writes a list of headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// gcc and clang: a rule for make, with `\ `, `\#` and `$$`.
    Make,
    /// nvcc: the same, but only spaces are escaped.
    Nvcc,
    /// MSVC: JSON.
    Msvc,
}

impl Job {
    /// One with no steps yet, that compiles a source.
    pub fn compiling(
        project: &Project,
        source: &Source,
        target: Option<String>,
        depfile: Dialect,
    ) -> Self {
        Self {
            inputs: [&source.path].into_iter().chain(&project.dependencies).cloned().collect(),
            depfile: Some(depfile),
            weight: source.size,
            ..Self::blank(project, &source.path, &source.id, target)
        }
    }

    /// The same for one that combines the results of others.
    pub fn linking(project: &Project, target: Option<String>, inputs: &[PathBuf]) -> Self {
        let inputs = inputs.iter().map(|path| path.to_string_lossy().into_owned());
        let inputs = inputs.chain(project.dependencies.iter().cloned()).collect();
        Self { inputs, ..Self::blank(project, &project.name, "link-all", target) }
    }

    fn blank(project: &Project, subject: &str, id: &str, target: Option<String>) -> Self {
        let dir = project.paths.work.join(paths::file_stem(id, target.as_deref()));
        Self { subject: subject.to_owned(), target, dir, ..Self::default() }
    }

    /// The path of a file in its directory.
    pub fn file(&self, name: &str) -> String {
        self.dir.join(name).to_string_lossy().into_owned()
    }

    /// Adds a command that writes `name` in the job's directory.
    pub fn run(&mut self, command: Command, name: &str) {
        self.steps.push(Step::Run(command, name.to_owned()));
    }

    /// Adds a command that is given `-o` and the path of `name`.
    pub fn run_to(&mut self, command: Command, name: &str) {
        self.run(command.args(["-o", &self.file(name)]), name);
    }

    pub fn note_ptx_version(&mut self, ptx: &str) {
        self.steps.push(Step::NotePtxVersion(ptx.to_owned()));
        self.keep(PTX_VERSION);
    }

    /// Declares a result, and gives its path.
    pub fn keep(&mut self, name: &str) -> PathBuf {
        self.outputs.push(name.to_owned());
        self.dir.join(name)
    }
}

/// The path of one job's file from another job's directory.
pub(super) fn from_sibling(file: &Path) -> String {
    let work = file.ancestors().nth(2).unwrap_or(file);
    Path::new("..").join(file.strip_prefix(work).unwrap_or(file)).to_string_lossy().into_owned()
}
