//! The cache of run-time compilation, with NVIDIA's own NVRTC and no GPU.
//!
//! Each compilation is a process of its own. One that did not load NVRTC was served by the cache.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, process, thread};

use cuew_gpu::{Device, Image, Program};
use cuew_toolchain::Environment;
use cuew_toolchain::cuda::Toolkits;
use fake_driver::{Case, this_program};

/// Has the source and then the options, between bars, for a process that is to compile them.
const ORDER: &str = "CUEW_TEST_COMPILE";

fn in_case(body: impl FnOnce()) {
    if let Ok(order) = env::var(ORDER) {
        let mut words = order.split('|');
        let image = words.clone().skip(1).fold(program(words.next().unwrap()), Program::option);
        let image = compile(&image);
        let is_loaded = fs::read_to_string("/proc/self/maps").unwrap().contains("/libnvrtc");
        let (name, code) = (image.lowered_name("k<int>"), String::from_utf8_lossy(image.bytes()));
        println!("\n{is_loaded}@{}\n{name:?}\n{}\n{code}", image.arch(), image.log());
        process::exit(0);
    }
    let venv = env::var_os("CUEW_TEST_VENV").expect("CUEW_TEST_VENV is not set");
    let case = Case::new().variable("VIRTUAL_ENV", venv).driver_path(".");
    case.path_variable("CUEW_CACHE_DIR", "cache").run(|_| body());
}

fn program(start: &str) -> Program {
    let kernel = "template <class T> __global__ void k(T *x) { int unused; *x = VALUE; }";
    Program::new(format!("{start}\n{kernel}")).name_expression("k<int>")
}

fn compile(program: &Program) -> Image {
    program.compile(&"compute_80".parse().unwrap()).unwrap()
}

fn order(text: &str) -> Command {
    let mut command = this_program();
    command.args([thread::current().name().unwrap(), "--exact", "--nocapture", "--ignored"]);
    command.env(ORDER, text);
    command
}

/// Whether NVRTC ran, and all that the image holds.
#[track_caller]
fn run(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let (before, image) = text.split_once('@').unwrap();
    (before.ends_with("true"), image.to_owned())
}

#[track_caller]
fn assert_gives(command: &mut Command, is_compiled: bool, value: u32) -> String {
    let (ran, image) = run(command);
    assert!(image.contains(&format!(", {value};")), "no {value} in {image}");
    assert_eq!(ran, is_compiled, "whether NVRTC ran");
    image
}

#[track_caller]
fn assert_compiled_then_served(command: &mut Command, value: u32) -> String {
    let first = assert_gives(command, true, value);
    assert_eq!(assert_gives(command, false, value), first);
    first
}

