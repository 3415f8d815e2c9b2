//! Kernels that a build script compiled and the program carries.

mod fit;
mod gfx;
mod image;

use std::fmt;

pub use fit::Misfit;
pub use image::KernelImage;

use cuew_loader::Annotated;

use crate::{Arch, Version};

/// Declares a `pub static` [`Kernel`] for each source file that `cuew-build` compiled under this
/// name, and `pub fn all()`, which lists them. Give each use a module of its own.
///
/// For a static library, it defines the functions through which that calls the driver and other libraries.
///
/// ```ignore
/// // build.rs: cuew_build::Build::cuda().dir("kernels").compile("kernels")?;
/// mod kernels {
///     cuew::include_kernels!("kernels");
/// }
/// println!("{:?}", kernels::SAXPY.images()); // from kernels/saxpy.cu
/// ```
#[macro_export]
macro_rules! include_kernels {
    ($name:literal) => {
        use $crate::__kernels as __cuew;
        ::core::include!(::core::env!(
            ::core::concat!("CUEW_KERNELS_", $name),
            "no kernels have this name: call `cuew_build::Build::compile` with it in build.rs"
        ));
    };
}

/// Accepts the forms of `cuew-build`'s output that this crate serves.
#[doc(hidden)]
#[macro_export]
macro_rules! __cuew_kernels_form {
    (1) => {};
    (2) => {};
    (3) => {};
    ($($other:tt)*) => {
        ::core::compile_error!(
            "this version of cuew cannot serve what this cuew-build generated: give both crates the \
             same version, and the build will generate it again"
        );
    };
}

/// What `cuew-build` writes calls to. The two crates may be of different releases, so a change here
/// needs a new number for `form!`. Nothing else may call it: a [`Kernel`] is trusted to be a compiler's work.
#[doc(hidden)]
pub mod __kernels {
    pub use super::Kernel;
    pub use super::image::{Aligned, image};
    use super::{Annotated, Arch, Misfit, Version};
    /// For a static library's calls of the driver and of NVRTC.
    pub use crate as cuew;
    pub use crate::{__cuew_kernels_form as form, ImageKind};

    #[inline]
    pub const fn kernel(name: &'static str, images: &'static [super::KernelImage]) -> Kernel {
        Kernel { name, images, not_built: None, annotated: Annotated::new(&[]) }
    }

    /// Adds PTX with line information. A program that has no mock keeps none of it.
    #[inline]
    pub const fn annotated(kernel: Kernel, ptx: &'static [u8]) -> Kernel {
        Kernel { annotated: Annotated::new(ptx), ..kernel }
    }

    /// For `cuew-gpu`, which ranks the images that PTX carries as those of a [`Kernel`]. Greater is better.
    #[inline]
    pub fn rank(
        (arch, toolkit, ptx): (&Arch, Version, Option<Version>),
        gpu: Version,
        driver: Version,
    ) -> Result<impl Ord + use<>, Misfit> {
        super::fit::rank_target(arch, toolkit, ptx, gpu, driver)
    }

    #[inline]
    pub const fn not_built(name: &'static str, why: &'static str) -> Kernel {
        Kernel { name, images: &[], not_built: Some(why), annotated: Annotated::new(&[]) }
    }
}

/// One source file, or several that were linked, compiled for each target. It comes from
/// [`include_kernels!`].
#[derive(Debug)]
pub struct Kernel {
    name: &'static str,
    images: &'static [KernelImage],
    not_built: Option<&'static str>,
    annotated: Annotated,
}

