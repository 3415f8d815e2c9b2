//! PyTorch, in a process of its own that does one sample at a time.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::Result;

pub struct Torch(RefCell<(Child, BufReader<ChildStdout>)>);

impl Torch {
    pub fn start() -> Result<Self> {
        let mut command = Command::new("python3");
        command
            .args(["-uc", include_str!("torch.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or("python3 has no output")?);
        let this = Self((child, answers).into());
        this.time("request", 1, 1)?;
        Ok(this)
    }

    /// The microseconds of each of `batch` operations.
    pub fn time(&self, work: &str, bytes: usize, batch: u32) -> Result<f64> {
        let ((child, answers), mut answer) = (&mut *self.0.borrow_mut(), String::new());
        writeln!(child.stdin.as_ref().ok_or("python3 has no input")?, "{work} {bytes} {batch}")?;
        answers.read_line(&mut answer)?;
        Ok(answer.trim().parse().map_err(|_| "python3 gave no time")?)
    }
}

impl Drop for Torch {
    fn drop(&mut self) {
        // That closes its input, at the end of which it exits.
        let _ = self.0.get_mut().0.wait();
    }
}
