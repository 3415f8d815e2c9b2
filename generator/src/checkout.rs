//! A checkout of cuew: where its pinned headers are, and the `update` of its generated files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::description::Description;
use crate::model::Api;
use crate::{Error, Library, Plan, Reading, audit, create_file, emit, read_file, released};

const PINS: &str = "vendor-headers/wheels.txt";
const UNPACKED: &str = "vendor-headers/unpacked";
/// The set that has CUDA's own headers, which the others include.
const CUDA_SET: &str = "pinned";

const NAME_LIST_HEADING: &str = "\
# Every generated name that cuew has released. `cuew-gen update` adds to it, and refuses headers
# that would break an entry. See docs/generator.md.

";

/// The root of a checkout.
#[derive(Debug)]
pub struct Checkout(PathBuf);

/// Writes one file of a library.
type Render = fn(&Plan) -> Result<String, Error>;

/// A library's generated files, from the root.
fn files_of(description: &Description) -> Vec<(String, Render)> {
    let Description { name, home, core, .. } = description;
    let in_crate = |file| format!("libraries/cuew-{name}/src/generated/{file}");
    let mut files: Vec<(_, Render)> =
        vec![(home.hdr.clone().unwrap_or(in_crate("hdr.rs")), |plan| Ok(emit::hdr_at_home(plan)))];
    if let Some(types) = &home.types {
        files.push((types.file.clone(), |plan| Ok(emit::types_apart(plan))));
    }
    if description.is_library() {
        files.push((
            home.implementation.clone().unwrap_or(in_crate("impl.rs")),
            emit::implementation,
        ));
    }
    if let Some(core) = core {
        files.push((core.loader.clone(), emit::loader_apart));
    }
    files
}

impl Checkout {
    /// The checkout around the working directory, else the one that this program was built in.
    pub fn find() -> Result<Self, Error> {
        let here = env::current_dir().unwrap_or_default();
        let program = env::current_exe().unwrap_or_default();
        let root = here.ancestors().chain(program.ancestors()).find(|dir| dir.join(PINS).is_file());
        root.map(|root| Self(root.to_owned())).ok_or_else(|| Error::NoCheckout(here.clone()))
    }

    /// A file, given from the root.
    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.0.join(file)
    }

    /// The directory of CUDA's pinned headers, if they have been fetched.
    pub fn cuda_headers(&self) -> Option<PathBuf> {
        Some(self.0.join(UNPACKED).join(CUDA_SET)).filter(|dir| dir.is_dir())
    }

    /// The same for a built-in library's own.
    pub fn pinned_headers(&self, description: &Description) -> Option<PathBuf> {
        let set = description.home.pins.as_ref().unwrap_or(&description.name);
        Some(self.0.join(UNPACKED).join(set)).filter(|dir| dir.is_dir())
    }

    /// Whether it has bindings of this library.
    pub fn has(&self, description: &Description) -> bool {
        files_of(description).iter().any(|(file, _)| self.0.join(file).exists())
    }

    fn name_list(&self, description: &Description) -> PathBuf {
        self.0.join(format!("generator/released/{}.toml", description.name))
    }

    /// The list is empty before the first `update`.
    fn released(&self, description: &Description) -> Result<Api, Error> {
        let path = self.name_list(description);
        toml::from_str(&read_file(&path)?.unwrap_or_default()).map_err(Error::damaged(&path))
    }

    /// `api` with all that was released before.
    pub fn carried_forward(&self, description: &Description, mut api: Api) -> Result<Api, Error> {
        let (path, old) = (self.name_list(description), self.released(description)?);
        released::carry_forward(description, &old, &mut api);
        let breaks = released::breaks(description, &old, &api);
        if breaks.is_empty() { Ok(api) } else { Err(Error::Breaks { path, breaks }) }
    }

    /// Brings the generated files and the lists of released names in line with `readings`, and
    /// returns the files that were not. With `check`, that is an error and nothing is written.
    /// With `are_pinned`, the descriptions are audited. With no reading, what was released is emitted again.
    pub fn update(
        &self,
        readings: Vec<(Library, Option<Reading>)>,
        are_pinned: bool,
        check: bool,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut changes = Vec::new();
        let mut done = Vec::<Plan>::new();
        for (library, reading) in readings {
            let description = &library.description;
            let mut providers = Vec::new();
            for provider in library.providers()? {
                let fresh =
                    done.iter().find(|plan| plan.description.name == provider.description.name);
                let api = fresh.map_or_else(|| provider.released(), |plan| Ok(plan.api.clone()))?;
                providers.push((provider, api));
            }
            let api = match &reading {
                Some(reading) => self.carried_forward(description, reading.api.clone())?,
                None => self.released(description)?,
            };
            let plan = Plan::new(&library, api, &providers)?;
            if let Some(reading) = reading.filter(|_| are_pinned) {
                audit(&plan, &reading, &library.history()?, true)?;
            }
            let list = NAME_LIST_HEADING.to_owned() + &toml::to_string(&plan.api)?;
            let mut wanted = vec![(self.name_list(description), list)];
            for (file, render) in files_of(description) {
                wanted.push((self.0.join(file), render(&plan)?));
            }
            for (path, text) in wanted {
                if read_file(&path)?.as_ref() != Some(&text) {
                    changes.push((path, Some(text)));
                }
            }
            done.push(plan);
        }
        changes.extend(self.strays()?.into_iter().map(|path| (path, None)));

        let paths = changes.iter().map(|(path, _)| path.clone()).collect();
        if check && !changes.is_empty() {
            return Err(Error::Stale { paths, command: "cargo run -p generator -- update" });
        }
        for (path, text) in changes {
            match text {
                Some(text) => create_file(&path, &text)?,
                _ if path.is_dir() => {
                    fs::remove_dir_all(&path).map_err(Error::io("remove", &path))?;
                }
                _ => fs::remove_file(&path).map_err(Error::io("remove", &path))?,
            }
        }
        Ok(paths)
    }

    /// The directories of generated files are the generator's alone, so anything else is left over.
    fn strays(&self) -> Result<Vec<PathBuf>, Error> {
        let files = Library::all()?.into_iter().flat_map(|library| files_of(&library.description));
        let owned: Vec<_> = files.map(|(file, _)| self.0.join(file)).collect();
        let dirs =
            owned.iter().filter_map(|file| file.parent()).filter(|dir| dir.ends_with("generated"));
        let entries = dirs.flat_map(|dir| fs::read_dir(dir).into_iter().flatten().flatten());
        let mut strays: Vec<_> =
            entries.map(|entry| entry.path()).filter(|it| !owned.contains(it)).collect();
        strays.sort();
        strays.dedup();
        Ok(strays)
    }
}
