//! Where a build reads and writes, and names for those places that hold in any checkout.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use crate::error::refuse;
use crate::{Error, Result};

/// What `NAME.cuew/` keeps from one run to the next.
const LOCAL_CACHE: &str = "cache";

pub(crate) struct Paths {
    /// The package's root, where the compilers run.
    pub root: PathBuf,
    /// `NAME.cuew/`, which is wholly ours.
    pub output: PathBuf,
    /// Another such directory, where the script wants the results too.
    pub copy: Option<PathBuf>,
    /// Cargo's `OUT_DIR`, where the script may have written sources.
    pub cargos: Option<PathBuf>,
}

impl Paths {
    pub fn new(name: &str, out_dir: Option<&Path>, cargos: Option<&str>) -> Result<Self> {
        let root = env::current_dir().map_err(Error::io("find", Path::new(".")))?;
        let cargos = cargos.map(|dir| root.join(dir));
        let within =
            |dir: &Path| root.join(dir).join(format!("{name}.cuew")).components().collect();
        let chosen: Option<PathBuf> = out_dir.map(within);
        // A directory outside cargo's is shared by every profile and target, so it gets only a copy.
        let (output, copy) = match (chosen, &cargos) {
            (Some(chosen), Some(cargos)) if !chosen.starts_with(cargos) => {
                (within(cargos), Some(chosen))
            }
            (Some(chosen), _) => (chosen, None),
            (None, Some(cargos)) => (within(cargos), None),
            (None, None) => {
                refuse!(
                    InvalidInput,
                    "OUT_DIR is not set: run this from build.rs, or call `out_dir`"
                )
            }
        };
        let this = Self { root, output, copy, cargos };
        this.argument(&this.output)?;
        Ok(this)
    }

    pub fn local_cache(&self) -> PathBuf {
        self.output.join(LOCAL_CACHE)
    }

    /// Holds a directory for each job, and stays after a failure so that its command can be rerun.
    pub fn work(&self) -> PathBuf {
        self.output.join("work")
    }

    /// Whether this run or its script wrote it. Cargo would take such a file to have changed.
    pub fn is_generated(&self, path: &Path) -> bool {
        self.generated().any(|(_, dir)| path.starts_with(dir))
    }

    /// Whether it is a build's directory such as ours, or cargo's target directory.
    pub fn is_output(&self, dir: &Path) -> bool {
        dir.extension().is_some_and(|extension| extension == "cuew")
            || dir.join("CACHEDIR.TAG").exists()
            || self.cargos.as_ref().is_some_and(|out_dir| holds(dir, out_dir))
    }

    fn generated(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let cargos = self.cargos.as_deref().map(|dir| ("$OUT_DIR", dir));
        [("$OUTPUT", self.output.as_path())].into_iter().chain(cargos)
    }

    /// A path as compilers get it: relative if it is in the package, so that `__FILE__` is too.
    pub fn argument(&self, path: &Path) -> Result<String> {
        let inside = path.strip_prefix(&self.root).ok().filter(|_| !self.is_generated(path));
        let parts = inside.unwrap_or(path).components().filter(|part| *part != Component::CurDir);
        match PathBuf::from_iter(parts).to_str() {
            Some(text) if text.contains(char::is_control) => {
                refuse!(InvalidInput, "the path {path:?} has a control character")
            }
            Some("") => Ok(".".to_owned()),
            // A compiler would take these for an option, or a file of options.
            Some(text) if text.starts_with(['-', '@']) => Ok(format!("./{text}")),
            Some(text) => Ok(text.to_owned()),
            None => refuse!(InvalidInput, "the path {path:?} is not UTF-8"),
        }
    }

    /// Text with the output directories, which differ from build to build, replaced by names.
    pub fn portable(&self, text: &str) -> String {
        self.generated()
            .fold(text.to_owned(), |text, (name, dir)| text.replace(&*dir.to_string_lossy(), name))
    }

    /// The absolute path that a [`portable`](Self::portable) one stands for.
    pub fn local(&self, portable: &str) -> PathBuf {
        let generated = self.generated().find_map(|(name, dir)| {
            Some(format!("{}{}", dir.display(), portable.strip_prefix(name)?).into())
        });
        generated.unwrap_or_else(|| self.root.join(portable))
    }
}

/// Makes a `NAME.cuew/`, or removes what the last run left in it.
pub(crate) fn clear(dir: &Path) -> Result<()> {
    let clear = || {
        fs::create_dir_all(dir)?;
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            match entry.file_type()?.is_dir() {
                true if entry.file_name() == LOCAL_CACHE => {}
                true => fs::remove_dir_all(entry.path())?,
                false => fs::remove_file(entry.path())?,
            }
        }
        Ok(())
    };
    clear().map_err(Error::io("prepare", dir))
}

/// Whether `inner` is `dir` or below it, by whatever links either is reached.
pub(crate) fn holds(dir: &Path, inner: &Path) -> bool {
    matches!((dir.canonicalize(), inner.canonicalize()), (Ok(dir), Ok(inner)) if inner.starts_with(&dir))
}

/// For a compiler that pastes paths into commands for the shell. No escape works there, since it
/// also opens them by itself.
pub(crate) fn check_for_shell(compiler: &str, path: &str) -> Result<()> {
    match path.chars().find(|c| cfg!(unix) && "$`\"\\".contains(*c)) {
        Some(c) => refuse!(
            InvalidInput,
            "{compiler} cannot work with {path}: it would let the shell read the {c} in that path"
        ),
        None => Ok(()),
    }
}

/// `saxpy.sm_90`, without the colons that AMD's targets have and Windows forbids.
pub(crate) fn file_stem(id: &str, target: Option<&str>) -> String {
    target.map_or(id.to_owned(), |target| format!("{id}.{}", target.replace(':', "_")))
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent)
        .and_then(|()| fs::write(path, content))
        .map_err(Error::io("write", path))
}
