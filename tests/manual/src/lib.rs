//! The examples in the manual, as doctests.

macro_rules! pages {
    ($($page:ident $path:literal),*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $page {}
    )*};
}

// The examples of the guide and of bindings/own-library.md are whole projects, which other tests build.
pages!(
    readme "README.md",
    driver "docs/bindings/driver.md", libraries "docs/bindings/libraries.md",
    building "docs/kernels/building.md", launchers "docs/kernels/launchers.md", testing "docs/kernels/testing.md",
    cudarc "docs/moving/cudarc.md",
    collectives "docs/safe-layer/collectives.md", graphs "docs/safe-layer/graphs.md", matmul "docs/safe-layer/matmul.md",
    memory "docs/safe-layer/memory.md", sharing "docs/safe-layer/sharing.md", signals "docs/safe-layer/signals.md",
    streams "docs/safe-layer/streams.md",
    command "docs/shipping/command.md", search "docs/shipping/search.md"
);
