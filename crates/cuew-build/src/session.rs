//! One call of `compile`: what every kind of build shares, and the running of its jobs.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use crate::builder::{Kind, Settings};
use crate::cache::{Results, Toolchain};
use crate::cargo::Cargo;
use crate::depfile::Dialect;
use crate::flags::Flags;
use crate::job::Job;
use crate::paths::{self, Paths};
use crate::sources::{self, Source};
use crate::{Cache, Compilation, Error, Result, inputs, parallel, watch};

/// Lists of include directories, which every compiler reads.
const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE"];

pub(crate) struct Session<'a> {
    pub settings: &'a Settings,
    pub name: &'a str,
    pub cargo: Cargo,
    pub paths: Paths,
    pub flags: Flags,
    pub sources: Vec<Source>,
    /// As the compiler gets them, with that of the headers given as text.
    pub include_dirs: Vec<String>,
    /// The program to compile through.
    pub launcher: Option<PathBuf>,
    dependencies: Vec<String>,
    cache: Cache,
    tally: Mutex<Tally>,
}

/// Which jobs ran, and how many did not have to.
#[derive(Default)]
pub(crate) struct Tally {
    pub compiled: Vec<Compilation>,
    pub cached: usize,
}

impl<'a> Session<'a> {
    pub fn open(settings: &'a Settings, name: &'a str) -> Result<Self> {
        inputs::check(settings, name)?;
        let cargo = Cargo::new(settings.silent);
        let paths = Paths::new(name, settings.out_dir.as_deref(), cargo.provided("OUT_DIR"))?;
        let sources = sources::find(settings, &paths, &cargo)?;
        let dependencies = inputs::dependencies(settings, &paths)?;
        crate::output::refuse_second_use(name, settings)?;
        [&paths.output].into_iter().chain(&paths.copy).try_for_each(|dir| paths::clear(dir))?;

        let sources_and_dirs = sources.iter().map(|source| Path::new(&source.path));
        let named = settings.dirs.iter().chain(&settings.dependencies).map(PathBuf::as_path);
        sources_and_dirs.chain(named).for_each(|path| watch::named(path, &paths, &cargo));
        let flags = Flags::new(settings, &cargo);
        Ok(Self {
            include_dirs: inputs::include_dirs(settings, &paths, &cargo)?,
            launcher: launcher(&cargo)?,
            cache: cache(settings, &flags, &paths, &cargo),
            tally: Mutex::default(),
            dependencies,
            settings,
            name,
            cargo,
            paths,
            flags,
            sources,
        })
    }

    /// A command that compiles, through the launcher if there is one.
    pub fn compiler(&self, program: &Path) -> Command {
        let Some(launcher) = &self.launcher else { return Command::new(program) };
        let mut command = Command::new(launcher);
        command.arg(program);
        command
    }

    /// A job with no steps yet, that compiles a source.
    pub fn job(&self, source: &Source, target: Option<String>, depfile: Dialect) -> Job {
        let inputs = [&source.path].into_iter().chain(&self.dependencies).cloned().collect();
        let job = self.blank_job(&source.path, &source.id, target, inputs);
        Job { depfile: Some(depfile), weight: source.size, ..job }
    }

    /// The same for one that combines the results of others.
    pub fn link_job(&self, target: Option<String>, inputs: &[PathBuf]) -> Job {
        let inputs = inputs.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        self.blank_job(self.name, "link-all", target, inputs)
    }

    fn blank_job(&self, of: &str, id: &str, target: Option<String>, inputs: Vec<String>) -> Job {
        let dir = self.paths.work().join(paths::file_stem(id, target.as_deref()));
        let (subject, steps, outputs) = (of.to_owned(), Vec::new(), Vec::new());
        Job { subject, target, dir, steps, inputs, depfile: None, outputs, weight: 0 }
    }

    /// The variables that steer a compiler, as facts for the cache.
    pub fn values(&self, names: &[&str]) -> Vec<String> {
        let value = |name| format!("{name}={}", self.cargo.variable(name).unwrap_or_default());
        INCLUDE_VARIABLES.iter().chain(names).copied().map(value).collect()
    }

    /// Debug information holds absolute paths, so such a result is for this checkout alone.
    pub fn checkout_fact(&self, is_debug_flag: impl Fn(&str) -> bool) -> Option<String> {
        let has_debug_info = self.settings.debug || self.flags.any(is_debug_flag);
        has_debug_info.then(|| self.paths.root.display().to_string())
    }

    /// Leaves each job's outputs in its directory.
    pub fn run(&self, jobs: Vec<Job>, toolchain: &Toolchain) -> Result<()> {
        let units = jobs.into_iter().map(|job| (job.weight, job)).collect();
        self.plan_and_run(units, |job| Ok((job, ())), toolchain).map(drop)
    }

