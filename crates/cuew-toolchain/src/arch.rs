//! GPU architectures, in the spellings of nvcc, CMake, PyTorch and ROCm.

use std::fmt;
use std::str::FromStr;

use crate::Version;

/// What to compile for: `sm_90a`, `compute_80` or `gfx90a`. It prints as the compilers spell it.
///
/// ```
/// use cuew_toolchain::Arch;
///
/// assert_eq!("9.0a".parse::<Arch>()?.to_string(), "sm_90a");
/// let list = Arch::parse_list("8.0;8.6+PTX")?;
/// assert_eq!(format!("{list:?}"), "[sm_80, sm_86, compute_86]");
/// # Ok::<(), cuew_toolchain::ParseArchError>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch(Repr);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Repr {
    Nvidia(Version, Option<ArchSuffix>, ArchKind),
    /// The whole name, in lower case.
    Amd(String),
}

/// The sorts of [`Arch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ArchKind {
    /// NVIDIA machine code: `sm_*`.
    Sm,
    /// PTX, which the driver compiles further: `compute_*`.
    Compute,
    /// AMD machine code: `gfx*`.
    Gfx,
}

/// A letter that trades the range of GPUs for more instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ArchSuffix {
    /// `f`: for one family of GPUs.
    Family,
    /// `a`: for exactly this capability.
    Specific,
}

impl Arch {
    /// Machine code for an NVIDIA GPU of this compute capability.
    #[inline]
    pub fn sm(capability: Version) -> Self {
        Self(Repr::Nvidia(capability, None, ArchKind::Sm))
    }

    /// Which sort it is.
    #[inline]
    pub fn kind(&self) -> ArchKind {
        match self.0 {
            Repr::Nvidia(_, _, kind) => kind,
            Repr::Amd(_) => ArchKind::Gfx,
        }
    }

    /// The compute capability, if it is NVIDIA's.
    #[inline]
    pub fn capability(&self) -> Option<Version> {
        match self.0 {
            Repr::Nvidia(capability, ..) => Some(capability),
            Repr::Amd(_) => None,
        }
    }

    /// The `a` of `sm_90a`.
    #[inline]
    pub fn suffix(&self) -> Option<ArchSuffix> {
        match self.0 {
            Repr::Nvidia(_, suffix, _) => suffix,
            Repr::Amd(_) => None,
        }
    }

    /// The PTX of the same capability and suffix, if it is NVIDIA's.
    #[inline]
    pub fn to_ptx(&self) -> Option<Self> {
        Some(Self(Repr::Nvidia(self.capability()?, self.suffix(), ArchKind::Compute)))
    }

    /// Reads a list separated by commas, semicolons or white space, and drops repeats. `+PTX` after
    /// an entry adds its PTX.
    #[inline]
    pub fn parse_list(text: &str) -> Result<Vec<Self>, ParseArchError> {
        let mut list = Vec::new();
        let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\'');
        for word in text.split(is_separator).filter(|word| !word.is_empty()) {
            let lower = word.to_ascii_lowercase();
            let both = |name| parse(name).and_then(|arch| Some(vec![arch.clone(), arch.to_ptx()?]));
            let arches =
                lower.strip_suffix("+ptx").map_or_else(|| Some(vec![parse(&lower)?]), both);
            for arch in arches.ok_or_else(|| ParseArchError(word.to_owned()))? {
                if !list.contains(&arch) {
                    list.push(arch);
                }
            }
        }
        Ok(list)
    }
}

/// Reads `90`, `9.0`, `sm_90`, `90-real`, `90a`, `100f`, `compute_90`, `90-virtual` and `gfx90a`,
/// in either case.
impl FromStr for Arch {
    type Err = ParseArchError;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(&text.trim().to_ascii_lowercase()).ok_or_else(|| ParseArchError(text.to_owned()))
    }
}

#[inline]
fn parse(name: &str) -> Option<Arch> {
    if let Some(rest) = name.strip_prefix("gfx") {
        return is_amd_target(rest).then(|| Arch(Repr::Amd(name.to_owned())));
    }
    let prefixed = |prefix| name.strip_prefix(prefix).map(|n| n.strip_prefix('_').unwrap_or(n));
    let (number, kind) = match prefixed("compute").or(name.strip_suffix("-virtual")) {
        Some(number) => (number, ArchKind::Compute),
        None => (prefixed("sm").or(name.strip_suffix("-real")).unwrap_or(name), ArchKind::Sm),
    };
    let (number, suffix) = match number.as_bytes() {
        [number @ .., b'a'] => (number, Some(ArchSuffix::Specific)),
        [number @ .., b'f'] => (number, Some(ArchSuffix::Family)),
        number => (number, None),
    };
    let ([major @ .., b'.', minor] | [major @ .., minor]) = number else { return None };
    let digit = |byte: &u8| char::from(*byte).to_digit(10);
    let major = match major {
        [units] => digit(units)?,
        [tens, units] => 10 * digit(tens)? + digit(units)?,
        _ => return None,
    };
    // Somebody who writes `12` means 12.0 and not 1.2, but that would be a guess.
    (major >= 2).then_some(Arch(Repr::Nvidia(Version::new(major, digit(minor)?), suffix, kind)))
}

/// What follows `gfx`: `90a`, `942:xnack+:sramecc-`, `10-3-generic`.
#[inline]
fn is_amd_target(text: &str) -> bool {
    let mut parts = text.split(':');
    let processor = parts.next().unwrap_or_default();
    let is_processor = match processor.strip_suffix("-generic") {
        Some(family) => family.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'),
        None => {
            matches!(processor.len(), 3 | 4) && processor.bytes().all(|b| b.is_ascii_hexdigit())
        }
    };
    is_processor
        && processor.starts_with(|c| matches!(c, '1'..='9'))
        && parts.all(|feature| matches!(feature, "xnack+" | "xnack-" | "sramecc+" | "sramecc-"))
}

impl fmt::Display for Arch {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Amd(name) => f.pad(name),
            Repr::Nvidia(capability, suffix, kind) => {
                let prefix = if *kind == ArchKind::Compute { "compute" } else { "sm" };
                let suffix = match suffix {
                    Some(ArchSuffix::Specific) => "a",
                    Some(ArchSuffix::Family) => "f",
                    None => "",
                };
                f.pad(&format!("{prefix}_{}{}{suffix}", capability.major(), capability.minor()))
            }
        }
    }
}

impl fmt::Debug for Arch {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The text given for an [`Arch`] was not one.
#[derive(Clone, PartialEq, Eq)]
pub struct ParseArchError(String);

impl fmt::Display for ParseArchError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let forms = "90, 9.0, sm_90a, compute_90 or gfx90a";
        write!(f, "{:?} is not a GPU architecture; write it like {forms}", self.0)
    }
}

impl fmt::Debug for ParseArchError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ParseArchError {}
