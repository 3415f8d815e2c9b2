//! A checkout of cuew: where its pinned headers are, and the `update` of its generated files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::model::Api;
use crate::{Error, Headers, Reading, emit, released, rules, write_file};

const PINS: &str = "vendor-headers/wheels.txt";
const PINNED_HEADERS: &str = "vendor-headers/unpacked/pinned";
const GENERATED: &str = "src/generated";
const NAME_LIST: &str = "generator/released/driver.toml";

const NAME_LIST_HEADING: &str = "\
# Every generated name that cuew has released. `cuew-gen update` adds to it, and refuses headers
# that would break an entry. See docs/generator.md.

";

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
    pub fn read_pinned(&self) -> Result<Option<Api>, Error> {
        let dir = self.0.join(PINNED_HEADERS);
        if !dir.is_dir() {
            return Ok(None);
        }
        let Reading { api, left_out } = Reading::of(&Headers::find(&[dir])?)?;
        // A rule is still in use when its subject has left the headers and is carried forward.
        let mut whole = api.clone();
        released::carry_forward(&self.released()?, &mut whole);
        let findings = [left_out, rules::audit(&whole)].concat();
        if findings.is_empty() { Ok(Some(api)) } else { Err(Error::RulesOutOfDate(findings)) }
    }

    /// The list of released names, which is empty before the first `update`.
    fn released(&self) -> Result<Api, Error> {
        let path = self.0.join(NAME_LIST);
        toml::from_str(&read(&path)?.unwrap_or_default())
            .map_err(|error| Error::NameList { path, source: error.into() })
    }

    /// Brings the generated files and the list of released names in line with `api`, and returns
    /// the files that were not. With `check`, that is an error and nothing is written.
    pub fn update(&self, mut api: Api, check: bool) -> Result<Vec<PathBuf>, Error> {
        let list = self.0.join(NAME_LIST);
        let old = self.released()?;
        released::carry_forward(&old, &mut api);
        let breaks = released::breaks(&old, &api);
        if !breaks.is_empty() {
            return Err(Error::Breaks { path: list, breaks });
        }

        let generated = self.0.join(GENERATED);
        let wanted = [
            (generated.join("hdr.rs"), emit::hdr(&api)),
            (generated.join("impl.rs"), emit::implementation(&api)),
            (list, NAME_LIST_HEADING.to_owned() + &toml::to_string(&api)?),
        ];
        let mut changes = Vec::new();
        for (path, text) in &wanted {
            if read(path)?.as_ref() != Some(text) {
                changes.push((path.clone(), Some(text)));
            }
        }
        // The directory is the generator's alone, so anything else in it is left over.
        for entry in fs::read_dir(&generated).into_iter().flatten().flatten() {
            if wanted.iter().all(|(path, _)| *path != entry.path()) {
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
