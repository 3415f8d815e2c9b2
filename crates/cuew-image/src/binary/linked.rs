//! The device code that nvcc has put into a program, as for a static library.

use cuew_toolchain::__images::first_driver_for_ptx;
use cuew_toolchain::{Arch, Version};

use super::bytes::number;
use super::fatbin::{self, CUBIN, PTX, Part};

/// One cubin or PTX of a linked fatbin, or of a [carrier](super::Carrier).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linked {
    /// What it was compiled for.
    pub target: Arch,
    /// The release of CUDA that compiled it. If it does not tell, the first that can have.
    pub toolkit: Version,
    /// Its `.version`, if it is PTX.
    pub ptx: Option<Version>,
}

/// The second number in a cubin's version. CUDA 12.8 brought it for capability 10.0 and later, and
/// 13.0 for the rest.
const NEW_FORM: u32 = 8;

/// The parts of each fatbin in a program's section `.nv_fatbin`.
pub fn linked(mut section: &[u8]) -> Vec<Vec<Linked>> {
    let mut fatbins = Vec::new();
    while let Some(start) = section.windows(fatbin::MAGIC.len()).position(|it| it == fatbin::MAGIC)
    {
        section = &section[start..];
        let Some((parts, length)) = fatbin::parts(section).zip(number(section, 8, 8)) else {
            break;
        };
        fatbins.push(parts.iter().filter_map(describe).collect());
        section = section.get(length.saturating_add(16)..).unwrap_or_default();
    }
    fatbins
}

fn describe(part: &Part) -> Option<Linked> {
    let (prefix, toolkit, ptx) = match part.kind {
        PTX => ("compute", first_driver_for_ptx(part.version), Some(part.version)),
        CUBIN => ("sm", stated_toolkit(part).unwrap_or_else(|| first_toolkit(part)), None),
        _ => return None,
    };
    let target = format!("{prefix}_{}{}", part.target, part.suffix).parse().ok()?;
    Some(Linked { target, toolkit, ptx })
}

/// The new form has a note with the compiler's banner, and the old one a number such as 129.
fn stated_toolkit(part: &Part) -> Option<Version> {
    const BANNER: &[u8] = b"Cuda compilation tools, release ";
    let cubin = part.content().ok()?;
    if part.version.minor() < NEW_FORM {
        let release = u32::try_from(number(&cubin, 20, 4)?).ok()?;
        return Some(Version::new(release / 10, release % 10));
    }
    let rest = &cubin[cubin.windows(BANNER.len()).position(|it| it == BANNER)? + BANNER.len()..];
    str::from_utf8(rest.split(|byte| *byte == b',').next()?).ok()?.parse().ok()
}

fn first_toolkit(part: &Part) -> Version {
    match (part.version.minor(), part.target) {
        (NEW_FORM.., ..100) => Version::new(13, 0),
        (NEW_FORM.., _) => Version::new(12, 8),
        _ => Version::new(11, 0),
    }
}
