//! The inputs that are not sources.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::paths::{self, Paths};
use crate::cargo::Cargo;
use crate::error::{Error, Result, refuse};
use crate::interest::Interest;
use crate::settings::{Flags, Settings};

/// In the work directory, where no job's is called so. The jobs that describe kernels include its one header.
pub(crate) const DESCRIBING_DIR: &str = "describing-header";
pub(crate) const DESCRIBING_HEADER: &str = "cuew-describing.h";

/// DWARF leaves out a parameter that is `__grid_constant__`. The toolkit defines that macro in its first
/// header, in another way for each host compiler, so only a later header can take it away.
const DESCRIBING_TEXT: &str = "#undef __grid_constant__\n#define __grid_constant__\n";

pub(crate) fn describing_header(paths: &Paths) -> PathBuf {
    paths.work.join(DESCRIBING_DIR).join(DESCRIBING_HEADER)
}

pub(super) fn write_describing_header(paths: &Paths) -> Result<()> {
    paths::write(&describing_header(paths), DESCRIBING_TEXT)
}

/// The files in `Build::dependency`, and the files of options that flags name.
pub(super) fn dependencies(
    settings: &Settings,
    flags: &Flags,
    paths: &Paths,
    cargo: &Cargo,
) -> Result<Vec<String>> {
    let lists = flags.values(&["-optf", "--options-file"]);
    let options = lists.iter().flat_map(|list| list.split(','));
    let options = options.chain(flags.words().filter_map(|word| word.strip_prefix('@')));
    let options = options.map(Path::new).filter(|path| path.is_file());

    let mut files = Vec::new();
    for path in settings.dependencies.iter().map(PathBuf::as_path).chain(options) {
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry =
                entry.map_err(|error| Error::io("read the dependency", path)(error.into()))?;
            if entry.file_type().is_file() {
                files.push(paths.argument(entry.path())?);
                cargo.depend_on(Interest::Content(entry.into_path()));
            } else if entry.file_type().is_dir() {
                cargo.depend_on(Interest::Entries(entry.into_path()));
            }
        }
    }
    Ok(files)
}

/// Also writes the headers that were given as text.
pub(super) fn include_dirs(
    settings: &Settings,
    paths: &Paths,
    cargo: &Cargo,
) -> Result<Vec<String>> {
    // No job's directory is called so: a source's id has a number after any dash.
    let written = paths.work.join("given-headers");
    for (given, text) in &settings.headers {
        let name = given.replace('\\', "/");
        let is_plain = Path::new(&name).components().all(|it| matches!(it, Component::Normal(_)));
        if name.is_empty() || !is_plain || name.contains(|c: char| c == '"' || c.is_control()) {
            refuse!(InvalidInput, "{given:?} is no name for a header: write it like config/tile.h");
        }
        if written.join(&name).exists() {
            refuse!(InvalidInput, "the header {given:?} is given twice");
        }
        // Its `__FILE__` is then its name, and not a path that holds for this run alone.
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        paths::write(&written.join(&name), format!("#line 1 \"{name}\"\n{text}"))?;
    }
    for missing in settings.includes.iter().filter(|dir| !dir.is_dir()) {
        cargo.warn(format_args!("there is no include directory {}", missing.display()));
    }
    let written = Some(&written).filter(|_| !settings.headers.is_empty());
    written.into_iter().chain(&settings.includes).map(|dir| paths.argument(dir)).collect()
}