    /// The same with each job planned only when its turn comes, so that few are in memory at once.
    /// Each unit comes with its job's weight. Gives back what else `plan` returned, in any order.
    pub fn plan_and_run<T: Send, U: Send>(
        &self,
        mut units: Vec<(u64, T)>,
        plan: impl Fn(T) -> Result<(Job, U)> + Sync,
        toolchain: &Toolchain,
    ) -> Result<Vec<U>> {
        toolchain.files.iter().for_each(|file| self.cargo.watch(file));
        let results = Results::new(&self.cache, &self.paths, &self.search_dirs(), toolchain);

        // The long ones first, so that no core idles at the end.
        units.sort_by_key(|(weight, _)| Reverse(*weight));
        let outcome = parallel::try_map(units, |(_, unit)| {
            let (mut job, planned) = plan(unit)?;
            let warnings = self.restore_or_execute(&mut job, &results);
            let warnings = warnings.map_err(|it| it.making(&job.subject, job.target.as_deref()))?;
            self.cargo.warn(warnings);
            Ok(planned)
        });
        if let Err(error) = self.cache.trim() {
            self.cargo.warn(format_args!("the kernel cache does not work: {error}"));
        }
        outcome
    }

    /// Every include directory that the user has given, in any way.
    fn search_dirs(&self) -> Vec<String> {
        let lists = INCLUDE_VARIABLES.map(|name| self.cargo.variable(name).unwrap_or_default());
        let others = lists.iter().flat_map(env::split_paths);
        let others = others.chain(self.flags.include_dirs().map(PathBuf::from));
        let others = others.filter(|dir| dir.is_dir()).flat_map(|dir| self.paths.argument(&dir));
        self.include_dirs.iter().cloned().chain(others).collect()
    }

    /// Returns the compilers' warnings.
    fn restore_or_execute(&self, job: &mut Job, results: &Results) -> Result<String> {
        fs::create_dir_all(&job.dir).map_err(Error::io("create", &job.dir))?;
        let key = results.key(job);
        let restored = key.and_then(|key| results.restore(&key, job));
        let was_cached = restored.is_some();
        let (log, ingredients) = match restored {
            Some(restored) => restored,
            None => {
                let report = job.execute()?;
                let ingredients = results.ingredients(job, &report);
                let store = |key| results.store(&key, job, &report.log, &ingredients);
                if let Some(Err(error)) = key.map(store) {
                    let (dir, why) = (self.cache.dir().display(), error.kind());
                    self.cargo.warn(format_args!("cannot write to the kernel cache {dir}: {why}"));
                }
                (report.log, ingredients)
            }
        };
        results.files(&ingredients).for_each(|file| watch::file(&file, &self.paths, &self.cargo));
        results.dirs(&ingredients).iter().for_each(|dir| watch::dir(dir, &self.paths, &self.cargo));

        let mut tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        match was_cached {
            true => tally.cached += 1,
            false => tally
                .compiled
                .push(Compilation { file: job.subject.clone().into(), target: job.target.clone() }),
        }
        Ok(log)
    }

    pub fn take_tally(&self) -> Tally {
        std::mem::take(&mut self.tally.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn launcher(cargo: &Cargo) -> Result<Option<PathBuf>> {
    // Editors set this wrapper too, so watching it would rebuild at each switch to a terminal.
    let wrapper = cargo.provided("RUSTC_WRAPPER").map(Path::new);
    let wrapper = wrapper.filter(|path| path.file_stem().is_some_and(|stem| stem == "sccache"));
    match cargo.variable("CUEW_LAUNCHER") {
        None => Ok(wrapper.map(Path::to_owned)),
        Some(name) if name.eq_ignore_ascii_case("off") => Ok(None),
        Some(name) => Ok(Some(cargo.tool("CUEW_LAUNCHER", Path::new(&name))?.path().to_owned())),
    }
}

/// Without the user's cache, one in the output directory still spares the files that are unchanged.
fn cache(settings: &Settings, flags: &Flags, paths: &Paths, cargo: &Cargo) -> Cache {
    // CPU code may be tuned to this machine.
    let is_tuned = settings.kind == Kind::Cpp || flags.any(|flag| flag.contains("=native"));
    let is_shared = !settings.uncached && !is_tuned;
    let shared = is_shared.then(|| Cache::find_in(cargo.environment(Cache::VARIABLES)));
    let shared = shared.and_then(|found| {
        found.unwrap_or_else(|error| {
            cargo.warn(format_args!("the kernel cache is off: {error}"));
            None
        })
    });
    shared.unwrap_or_else(|| Cache::at(paths.local_cache()))
}
