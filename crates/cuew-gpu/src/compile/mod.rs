//! Compiling CUDA C++ with NVRTC.

// From the bottom up.
mod compiler;
mod image;
mod macros;
mod options;
mod program;

mod nvrtc;
mod supplies;
mod survey;

mod cache;

use cuew::cuew_init_nvrtc;
use cuew_toolchain::{Arch, Version};

pub use self::image::Image;
pub use self::program::Program;
use self::supplies::Supplies;
use crate::error::{Error, Placed, Result};
use crate::headers;
use crate::macros::refuse;

impl Program {
    /// Compiles to a cubin for `sm_*`, or to PTX for `compute_*`. It needs no driver.
    #[track_caller]
    pub fn compile(&self, arch: &Arch) -> Result<Image> {
        cache::get_or_compile(self, &arch.to_string(), || self.compile_anew(arch)).here()
    }

    /// Gives what had to be supplied too.
    fn compile_anew(&self, arch: &Arch) -> Result<(Image, Supplies)> {
        let mut supplies = Supplies::default();
        loop {
            let error = match nvrtc::compile(&supplies.added_to(self), arch) {
                Ok(image) => return Ok((image, supplies)),
                Err(error) => error,
            };
            let log = error.log().unwrap_or_default();
            let more = supplies.after(log);
            if more == supplies {
                let cure = |name| headers::cure(name, cuew_init_nvrtc().ok()?.version().major());
                let cure = headers::missing_in(log).and_then(cure);
                return Err(cure.into_iter().fold(error, Error::note));
            }
            supplies = more;
        }
    }

    pub(crate) fn compile_for(&self, capability: Version) -> Result<Image> {
        // Only NVRTC can tell the target, and a result from the cache does not load NVRTC.
        cache::get_or_compile(self, &format!("a device of {capability}"), || {
            let version = cuew_init_nvrtc()?.version();
            match best_target(capability, &nvrtc::known_capabilities()?) {
                Some(arch) => self.compile_anew(&arch),
                None => refuse!(
                    Compile,
                    "NVRTC {version} no longer compiles for capability {capability}: install an older one"
                ),
            }
        })
    }
}

/// Machine code if NVRTC knows the capability, else the newest PTX that runs on it.
fn best_target(capability: Version, known: &[Version]) -> Option<Arch> {
    let nearest = *known.iter().filter(|&&known| known <= capability).max()?;
    if nearest == capability { Some(Arch::sm(nearest)) } else { Arch::sm(nearest).to_ptx() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_is_a_cubin_else_older_ptx_else_nothing() {
        let known = [Version::new(9, 0), Version::new(7, 5), Version::new(8, 6)];
        let target = |major, minor| {
            best_target(Version::new(major, minor), &known).map(|arch| arch.to_string())
        };
        assert_eq!(target(8, 6).as_deref(), Some("sm_86"));
        assert_eq!(target(8, 9).as_deref(), Some("compute_86"));
        assert_eq!(target(12, 0).as_deref(), Some("compute_90"));
        assert_eq!(target(6, 1), None);
    }
}
