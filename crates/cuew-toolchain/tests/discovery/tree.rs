//! A scratch directory that stands for a machine.

use std::fs;
use std::path::{Path, PathBuf};

use cuew_toolchain::Environment;
use tempfile::TempDir;

pub struct Tree {
    _dir: TempDir,
    root: PathBuf,
}

impl Tree {
    /// Makes each of `files`, empty and executable.
    pub fn of(files: &[&str]) -> Self {
        let dir = TempDir::with_prefix("a trée ").unwrap();
        let root =
            if cfg!(windows) { dir.path().into() } else { dir.path().canonicalize().unwrap() };
        let tree = Self { _dir: dir, root };
        files.iter().for_each(|file| tree.write(file, ""));
        tree
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(PathBuf::from_iter(relative.split('/')))
    }

    pub fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// `path` from the root, with forward slashes.
    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap().to_str().unwrap().replace('\\', "/")
    }

    /// A list of paths in the tree, as a variable holds it.
    pub fn list(&self, dirs: &[&str], separator: &str) -> String {
        let dirs: Vec<_> = dirs.iter().map(|dir| self.path(dir).display().to_string()).collect();
        dirs.join(separator)
    }

    #[cfg(unix)]
    pub fn linux(&self) -> Environment {
        Environment::empty().with_root(&self.root)
    }

    pub fn windows(&self) -> Environment {
        Environment::empty()
            .with_windows_layout(true)
            .with("PROGRAMFILES", self.path("Program Files"))
    }
}
