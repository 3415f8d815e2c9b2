//! A target, as cudaforge's users spell it.

use std::fmt;

use cuew_build::{Arch, ArchSuffix};

use crate::error::{Error, Result};

/// A compute capability, with any suffix.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GpuArch {
    /// Such as 86 for 8.6.
    pub base: usize,
    /// `a` or `f`.
    pub suffix: Option<String>,
}

impl GpuArch {
    /// One with no suffix.
    pub fn new(base: usize) -> Self {
        Self { base, suffix: None }
    }

    /// One with this suffix.
    pub fn with_suffix(base: usize, suffix: &str) -> Self {
        Self { base, suffix: Some(suffix.to_owned()) }
    }

    /// The target that a bare number stands for: from 90 on, one with all the instructions of that GPU.
    pub fn auto_suffix(base: usize) -> Self {
        match base {
            ..90 => Self::new(base),
            121 => Self::with_suffix(base, "f"),
            _ => Self::with_suffix(base, "a"),
        }
    }

    /// Reads `90`, `9.0`, `90a` or `sm_90a`. A bare number gets its [suffix](Self::auto_suffix).
    pub fn parse(text: &str) -> Result<Self> {
        let arch = text.trim().parse().ok().and_then(|arch| Self::of(&arch));
        arch.map(Self::or_auto_suffix).ok_or_else(|| {
            Error::InvalidConfig(format!(
                "{text:?} is no compute capability: write it like 86 or 90a"
            ))
        })
    }

    /// The number, without its suffix.
    pub fn base(&self) -> usize {
        self.base
    }

    /// Such as `sm_90a`.
    pub fn to_nvcc_arch(&self) -> String {
        format!("sm_{}", self.number())
    }

    /// nvcc's argument for machine code of this target.
    pub fn to_gencode_arg(&self) -> String {
        format!("-gencode=arch=compute_{0},code=sm_{0}", self.number())
    }

    fn number(&self) -> String {
        format!("{}{}", self.base, self.suffix.as_deref().unwrap_or_default())
    }

    /// `None` for one of AMD's.
    pub(crate) fn of(arch: &Arch) -> Option<Self> {
        let capability = arch.capability()?;
        let suffix = arch.suffix().map(|it| if it == ArchSuffix::Family { "f" } else { "a" });
        let base = (capability.major() * 10 + capability.minor()) as usize;
        Some(Self { base, suffix: suffix.map(str::to_owned) })
    }

    pub(crate) fn or_auto_suffix(self) -> Self {
        if self.suffix.is_some() { self } else { Self::auto_suffix(self.base) }
    }
}

impl fmt::Display for GpuArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_nvcc_arch())
    }
}

impl From<usize> for GpuArch {
    fn from(base: usize) -> Self {
        Self::auto_suffix(base)
    }
}

/// Such as `sm_90a` for 90.
pub fn get_gpu_arch_string(compute_cap: usize) -> String {
    GpuArch::auto_suffix(compute_cap).to_nvcc_arch()
}
