//! A cubin for each source and target, and PTX.

use cuew_toolchain::{Arch, ImageKind};

use super::commands::{CUBIN, Commands, PTX, gencode, keeping};
use super::{annotating, describing, linking};
use crate::arches::is_ptx;
use crate::error::Result;
use crate::plan::job::{Job, Step};
use crate::plan::product::{Doubt, Plan};
use crate::project::Source;
use crate::settings::Output;
use crate::summary::BuiltImage;
use crate::tools::targets::Targets;

/// How the options of ptxas start that change its code, and that PTX itself does not state.
const BEYOND_PTX: [&str; 7] =
    ["-O0", "-O1", "-O2", "-maxrregcount", "--maxrregcount", "-dlcm", "--def-"];

pub(super) fn plan(commands: &Commands, targets: &Targets) -> Result<Plan> {
    let (mut plan, mut jobs, mut outlines) = (Plan::default(), Vec::new(), Vec::new());
    let of_sources = Vec::from_iter(targets.of_sources.iter().map(|it| with_text(commands, it)));
    for (source, wanted) in commands.project.sources.iter().zip(&of_sources) {
        let brings = |cubin: &Arch, arch| cubin != arch && cubin.to_ptx().as_ref() == Some(arch);
        let is_free = |arch| commands.can_keep() && wanted.iter().any(|cubin| brings(cubin, arch));
        let (mut images, mut own_outlines) = (Vec::new(), Vec::new());
        for arch in wanted.iter().filter(|arch| !is_free(arch)) {
            let mut job = compile(commands, source, arch, &mut images)?;
            own_outlines.push((arch, describing::outline(commands, &mut job, source)));
            jobs.push(job);
        }
        outlines.push(own_outlines);
        images.retain(|image| wanted.contains(&image.arches[0]));
        images.sort_by_key(|image| (image.kind == ImageKind::Ptx, image.arches.clone()));
        let texts = images.iter().filter(|it| it.kind == ImageKind::Ptx && is_linked(commands));
        plan.product
            .doubts
            .extend(texts.map(|it| Doubt { file: it.file.clone(), without_ptx: None }));
        let target = annotating::target(commands, wanted);
        let (job, annotated) = target.map(|arch| annotating::job(commands, source, &arch)).unzip();
        jobs.extend(job);
        plan.product.add(source, images).annotated = annotated;
    }
    plan.stages.push(jobs);
    describing::add(commands, &mut plan, outlines);

    let has_text = !is_packed(commands) && of_sources.iter().flatten().any(is_ptx);
    let mut lost = commands.ptxas_options();
    lost.retain(|option| has_text && BEYOND_PTX.iter().any(|start| option.starts_with(start)));
    if !lost.is_empty() {
        let lost = lost.join(" ");
        plan.warnings.push(format!(
            "PTX as text has no place for {lost}, so the driver compiles it without"
        ));
    }
    Ok(plan)
}

/// A constant is PTX, even where the targets have no fallback.
fn with_text(commands: &Commands, wanted: &[Arch]) -> Vec<Arch> {
    let lacks_text = commands.project.settings.ptx_constants && !wanted.iter().any(is_ptx);
    let lowest = wanted.iter().min().and_then(Arch::to_ptx).filter(|_| lacks_text);
    wanted.iter().cloned().chain(lowest).collect()
}

fn is_linked(commands: &Commands) -> bool {
    commands.project.flags.are_relocatable()
}

fn is_packed(Commands { project, .. }: &Commands) -> bool {
    project.settings.is_compressed() && project.settings.output != Output::Ptx
}

/// A cubin's PTX is kept whether or not it is wanted, so that the choice of PTX changes no job.
fn compile(
    commands: &Commands,
    source: &Source,
    arch: &Arch,
    images: &mut Vec<BuiltImage>,
) -> Result<Job> {
    let (mut job, command) = commands.start(source, Some(arch));
    let kept_ptx = Step::Rename { from: format!("{}.ptx", source.stem), to: PTX.to_owned() };
    if is_ptx(arch) && describing::wants_outline(commands) {
        // With `-ptx`, cicc leaves nothing to make the outline from.
        job.run_to(command.args(gencode(arch)).arg("-fatbin").args(keeping(&job)), "unused.fatbin");
        job.steps.push(kept_ptx);
    } else if is_ptx(arch) {
        // sccache would give this one key with the first half of the cubin's job, which has more
        // outputs, and each could spoil the other's entry. The option only repeats a default.
        let apart = (!commands.can_keep()).then_some("-Xcudafe=--display_error_number");
        job.run_to(command.args(gencode(arch)).arg("-ptx").args(apart), PTX);
    } else {
        // That leaves its PTX for nothing.
        let keep = keeping(&job);
        let keep = keep.iter().filter(|_| commands.can_keep());
        let (command, name) = match (commands.tools.has_lto, is_linked(commands)) {
            (true, _) => {
                let (words, name) = linking::for_optimiser(commands, arch);
                (command.args(words).args(arch.to_ptx().iter().flat_map(gencode)), name)
            }
            (false, true) => (command.args(gencode(arch)).arg("-cubin"), "unlinked.cubin"),
            (false, false) => (command.args(gencode(arch)).arg("-cubin"), CUBIN),
        };
        job.run_to(command.args(keep), name);
        if is_linked(commands) {
            linking::link(commands, linking::linker(commands)?, &mut job, arch, &[name.to_owned()]);
        }
        images.push(finish(commands, &mut job, arch, CUBIN)?);
        if !commands.can_keep() {
            return Ok(job);
        }
        job.steps.push(kept_ptx);
    }
    job.note_ptx_version(PTX);
    if is_linked(commands) {
        linking::note_unresolved(commands, &mut job, &[(arch.clone(), PTX.to_owned())]);
    }
    if let Some(ptx) = arch.to_ptx() {
        images.push(finish(commands, &mut job, &ptx, PTX)?);
    }
    Ok(job)
}

/// Adds the step that makes a file fit to embed.
fn finish(commands: &Commands, job: &mut Job, arch: &Arch, file: &str) -> Result<BuiltImage> {
    let kind = if is_ptx(arch) { ImageKind::Ptx } else { ImageKind::Cubin };
    if !is_packed(commands) {
        return Ok(BuiltImage::new(kind, vec![arch.clone()], job.keep(file)));
    }
    let packed = format!("{file}.fatbin");
    commands.pack(job, &packed, &[(arch.clone(), file.to_owned())], &commands.ptxas_options())?;
    Ok(BuiltImage {
        compressed: true,
        ..BuiltImage::new(kind, vec![arch.clone()], job.keep(&packed))
    })
}
