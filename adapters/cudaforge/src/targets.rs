//! Choosing the targets, for sources that were written to be built for one GPU at a time.

use std::env;

use cuew_build::{Arch, ArchKind, Build};

use crate::arch::GpuArch;
use crate::error::{Error, Result};

pub(crate) const VARIABLE: &str = "CUDA_COMPUTE_CAP";

/// The macros that candle's scripts define for a GPU below some capability. The scripts are told the highest
/// target, so the code for each lower target gets these from a header.
const MACROS_BELOW: [(usize, &str); 1] = [(80, "NO_BF16_KERNEL")];

const HEADER: &str = "cudaforge-targets.h";

/// The highest target that kernels are built for. It needs nvcc, and no GPU.
pub fn detect_compute_cap() -> Result<GpuArch> {
    highest(&choose(&Build::cuda(), None)?)
}

/// The targets, in order. `own` is the one that the script has named.
pub(crate) fn choose(build: &Build, own: Option<&str>) -> Result<Vec<Arch>> {
    let with = |names: Vec<String>| build.clone().arches(names).chosen_arches();
    let given = match own {
        Some(own) => vec![GpuArch::parse(own)?],
        None => of_variable(),
    };
    if !given.is_empty() {
        return Ok(with(given.iter().map(with_ptx).collect())?);
    }
    // CUTLASS and its like compile for a target with no suffix too, to kernels that only trap.
    let usual = build.chosen_arches()?;
    let suffixed = |has_families| usual.iter().map(|it| suffixed(it, has_families)).collect();
    Ok(with(suffixed(true)).or_else(|_| with(suffixed(false)))?)
}

/// Anything but a list of targets, such as `native` or a mistake, is left to `cuew-build`, which reads it too.
fn of_variable() -> Vec<GpuArch> {
    println!("cargo:rerun-if-env-changed={VARIABLE}");
    let arches = Arch::parse_list(&env::var(VARIABLE).unwrap_or_default()).unwrap_or_default();
    arches.iter().filter_map(GpuArch::of).map(GpuArch::or_auto_suffix).collect()
}

pub(crate) fn with_ptx(arch: &GpuArch) -> String {
    format!("{arch}+PTX")
}

/// The suffix that brings the most instructions, and leaves out no GPU of the generation. nvcc has families from
/// 12.9 on. PTX keeps its target, since it is there for later GPUs.
fn suffixed(arch: &Arch, has_families: bool) -> String {
    let plain = GpuArch::of(arch).filter(|it| it.suffix.is_none() && arch.kind() == ArchKind::Sm);
    match plain.map(|it| it.base) {
        Some(90) => format!("{arch}a"),
        Some(100..) if has_families => format!("{arch}f"),
        _ => arch.to_string(),
    }
}

pub(crate) fn highest(arches: &[Arch]) -> Result<GpuArch> {
    let highest = arches.iter().max().and_then(GpuArch::of);
    highest.ok_or_else(|| Error::InvalidConfig(format!("there is no target: set {VARIABLE}")))
}

/// Defines each of [`MACROS_BELOW`] in the device code of the targets that the script would have defined it for.
pub(crate) fn define_for_low_targets(build: &mut Build, arches: &[Arch]) {
    let has_below = |limit| arches.iter().filter_map(GpuArch::of).any(|it| it.base < limit);
    let text = MACROS_BELOW.iter().filter(|it| has_below(it.0)).map(|(limit, name)| {
        format!(
            "#if defined __CUDA_ARCH__ && __CUDA_ARCH__ < {limit}0 && !defined {name}\n\
             #define {name} 1\n#endif\n"
        )
    });
    let text = String::from_iter(text);
    if !text.is_empty() {
        build.header(HEADER, text).flags(["-include", HEADER]);
    }
}
