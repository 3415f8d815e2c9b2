//! The files that a script has asked for.

use std::io;
use std::path::{Path, PathBuf};

use cuew_build::Build;
use glob::{MatchOptions, Pattern};

use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub dirs: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    pub globs: Vec<String>,
    pub exclusions: Vec<String>,
}

impl Sources {
    /// `cuew-build` looks through the directories itself, so that cargo hears of a new file.
    pub fn add_to(&self, build: &mut Build) -> Result<()> {
        for dir in &self.dirs {
            build.dir(dir);
        }
        for pattern in self.exclusions.iter().filter(|_| !self.dirs.is_empty()) {
            build.exclude(pattern);
        }
        build.files(self.expand(self.globs.iter().cloned())?);
        Ok(())
    }

    /// Those whose paths end in this pattern.
    pub fn matching(&self, pattern: &str) -> Result<Vec<PathBuf>> {
        let below = |dir: &PathBuf| format!("{}/**/*.cu", Pattern::escape(&dir.to_string_lossy()));
        let mut files = self.expand(self.dirs.iter().map(below).chain(self.globs.clone()))?;
        files.retain(|file| ends_in(file, pattern));
        Ok(files)
    }

    /// The named files and those of `globs`, but for the excluded ones.
    fn expand(&self, globs: impl Iterator<Item = String>) -> Result<Vec<PathBuf>> {
        let mut files = self.files.clone();
        for text in globs {
            let paths = glob::glob(&text)
                .map_err(|error| Error::InvalidConfig(format!("{text:?}: {}", error.msg)))?;
            for path in paths {
                files.push(path.map_err(io::Error::from)?);
            }
        }
        files.retain(|file| !self.exclusions.iter().any(|pattern| ends_in(file, pattern)));
        Ok(files)
    }
}

/// Whether the end of a file's path, or of a directory that it is in, matches.
fn ends_in(file: &Path, pattern: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::default() };
    Pattern::new(&format!("**/{pattern}"))
        .is_ok_and(|pattern| file.ancestors().any(|path| pattern.matches_path_with(path, options)))
}
