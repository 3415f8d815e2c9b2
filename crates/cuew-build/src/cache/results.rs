//! Finding a job's result in the cache without running a compiler.
//!
//! Which headers a job reads is known only after it has run. So the key of its tools, commands and
//! source leads to the lists of headers that it has been seen to read, and that key with the present
//! state of one of those lists leads to a result.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::{Hash, Hasher};

use super::Cache;
use super::digests::{Digests, Key};
use crate::job::{self, Job, Report, Step};
use crate::paths::Paths;

/// How many lists of headers are remembered for one source.
const MAX_LISTS: usize = 8;

/// All that a job's result depends on, apart from the job.
#[derive(Default)]
pub(crate) struct Toolchain {
    /// Versions, and the values of variables.
    pub facts: Vec<String>,
    /// Programs and their data, which count by content.
    pub files: Vec<PathBuf>,
}

pub(crate) struct Results<'a> {
    cache: &'a Cache,
    paths: &'a Paths,
    digests: Digests<'a>,
    toolchain: Key,
    started: SystemTime,
}

/// The files that a result was made from, as portable paths on lines.
pub(crate) struct Ingredients(String);

impl<'a> Results<'a> {
    pub fn new(cache: &'a Cache, paths: &'a Paths, includes: &[String], tools: &Toolchain) -> Self {
        let (started, mut toolchain) = (SystemTime::now(), Key::default());
        for fact in &tools.facts {
            toolchain.add(fact);
        }
        for file in &tools.files {
            toolchain.add(digest_of_tool(cache, file).unwrap_or_default());
        }
        Self { cache, paths, digests: Digests::new(paths, includes), toolchain, started }
    }

    /// `None` if an input cannot be read, which is for the compiler to explain.
    pub fn key(&self, job: &Job) -> Option<Hash> {
        let mut key = self.toolchain.clone();
        for step in &job.steps {
            let Step::Run(command, _) = step else { continue };
            for word in job::words(command) {
                // A path in a macro's value ends up in the code.
                key.add(if word.contains("-D") { word } else { self.paths.portable(&word) });
            }
        }
        for name in &job.outputs {
            key.add(name);
        }
        for input in job.inputs.iter().map(|input| self.paths.portable(input)) {
            key.add(&input).add(self.digests.of_file(&input)?.as_bytes());
        }
        Some(key.finish())
    }

    /// Puts the job's files in place, and gives the compilers' warnings.
    pub fn restore(&self, key: &Hash, job: &Job) -> Option<(String, Ingredients)> {
        self.lists(key).into_iter().find_map(|list| {
            let parts = self.cache.get(&self.result_key(key, &list)?)?;
            let (log, files) = parts.split_first()?;
            for (name, bytes) in job.outputs.iter().zip(files) {
                fs::write(job.dir.join(name), bytes).ok()?;
            }
            Some((String::from_utf8_lossy(log).into_owned(), Ingredients(list)))
        })
    }

    pub fn ingredients(&self, job: &Job, report: &Report) -> Ingredients {
        let mut seen = HashSet::new();
        let files = job.inputs.iter().chain(&report.headers).filter(|file| seen.insert(*file));
        // Some compilers make every path absolute.
        let portable = files.map(|file| {
            self.paths.portable(&self.paths.argument(Path::new(file)).unwrap_or(file.clone()))
        });
        Ingredients(portable.collect::<Vec<_>>().join("\n"))
    }

    pub fn store(&self, key: &Hash, job: &Job, log: &str, from: &Ingredients) -> io::Result<()> {
        let Ingredients(list) = from;
        // The order matters: a file that is unchanged now was so when it was hashed.
        let result_key = self.result_key(key, list);
        let Some(result_key) = result_key.filter(|_| !self.files(from).any(self.was_edited()))
        else {
            return Ok(());
        };
        let files = job.outputs.iter().map(|name| fs::read(job.dir.join(name)));
        let parts: io::Result<Vec<_>> = [Ok(log.into())].into_iter().chain(files).collect();
        self.cache.put(&result_key, &parts?)?;

        let mut lists = self.lists(key);
        lists.retain(|other| other != list);
        lists.insert(0, list.clone());
        lists.truncate(MAX_LISTS);
        self.cache.put(key, &lists)
    }

    pub fn files(&self, Ingredients(list): &Ingredients) -> impl Iterator<Item = PathBuf> {
        list.lines().map(|file| self.paths.local(file))
    }

    /// The directories in which a new header could change the result.
    pub fn dirs(&self, Ingredients(list): &Ingredients) -> BTreeSet<PathBuf> {
        self.digests.search_dirs(list).into_iter().map(|dir| self.paths.local(dir)).collect()
    }

    /// There is no telling which version of such a file the compiler saw.
    fn was_edited(&self) -> impl Fn(PathBuf) -> bool {
        let during = self.started..=SystemTime::now();
        move |file| {
            file.metadata().and_then(|it| it.modified()).is_ok_and(|at| during.contains(&at))
        }
    }

    fn lists(&self, key: &Hash) -> Vec<String> {
        let parts = self.cache.get(key).into_iter().flatten();
        parts.filter_map(|part| String::from_utf8(part).ok()).collect()
    }

    fn result_key(&self, key: &Hash, list: &str) -> Option<Hash> {
        Some(
            Key::default().add(key.as_bytes()).add(self.digests.of_list(list)?.as_bytes()).finish(),
        )
    }
}

/// A toolkit's programs come to 200 MB, so their digests are remembered until the file is touched.
fn digest_of_tool(cache: &Cache, path: &Path) -> Option<Vec<u8>> {
    let metadata = path.metadata().ok()?;
    let stamp = (path, metadata.len(), metadata.modified().ok(), metadata.created().ok());
    let key = blake3::hash(format!("{stamp:?}").as_bytes());
    cache.get(&key).and_then(|mut parts| parts.pop()).or_else(|| {
        let digest = Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize();
        // Storing a result will report whatever is wrong with the cache.
        let _ = cache.put(&key, &[digest.as_bytes()]);
        Some(digest.as_bytes().to_vec())
    })
}
