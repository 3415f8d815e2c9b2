//! Builds the package in `user/` with cargo, with this crate patched in and pip's nvcc, and runs it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use cudaforge::GpuArch;
use cuew_image::{Role, carried, linked};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The package, beside a git repository with the header that it fetches.
fn lay_out(dir: &Path) {
    let _ = fs::remove_dir_all(dir);
    run(Command::new("cp").arg("-R").arg(Path::new(HERE).join("tests/user")).arg(dir));
    let manifest = format!(
        "package = {{ name = 'user', edition = '2024' }}\n\
         bin = [{{ name = 'user', path = 'program.rs' }}]\n\
         build-dependencies.cudaforge = '0.1.2'\n\
         patch.crates-io.cudaforge.path = {HERE:?}\n\
         [workspace]\n"
    );
    fs::write(dir.join("Cargo.toml"), manifest).unwrap();
    fs::copy(Path::new(HERE).join("Cargo.lock"), dir.join("Cargo.lock")).unwrap();
    fs::create_dir_all(dir.join("headers/include")).unwrap();
    fs::write(dir.join("headers/include/number.h"), "#define NUMBER 42\n").unwrap();
    for arguments in ["init", "add .", "commit -m first", "tag v1"] {
        let who = ["-c", "user.name=test", "-c", "user.email=test@example.org"];
        run(Command::new("git")
            .current_dir(dir.join("headers"))
            .args(who)
            .args(arguments.split(' ')));
    }
}

/// What the program printed, the targets in each constant, and the targets of the library.
fn build_and_run(compute_cap: &str) -> [String; 4] {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (dir, program) = (&scratch.join("a user"), scratch.join("target/debug/user"));
    let venv = PathBuf::from(env::var_os("CUEW_TEST_VENV").expect("CUEW_TEST_VENV"));
    lay_out(dir);
    run(Command::new(env!("CARGO"))
        .args(["build", "--offline", "--target-dir", "../target"])
        .current_dir(dir)
        .env("VIRTUAL_ENV", &venv)
        .env("CUDA_COMPUTE_CAP", compute_cap)
        .env("CUDAFORGE_HOME", dir.join("home"))
        .env("HEADERS", dir.join("headers")));
    let printed = run(Command::new(&program).current_dir(dir));

    let needed = run(Command::new("readelf").arg("--dynamic").arg(&program));
    assert!(needed.contains("libc.so") && !needed.contains("libcud"), "{needed}");
    // Any other reader takes a constant for plain PTX.
    let ptxas = venv.join("lib/python*/site-packages/nvidia/cu13/bin/ptxas");
    let ptxas = glob::glob(ptxas.to_str().unwrap()).unwrap().next().unwrap().unwrap();
    run(Command::new(ptxas).current_dir(dir).args(["-arch=sm_90a", "fill.ptx"]));

    let targets_of = |file| {
        let text = fs::read(dir.join(file)).unwrap();
        let images = carried(&text).unwrap().into_iter().filter(|it| it.role != Role::Lines);
        Vec::from_iter(images.map(|it| it.code.target.to_string())).join(" ")
    };
    run(Command::new("objcopy")
        .args(["-Obinary", "-j.nv_fatbin"])
        .arg(&program)
        .arg(dir.join("code")));
    let mut targets = linked(&fs::read(dir.join("code")).unwrap()).concat();
    targets.sort();
    let targets = Vec::from_iter(targets.iter().map(|it| it.target.to_string())).join(" ");
    [printed, targets_of("fill.ptx"), targets_of("hopper.ptx"), targets]
}

#[test]
#[ignore = "needs nvcc 13.0 in CUEW_TEST_VENV"]
fn by_default_every_generation_gets_machine_code_and_the_program_needs_no_driver() {
    let [printed, fill, hopper, library] = build_and_run("");
    assert_eq!(printed, "sm_120f 42");
    assert_eq!(fill, "sm_75 sm_80 sm_89 sm_90a sm_100f sm_110f sm_120f compute_120 compute_75");
    assert_eq!(hopper, "sm_90a compute_90a");
    assert_eq!(library, "sm_75 compute_75 sm_80 sm_89 sm_90a sm_100f sm_110f compute_120 sm_120f");
}

#[test]
#[ignore = "needs nvcc 13.0 in CUEW_TEST_VENV"]
fn cuda_compute_cap_narrows_the_targets_and_gets_the_suffix_of_cudaforge() {
    let [printed, fill, _, library] = build_and_run(" 9.0 ");
    assert_eq!(
        [&printed, &fill, &library],
        ["sm_90a 42", "sm_90a compute_90a", "sm_90a compute_90a"]
    );
}

#[test]
fn a_bare_number_gets_its_suffix_and_what_is_no_capability_is_refused() {
    for (text, arch) in
        [("86", "sm_86"), ("9.0", "sm_90a"), ("SM_100f", "sm_100f"), ("121", "sm_121f")]
    {
        assert_eq!(GpuArch::parse(text).unwrap().to_string(), arch);
    }
    for text in ["", "gfx90a", "fast"] {
        assert!(GpuArch::parse(text).unwrap_err().to_string().contains("no compute capability"));
    }
}
