//! Compiles the kernels and makes their launchers. With no nvcc, the committed file gives the launchers.

fn main() -> cuew_build::Result<()> {
    let mut build = cuew_build::Build::cuda();
    build
        .dir("kernels")
        .launchers_file("launchers.json")
        .optional(true)
        .compile("kernels")
        .map(drop)
}
