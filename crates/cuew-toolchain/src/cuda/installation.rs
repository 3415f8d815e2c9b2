//! The places that may hold CUDA's libraries and their headers, with or without a compiler.

use std::path::{Path, PathBuf};

use super::layout;
use crate::{Environment, Source, Tool, files};

/// A tree of CUDA's libraries: a toolkit, a conda prefix, or all the wheels of one Python.
///
/// Unlike a [`Toolkit`](super::Toolkit), it need hold nothing in particular.
#[derive(Clone, Debug)]
pub struct Installation {
    root: PathBuf,
    source: Source,
    windows: bool,
}

impl Installation {
    /// Each one once, in the order of [`Toolkits`](super::Toolkits). No file is read.
    #[cold]
    #[inline]
    pub fn all(environment: &Environment) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |root: &Path, source| Self::add(&mut all, root, source, environment);
        for name in layout::NAMING_VARIABLES {
            let Some(path) = environment.path(name) else { continue };
            if path.is_dir() && !(layout::is_for_compiler(name) && files::is_bare(path)) {
                add(layout::root_meant_by(layout::root_of_programs(path)), Source::Variable(name));
            } else if let Some(nvcc) = environment.named_tool(path)
                && layout::may_be_nvcc(path, Source::Variable(name))
            {
                add(&root_of(&nvcc), Source::Variable(name));
            }
        }
        layout::active_python_roots(environment, &mut add);
        for dir in &environment.search_path() {
            if let Some(nvcc) = environment.tool_at(&dir.join("nvcc")) {
                add(&root_of(&nvcc), Source::Path);
            }
        }
        for root in &layout::standard_roots(environment) {
            add(root, Source::Standard);
        }
        for root in &layout::other_wheel_dirs(environment) {
            add(root, Source::InactiveWheels);
        }
        all
    }

    /// What somebody may mean by `dir`: the root of a toolkit, a conda prefix, a virtualenv or a
    /// pip install.
    #[cold]
    #[inline]
    pub fn under(dir: &Path, environment: &Environment) -> Vec<Self> {
        let root = layout::root_meant_by(layout::root_of_programs(dir));
        let mut all = Vec::new();
        let own = &["", "Library", layout::WHEELS][..];
        for patterns in [own, layout::wheel_dirs(false), layout::wheel_dirs(true)] {
            for root in &layout::find(root, patterns) {
                Self::add(&mut all, root, Source::Explicit, environment);
            }
        }
        all
    }

    /// The one that has `dir` for a library directory.
    #[cold]
    #[inline]
    pub fn around(dir: &Path, environment: &Environment) -> Option<Self> {
        // An inner root is a target, or a single wheel.
        let (mut above, mut outermost) = (dir.ancestors(), None);
        for _ in 0..4 {
            let root = above.next();
            if root.is_some_and(|root| layout::is_library_dir(root, dir, environment.windows)) {
                outermost = root;
            }
        }
        let root = outermost?;
        let wheels = root.parent().filter(|parent| files::name(parent) == layout::WHEELS);
        let root = wheels.unwrap_or(root).to_owned();
        Some(Self { root, source: Source::Explicit, windows: environment.windows })
    }

    #[cold]
    #[inline]
    pub(crate) fn add(all: &mut Vec<Self>, root: &Path, source: Source, environment: &Environment) {
        let root = files::real(root);
        if all.iter().all(|known| known.root.as_os_str() != root.as_os_str()) {
            all.push(Self { root, source, windows: environment.windows });
        }
    }

    /// The first way in which it was found.
    #[cold]
    #[inline]
    pub fn source(&self) -> Source {
        self.source
    }

    /// Its directories of shared libraries, with links resolved. Among wheels, that of `package`
    /// counts too: some, such as `cutensor`, stand beside NVIDIA's others and not with them.
    #[cold]
    #[inline]
    pub fn library_dirs(&self, package: &str) -> Vec<PathBuf> {
        self.dirs(package, layout::library_dirs(self.windows))
    }

    /// Its directories of headers, in the same way.
    #[cold]
    #[inline]
    pub fn include_dirs(&self, package: &str) -> Vec<PathBuf> {
        self.dirs(package, layout::INCLUDE_DIRS)
    }

    #[cold]
    #[inline]
    fn dirs(&self, package: &str, patterns: &[&str]) -> Vec<PathBuf> {
        let mut parts = layout::find(&self.root, layout::SHARED_WHEEL_ROOTS);
        parts.push(self.root.clone());
        if files::name(&self.root) == layout::WHEELS {
            parts.append(&mut files::entries(&self.root, ""));
            parts.push(self.root.with_file_name(package));
        }
        let mut dirs = Vec::new();
        for part in &parts {
            for dir in &layout::find(part, patterns) {
                files::add_dir(&mut dirs, dir);
            }
        }
        dirs
    }
}

#[cold]
#[inline]
fn root_of(nvcc: &Tool) -> PathBuf {
    let mut dir = layout::followed(nvcc.path());
    dir.pop();
    layout::root_of_programs(&dir).to_owned()
}