fn write(path: &str, text: &str) {
    fs::create_dir_all(Path::new(".").join(path).parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn define(path: &str, value: u32) {
    write(path, &format!("#define VALUE {value}\n"));
}

fn entries() -> Vec<PathBuf> {
    let entries = fs::read_dir("cache/kernels-v1").into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_are_not_loaded_for_a_known_program_whose_warnings_and_names_come_back() {
    in_case(|| {
        let image = assert_compiled_then_served(&mut order("|-DVALUE=701"), 701);
        assert!(
            image.contains("\"unused\" was declared") && image.contains("Some(\"_Z1kIiEvPT_\")")
        );
        assert_compiled_then_served(&mut order("|-DVALUE=702"), 702);
        assert_compiled_then_served(&mut order("#define VALUE 703"), 703);
        let includes = "#include <cuda_fp16.h>\n#include <stdint.h>\n#include <cuda/std/limits>";
        assert_compiled_then_served(&mut order(&format!("{includes}|-D|VALUE=704")), 704);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_tell_apart_targets_and_headers_in_memory() {
    in_case(|| {
        for (arch, value) in
            [("compute_80", 701), ("compute_80", 702), ("compute_90", 702)].repeat(2)
        {
            define("inner.h", value + 100);
            let outer = format!("#include \"inner.h\"\nconstexpr int outer = {value};");
            let program = program("#include <outer.h>\nstatic_assert(VALUE == outer + 100);");
            let image = program.header("outer.h", outer).compile(&arch.parse().unwrap()).unwrap();
            let text = String::from_utf8_lossy(image.bytes());
            assert!(
                text.contains(&format!(", {};", value + 100))
                    && text.contains(&format!("sm_{}", &arch[8..]))
            );
        }
        assert_eq!(entries().len(), 6);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_see_a_header_change_that_keeps_its_size_and_date() {
    in_case(|| {
        write("my inc/sub/a.h", "#pragma once\n#include \"../sub/a.h\"\n/**/ %:include \"b.h\"\n");
        define("my inc/sub/b.h", 700);
        let date = fs::metadata("my inc/sub/b.h").unwrap().modified().unwrap();
        let forms = [
            "#include <sub/a.h>|-Imy inc",
            "|--pre-include=my inc/sub/a.h",
            "|-include|sub/a.h|-I my inc",
        ];
        for value in [701, 702] {
            define("my inc/sub/b.h", value);
            fs::File::open("my inc/sub/b.h").unwrap().set_modified(date).unwrap();
            forms.iter().for_each(|it| _ = assert_compiled_then_served(&mut order(it), value));
        }
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_see_a_new_header_that_hides_another_or_is_asked_after() {
    in_case(|| {
        let source =
            "#if __has_include(<new.h>)\n#define VALUE 704\n#else\n#include \"v.h\"\n#endif";
        let command = &mut order(&format!("{source}|-Ifirst|--include-path=second"));
        for (file, value) in
            [("second/v.h", 701), ("first/v.h", 702), ("v.h", 703), ("second/new.h", 704)]
        {
            define(file, value);
            assert_compiled_then_served(command, value);
        }
        fs::remove_file("second/new.h").unwrap();
        assert_gives(command, false, 703);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_follow_a_header_whose_name_macros_give() {
    in_case(|| {
        write("inc/names.h", "#define ROOT sub/KIND\n#define NAME <ROOT/v.h>\n");
        let forms = [
            "#include <names.h>\n#include NAME|-Iinc|-DKIND=fast",
            "#include NAME|-DNAME=\"inc/sub/fast/v.h\"",
        ];
        for value in [701, 702] {
            define("inc/sub/fast/v.h", value);
            forms.iter().for_each(|it| _ = assert_compiled_then_served(&mut order(it), value));
        }
        assert_compiled_then_served(
            &mut order("#include <cub/block/block_reduce.cuh>\n#define VALUE 703"),
            703,
        );
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_take_relative_paths_and_line_information_from_the_working_directory() {
    in_case(|| {
        for (dir, value) in [("one", 701), ("two", 702)] {
            define(&format!("{dir}/inc/v.h"), value);
            assert_compiled_then_served(order("#include <v.h>|-Iinc").current_dir(dir), value);
            let image =
                assert_compiled_then_served(order("|-DVALUE=703|-lineinfo").current_dir(dir), 703);
            assert!(image.contains(&format!("/{dir}")), "{image}");
        }
        assert_gives(order("#include <v.h>|-Iinc").current_dir("one"), false, 701);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_tell_a_link_to_a_header_from_a_copy() {
    in_case(|| {
        write(
            "a.h",
            "#pragma once\n#ifdef VALUE\n#undef VALUE\n#define VALUE 702\n#else\n#define VALUE 701\n#endif\n",
        );
        symlink("a.h", "b.h").unwrap();
        let command = &mut order("#include \"a.h\"\n#include \"b.h\"");
        assert_compiled_then_served(command, 701);
        fs::remove_file("b.h").unwrap();
        fs::copy("a.h", "b.h").unwrap();
        assert_compiled_then_served(command, 702);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_keep_nothing_whose_inputs_cannot_be_known() {
    in_case(|| {
        define("v.h", 701);
        for text in [
            "__device__ char built[] = __TIME__;|-DVALUE=701",
            "#define J(a, b, c, d) __##a##b##c##d##__\n__device__ char built[] = J(T, I, M, E);|-DVALUE=701",
            "__device__ char built[] = DAY;|-DVALUE=701|-DDAY=__DATE__",
            "#define NAME(x) __##x##__\n__device__ char built[] = NAME(TIME);|-DVALUE=701",
            "#define TEXT(x) #x\n#include TEXT(v.h)",
            "|-DVALUE=701|--time=times.csv",
        ] {
            assert_gives(&mut order(text), true, 701);
        }
        assert_gives(order("|-DVALUE=701").env("NVRTC_APPEND_FLAGS", "-w"), true, 701);
        assert_gives(
            order("|-DVALUE=701").env("CUEW_CACHE_DIR", "off").env("HOME", "/nowhere"),
            true,
            701,
        );
        assert_eq!(entries(), [] as [PathBuf; 0]);

        assert_compiled_then_served(&mut order("|-DVALUE=701"), 701);
        assert_gives(order("|-DVALUE=701").env("NVRTC_APPEND_FLAGS", "-w"), true, 701);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_keep_a_program_for_which_a_header_of_the_toolkit_was_copied() {
    in_case(|| {
        let source = "#include <algorithm>\nusing namespace std;\n#define VALUE abs(-701)";
        assert_compiled_then_served(&mut order(source), 701);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_keep_nothing_of_a_header_that_changes_during_the_compilation() {
    in_case(|| {
        define("v.h", 701);
        let mut child = order("#include \"v.h\"\n#include <cuda_fp16.h>")
            .stdout(process::Stdio::null())
            .spawn()
            .unwrap();
        let mut file = fs::File::options().append(true).open("v.h").unwrap();
        while child.try_wait().unwrap().is_none() {
            file.write_all(b"\n").unwrap();
            thread::sleep(std::time::Duration::from_millis(1));
        }
        assert!(child.wait().unwrap().success());
        assert_eq!(entries(), [] as [PathBuf; 0]);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_that_are_replaced_at_the_same_path_compile_anew() {
    in_case(|| {
        let toolkits = Toolkits::find(&Environment::current());
        let dir =
            toolkits.iter().next().unwrap().nvrtc_files()[0].path().parent().unwrap().to_owned();
        let install = |name: &str| {
            let date = dir.join(name).metadata().unwrap().modified().unwrap();
            write("lib/new", "");
            fs::copy(dir.join(name), "lib/new").unwrap();
            fs::File::open("lib/new").unwrap().set_modified(date).unwrap();
            fs::rename("lib/new", Path::new("lib").join(name)).unwrap();
        };
        let names = ["libnvrtc.so.13", "libnvrtc-builtins.so.13.0"];
        names.into_iter().for_each(install);
        let mut command = order("#define VALUE 701");
        assert_compiled_then_served(command.env("CUEW_NVRTC_PATH", "lib"), 701);
        for name in names {
            install(name);
            assert_compiled_then_served(&mut command, 701);
        }

        // This process runs a library that is no longer the one at its path.
        // SAFETY: it is NVIDIA's.
        unsafe { cuew::NvrtcLoader::new().path("lib").load() }.unwrap();
        install(names[0]);
        compile(&program("#define VALUE 701"));
        assert_gives(&mut command, true, 701);
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_compile_with_a_cache_that_is_damaged_unwritable_or_small() {
    in_case(|| {
        let command = &mut order("#define VALUE 701");
        assert_compiled_then_served(command, 701);
        for entry in entries() {
            let mut bytes = fs::read(&entry).unwrap();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            fs::write(entry, bytes).unwrap();
        }
        assert_compiled_then_served(command, 701);

        for (name, value) in [("CUEW_CACHE_DIR", "/dev/null/cache"), ("CUEW_CACHE_SIZE", "much")] {
            assert_gives(order("#define VALUE 701").env(name, value), true, 701);
        }
        for value in 702..708 {
            assert_gives(
                order(&format!("#define VALUE {value}")).env("CUEW_CACHE_SIZE", "2KB"),
                true,
                value,
            );
        }
        let size: u64 = entries().iter().map(|it| it.metadata().unwrap().len()).sum();
        assert!((1..=2000).contains(&size), "{size}");
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_and_the_mock_share_no_results() {
    in_case(|| {
        let real = assert_compiled_then_served(&mut order("#define VALUE 701"), 701);
        let used = || {
            Vec::from_iter(entries().iter().map(|it| it.metadata().unwrap().modified().unwrap()))
        };
        let before = used();
        let _machine = cuew_mock::Machine::default().install().unwrap();
        compile(&program("#define VALUE 701"));
        Device::open(0).unwrap().compile(&program("#define VALUE 702")).unwrap();
        assert_eq!(used(), before, "an entry was read or written");
        assert_eq!(assert_gives(&mut order("#define VALUE 701"), false, 701), real);
    });
}
