//! Checking the script's settings, and preparing the inputs that are not sources.

use std::path::{Component, PathBuf};

use walkdir::WalkDir;

use crate::builder::{Kind, Settings};
use crate::cargo::Cargo;
use crate::error::refuse;
use crate::paths::{self, Paths};
use crate::{Error, Output, Result};

pub(crate) fn check(settings: &Settings, name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if name.is_empty() || name.len() > 100 || !name.chars().all(is_allowed) {
        refuse!(InvalidInput, "{name:?} is no name: use 1 to 100 ASCII letters, digits, _ and -");
    }
    let (kind, output) = (settings.kind, settings.output);
    match (kind, output) {
        (Kind::Cuda, _) | (Kind::Hip | Kind::Metal, Output::Images) => {}
        (Kind::Metal, Output::Linked) | (Kind::Cpp, Output::StaticLibrary) => {}
        _ => refuse!(InvalidInput, "a {kind:?} build cannot make `Output::{output:?}`"),
    }
    // The driver loads one of a fatbin's targets, so a file that some lack would be lost.
    if let (Output::Linked, [(file, _), ..]) = (output, &settings.file_arches[..]) {
        refuse!(
            InvalidInput,
            "linked files share their targets, so {} cannot have its own; \
             test __CUDA_ARCH__ in it, or compile it under another name",
            file.display()
        );
    }
    if let Some(level @ 4..) = settings.opt_level {
        refuse!(InvalidInput, "there is no optimisation level {level}: use 0 to 3");
    }
    settings.defines.iter().try_for_each(|define| define.check(settings))
}

/// The files in `Build::dependency`.
pub(crate) fn dependencies(settings: &Settings, paths: &Paths) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for path in &settings.dependencies {
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry =
                entry.map_err(|error| Error::io("read the dependency", path)(error.into()))?;
            if entry.file_type().is_file() {
                files.push(paths.argument(entry.path())?);
            }
        }
    }
    Ok(files)
}

/// Also writes the headers that were given as text.
pub(crate) fn include_dirs(
    settings: &Settings,
    paths: &Paths,
    cargo: &Cargo,
) -> Result<Vec<String>> {
    let written = paths.output.join("include");
    for (name, text) in &settings.headers {
        let path = PathBuf::from(name.replace('\\', "/"));
        if name.is_empty() || !path.components().all(|part| matches!(part, Component::Normal(_))) {
            refuse!(InvalidInput, "{name:?} is no name for a header: write it like config/tile.h");
        }
        if written.join(&path).exists() {
            refuse!(InvalidInput, "the header {name:?} is given twice");
        }
        paths::write(&written.join(path), text)?;
    }
    for missing in settings.includes.iter().filter(|dir| !dir.is_dir()) {
        cargo.warn(format_args!("there is no include directory {}", missing.display()));
    }
    let written = Some(&written).filter(|_| !settings.headers.is_empty());
    written.into_iter().chain(&settings.includes).map(|dir| paths.argument(dir)).collect()
}