impl Kernel {
    /// The source file's stem or, for linked files, the name that they were compiled under.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Every image. There is none if the kernels were optional and the compiler was absent.
    #[inline]
    pub fn images(&self) -> &'static [KernelImage] {
        self.annotated.note_kin(self.images.iter().map(KernelImage::bytes));
        self.images
    }

    /// The images that suit an NVIDIA GPU of this compute capability and a driver of this version,
    /// best first. There is at least one. Load the first, and the next if the driver refuses it.
    ///
    /// Machine code comes before PTX, which the driver has to compile, and a later target before an
    /// earlier one. This asks nothing of the machine. Under `cuew-mock`, a kernel that was not built
    /// has an image that suits any GPU, so that closures can stand for its code.
    ///
    /// ```
    /// use cuew::*;
    ///
    /// /// Needs a current context.
    /// fn load(kernel: &Kernel, gpu: Version) -> Result<CUmodule, Box<dyn std::error::Error>> {
    ///     let mut module = std::ptr::null_mut();
    ///     for image in kernel.images_for(gpu, cuew_init()?.version())? {
    ///         // SAFETY: the image is whole, and `module` outlives the call.
    ///         if unsafe { cuModuleLoadData(&mut module, image.bytes().as_ptr().cast()) } == CUDA_SUCCESS {
    ///             return Ok(module);
    ///         }
    ///     }
    ///     Err("the driver refused every image".into())
    /// }
    /// ```
    #[inline]
    pub fn images_for(
        &self,
        capability: Version,
        driver: Version,
    ) -> Result<Vec<&'static KernelImage>, NoImageError> {
        if cuew_loader::is_stood_in() && self.not_built.is_some() {
            return Ok(vec![image::EMPTY]);
        }
        self.best_first(Gpu::Nvidia { capability, driver }, |it| fit::rank(it, capability, driver))
    }

    /// The code objects that suit an AMD GPU, best first. There is at least one. Load the first, and
    /// the next if HIP refuses it, as those before 6.4 do a generic one.
    ///
    /// `gpu` is the `gcnArchName` of its properties, such as `gfx90a:sramecc+:xnack-`. Code for that
    /// processor comes before a generic target's, and code for its settings before code for any.
    #[inline]
    pub fn images_for_gfx(&self, gpu: &Arch) -> Result<Vec<&'static KernelImage>, NoImageError> {
        self.best_first(Gpu::Amd(gpu.clone()), |image| gfx::rank(image, gpu))
    }

    fn best_first<Rank: Ord>(
        &self,
        gpu: Gpu,
        rank: impl Fn(&KernelImage) -> Result<Rank, Misfit>,
    ) -> Result<Vec<&'static KernelImage>, NoImageError> {
        let (mut fitting, mut misfits) = (Vec::new(), Vec::new());
        for image in self.images() {
            match rank(image) {
                Ok(rank) => fitting.push((rank, image)),
                Err(misfit) => misfits.push((image, misfit)),
            }
        }
        if fitting.is_empty() {
            let Self { name, not_built, .. } = *self;
            return Err(NoImageError { name, not_built, gpu, misfits });
        }
        fitting.sort_by(|(a, _), (b, _)| b.cmp(a));
        Ok(fitting.into_iter().map(|(_, image)| image).collect())
    }
}

/// No image of a [`Kernel`] suits the GPU and the driver. It prints each image with its reason,
/// and what to do.
#[derive(Clone)]
pub struct NoImageError {
    name: &'static str,
    not_built: Option<&'static str>,
    gpu: Gpu,
    misfits: Vec<(&'static KernelImage, Misfit)>,
}

#[derive(Clone)]
enum Gpu {
    Nvidia { capability: Version, driver: Version },
    Amd(Arch),
}

impl NoImageError {
    /// Each image, and why it will not do. There is none if the kernel was not built.
    #[inline]
    pub fn misfits(&self) -> &[(&'static KernelImage, Misfit)] {
        &self.misfits
    }
}

impl fmt::Display for NoImageError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name;
        if let Some(why) = self.not_built {
            return write!(f, "this program was built without its kernel `{name}`: {why}");
        }
        write!(f, "no image of `{name}` suits a ")?;
        let target: &dyn fmt::Display = match &self.gpu {
            Gpu::Nvidia { capability, driver } => {
                write!(f, "GPU of capability {capability}, driver {driver}")?;
                capability
            }
            Gpu::Amd(arch) => write!(f, "{arch}").map(|()| arch)?,
        };
        let mut enough = None;
        for (image, misfit) in &self.misfits {
            write!(f, "\n  {image}: {misfit}")?;
            if let Misfit::OldDriver { needs } = *misfit {
                enough = Some(needs.min(enough.unwrap_or(needs)));
            }
        }
        match enough {
            Some(version) => write!(
                f,
                "\nupdate the NVIDIA driver to one for CUDA {version}, or build with an older toolkit"
            ),
            None => write!(f, "\nbuild it for this GPU, as with CUEW_ARCHS={target}"),
        }
    }
}

impl fmt::Debug for NoImageError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for NoImageError {}
