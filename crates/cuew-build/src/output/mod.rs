//! What a build leaves: the images, the manifest, the statics, and a summary for the script.

mod manifest;
mod statics;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::builder::Settings;
use crate::error::refuse;
use crate::session::{Session, Tally};
use crate::sources::{Source, static_name};
use crate::{Arch, Error, ImageKind, Output, Result, Version, paths};

/// The names that this script has given to cargo, in lower case: a variable's name on Windows, and
/// a file's on macOS, have no case.
static TAKEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// What [`Build::compile`](crate::Build::compile) made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// In order of their sources' paths. There are none for a static library.
    pub kernels: Vec<BuiltKernel>,
    /// The targets of the files that have none of their own, with the PTX among them.
    pub arches: Vec<Arch>,
    /// The version of the GPU compiler.
    pub toolkit: Option<Version>,
    /// The static library, if that is what was made.
    pub library: Option<PathBuf>,
    /// The JSON file that lists all this.
    pub manifest: PathBuf,
    /// Why nothing was compiled, if the kernels are optional and the compiler is absent.
    pub not_built: Option<String>,
    /// What a compiler or a linker was run for.
    pub compiled: Vec<Compilation>,
    /// How many more came from the cache.
    pub cached: usize,
}

/// One source and target that the cache did not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Compilation {
    /// The source file or, for a link, the name given to `compile`.
    pub file: PathBuf,
    /// Such as `sm_90` or Metal's `macosx`. There is none where one run serves all targets.
    pub target: Option<String>,
}

/// A source file, or several that were linked, and its images.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuiltKernel {
    /// The file's stem, or the build's name.
    pub name: String,
    /// The name of its static.
    pub static_name: String,
    /// The files, from the package's root if they are in it.
    pub sources: Vec<PathBuf>,
    /// Machine code first, then PTX.
    pub images: Vec<BuiltImage>,
}

/// One file that is embedded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuiltImage {
    /// What the code is.
    pub kind: ImageKind,
    /// What it was compiled for.
    pub arches: Vec<Arch>,
    /// The `.version` of its PTX, if it has any.
    pub ptx_version: Option<Version>,
    /// Whether the code is packed in a compressed fatbin.
    pub compressed: bool,
    /// Where it is. Text ends in NUL.
    pub file: PathBuf,
}

/// What one kind of build made, still in its jobs' directories.
#[derive(Default)]
pub(crate) struct Built {
    pub kernels: Vec<BuiltKernel>,
    pub arches: Vec<Arch>,
    pub toolkit: Option<Version>,
    pub library: Option<PathBuf>,
    pub not_built: Option<String>,
}

impl BuiltKernel {
    pub(crate) fn of_source(source: &Source, images: Vec<BuiltImage>) -> Self {
        let (name, sources) = (source.stem.clone(), vec![source.path.clone().into()]);
        Self { static_name: static_name(&name), name, sources, images }
    }

    pub(crate) fn of_all(session: &Session, images: Vec<BuiltImage>) -> Self {
        let sources = session.sources.iter().map(|source| source.path.clone().into()).collect();
        Self { name: session.name.into(), static_name: static_name(session.name), sources, images }
    }
}

impl BuiltImage {
    pub(crate) fn new(kind: ImageKind, arches: Vec<Arch>, file: PathBuf) -> Self {
        Self { kind, arches, ptx_version: None, compressed: false, file }
    }

    /// Moves it out of its job's directory, to a name such as `saxpy.sm_90.fatbin`.
    fn settle(&mut self, kernel: &str, session: &Session) -> Result<()> {
        let target = self.arches.first().filter(|_| self.kind != ImageKind::Fatbin);
        let stem = paths::file_stem(&kernel.to_lowercase(), target.map(Arch::to_string).as_deref());
        let extension = self.file.extension().unwrap_or_default().display();
        let place = session.paths.output.join(format!("{stem}.{extension}"));
        let mut moved = fs::rename(&self.file, &place);
        if self.kind == ImageKind::Ptx && !self.compressed {
            moved =
                moved.and_then(|()| File::options().append(true).open(&place)?.write_all(b"\0"));
        }
        moved.map_err(Error::io("write", &place))?;
        self.file = place;
        Ok(())
    }
}

pub(crate) fn refuse_second_use(name: &str, settings: &Settings) -> Result<()> {
    let taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
    if !settings.silent && taken.contains(&name.to_lowercase()) {
        refuse!(
            InvalidInput,
            "this script has already compiled `{name}`; give each build its own name"
        );
    }
    Ok(())
}

/// The kernels that there would have been, with no images.
pub(crate) fn not_built(session: &Session, why: String) -> Built {
    session.cargo.warn(format_args!("`{}` is built without its kernels: {why}", session.name));
    let kernels = match session.settings.output {
        Output::StaticLibrary => Vec::new(),
        Output::Linked => vec![BuiltKernel::of_all(session, Vec::new())],
        _ => session.sources.iter().map(|it| BuiltKernel::of_source(it, Vec::new())).collect(),
    };
    Built { kernels, not_built: Some(why), ..Built::default() }
}

pub(crate) fn finish(session: &Session, built: Built) -> Result<Summary> {
    let Built { mut kernels, arches, toolkit, library, not_built } = built;
    let Session { name, cargo, paths, settings, .. } = session;
    for BuiltKernel { static_name, images, .. } in &mut kernels {
        images.iter_mut().try_for_each(|image| image.settle(static_name, session))?;
    }
    // Nothing in it is needed, and the next run clears whatever stays.
    let _ = fs::remove_dir_all(paths.work());

    let Tally { mut compiled, cached } = session.take_tally();
    compiled.sort();
    let (manifest, statics) = (paths.output.join("manifest.json"), paths.output.join("kernels.rs"));
    let summary =
        Summary { kernels, arches, toolkit, library, manifest, not_built, compiled, cached };
    paths::write(&summary.manifest, manifest::text(session, &summary))?;
    paths::write(&statics, statics::text(&summary))?;
    paths.copy.iter().try_for_each(|dir| copy(&summary, dir))?;

    let manifest = summary.manifest.display();
    cargo.say("rustc-env", format_args!("CUEW_KERNELS_{name}={}", statics.display()));
    cargo.say("rustc-env", format_args!("CUEW_MANIFEST_{name}={manifest}"));
    // With `links`, dependent scripts get this as DEP_<LINKS>_<NAME>_MANIFEST.
    cargo.say(&format!("{name}_manifest"), manifest);
    if !settings.silent {
        TAKEN.lock().unwrap_or_else(PoisonError::into_inner).push(name.to_lowercase());
    }
    Ok(summary)
}

fn copy(summary: &Summary, dir: &Path) -> Result<()> {
    let images = summary.kernels.iter().flat_map(|kernel| &kernel.images).map(|image| &image.file);
    images.chain(&summary.library).chain([&summary.manifest]).try_for_each(|file| {
        let place = dir.join(manifest::file_name(file));
        fs::copy(file, &place).map(drop).map_err(Error::io("write", &place))
    })
}
