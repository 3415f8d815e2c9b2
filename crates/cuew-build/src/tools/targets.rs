//! Choosing what to compile for.

use cuew_toolchain::__images::is_tegra;
use cuew_toolchain::{Arch, ArchKind};

use crate::arches::{is_plain, is_ptx, list, parse};
use crate::cargo::Cargo;
use crate::error::{Result, refuse};
use crate::project::{Project, Source};
use crate::settings::{Flags, Output, Settings};
use crate::watch;

/// What CMake takes for "no": it then passes no target at all.
const CMAKES_FALSE: [&str; 7] = ["off", "0", "no", "n", "false", "ignore", "notfound"];

#[derive(Clone, Debug)]
pub(crate) struct Targets {
    /// Those of the build, with their PTX, in order.
    pub chosen: Vec<Arch>,
    /// Those of each source.
    pub of_sources: Vec<Vec<Arch>>,
}

impl Targets {
    pub fn of(project: &Project, offer: &impl Offer, cargo: &Cargo) -> Result<Self> {
        let Project { settings, flags, sources, .. } = project;
        let chosen = choose(offer, settings, flags, cargo)?;
        let each = sources.iter().map(|source| of_source(offer, source, &chosen, settings, cargo));
        Ok(Self { of_sources: each.collect::<Result<_>>()?, chosen })
    }
}

/// What a compiler offers.
pub(crate) trait Offer {
    const IS_AMD: bool;
    /// Other tools' variables, which count if neither `CUEW_ARCHS` nor the script names a target.
    const VARIABLES: &[&str];

    /// Such as `nvcc 13.0`.
    fn name(&self) -> String;
    fn has(&self, arch: &Arch) -> bool;
    /// Every target that it has, in order.
    fn listed(&self) -> Vec<Arch>;
    fn portable(&self, cargo: &Cargo) -> Vec<Arch>;
    /// The GPUs of this machine.
    fn installed(&self, cargo: &Cargo) -> Vec<Arch>;
}

/// The targets of the build, with their PTX, in order.
pub(crate) fn choose<O: Offer>(
    offer: &O,
    settings: &Settings,
    flags: &Flags,
    cargo: &Cargo,
) -> Result<Vec<Arch>> {
    let mut chosen = from_variable(offer, "CUEW_ARCHS", settings, cargo)?;
    if chosen.is_empty() {
        chosen = from_script(offer, "`arches`", &settings.arches, cargo)?;
        chosen.extend(from_script(offer, "a flag", &flags.targets.list(), cargo)?);
        for value in &flags.targets.crossed {
            cargo.warn(format_args!("-gencode {value}: each target is compiled as its own `arch`"));
        }
    }
    for name in O::VARIABLES {
        if chosen.is_empty() {
            chosen = from_variable(offer, name, settings, cargo)?;
        }
    }
    if chosen.is_empty() {
        chosen = offer.portable(cargo);
    }
    if chosen.is_empty() {
        refuse!(Target, "{} has none of the usual targets; name one in CUEW_ARCHS", offer.name());
    }
    let fallback = settings.ptx_arches.as_ref().filter(|_| !O::IS_AMD);
    let fallback = fallback.map(|list| from_script(offer, "`ptx_arches`", list, cargo));
    Ok(with_ptx(chosen, fallback.transpose()?, settings.output))
}

/// The targets of one file: its own, or else `chosen`.
fn of_source<O: Offer>(
    offer: &O,
    source: &Source,
    chosen: &[Arch],
    settings: &Settings,
    cargo: &Cargo,
) -> Result<Vec<Arch>> {
    let Some(list) = &source.arches else { return Ok(chosen.to_vec()) };
    let own = from_script(offer, &format!("`file_arches` of {}", source.path), list, cargo)?;
    if own.is_empty() {
        refuse!(Target, "`file_arches` names no target for {}", source.path);
    }
    // The build's PTX may be too old for this file, so only the wish for none carries over.
    let fallback = settings.ptx_arches.as_ref().filter(|list| list.is_empty()).map(|_| Vec::new());
    Ok(with_ptx(own, fallback, settings.output))
}

fn with_ptx(mut arches: Vec<Arch>, fallback: Option<Vec<Arch>>, output: Output) -> Vec<Arch> {
    if output == Output::Ptx {
        arches = arches.iter().filter_map(Arch::to_ptx).collect();
    } else if !arches.iter().any(is_ptx) {
        let plain = arches.iter().filter(|arch| is_plain(arch)).cloned();
        let ends = || plain.clone().min().into_iter().chain(plain.clone().max()).collect();
        let fallback: Vec<_> = fallback.unwrap_or_else(ends);
        arches.extend(fallback.iter().filter_map(Arch::to_ptx));
    }
    arches.sort_by_key(|arch| (is_ptx(arch), arch.clone()));
    arches.dedup();
    arches
}

