//! Machines on which the Rust loader and the C loaders must find the same library.

use crate::*;

/// A variable, its value, and a directory of libraries that must then be searched. `~` is the machine's
/// root, which holds `usr`, `opt` and `Program Files`.
pub type Layout = (&'static str, &'static str, &'static str);

/// CUDA on Linux.
pub const CUDA_ON_LINUX: &[Layout] = &[
    ("VIRTUAL_ENV", "~/v", "v/lib/python3.12/site-packages/nvidia/cu13/lib"),
    ("VIRTUAL_ENV", "~/v", "v/lib64/python3.9/site-packages/nvidia/cuda_nvrtc/lib"),
    ("CONDA_PREFIX", "~/c", "c/lib"),
    ("CONDA_PREFIX", "~/c", "c/targets/x86_64-linux/lib"),
    ("CONDA_PREFIX", "~/c", "c/lib/python3.12/site-packages/nvidia/cu13/lib"),
    ("CUDA_HOME", "\"~/my cuda\"", "my cuda/lib64"),
    ("CUDAToolkit_ROOT", "~/kit", "kit/lib/x86_64-linux-gnu"),
    ("CUDA_HOME", "~/kit", "kit/extras/CUPTI/lib"),
    ("PATH", "~/v/bin", "v/lib/python3.12/site-packages/nvidia/cu13/lib"),
    ("HOME", "~/me", "me/.local/lib/python3.12/site-packages/nvidia/cu13/lib"),
    ("HOME", "~/me", "me/.pyenv/versions/3.11.7/lib/python3.11/site-packages/nvidia/cu13/lib"),
    ("PYTHONPATH", ".:~/target", "target/nvidia/cuda_nvrtc/lib"),
    ("HOME", "", "usr/local/lib/python3.11/dist-packages/nvidia/cu13/lib"),
    ("HOME", "", "usr/local/cuda-13.0/lib64"),
    ("HOME", "", "usr/lib/x86_64-linux-gnu"),
    ("HOME", "", "opt/cuda/lib64"),
    ("HOME", "", "opt/nvidia/hpc_sdk/Linux_x86_64/25.9/cuda/13.0/lib64"),
    ("NVHPC_ROOT", "~/sdk", "sdk/cuda/13.0/targets/x86_64-linux/lib"),
    ("CUDA_HOME", "~/stale", "usr/local/cuda/targets/x86_64-linux/lib"),
];

/// CUDA on Windows.
pub const CUDA_ON_WINDOWS: &[Layout] = &[
    ("CUDA_PATH", "~/my kit/", "my kit/bin/x64"),
    ("CUDA_PATH", "~/kit", "kit/bin"),
    ("CUDA_PATH", "~/kit", "kit/extras/CUPTI/lib"),
    ("VIRTUAL_ENV", "~/v", "v/Lib/site-packages/nvidia/cu13/bin/x86_64"),
    ("VIRTUAL_ENV", "~/v", "v/Lib/site-packages/nvidia/cuda_nvrtc/bin"),
    ("CONDA_PREFIX", "~/c", "c/Library/bin/x64"),
    ("PYTHONUSERBASE", "~/me", "me/Python312/site-packages/nvidia/cu13/bin/x86_64"),
];

/// ROCm on Linux.
pub const ROCM_ON_LINUX: &[Layout] = &[
    ("HOME", "", "opt/rocm/lib"),
    ("HOME", "", "opt/rocm/hip/lib"),
    ("HOME", "", "opt/rocm-6.4.1/lib"),
    ("HOME", "", "opt/rocm/core-7.14/lib"),
    ("ROCM_PATH", "~/stale:~/mine", "mine/core-7.14/lib"),
    ("HIP_PATH", "~/mine", "mine/lib64"),
    ("CONDA_PREFIX", "~/c", "c/lib"),
    ("VIRTUAL_ENV", "~/v", "v/lib/python3.12/site-packages/_rocm_sdk_core/lib"),
    ("HOME", "~/me", "me/.local/lib/python3.12/site-packages/_rocm_sdk_core/lib"),
];

/// ROCm on Windows.
pub const ROCM_ON_WINDOWS: &[Layout] = &[
    ("HIP_PATH", "~/sdk", "sdk/bin"),
    ("VIRTUAL_ENV", "~/v", "v/Lib/site-packages/_rocm_sdk_core/bin"),
];

/// A directory of those tables as this processor has it.
pub fn for_this_processor(dir: &str) -> String {
    const ON_ARM: [(&str, &str); 5] = [
        ("targets/x86_64", "targets/sbsa"),
        ("x86_64-linux-gnu", "aarch64-linux-gnu"),
        ("Linux_x86_64", "Linux_aarch64"),
        ("bin/x86_64", "bin/arm64"),
        ("bin/x64", "bin/arm64"),
    ];
    let changes = ON_ARM.iter().filter(|_| cfg!(target_arch = "aarch64"));
    changes.fold(dir.to_owned(), |dir, (from, to)| dir.replace(from, to))
}

/// A machine that has CUDA 12 and 13.
#[derive(Debug)]
pub struct Choice {
    /// Its driver.
    pub driver: Fake,
    /// The variables that steer that and [`NVML_13_580`].
    pub variables: &'static [(&'static str, &'static str)],
    /// The major version that must be taken.
    pub major: u32,
}

/// [`CUDA_13_5`] tells of no GPU, as a driver that has not been started, and [`MACHINE`] does.
pub const CHOICES: &[Choice] = &[
    Choice { driver: CUDA_12_8, variables: &[], major: 12 },
    Choice { driver: CUDA_13_5, variables: &[], major: 13 },
    Choice { driver: CUDA_13_5, variables: &[("FAKE_GPUS", "75")], major: 13 },
    Choice { driver: CUDA_13_5, variables: &[("FAKE_GPUS", "70")], major: 12 },
    Choice { driver: CUDA_13_5, variables: &[("FAKE_GPUS", "90 61")], major: 12 },
    // The process may not use the first of these.
    Choice { driver: CUDA_13_5, variables: &[("FAKE_GPUS", "00 86")], major: 13 },
    Choice { driver: MACHINE, variables: &[("FAKE_VERSION", "13000")], major: 12 },
    // The program has hidden the old one from the driver.
    Choice {
        driver: MACHINE,
        variables: &[
            ("FAKE_VERSION", "13000"),
            ("FAKE_CAPABILITY", "90"),
            ("FAKE_GPUS", "90 86 61"),
        ],
        major: 13,
    },
];
