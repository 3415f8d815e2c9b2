//! Builds the kernels in every way. They are optional, so that linting needs no nvcc.

use std::path::Path;

use cuew_build::{Build, Output, Result};

fn cuda(arches: &str) -> Build {
    Build::cuda().optional(true).arches([arches]).clone()
}

fn main() -> Result<()> {
    let arch = |arches| cuda(arches).file("kernels/arch.cu").clone();
    arch("").compile("portable")?;
    arch("75").compile("old")?;
    arch("75").output(Output::Ptx).compile("text")?;
    arch("all-major").compress(false).compile("loose")?;
    arch("all-major").debug(true).compile("debug")?;
    arch("90a 100f").compile("narrow")?;
    let carrier = arch("all-major").ptx_constants(true).compile("carrier")?;
    println!("cargo::rustc-env=CONSTANTS={}", carrier.constants.unwrap_or_default().display());
    cuda("compute_75 compute_80").file("kernels/refused.cu").compile("refused")?;

    let linked = |arches| cuda(arches).dir("kernels/linked").output(Output::Linked).clone();
    linked("all-major").no_ptx().compile("linked")?;
    linked("75").compile("linked_old")?;

    linked("75").flag("-rdc=true").compile("linked_rdc")?;
    linked("75").debug(true).compile("linked_debug")?;
    arch("90").flag("-rdc=true").compile("relocatable")?;

    linked("all-major").flag("-dlto").compile("linked_lto")?;

    let nested = |file, flag| {
        cuda("all-major").file(format!("kernels/nested/{file}.cu")).flag(flag).no_ptx().clone()
    };
    nested("nested", "-rdc=true").compile("nested")?;
    nested("nested", "-dlto").compile("nested_lto")?;
    nested("nested", "-ewp").compile("nested_ewp")?;
    nested("nested", "-rdc=true").output(Output::Linked).compile("nested_linked")?;
    nested("nested", "-dlto").output(Output::Linked).compile("nested_linked_lto")?;
    for (name, flag) in [("plain", "-rdc=true"), ("optimised", "-dlto")] {
        nested(name, flag).flag("-Xcompiler=-flto").output(Output::StaticLibrary).compile(name)?;
    }

    // A GPU of capability 9.0 or later takes the cubin of the first, and the PTX of the others.
    let product = |arches| cuda(arches).file("kernels/product.cu").flag("--fmad=false").clone();
    product("all-major").compile("unfused")?;
    product("75").compile("unfused_ptx")?;
    product("75").output(Output::Linked).compile("unfused_linked")?;
    cuda("75").file("kernels/product.cu").output(Output::Linked).compile("fused")?;

    let launchers = cuda("")
        .dir("kernels/launchers")
        .file("kernels/linked/twice.cu")
        .flag("-rdc=true")
        .output(Output::StaticLibrary)
        .compile("launchers")?;
    println!("cargo::rustc-check-cfg=cfg(has_launchers)");
    if launchers.library.is_some() {
        println!("cargo::rustc-cfg=has_launchers");
    }

    // The scripts that run these libraries' tests fetch the headers first.
    println!("cargo::rustc-check-cfg=cfg(has_calls)");
    println!("cargo::rerun-if-env-changed=CUEW_TEST_HEADERS");
    if let Some(headers) = std::env::var_os("CUEW_TEST_HEADERS") {
        for (name, library) in [("products", "cublas"), ("numbers", "curand")] {
            let mut build = cuda("80");
            build
                .file(format!("kernels/calls/{name}.cu"))
                .include(Path::new(&headers).join(library));
            build.optional(false).output(Output::StaticLibrary).compile(name)?;
        }
        println!("cargo::rustc-cfg=has_calls");
    }
    Ok(())
}
