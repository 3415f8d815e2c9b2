//! The search on Linux. A case's directory stands in for `/usr` and `/run`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::process::Command;

use cuew::*;
use fake_driver::*;

use crate::{assert_says, rejected};

#[test]
fn an_empty_machine_gets_a_short_message() {
    Case::new().run(|_| {
        let error = cuew_init().unwrap_err();
        assert_eq!(rejected(&error), []);
        assert_eq!(error.to_string().lines().count(), 5, "{error}");
        assert_says(error, &["libcuda.so.1: not found", "/usr/lib/wsl/lib", "--gpus all"]);
    });
}

#[test]
fn the_search_goes_on_past_broken_files() {
    Case::new().library_path(&["bare", "empty", "elf32", "sparc", "good"]).run(|root| {
        let broken = [
            (NO_EXPORTS.install(root.join("bare")), "not a CUDA driver"),
            (Fake(b"").install(root.join("empty")), "would not load: file too short"),
            (
                CUDA_13_5.patched(4, 1).install(root.join("elf32")),
                "would not load: wrong ELF class",
            ),
            (
                CUDA_13_5.patched(18, 2).install(root.join("sparc")),
                "would not load: it is for another",
            ),
        ];
        let error = cuew_init().unwrap_err();
        assert_eq!(rejected(&error).len(), broken.len(), "{error}");
        for (path, cause) in broken {
            assert_says(&error, &[&format!("{}: {cause}", path.display())]);
        }
        let good = CUDA_13_5.install(root.join("good"));
        assert_eq!(cuew_init().unwrap().path(), good);
    });
}

#[test]
fn a_driver_that_is_cut_short_is_named_and_passed_over() {
    Case::new().library_path(&["cut", "good"]).run(|root| {
        let cut = CUDA_13_5.cut_short().install(root.join("cut"));
        let reason = Rejection::WouldNotLoad("the file is cut short".into());
        assert_eq!(rejected(&cuew_init().unwrap_err()), [(cut, reason)]);
        let good = CUDA_13_5.install(root.join("good"));
        assert_eq!(cuew_init().unwrap().path(), good);
    });
}

macro_rules! stub_and_driver {
    ($($name:ident: $stub:literal, $driver:literal;)*) => {$(
        #[test]
        fn $name() {
            Case::new().library_path(&["a", "b"]).run(|root| {
                let stub = STUB.install_as(root.join($stub));
                let error = cuew_init().unwrap_err();
                assert_eq!(rejected(&error), [(stub, Rejection::Stub)]);
                assert_says(error, &["link-time stub"]);
                let driver = CUDA_13_5.install_as(root.join($driver));
                assert_eq!(cuew_init().unwrap().path(), driver);
            });
        }
    )*};
}

stub_and_driver! {
    stub_first: "a/libcuda.so.1", "b/libcuda.so.1";
    stub_second: "b/libcuda.so.1", "a/libcuda.so.1";
    unversioned_stub_first: "a/libcuda.so", "b/libcuda.so.1";
    unversioned_stub_second: "b/libcuda.so", "a/libcuda.so.1";
    stub_before_unversioned_driver: "a/libcuda.so.1", "b/libcuda.so";
    stub_after_unversioned_driver: "b/libcuda.so.1", "a/libcuda.so";
    both_unversioned_stub_first: "a/libcuda.so", "b/libcuda.so";
    both_unversioned_stub_second: "b/libcuda.so", "a/libcuda.so";
}

macro_rules! found_in {
    ($($name:ident: $dir:literal;)*) => {$(
        #[test]
        fn $name() {
            Case::new().library_path(&["listed"]).run(|root| {
                let dir = $dir.replace("ARCH", std::env::consts::ARCH);
                let driver = CUDA_13_5.install(root.join(dir));
                assert_eq!(cuew_init().unwrap().path(), driver);
            });
        }
    )*};
}

found_in! {
    library_path: "listed";
    system_directory: "usr/lib64";
    wsl: "usr/lib/wsl/lib";
    nixos: "run/opengl-driver/lib";
    container: "usr/local/nvidia/lib64";
    jetson: "usr/lib/ARCH-linux-gnu/tegra";
    newer_jetson: "usr/lib/ARCH-linux-gnu/nvidia";
    debian_without_its_links: "usr/lib/ARCH-linux-gnu/nvidia/current";
}

#[test]
fn the_search_goes_on_past_an_old_driver() {
    Case::new().library_path(&["old", "new"]).run(|root| {
        CUDA_3_2.install(root.join("old"));
        let new = CUDA_13_5.install(root.join("new"));
        assert_eq!(cuew_init().unwrap().path(), new);
    });
}

#[test]
fn an_empty_variable_is_as_good_as_unset() {
    Case::new().variable("CUEW_DRIVER_PATH", "").library_path(&["ünï code"]).run(|root| {
        let driver = CUDA_13_5.install(root.join("ünï code"));
        assert_eq!(cuew_init().unwrap().path(), driver);
    });
}

#[test]
fn the_working_directory_and_the_toolkit_are_not_searched() {
    Case::new().run(|root| {
        for dir in [".", "usr/local/cuda/compat", "usr/local/cuda/lib64/stubs"] {
            CUDA_13_5.install(root.join(dir));
        }
        assert_eq!(rejected(&cuew_init().unwrap_err()), []);
    });
}

#[test]
fn the_path_is_the_file_behind_the_link() {
    Case::new().library_path(&["lib"]).run(|root| {
        let file = CUDA_13_5.install_as(root.join("lib/libcuda.so.580.1"));
        symlink(&file, root.join("lib/libcuda.so.1")).unwrap();
        assert_eq!(cuew_init().unwrap().path(), file);
    });
}

#[test]
fn a_fifo_does_not_hang_the_loader() {
    Case::new().library_path(&["lib"]).run(|root| {
        assert!(Command::new("mkfifo").arg("fifo").status().unwrap().success());
        let reason = || {
            // SAFETY: a FIFO is never loaded.
            let error = unsafe { Loader::new().path("fifo").load() }.unwrap_err();
            error.candidates()[0].reason().clone()
        };
        assert_eq!(reason(), Rejection::Absent);
        let loaded = CUDA_13_5.install(root.join("lib"));
        cuew_init().unwrap();
        assert_eq!(reason(), Rejection::Conflict { loaded });
    });
}

#[test]
#[ignore = "needs root, to make a set-uid program"]
fn a_set_uid_process_ignores_the_variable() {
    const NOBODY: u32 = 65534;
    if std::env::var_os("REPORT").is_some() {
        return println!("loaded {:?}", cuew_init().map(Driver::version));
    }
    let dir = std::path::Path::new("/var/tmp").join(format!("cuew-{}", std::process::id()));
    let (driver, program) = (CUDA_14_0.install(&dir), dir.join("program"));
    fs::copy(std::env::current_exe().unwrap(), &program).unwrap();
    let takes_the_fake = || {
        let mut command = Command::new(&program);
        command.args(["a_set_uid_process", "--ignored", "--nocapture"]);
        let output = command.env("REPORT", "1").env("CUEW_DRIVER_PATH", &driver).output().unwrap();
        let output = String::from_utf8(output.stdout).unwrap();
        assert_says(&output, &["loaded "]);
        output.contains("loaded Ok(14.0)")
    };
    let as_itself = takes_the_fake();
    chown(&program, Some(NOBODY), None).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o4755)).unwrap();
    let as_another = takes_the_fake();
    fs::remove_dir_all(&dir).unwrap();
    assert_eq!((as_itself, as_another), (true, false));
}
