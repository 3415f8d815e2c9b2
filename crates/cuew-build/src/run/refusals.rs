//! Keeps in the cache that the compiler refuses a source for a target.
//!
//! A build that skips such targets succeeds, and would otherwise wait for the same refusals on every run.

use std::fs;

use super::execute::add_headers;
use crate::cache::Report;
use crate::error::Error;
use crate::plan::Job;

/// It has the compiler's text.
const NOTE: &str = "refusal";

/// The job that stands for the refusal of `job`: the same commands, with another result and so another key.
pub(super) fn twin(job: &Job) -> Job {
    Job { outputs: vec![NOTE.to_owned()], ..job.clone() }
}

/// Writes the twin's result. There is none if the failure may not repeat, or if the headers are not known.
pub(super) fn write(twin: &Job, error: &Error) -> Option<Report> {
    fs::write(twin.dir.join(NOTE), error.log().filter(|_| error.is_refusal())?).ok()?;
    let log = error.command()?.to_owned();
    let mut report = Report { log, headers: Vec::new(), absent: Vec::new() };
    add_headers(twin, &mut report).ok().map(|()| report)
}

/// The error of a twin that was restored, with the log of its report.
pub(super) fn read(twin: &Job, command: String) -> Error {
    let text = fs::read_to_string(twin.dir.join(NOTE)).unwrap_or_default();
    Error::command_failed(command, "the compiler refused it in an earlier build", &text)
}
