//! A cubin for each source and target, and PTX.

use std::io::Write;
use std::path::Path;
use std::{fs, io};

use super::plan::{Plan, gencode};
use crate::job::Job;
use crate::output::{Built, BuiltImage, BuiltKernel};
use crate::sources::Source;
use crate::targets::is_ptx;
use crate::{Arch, Error, ImageKind, Output, Result, Version};

pub(super) const PTX: &str = "code.ptx";
const PTX_VERSION: &str = "ptx-version";

pub(super) fn build(plan: &Plan) -> Result<Built> {
    let (mut jobs, mut kernels) = (Vec::new(), Vec::new());
    for source in &plan.session.sources {
        let wanted = plan.targets_of(source)?;
        let mut images: Vec<BuiltImage> = Vec::new();
        for arch in &wanted {
            // The cubins come first, and may have brought their PTX.
            if images.iter().all(|image| !image.arches.contains(arch)) {
                let (job, made) = compile(plan, source, arch)?;
                images.extend(made.into_iter().filter(|image| wanted.contains(&image.arches[0])));
                jobs.push(job);
            }
        }
        images.sort_by_key(|image| image.kind == ImageKind::Ptx);
        kernels.push(BuiltKernel::of_source(source, images));
    }
    plan.session.run(jobs, &plan.toolchain)?;

    for image in kernels.iter_mut().flat_map(|kernel| &mut kernel.images) {
        if image.kind == ImageKind::Ptx {
            image.ptx_version =
                Some(noted_ptx_version(image.file.parent().unwrap_or(&image.file))?);
        }
    }
    Ok(Built { kernels, ..Built::default() })
}

/// A cubin's PTX is kept whether or not it is wanted, so that the choice of PTX changes no job.
fn compile(plan: &Plan, source: &Source, arch: &Arch) -> Result<(Job, Vec<BuiltImage>)> {
    let (mut job, mut command) = plan.start(source, Some(arch));
    command.args(gencode(arch));
    let mut images = Vec::new();
    if is_ptx(arch) {
        command.arg("-ptx");
        job.run_to(command, PTX);
    } else {
        // sccache would not bring back what `--keep` leaves.
        let keeps_ptx = plan.session.launcher.is_none();
        command.arg("-cubin");
        if keeps_ptx {
            command.args(["--keep", "--keep-dir"]).arg(&job.dir);
        }
        job.run_to(command, "code.cubin");
        images.push(finish(plan, &mut job, arch, "code.cubin")?);
        if !keeps_ptx {
            return Ok((job, images));
        }
        let kept = format!("{}.ptx", source.stem);
        job.tidy(move |dir| fs::rename(dir.join(kept), dir.join(PTX)));
    }
    note_ptx_version(&mut job);
    if let Some(ptx) = arch.to_ptx() {
        images.push(finish(plan, &mut job, &ptx, PTX)?);
    }
    Ok((job, images))
}

/// Adds the step that makes a file fit to embed.
fn finish(plan: &Plan, job: &mut Job, arch: &Arch, file: &str) -> Result<BuiltImage> {
    let settings = plan.session.settings;
    let kind = if is_ptx(arch) { ImageKind::Ptx } else { ImageKind::Cubin };
    if settings.uncompressed || settings.output == Output::Ptx {
        return Ok(BuiltImage::new(kind, vec![arch.clone()], job.keep(file)));
    }
    let packed = format!("{file}.fatbin");
    plan.pack(job, &packed, &[(arch.clone(), file.to_owned())])?;
    Ok(BuiltImage {
        compressed: true,
        ..BuiltImage::new(kind, vec![arch.clone()], job.keep(&packed))
    })
}

/// Copies the PTX's `.version` to a file of its own. nvcc's version does not tell it.
pub(super) fn note_ptx_version(job: &mut Job) {
    job.keep(PTX_VERSION);
    job.tidy(|dir| {
        let ptx = fs::read(dir.join(PTX))?;
        let mut lines = ptx.split(|byte| *byte == b'\n');
        let version = lines.find_map(|line| line.strip_prefix(b".version"));
        let version = version.ok_or_else(|| io::Error::other("the PTX has no .version"))?;
        fs::File::create(dir.join(PTX_VERSION))?.write_all(version)
    });
}

pub(super) fn noted_ptx_version(dir: &Path) -> Result<Version> {
    let path = dir.join(PTX_VERSION);
    let version = fs::read_to_string(&path).and_then(|text| text.parse().map_err(io::Error::other));
    version.map_err(Error::io("read", &path))
}