/// One variable serves the CUDA and the HIP build of a crate, so each takes its own from it.
fn from_variable<O: Offer>(
    offer: &O,
    name: &str,
    settings: &Settings,
    cargo: &Cargo,
) -> Result<Vec<Arch>> {
    let mut text = cargo.variable(name).unwrap_or_default();
    if name == "CUDAARCHS" {
        text = as_cmake_means(&text.to_lowercase(), settings.ptx_arches.is_some());
    }
    let mut arches = expand(offer, name, &text, cargo)?;
    arches.retain(|arch| (arch.kind() == ArchKind::Gfx) == O::IS_AMD);
    check(offer, name, arches)
}

/// To CMake a bare number is both machine code and PTX. A script that has chosen its PTX keeps it,
/// unless the list names PTX outright.
fn as_cmake_means(text: &str, has_own_ptx: bool) -> String {
    if CMAKES_FALSE.contains(&text) || text.ends_with("-notfound") {
        return String::new();
    }
    let adds_ptx = !has_own_ptx || text.contains("-virtual");
    let is_bare =
        |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) && !word.contains(['-', '+']);
    let spell = |word| format!("{word}{} ", if adds_ptx && is_bare(word) { "+ptx" } else { "" });
    words(text).map(spell).collect()
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || ",;\"'".contains(c))
}

fn from_script(offer: &impl Offer, origin: &str, text: &str, cargo: &Cargo) -> Result<Vec<Arch>> {
    check(offer, origin, expand(offer, origin, text, cargo)?)
}

fn check(offer: &impl Offer, origin: &str, arches: Vec<Arch>) -> Result<Vec<Arch>> {
    if let Some(lacking) = arches.iter().find(|arch| !offer.has(arch)) {
        let (name, listed) = (offer.name(), list(&offer.listed(), ", "));
        refuse!(Target, "{origin}: {name} cannot compile for {lacking}; it has {listed}");
    }
    Ok(arches)
}

fn expand(offer: &impl Offer, origin: &str, text: &str, cargo: &Cargo) -> Result<Vec<Arch>> {
    let mut arches = Vec::new();
    for word in words(text) {
        arches.extend(match word.to_lowercase().replace('_', "-").as_str() {
            "all" => offer.listed().into_iter().filter(is_plain).collect(),
            "all-major" => first_of_each_generation(offer.listed()),
            "native" => native(offer, cargo)?,
            _ => parse(word, origin)?,
        });
    }
    Ok(arches)
}

/// `arches` must be in order. AMD's machine code serves one target only, so all of those stay.
pub(crate) fn first_of_each_generation(mut arches: Vec<Arch>) -> Vec<Arch> {
    arches.retain(is_plain);
    let major = |arch: &Arch| arch.capability().map(|capability| capability.major());
    arches.dedup_by(|next, first| major(first).is_some() && major(first) == major(next));
    arches
}

fn native(offer: &impl Offer, cargo: &Cargo) -> Result<Vec<Arch>> {
    let (name, installed) = (offer.name(), offer.installed(cargo));
    watch::depend_on_gpus(&installed, cargo);
    if installed.is_empty() {
        cargo.warn("`native` finds no GPU here, so the kernels are built for the default targets");
        return Ok(offer.portable(cargo));
    }
    let mut arches = Vec::new();
    for gpu in &installed {
        if offer.has(gpu) {
            arches.push(gpu.clone());
            continue;
        }
        let serves_others =
            |arch: &Arch| is_plain(arch) && !arch.capability().is_some_and(is_tegra);
        let is_earlier = |arch: &Arch| serves_others(arch) && arch.capability() < gpu.capability();
        let nearest = offer.listed().into_iter().rfind(is_earlier);
        let outcome = nearest.as_ref().map_or("is left out".into(), |arch| format!("gets {arch}"));
        cargo.warn(format_args!("`native`: {name} lacks {gpu}, so that GPU {outcome}"));
        arches.extend(nearest);
    }
    if arches.is_empty() {
        let (installed, listed) = (list(&installed, ", "), list(&offer.listed(), ", "));
        refuse!(Target, "`native`: {name} cannot compile for {installed}; it has {listed}");
    }
    Ok(arches)
}
