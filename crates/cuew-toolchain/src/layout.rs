//! Where installers put CUDA and ROCm, as rows of data. The C loaders are generated from these rows.
//!
//! A pattern is a relative path with `/` between its steps. A step that ends in `*` stands for the
//! entries that start so, and one that ends in `#` for those that go on with a number, newest first.
//! The [`PROCESSOR_WORDS`] stand for this processor's names.

/// A variable that lists directories, or [`SYSTEM`], and a pattern below that.
pub type Place = (&'static str, &'static str);

/// The root directory on Linux, and Program Files on Windows.
pub const SYSTEM: &str = "/";

/// Each word, and what it stands for on x86-64 and on 64-bit Arm.
pub const PROCESSOR_WORDS: [[&str; 3]; 6] = [
    ["TARGET", "x86_64-linux", "sbsa-linux"],
    ["TEGRA_TARGET", "x86_64-linux", "aarch64-linux"],
    ["MULTIARCH", "x86_64-linux-gnu", "aarch64-linux-gnu"],
    ["SDK", "Linux_x86_64", "Linux_aarch64"],
    ["PLATFORM", "x64", "arm64"],
    ["WHEEL_PLATFORM", "x86_64", "arm64"],
];

/// The conventions of one operating system. Each list is in order of precedence.
#[derive(Debug)]
pub struct Layout {
    /// Where an installation keeps its shared libraries.
    pub library_dirs: &'static [&'static str],
    /// Where NVIDIA's installers and the distributions put a toolkit.
    pub cuda_roots: &'static [Place],
    /// Where AMD's installers put ROCm.
    pub rocm_roots: &'static [Place],
    /// Where a library is installed by itself, by the name in its description.
    pub own_roots: &'static [(&'static str, Place)],
    /// Where a conda prefix keeps what is not Python's.
    pub conda_root: &'static str,
    /// Where a Python's prefix keeps its packages.
    pub site_dirs: &'static [&'static str],
    /// What `pip install --target` and `--user` fill, where that is no prefix.
    pub other_site_dirs: &'static [Place],
    /// The prefixes of Pythons that may not be on `PATH`.
    pub python_prefixes: &'static [Place],
}

/// Linux.
pub const LINUX: Layout = Layout {
    library_dirs: &[
        "lib64",
        "lib",
        "targets/TARGET/lib",
        "targets/TEGRA_TARGET/lib",
        "lib/MULTIARCH",
        "cuda_nvrtc/lib",
        "hip/lib",
        "extras/CUPTI/lib64",
        "extras/CUPTI/lib",
    ],
    cuda_roots: &[
        ("NVHPC_ROOT", "cuda/#"),
        (SYSTEM, "usr/local/cuda*"),
        (SYSTEM, "opt/cuda*"),
        (SYSTEM, "opt/nvidia/hpc_sdk/SDK/*/cuda/#"),
        // Debian and Ubuntu spread theirs over this.
        (SYSTEM, "usr"),
    ],
    rocm_roots: &[(SYSTEM, "opt/rocm"), (SYSTEM, "opt/rocm/core-#"), (SYSTEM, "opt/rocm-*")],
    own_roots: &[
        ("cudnn", ("CUDNN_PATH", "")),
        ("cudnn", ("CUDNN_HOME", "")),
        ("nccl", ("NCCL_HOME", "")),
        ("nccl", ("NCCL_HOME", "build")),
        ("nccl", ("NCCL_ROOT", "")),
    ],
    conda_root: "",
    site_dirs: &[
        "lib/python*/site-packages",
        "lib64/python*/site-packages",
        "lib/python*/dist-packages",
    ],
    other_site_dirs: &[("PYTHONPATH", "")],
    python_prefixes: &[
        ("PYTHONUSERBASE", ""),
        ("PYENV_ROOT", "versions/*"),
        ("HOME", ".local"),
        ("HOME", ".pyenv/versions/*"),
        (SYSTEM, "usr/local"),
        (SYSTEM, "usr"),
    ],
};

