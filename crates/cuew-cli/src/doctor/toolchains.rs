//! Examines the CUDA toolkits, NVRTC and ROCm.

use std::thread;

use cuew::{Rejection, Version, cuew_init_nvrtc};
use cuew_toolchain::cuda::Toolkits;
use cuew_toolchain::rocm::{Rocm, Role};
use cuew_toolchain::{Environment, Error, Source};

use super::report::{Library, Report, RocmTool, Toolkit};
use super::{text, wheels};

pub fn examine_cuda(report: &mut Report, environment: &Environment, driver: Option<Version>) {
    let toolkits = Toolkits::find(environment);
    let compiler = toolkits.compiler();
    let not_skipped =
        compiler.as_ref().err().filter(|e| !toolkits.errors().any(|known| known == *e));
    toolkits.errors().chain(not_skipped).for_each(|error| note(report, error));

    for toolkit in toolkits.iter() {
        report.cuda.push(Toolkit {
            root: text(toolkit.root()),
            found_by: toolkit.source().to_string(),
            version: toolkit.version().map(|version| version.to_string()),
            nvcc: toolkit.nvcc().map(|nvcc| text(nvcc.path())),
            ptxas: toolkit.tool("ptxas").map(|ptxas| text(ptxas.path())),
            include_dirs: toolkit.include_dirs().iter().map(|dir| text(dir)).collect(),
            nvrtc: toolkit.nvrtc().map(|nvrtc| text(nvrtc.path())),
        });
        if toolkit.source() == Source::Wheels {
            wheels::examine(report, toolkit.root());
        }
    }
    if let Ok((_, nvcc)) = compiler {
        match nvcc.version() {
            Ok(version) => compare(report, "nvcc", version, driver),
            Err(error) => note(report, &error),
        }
    }
}

pub fn examine_nvrtc(report: &mut Report, driver: Option<Version>) {
    match cuew_init_nvrtc() {
        Ok(nvrtc) => {
            let (path, version) = (text(nvrtc.path()), nvrtc.version());
            if nvrtc.builtins_path().is_none() {
                let what = format!("{path} has no builtins library beside it");
                report.problem("nvrtc-builtins", what, "reinstall NVRTC, or copy both libraries");
            }
            compare(report, "NVRTC", version, driver);
            report.nvrtc = Some(Library { path, version: version.to_string() });
        }
        // To have no NVRTC is no fault, but to have or to name a broken one is.
        Err(error) => {
            let was_chosen =
                std::env::var_os("CUEW_NVRTC_PATH").is_some_and(|path| !path.is_empty());
            let mut candidates = error.candidates().iter();
            if let Some(broken) =
                candidates.find(|c| was_chosen || *c.reason() != Rejection::Absent)
            {
                report.problem("no-nvrtc", broken, error.cure());
            }
        }
    }
}

/// Returns a report of its own, as it runs beside the rest.
pub fn examine_rocm(environment: &Environment) -> Report {
    let mut report = Report::default();
    let rocm = Rocm::new(environment);
    let found: Vec<_> = Role::ALL.iter().map(|&role| (role, rocm.find(role))).collect();
    found
        .iter()
        .filter_map(|(_, found)| found.as_ref().err())
        .take(1)
        .for_each(|e| note(&mut report, e));

    // The system's clang alone does not make a ROCm installation.
    let tools: Vec<_> =
        found.iter().filter_map(|(role, tool)| Some((*role, tool.as_ref().ok()?))).collect();
    if !tools.iter().any(|(role, tool)| *role == Role::HipConfig || tool.rocm_folder().is_some()) {
        return report;
    }
    thread::scope(|scope| {
        let versions: Vec<_> =
            tools.iter().map(|(_, tool)| scope.spawn(|| tool.version())).collect();
        for ((role, tool), version) in tools.iter().zip(versions) {
            let version = version.join().ok();
            if let Some(Err(error @ Error::TimedOut { .. })) = &version {
                note(&mut report, error);
            }
            report.rocm.push(RocmTool {
                role: role.to_string(),
                path: text(tool.tool().path()),
                version: version.and_then(Result::ok).map(|version| version.to_string()),
                in_rocm_folder: tool.rocm_folder().is_some(),
            });
        }
    });
    report
}

/// A tool that is simply not installed is no problem.
fn note(report: &mut Report, error: &Error) {
    match error {
        Error::NotFound { .. } => {}
        Error::NotThere { what, path, source, .. } => {
            let what = format!("{source} leads to no {what} at {}", text(path));
            report.problem("bad-variable", what, format!("correct {source}, or unset it"));
        }
        _ => report.problem("broken-tool", error, "reinstall it, or name another"),
    }
}

fn compare(report: &mut Report, tool: &str, version: Version, driver: Option<Version>) {
    let Some(driver) = driver.filter(|driver| *driver < version) else { return };
    let (effect, way_round) = if driver.major() < version.major() {
        ("nothing that it builds will load", format!("use CUDA {driver} or older"))
    } else {
        ("its PTX will be refused", "build cubins for your GPU".to_owned())
    };
    let what = format!("{tool} {version} is newer than the driver ({driver}): {effect}");
    report.problem("toolkit-newer", what, format!("update the driver, or {way_round}"));
}
