//! What `scripts/test-matrix` installed, and a fresh process that finds it as a user's would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use fake_driver::Case;
use tempfile::TempDir;

/// One folder of `CUEW_TEST_LIBRARIES`.
pub fn folder(name: &str) -> PathBuf {
    let root = env::var_os("CUEW_TEST_LIBRARIES").expect("run scripts/test-matrix");
    Path::new(&root).join(name).canonicalize().unwrap()
}

/// Runs `body` in a fresh process with `variable` set to `path`, and returns the lines that it
/// printed. No variable of the caller's chooses a library there.
pub fn run_with(variable: &'static str, path: &Path, body: impl FnOnce()) -> Vec<String> {
    let printed = Case::new().variable(variable, path).run(|_| {
        let chooses = |name: &str| name.starts_with("CUEW_") && name.ends_with("_PATH");
        assert_eq!(env::vars().find(|(name, _)| chooses(name)), None);
        println!("{MARK}");
        body();
        println!("{MARK}");
    });
    let lines: Vec<_> =
        printed.split(MARK).nth(1).unwrap().trim().lines().map(Into::into).collect();
    lines.iter().for_each(|line| println!("{line}"));
    lines
}

/// Runs `body` in a fresh process in which one of the virtualenvs is active.
pub fn in_virtualenv(name: &str, body: impl FnOnce()) -> Vec<String> {
    run_with("VIRTUAL_ENV", &folder(name), body)
}

/// The directory that NVIDIA's wheels share in a virtualenv.
pub fn wheels_of(name: &str) -> PathBuf {
    let python = fs::read_dir(folder(name).join("lib")).unwrap().next().unwrap().unwrap().path();
    python.join("site-packages/nvidia")
}

/// Links those files of `from` into `to` whose names have one of `parts`. They are hard links, so each
/// library finds its neighbours in its new place.
pub fn link_files(from: &Path, to: &Path, parts: &[&str]) {
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if parts.iter().any(|part| file.file_name().to_string_lossy().contains(part)) {
            fs::hard_link(file.path(), to.join(file.file_name())).unwrap();
        }
    }
}

/// An empty directory into which the libraries can be linked.
pub fn scratch() -> TempDir {
    TempDir::new_in(folder("")).unwrap()
}

/// Compiles a shared library from C files, each with the directories that it includes from.
pub fn compile(library: &Path, sources: &[(&str, &[PathBuf])]) {
    let mut link = Command::new("cc");
    for (number, (text, includes)) in sources.iter().enumerate() {
        let [source, object] =
            ["c", "o"].map(|it| library.with_file_name(format!("{number}.{it}")));
        fs::write(&source, text).unwrap();
        let mut command = Command::new("cc");
        command
            .args(["-Wall", "-Wextra", "-Werror", "-fPIC", "-c"])
            .arg(&source)
            .arg("-o")
            .arg(&object);
        includes.iter().for_each(|dir| _ = command.arg("-isystem").arg(dir));
        assert!(command.status().unwrap().success(), "{command:?}");
        link.arg(object);
    }
    assert!(link.args(["-shared", "-o"]).arg(library).status().unwrap().success(), "{link:?}");
}

/// The headers of CUDA 13.0's compiler, which all others include.
pub fn compiler_headers() -> PathBuf {
    let venv = env::var("CUEW_TEST_VENV").expect("run scripts/test-matrix");
    wheels_of(&venv).join("cu13/include")
}

/// Parts what a case prints from what the harness does.
const MARK: &str = "-- the case --";

/// A virtualenv, and the version of its cuBLAS.
pub struct Wheel {
    pub folder: &'static str,
    pub version: [u32; 3],
}

pub const WHEEL_11: Wheel = Wheel { folder: "cuda-11", version: [11, 11, 3] };
pub const WHEEL_12: Wheel = Wheel { folder: "cuda-12", version: [12, 9, 2] };
pub const WHEEL_13: Wheel = Wheel { folder: "cuda-13", version: [13, 11, 0] };

impl Wheel {
    /// Runs `body` in a fresh process in which the virtualenv is active.
    pub fn activate(&self, body: impl FnOnce()) -> Vec<String> {
        in_virtualenv(self.folder, body)
    }
}
