//! Finding nvcc, and the targets that it has.

use cuew_gpu::Device;
use cuew_toolchain::Tool;
use cuew_toolchain::cuda::{self, Toolkit, Toolkits};

use crate::builder::Settings;
use crate::cargo::Cargo;
use crate::error::refuse;
use crate::targets::{self, Offer};
use crate::{Arch, Result, Version};

const OLDEST: Version = Version::new(11, 0);

pub(crate) struct Nvcc {
    pub tool: Tool,
    pub toolkit: Toolkit,
    pub version: Version,
    /// Its `sm_*` targets, in order.
    arches: Vec<Arch>,
}

impl Nvcc {
    pub fn find(settings: &Settings, cargo: &Cargo) -> Result<Self> {
        let environment = cargo.environment(Toolkits::variables());
        let toolkits = match &settings.compiler {
            Some(path) => Toolkits::find_with(path, environment),
            None => Toolkits::find(environment),
        };
        let (toolkit, tool) = toolkits.compiler()?;
        let version = tool.version()?;
        if version < OLDEST {
            let path = tool.path().display();
            refuse!(Toolchain, "{path} is nvcc {version}; set CUDA_HOME to {OLDEST} or later");
        }
        let arches = arches_in(&tool.output(&["--help"])?);
        Ok(Self { tool: tool.clone(), toolkit: toolkit.clone(), version, arches })
    }
}

/// `--list-gpu-code` would leave out the `a` and `f` targets.
fn arches_in(help: &str) -> Vec<Arch> {
    // The examples before such a list may be of targets that are gone.
    let lists = help.split("Allowed values").skip(1).filter_map(|rest| rest.split('.').next());
    let names = lists.flat_map(|list| list.split('\'')).filter(|word| word.starts_with("sm_"));
    let mut arches: Vec<Arch> = names.filter_map(|name| name.parse().ok()).collect();
    arches.sort();
    arches.dedup();
    arches
}

impl Offer for Nvcc {
    const IS_AMD: bool = false;
    const VARIABLES: &[&str] = &["CUDAARCHS", "CUDA_COMPUTE_CAP", "GPU_ARCH"];

    fn name(&self) -> String {
        format!("nvcc {}", self.version)
    }

    fn has(&self, arch: &Arch) -> bool {
        self.arches.iter().any(|known| targets::are_alike(known, arch))
    }

    fn listed(&self) -> Vec<Arch> {
        self.arches.clone()
    }

    fn portable(&self) -> Vec<Arch> {
        let mut recent = self.listed();
        recent.retain(|arch| arch.capability() >= Some(Version::new(7, 5)));
        // 8.9 brought FP8, which code for 8.0 would go without.
        let ada = Some(Arch::sm(Version::new(8, 9))).filter(|arch| self.has(arch));
        targets::first_of_each_generation(recent).into_iter().chain(ada).collect()
    }

    fn installed(&self, cargo: &Cargo) -> Vec<Arch> {
        let environment = cargo.environment(["CUDA_VISIBLE_DEVICES", "CUEW_DRIVER_PATH"]);
        // CUDA_VISIBLE_DEVICES hides GPUs from the driver, and not every container has nvidia-smi.
        let gpus = Device::list().unwrap_or_default();
        let mut arches = cuda::installed_arches(environment).unwrap_or_default();
        arches.extend(gpus.iter().filter_map(|gpu| gpu.capability().ok()).map(Arch::sm));
        arches.sort();
        arches.dedup();
        arches
    }
}
