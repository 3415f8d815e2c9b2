//! Finding a job's result in the cache without running a compiler.
//!
//! Which headers a job reads is known only after it has run. So the key of its tools, commands and
//! source leads to the lists of headers that it has been seen to read, and that key with the present
//! state of one of those lists leads to a result.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use blake3::{Hash, Hasher};
use cuew_cache::{Inspection, Key, Moment, Store, changed_at};

use super::before::Before;
use super::ingredients::{Ingredients, Note};
use super::notes::Notes;
use super::survey::Survey;
use crate::cargo::Cargo;
use crate::error::{Error, Result};
use crate::interest::Interest;
use crate::plan::{Job, Step};
use crate::project::Paths;
use crate::project::inputs::describing_header;
use crate::tools::Identity;

/// How many lists of headers are remembered for one source.
const MAX_LISTS: usize = 8;

/// Part of every job's key, so that a list in another form is never read.
const FORM_OF_LISTS: &str = "files and notes";

/// What gcc and clang take for the present, in `__DATE__` and `__TIME__`.
const FIXED_TIME: &str = "SOURCE_DATE_EPOCH";

pub(crate) struct Results<'a> {
    cache: &'a Store,
    paths: &'a Paths,
    cargo: &'a Cargo,
    tool_files: &'a [PathBuf],
    tools: Key,
    survey: Survey<'a>,
    notes: Notes<'a>,
    /// Before anything was hashed.
    start: Moment,
    tools_before: Before,
    /// The headers of the compilers, from before the first job that ran.
    system_before: OnceLock<Before>,
}

/// What a job tells, beside its files.
pub(crate) struct Report {
    /// The compilers' warnings.
    pub log: String,
    pub headers: Vec<String>,
    /// What the compiler listed, and is no file: a name from `#line`, or a header that is gone.
    pub absent: Vec<String>,
}

impl<'a> Results<'a> {
    pub fn new(
        cache: &'a Store,
        paths: &'a Paths,
        identity: &'a Identity,
        cargo: &'a Cargo,
    ) -> Result<Self> {
        let start = Moment::next(&paths.work).map_err(Error::io("write in", &paths.work))?;
        let (tool_files, system_before) = (&identity.files, OnceLock::new());
        let tools_before = Before::of(tool_files.iter().cloned());
        let mut tools = Key::new();
        tools.add(FORM_OF_LISTS);
        for fact in &identity.facts {
            tools.add(paths.portable(fact));
        }
        for file in &identity.files {
            tools.add(digest_of_tool(cache, file, inspection(start, paths)).unwrap_or_default());
        }
        let survey = Survey::new(paths, identity);
        Ok(Self {
            cache,
            paths,
            cargo,
            tool_files,
            tools,
            survey,
            notes: Notes::new(paths, &identity.directives),
            start,
            tools_before,
            system_before,
        })
    }

    /// `None` if an input cannot be read, which is for the compiler to explain.
    pub fn key(&self, job: &Job) -> Option<Hash> {
        let mut key = self.tools.clone();
        for step in &job.steps {
            match step {
                Step::Run(command, _) => {
                    command.words().for_each(|word| _ = key.add(self.paths.portable(&word)))
                }
                other => _ = key.add(format!("{other:?}")),
            }
        }
        for name in &job.outputs {
            key.add(name);
        }
        for input in job.inputs.iter().map(|input| self.paths.portable(input)) {
            key.add(&input).add(self.survey.of_file(&input)?.as_bytes());
        }
        Some(key.finish())
    }

    /// Surveys the headers that the job is likely to read, so that [`restore`](Self::restore) need not.
    pub fn look_ahead(&self, job: &Job) {
        let lists = self.key(job).map(|key| self.lists(&key)).unwrap_or_default();
        lists.first().map(|list| self.survey.of_list(list));
    }

    /// Puts the job's files in place, and gives the compilers' warnings.
    pub fn restore(&self, key: &Hash, job: &Job) -> Option<(String, Ingredients)> {
        self.lists(key).into_iter().find_map(|list| {
            let parts = self.cache.get(&self.result_key(key, &list)?)?;
            let (log, files) = parts.split_first()?;
            for (name, bytes) in job.outputs.iter().zip(files) {
                fs::write(job.dir.join(name), bytes).ok()?;
            }
            Some((String::from_utf8_lossy(log).into_owned(), list))
        })
    }

    /// Must be called before a job runs whose result is to be [kept](Self::store).
    pub fn before(&self, job: &Job) -> Before {
        self.system_before();
        Before::of_project(&job.inputs, &self.survey, self.paths)
    }

    fn system_before(&self) -> &Before {
        let dirs = self.survey.system_roots().iter().map(|dir| self.paths.local(dir));
        self.system_before.get_or_init(|| Before::of_far_trees(dirs, &self.paths.work))
    }

    pub fn ingredients(&self, job: &Job, report: &Report) -> Ingredients {
        // A link reads no header, and its inputs are in its key.
        let files = job.inputs.iter().chain(&report.headers).filter(|_| job.depfile.is_some());
        // Some compilers make every path absolute.
        let spell = |file: &String| self.paths.argument(Path::new(file)).unwrap_or(file.clone());
        // The job's key covers this header. Leaving it out gives the job the same list as the source's real
        // compilation, so the headers are surveyed once.
        let describing = describing_header(self.paths);
        let files = files.filter(|file| Path::new(file) != describing);
        let files = Vec::from_iter(files.map(|file| self.paths.portable(&spell(file))));
        let notes = self.notes.on(&files, |file| self.survey.is_own(file));
        let notes = notes.iter().map(|(note, text)| (*note, &**text));
        Ingredients::new(files.iter().map(String::as_str), notes)
    }

