//! The unit of work and of caching: a few commands that turn one source into files for one target.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::depfile::{self, Dialect};
use crate::error::refuse;
use crate::{Error, Result};

/// Where in its directory a job's compiler lists what it read.
pub(crate) const DEPFILE: &str = "dependencies";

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
}

pub(crate) enum Step {
    /// A command, and the file in the job's directory that it must write.
    Run(Box<Command>, String),
    Tidy(Tidy),
}

/// Work on the files in the job's directory.
type Tidy = Box<dyn FnOnce(&Path) -> io::Result<()> + Send>;

/// What a job tells, beside its files.
pub(crate) struct Report {
    /// The compilers' warnings.
    pub log: String,
    pub headers: Vec<String>,
}

impl Job {
    /// The path of a file in its directory.
    pub fn file(&self, name: &str) -> String {
        self.dir.join(name).to_string_lossy().into_owned()
    }

    /// Adds a command that writes `name` in the job's directory.
    pub fn run(&mut self, command: Command, name: &str) {
        self.steps.push(Step::Run(Box::new(command), name.to_owned()));
    }

    /// Adds a command that is given `-o` and the path of `name`.
    pub fn run_to(&mut self, mut command: Command, name: &str) {
        command.args(["-o", &self.file(name)]);
        self.run(command, name);
    }

    pub fn tidy(&mut self, work: impl FnOnce(&Path) -> io::Result<()> + Send + 'static) {
        self.steps.push(Step::Tidy(Box::new(work)));
    }

    /// Declares a result, and gives its path.
    pub fn keep(&mut self, name: &str) -> PathBuf {
        self.outputs.push(name.to_owned());
        self.dir.join(name)
    }

    pub fn execute(&mut self) -> Result<Report> {
        let mut log = String::new();
        let mut last_command = String::new();
        for step in std::mem::take(&mut self.steps) {
            match step {
                Step::Run(mut command, name) => {
                    log += &run(&mut command)?;
                    last_command = spelled(&command);
                    if !self.dir.join(name).metadata().is_ok_and(|file| file.len() > 0) {
                        let how = "the command succeeded, but its output is empty";
                        return Err(Error::command_failed(last_command, how, &log));
                    }
                }
                Step::Tidy(work) => work(&self.dir).map_err(|error| {
                    let how = format!("the compiler's output is of no use: {error}");
                    Error::command_failed(last_command.clone(), how, &log)
                })?,
            }
        }
        // MSVC prints the name of what it compiles.
        let name = Path::new(&self.subject).file_name().unwrap_or_default();
        let log = log.lines().filter(|line| !line.trim().is_empty() && name != *line);
        Ok(Report { log: log.collect::<Vec<_>>().join("\n"), headers: self.headers()? })
    }

    fn headers(&self) -> Result<Vec<String>> {
        let Some(dialect) = self.depfile else { return Ok(Vec::new()) };
        let path = self.dir.join(DEPFILE);
        let bytes = fs::read(&path).map_err(Error::io("read the list of headers", &path))?;
        match depfile::parse(&String::from_utf8_lossy(&bytes), dialect) {
            Some(listed) => {
                Ok(listed.into_iter().filter_map(|it| depfile::on_disk(it, dialect)).collect())
            }
            None => refuse!(Compile, "{} is not a list of headers", path.display()),
        }
    }
}

/// Runs a command to its end, and returns all that it printed.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().to_owned();
    let program = program.display();
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        Error::command_failed(spelled(command), format_args!("cannot run {program}: {error}"), "")
    })?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        let how = format!("{program} failed ({})", output.status);
        return Err(Error::command_failed(spelled(command), how, &log));
    }
    Ok(log)
}

pub(crate) fn words(command: &Command) -> impl Iterator<Item = String> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy().into_owned())
}

fn spelled(command: &Command) -> String {
    let words: Vec<_> = words(command).collect();
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(String::as_str)).unwrap_or_default()
}
