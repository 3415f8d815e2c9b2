//! The search for the driver on Linux.

use std::os::unix::fs::{PermissionsExt, chown};
use std::process::Command;
use std::{env, fs};

use fake_driver::*;

use super::machine::{Machine, PROBE};
use super::pair::{PINNED, input};
use crate::support::command::Outcome;

const CURE: &str =
    "install the NVIDIA driver (in Docker, pass --gpus all), or set CUEW_DRIVER_PATH";

#[test]
fn no_driver_is_an_error_that_says_what_to_do() {
    assert_eq!(
        Machine::new().probe("init pointer driver"),
        format!(
            "-1 no usable CUDA driver\n  libcuda.so.1: not found\n{CURE}\ncuInit is NULL\nnone"
        )
    );
}

#[test]
fn results_are_described_without_a_driver() {
    assert_eq!(
        Machine::new().probe("describe 2 describe 1000 describe -1"),
        "out of memory\nunknown result code\nunknown result code"
    );
}

#[test]
fn the_search_goes_on_past_broken_files() {
    let machine = Machine::new()
        .with("bare/libcuda.so.1", NO_EXPORTS)
        .with("empty/libcuda.so.1", Fake(b""))
        .with("elf32/libcuda.so.1", CUDA_13_5.patched(4, 1))
        .with("sparc/libcuda.so.1", CUDA_13_5.patched(18, 2))
        .with("failing/libcuda.so.1", FAILING)
        .with("old/libcuda.so.1", CUDA_3_2)
        .set("LD_LIBRARY_PATH", "~/bare:~/empty:~/elf32:~/sparc:~/failing:~/old:~/good");
    assert_eq!(
        machine.probe("init"),
        format!(
            "-1 no usable CUDA driver
  ~/bare/libcuda.so.1: not a CUDA driver: it tells no version
  ~/empty/libcuda.so.1: would not load: file too short
  ~/elf32/libcuda.so.1: would not load: wrong ELF class: ELFCLASS32
  ~/sparc/libcuda.so.1: would not load: it is for another architecture
  ~/failing/libcuda.so.1: not a CUDA driver: it tells no version
  ~/old/libcuda.so.1: too old: it supports CUDA 3.2, and 4.0 is required
{CURE}"
        )
    );
    let machine = machine.with("good/libcuda.so.1", CUDA_14_0);
    assert_eq!(machine.probe("init driver start"), "0\n~/good/libcuda.so.1\n14000 0");
}

#[test]
fn a_driver_that_is_cut_short_is_named_and_passed_over() {
    let machine = Machine::new().with("cut/libcuda.so.1", CUDA_13_5.cut_short());
    let machine = machine.set("LD_LIBRARY_PATH", "~/cut:~/good");
    let reason = "~/cut/libcuda.so.1: would not load: the file is cut short";
    assert_eq!(machine.probe("init"), format!("-1 no usable CUDA driver\n  {reason}\n{CURE}"));
    let machine = machine.with("good/libcuda.so.1", CUDA_13_5);
    assert_eq!(machine.probe("init driver"), "0\n~/good/libcuda.so.1");
}

#[test]
fn a_driver_that_is_cut_short_counts_only_where_the_systems_loader_would_come_to_it() {
    let machine = Machine::new().with("sparc/libcuda.so.1", CUDA_13_5.patched(18, 2));
    let machine = machine.with("cut/libcuda.so.1", CUDA_13_5.cut_short());
    let machine = machine.set("LD_LIBRARY_PATH", "~/sparc:~/first:~/cut");
    assert!(machine.probe("init").contains("cut short"));
    let error = machine.with("first/libcuda.so.1", NO_EXPORTS).probe("init");
    assert!(error.lines().nth(1).unwrap().contains("~/first/"), "{error}");
}

