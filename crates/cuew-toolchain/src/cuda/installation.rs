//! The places that may hold CUDA's libraries and their headers, with or without a compiler.

use std::path::{Path, PathBuf};

use super::roots;
use crate::layout::Layout;
use crate::{Environment, Source, Tool, files, layout, places};

/// A tree of CUDA's libraries: a toolkit, a conda prefix, or all the wheels of one Python.
///
/// Unlike a [`Toolkit`](super::Toolkit), it need hold nothing in particular.
#[derive(Clone, Debug)]
pub struct Installation {
    root: PathBuf,
    source: Source,
    layout: &'static Layout,
    /// The one library that it is for, if it is not for all.
    only: Option<&'static str>,
}

impl Installation {
    /// Each one once: those of a single library, such as `CUDNN_PATH` names, and then the rest in the
    /// order of [`Toolkits`](super::Toolkits). No file is read.
    #[cold]
    #[inline]
    pub fn all(environment: &Environment) -> Vec<Self> {
        let (layout, mut all) = (environment.layout(), Vec::new());
        for &(package, place @ (base, _)) in layout.own_roots {
            let source =
                if base == layout::SYSTEM { Source::Standard } else { Source::Variable(base) };
            for root in &places::find_places(environment, &[place]) {
                all.push(Self { root: files::real(root), source, layout, only: Some(package) });
            }
        }
        let mut add = |root: &Path, source| Self::add(&mut all, root, source, environment);
        for name in roots::NAMING_VARIABLES {
            let Some(path) = environment.path(name) else { continue };
            if path.is_dir() && !(roots::is_for_compiler(name) && files::is_bare(path)) {
                add(roots::root_meant_by(roots::root_of_programs(path)), Source::Variable(name));
            } else if let Some(nvcc) = environment.named_tool(path)
                && roots::may_be_nvcc(path, Source::Variable(name))
            {
                add(&root_of(&nvcc), Source::Variable(name));
            }
        }
        // NVIDIA's directory need not be there for a wheel that stands beside it.
        places::active_python_roots(environment, "", &mut |dir, source| match source {
            Source::Wheels => add(&dir.join(layout::WHEELS), source),
            _ => add(dir, source),
        });
        for dir in &environment.search_path() {
            if let Some(nvcc) = environment.tool_at(&dir.join("nvcc")) {
                add(&root_of(&nvcc), Source::Path);
            }
        }
        for root in &places::find_places(environment, layout.cuda_roots) {
            add(root, Source::Standard);
        }
        for site in &places::other_python_roots(environment, "") {
            add(&site.join(layout::WHEELS), Source::InactiveWheels);
        }
        all
    }

    /// What somebody may mean by `dir`: the root of a toolkit, a conda prefix, a virtualenv or a
    /// pip install.
    #[cold]
    #[inline]
    pub fn under(dir: &Path, environment: &Environment) -> Vec<Self> {
        let root = roots::root_meant_by(roots::root_of_programs(dir));
        let mut all = Vec::new();
        let mut add = |root: &Path| Self::add(&mut all, root, Source::Explicit, environment);
        places::find(root, layout::IN_ROCM_FOLDER).iter().for_each(|root| add(root));
        add(&root.join(layout::WINDOWS.conda_root));
        for patterns in [&[""], layout::LINUX.site_dirs, layout::WINDOWS.site_dirs] {
            for site in &places::find(root, patterns) {
                add(&site.join(layout::WHEELS));
                add(&site.join(layout::ROCM_WHEEL));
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
            if root.is_some_and(|root| roots::is_library_dir(root, dir, environment.layout())) {
                outermost = root;
            }
        }
        let root = outermost?;
        let wheels = root.parent().filter(|parent| files::name(parent) == layout::WHEELS);
        let root = wheels.unwrap_or(root).to_owned();
        Some(Self { root, source: Source::Explicit, layout: environment.layout(), only: None })
    }

    #[cold]
    #[inline]
    pub(crate) fn add(all: &mut Vec<Self>, root: &Path, source: Source, environment: &Environment) {
        let root = files::real(root);
        if all
            .iter()
            .all(|known| known.only.is_some() || known.root.as_os_str() != root.as_os_str())
        {
            all.push(Self { root, source, layout: environment.layout(), only: None });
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
        self.dirs(package, self.layout.library_dirs)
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
        if self.only.is_some_and(|only| only != package) {
            return Vec::new();
        }
        let mut parts = places::find(&self.root, layout::SHARED_WHEEL_ROOTS);
        parts.push(self.root.clone());
        if files::name(&self.root) == layout::WHEELS {
            parts.append(&mut files::entries(&self.root, ""));
            parts.push(self.root.with_file_name(package));
        }
        for row in &layout::SDK_PARTS {
            let find = |it: &&str| {
                places::find(&self.root, &[&it.replace("NAME", files::name(&self.root))]).pop()
            };
            parts.extend(row.iter().filter_map(find).find(|dir| dir.is_dir()));
        }
        let mut dirs = Vec::new();
        for part in &parts {
            for dir in &places::find(part, patterns) {
                files::add_dir(&mut dirs, dir);
            }
        }
        dirs
    }
}

#[cold]
#[inline]
fn root_of(nvcc: &Tool) -> PathBuf {
    let mut dir = roots::followed(nvcc.path());
    dir.pop();
    let (root, [compilers, toolkit]) = (roots::root_of_programs(&dir), layout::SDK_COMPILERS);
    let is_sdks = files::name(root) == compilers && root.with_file_name(toolkit).is_dir();
    if is_sdks { root.with_file_name(toolkit) } else { root.to_owned() }
}
