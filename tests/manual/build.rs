//! Provides the kernels that the manual's examples include.

fn main() -> cuew_build::Result<()> {
    let mut build = cuew_build::Build::cuda();
    build
        .file("../../examples/embedded/kernels/saxpy.cu")
        .include("../../examples/embedded/include");
    build.optional(true).compile("kernels").map(drop)
}
