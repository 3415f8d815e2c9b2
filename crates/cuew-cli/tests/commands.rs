//! The `cuew` command on made-up machines.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use fake_driver::{CUDA_11_4, MACHINE, NVRTC_13_0, STUB};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A directory with a fake driver of two GPUs, and an environment that holds nothing else.
struct Machine {
    dir: TempDir,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Machine {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let driver = MACHINE.install(dir.path().join("driver"));
        Self { dir, variables: vec![("CUEW_DRIVER_PATH", driver)] }
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().canonicalize().unwrap().join(relative)
    }

    fn with(mut self, name: &'static str, value: impl Into<PathBuf>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    fn with_path(self, name: &'static str, relative: &str) -> Self {
        let path = self.path(relative);
        self.with(name, path)
    }

    /// A program that prints `answer`. The script is written by another process, since a file
    /// cannot be run while a sibling test's child holds it open for writing.
    fn with_tool(self, relative: &str, answer: &str) -> Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let write = r#"printf '#!/bin/sh\necho %s\n' "$2" >"$1" && chmod +x "$1""#;
        let status = Command::new("sh").args(["-c", write, "sh"]).arg(path).arg(answer).status();
        assert!(status.unwrap().success());
        self
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cuew"));
        command.args(args).env_clear().envs(self.variables.clone());
        command
    }

    /// Standard output on success, else standard error.
    fn run(&self, args: &[&str]) -> Result<String, String> {
        let output = self.command(args).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert!(out.is_empty() || err.is_empty(), "{out}{err}");
        if output.status.success() { Ok(out) } else { Err(out + &err) }
    }

    fn doctor(&self) -> Value {
        let output = self.command(&["doctor", "--json"]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(if report["usable"] == true { 0 } else { 1 }));
        report
    }

    /// Checks whether a GPU is usable, and that a problem of this kind has these words.
    #[track_caller]
    fn assert_problem(&self, usable: bool, kind: &str, what: &str, cure: &str) {
        let report = self.doctor();
        let says = |text: &Value, part| text.as_str().unwrap().contains(part);
        let mut problems = report["problems"].as_array().unwrap().iter();
        let found =
            problems.any(|p| p["kind"] == kind && says(&p["what"], what) && says(&p["cure"], cure));
        assert!(found && report["usable"] == usable, "{report:#}");
    }
}

#[test]
fn doctor_lists_the_gpus_and_runs_a_kernel() {
    let machine = Machine::new();
    let report = machine.doctor();
    assert_eq!(
        report["driver"],
        json!({"path": machine.path("driver/libcuda.so.1"), "version": "12.4"})
    );
    let gpu = json!({"name": "Fake GPU 0", "capability": "6.1", "memory_bytes": 8_u64 << 30, "ran_kernel": true});
    assert_eq!((&report["gpus"][0], &report["gpus"][1]["ran_kernel"]), (&gpu, &Value::Null));

    let text = machine.run(&["doctor"]).unwrap();
    assert!(text.contains("\n         1: Fake GPU 1, capability 8.6, 8192 MiB\n"), "{text}");
    assert!(text.ends_with("A test kernel ran on GPU 0.\n") && !text.contains('\x1b'));
    assert!(machine.with("CLICOLOR_FORCE", "1").run(&["doctor"]).unwrap().contains('\x1b'));
}

#[test]
fn doctor_explains_a_missing_driver() {
    let machine = Machine::new().with_path("CUEW_DRIVER_PATH", "gone");
    machine.assert_problem(false, "no-driver", "no usable", "correct CUEW_DRIVER_PATH");
    assert!(machine.run(&["doctor"]).unwrap_err().contains("/gone: not found"));
}

#[test]
fn doctor_notices_a_stub_in_the_way() {
    let machine = Machine::new().with("CUEW_DRIVER_PATH", "");
    STUB.install(machine.path("stubs"));
    let dirs = format!("{}:{}", machine.path("stubs").display(), machine.path("driver").display());
    machine.with("LD_LIBRARY_PATH", dirs).assert_problem(true, "stub", "/stubs/", "library path");
}