/// Windows.
pub const WINDOWS: Layout = Layout {
    library_dirs: &[
        "bin/PLATFORM",
        "bin/WHEEL_PLATFORM",
        "bin",
        "cuda_nvrtc/bin",
        // cuDNN's installer has a directory for each version of CUDA.
        "bin/#/PLATFORM",
        "bin/#",
        "extras/CUPTI/lib/PLATFORM",
        "extras/CUPTI/lib64",
        "extras/CUPTI/lib",
    ],
    cuda_roots: &[(SYSTEM, "NVIDIA GPU Computing Toolkit/CUDA/v*")],
    rocm_roots: &[(SYSTEM, "AMD/ROCm/*")],
    own_roots: &[
        ("cudnn", ("CUDNN_PATH", "")),
        ("cudnn", ("CUDNN_HOME", "")),
        ("cudnn", (SYSTEM, "NVIDIA/CUDNN/v#")),
        ("nvtx", ("NVTOOLSEXT_PATH", "")),
    ],
    conda_root: "Library",
    site_dirs: &["Lib/site-packages"],
    other_site_dirs: &[
        ("PYTHONPATH", ""),
        ("PYTHONUSERBASE", "Python*/site-packages"),
        ("APPDATA", "Python/Python*/site-packages"),
    ],
    python_prefixes: &[("LOCALAPPDATA", "Programs/Python/Python*")],
};

/// Where Linux keeps the driver: the system's directories, then those that its loader may not know, of WSL,
/// NixOS, containers, Jetson and Debian. A toolkit's `compat` and `stubs` must never be among them.
pub const DRIVER_DIRS: &[&str] = &[
    "/usr/lib/MULTIARCH",
    "/usr/lib64",
    "/usr/lib",
    "/usr/lib/wsl/lib",
    "/run/opengl-driver/lib",
    "/usr/local/nvidia/lib64",
    "/usr/lib/MULTIARCH/tegra",
    "/usr/lib/MULTIARCH/nvidia",
    "/usr/lib/MULTIARCH/nvidia/current",
];

/// The directory among a Python's packages that NVIDIA's wheels share.
pub const WHEELS: &str = "nvidia";

/// From CUDA 13 on, the wheels share `cu13`. Before, each has a directory of its own.
pub const SHARED_WHEEL_ROOTS: &[&str] = &["cu#"];

/// The directory among a Python's packages that holds ROCm.
pub const ROCM_WHEEL: &str = "_rocm_sdk_core";

/// A ROCm folder holds the installation itself, or one for each release.
pub const IN_ROCM_FOLDER: &[&str] = &["", "core-#"];

/// The HPC SDK keeps libraries beside its toolkits. These lead there from `cuda/13.0`, whose name stands
/// for `NAME`, and from `cuda`, which links to the default toolkit. Of each row, the first that exists counts.
pub const SDK_PARTS: [[&str; 3]; 2] = [
    ["../../math_libs/NAME", "../../math_libs", "../math_libs"],
    ["../../comm_libs/NAME/nccl", "../../comm_libs/nccl", "../comm_libs/nccl"],
];

/// The root of the nvcc that the HPC SDK puts on `PATH`, and the toolkit beside it that this nvcc runs.
pub const SDK_COMPILERS: [&str; 2] = ["compilers", "cuda"];

/// Where a toolkit keeps its programs. `cuda_nvcc` is a wheel of CUDA 11 or 12.
pub const BIN_DIRS: &[&str] = &["bin", "nvvm/bin", "cuda_nvcc/bin"];

/// Where a toolkit keeps its headers.
pub const INCLUDE_DIRS: &[&str] = &[
    "include",
    "include/cccl",
    "targets/TARGET/include",
    "targets/TARGET/include/cccl",
    "targets/TEGRA_TARGET/include",
    "targets/TEGRA_TARGET/include/cccl",
    "cuda_runtime/include",
    "cuda_nvrtc/include",
    "cuda_nvcc/include",
    "cuda_cccl/include",
    "extras/CUPTI/include",
];

/// Where the libraries for the linker are, if not with the shared ones.
pub const IMPORT_LIBRARY_DIRS: &[&str] = &["lib/PLATFORM"];
