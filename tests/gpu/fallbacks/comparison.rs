//! Runs a scenario in two fresh processes, one with the new exports and one without.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use cuew::{Function, Loader, cuew_functions, cuew_init};
use fake_driver::{Case, FORWARDER};

use crate::fixtures::use_gpu;

/// The forwarder reads this too. It is set only in the fresh processes.
const REAL_DRIVER: &str = "REAL_DRIVER";
const EXPORTS: &str = "CUEW_TEST_EXPORTS";
const NOTE: &str = "note: ";

/// Records something that must come out the same in both processes.
pub fn note(what: &str, value: impl Debug) {
    println!("{NOTE}{what}: {value:?}");
}

/// Whether this is the process without the new exports, for the differences that the docs list.
pub fn falls_back() -> bool {
    env::var(EXPORTS).unwrap() == "old"
}

/// The file of NVIDIA's driver, even where the forwarder stands in front of it.
pub fn real_driver() -> PathBuf {
    env::var_os(REAL_DRIVER).map_or_else(|| cuew_init().unwrap().path().to_owned(), PathBuf::from)
}

pub struct Comparison {
    /// Rust names.
    pub functions: &'static [&'static str],
    /// Which of each one's fallbacks is to serve. Those before it are hidden too.
    pub step: usize,
}

impl Comparison {
    /// Each function with the older export that is to serve it.
    pub fn fallbacks(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.rows().map(|row| (row.name(), row.fallbacks()[self.step]))
    }

    pub fn run(&self, scenario: fn()) {
        let [new, old] = ["new", "old"].map(|exports| {
            // The driver opens its PTX compiler by name.
            let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
            let case = Case::new().variable("LD_LIBRARY_PATH", library_path);
            case.variable(REAL_DRIVER, real_driver()).variable(EXPORTS, exports).run(|dir| {
                if falls_back() {
                    self.load_forwarder(dir);
                } else {
                    self.load_real_driver();
                }
                use_gpu();
                scenario();
            })
        });

        for (function, older) in self.fallbacks() {
            let reached = old.contains(&format!("forwarded {older}\n"));
            assert!(reached, "{function} never reached {older}:\n{old}");
        }
        assert_ne!(notes(&new), [""; 0], "the scenario noted nothing");
        assert_eq!(notes(&new), notes(&old), "the new exports are on the left");
        notes(&new).iter().for_each(|note| println!("{note}"));
    }

    fn rows(&self) -> impl Iterator<Item = &'static Function> {
        let row = |name| cuew_functions().iter().find(|row| row.name() == name).expect(name);
        self.functions.iter().copied().map(row)
    }

    fn load_real_driver(&self) {
        // SAFETY: it is the machine's driver.
        let driver = unsafe { Loader::new().path(real_driver()).load() }.unwrap();
        for export in self.rows().map(Function::export) {
            assert!(driver.has_export(export), "no {export} to compare with: update the driver");
        }
    }

    fn load_forwarder(&self, dir: &Path) {
        let earlier_steps = || self.rows().flat_map(|row| &row.fallbacks()[..self.step]).copied();
        let mut library = FORWARDER.0.to_vec();
        earlier_steps().for_each(|export| misspell(&mut library, export));
        // A scenario may start a second process, which must not overwrite a file in use.
        let path = dir.join(format!("forwarder-{}.so", process::id()));
        fs::write(&path, library).unwrap();

        // SAFETY: it passes each call on to the machine's driver.
        let driver = unsafe { Loader::new().path(path).load() }.unwrap();
        for export in self.rows().map(Function::export).chain(earlier_steps()) {
            assert!(!driver.has_export(export), "{export} is not hidden");
        }
    }
}

/// Hides an export of a library by changing the first letter of its name.
fn misspell(library: &mut [u8], export: &str) {
    let name = format!("{export}\0");
    while let Some(at) = library.windows(name.len()).position(|bytes| bytes == name.as_bytes()) {
        library[at] = b'_';
    }
}

fn notes(output: &str) -> Vec<&str> {
    output.lines().filter_map(|line| Some(line.split_once(NOTE)?.1)).collect()
}
