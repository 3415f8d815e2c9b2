//! Lays fakes out as installers do, on Linux and on Windows.

use std::path::{Path, PathBuf};

use fake_driver::*;

/// A cuBLAS, its cuBLASLt and their major version.
pub type Pair = (Fake, Fake, u32);

pub const V11_10: Pair = (CUBLAS_11_10, CUBLASLT_11_11, 11);
pub const V11_11: Pair = (CUBLAS_11_11, CUBLASLT_11_11, 11);
pub const V12_4: Pair = (CUBLAS_12_4, CUBLASLT_12_4, 12);
pub const V12_9: Pair = (CUBLAS_12_9, CUBLASLT_12_9, 12);
pub const V13_1: Pair = (CUBLAS_13_1, CUBLASLT_13_1, 13);
pub const V14_0: Pair = (CUBLAS_14_0, CUBLASLT_13_1, 14);

pub const NVML: &str = if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" };

pub fn file_name(stem: &str, major: u32) -> String {
    if cfg!(windows) { format!("{stem}64_{major}.dll") } else { format!("lib{stem}.so.{major}") }
}

/// The directory of libraries under the root of a toolkit or a wheel.
pub fn library_dir(root: &Path) -> PathBuf {
    root.join(if cfg!(windows) { "bin" } else { "lib" })
}

/// The same for a wheel in the virtualenv `venv`.
pub fn wheel_dir(root: &Path, wheel: &str) -> PathBuf {
    let python: &[_] = if cfg!(windows) { &["Lib"] } else { &["lib", "python3.12"] };
    let parts = ["venv"].iter().chain(python).chain(&["site-packages", "nvidia"]).copied();
    library_dir(&root.join(PathBuf::from_iter(parts)).join(wheel))
}

/// Puts both into `dir`, and returns the path of cuBLAS.
pub fn install((cublas, cublaslt, major): Pair, dir: &Path) -> PathBuf {
    cublaslt.install_as(dir.join(file_name("cublasLt", major)));
    cublas.install_as(dir.join(file_name("cublas", major)))
}

/// A virtualenv is active, and the driver is whatever is put into `driver`.
pub fn with_virtualenv() -> Case {
    Case::new().path_variable("VIRTUAL_ENV", "venv").driver_path("driver")
}

/// Runs `body` with this pair in the active virtualenv.
pub fn with_wheel(pair: Pair, body: impl FnOnce()) {
    with_virtualenv().run(|root| {
        install(pair, &wheel_dir(root, "cublas"));
        body();
    });
}

/// Runs `body` with this NVML.
pub fn with_nvml(fake: Fake, body: impl FnOnce()) {
    Case::new().path_variable("CUEW_NVML_PATH", "nvml").run(|root| {
        fake.install_as(root.join("nvml").join(NVML));
        body();
    });
}

/// Runs `body` with `fake` as the file that `variable` names.
pub fn with_file(variable: &'static str, fake: Fake, body: impl FnOnce()) {
    Case::new().path_variable(variable, "chosen.dll").run(|root| {
        fake.install_as(root.join("chosen.dll"));
        body();
    });
}
