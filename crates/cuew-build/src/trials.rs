//! For a CUDA source that did not compile: finds the targets at fault by trying them one at a time, and
//! leaves them out or names the setting that does.
//!
//! nvcc's own error often names no target, and a static library's job has them all at once.

use std::collections::BTreeSet;
use std::path::Path;

use cuew_toolchain::Arch;

use crate::arches::{are_alike, is_plain, is_ptx, list, number};
use crate::cargo::Cargo;
use crate::error::{Error, ErrorKind, Result};
use crate::project::{Project, Source};
use crate::settings::Output;
use crate::tools::cuda::Cuda;
use crate::tools::nvcc::Nvcc;
use crate::tools::targets::{Offer, Targets};
use crate::tools::{Identity, advice};
use crate::{plan, run};

/// How ptxas says that an instruction or a feature is not for this target.
const LACKS: [&str; 2] = ["not supported on .target", "requires .target"];

pub(crate) struct Trials<'a> {
    pub project: &'a Project,
    pub nvcc: &'a Nvcc,
    pub tools: &'a Cuda,
    pub identity: &'a Identity,
    pub cargo: &'a Cargo,
}

impl Trials<'_> {
    /// Adds to the error of a build for these targets, if the choice of targets is its cause.
    pub fn explain(&self, error: Error, targets: &Targets) -> Error {
        let Some(index) = self.source_at_fault(&error) else { return error };
        let (source, wanted) =
            (&self.project.sources[index], machine_code(&targets.of_sources[index]));
        let is_lack = LACKS.iter().any(|words| error.log().is_some_and(|log| log.contains(words)));
        let compiles = |arch: &Arch| self.compiles(source, arch);

        // A mistake in the source fails on all, and is not worth a compilation for each.
        let ends = BTreeSet::from_iter(wanted.first().into_iter().chain(wanted.last()));
        let good_ends = Vec::from_iter(ends.iter().copied().filter(|arch| compiles(arch)));
        if good_ends.is_empty() && !is_lack {
            return error.for_target(&list(&wanted, ", "));
        }
        let (mut good, bad): (Vec<_>, Vec<_>) = wanted.iter().cloned().partition(|arch| {
            if ends.contains(arch) { good_ends.contains(&arch) } else { compiles(arch) }
        });
        if bad.is_empty() {
            return error;
        }
        let specific = Vec::from_iter(self.specific(&bad).into_iter().filter(compiles));
        good.extend(specific.iter().cloned());
        good.sort();
        error.for_target(&list(&bad, ", ")).note(self.cure(source, &bad, &specific, &good))
    }

    /// Takes from the source at fault the targets that it does not compile for. Gives the error back if there
    /// are none, or no others.
    pub fn narrow(&self, error: Error, targets: &mut Targets) -> Result<()> {
        let Self { project, cargo, .. } = *self;
        let may_narrow = error.is_refusal() && project.settings.output != Output::Linked;
        let Some(index) = self.source_at_fault(&error).filter(|_| may_narrow) else {
            return Err(self.explain(error, targets));
        };
        let (source, own) = (&project.sources[index], &mut targets.of_sources[index]);
        // A static library's job names no target. That for the mock has a word after its target.
        let named = error.target().and_then(|it| it.split('-').next()?.parse::<Arch>().ok());
        let mut suspects = machine_code(own);
        suspects.retain(|arch| named.as_ref().is_none_or(|named| are_alike(named, arch)));
        let (_, bad) = self.sort_out(source, suspects)?;
        let (specific, _) = self.sort_out(source, self.specific(&bad))?;

        let is_bad = |arch: &Arch| bad.iter().any(|it| are_alike(it, arch));
        let lost_ptx = own.iter().any(|arch| is_ptx(arch) && is_bad(arch));
        own.retain(|arch| !is_bad(arch));
        own.extend(specific.iter().cloned());
        let lowest = own.iter().filter(|arch| is_plain(arch)).min();
        own.extend(lowest.and_then(Arch::to_ptx).filter(|_| lost_ptx));
        if project.settings.output == Output::Ptx {
            *own = own.iter().filter_map(Arch::to_ptx).collect();
        }
        own.sort_by_key(|arch| (is_ptx(arch), arch.clone()));
        own.dedup();
        if bad.is_empty() || own.is_empty() {
            return Err(error);
        }
        let instead = if specific.is_empty() {
            "is left out there".to_owned()
        } else {
            format!("gets {}", list(&specific, ", "))
        };
        cargo.warn(format_args!(
            "{} does not compile for {}, and {instead}",
            source.path,
            list(&bad, ", ")
        ));
        Ok(())
    }

    /// Its place among the sources, if other targets might mend the error.
    fn source_at_fault(&self, error: &Error) -> Option<usize> {
        let is_of_link = error.log().is_some_and(|log| log.contains("nvlink error"));
        if error.kind() != ErrorKind::Compile || is_of_link || advice::is_about_host(error) {
            return None;
        }
        self.project.sources.iter().position(|it| error.file() == Some(Path::new(&it.path)))
    }

    /// These targets with the suffix `a`, where nvcc has that and it is new.
    fn specific(&self, arches: &[Arch]) -> Vec<Arch> {
        let all = arches.iter().filter_map(|arch| format!("{}a", arch.capability()?).parse().ok());
        let new = all.filter(|arch| self.nvcc.has(arch) && !arches.contains(arch));
        Vec::from_iter(BTreeSet::from_iter(new))
    }

    /// The targets that a source compiles for, and those that the compiler refuses it for. The cache keeps both.
    fn sort_out(&self, source: &Source, arches: Vec<Arch>) -> Result<(Vec<Arch>, Vec<Arch>)> {
        let (mut good, mut bad) = (Vec::new(), Vec::new());
        for arch in arches {
            let job = plan::cuda_trial(self.project, self.tools, source, &arch);
            match run::run(&[vec![job]], self.identity, self.project, self.cargo) {
                Ok(_) => good.push(arch),
                Err(error) if error.is_refusal() => bad.push(arch),
                Err(error) => return Err(error),
            }
        }
        Ok((good, bad))
    }

    fn compiles(&self, source: &Source, arch: &Arch) -> bool {
        run::succeeds(&plan::cuda_trial(self.project, self.tools, source, arch))
    }

    fn cure(&self, source: &Source, bad: &[Arch], specific: &[Arch], good: &[Arch]) -> String {
        let mut text = format!("{} does not compile for {}", source.path, list(bad, ", "));
        if !specific.is_empty() {
            let names = list(specific, ", ");
            text += &format!(
                "; it needs the suffix `a`, as in {names}, whose code runs on that one capability"
            );
        }
        let names = match good {
            [] => "[..]".to_owned(),
            _ => format!("{:?}", Vec::from_iter(good.iter().map(number))),
        };
        let setting = match self.project.settings.output {
            Output::Linked => {
                format!("give the linked files other targets with `.arches({names})`")
            }
            _ => format!(
                "give it targets of its own with `.file_arches({:?}, {names})`",
                source.path
            ),
        };
        format!("{text}\n{setting}, or test __CUDA_ARCH__ in the source")
    }
}

/// The machine code for each of these targets, in order.
fn machine_code(arches: &[Arch]) -> Vec<Arch> {
    Vec::from_iter(BTreeSet::from_iter(arches.iter().filter_map(|it| number(it).parse().ok())))
}
