//! The examples in the manual, as doctests.

macro_rules! pages {
    ($($page:ident $path:literal),*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $page {}
    )*};
}

pages!(
    readme "README.md", loading "docs/loading.md", gpu "docs/gpu.md", kernels "docs/kernels.md",
    libraries "docs/libraries.md", toolchains "docs/toolchains.md", mock "docs/mock.md",
    tracing "docs/tracing.md", needs "docs/needs.md",
    gpu_memory "docs/gpu-memory.md", gpu_graphs "docs/gpu-graphs.md", gpu_matmul "docs/gpu-matmul.md",
    gpu_collectives "docs/gpu-collectives.md", gpu_conv "docs/gpu-conv.md",
    launchers "docs/launchers.md", gpu_interop "docs/gpu-interop.md", doctor "docs/doctor.md",
    gpu_random "docs/gpu-random.md", gpu_fft "docs/gpu-fft.md", gpu_graphics "docs/gpu-graphics.md"
);
