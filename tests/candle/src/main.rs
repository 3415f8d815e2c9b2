//! Compares unchanged candle on the adapters with the same on cudarc. The two are builds of this program.

// From the bottom up.
mod llama;

mod tasks;

mod rival;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{bail, ensure, Result};
use rival::{Rival, PLAIN, UNTRACKED};

/// Each task, what it times, its rounds and its target.
const TIMED: [(&str, &str, usize, f64); 4] = [
    ("add", "an addition of strided tensors", 41, 0.6),
    ("token", "a token, with no graph", 21, 0.7),
    ("graph", "a token, with a graph", 21, 1.0),
    ("load", "loading 1 GiB as tensors of 8 MiB", 9, 0.3),
];

/// The first rounds fill caches and pools.
const WARM_UP: usize = 3;

/// The program on the adapters, that on cudarc, and a directory for files.
struct Contest<'a> {
    ours: &'a str,
    theirs: &'a str,
    scratch: &'a Path,
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["serve", mode, task, weights] => rival::serve(mode, task, weights.as_ref()),
        ["logits", ours, theirs, scratch] => {
            Contest { ours, theirs, scratch: scratch.as_ref() }.logits()
        }
        ["speed", ours, theirs, scratch] => {
            Contest { ours, theirs, scratch: scratch.as_ref() }.speed()
        }
        _ => bail!("usage: candle-checks logits|speed ON_CUEW ON_CUDARC SCRATCH_DIRECTORY"),
    }
}

impl Contest<'_> {
    fn start(&self, program: Command, mode: &str, task: &str) -> Result<Rival> {
        Rival::start(program, mode, task, &self.scratch.join("weights"))
    }

    fn logits(&self) -> Result<()> {
        for (task, rounding) in [("logits-f32", 1e-5), ("logits-bf16", 1e-2)] {
            let run = |program| self.start(Command::new(program), PLAIN, task)?.round();
            let (ours, theirs) = (run(self.ours)?, run(self.theirs)?);
            ensure!(
                ours.len() == theirs.len() && ours.iter().chain(&theirs).all(|it| it.is_finite())
            );
            let largest = theirs.iter().map(|it| it.abs()).fold(0.0, f64::max);
            let apart = ours.iter().zip(&theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            println!("{task}: {} values up to {largest:.3}, at most {apart:e} apart", ours.len());
            ensure!(largest > 0.0 && apart <= rounding * largest, "the logits differ");
        }
        Ok(())
    }

    fn speed(&self) -> Result<()> {
        tasks::write_weights(&self.scratch.join("weights"))?;
        println!("| work | over cudarc | target | over cudarc untracked | ms: cuew | cudarc | untracked |");
        let rivals = [(self.ours, PLAIN), (self.theirs, PLAIN), (self.theirs, UNTRACKED)];
        for (task, title, rounds, target) in TIMED {
            let [a, b, c] =
                rivals.map(|(program, mode)| self.start(Command::new(program), mode, task));
            let (mut running, mut times) = ([a?, b?, c?], [const { Vec::new() }; 3]);
            for round in 0..WARM_UP + rounds {
                for turn in (round..round + 3).map(|it| it % 3) {
                    times[turn]
                        .extend(running[turn].round()?.into_iter().filter(|_| round >= WARM_UP));
                }
            }
            report(title, target, &times);
        }

        let mut times = [const { Vec::new() }; 3];
        for (index, (program, mode)) in rivals.into_iter().cycle().take(3 * 3).enumerate() {
            let (mut program, cache) =
                (Command::new(program), self.scratch.join(format!("jit-{index}")));
            fs::create_dir(&cache)?;
            program.env("CUDA_CACHE_PATH", cache);
            times[index % 3].extend(self.start(program, mode, "first")?.round()?);
        }
        report("the first operation, with an empty JIT cache", 0.01, &times);
        Ok(())
    }
}

/// A ratio is the median of the rounds' ratios.
fn report(title: &str, target: f64, [ours, theirs, untracked]: &[Vec<f64>; 3]) {
    let over = |other: &[f64]| spread(ours.iter().zip(other).map(|(a, b)| a / b));
    let [a, b, c] = [ours, theirs, untracked].map(|times| spread(times.iter().map(|it| it * 1e3)));
    println!("| {title} | {} | {target} | {} | {a} | {b} | {c} |", over(theirs), over(untracked));
}

/// The median, the least and the most.
fn spread(values: impl Iterator<Item = f64>) -> String {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    format!("{:.4} ({:.4} to {:.4})", values[values.len() / 2], values[0], values[values.len() - 1])
}