#[test]
fn doctor_explains_why_the_driver_does_not_start() {
    let failing = |result| Machine::new().with("FAKE_INIT_RESULT", result);
    failing("100").assert_problem(false, "no-device", "no GPU", "--gpus all");
    let hidden = failing("100").with("CUDA_VISIBLE_DEVICES", "");
    hidden.assert_problem(false, "hidden-devices", "CUDA_VISIBLE_DEVICES is \"\"", "unset");
    failing("100").with("CUDA_VISIBLE_DEVICES", "0,1").assert_problem(false, "no-device", "", "");
    failing("803").assert_problem(false, "mismatch", "driver/libcuda.so.1", "compat");
    failing("804").assert_problem(false, "mismatch", "driver/libcuda.so.1", "compat");
    failing("1000").assert_problem(false, "driver-failed", "1000", "nvidia-smi");
}

#[test]
fn doctor_tries_the_next_gpu_when_the_kernel_fails() {
    let machine = Machine::new().with("FAKE_LAUNCH_RESULT", "221");
    machine.assert_problem(false, "kernel-failed", "on GPU 1", "ptxjitcompiler");
}

#[test]
fn doctor_compares_the_compilers_with_the_driver() {
    let with_nvcc =
        |answer| Machine::new().with_tool("kit/bin/nvcc", answer).with_path("CUDA_HOME", "kit");
    with_nvcc("release 12.9").assert_problem(true, "toolkit-newer", "PTX", "cubins");
    with_nvcc("release 13.0").assert_problem(
        true,
        "toolkit-newer",
        "nothing",
        "CUDA 12.4 or older",
    );
    with_nvcc("nonsense").assert_problem(true, "broken-tool", "kit/bin/nvcc", "reinstall");
    assert!(!with_nvcc("release 12.4").doctor()["problems"].to_string().contains("nvcc"));

    let machine = Machine::new().with_path("CUEW_NVRTC_PATH", "libnvrtc.so.13");
    machine.assert_problem(true, "no-nvrtc", "not found", "CUEW_NVRTC_PATH");
    NVRTC_13_0.install_as(machine.path("libnvrtc.so.13"));
    machine.assert_problem(true, "toolkit-newer", "NVRTC 13.0", "update the driver");
    machine.assert_problem(true, "nvrtc-builtins", "builtins", "reinstall");
}

#[test]
fn doctor_names_a_variable_that_leads_nowhere() {
    for name in ["NVCC", "CUDA_HOME", "ROCM_PATH"] {
        Machine::new().with(name, "/gone").assert_problem(true, "bad-variable", "/gone", name);
    }
}

#[test]
fn doctor_notices_mixed_wheels() {
    let site = "venv/lib/python3.12/site-packages";
    let machine = (Machine::new().with_path("VIRTUAL_ENV", "venv"))
        .with_tool(&format!("{site}/nvidia/cu13/bin/nvcc"), "release 13.0");
    let add = |wheel| fs::create_dir(machine.path(&format!("{site}/{wheel}.dist-info"))).unwrap();
    add("nvidia_cuda_nvcc-13.0.88");
    add("nvidia_cuda_runtime-13.0.96");
    add("nvidia_cuda_nvrtc_cu12-12.4.127");
    assert!(!machine.doctor()["problems"].to_string().contains("mixed-wheels"));
    add("nvidia_nvvm-13.5.79");
    machine.assert_problem(true, "mixed-wheels", "nvidia-nvvm 13.5", "==13.0.*");
}

#[test]
fn doctor_lists_rocms_tools() {
    let machine =
        Machine::new().with_tool("amd/bin/hipconfig", "6.4.4-1").with_path("ROCM_PATH", "amd");
    let path = machine.path("amd/bin/hipconfig");
    let tool = json!({"role": "hipconfig", "path": path, "version": "6.4", "in_rocm_folder": true});
    assert!(machine.doctor()["rocm"].as_array().unwrap().contains(&tool));
    machine.assert_problem(true, "incomplete-rocm", "no assembler", "ROCM_PATH");
    machine.with_tool("amd/bin/hipcc", "; exit 127").assert_problem(true, "broken-tool", "127", "");
}

