//! Each name calls the export that it stands for in C, and is deprecated where it is in C.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use crate::support::bindings::*;
use crate::support::c::{Compiler, INTERNAL, PER_THREAD, PUBLIC, STRICT, is_function_name};
use crate::support::command::Outcome;
use crate::support::files::Scratch;
use crate::support::rust::OutsideCrate;

/// The names that a C program writes: the macros, and the functions that are not just their `_vN`.
fn plain_names(compiler: &Compiler) -> Vec<String> {
    let macros: Vec<_> = compiler.macros().into_iter().filter(|n| is_function_name(n)).collect();
    let targets = compiler.expand(PUBLIC, &macros);
    let functions = compiler.functions(PUBLIC).into_iter();
    functions
        .filter(|name| !(name.contains("_v") && targets.contains(name)))
        .chain(macros)
        .collect()
}

/// The exports that the compiler warns of when `names` are used.
fn deprecated(compiler: &Compiler, names: &[String]) -> BTreeSet<String> {
    let uses = format!("void *uses[] = {{\n{}}};", names.join(",\n"));
    let warnings = compiler.command(PUBLIC, &uses).arg("-fsyntax-only").succeeds().stderr;
    let quoted = warnings.lines().filter_map(|line| line.split_once("' is deprecated"));
    quoted.map(|(start, _)| start.rsplit('\'').next().unwrap().to_owned()).collect()
}

/// Builds a driver whose every export prints its own name.
fn echoing_driver(dir: &Scratch, exports: &BTreeSet<String>) -> PathBuf {
    let mut source = include_str!("inputs/echo.c").to_owned();
    for export in exports.iter().filter(|&export| export != "cuDriverGetVersion") {
        source += &format!("ECHO({export})\n");
    }
    dir.write("echo.c", source);
    let mut cc = Command::new("cc");
    cc.args(STRICT).args(["-shared", "-fPIC", "echo.c", "-o", fake_driver::DRIVER]);
    cc.current_dir(&dir.root).succeeds();
    dir.path(fake_driver::DRIVER)
}

fn check(name: &str, bindings: &Bindings) {
    let compiler = Compiler::new(&bindings.headers);
    let (names, exports) = (plain_names(&compiler), compiler.functions(INTERNAL));
    assert_eq!(exports, bindings.api.functions.keys().cloned().collect());
    let deprecated = deprecated(&compiler, &names);
    let legacy = compiler.expand(PUBLIC, &names);

    let (mut calls, mut expected) = (String::new(), Vec::new());
    for (module, view) in [("cuda", PUBLIC), ("cuda::per_thread", PER_THREAD)] {
        for ((name, export), legacy) in names.iter().zip(compiler.expand(view, &names)).zip(&legacy)
        {
            // For this one, the header has an inline function that calls the usual export.
            let export = if name == "cuGetProcAddress" { legacy } else { &export };
            let args = vec!["zeroed()"; bindings.api.functions[export].signature.params.len()];
            // With warnings denied, a mark too many fails the build, and so does one too few.
            let mark = if deprecated.contains(legacy) { "#[expect(deprecated)]" } else { "" };
            calls += &format!("{mark} let _ = {module}::{name}({});\n", args.join(", "));
            expected.push((format!("{module}::{name}"), export.clone()));
        }
    }

    let main = format!("use std::mem::zeroed;\nfn main() {{ unsafe {{\n{calls}}} }}");
    let dir = Scratch::new();
    let called = OutsideCrate { name, edition: "2024", bindings, main: &main }
        .run(&echoing_driver(&dir, &exports));
    assert_eq!(called.lines().count(), expected.len());
    for (called, (name, export)) in called.lines().zip(expected) {
        assert_eq!(called, export, "{name}");
    }
}

#[test]
fn pinned_names_mean_what_they_do_in_c() {
    check("names-pinned", &PINNED);
}

#[test]
fn older_names_mean_what_they_do_in_c() {
    check("names-11-8", &CUDA_11_8);
    check("names-12-9", &CUDA_12_9);
}

/// Ties the comparison above to a count made another way.
#[test]
fn every_deprecation_mark_of_cuda_h_is_seen() {
    let dir = Scratch::new();
    let headers = dir.copy_headers("pinned", "include", |name, text| {
        Some(if name == "cuda.h" { text } else { String::new() })
    });
    let header = dir.read("include/cuda.h");
    let marks = header.lines().filter(|line| line.starts_with("__CUDA_DEPRECATED ")).count();

    let compiler = Compiler::new(&headers);
    let seen = deprecated(&compiler, &plain_names(&compiler));
    assert_eq!((seen.len(), marks), (49, 49));
    assert!(seen.iter().all(|export| PINNED.api.functions[export].deprecated));
}
