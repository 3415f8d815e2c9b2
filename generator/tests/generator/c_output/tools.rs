//! The search for NVRTC and nvcc on Linux.

use std::os::unix::fs::symlink;

use fake_driver::*;

use super::machine::{Machine, PROBE};
use crate::support::files::Scratch;

fn with_nvcc(paths: &[&str]) -> Machine {
    paths.iter().fold(Machine::new(), |machine, path| machine.with_program(path, &PROBE))
}

#[test]
fn a_missing_nvrtc_fails_init_and_leaves_the_driver_usable() {
    let machine = Machine::new().with("usr/lib/libcuda.so.1", CUDA_13_5);
    assert_eq!(
        machine.probe("init-both nvrtc start init"),
        "-1 no usable NVRTC\n  libnvrtc.so.13: not found\n\
         install it (pip install nvidia-cuda-nvrtc, or nvidia-cuda-nvrtc-cu12 for a CUDA 12 driver \
         or a GPU before Turing, in an active virtualenv), or set CUEW_NVRTC_PATH\n\
         0 none\n13050 0\n0"
    );
}

#[test]
fn nvrtc_is_found_in_each_layout_without_a_driver() {
    for &(variable, value, dir) in situations::CUDA_ON_LINUX.iter().chain(&[
        ("LD_LIBRARY_PATH", "~/a:~/b", "b"),
        ("CUEW_NVRTC_PATH", "~/kit", "kit/lib64"),
        ("CUEW_NVRTC_PATH", "~/dir", "dir"),
        ("CUEW_NVRTC_PATH", "~/dir/libnvrtc.so.13", "dir"),
        ("CUEW_NVRTC_PATH", "~/v", "v/lib/python3.12/site-packages/nvidia/cu13/lib"),
    ]) {
        let dir = situations::for_this_processor(dir);
        let machine = Machine::new()
            .with(&format!("{dir}/libnvrtc.so.13"), NVRTC_13_0)
            .with(&format!("{dir}/libnvrtc.alt.so.13"), NVRTC_12_9)
            .set(variable, value);
        let expected = format!("0\n130 ~/{dir}/libnvrtc.so.13\nnone");
        assert_eq!(machine.probe("init-nvrtc nvrtc driver"), expected, "{variable}");
    }
}

#[test]
fn the_nvrtc_that_suits_the_driver_then_the_chosen_then_the_newest_is_taken() {
    let machine = || {
        Machine::new()
            .with("opt/cuda-a/lib/libnvrtc.so.12", NVRTC_12_9)
            .with("opt/cuda-a/lib/libnvrtc-builtins.so.12.9", NO_EXPORTS)
            .with("opt/cuda-b/lib/libnvrtc.so.12", NVRTC_12_9)
            .with("opt/cuda-b/lib/libnvrtc-builtins.so.12.10", NO_EXPORTS)
            .with("opt/cuda-c/lib/libnvrtc.so.13", NVRTC_13_0)
    };
    const INACTIVE: &str = "target/nvidia/cuda_nvrtc/lib/libnvrtc.so.12.99";
    let on_12_8 = || machine().with("usr/lib/libcuda.so.1", CUDA_12_8);
    for (machine, expected) in [
        (machine(), "cuda-c"),
        (machine().with("opt/cuda-c/lib/libnvrtc.so.13", NO_EXPORTS), "cuda-b"),
        (machine().set("CUDA_PATH", "~/opt/cuda-a"), "cuda-a"),
        (on_12_8(), "cuda-b"),
        (on_12_8().with(INACTIVE, NVRTC_12_9).set("PYTHONPATH", "~/target"), "cuda-b"),
        (on_12_8().set("CUDA_PATH", "~/opt/cuda-c"), "cuda-b"),
    ] {
        let found = machine.probe("init-nvrtc nvrtc");
        assert!(found.contains(expected), "not {expected}: {found}");
    }
}

#[test]
fn nvrtc_is_the_newest_that_the_driver_and_every_gpu_support() {
    for situations::Choice { driver, variables, major } in situations::CHOICES {
        let machine = Machine::new()
            .with("usr/lib/libcuda.so.1", *driver)
            .with("usr/lib/libnvidia-ml.so.1", NVML_13_580)
            .with("opt/cuda-12/lib/libnvrtc.so.12", NVRTC_12_9)
            .with("opt/cuda-13/lib/libnvrtc.so.13", NVRTC_13_0);
        let machine = variables.iter().fold(machine, |it, (name, value)| it.set(name, value));
        let found = machine.probe("init-nvrtc nvrtc");
        assert!(found.ends_with(&format!("libnvrtc.so.{major}")), "{variables:?}: {found}");
    }
}