#[test]
fn a_segment_of_zeros_beyond_the_end_is_not_taken_for_a_cut() {
    const RELRO: [u8; 4] = 0x6474_e552_u32.to_le_bytes();
    const BEYOND: u64 = 1 << 24;
    let mut bytes = CUDA_13_5.0.to_vec();
    let spare = bytes[64..].chunks_mut(56).find(|entry| entry.starts_with(&RELRO)).unwrap();
    // Loaded and writable; its offset and addresses; its two sizes; its alignment.
    let fields = [1 | 6 << 32, BEYOND, BEYOND, BEYOND, 0, 4096, 1 << 16];
    spare.copy_from_slice(fields.map(u64::to_le_bytes).as_flattened());
    let machine = Machine::new().with("usr/lib/libcuda.so.1", Fake(bytes.leak()));
    assert_eq!(machine.probe("init driver"), "0\n~/usr/lib/libcuda.so.1");
}

#[test]
fn a_long_list_of_causes_still_ends_in_the_cure() {
    let dirs: Vec<_> = (0..100).map(|number| format!("~/{number}")).collect();
    let machine = (0..100).fold(Machine::new(), |machine, number| {
        machine.with(&format!("{number}/libcuda.so.1"), Fake(b""))
    });
    assert!(machine.set("LD_LIBRARY_PATH", dirs.join(":")).probe("init").ends_with(CURE));
}

#[test]
fn the_stub_is_passed_over_in_any_order_under_either_name() {
    for [stub_dir, driver_dir] in [["a", "b"], ["b", "a"]] {
        for stub in ["libcuda.so.1", "libcuda.so"].map(|name| format!("{stub_dir}/{name}")) {
            for driver in ["libcuda.so.1", "libcuda.so"].map(|name| format!("{driver_dir}/{name}"))
            {
                let machine = Machine::new().set("LD_LIBRARY_PATH", "~/a:~/b").with(&stub, STUB);
                let error = machine.probe("init pointer");
                assert!(
                    error.contains(&format!("~/{stub}: the toolkit's link-time stub")),
                    "{error}"
                );
                assert!(error.ends_with("cuInit is NULL"), "{error}");
                let found = machine.with(&driver, CUDA_13_5).probe("init driver start");
                assert_eq!(found, format!("0\n~/{driver}\n13050 0"));
            }
        }
    }
}

#[test]
fn known_directories_are_searched_and_the_versioned_name_comes_first() {
    let [tegra, debian] = ["tegra", "nvidia/current"]
        .map(|it| format!("usr/lib/{}-linux-gnu/{it}", env::consts::ARCH));
    for dir in
        ["usr/lib/wsl/lib", "run/opengl-driver/lib", "usr/local/nvidia/lib64", &tegra, &debian]
    {
        let machine = Machine::new()
            .with(&format!("{dir}/libcuda.so.1"), CUDA_13_5)
            .with("listed/libcuda.so", CUDA_14_0)
            .set("LD_LIBRARY_PATH", "~/listed");
        assert_eq!(machine.probe("init driver"), format!("0\n~/{dir}/libcuda.so.1"));
    }
}

#[test]
fn the_working_directory_and_a_toolkits_compat_are_not_searched() {
    let machine = Machine::new()
        .with("libcuda.so.1", CUDA_13_5)
        .with("usr/local/cuda/compat/libcuda.so.1", CUDA_13_5)
        .with("stubs/libcuda.so.1", STUB)
        .set("LD_LIBRARY_PATH", "~/stubs:.");
    assert!(machine.probe("init").starts_with("-1"));
}

#[test]
fn init_can_be_tried_again() {
    let machine = Machine::new().with("later", CUDA_13_5).set("CUEW_DRIVER_PATH", "~/driver");
    assert_eq!(
        machine.probe("init move later driver init start"),
        "-1 no usable CUDA driver\n  ~/driver: not found\ncorrect CUEW_DRIVER_PATH, or unset it\n\
         0\n13050 0"
    );
}

