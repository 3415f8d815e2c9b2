//! Which NVRTC is taken, and what happens with none. These use fakes.

use std::ffi::CStr;
use std::path::{Path, PathBuf};

use cuew::nvrtc::*;
use cuew::*;
use fake_driver::*;

fn install(fake: Fake, major: u32, root: &Path) -> PathBuf {
    let file = match cfg!(windows) {
        true => root.join("bin").join(format!("nvrtc64_{major}0_0.dll")),
        false => root.join(format!("lib/libnvrtc.so.{major}")),
    };
    fake.install_as(file)
}

/// NVRTC 12.9 in the conda prefix, and 13.0 in the wheels of the virtualenv.
fn with_two_versions(case: Case, driver: Option<Fake>, expected: &str) {
    let case = case.path_variable("CONDA_PREFIX", "conda").path_variable("VIRTUAL_ENV", "venv");
    case.driver_path("driver").run(|root| {
        let python = if cfg!(windows) { "venv/Lib" } else { "venv/lib/python3.12" };
        install(NVRTC_13_0, 13, &root.join(python).join("site-packages/nvidia/cu13"));
        install(NVRTC_12_9, 12, &root.join(if cfg!(windows) { "conda/Library" } else { "conda" }));
        install(NVRTC_12_9, 12, &root.join("home"));
        driver.map(|driver| driver.install(root.join("driver")));
        assert_eq!(cuew_init_nvrtc().unwrap().version().to_string(), expected);
    });
}

#[test]
fn with_no_driver_the_newest_is_taken() {
    with_two_versions(Case::new(), None, "13.0");
}

#[test]
fn a_new_driver_gets_the_newest() {
    with_two_versions(Case::new(), Some(CUDA_13_5), "13.0");
}

#[test]
fn an_older_driver_gets_the_newest_of_its_major_version() {
    with_two_versions(Case::new(), Some(CUDA_12_8), "12.9");
}

#[test]
fn a_toolkit_that_a_variable_names_beats_a_newer_one() {
    with_two_versions(Case::new().path_variable("CUDA_HOME", "home"), Some(CUDA_13_5), "12.9");
}

#[test]
fn one_toolkit_may_hold_two_major_versions() {
    Case::new().path_variable("CUEW_NVRTC_PATH", "home").driver_path("driver").run(|root| {
        CUDA_12_8.install(root.join("driver"));
        install(NVRTC_13_0, 13, &root.join("home"));
        let older = install(NVRTC_12_9, 12, &root.join("home"));
        NO_EXPORTS.install_as(older.with_file_name("libnvrtc-builtins.so.12.4"));
        let nvrtc = cuew_init_nvrtc().unwrap();
        assert_eq!((nvrtc.path(), nvrtc.builtins_path()), (&*older, None));
    });
}

#[test]
fn a_stale_compiler_variable_does_not_matter() {
    with_two_versions(Case::new().path_variable("NVCC", "gone"), None, "13.0");
}

#[test]
fn without_it_calls_fail_and_say_why() {
    Case::new().path_variable("CUEW_NVRTC_PATH", "nothing").run(|_| {
        // SAFETY: the numbers outlive the call, and the string is never null.
        let (result, text) = unsafe {
            (nvrtcVersion(&mut 0, &mut 0), CStr::from_ptr(nvrtcGetErrorString(NVRTC_SUCCESS)))
        };
        assert_eq!((result, text), (NVRTC_ERROR_INTERNAL_ERROR, c"NVRTC is not loaded"));
        let error = result.result().unwrap_err();
        let message = error.to_string();
        assert!(message.starts_with(&format!("{} (", error.description())), "{message}");
        assert!(message.contains("no usable NVRTC\n"), "{message}");
        assert!(message.ends_with("nothing: not found\ncorrect CUEW_NVRTC_PATH, or unset it"));
    });
}

#[test]
fn a_missing_function_is_named() {
    Case::new().run(|root| {
        let file = install(NVRTC_12_9, 12, root);
        // SAFETY: the library is our fake, and lacks the function.
        let error = unsafe {
            let nvrtc = NvrtcLoader::new().path(file.parent().unwrap()).load().unwrap();
            assert!(nvrtc.has_export("nvrtcVersion") && !nvrtc.has_export("nvrtcGetPCHHeapSize"));
            nvrtcGetPCHHeapSize(&mut 0).result().unwrap_err().to_string()
        };
        assert!(error.ends_with("nvrtcGetPCHHeapSize is not in this NVRTC (12.9)"), "{error}");
    });
}

#[test]
fn another_library_or_an_old_version_is_rejected() {
    Case::new().run(|root| {
        let reason = |loader: NvrtcLoader| {
            // SAFETY: the libraries are our fakes.
            unsafe { loader.load() }.unwrap_err().candidates()[0].reason().clone()
        };
        assert_eq!(reason(NvrtcLoader::new().path(CUDA_13_5.install(root))), Rejection::NotNvrtc);
        let (found, required) = (Version::new(12, 9), Version::new(13, 0));
        let old = NvrtcLoader::new().path(install(NVRTC_12_9, 12, root));
        assert_eq!(reason(old.min_version(required)), Rejection::TooOld { found, required });
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_library_path_is_searched_and_the_driver_left_alone() {
    Case::new().library_path(&["lib"]).run(|root| {
        let (file, driver) = (install(NVRTC_12_9, 12, root), CUDA_13_5.install(root.join("lib")));
        assert_eq!(cuew_init_nvrtc().unwrap().path(), file);
        let mapped = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(mapped.contains("libnvrtc") && !mapped.contains(driver.to_str().unwrap()));
    });
}
