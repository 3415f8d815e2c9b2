//! A process that runs one task's rounds when it is asked to.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{ensure, Context, Result};
use candle_core::Device;

use crate::tasks;

/// How the process opens its device.
pub const PLAIN: &str = "plain";
pub const UNTRACKED: &str = "untracked";

pub struct Rival {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Rival {
    /// It returns when the task is prepared.
    pub fn start(mut program: Command, mode: &str, task: &str, weights: &Path) -> Result<Self> {
        program
            .args(["serve", mode, task])
            .arg(weights)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = program.spawn().with_context(|| format!("starting {program:?}"))?;
        let answers = BufReader::new(child.stdout.take().context("no pipe")?);
        let mut this = Self { child, answers };
        this.answer().map(|_| this)
    }

    pub fn round(&mut self) -> Result<Vec<f64>> {
        writeln!(self.child.stdin.as_mut().context("no pipe")?)?;
        self.answer()
    }

    fn answer(&mut self) -> Result<Vec<f64>> {
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "a rival has ended");
        Ok(line.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
    }
}

impl Drop for Rival {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        let _ = self.child.wait();
    }
}

/// The other end: a line of numbers for each line that comes.
pub fn serve(mode: &str, task: &str, weights: &Path) -> Result<()> {
    let device = Device::new_cuda(0)?;
    if mode == UNTRACKED {
        // SAFETY: there is one stream.
        unsafe { device.as_cuda_device()?.disable_event_tracking() };
    }
    let mut task = tasks::prepare(task, &device, weights)?;
    device.synchronize()?;
    println!();
    for _ in io::stdin().lines() {
        println!("{}", Vec::from_iter(task()?.iter().map(f64::to_string)).join(" "));
    }
    Ok(())
}
