//! A checkout of cuew: where its pinned headers are, and the `update` of its generated files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::model::Api;
use crate::{Error, Headers, Library, Reading, emit, released, rules, write_file};

const PINS: &str = "vendor-headers/wheels.txt";
const PINNED_HEADERS: &str = "vendor-headers/unpacked/pinned";
const GENERATED: &str = "src/generated";

const NAME_LIST_HEADING: &str = "\
# Every generated name that cuew has released. `cuew-gen update` adds to it, and refuses headers
# that would break an entry. See docs/generator.md.

";

/// A library's `hdr`, `impl` and list of released names.
fn files_of(library: Library) -> [&'static str; 3] {
    match library {
        Library::Driver => {
            ["src/generated/hdr.rs", "src/generated/impl.rs", "generator/released/driver.toml"]
        }
        Library::Nvrtc => [
            "src/generated/nvrtc_hdr.rs",
            "src/generated/nvrtc_impl.rs",
            "generator/released/nvrtc.toml",
        ],
    }
}

/// The root of a checkout.
#[derive(Debug)]
pub struct Checkout(PathBuf);

impl Checkout {
    /// The checkout around the working directory, else the one that this program was built in.
    pub fn find() -> Result<Self, Error> {
        let here = env::current_dir().unwrap_or_default();
        let program = env::current_exe().unwrap_or_default();
        let root = here.ancestors().chain(program.ancestors()).find(|dir| dir.join(PINS).is_file());
        root.map(|root| Self(root.to_owned())).ok_or_else(|| Error::NoCheckout(here.clone()))
    }

    /// The model of the pinned headers, if they have been fetched. Fails unless everything in them
    /// is bound and every rule is in use.
    pub fn read_pinned(&self, library: Library) -> Result<Option<Api>, Error> {
        let dir = self.0.join(PINNED_HEADERS);
        if !dir.is_dir() {
            return Ok(None);
        }
        let Reading { api, left_out } = Reading::of(&Headers::find(library, &[dir])?)?;
        // A rule is still in use when its subject has left the headers and is carried forward.
        let mut whole = api.clone();
        released::carry_forward(&self.released(library)?, &mut whole);
        let findings = [left_out, rules::audit(&whole)].concat();
        if findings.is_empty() { Ok(Some(api)) } else { Err(Error::RulesOutOfDate(findings)) }
    }

    /// The list of released names, which is empty before the first `update`.
    fn released(&self, library: Library) -> Result<Api, Error> {
        let [.., path] = files_of(library).map(|file| self.0.join(file));
        toml::from_str(&read(&path)?.unwrap_or_default())
            .map_err(|error| Error::NameList { path, source: error.into() })
    }

    /// The files that `api` calls for, with their text.
    fn render(&self, mut api: Api) -> Result<[(PathBuf, String); 3], Error> {
        let [hdr, implementation, list] = files_of(api.library()).map(|file| self.0.join(file));
        let old = self.released(api.library())?;
        released::carry_forward(&old, &mut api);
        let breaks = released::breaks(&old, &api);
        if !breaks.is_empty() {
            return Err(Error::Breaks { path: list, breaks });
        }
        Ok([
            (hdr, emit::hdr(&api)),
            (implementation, emit::implementation(&api)),
            (list, NAME_LIST_HEADING.to_owned() + &toml::to_string(&api)?),
        ])
    }

    /// Brings the generated files and the lists of released names in line with `apis`, and returns
    /// the files that were not. With `check`, that is an error and nothing is written.
    pub fn update(&self, apis: Vec<Api>, check: bool) -> Result<Vec<PathBuf>, Error> {
        let mut wanted = Vec::new();
        for api in apis {
            wanted.extend(self.render(api)?);
        }
        let mut changes = Vec::new();
        for (path, text) in &wanted {
            if read(path)?.as_ref() != Some(text) {
                changes.push((path.clone(), Some(text)));
            }
        }
        // The directory is the generator's alone, so anything else in it is left over.
        let owned = [Library::Driver, Library::Nvrtc].map(files_of).concat();
        for entry in fs::read_dir(self.0.join(GENERATED)).into_iter().flatten().flatten() {
            if owned.iter().all(|file| self.0.join(file) != entry.path()) {
                changes.push((entry.path(), None));
            }
        }

        let paths = changes.iter().map(|(path, _)| path.clone()).collect();
        if check && !changes.is_empty() {
            return Err(Error::Stale(paths));
        }
        for (path, text) in changes {
            match (text, path.parent()) {
                (Some(text), Some(dir)) => {
                    fs::create_dir_all(dir).map_err(Error::io("create", dir))?;
                    write_file(&path, text)?;
                }
                _ if path.is_dir() => {
                    fs::remove_dir_all(&path).map_err(Error::io("remove", &path))?;
                }
                _ => fs::remove_file(&path).map_err(Error::io("remove", &path))?,
            }
        }
        Ok(paths)
    }
}

fn read(path: &Path) -> Result<Option<String>, Error> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(Error::io("read", path)),
    }
}