    /// Keeps the result, unless there is no telling which version of a file the compiler saw.
    pub fn store(
        &self,
        key: &Hash,
        job: &Job,
        before: &Before,
        report: &Report,
        list: &Ingredients,
    ) -> io::Result<()> {
        // The order matters: a file that is unchanged now was so when it was hashed.
        let result_key = self.result_key(key, list);
        let is_as_before = before.still_holds()
            && self.tools_before.still_holds()
            && self.system_before().agrees_on(list, &self.survey, self.paths);
        if !is_as_before {
            // The change may have left an old date, which cargo would not notice.
            self.cargo.depend_on(Interest::Unwatchable);
            return Ok(());
        }
        let Some(result_key) = result_key.filter(|_| self.is_settled(job, report, list)) else {
            return Ok(());
        };
        let files = job.outputs.iter().map(|name| fs::read(job.dir.join(name)));
        let parts: io::Result<Vec<_>> =
            [Ok(report.log.clone().into())].into_iter().chain(files).collect();
        self.cache.put(&result_key, &parts?)?;

        let known = self.lists(key);
        let lists = [list].into_iter().chain(known.iter().filter(|other| *other != list));
        self.cache.put(key, &Vec::from_iter(lists.take(MAX_LISTS).map(|list| &list.0)))
    }

    fn is_settled(&self, job: &Job, report: &Report, list: &Ingredients) -> bool {
        let (findings, mut inspection) =
            (self.survey.findings(list), inspection(self.start, self.paths));
        let read =
            job.inputs.iter().chain(findings.others.keys()).map(String::as_str).chain(list.files());
        let mut read =
            read.map(|file| self.paths.local(file)).chain(self.tool_files.iter().cloned());
        let absent = [&findings.probed_dirs, &findings.open_dirs, &findings.far, &report.absent];
        let mut absent = absent.into_iter().flatten().map(|it| self.paths.local(it));
        read.all(|file| inspection.is_settled(&file))
            && absent.all(|path| inspection.was_absent(&path))
    }

    /// Has the build depend on all that these results did, or would have if it had been there.
    pub fn depend_on(&self, all: &HashSet<Ingredients>) {
        let (list, cargo) = (&Ingredients::union(all), self.cargo);
        let local = |path: &str| self.paths.local(path);
        let files = list.files().map(local).chain(self.tool_files.iter().cloned());
        files.for_each(|file| cargo.depend_on(Interest::Content(file)));

        let findings = self.survey.findings(list);
        let twins = self.survey.twins(list, &findings);
        for file in findings.others.keys() {
            let interest =
                if twins.contains_key(&**file) { Interest::Content } else { Interest::Presence };
            cargo.depend_on(interest(local(file)));
        }
        findings.far.iter().for_each(|file| cargo.depend_on(Interest::Presence(file.into())));
        for dir in findings.open_dirs.iter().chain(&findings.system_dirs) {
            cargo.depend_on(Interest::Entries(local(dir)));
        }
        for (dirs, names) in findings.sought {
            let dirs = dirs.iter().map(|dir| local(dir)).collect();
            cargo.depend_on(Interest::Names { dirs, names });
        }

        if let Some(teller) = list.noted(Note::Clock).next()
            && cargo.variable(FIXED_TIME).is_none()
        {
            cargo.warn(format_args!(
                "{teller} uses __DATE__, __TIME__ or __TIMESTAMP__, or words that `##` can paste into one, \
                 so every build compiles it again; set {FIXED_TIME} to fix the time"
            ));
            cargo.depend_on(Interest::Unwatchable);
        }
    }

    fn lists(&self, key: &Hash) -> Vec<Ingredients> {
        let parts = self.cache.get(key).into_iter().flatten();
        parts.filter_map(|part| String::from_utf8(part).ok().map(Ingredients)).collect()
    }

    /// `None` if a file is gone, or the result depends on when it is made.
    fn result_key(&self, key: &Hash, list: &Ingredients) -> Option<Hash> {
        let mut result = Key::new();
        result.add(key.as_bytes()).add(self.survey.of_list(list)?.as_bytes());
        for teller in list.noted(Note::Clock) {
            // `__TIMESTAMP__` is the file's own date.
            let date = self.paths.local(teller).metadata().and_then(|it| it.modified()).ok();
            result.add(self.cargo.variable(FIXED_TIME)?).add(format!("{date:?}"));
        }
        Some(result.finish())
    }
}

fn inspection(start: Moment, paths: &Paths) -> Inspection<'_> {
    Inspection::new(start, &paths.root, Some(&paths.work))
}

/// A toolkit's programs come to 200 MB, so their digests are remembered until the file is touched.
fn digest_of_tool(cache: &Store, path: &Path, mut inspection: Inspection) -> Option<Vec<u8>> {
    let (real, metadata) = (path.canonicalize().ok()?, path.metadata().ok()?);
    let stamp = (real, metadata.len(), metadata.modified().ok(), changed_at(&metadata));
    let key = Key::new().add(format!("{stamp:?}")).finish();
    cache.get(&key).and_then(|mut parts| parts.pop()).or_else(|| {
        let digest = Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize();
        if inspection.is_settled(path) {
            // Storing a result will report whatever is wrong with the cache.
            let _ = cache.put(&key, &[digest.as_bytes()]);
        }
        Some(digest.as_bytes().to_vec())
    })
}
