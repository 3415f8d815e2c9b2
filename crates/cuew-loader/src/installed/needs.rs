//! Finds the file of a library that another needs, or may open later.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use cuew_toolchain::__libraries::cuda_major_in;
use cuew_toolchain::cuda::Installation;
use cuew_toolchain::{Environment, LibraryName, Source, Version};

use super::files;
use super::ranking::{self, Found};
use crate::environment::toolchain_environment;
use crate::finder::{Place, Quest};
use crate::origin::Origin;

/// A library on whose behalf others are looked for.
pub struct Seeker<'a> {
    pub quest: &'a Quest<'a>,
    pub find_installations: fn(&Environment) -> Vec<Installation>,
    /// What that has found, once it was needed.
    pub installations: OnceCell<Vec<Installation>>,
    pub file: &'a Path,
    /// The major version of CUDA that it is for.
    pub cuda: Option<u32>,
}

/// What a description would call the library in this file: `cublaslt` for `cublasLt64_13.dll`.
#[cold]
#[inline]
pub fn plain_name(file_name: &str) -> String {
    let stem = LibraryName::parse(file_name).map_or(file_name, |name| name.stem());
    let stem = stem.strip_suffix("64").unwrap_or(stem);
    stem.strip_prefix("lib").unwrap_or(stem).to_ascii_lowercase()
}

impl Seeker<'_> {
    /// Whether `name` is released together with the library, as cuBLASLt is with cuBLAS and
    /// `cudnn_graph` with cuDNN. No other release's copy will do for such a one.
    #[cold]
    #[inline]
    fn is_its_own(&self, name: &str) -> bool {
        plain_name(name).starts_with(self.quest.description.name)
    }

    /// The copy in the library's own installation.
    #[cold]
    #[inline]
    pub fn beside(&self, name: &str, release: Option<Version>) -> Option<PathBuf> {
        let own = files::companion_in(self.file.parent()?, name, release);
        if own.is_some() || self.is_its_own(name) {
            return own;
        }
        let dirs = files::dirs_around(self.file, &plain_name(name));
        dirs.iter().find_map(|dir| self.copy_in(dir, name))
    }

    /// The copy that a search for that library itself would take: the one that its variable names,
    /// else the best of the machine's installations and the library path.
    #[cold]
    #[inline]
    pub fn elsewhere(&self, name: &str) -> Option<PathBuf> {
        if self.is_its_own(name) {
            return None;
        }
        let (environment, package, mut found) =
            (toolchain_environment(), plain_name(name), Vec::new());
        let mut add = |dirs: Vec<PathBuf>, origin| {
            for dir in &dirs {
                let Some(path) = self.copy_in(dir, name) else { continue };
                let version = files::real_version(&path);
                found.push(Found {
                    place: Place { path, origin },
                    version,
                    cuda: None,
                    is_partial: false,
                });
            }
        };
        let variable = ["CUEW_", &package.to_ascii_uppercase(), "_PATH"].concat();
        let chosen = environment.value(&variable).and_then(|it| std::path::absolute(it).ok());
        let installations = match &chosen {
            Some(chosen) => {
                let dir = chosen.parent().filter(|_| chosen.is_file()).unwrap_or(chosen);
                add(vec![dir.to_owned()], Origin::Installation(Source::Explicit));
                &Installation::under(dir, &environment)
            }
            None => self.installations.get_or_init(|| (self.find_installations)(&environment)),
        };
        for installation in installations {
            add(installation.library_dirs(&package), Origin::Installation(installation.source()));
        }
        if chosen.is_none() {
            for other in self.quest.neighbours {
                add(files::dirs_around(&other.path, &package), Origin::Neighbour);
            }
            add(self.quest.environment.library_dirs(), Origin::System);
        }
        Some(ranking::ranked(found, None, None).into_iter().next()?.path)
    }

    /// One name may serve several versions of CUDA, and copies for another are passed over.
    #[cold]
    #[inline]
    fn copy_in(&self, dir: &Path, name: &str) -> Option<PathBuf> {
        let file = files::companion_in(dir, name, None)?;
        let is_for_other = self.cuda.zip(cuda_major_in(dir)).is_some_and(|(own, its)| own != its);
        (!is_for_other).then_some(file)
    }
}
