//! cuDNN ends the process when it misses a part, so it must never be called without one.

use cuew_cudnn::*;

use crate::installed::{compile, compiler_headers, in_virtualenv, link_files, scratch, wheels_of};

#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn each_missing_part_is_named() {
    // No other library is in reach there.
    in_virtualenv("cuda-12.0", || {
        let (wheels, copy) = (wheels_of("cuda-13"), scratch());
        link_files(&wheels.join("cudnn/lib"), copy.path(), &["libcudnn.so"]);
        // SAFETY: it is cuDNN's own file.
        let load = || unsafe { loader().path(copy.path()).load() };
        for part in PARTS {
            let error = load().unwrap_err().to_string();
            assert!(error.contains(&format!("it needs lib{part}.so.")), "{error}");
            let wheel = if part.starts_with("cudnn") { "cudnn/lib" } else { "cu13/lib" };
            link_files(&wheels.join(wheel), copy.path(), &[part]);
        }
        assert_eq!(load().unwrap().cuda_major(), Some(13));
        // SAFETY: they take no pointer.
        unsafe {
            assert_eq!([cudnnOpsVersionCheck(), cudnnAdvVersionCheck()], [CUDNN_STATUS_SUCCESS; 2]);
        }
    });
}

const PARTS: [&str; 8] = [
    "cudnn_graph",
    "cudnn_ops",
    "cudnn_cnn",
    "cudnn_adv",
    "cudnn_heuristic",
    "cudnn_engines_runtime_compiled",
    "cudnn_engines_precompiled",
    "cublasLt",
];

#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn the_constants_that_are_written_by_hand_are_the_headers() {
    let source = "#include <cudnn.h>
        const double limits[] = {CUDNN_LRN_MIN_K, CUDNN_LRN_MIN_BETA, CUDNN_BN_MIN_EPSILON};";
    let dir = scratch();
    let file = dir.path().join("constants.so");
    compile(&file, &[(source, &[wheels_of("cuda-13").join("cudnn/include"), compiler_headers()])]);
    // SAFETY: it has no code, and that constant has this type.
    let theirs = unsafe {
        **libloading::Library::new(&file).unwrap().get::<*const [f64; 3]>("limits").unwrap()
    };
    assert_eq!(theirs, [CUDNN_LRN_MIN_K, CUDNN_LRN_MIN_BETA, CUDNN_BN_MIN_EPSILON]);
}

#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn a_wheel_with_no_cublaslt_is_not_in_the_way_of_another() {
    in_virtualenv("cuda-12", || {
        let packages = scratch();
        let dir = packages.path().join("nvidia/cudnn/lib");
        link_files(&wheels_of("cuda-13").join("cudnn/lib"), &dir, &["lib"]);
        std::fs::create_dir(packages.path().join("nvidia_cudnn_cu13-9.dist-info")).unwrap();
        // SAFETY: it is cuDNN's own file.
        let error = unsafe { loader().path(dir).load() }.unwrap_err().to_string();
        assert!(error.contains("it needs libcublasLt.so.13"), "{error}");
        assert_eq!(init().unwrap().cuda_major(), Some(12));
    });
}
