//! Which image runs on which GPU and driver, and which is best.

use std::fmt;

use cuew_toolchain::__images::{first_driver_for_ptx, is_tegra, stated_size};

use super::KernelImage;
use crate::{Arch, ArchKind, ArchSuffix, Version};

/// Why a [`KernelImage`] does not suit a GPU and a driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Misfit {
    /// It is for AMD or Apple.
    OtherVendor,
    /// It is for later GPUs.
    OldGpu,
    /// It is machine code for an earlier generation.
    OtherGeneration,
    /// Its target ends in `a`, and is another capability.
    OtherCapability,
    /// Its target ends in `f`, and is of another family.
    OtherFamily,
    /// It suits the GPU, but not the driver.
    #[non_exhaustive]
    OldDriver {
        /// The first driver that can load it.
        needs: Version,
    },
    /// It is shorter than its own header says, so the driver would read past its end.
    CutShort,
    /// The GPU is AMD's, and it is for NVIDIA or Apple.
    NotAmd,
    /// It is for another of AMD's processors, or for a family that lacks this one.
    OtherProcessor,
    /// It needs a setting, such as `xnack+`, that the GPU does not have.
    OtherSetting,
}

/// Greater is better: the sort of code, then the target, then how narrow that is.
pub(super) type Rank = (Code, Version, Option<ArchSuffix>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Code {
    /// NVIDIA does not promise that machine code crosses to or from a Tegra.
    Unpromised,
    Ptx,
    Machine,
}

/// The rank of the image's best target; else the reason of the one that came closest.
#[inline]
pub(super) fn rank(image: &KernelImage, gpu: Version, driver: Version) -> Result<Rank, Misfit> {
    if stated_size(image.bytes()).is_some_and(|size| size > image.bytes().len() as u64) {
        return Err(Misfit::CutShort);
    }
    let mut outcome = Err(Misfit::OtherVendor);
    for arch in image.arches() {
        let this = rank_target(&arch, image.toolkit(), image.ptx_version(), gpu, driver);
        outcome = match (outcome, this) {
            (Ok(best), Ok(rank)) => Ok(Rank::max(best, rank)),
            (Ok(rank), Err(_)) | (Err(_), Ok(rank)) => Ok(rank),
            (Err(closer @ Misfit::OldDriver { .. }), Err(_)) | (_, Err(closer)) => Err(closer),
        };
    }
    outcome
}

/// The rank of code for one target, from this toolkit and, if it is PTX, of this `.version`.
#[inline]
pub(super) fn rank_target(
    arch: &Arch,
    toolkit: Version,
    ptx: Option<Version>,
    gpu: Version,
    driver: Version,
) -> Result<Rank, Misfit> {
    let rank = rank_on_gpu(arch, gpu)?;
    let needs = match ptx.filter(|_| arch.kind() == ArchKind::Compute) {
        Some(ptx) => first_driver_for_ptx(ptx),
        None => Version::new(toolkit.major(), 0),
    };
    if driver < needs { Err(Misfit::OldDriver { needs }) } else { Ok(rank) }
}

#[inline]
fn rank_on_gpu(arch: &Arch, gpu: Version) -> Result<Rank, Misfit> {
    let target = arch.capability().ok_or(Misfit::OtherVendor)?;
    let is_ptx = arch.kind() == ArchKind::Compute;
    let same_major = target.major() == gpu.major();
    let crosses_tegra = target != gpu && (is_tegra(target) || is_tegra(gpu));
    let code = match arch.suffix() {
        Some(ArchSuffix::Specific) if gpu != target => Err(Misfit::OtherCapability),
        _ if gpu < target => Err(Misfit::OldGpu),
        Some(ArchSuffix::Family) if !same_major || crosses_tegra => Err(Misfit::OtherFamily),
        _ if is_ptx => Ok(Code::Ptx),
        _ if !same_major => Err(Misfit::OtherGeneration),
        _ if crosses_tegra => Ok(Code::Unpromised),
        _ => Ok(Code::Machine),
    };
    Ok((code?, target, arch.suffix()))
}

impl fmt::Display for Misfit {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherVendor => "not for NVIDIA's GPUs",
            Self::OldGpu => "needs a later GPU",
            Self::OtherGeneration => "machine code for an earlier generation",
            Self::OtherCapability => "runs on that one capability only",
            Self::OtherFamily => "runs on that one family of GPUs only",
            Self::CutShort => "cut short when it was built; run `cargo clean`, and build again",
            Self::NotAmd => "not for AMD's GPUs",
            Self::OtherProcessor => "for another processor",
            Self::OtherSetting => "needs another setting of xnack or sramecc",
            Self::OldDriver { needs } => return write!(f, "needs driver {needs} or later"),
        })
    }
}
