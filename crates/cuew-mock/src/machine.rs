//! Describing a machine.

use std::collections::BTreeMap;

use bytemuck::Pod;
use cuew::library::Api;
use cuew::{CUDA_VERSION, Driver, Nvrtc, Version};
use cuew_ptx::{Check, Launch};

use crate::device::kernel::{Kernel, Registered};
use crate::error::Error;
use crate::gpu::Gpu;
use crate::installed::Installed;
use crate::libraries::LIBRARIES;
use crate::state::setup::Setup;

/// That of the headers.
const NEWEST: Version = Version::new(CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);

/// A machine to test on. The default has one [`Gpu`] and the newest driver.
///
/// ```
/// use cuew_mock::{Gpu, Launch, Machine, Ptr, Version};
///
/// let machine = Machine::default()
///     .driver(Version::new(12, 2))
///     .gpus([Gpu::default().capability(Version::new(8, 6)), Gpu::default()])
///     // extern "C" __global__ void saxpy(float a, const float *x, float *y, unsigned n)
///     .kernel("saxpy", |launch: &Launch, a: f32, x: Ptr<f32>, y: Ptr<f32>, n: u32| {
///         for i in 0..launch.thread_count().min(n as usize) {
///             y.set(i, a * x.get(i) + y.get(i));
///         }
///     })
///     .install()?;
/// assert_eq!(cuew::cuew_init()?.version(), Version::new(12, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Machine {
    setup: Setup,
    /// The libraries that the test has taken away or given a version. The others follow the driver.
    versions: BTreeMap<&'static str, Option<Version>>,
}

impl Default for Machine {
    fn default() -> Self {
        let (versions, kernels, globals) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let (gpus, budget, excuses) = (vec![Gpu::default()], Launch::DEFAULT_BUDGET, Vec::new());
        let setup = Setup {
            versions,
            gpus,
            kernels,
            globals,
            runs_ptx: true,
            budget,
            excuses,
            #[cfg(feature = "collectives")]
            peer_timeout: std::time::Duration::from_secs(20),
        };
        Self { setup, versions: BTreeMap::new() }
    }
}

/// Each row is a method that takes a library away, and the feature that adds that library.
macro_rules! without {
    ($($method:ident: $api:path, $title:literal, $feature:literal;)*) => {$(
        #[doc = concat!("Leaves it with no ", $title, ". With the feature `", $feature, "` it otherwise has one,")]
        /// which computes on the CPU.
        #[cfg(feature = $feature)]
        pub fn $method(self) -> Self {
            self.with::<$api>(None)
        }
    )*};
}

impl Machine {
    /// Sets the newest CUDA release that the driver supports. It lacks the functions that came later,
    /// and refuses later PTX.
    pub fn driver(self, version: Version) -> Self {
        self.with::<Driver>(Some(version))
    }

    /// Leaves it with no driver.
    pub fn no_driver(self) -> Self {
        self.with::<Driver>(None)
    }

    /// Sets the version of NVRTC, which is otherwise the driver's. A real NVRTC, of any version,
    /// compiles for it. With none installed, what it makes has only the [closures](Self::kernel).
    pub fn nvrtc(self, version: Version) -> Self {
        self.with::<Nvrtc>(Some(version))
    }

    /// Leaves it with no NVRTC.
    pub fn no_nvrtc(self) -> Self {
        self.with::<Nvrtc>(None)
    }

    without! {
        no_cublas: cuew_cublas::Cublas, "cuBLAS", "cublas";
        no_cublaslt: cuew_cublaslt::Cublaslt, "cuBLASLt", "matmul";
        no_cufft: cuew_cufft::Cufft, "cuFFT", "fft";
        no_curand: cuew_curand::Curand, "cuRAND", "random";
        no_cudnn: cuew_cudnn::Cudnn, "cuDNN", "conv";
        no_nccl: cuew_nccl::Nccl, "NCCL", "collectives";
    }

    fn with<A: Api>(mut self, version: Option<Version>) -> Self {
        self.versions.insert(A::NAME, version);
        self
    }

    /// Sets the GPUs. With none, `cuInit` finds no device.
    pub fn gpus(mut self, gpus: impl IntoIterator<Item = Gpu>) -> Self {
        self.setup.gpus = gpus.into_iter().collect();
        self
    }

    /// Puts a closure in place of the kernel that the program asks for by this name, and adds it to each
    /// module that has no PTX with kernels. It is called once for each launch, when that runs.
    ///
    /// Its parameters must be the kernel's, in number and in size. The mock reads a launch's arguments
    /// by them, as a driver does by the image, so what the `unsafe` launch promises must hold for the
    /// closure. With driver 12.4 or later, `cuew-gpu` checks that.
    ///
    /// If it panics, the kernel faults. It cannot call the driver.
    pub fn kernel<P>(mut self, name: &str, kernel: impl Kernel<P>) -> Self {
        self.setup.kernels.insert(name.to_owned(), Registered::new(name, kernel).into());
        self
    }

    /// Adds a `__device__` or `__constant__` variable to every module, with its first value. Where a
    /// module's PTX has that variable, this sets the value.
    pub fn global<T: Pod>(mut self, name: &str, values: &[T]) -> Self {
        self.setup.globals.insert(name.to_owned(), bytemuck::cast_slice(values).to_vec());
        self
    }

    /// Has it run no PTX and use no real NVRTC. Every module then has just the [closures](Self::kernel),
    /// so a test does the same whatever compilers are installed.
    pub fn closures_only(mut self) -> Self {
        self.setup.runs_ptx = false;
        self
    }

    /// Sets the most instructions that a launch may run before it faults, so that an endless loop
    /// fails. One that a warp runs together counts once. The default is 250 million.
    pub fn budget(mut self, instructions: u64) -> Self {
        self.setup.budget = instructions;
        self
    }

    /// Sets how long a call of NCCL waits for the other ranks' calls before it fails, so that a missing rank does
    /// not hang the test. The default is 20 seconds.
    #[cfg(feature = "collectives")]
    pub fn peer_timeout(mut self, timeout: std::time::Duration) -> Self {
        self.setup.peer_timeout = timeout;
        self
    }

    /// Turns one check off for the kernel that the program asks for by this name, as in
    /// `excuse("hogwild", Check::Races)`. Races between streams are still reported.
    pub fn excuse(mut self, name: &str, check: Check) -> Self {
        self.setup.excuses.push((name.to_owned(), check));
        self
    }

    /// Puts it where the driver would be, for all threads. This waits for the end of any other
    /// test's machine. It fails if the process has loaded a real library, or this thread has a machine.
    pub fn install(&self) -> Result<Installed, Error> {
        let release = self.versions.get(Driver::NAME).copied().flatten().unwrap_or(NEWEST);
        let versions = LIBRARIES.iter().filter_map(|library| {
            let given = self.versions.get(library.name).copied();
            Some((library.name, given.unwrap_or(Some((library.version)(release)))?))
        });
        Installed::new(Setup { versions: versions.collect(), ..self.setup.clone() })
    }
}
