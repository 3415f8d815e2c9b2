//! Loading code onto a device, and finding what is in it.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut, without_provenance_mut};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use cuew::*;
use cuew_image::{Carried, Counts, Linked, Role};
use cuew_toolchain::__images::stated_size;

use crate::compile::{Image, Program};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Placed, Result};
use crate::heap::{Access, Block, Use};
use crate::macros::{call, refuse};
use crate::memory::buffer::Buffer;
use crate::raw::memory::Memory;
use crate::stream::Stream;
use crate::sync::lock;
use crate::text::{c_string, text_before_nul};

const LOG_BYTES: usize = 16 << 10;

/// Code on a device. Clones share it, and it stays loaded as long as any function, global or graph
/// that uses it, and until its kernels have ended.
#[derive(Clone, Debug)]
pub struct Module(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    raw: CUmodule,
    /// It owns the module. Kernels share it, and work on a variable's buffer has it alone.
    block: Arc<Block>,
    device: Device,
    /// Each name expression, and its symbol.
    lowered_names: Vec<(String, String)>,
    image: Option<&'static KernelImage>,
    parameter_counts: Counts,
    /// By the names that they were asked for by.
    kernels: Mutex<HashMap<Box<str>, Arc<Entry>>>,
}

/// A kernel that has been looked up.
#[derive(Debug)]
pub(crate) struct Entry {
    pub raw: CUfunction,
    pub name: Box<str>,
    pub parameter_sizes: Option<Box<[usize]>>,
}

// SAFETY: the driver lets any number of threads use a function.
unsafe impl Send for Entry {}
// SAFETY: likewise.
unsafe impl Sync for Entry {}

impl<'a> Use<'a> {
    /// A module whose kernels the work launches.
    #[inline]
    pub fn module(module: &'a Module) -> Self {
        module.0.block.whole(Access::Shared)
    }
}

// SAFETY: the driver lets any number of threads use a module.
unsafe impl Send for Loaded {}
// SAFETY: likewise.
unsafe impl Sync for Loaded {}

impl Device {
    /// Loads the best image of a kernel from `cuew::include_kernels!` or, if the driver refuses
    /// that, the next. If none loads, the error lists each image and why.
    #[track_caller]
    pub fn load(&self, kernel: &Kernel) -> Result<Module> {
        let (capability, driver) = (self.capability()?, cuew_init()?.version());
        let mut refusals = Vec::new();
        for image in kernel.images_for(capability, driver)? {
            // SAFETY: a `Kernel` holds what a compiler wrote, aligned and with its NUL.
            match unsafe { Module::load(self, image.bytes(), Vec::new(), Some(image)) } {
                Ok(module) => return Ok(module),
                Err(error) if fails_every_image(&error) => return Err(error),
                Err(error) => refusals.push(error.during(image)),
            }
        }
        let misfits = kernel.images().iter().filter_map(|image| {
            Some(format!("  {image}: {}", image.check(capability, driver).err()?))
        });
        let error = Error::all_refused(kernel.name(), refusals);
        Err(misfits.fold(error, Error::note))
    }

    /// Compiles a program for this device with NVRTC, and loads it. That makes a cubin, which also
    /// suits a driver some minor versions older than NVRTC, or PTX if NVRTC predates the device.
    #[track_caller]
    pub fn compile(&self, program: &Program) -> Result<Module> {
        self.load_image(&program.compile_for(self.capability()?).here()?)
    }

    /// Loads what NVRTC compiled.
    #[track_caller]
    pub fn load_image(&self, image: &Image) -> Result<Module> {
        // SAFETY: only NVRTC makes an `Image`.
        let module = unsafe { Module::load_copy(self, image.bytes(), image.lowered_names.clone()) };
        module.map_err(|error| {
            let error = error.during(format_args!("loading code for {}", image.arch()));
            match (cuew_init(), cuew_init_nvrtc()) {
                _ if error.is_context_lost() => error,
                (Ok(driver), Ok(nvrtc)) if nvrtc.version() > driver.version() => {
                    let (driver, nvrtc) = (driver.version(), nvrtc.version());
                    error.note(format_args!("NVRTC ({nvrtc}) is newer than the driver ({driver})"))
                }
                _ => error,
            }
        })
    }