#[test]
fn the_variable_is_read_as_people_write_it() {
    let machine = || {
        let machine = Machine::new().with("my tréiber/libcuda.so.1", CUDA_13_5);
        machine.with("usr/lib/libcuda.so.1", CUDA_14_0)
    };
    for value in ["~/my tréiber", "~/my tréiber/libcuda.so.1", " \"~/my tréiber/\"\r", "my tréiber"]
    {
        let found = machine().set("CUEW_DRIVER_PATH", value).probe("init driver");
        assert_eq!(found, "0\n~/my tréiber/libcuda.so.1", "{value:?}");
    }
    for value in ["", " ", "\"\""] {
        let found = machine().set("CUEW_DRIVER_PATH", value).probe("init driver");
        assert_eq!(found, "0\n~/usr/lib/libcuda.so.1", "{value:?}");
    }
}

#[test]
fn a_variable_that_leads_to_no_driver_ends_the_search() {
    for value in ["~/absent", "~", "~/fifo", "libcuda.so.1", &"/x".repeat(5000), &"x".repeat(5000)]
    {
        let machine = Machine::new().with("lib/libcuda.so.1", CUDA_13_5);
        Command::new("mkfifo").arg(machine.dir.path("fifo")).succeeds();
        let machine = machine.set("LD_LIBRARY_PATH", "~/lib").set("CUEW_DRIVER_PATH", value);
        let error = machine.probe("init");
        assert!(error.ends_with("correct CUEW_DRIVER_PATH, or unset it"), "{value}: {error}");
    }
}

#[test]
fn the_driver_that_the_process_has_is_used() {
    let machine =
        || Machine::new().with("own/driver.so", CUDA_11_4).with("usr/lib/libcuda.so.1", CUDA_14_0);
    let words = "open own/driver.so init driver";
    for machine in [machine(), machine().set("CUEW_DRIVER_PATH", "~/own/driver.so")] {
        assert_eq!(machine.probe(words), "opened\n0\n~/own/driver.so");
    }
    let error = machine().set("CUEW_DRIVER_PATH", "~/usr/lib").probe(words);
    assert!(error.contains("~/usr/lib: the process already uses ~/own/driver.so\n"), "{error}");
    assert!(error.ends_with("none"), "{error}");
}

#[test]
fn a_libcuda_that_the_program_links_does_not_clash() {
    let machine =
        Machine::new().with("lib/libcuda.so.1", CUDA_13_5).set("LD_LIBRARY_PATH", "~/lib");
    let sources = [input("probe.c"), input("linked.c"), machine.dir.path("lib/libcuda.so.1")];
    let program = PINNED.build("linked", "cc -std=c11 -rdynamic -DCUEW_SHARED", &sources);
    assert_eq!(machine.run(&program, "init start"), "2 devices\n0\n13050 0");

    let symbols = Command::new("nm").args(["-Dj", "--defined-only"]).arg(program).succeeds().stdout;
    let is_nvidias = |name: &&str| name.starts_with("nvrtc") || name.starts_with("cu");
    let exported: Vec<_> = symbols.lines().filter(is_nvidias).collect();
    assert!(
        exported.contains(&"cuew_cuInit") && exported.iter().all(|name| name.starts_with("cuew"))
    );
}

#[test]
#[ignore = "needs root: run scripts/test-matrix"]
fn a_set_uid_process_ignores_the_variable() {
    const NOBODY: u32 = 65534;
    // /tmp may be mounted nosuid.
    let dir = tempfile::tempdir_in("/var/tmp").unwrap();
    fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
    let program = dir.path().join("probe");
    Command::new("install").args([&*PROBE, &program]).succeeds();
    let machine = Machine::new().set("CUEW_DRIVER_PATH", CUDA_14_0.install(&dir));
    assert_eq!(machine.run(&program, "init start"), "0\n14000 0");
    chown(&program, Some(NOBODY), None).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o4755)).unwrap();
    assert!(machine.run(&program, "init").ends_with(CURE));
}
