//! Code that was written for CUEW, for CUDA 12 or for NVIDIA's own headers takes the pair unedited.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use fake_driver::CUDA_11_4;

use super::machine::{Machine, installed};
use super::pair::*;
use crate::support::command::{Outcome, cuew_gen};
use crate::support::files::{Scratch, real_headers, repository};

fn example() -> PathBuf {
    repository().join("examples/c/cuda_12.c")
}

#[test]
fn cuews_guard_and_the_constants_that_cuda_dropped_are_there() {
    for pair in [&PINNED, &CUDA_11_8] {
        pair.compiler("c++ -std=c++17 -fsyntax-only").arg(input("dropped.cpp")).succeeds();
    }
}

#[test]
fn cudas_graphics_headers_after_cuew_h_leave_their_basic_types() {
    let scratch = Scratch::new();
    let source = "#include \"cuew.h\"\n#include <cudaGL.h>\n#include <cudaEGL.h>\n\
                  void f(GLuint name, GLenum target, EGLDisplay display, EGLStreamKHR stream, EGLint size);";
    let mut compiler = PINNED.compiler("cc -std=c11 -fsyntax-only");
    compiler
        .arg("-isystem")
        .arg(real_headers("pinned"))
        .arg(scratch.write("main.c", source))
        .succeeds();
}

#[test]
fn a_callers_macro_over_a_function_reaches_it_by_its_variable() {
    let scratch = Scratch::new();
    let source = "#include <stdio.h>\n#include \"cuew.h\"\n\
                  #undef cuInit\n#define cuInit(flags) (puts(\"traced\"), cuew_cuInit(flags))\n\
                  int main(void) { return cuewInit(CUEW_INIT_CUDA) || cuInit(0); }";
    let program = PINNED.build("traced", "cc -std=c11", &[scratch.write("main.c", source)]);
    let machine = Machine::new().with("libcuda.so.1", CUDA_11_4).set("CUEW_DRIVER_PATH", "~");
    assert_eq!(machine.run(&program, ""), "traced");
}

#[test]
fn a_pair_made_without_some_headers_comes_with_a_notice() {
    let headers = Scratch::small_headers("");
    headers.write("cudaVDPAU.h", "");
    for command in ["hdr --lang c", "impl --lang c"] {
        let notice = cuew_gen(command).arg(&headers.root).succeeds().stderr;
        let list = "cudaEGL.h, cudaD3D11.h, cudaProfiler.h, nvrtc.h\n";
        assert!(notice.starts_with("note: ") && notice.contains(list), "{notice}");
    }
    assert_eq!(PINNED.notice, "");
}

#[test]
#[ignore = "needs NVIDIA's libraries: run scripts/test-matrix"]
fn a_program_for_cuda_12_builds_with_the_macro_and_loads_on_a_real_11_4_driver() {
    CUDA_12_9.compiler("cc -std=c11 -fsyntax-only").arg(example()).succeeds();
    let without = PINNED.compiler("cc -std=c11 -fsyntax-only").arg(example()).output().unwrap();
    assert!(!without.status.success(), "it needs no macro");

    let program = PINNED.build("cuda-12", "cc -std=c11 -DCUEW_API_12", &[example()]);
    let driver = installed("CUEW_TEST_DRIVERS").join("11.4");
    let output = Command::new(program).env("CUEW_DRIVER_PATH", driver).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(stdout, "driver 11040 has the functions of CUDA 12090 that this calls\n");
    assert!(stderr.starts_with("cuInit(0): "), "{stderr}");
}

/// The first block of code in `language` on the manual's page.
fn from_manual(language: &str) -> String {
    let page = fs::read_to_string(repository().join("docs/bindings/c.md")).unwrap();
    let block = page.split(&format!("```{language}\n")).nth(1).unwrap();
    block.split("```").next().unwrap().to_owned()
}

#[test]
#[ignore = "needs CMake and graphics headers: run scripts/test-matrix"]
fn the_manuals_cmake_lines_and_stand_in_headers_build_code_that_includes_cuda_h() {
    let machine = Machine::new().with("libcuda.so.1", CUDA_11_4).set("CUEW_DRIVER_PATH", "~");
    let project = &machine.dir;
    for file in ["cuew.h", "cuew.c"] {
        project.write(&format!("cuew/{file}"), PINNED.read(file));
    }
    Command::new("sh").current_dir(&project.root).arg("-ec").arg(from_manual("bash")).succeeds();
    let start = format!(
        "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app {:?})\n\
         target_compile_options(app PRIVATE -Wall -Wextra -Werror)\n",
        input("includer.c")
    );
    project.write("CMakeLists.txt", start + &from_manual("cmake"));
    for arguments in [["-B", "build"], ["--build", "build"]] {
        Command::new("cmake").current_dir(&project.root).args(arguments).succeeds();
    }
    assert_eq!(machine.run(&project.path("build/app"), ""), "0 0xde1 0x3038 3");
}
