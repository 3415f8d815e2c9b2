//! Finds a model's files, in a folder or on the hub.

use std::fs;
use std::path::{Path, PathBuf};

use gpt_model::Result;

use crate::hub::{self, Snapshot};

pub enum Files {
    Folder(PathBuf),
    Hub(Snapshot),
}

impl Files {
    /// A folder comes before a model of the same name on the hub, as in transformers.
    pub fn find(model: &Path) -> Result<Self> {
        let shown = model.display();
        if model.is_dir() {
            return Ok(Self::Folder(model.into()));
        }
        if model.exists() {
            return Err(format!("{shown} is a file: give --model the folder that holds it").into());
        }
        let name = model.to_str().filter(|name| hub::is_name(name)).ok_or_else(|| {
            format!("{shown} is neither a folder nor a name such as distilbert/distilgpt2")
        })?;
        let snapshot = Snapshot::of(name).map_err(|why| {
            format!("{name} is not a folder, and the model hub did not give it: {why}")
        })?;
        Ok(Self::Hub(snapshot))
    }

    /// Reads a file, and names it in any error.
    pub fn parse<T>(&self, name: &str, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let path = match self {
            Self::Folder(folder) => folder.join(name),
            Self::Hub(snapshot) => snapshot.fetch(name)?,
        };
        let read = || {
            let bytes = fs::read(&path)?;
            if bytes.starts_with(b"version https://git-lfs") {
                return Err("it is only a pointer of Git LFS: run `git lfs pull`".into());
            }
            // Some editors on Windows put this mark before a text.
            parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        };
        read().map_err(|why| format!("cannot load {}: {why}", path.display()).into())
    }
}