    /// Loads a cubin, a fatbin or PTX. It needs no alignment and no closing NUL. If PTX fails to
    /// compile, the error holds the log.
    ///
    /// PTX from `cuew-build`'s `ptx_constants` carries compiled images. The best of those is loaded, as by
    /// [`load`](Self::load).
    ///
    /// # Safety
    /// A cubin or fatbin, carried or not, must be well-formed: the driver trusts the sizes in it. Only its whole
    /// size is checked.
    #[track_caller]
    pub unsafe fn load_bytes(&self, bytes: &[u8]) -> Result<Module> {
        if let Some(size) = stated_size(bytes).filter(|&size| size > bytes.len() as u64) {
            refuse!(InvalidInput, "the image is cut short: it has {} of {size} bytes", bytes.len());
        }
        // SAFETY: the caller vouches for them.
        unsafe {
            match cuew_image::carried(bytes) {
                Some(images) => self.load_carried(&images),
                None => Module::load_copy(self, bytes, Vec::new()),
            }
        }
    }

    /// # Safety
    /// As for [`Self::load_bytes`].
    #[track_caller]
    unsafe fn load_carried(&self, images: &[Carried]) -> Result<Module> {
        let (capability, driver) = (self.capability()?, cuew_init()?.version());
        let (fitting, misfits) = best_first(images, capability, driver, cuew_loader::is_stood_in());
        let mut refusals = Vec::new();
        for image in fitting {
            let outcome = match image.bytes() {
                // SAFETY: the caller vouches for the image.
                Some(bytes) => unsafe { Module::load_copy(self, &bytes, Vec::new()) },
                None => Err(Error::new(ErrorKind::InvalidInput, "it is damaged")),
            };
            match outcome {
                Ok(module) => return Ok(module),
                Err(error) if fails_every_image(&error) => return Err(error),
                Err(error) => refusals.push(error.during(&image.code.target)),
            }
        }
        let error = match refusals.is_empty() {
            true => Error::new(
                ErrorKind::NoImage,
                format_args!(
                    "no image in this PTX suits a GPU of capability {capability}, driver {driver}"
                ),
            ),
            false => Error::all_refused("PTX", refusals),
        };
        Err(misfits.into_iter().fold(error, Error::note))
    }
}

fn fails_every_image(error: &Error) -> bool {
    error.kind() == ErrorKind::OutOfMemory || error.is_context_lost()
}

/// The images that suit a GPU and a driver, and a line on each of the others. The mock runs no machine code, so
/// it gets PTX first, with line information if there is such.
fn best_first<'a>(
    images: &'a [Carried],
    gpu: Version,
    driver: Version,
    is_mock: bool,
) -> (Vec<&'a Carried<'a>>, Vec<String>) {
    let (mut fitting, mut misfits) = (Vec::new(), Vec::new());
    for image in images.iter().filter(|image| is_mock || image.role != Role::Lines) {
        let Linked { target, toolkit, ptx } = &image.code;
        match cuew::__kernels::rank((target, *toolkit, *ptx), gpu, driver) {
            Ok(rank) => {
                fitting.push(((is_mock && ptx.is_some(), rank, image.role == Role::Lines), image))
            }
            Err(misfit) => misfits.push(format!("  {target}: {misfit}")),
        }
    }
    fitting.sort_by(|(a, _), (b, _)| b.cmp(a));
    (fitting.into_iter().map(|(_, image)| image).collect(), misfits)
}

impl Module {
    /// # Safety
    /// As for [`Device::load_bytes`].
    #[track_caller]
    unsafe fn load_copy(
        device: &Device,
        bytes: &[u8],
        lowered_names: Vec<(String, String)>,
    ) -> Result<Self> {
        // Aligned for a binary's headers, and ending in NUL for PTX.
        let mut copy = vec![0_u128; bytes.len() / size_of::<u128>() + 1];
        let copy = bytemuck::cast_slice_mut(&mut copy);
        copy[..bytes.len()].copy_from_slice(bytes);
        // SAFETY: the caller vouches for the content.
        unsafe { Self::load(device, copy, lowered_names, None) }
    }

