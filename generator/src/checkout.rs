//! A checkout of cuew: where its pinned headers are, and the `update` of its generated files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::model::Api;
use crate::{Error, emit, released, write_file};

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

    /// The pinned headers' directory, if they have been fetched.
    pub fn pinned_headers(&self) -> Option<PathBuf> {
        Some(self.0.join(PINNED_HEADERS)).filter(|dir| dir.is_dir())
    }

    /// Brings the generated files and the list of released names in line with `api`, and returns
    /// the files that were not. With `check`, that is an error and nothing is written.
    pub fn update(&self, mut api: Api, check: bool) -> Result<Vec<PathBuf>, Error> {
        let list = self.0.join(NAME_LIST);
        if let Some(text) = read(&list)? {
            let old = toml::from_str(&text)
                .map_err(|error| Error::NameList { path: list.clone(), source: error.into() })?;
            released::carry_forward(&old, &mut api);
            let breaks = released::breaks(&old, &api);
            if !breaks.is_empty() {
                return Err(Error::Breaks { path: list, breaks });
            }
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
