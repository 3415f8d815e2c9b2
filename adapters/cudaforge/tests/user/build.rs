//! Calls cudaforge in the ways that candle's crates do.

use std::env;
use std::path::PathBuf;

use cudaforge::KernelBuilder;

fn main() -> cudaforge::Result<()> {
    let out_dir = PathBuf::from(env::var("OUT_DIR").unwrap());
    let ptx = KernelBuilder::new()
        .source_dir("kernels")
        .exclude(&["broken_*.cu"])
        .with_compute_override("hopper*.cu", 90)
        .args(["-std=c++17", "-O3"]);
    ptx.build_ptx()?.write(out_dir.join("ptx.rs"))?;

    let headers = env::var("HEADERS").unwrap();
    let library = KernelBuilder::default()
        .source_glob("host/*.cu")
        .with_git_dependency("numbers", &headers, "v1", vec!["include"], Vec::new(), false)
        .thread_percentage(0.5)
        .args(["-O3", "-Xcompiler", "-fPIC"]);
    library.build_lib(out_dir.join("libhost.a"))?;
    println!("cargo::rustc-env=HIGHEST={}", cudaforge::detect_compute_cap()?);
    println!("cargo::rustc-link-search={}", out_dir.display());
    for library in ["host", "dylib=cudart", "stdc++"] {
        println!("cargo::rustc-link-lib={library}");
    }
    Ok(())
}
