//! Moves a build's files into place. Each is whole from the moment that it has its name.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use cuew_toolchain::{Arch, ImageKind};

use super::{constants, launchers, library, manifest, statics};
use crate::arches::is_ptx;
use crate::cargo::Cargo;
use crate::error::{Error, Result, refuse};
use crate::forwarding;
use crate::plan::{PTX_VERSION, Product};
use crate::project::workshop::Workshop;
use crate::project::{Paths, Project, paths};
use crate::run::Tally;
use crate::settings::Settings;
use crate::signatures::Signatures;
use crate::summary::{BuiltImage, BuiltKernel, Summary};

/// The names that this script has given to cargo, in lower case: a variable's name on Windows, and
/// a file's on macOS, have no case.
static TAKEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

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

pub(crate) fn publish(
    mut product: Product,
    signatures: Option<&Signatures>,
    Tally { compiled, cached }: Tally,
    workshop: &Workshop,
    project: &Project,
    cargo: &Cargo,
) -> Result<Summary> {
    let Project { name, paths, settings, .. } = project;
    let named = signatures.map(|it| launchers::named(it, settings)).transpose()?;
    for BuiltKernel { static_name, images, annotated, .. } in &mut product.kernels {
        images.iter_mut().try_for_each(|image| settle(image, static_name, paths))?;
        if let Some(file) = annotated {
            let place = paths.output.join(format!("{}.mock.ptx", static_name.to_lowercase()));
            fs::rename(&*file, &place).map_err(Error::io("write", &place))?;
            *file = place;
        }
    }
    let (manifest, statics) = (paths.output.join("manifest.json"), paths.output.join("kernels.rs"));
    let launchers = settings.launchers.then(|| paths.output.join("launchers.rs"));
    let annotated = product.kernels.iter().flat_map(|kernel| &kernel.annotated);
    let others = annotated.chain([&manifest, &statics]).chain(&launchers);
    workshop.keep_only(images(&product.kernels).chain(others))?;
    let jumps = forwarding::redirect(&product.objects, product.toolkit, project, cargo)?;
    let library = (!product.objects.is_empty()).then(|| library::archive(&product, project, cargo));

    let Product { kernels, arches, toolkit, not_built, .. } = product;
    let library = library.transpose()?;
    let constants = settings.ptx_constants.then(|| paths.output.join("constants.rs"));
    let summary = Summary {
        kernels,
        arches,
        toolkit,
        library,
        constants,
        manifest,
        not_built,
        compiled,
        cached,
    };
    if let Some(file) = &summary.constants {
        let text = constants::write_texts(name, &summary, file)?;
        replace(file, |new| fs::write(new, text))?;
    }
    replace(&statics, |new| fs::write(new, statics::text(name, &summary) + &jumps))?;
    replace(&summary.manifest, |new| {
        fs::write(new, manifest::text(project, &summary, signatures))
    })?;
    launchers.iter().try_for_each(|file| write_launchers(file, named.as_ref(), name, cargo))?;
    workshop.remove_work();
    paths.copy.iter().try_for_each(|dir| copy(&summary, dir, paths))?;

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

fn write_launchers(
    file: &Path,
    signatures: Option<&Signatures>,
    name: &str,
    cargo: &Cargo,
) -> Result<()> {
    let (text, warnings) =
        signatures.map_or_else(|| (launchers::absent(name), Vec::new()), launchers::text);
    warnings.iter().for_each(|warning| cargo.warn(warning));
    cargo.say("rustc-env", format_args!("CUEW_LAUNCHERS_{name}={}", file.display()));
    replace(file, |new| fs::write(new, text))
}

fn images(kernels: &[BuiltKernel]) -> impl Iterator<Item = &PathBuf> {
    kernels.iter().flat_map(|kernel| &kernel.images).map(|image| &image.file)
}

/// Moves an image out of its job's directory, to a name such as `saxpy.sm_90.fatbin`.
fn settle(image: &mut BuiltImage, kernel: &str, paths: &Paths) -> Result<()> {
    if image.arches.iter().any(is_ptx) {
        let note = image.file.with_file_name(PTX_VERSION);
        let version = fs::read_to_string(&note).and_then(|it| it.parse().map_err(io::Error::other));
        image.ptx_version = Some(version.map_err(Error::io("read", &note))?);
    }
    if image.kind == ImageKind::Ptx && !image.compressed {
        let text = File::options().append(true).open(&image.file);
        text.and_then(|mut text| text.write_all(b"\0")).map_err(Error::io("write", &image.file))?;
    }
    let target = image.arches.first().filter(|_| image.kind != ImageKind::Fatbin);
    let stem = paths::file_stem(&kernel.to_lowercase(), target.map(Arch::to_string).as_deref());
    let extension = image.file.extension().unwrap_or_default().display();
    let place = paths.output.join(format!("{stem}.{extension}"));
    fs::rename(&image.file, &place).map_err(Error::io("write", &place))?;
    image.file = place;
    Ok(())
}

/// `write` makes the new file under another name. The directory must be this run's for now.
fn replace(place: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let new = place.with_file_name(".new");
    write(&new).and_then(|()| fs::rename(&new, place)).map_err(Error::io("write", place))
}

fn copy(summary: &Summary, dir: &Path, paths: &Paths) -> Result<()> {
    // By a link it may be the output directory itself, which this run holds already.
    if paths::holds(dir, &paths.output) {
        return Ok(());
    }
    let workshop = Workshop::enter(dir)?;
    let files = || images(&summary.kernels).chain(&summary.library).chain([&summary.manifest]);
    for file in files() {
        replace(&dir.join(manifest::file_name(file)), |new| fs::copy(file, new).map(drop))?;
    }
    workshop.keep_only(files())
}
