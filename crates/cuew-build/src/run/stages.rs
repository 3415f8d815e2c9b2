//! Runs the stages of a plan, and tells cargo what they went by.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::execute::execute;
use super::{likeness, parallel, refusals};
use cuew_cache::Store;

use crate::cache::{Ingredients, Report, Results};
use crate::cargo::Cargo;
use crate::error::{Error, Result};
use crate::plan::Job;
use crate::project::workshop::{LOCAL_CACHE, LOG};
use crate::project::{Project, paths};
use crate::summary::Compilation;
use crate::tools::Identity;

/// Which jobs ran, and how many did not have to.
#[derive(Default)]
pub(crate) struct Tally {
    pub compiled: Vec<Compilation>,
    pub cached: usize,
}

struct Runner<'a> {
    cache: &'a Store,
    results: Results<'a>,
    cargo: &'a Cargo,
    max_jobs: Option<usize>,
    keeps_refusals: bool,
    /// A source's targets mostly share theirs.
    ingredients: Mutex<HashSet<Ingredients>>,
    /// What each job printed, if that is too much for cargo's warnings.
    logs: Option<Mutex<Vec<String>>>,
}

/// Leaves each job's outputs in its directory.
pub(crate) fn run(
    stages: &[Vec<Job>],
    identity: &Identity,
    project: &Project,
    cargo: &Cargo,
) -> Result<Tally> {
    let cache = &choose_cache(identity, project, cargo);
    let results = Results::new(cache, &project.paths, identity, cargo)?;
    let logs = project.flags.are_verbose().then(Mutex::default);
    let (max_jobs, keeps_refusals) =
        (project.settings.max_jobs, project.settings.skip_failing_arches);
    let runner = Runner {
        cache,
        results,
        cargo,
        max_jobs,
        keeps_refusals,
        ingredients: Mutex::default(),
        logs,
    };
    let mut tally = Tally::default();
    let outcome = stages.iter().try_for_each(|jobs| runner.run_stage(jobs, &mut tally));
    if let Err(error) = cache.trim() {
        cargo.warn(format_args!("the kernel cache does not work: {error}"));
    }
    let outcome = outcome.and_then(|()| runner.write_log(&project.paths.output.join(LOG)));
    // After a refusal too: what caused it may be mended.
    if !project.settings.silent {
        let all = runner.ingredients.into_inner().unwrap_or_else(PoisonError::into_inner);
        runner.results.depend_on(&all);
    }
    tally.compiled.sort();
    outcome.map(|()| tally)
}

impl Runner<'_> {
    fn run_stage(&self, jobs: &[Job], tally: &mut Tally) -> Result<()> {
        let mut jobs = Vec::from_iter(jobs.iter().filter(|job| !likeness::is_spared(job)));
        if jobs.is_empty() {
            return Ok(());
        }
        // The long ones first, so that no core idles at the end.
        jobs.sort_by_key(|job| Reverse(job.weight));
        // A source's jobs start together and mostly share their headers, which each thread would survey.
        let mut subjects = HashSet::new();
        let firsts = Vec::from_iter(jobs.iter().filter(|job| subjects.insert(&job.subject)));
        parallel::try_map(firsts, self.max_jobs, |job| {
            self.results.look_ahead(job);
            Ok(())
        })?;
        let work = |job: &Job| {
            self.restore_or_execute(job)
                .map_err(|it| it.making(&job.subject, job.target.as_deref()))
        };
        for (was_cached, job) in
            parallel::try_map(jobs.clone(), self.max_jobs, work)?.into_iter().zip(jobs)
        {
            match was_cached {
                true => tally.cached += 1,
                false => tally.compiled.push(Compilation {
                    file: job.subject.clone().into(),
                    target: job.target.clone(),
                }),
            }
        }
        Ok(())
    }

    /// Returns whether the cache had it.
    fn restore_or_execute(&self, job: &Job) -> Result<bool> {
        // A build that skips targets runs its plan again.
        let _ = fs::remove_dir_all(&job.dir);
        fs::create_dir_all(&job.dir).map_err(Error::io("create", &job.dir))?;
        let restored = self.restore(job);
        let was_cached = restored.is_some();
        let warnings = restored.map_or_else(|| self.execute(job), Ok)?;
        match &self.logs {
            Some(logs) => {
                let target = job.target.as_deref().unwrap_or("all targets");
                let log = format!("== {} for {target}\n{warnings}\n", job.subject);
                logs.lock().unwrap_or_else(PoisonError::into_inner).push(log);
            }
            None => self.cargo.warn(warnings),
        }
        Ok(was_cached)
    }

    /// Gives the compilers' warnings.
    fn restore(&self, job: &Job) -> Option<String> {
        let (log, ingredients) = self.results.restore(&self.results.key(job)?, job)?;
        self.ingredients.lock().unwrap_or_else(PoisonError::into_inner).insert(ingredients);
        Some(log)
    }

    /// Gives the compilers' warnings, and keeps the result or the refusal.
    fn execute(&self, job: &Job) -> Result<String> {
        let twin = self.keeps_refusals.then(|| refusals::twin(job));
        if let Some(error) =
            twin.as_ref().and_then(|it| Some(refusals::read(it, self.restore(it)?)))
        {
            return Err(error);
        }
        let before = self.results.before(job);
        let keep = |job: &Job, report: Report| {
            let ingredients = self.results.ingredients(job, &report);
            let store = |key| self.results.store(&key, job, &before, &report, &ingredients);
            if let Some(Err(error)) = self.results.key(job).map(store) {
                let (dir, why) = (self.cache.dir().display(), error.kind());
                self.cargo.warn(format_args!("cannot write to the kernel cache {dir}: {why}"));
            }
            self.ingredients.lock().unwrap_or_else(PoisonError::into_inner).insert(ingredients);
            report.log
        };
        execute(job).map(|report| keep(job, report)).inspect_err(|error| {
            twin.and_then(|twin| Some(keep(&twin, refusals::write(&twin, error)?)));
        })
    }

    fn write_log(&self, file: &Path) -> Result<()> {
        let Some(logs) = &self.logs else {
            // An earlier run may have left one.
            let _ = fs::remove_file(file);
            return Ok(());
        };
        let mut logs = logs.lock().unwrap_or_else(PoisonError::into_inner);
        logs.sort();
        let text = logs.concat();
        let has_warnings =
            text.contains("warning:") || text.contains("warning #") || text.contains("warning :");
        let what = if has_warnings { "their text, with warnings," } else { "their text" };
        self.cargo.warn(format_args!(
            "a flag makes the compilers verbose, so {what} is in {}",
            file.display()
        ));
        paths::write(file, text)
    }
}

/// Without the user's cache, one in the output directory still spares the files that are unchanged.
fn choose_cache(identity: &Identity, project: &Project, cargo: &Cargo) -> Store {
    let is_shared = project.settings.cache != Some(false) && !identity.is_tuned;
    let shared = is_shared.then(|| Store::find(cargo.environment(Store::VARIABLES)));
    let shared = shared.and_then(|found| {
        found.unwrap_or_else(|error| {
            cargo.warn(format_args!("the kernel cache is off: {error}"));
            None
        })
    });
    shared.unwrap_or_else(|| Store::at(project.paths.output.join(LOCAL_CACHE)))
}
