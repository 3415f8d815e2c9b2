//! Compiles one source for both vendors. A vendor whose compiler is absent gets no kernels.

use cuew_build::Build;

fn main() -> cuew_build::Result<()> {
    for (name, mut build) in [("nvidia", Build::cuda()), ("amd", Build::hip())] {
        build.file("kernels/square.cu").optional(true).compile(name)?;
    }
    Ok(())
}
