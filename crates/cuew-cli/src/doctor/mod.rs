//! `cuew doctor`: what the machine has, what is wrong with it, and the cure.

mod driver;
mod kernel;
mod render;
mod report;
mod toolchains;
mod wheels;

use std::path::Path;
use std::thread;

use cuew_toolchain::Environment;

pub use report::Report;

pub fn examine(environment: &Environment) -> Report {
    let mut report = Report::default();
    thread::scope(|scope| {
        // ROCm's tools are scripts that take their time.
        let rocm = scope.spawn(|| toolchains::examine_rocm(environment));
        let driver = driver::examine(&mut report);
        toolchains::examine_cuda(&mut report, environment, driver);
        toolchains::examine_nvrtc(&mut report, driver);
        let rocm = rocm.join().unwrap_or_default();
        report.rocm = rocm.rocm;
        report.problems.extend(rocm.problems);
    });
    report
}

fn text(path: &Path) -> String {
    path.display().to_string()
}
