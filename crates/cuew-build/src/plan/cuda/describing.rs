//! The jobs that learn what kernels take, for launchers.
//!
//! One costs about as much as a target does. So each source has one for its first target, and one for
//! another only if that target's outline is new, or a parameter is still undescribed.

use std::path::PathBuf;

use cuew_toolchain::Arch;

use super::commands::{Commands, PTX, keeping};
use crate::arches::number;
use crate::plan::job::{Job, Reading, SIGNATURES, Step};
use crate::plan::product::Plan;
use crate::project::Source;
use crate::project::inputs::{DESCRIBING_DIR, DESCRIBING_HEADER, describing_header};
use crate::tools::quoting;

const OUTLINE: &str = "outline";

/// What has cicc write DWARF and keep every parameter, each with the start of what may say so already.
/// nvcc's `-G` would do it, but defines a macro, and yields to `-dopt` with `-lineinfo`.
const FOR_DEBUGGER: [(&str, &str); 3] =
    [("--debug_mode", "--debug_mode"), ("-g", "-g"), ("-O0", "-O")];

/// Whether a job that compiles is to leave an outline. That takes nvcc's `--keep`.
pub(super) fn wants_outline(commands: &Commands) -> bool {
    commands.project.settings.launchers && commands.can_keep()
}

/// Adds the step that makes it, if it is wanted.
pub(super) fn outline(commands: &Commands, job: &mut Job, source: &Source) -> Option<PathBuf> {
    wants_outline(commands).then(|| {
        job.steps.push(Step::Outline { from: format!("{}.cudafe1.gpu", source.stem), to: OUTLINE });
        job.keep(OUTLINE)
    })
}

/// `outlines` has each source's targets, whose jobs must be the plan's first stage.
pub(super) fn add(
    commands: &Commands,
    plan: &mut Plan,
    outlines: Vec<Vec<(&Arch, Option<PathBuf>)>>,
) {
    if !commands.project.settings.launchers {
        return;
    }
    let last = plan.stages.len() - 1;
    for (source, targets) in commands.project.sources.iter().zip(outlines) {
        let mut readings = Vec::<Reading>::new();
        for (arch, outline) in targets {
            let (mut job, signatures) = describe(commands, source, arch);
            job.spared_by = outline.clone().map(|own| (own, readings.clone()));
            // It waits for the answers of the earlier targets.
            let stage =
                if readings.is_empty() || outline.is_none() { 0 } else { last + readings.len() };
            plan.stages.resize_with(plan.stages.len().max(stage + 1), Vec::new);
            plan.stages[stage].push(job);
            readings.push(Reading { target: arch.to_string(), outline, signatures });
        }
        plan.product.readings.push(readings);
    }
}

fn describe(commands: &Commands, source: &Source, arch: &Arch) -> (Job, PathBuf) {
    // sccache would not bring back cicc's C.
    let (mut job, command) =
        commands.start_as(source, Some(arch), Some(format!("{arch}-launchers")), None);
    let target = format!("arch=compute_{0},code=compute_{0}", number(arch));
    let cicc_words = &commands.tools.cicc_words;
    let is_said = |(word, start): &(&str, &str)| {
        cicc_words.iter().any(|it| it == word || (word != start && it.starts_with(start)))
    };
    let options =
        FOR_DEBUGGER.iter().filter(|it| !is_said(it)).map(|it| format!("-Xcicc={}", it.0));
    let dir = commands.project.paths.work.join(DESCRIBING_DIR);
    // With `-ptx`, cicc leaves no C.
    let command =
        (command.args(["-fatbin", "-gencode", &target]).args(keeping(&job)).args(options))
            .args(commands.for_linking())
            .args(quoting::includes(&[dir.to_string_lossy().into_owned()]))
            .args(["-include", DESCRIBING_HEADER])
            // The real compilation gives the warnings.
            .arg("-w");
    job.inputs.push(describing_header(&commands.project.paths).to_string_lossy().into_owned());
    job.run_to(command, "unused.fatbin");
    job.steps.push(Step::Rename { from: format!("{}.ptx", source.stem), to: PTX.to_owned() });
    job.steps.push(Step::ReadSignatures { ptx: PTX, stem: source.stem.clone() });
    let signatures = job.keep(SIGNATURES);
    (job, signatures)
}
