//! Finds NVIDIA's headers under the directories that the user names.

use std::fs;
use std::path::{Path, PathBuf};

use cuew_toolchain::cuda::{Toolkit, Toolkits};
use cuew_toolchain::{Environment, Source, Version};

use crate::{Error, Library};

pub(crate) const MAX_HEADER_BYTES: u64 = 64 << 20;
pub(crate) const OLDEST_RELEASE: Version = Version::new(11, 2);

/// Where toolkits, conda prefixes and pip's wheels keep headers, from their root.
const INCLUDE_DIRS: [&str; 11] = [
    "",
    "include",
    "targets/x86_64-linux/include",
    "targets/sbsa-linux/include",
    "Library/include",
    "cu13/include",
    "cuda_runtime/include",
    "cuda_nvrtc/include",
    "nvidia/cu13/include",
    "nvidia/cuda_nvrtc/include",
    "nvidia/cuda_runtime/include",
];

/// One of NVIDIA's headers.
#[derive(Debug)]
pub(crate) struct Header {
    pub name: &'static str,
    pub path: PathBuf,
    /// The companion whose `PFN_` typedefs carry first versions. CUDA 11.2 has none.
    pub typedefs: Option<PathBuf>,
}

/// The headers of one run. The first is the main one.
#[derive(Debug)]
pub struct Headers {
    pub(crate) library: Library,
    pub(crate) files: Vec<Header>,
    pub(crate) dirs: Vec<PathBuf>,
}

impl Headers {
    /// Takes each header from the first of `roots` that has it. A root is an include directory, a
    /// toolkit's or a virtualenv's root, or a header standing for its directory.
    pub fn find(library: Library, roots: &[PathBuf]) -> Result<Self, Error> {
        let mut dirs = Vec::new();
        for root in roots {
            let path = fs::canonicalize(root).map_err(|_| Error::NoDirectory(root.clone()))?;
            let root = path.parent().filter(|_| path.is_file()).unwrap_or(&path);
            dirs.extend(INCLUDE_DIRS.iter().map(|dir| root.join(dir)).filter(|dir| dir.is_dir()));
            dirs.extend(wheels_in_virtualenv(root));
        }

        let mut files = Vec::new();
        for &(name, required) in library.headers() {
            match first(&dirs, name)? {
                Some(path) => {
                    let typedefs = first(&dirs, &name.replace(".h", "Typedefs.h"))?;
                    files.push(Header { name, path, typedefs });
                }
                None if required => {
                    return Err(Error::MissingHeader { header: name, searched: roots.to_vec() });
                }
                None => {}
            }
        }
        Ok(Self { library, files, dirs })
    }

    pub(crate) fn main(&self) -> &Path {
        &self.files[0].path
    }
}

fn wheels_in_virtualenv(root: &Path) -> Vec<PathBuf> {
    let toolkits = Toolkits::find(&Environment::empty().with("VIRTUAL_ENV", root));
    let wheels = toolkits.iter().filter(|toolkit| toolkit.source() == Source::Wheels);
    wheels.flat_map(Toolkit::include_dirs).collect()
}

fn first(dirs: &[PathBuf], name: &str) -> Result<Option<PathBuf>, Error> {
    let Some(path) = dirs.iter().map(|dir| dir.join(name)).find(|path| path.is_file()) else {
        return Ok(None);
    };
    if fs::metadata(&path).map_err(Error::io("read", &path))?.len() > MAX_HEADER_BYTES {
        return Err(Error::TooLarge(path));
    }
    Ok(Some(path))
}
