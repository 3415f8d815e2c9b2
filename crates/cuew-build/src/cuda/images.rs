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
    let sources = &plan.session.sources;
    let wanted =
        sources.iter().map(|source| plan.targets_of(source)).collect::<Result<Vec<_>>>()?;
    let mut units = Vec::new();
    for (at, wanted) in wanted.iter().enumerate() {
        let brings = |cubin: &Arch, arch| cubin != arch && cubin.to_ptx().as_ref() == Some(arch);
        let is_free = |arch| keeps_ptx(plan) && wanted.iter().any(|cubin| brings(cubin, arch));
        let compiled = wanted.iter().filter(|arch| !is_free(arch));
        units.extend(compiled.map(|arch| (sources[at].size, (at, arch))));
    }
    let job = |(at, arch)| compile(plan, &sources[at], arch).map(|(job, made)| (job, (at, made)));
    let made = plan.session.plan_and_run(units, job, &plan.toolchain)?;

    let mut kernels: Vec<_> = sources.iter().map(|it| BuiltKernel::of_source(it, vec![])).collect();
    for (at, images) in made {
        for mut image in images.into_iter().filter(|it| wanted[at].contains(&it.arches[0])) {
            if image.kind == ImageKind::Ptx {
                image.ptx_version = Some(noted_ptx_version(&image.file)?);
            }
            kernels[at].images.push(image);
        }
    }
    for BuiltKernel { images, .. } in &mut kernels {
        images.sort_by_key(|image| (image.kind == ImageKind::Ptx, image.arches.clone()));
    }
    Ok(Built { kernels, ..Built::default() })
}

/// Compiling a cubin leaves its PTX for nothing, but sccache would not bring that back.
fn keeps_ptx(plan: &Plan) -> bool {
    plan.session.launcher.is_none()
}

/// A cubin's PTX is kept whether or not it is wanted, so that the choice of PTX changes no job.
fn compile(plan: &Plan, source: &Source, arch: &Arch) -> Result<(Job, Vec<BuiltImage>)> {
    let (mut job, mut command) = plan.start(source, Some(arch));
    command.args(gencode(arch));
    let mut images = Vec::new();
    if is_ptx(arch) {
        command.arg("-ptx");
        if plan.session.launcher.is_some() {
            // sccache would give this one key with the first half of the cubin's job, which has more
            // outputs, and each could spoil the other's entry. The option only repeats a default.
            command.arg("-Xcudafe=--display_error_number");
        }
        job.run_to(command, PTX);
    } else {
        command.arg("-cubin");
        if keeps_ptx(plan) {
            command.args(["--keep", "--keep-dir"]).arg(&job.dir);
        }
        job.run_to(command, "code.cubin");
        images.push(finish(plan, &mut job, arch, "code.cubin")?);
        if !keeps_ptx(plan) {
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

/// `output` is any other file of the same job.
pub(super) fn noted_ptx_version(output: &Path) -> Result<Version> {
    let path = output.with_file_name(PTX_VERSION);
    let version = fs::read_to_string(&path).and_then(|text| text.parse().map_err(io::Error::other));
    version.map_err(Error::io("read", &path))
}
