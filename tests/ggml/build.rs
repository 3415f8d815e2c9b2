//! Compiles unchanged files of ggml, from the directory that `scripts/test-matrix static-libraries` names.

use std::path::PathBuf;
use std::{env, fs};

use cuew_build::{Build, Output};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rustc-check-cfg=cfg(has_ggml)");
    println!("cargo::rerun-if-env-changed=CUEW_TEST_GGML");
    let Some(ggml) = env::var_os("CUEW_TEST_GGML").map(PathBuf::from) else { return Ok(()) };
    let (out_dir, src) = (PathBuf::from(env::var("OUT_DIR")?), ggml.join("src"));
    let includes = [ggml.join("include"), src.clone()];

    // The linker drops the functions that lead to the other files.
    Build::cuda()
        .files(["ggml-cuda.cu", "out-prod.cu"].map(|name| src.join("ggml-cuda").join(name)))
        .file("src/trial.cu")
        .includes(&includes)
        .include("../../vendor-headers/unpacked/cublas")
        .flags(["-use_fast_math", "-extended-lambda", "-w"])
        .arches([80])
        .output(Output::StaticLibrary)
        .compile("ggml_cuda")?;

    fs::write(
        out_dir.join("ggml-version.h"),
        "#define GGML_VERSION \"\"\n#define GGML_COMMIT \"\"\n",
    )?;
    let mut core = cc::Build::new();
    core.files(["ggml.c", "ggml-quants.c", "ggml-threading.cpp"].map(|name| src.join(name)));
    core.includes(&includes).include(out_dir).define("_GNU_SOURCE", None).warnings(false);
    core.try_compile("ggml")?;
    println!("cargo::rustc-cfg=has_ggml");
    Ok(())
}
