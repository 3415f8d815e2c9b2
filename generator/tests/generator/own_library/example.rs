//! The worked example of docs/bindings/own-library.md, as it stands there, against NVIDIA's nvJPEG.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::support::bindings::Bindings;
use crate::support::command::{Outcome, cuew_gen};
use crate::support::files::{Scratch, repository};
use crate::support::rust::OutsideCrate;

/// The first block of this language.
fn block<'a>(page: &'a str, language: &str) -> &'a str {
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

#[test]
#[ignore = "needs nvJPEG in the virtualenv CUEW_TEST_NVJPEG; scripts/test-matrix runs it"]
fn the_manuals_example_builds_and_runs_with_the_library_and_without() {
    let venv = PathBuf::from(env::var_os("CUEW_TEST_NVJPEG").expect("CUEW_TEST_NVJPEG"));
    let page = fs::read_to_string(repository().join("docs/bindings/own-library.md")).unwrap();
    let dir = Scratch::new();
    dir.write("nvjpeg.toml", block(&page, "toml"));
    fs::create_dir(dir.path("src")).unwrap();
    for line in block(&page, "sh").lines().filter_map(|line| line.strip_prefix("cuew-gen ")) {
        let (before, after) = line.split_once(" \"$VIRTUAL_ENV\" ").unwrap();
        let mut command = cuew_gen(before);
        command.arg(&venv).args(after.split(' ')).current_dir(&dir.root);
        assert_eq!(command.succeeds().stderr, "");
    }

    let (hdr, implementation) = (dir.read("src/hdr.rs"), dir.read("src/impl.rs"));
    let bindings = Bindings { headers: venv.clone(), hdr, implementation, api: Default::default() };
    let main = block(&page, "rust,ignore");
    let program = OutsideCrate { name: "user-nvjpeg", edition: "2024", bindings: &bindings, main }
        .build_as_given();
    let run = |venv: &PathBuf| {
        Command::new(&program).env_clear().env("VIRTUAL_ENV", venv).succeeds().stdout
    };
    let with = run(&venv);
    assert!(with.starts_with("nvJPEG 13 from ") && with.contains("/libnvjpeg.so.13\n"), "{with}");
    let without = run(&dir.root);
    assert!(
        without.contains("no usable nvjpeg\n") && without.contains("set CUEW_NVJPEG_PATH"),
        "{without}"
    );
}
