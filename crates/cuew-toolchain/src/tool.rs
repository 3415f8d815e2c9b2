//! A program that was found, and how to ask it something.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::{Error, Version};

/// More than this of a tool's output is not read.
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

/// An executable file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    path: PathBuf,
    time_limit: Duration,
}

impl Tool {
    #[inline]
    pub(crate) fn new(path: PathBuf, time_limit: Duration) -> Self {
        Self { path, time_limit }
    }

    /// The absolute path to run it by.
    #[inline]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs it with `--version` and reads the number.
    #[inline]
    pub fn version(&self) -> Result<Version, Error> {
        let output = self.output(&["--version"])?;
        version_in(&output).ok_or_else(|| self.failed(format!("no version in {:?}", output.trim())))
    }

    /// Runs it with no shell and no input, within the environment's time limit, and returns its
    /// standard output. This is for questions, and not for work that may take long.
    #[inline]
    pub fn output(&self, args: &[&str]) -> Result<String, Error> {
        match self.run(args).map_err(|error| self.failed(format!("cannot run it: {error}")))? {
            Some((status, stdout, _)) if status.success() => Ok(stdout),
            Some((status, stdout, stderr)) => {
                let words = if stderr.trim().is_empty() { stdout } else { stderr };
                Err(self.failed(format!("{status}\n{}", words.trim()).trim_end().to_owned()))
            }
            None => Err(Error::TimedOut { path: self.path.clone(), limit: self.time_limit }),
        }
    }

    #[inline]
    pub(crate) fn failed(&self, why: String) -> Error {
        Error::Failed { path: self.path.clone(), why }
    }

    /// `None` if it ran out of time.
    #[inline]
    fn run(&self, args: &[&str]) -> io::Result<Option<(ExitStatus, String, String)>> {
        let (out, out_end) = io::pipe()?;
        let (err, err_end) = io::pipe()?;
        let (out, err) = (read_in_background(out)?, read_in_background(err)?);
        let mut child = Command::new(&self.path)
            .args(args)
            .stdin(Stdio::null())
            .stdout(out_end)
            .stderr(err_end)
            .spawn()?;
        // A process that the tool started can hold the pipes open, so the limit covers them too.
        let start = Instant::now();
        while start.elapsed() < self.time_limit {
            if out.is_finished()
                && err.is_finished()
                && let Some(status) = child.try_wait()?
            {
                let [out, err] = [out, err].map(|reader| reader.join().unwrap_or_default());
                return Ok(Some((status, out, err)));
            }
            thread::sleep(Duration::from_millis(1));
        }
        child.kill().and_then(|()| child.wait()).map(|_| None)
    }
}

#[inline]
fn read_in_background(pipe: io::PipeReader) -> io::Result<JoinHandle<String>> {
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        // What was read before an error is still the best that we have.
        let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    })
}

/// The number after "release" or "version", or the one that the text starts with.
#[inline]
fn version_in(text: &str) -> Option<Version> {
    let mut previous = "version";
    text.split_whitespace().find_map(|word| {
        let label = std::mem::replace(&mut previous, word).trim_end_matches(':');
        let number = word.split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
        let is_labelled = label.eq_ignore_ascii_case("version") || label == "release";
        number.trim_end_matches('.').parse().ok().filter(|_| is_labelled)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_tools_way_to_state_its_version() {
        for (text, expected) in [
            ("nvcc: driver\r\n2005-2025\r\ntools, release 13.0, V13.0.88\r\n", Some("13.0")),
            ("5.2.21153-0", Some("5.2")),
            (
                "Traceback:\n line 3.5\nHIP version: 6.1.40093-bd86\nclang version 17.0.0",
                Some("6.1"),
            ),
            ("AMD clang version 19.0.0git (roc-6.4.0)", Some("19.0")),
            ("xcrun version 70.", Some("70.0")),
            ("gfx000\ngfx90a", None),
        ] {
            assert_eq!(version_in(text).map(|v| v.to_string()).as_deref(), expected, "{text}");
        }
    }
}
