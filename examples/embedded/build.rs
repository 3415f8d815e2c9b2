//! Compiles each file in `kernels/` for every GPU. With no nvcc, the program is built without them.

fn main() -> cuew_build::Result<()> {
    cuew_build::Build::cuda()
        .dir("kernels")
        .include("include")
        .optional(true)
        .compile("kernels")?;
    Ok(())
}