#[test]
fn the_hpc_sdks_nvcc_leads_to_the_nvrtc_of_its_toolkit() {
    let machine =
        with_nvcc(&["sdk/compilers/bin/nvcc"]).with("sdk/cuda/lib64/libnvrtc.so.13", NVRTC_13_0);
    let found = machine.set("PATH", "~/sdk/compilers/bin").probe("init-nvrtc nvrtc");
    assert_eq!(found, "0\n130 ~/sdk/cuda/lib64/libnvrtc.so.13");
}

#[test]
fn nvcc_is_found_in_order_of_precedence() {
    let wheel = "v/lib/python3.12/site-packages/nvidia/cu13/bin/nvcc";
    let mut machine = with_nvcc(&[
        "usr/local/cuda-9.2/bin/nvcc",
        "usr/local/cuda-12.10/bin/nvcc",
        "usr/local/cuda-12.9/bin/nvcc",
        "on path/nvcc",
        "on path/wrapper",
        "conda/bin/nvcc",
        wheel,
        "home; $(x)/bin/nvcc",
        "old/bin/nvcc",
    ]);
    for (variable, value, expected) in [
        ("CUDA_HOME", "", "usr/local/cuda-12.10/bin/nvcc"),
        ("PATH", "old/bin:~/on path", "on path/nvcc"),
        ("CONDA_PREFIX", "~/conda", "conda/bin/nvcc"),
        ("VIRTUAL_ENV", "~/v", wheel),
        ("CUDAToolkit_ROOT", "~/conda", "conda/bin/nvcc"),
        ("CUDACXX", "wrapper", "conda/bin/nvcc"),
        ("CUDACXX", "nvcc", "on path/nvcc"),
        ("CUDA_HOME", "\"~/home; $(x)\"\r", "home; $(x)/bin/nvcc"),
        ("CUDA_BIN_PATH", "~/old/bin", "old/bin/nvcc"),
        ("NVCC", "wrapper", "on path/wrapper"),
    ] {
        machine = machine.set(variable, value);
        assert_eq!(machine.probe("nvcc"), format!("129 ~/{expected}"), "{variable}");
    }
}

#[test]
fn what_is_no_program_is_skipped_and_a_link_is_followed() {
    let machine = with_nvcc(&["kit/bin/nvcc", "dir/nvcc/nvcc"]).with("plain/nvcc", Fake(b""));
    symlink(machine.dir.path("kit/bin/nvcc"), machine.dir.path("nvcc")).unwrap();
    assert_eq!(machine.set("PATH", "~/dir:~/plain:~").probe("nvcc"), "129 ~/kit/bin/nvcc");
}

#[test]
fn links_are_followed_no_further_than_a_toolkit_that_is_made_of_them() {
    let machine = with_nvcc(&["package/bin/nvcc"]).with("tree/bin/nvcc.profile", Fake(b""));
    symlink(machine.dir.path("package/bin/nvcc"), machine.dir.path("tree/bin/nvcc")).unwrap();
    symlink("tree/bin/nvcc", machine.dir.path("nvcc")).unwrap();
    assert_eq!(machine.set("PATH", "~").probe("nvcc"), "129 ~/tree/bin/nvcc");
}

#[test]
fn nvcc_is_found_by_debians_root_and_in_a_virtualenv_that_is_only_on_path() {
    let debian = with_nvcc(&["usr/bin/nvcc", "usr/lib/nvidia-cuda-toolkit/bin/nvcc"]);
    assert_eq!(debian.set("CUDA_PATH", "~/usr/lib/cuda/").probe("nvcc"), "129 ~/usr/bin/nvcc");
    let wheel = "v/lib/python3.12/site-packages/nvidia/cu13/bin/nvcc";
    assert_eq!(with_nvcc(&[wheel]).set("PATH", "~/v/bin").probe("nvcc"), format!("129 ~/{wheel}"));
}

#[test]
fn no_nvcc_is_taken_in_place_of_the_one_named() {
    assert_eq!(Machine::new().probe("nvcc"), "0 none");
    let machine = with_nvcc(&["usr/local/cuda/bin/nvcc"]).set("CUDA_HOME", "~/stale");
    assert_eq!(machine.probe("nvcc"), "0 none");
}

fn probe_script(script: &str) -> String {
    let scratch = Scratch::new();
    let machine = Machine::new().with_program("nvcc", &scratch.write("script", script));
    machine.set("NVCC", "~/nvcc").probe("nvcc")
}

#[test]
fn an_nvcc_that_tells_no_version_has_none() {
    for script in
        ["", "#!/bin/sh\necho release x >&2; exit 1", "#!/bin/sh\nwhile :; do echo y; done"]
    {
        assert_eq!(probe_script(script), "0 ~/nvcc", "{script}");
    }
}

#[test]
#[ignore = "waits for the time limit: run scripts/test-matrix"]
fn an_nvcc_that_hangs_is_given_up() {
    assert_eq!(probe_script("#!/bin/sh\n/bin/sleep 100\necho release 12.9"), "0 ~/nvcc");
}
