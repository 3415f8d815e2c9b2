//! The cost of loading the driver, over a bare `dlopen`. Each sample is a fresh process.

use std::env;
use std::process::Command;
use std::time::Instant;

use crate::report::{Figure, Quantity, Report};
use crate::sampling::{interleave, median, median_ratio};
use crate::{Result, process};

/// The hidden command with which this program takes one sample of itself.
pub const SAMPLE_COMMAND: &str = "sample-load";

const TARGET: f64 = 1.10;
const ROUNDS: usize = 301;
const WAYS: [&str; 3] = ["dlopen", "cuew", "cudarc"];

pub fn measure(report: &mut Report) -> Result<()> {
    let this_program = env::current_exe()?;
    let [dlopen, cuew, cudarc] = interleave(ROUNDS, |way| {
        let mut command = Command::new(&this_program);
        // The others cannot follow the variable, and all must do the same search.
        command.args([SAMPLE_COMMAND, WAYS[way]]).env_remove("CUEW_DRIVER_PATH");
        Ok(process::run(&mut command)?.output.trim().parse::<f64>()?)
    })?;
    report.add(Figure {
        name: "`cuew_init`, over a bare `dlopen`".to_owned(),
        cuew: Quantity::Ratio(median_ratio(&cuew, &dlopen)),
        at_most: Some(TARGET),
        cudarc: Some(median_ratio(&cudarc, &dlopen)),
        detail: format!("`dlopen` {:.0} µs; cuew {:.0} µs", median(dlopen), median(cuew)),
    });
    Ok(())
}

/// Loads the driver in one of the [`WAYS`], and prints how many microseconds that took.
pub fn print_sample(way: &str) -> Result<()> {
    let start = Instant::now();
    let is_loaded = match way {
        // SAFETY: it runs the machine's own driver.
        "dlopen" => !unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY) }.is_null(),
        "cuew" => cuew::cuew_init().is_ok(),
        "cudarc" => {
            // SAFETY: as above. It panics if there is none.
            unsafe { cudarc::driver::sys::culib() };
            true
        }
        _ => return Err(format!("`{way}` is not one of {WAYS:?}").into()),
    };
    let elapsed = start.elapsed();
    if !is_loaded {
        return Err(format!("{way} found no driver: add its directory to LD_LIBRARY_PATH").into());
    }
    println!("{}", elapsed.as_secs_f64() * 1e6);
    Ok(())
}
