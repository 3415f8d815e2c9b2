//! Headers from a git repository, fetched once for all of a user's builds.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::error::{Error, Result};

const HOME: &str = "CUDAFORGE_HOME";

#[derive(Debug)]
pub(crate) struct Checkout {
    pub name: String,
    pub url: String,
    pub commit: String,
    /// From its root.
    pub include_dirs: Vec<String>,
    pub has_submodules: bool,
}

impl Checkout {
    /// Its root, which outlasts `cargo clean`. The kernel cache knows a header by its path.
    pub fn fetch(&self) -> Result<PathBuf> {
        println!("cargo:rerun-if-env-changed={HOME}");
        let home = env::var_os(HOME).filter(|it| !it.is_empty()).map(PathBuf::from);
        let Some(home) = home.or_else(|| Some(env::home_dir()?.join(".cudaforge"))) else {
            return Err(Error::InvalidConfig(format!("there is no home directory: set {HOME}")));
        };
        let mut hasher = DefaultHasher::new();
        (&self.url, &self.commit, self.has_submodules).hash(&mut hasher);
        let name = self.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let parent = home.join("cuew-checkouts");
        let root = parent.join(format!("{name}-{:016x}", hasher.finish()));
        if !root.is_dir() {
            fs::create_dir_all(&parent)?;
            let new = tempfile::tempdir_in(&parent)?;
            self.fetch_into(new.path())?;
            // Another build may have been quicker.
            fs::rename(new.path(), &root)
                .or_else(|it| if root.is_dir() { Ok(()) } else { Err(it) })?;
        }
        Ok(root)
    }

    fn fetch_into(&self, dir: &Path) -> Result<()> {
        let git = |arguments: &[&str]| self.git(dir, arguments);
        git(&["init", "--quiet"])?;
        git(&["remote", "add", "--", "origin", &self.url])?;
        match git(&["fetch", "--depth=1", "--", "origin", &self.commit]) {
            Ok(()) => git(&["switch", "--detach", "FETCH_HEAD"])?,
            // A server finds no commit by a short hash.
            Err(_) => git(&["fetch", "origin"])
                .and_then(|()| git(&["switch", "--detach", "--", &self.commit]))?,
        }
        if self.has_submodules {
            git(&["submodule", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }

    fn git(&self, dir: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<()> {
        let mut command = Command::new("git");
        // In one of git's hooks, these would lead to the user's own repository.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        let why = match command.current_dir(dir).args(arguments).output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => format!("cannot run git: {error}"),
        };
        let Self { url, commit, .. } = self;
        Err(Error::GitOperationFailed(format!("cannot fetch {commit} of {url}: {why}")))
    }
}