    /// # Safety
    /// `bytes` must be a whole, aligned binary, or text that ends in NUL.
    #[track_caller]
    unsafe fn load(
        device: &Device,
        bytes: &[u8],
        lowered_names: Vec<(String, String)>,
        image: Option<&'static KernelImage>,
    ) -> Result<Self> {
        let mut log = vec![0_u8; LOG_BYTES];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values: [*mut c_void; 2] =
            [log.as_mut_ptr().cast(), without_provenance_mut(LOG_BYTES)];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        let (driver, heap, mut raw) = (cuew_init()?, &device.stores.heap, null_mut());
        // SAFETY: the caller vouches for the image, which the driver copies. The log has that size.
        let load = || unsafe {
            call!(cuModuleLoadDataEx(&mut raw, bytes.as_ptr().cast(), 2, options, values))
        };
        heap.allocate_unpooled(load)
            .here()
            .map_err(|error| error.with_log(&text_before_nul(&log)))?;
        let block = Block::new(heap, Memory::Module(raw), (0, 0), None);
        // Earlier drivers tell nothing of parameters, and later ones count them.
        let parameter_counts =
            match ["cuFuncGetParamInfo", "cuFuncGetParamCount"].map(|it| driver.has_export(it)) {
                [true, false] => cuew_image::parameter_counts(bytes),
                _ => Counts::new(),
            };
        let (device, kernels) = (device.clone(), Mutex::default());
        Ok(Self(Arc::new(Loaded {
            raw,
            block,
            device,
            lowered_names,
            image,
            parameter_counts,
            kernels,
        })))
    }

    /// The kernel of this name, which `find` gives the first time.
    #[inline]
    pub(crate) fn entry(
        &self,
        name: &str,
        find: impl FnOnce() -> Result<Entry>,
    ) -> Result<Arc<Entry>> {
        if let Some(known) = lock(&self.0.kernels).get(name) {
            return Ok(known.clone());
        }
        let found = Arc::new(find()?);
        lock(&self.0.kernels).insert(name.into(), found.clone());
        Ok(found)
    }

    /// With the number of its parameters, if the image tells that. The context must be current.
    #[track_caller]
    pub(crate) fn find_kernel(&self, name: &str) -> Result<(CUfunction, Option<usize>)> {
        let mut raw = null_mut();
        let found = self.look_up(name, |symbol| {
            // SAFETY: the module is valid, and the rest outlives the call.
            unsafe { call!(cuModuleGetFunction(&mut raw, self.0.raw, symbol.as_ptr())) }
        });
        match found {
            Ok(symbol) => Ok((raw, self.0.parameter_counts.get(symbol.as_bytes()).copied())),
            Err(error) if error.code() == Some(CUDA_ERROR_NOT_FOUND) => {
                Err(self.no_such_kernel(name, error))
            }
            Err(error) => Err(error),
        }
    }

    /// A `__device__` or `__constant__` variable, as a buffer of `stream` that keeps the module
    /// loaded. Its size must be a multiple of `T`'s.
    ///
    /// One variable can be several buffers, of any streams. Work on each runs after the earlier work on the
    /// module's variables and the earlier launches of its kernels, and before the later ones.
    #[track_caller]
    pub fn global<T: Pod>(&self, stream: &Stream, name: &str) -> Result<Buffer<T>> {
        if stream.device().as_raw() != self.0.device.as_raw() {
            refuse!(WrongOwner, "global `{name}` is on another device or context than the stream");
        }
        let _current = self.0.device.context.enter()?;
        let (mut address, mut bytes) = (0, 0);
        self.look_up(name, |symbol| {
            // SAFETY: the module is valid, and the rest outlives the call.
            unsafe {
                call!(cuModuleGetGlobal(&mut address, &mut bytes, self.0.raw, symbol.as_ptr()))
            }
        })
        .map_err(|error| match error.code() {
            Some(CUDA_ERROR_NOT_FOUND) => self.lacks("global", name, error),
            _ => error,
        })?;
        let size = size_of::<T>();
        if bytes.checked_rem(size) != Some(0) {
            refuse!(InvalidInput, "global `{name}` has {bytes} bytes, not a multiple of {size}");
        }
        Ok(Buffer::new(stream, Some(self.0.block.clone()), address, bytes / size))
    }

