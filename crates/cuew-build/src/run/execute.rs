//! Takes the steps of one job.

use std::path::{MAIN_SEPARATOR, Path};
use std::{env, fs, io};

use cuew_image::ptx::Outline;

use super::reading::read_signatures;
use super::{depfile, device_runtime, unresolved, whole};
use crate::cache::Report;
use crate::command::Command;
use crate::error::{Error, Result, refuse};
use crate::plan::{DEPFILE, Job, PTX_VERSION, Step};
use crate::project::paths;
use crate::signatures;

/// Runs a job whose result is not wanted.
pub(crate) fn succeeds(job: &Job) -> bool {
    fs::create_dir_all(&job.dir).is_ok() && execute(job).is_ok()
}

pub(super) fn execute(job: &Job) -> Result<Report> {
    let (mut log, mut last) = (String::new(), &Command::default());
    for step in &job.steps {
        let outcome = match step {
            Step::Run(command, name) => {
                log += &command.run()?;
                last = command;
                whole::check(&job.dir.join(name))
            }
            Step::Rename { from, to } => {
                let renamed = fs::rename(job.dir.join(from), job.dir.join(to));
                renamed
                    .map_err(|error| format!("it left no {from}: {error}"))
                    .and(whole::check(&job.dir.join(to)))
            }
            Step::NotePtxVersion(ptx) => {
                note_ptx_version(&job.dir, ptx).map_err(|error| error.to_string())
            }
            Step::NoteUnresolved { ptxas, files } => {
                unresolved::note(&job.dir, ptxas, files).map_err(|error| error.to_string())
            }
            Step::CopyDeviceRuntime { archive, linked, to } => {
                let copied =
                    device_runtime::copy(archive, &job.dir.join(linked), &job.dir.join(to));
                Ok(copied.map_err(Error::io("copy", archive))?)
            }
            Step::ShortenPaths(ptx) => {
                shorten_paths(&job.dir.join(ptx)).map_err(|error| error.to_string())
            }
            Step::Outline { from, to } => {
                // An nvcc that leaves no such file has all its targets described.
                let c = fs::read(job.dir.join(from)).unwrap_or_default();
                Ok(paths::write(
                    &job.dir.join(to),
                    signatures::outline(&String::from_utf8_lossy(&c)),
                )?)
            }
            Step::ReadSignatures { ptx, stem } => read_signatures(job, last, stem, ptx),
            Step::Link { target, name } => {
                let link = job.dir.join(name);
                Ok(make_link(target, &link).map_err(Error::io("make", &link))?)
            }
        };
        outcome
            .map_err(|why| last.failed(format_args!("the command succeeded, but {why}"), &log))?;
    }
    // MSVC prints the name of what it compiles.
    let name = Path::new(&job.subject).file_name().unwrap_or_default();
    let log = log.lines().filter(|line| !line.trim().is_empty() && name != *line);
    let mut report =
        Report { log: log.collect::<Vec<_>>().join("\n"), headers: Vec::new(), absent: Vec::new() };
    add_headers(job, &mut report).map(|()| report)
}

pub(super) fn add_headers(job: &Job, report: &mut Report) -> Result<()> {
    let Some(dialect) = job.depfile else { return Ok(()) };
    let path = job.dir.join(DEPFILE);
    let bytes = fs::read(&path).map_err(Error::io("read the list of headers", &path))?;
    let Some(listed) = depfile::parse(&String::from_utf8_lossy(&bytes), dialect) else {
        refuse!(Compile, "{} is not a whole list of headers; is the disk full?", path.display());
    };
    for entry in listed {
        match depfile::on_disk(entry, dialect) {
            Ok(file) => report.headers.push(file),
            Err(name) => report.absent.push(name),
        }
    }
    Ok(())
}

fn note_ptx_version(dir: &Path, ptx: &str) -> io::Result<()> {
    let version = Outline::new(&fs::read(dir.join(ptx))?).version();
    let version = version.ok_or_else(|| io::Error::other("the PTX has no .version"))?;
    fs::write(dir.join(PTX_VERSION), version.to_string())
}

/// The compilers run in the package's root. On Windows they double its backslashes.
fn shorten_paths(ptx: &Path) -> io::Result<()> {
    let root = format!("\"{}{MAIN_SEPARATOR}", env::current_dir()?.display()).replace('\\', r"\\");
    fs::write(ptx, String::from_utf8_lossy(&fs::read(ptx)?).replace(&root, "\""))
}

/// Only toolkits for Linux need any.
fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(not(unix))]
    fs::hard_link(target, link)
}
