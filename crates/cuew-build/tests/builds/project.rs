//! A user's package, built by cargo.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use crate::script::{Files, STEERING_VARIABLES, venv};

/// Prints each kernel and its images, and the text of those that are text.
const MAIN: &str = r#"
#![forbid(unsafe_code)]
#![deny(warnings)]
mod kernels { cuew::include_kernels!("kernels"); }
fn main() {
    for kernel in kernels::all() {
        let images: Vec<_> = kernel.images().iter().map(ToString::to_string).collect();
        println!("{}: {}", kernel.name(), images.join("; "));
        for image in kernel.images() {
            assert_eq!(image.bytes().as_ptr() as usize % 16, 0);
            println!("{}", image.text().unwrap_or_default());
        }
    }
    MORE
}
"#;

pub struct Project {
    /// Holds the package, its cache and its tools. Its name has a space.
    pub home: PathBuf,
    pub dir: PathBuf,
    name: String,
    variables: BTreeMap<String, OsString>,
}

#[derive(Debug)]
pub struct Outcome {
    /// What the program printed.
    pub printed: String,
    /// What cargo printed.
    pub log: String,
    /// `kernels/k.cu sm_80` for each compiler run, or `None` if the script did not run.
    pub compiled: Option<Vec<String>>,
}

impl Files for Project {
    fn root(&self) -> &Path {
        &self.dir
    }
}

impl Project {
    /// `build` is an expression for a `Build`. No toolkit is in sight.
    pub fn new(build: &str) -> Self {
        let name = thread::current().name().unwrap().rsplit(':').next().unwrap().to_owned();
        let home =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("builds").join(format!("{name} home"));
        let _ = fs::remove_dir_all(&home);
        let variables = [("CUEW_CACHE_DIR".to_owned(), home.join("cache").into())].into();
        let this = Self { dir: home.join("package"), home, name, variables };
        // The script makes no file in a directory that cargo may watch.
        fs::create_dir_all(this.home.join("record")).unwrap();
        this.manifest("");
        this.write("Cargo.lock", &fs::read_to_string(checkout().join("Cargo.lock")).unwrap());
        this.script(build);
        this.main("");
        // An earlier run of the test has left results in the shared target directory.
        this.clean();
        this
    }

    pub fn with_wheels(build: &str) -> Self {
        let mut this = Self::new(build);
        this.set("VIRTUAL_ENV", venv());
        this
    }

    pub fn manifest(&self, more: &str) {
        let (name, root) = (&self.name, checkout());
        let text = format!(
            "package = {{ name = '{name}', edition = '2021' }}
             dependencies.cuew.path = {root:?}
             build-dependencies.cuew-build.path = {:?}
             workspace = {{}}
             {more}",
            root.join("crates/cuew-build"),
        );
        self.write("Cargo.toml", &text);
    }

    pub fn script(&self, build: &str) {
        let text = format!(
            r#"use cuew_build::*;
            fn main() -> Result<()> {{
                let summary = {build}.compile("kernels")?;
                let lines = summary.compiled.iter().map(|Compilation {{ file, target, .. }}| {{
                    format!("{{}} {{}}\n", file.display(), target.as_deref().unwrap_or("-"))
                }});
                std::fs::create_dir_all("../record").unwrap();
                std::fs::write("../record/compiled", lines.collect::<String>()).unwrap();
                Ok(())
            }}"#
        );
        self.write("build.rs", &text);
    }

    /// Adds statements to the program.
    pub fn main(&self, more: &str) {
        self.write("src/main.rs", &MAIN.replace("MORE", more));
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in STEERING_VARIABLES {
            command.env_remove(name);
        }
        command.env("CARGO_TARGET_DIR", target_dir());
        command.current_dir(&self.dir).envs(&self.variables);
        command
    }

    pub fn cargo(&self, args: &[&str]) -> Result<Outcome, String> {
        let record = self.home.join("record/compiled");
        let _ = fs::remove_file(&record);
        let output = self.command(env!("CARGO")).arg("--offline").args(args).output().unwrap();
        let [printed, log] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        let compiled = fs::read_to_string(record).ok();
        let compiled = compiled.map(|text| text.lines().map(str::to_owned).collect());
        if output.status.success() { Ok(Outcome { printed, log, compiled }) } else { Err(log) }
    }

    #[track_caller]
    pub fn run(&self) -> Outcome {
        self.cargo(&["run"]).unwrap_or_else(|log| panic!("{log}"))
    }

    pub fn program(&self) -> PathBuf {
        target_dir().join("debug").join(&self.name)
    }

    pub fn clean(&self) {
        self.cargo(&["clean", "--package", &self.name]).unwrap();
    }
}

impl Outcome {
    /// The PTX for the mock may be made along with those, but not by itself.
    #[track_caller]
    pub fn compiled(&self, expected: &[&str]) -> &Self {
        let mut compiled = self.compiled.clone().expect("the script ran");
        let is_expected = |file: &str| expected.iter().any(|job| job.starts_with(file));
        compiled.retain(|job| {
            !(job.ends_with("-mock") && job.rsplit_once(' ').is_some_and(|it| is_expected(it.0)))
        });
        assert_eq!(compiled, expected, "{}", self.log);
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.printed.contains(text), "no {text:?} in {}", self.printed);
        self
    }

    #[track_caller]
    pub fn did_nothing(&self) {
        assert!(self.compiled.is_none() && !self.log.contains("Compiling"), "{}", self.log);
    }
}

/// Shared, so that the dependencies are built once.
fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("target")
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}