    /// The device that it is on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The image that [`Device::load`] chose, if the module came from there.
    pub fn image(&self) -> Option<&'static KernelImage> {
        self.0.image
    }

    /// The handle.
    pub fn as_raw(&self) -> CUmodule {
        self.0.raw
    }

    /// Has the driver look for each symbol that a name may stand for, and gives the first that it finds.
    #[track_caller]
    fn look_up(&self, name: &str, mut find: impl FnMut(&CStr) -> Result<()>) -> Result<CString> {
        let lowered = self.0.lowered_names.iter().find(|(expression, _)| expression == name);
        let name = lowered.map_or(name, |(_, symbol)| symbol);
        let spellings = self.0.image.map(|image| cuew_image::spellings(image.bytes(), name));
        for spelling in spellings.into_iter().flatten() {
            let symbol = c_string(&spelling, "the name")?;
            match find(&symbol) {
                Err(error) if error.code() == Some(CUDA_ERROR_NOT_FOUND) => {}
                outcome => return outcome.map(|()| symbol).here(),
            }
        }
        let symbol = c_string(name, "the name")?;
        find(&symbol).map(|()| symbol).here()
    }

    /// Names the image, since code under `__CUDA_ARCH__` is in some and not in others.
    fn lacks(&self, what: &str, name: &str, error: Error) -> Error {
        let image = self.0.image.map(|image| format!(", loaded from the {image},"));
        error
            .during(format_args!("the module{} has no {what} `{name}`", image.unwrap_or_default()))
            .with_kind(ErrorKind::NotFound)
    }

    fn no_such_kernel(&self, name: &str, error: Error) -> Error {
        let error = self.lacks("kernel", name, error);
        match self.kernel_names() {
            Ok(names) if names.is_empty() => error.note("it has no kernels at all"),
            Ok(names) => error.note(format_args!("its kernels are: {}", names.join(", "))),
            Err(_) => error,
        }
    }

    /// Needs driver 12.4, and the context to be current.
    fn kernel_names(&self) -> Result<Vec<String>> {
        needs::optional!(cuModuleGetFunctionCount, cuModuleEnumerateFunctions, cuFuncGetName);
        let mut count = 0;
        // SAFETY: the module is valid, and `count` outlives the call.
        unsafe { call!(cuModuleGetFunctionCount(&mut count, self.0.raw)) }?;
        let mut functions: Vec<CUfunction> = vec![null_mut(); count as usize];
        if count > 0 {
            // SAFETY: there is room for that many.
            unsafe {
                call!(cuModuleEnumerateFunctions(functions.as_mut_ptr(), count, self.0.raw))
            }?;
        }
        let mut names = Vec::new();
        for function in functions.into_iter().filter(|function| !function.is_null()) {
            let mut name = null();
            // SAFETY: the function is valid, and a name lives as long as its module.
            unsafe {
                call!(cuFuncGetName(&mut name, function))?;
                if !name.is_null() {
                    names.push(CStr::from_ptr(name).to_string_lossy().into_owned());
                }
            }
        }
        names.sort();
        Ok(names)
    }
}

#[cfg(test)]
mod tests {
    use cuew_image::Carrier;

    use super::*;

    #[test]
    fn of_carried_images_the_nearest_cubin_comes_first_and_the_text_last() {
        let code = |target: &str| Linked {
            target: target.parse().unwrap(),
            toolkit: Version::new(13, 0),
            ptx: target.starts_with("compute").then_some(Version::new(9, 2)),
        };
        let mut carrier = Carrier::default();
        for target in ["sm_80", "sm_89", "sm_90a", "compute_90"] {
            carrier.add_image(&code(target), b"");
        }
        carrier.add_lines(&code("compute_89"), b"");
        let text = carrier.finish(&code("compute_80"), "");
        let images = cuew_image::carried(text.as_bytes()).unwrap();
        for (gpu, driver, order) in [
            ("8.9", "13.2", "sm_89 sm_80 compute_80 "),
            ("9.0", "13.2", "sm_90a compute_90 compute_80 "),
            ("9.0", "13.0", "sm_90a "),
            ("12.0", "13.2", "compute_90 compute_80 "),
            ("7.5", "13.2", ""),
            ("9.0", "12.9", ""),
        ] {
            let (fitting, _) =
                best_first(&images, gpu.parse().unwrap(), driver.parse().unwrap(), false);
            let targets = fitting.iter().map(|image| format!("{} ", image.code.target));
            assert_eq!(targets.collect::<String>(), order, "{gpu}, {driver}");
        }
    }
}
