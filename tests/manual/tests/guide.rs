//! Follows docs/guide.md as its reader would. Each block of code is a step, by its language:
//!
//! - `sh` is commands, which must succeed unless they say that they fail. `text` is lines that those printed.
//! - `cuda` and `rust` are files, which their first lines name. `diff` adds lines to the last `cuda` file.
//! - `bash` installs nvcc and the command `cuew`. The script that runs this test has done both.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

struct Reader {
    checkout: PathBuf,
    directory: PathBuf,
    kernel: PathBuf,
    printed: String,
}

impl Reader {
    fn run(&mut self, commands: &str) {
        let tools =
            ["CUEW_TEST_VENV", "CUEW_TEST_COMMANDS"].map(|name| env::var(name).expect(name));
        let output = Command::new("bash")
            .args(["-ec", &format!("exec 3>&1 1>&2\n{commands}pwd >&3")])
            .current_dir(&self.directory)
            .env("CUEW", &self.checkout)
            .env("VIRTUAL_ENV", &tools[0])
            .env("PATH", format!("{}:{}", tools[1], env::var("PATH").unwrap()))
            .env("CUEW_DRIVER_PATH", "/no/driver/here")
            .env_remove("CARGO_TARGET_DIR")
            .output()
            .unwrap();
        self.printed = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(
            output.status.success(),
            !commands.contains("# this fails"),
            "{commands}{}",
            self.printed
        );
        if output.status.success() {
            self.directory = String::from_utf8(output.stdout).unwrap().trim_end().into();
        }
    }

    fn save(&self, listing: &str) -> PathBuf {
        let path = self.directory.join(listing.lines().next().unwrap().trim_start_matches("// "));
        fs::write(&path, listing).unwrap();
        path
    }

    fn edit(&self, diff: &str) {
        let side = |marks: &[char]| {
            String::from_iter(diff.split_inclusive('\n').filter_map(|it| it.strip_prefix(marks)))
        };
        let (source, old) = (fs::read_to_string(&self.kernel).unwrap(), side(&[' ', '-']));
        assert!(source.contains(&old), "{diff}");
        fs::write(&self.kernel, source.replace(&old, &side(&[' ', '+']))).unwrap();
    }
}

#[test]
#[ignore = "needs nvcc and the command `cuew`; scripts/test-matrix guide runs it"]
fn each_step_of_the_guide_does_what_it_says() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap();
    let (page, home) =
        (fs::read_to_string(checkout.join("docs/guide.md")).unwrap(), tempfile::tempdir().unwrap());
    let mut reader = Reader {
        checkout,
        directory: home.path().into(),
        kernel: PathBuf::new(),
        printed: String::new(),
    };
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => reader.run(commands),
            ("text", lines) => lines
                .lines()
                .for_each(|it| assert!(reader.printed.contains(it), "{it}\n{}", reader.printed)),
            ("cuda", listing) => reader.kernel = reader.save(listing),
            ("rust", listing) => _ = reader.save(listing),
            ("diff", diff) => reader.edit(diff),
            (language, _) => assert_eq!(language, "bash"),
        }
    }
    assert!(reader.printed.contains("It needs driver"), "the guide ended early");
}