#[test]
fn symbols_tells_what_is_here() {
    let machine = Machine::new();
    let driver = CUDA_11_4.install(machine.path("old"));
    let machine = machine.with("CUEW_DRIVER_PATH", driver);
    let expected = "\
NAME            EXPORT          SINCE  HERE
cuMemAdvise     cuMemAdvise_v2  12.2   through cuMemAdvise
cuMemAdvise_v1  cuMemAdvise     8.0    yes
cuMemAdvise_v2  cuMemAdvise_v2  12.2   no
";
    assert_eq!(machine.run(&["symbols", "MEM*advise"]).unwrap(), expected);
    assert!(machine.run(&["symbols", "nothing"]).unwrap_err().contains("\"nothing\""));
    let without = machine.with("CUEW_DRIVER_PATH", "/gone").run(&["symbols", "cuInit"]).unwrap();
    assert!(without.ends_with("2.0    no driver\n"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut command = Machine::new().command(&["symbols"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn error_takes_a_number_or_any_spelling_of_a_name() {
    let machine = Machine::new();
    let explain =
        |query: &str| machine.run(&[&["error"], &*Vec::from_iter(query.split(' '))].concat());
    let expected = explain("2").unwrap();
    assert!(expected.starts_with("out of memory (CUDA_ERROR_OUT_OF_MEMORY, 2)\nfree some"));
    for query in ["0x2", "2\r", "CUDA_ERROR_OUT_OF_MEMORY", "out-of-memory", "Out of memory"] {
        assert_eq!(explain(query).unwrap(), expected, "{query}");
    }
    assert!(explain("nvrtc_error_compilation").unwrap().contains("NVRTC_ERROR_COMPILATION, 6"));
    assert!(explain("1000").unwrap_err().contains("no result 1000"));
    assert!(explain("-2").unwrap_err().contains("no result -2"));
    assert!(explain("illegal").unwrap_err().contains("\n  CUDA_ERROR_ILLEGAL_ADDRESS\n"));
}

#[test]
fn which_prints_the_file_that_would_be_used() {
    let mut machine = Machine::new().with_path("CUDA_HOME", "kit").with_path("PATH", "bin");
    let files =
        ["kit/bin/nvcc", "kit/bin/ptxas", "kit/include/cuda.h", "bin/clang-offload-bundler-15"];
    for file in files {
        machine = machine.with_tool(file, "");
    }
    symlink(machine.path("kit/bin/nvcc"), machine.path("bin/nvcc")).unwrap();
    let asked = ["NVCC.exe", "ptxas", "cuda.h", "clang-offload-bundler", "driver"];
    for (tool, file) in asked.iter().zip(files.iter().chain(&["driver/libcuda.so.1"])) {
        assert_eq!(
            machine.run(&["which", tool]),
            Ok(format!("{}\n", machine.path(file).display()))
        );
    }
    assert!(machine.run(&["which", "cuobjdump"]).unwrap_err().contains("CUDA_HOME leads to no"));
    assert!(machine.run(&["which", "gcc"]).unwrap_err().contains("nvcc, ptxas"));
}

#[test]
fn arch_asks_the_driver_then_nvidia_smi_then_rocm() {
    let machine = (Machine::new().with_path("ROCM_PATH", "amd").with_path("PATH", "bin"))
        .with_tool("bin/nvidia-smi", "9.0")
        .with_tool("amd/bin/rocm_agent_enumerator", "gfx000 gfx90a");
    assert_eq!(machine.run(&["arch"]).unwrap(), "sm_61\nsm_86\n");
    let machine = machine.with("FAKE_INIT_RESULT", "100");
    assert_eq!(machine.run(&["arch"]).unwrap(), "sm_90\n");
    let machine = machine.with("PATH", "");
    assert_eq!(machine.run(&["arch"]).unwrap(), "gfx90a\n");
    let error =
        machine.with_tool("amd/bin/rocm_agent_enumerator", "gfx000").run(&["arch"]).unwrap_err();
    assert!(
        ["NO_DEVICE", "no nvidia-smi", "ROCm: lists none"].iter().all(|part| error.contains(part))
    );
}

#[test]
fn cache_shows_and_empties_the_cache() {
    let dir = tempfile::tempdir().unwrap();
    let entry = dir.path().join("kernels-v1").join("ab".repeat(32));
    fs::create_dir(entry.parent().unwrap()).unwrap();
    fs::write(&entry, vec![0; 1 << 19]).unwrap();
    let machine = Machine::new().with("CUEW_CACHE_DIR", dir.path().to_str().unwrap());
    let machine = machine.with("CUEW_CACHE_SIZE", "2 MiB");
    let info = machine.run(&["cache", "info"]).unwrap();
    assert!(info.ends_with("entries    1\nsize       0.5 MiB of 2.0 MiB\n"), "{info}");
    assert!(machine.run(&["cache", "clear"]).unwrap().contains("(0.5 MiB) from"));
    assert!(!entry.exists());
    let machine = machine.with("CUEW_CACHE_SIZE", "big");
    assert!(machine.run(&["cache", "info"]).unwrap_err().contains("CUEW_CACHE_SIZE is \"big\""));
}
