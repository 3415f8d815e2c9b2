//! Runs a test's body in a process of its own, since a process loads its driver only once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, thread};

/// Tells the fresh process where its directory is.
pub(crate) const ROOT_VARIABLE: &str = "CUEW_TEST_ROOT";

/// What would lead cuew to the machine's own libraries and toolkits, besides `CUEW_*_PATH`.
const STEERING_VARIABLES: [&str; 22] = [
    "LD_LIBRARY_PATH",
    "NVCC",
    "CUDA_BIN_PATH",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDA_TOOLKIT_ROOT_DIR",
    "CUDACXX",
    "CUDAToolkit_ROOT",
    "CUDA_INCLUDE_DIR",
    "PYTHONPATH",
    "PYTHONUSERBASE",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "NVHPC_ROOT",
    "CUDNN_PATH",
    "CUDNN_HOME",
    "NCCL_HOME",
    "NCCL_ROOT",
    "NVTOOLSEXT_PATH",
    "ROCM_PATH",
    "HIP_PATH",
];

const FINISHED: &str = "the case ran to its end";

/// A scratch directory and an environment. Paths given to it are relative to that directory.
#[derive(Debug, Default)]
pub struct Case {
    library_path: Vec<&'static str>,
    paths: Vec<(&'static str, &'static str)>,
    values: Vec<(&'static str, OsString)>,
    removed: Vec<&'static str>,
}

impl Case {
    /// No driver in sight, and none of cuew's variables set.
    pub fn new() -> Self {
        Self::default()
    }

    /// A case for each of `rows`. In the fresh process of one, only that row is given.
    pub fn each<T>(rows: &[T], case: fn() -> Self) -> impl Iterator<Item = (Self, &T)> {
        const ROW: &str = "CUEW_TEST_ROW";
        let numbered = rows.iter().enumerate().map(|(number, row)| (number.to_string(), row));
        let own = numbered.filter(|(number, _)| env::var(ROW).ok().is_none_or(|it| it == *number));
        own.map(move |(number, row)| (case().variable(ROW, number), row))
    }

    /// Makes these directories and lists them in `LD_LIBRARY_PATH`, or `PATH` on Windows.
    pub fn library_path(self, dirs: &[&'static str]) -> Self {
        Self { library_path: dirs.to_vec(), ..self }
    }

    /// Sets `CUEW_DRIVER_PATH`.
    pub fn driver_path(self, path: &'static str) -> Self {
        self.path_variable("CUEW_DRIVER_PATH", path)
    }

    /// Sets a variable to a path in the scratch directory.
    pub fn path_variable(mut self, name: &'static str, path: &'static str) -> Self {
        self.paths.push((name, path));
        self
    }

    /// Sets a variable.
    pub fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.values.push((name, value.into()));
        self
    }

    /// Leaves out one of this process's variables.
    pub fn without(mut self, name: &'static str) -> Self {
        self.removed.push(name);
        self
    }

    /// Starts the current test again in the scratch directory, and there calls `body` with that
    /// directory. Fails if that fails or prints to standard error; returns its standard output.
    pub fn run(self, body: impl FnOnce(&Path)) -> String {
        if let Some(root) = env::var_os(ROOT_VARIABLE) {
            body(Path::new(&root));
            println!("{FINISHED}");
            process::exit(0);
        }

        let test = thread::current().name().expect("a test's thread").to_owned();
        let root = scratch_dir(&test);
        let library_path = self.library_path.iter().map(|dir| root.join(dir));
        library_path.clone().for_each(|dir| fs::create_dir_all(dir).unwrap());

        let mut command = this_program();
        command.args([&test, "--exact", "--nocapture", "--include-ignored"]).current_dir(&root);
        let own = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let own = own.filter(|name| name.starts_with("CUEW_") && name.ends_with("_PATH"));
        for name in own.chain(STEERING_VARIABLES.into_iter().chain(self.removed).map(String::from))
        {
            command.env_remove(name);
        }
        if !self.library_path.is_empty() {
            let name = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };
            command.env(name, env::join_paths(library_path).unwrap());
        }
        // The user's own cache is neither read nor filled.
        command.env("CUEW_CACHE_DIR", "off").env_remove("CUEW_CACHE_SIZE");
        command.env(ROOT_VARIABLE, &root).envs(self.values);
        command.envs(self.paths.iter().map(|(name, path)| (name, root.join(path))));
        let output = command.output().unwrap();
        fs::remove_dir_all(&root).unwrap();

        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let passed = output.status.success() && stdout.contains(FINISHED) && stderr.is_empty();
        assert!(passed, "{}\n{stdout}\n{stderr}", output.status);
        stdout
    }
}

fn scratch_dir(test: &str) -> PathBuf {
    let dir = env::temp_dir().join(format!("cuew-{}-{}", process::id(), test.replace(':', "_")));
    fs::create_dir_all(&dir).unwrap();
    // Drivers report their path with links resolved. Windows would add a `\\?\` here.
    if cfg!(windows) { dir } else { dir.canonicalize().unwrap() }
}

/// A command that starts this executable, through `CUEW_TEST_RUNNER` if it needs an emulator.
pub fn this_program() -> Command {
    let runner = env::var("CUEW_TEST_RUNNER").unwrap_or_default();
    let mut words: Vec<OsString> = runner.split_whitespace().map(OsString::from).collect();
    words.push(env::current_exe().unwrap().into());
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}
