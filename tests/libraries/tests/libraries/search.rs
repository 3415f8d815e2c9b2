//! Which copy of a library is taken.

use std::path::Path;

use cuew::library::{LibraryVersion, Origin};
use cuew::{InitError, Rejection, Version};
use fake_driver::*;

use crate::assert_says;
use crate::machine::*;

/// The reasons of the candidates that were there.
fn reasons(error: &InitError) -> Vec<Rejection> {
    let reasons = error.candidates().iter().map(|candidate| candidate.reason().clone());
    reasons.filter(|reason| *reason != Rejection::Absent).collect()
}

fn load(path: &Path) -> Result<String, InitError> {
    // SAFETY: the libraries are our fakes.
    unsafe { cuew_cublas::loader().path(path).load() }.map(|library| library.version().to_string())
}

/// Opens a library as other code in the process would.
fn open(path: &Path) -> libloading::Library {
    // SAFETY: it is one of our fakes.
    unsafe { libloading::Library::new(path) }.unwrap()
}

/// Three majors in the wheels, and 12.4 in `home`.
fn assert_takes(case: Case, driver: Option<Fake>, expected: &str) {
    case.run(|root| {
        install(V11_11, &wheel_dir(root, "cublas"));
        install(V12_9, &wheel_dir(root, "cublas"));
        install(V13_1, &wheel_dir(root, "cu13"));
        install(V12_4, &library_dir(&root.join("home")));
        driver.map(|driver| driver.install(root.join("driver")));
        assert_eq!(cuew_cublas::init().unwrap().version().to_string(), expected);
    });
}

#[test]
fn with_no_driver_the_newest_is_taken() {
    assert_takes(with_virtualenv(), None, "13.1.3");
}

#[test]
#[cfg(unix)]
fn a_link_to_a_file_that_is_named_for_its_year_is_taken() {
    with_virtualenv().run(|root| {
        let link = install(V12_9, &wheel_dir(root, "cublas"));
        let file = link.with_file_name("libcublas.so.2025.2.1");
        std::fs::rename(&link, &file).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        assert_eq!(cuew_cublas::init().unwrap().version().to_string(), "12.9.3");
    });
}

#[test]
fn a_driver_of_cuda_12_gets_the_newest_of_that_major() {
    assert_takes(with_virtualenv(), Some(CUDA_12_8), "12.9.3");
}

#[test]
fn a_driver_of_cuda_11_gets_that_major() {
    assert_takes(with_virtualenv(), Some(CUDA_11_4), "11.11.3");
}

#[test]
fn a_toolkit_that_a_variable_names_beats_a_newer_one() {
    assert_takes(with_virtualenv().path_variable("CUDA_HOME", "home"), Some(CUDA_13_5), "12.4.3");
}

#[test]
fn the_librarys_own_variable_may_name_a_root() {
    assert_takes(with_virtualenv().path_variable("CUEW_CUBLAS_PATH", "home"), None, "12.4.3");
}

#[test]
fn the_librarys_own_variable_may_name_a_virtualenv() {
    let case = Case::new().driver_path("driver").path_variable("CUEW_CUBLAS_PATH", "venv");
    assert_takes(case, Some(CUDA_12_8), "12.9.3");
}

#[test]
fn a_library_tells_where_it_is_from() {
    with_virtualenv().run(|root| {
        let file = install(V12_9, &wheel_dir(root, "cublas"));
        let library = cuew_cublas::init().unwrap();
        assert_eq!((library.path(), library.version()), (&*file, LibraryVersion::new(12, 9, 3)));
        assert_eq!(
            (library.cuda_major(), &*library.origin().to_string()),
            (Some(12), "pip's wheels")
        );
    });
}

#[test]
fn a_chosen_path_that_fails_is_the_end() {
    with_virtualenv().path_variable("CUEW_CUBLAS_PATH", "nothing").run(|root| {
        install(V12_9, &wheel_dir(root, "cublas"));
        let error = cuew_cublas::init().unwrap_err();
        assert!(error.path_was_chosen());
        assert_says(
            error,
            &["no usable cuBLAS\n", "nothing: not found", "correct CUEW_CUBLAS_PATH"],
        );
    });
}

#[test]
fn the_copy_that_the_process_has_beats_a_newer_one() {
    with_virtualenv().run(|root| {
        install(V13_1, &wheel_dir(root, "cu13"));
        let file = install(V12_4, &root.join("torch"));
        let _held = [open(&file.with_file_name(file_name("cublasLt", 12))), open(&file)];
        let library = cuew_cublas::init().unwrap();
        assert_eq!((library.path(), library.origin()), (&*file, Origin::Process));
    });
}

#[test]
fn a_chosen_path_beats_the_copy_that_the_process_has() {
    Case::new().run(|root| {
        let _held = open(&install(V12_4, &root.join("torch")));
        assert_eq!(load(&install(V13_1, &root.join("mine"))).unwrap(), "13.1.3");
    });
}

#[test]
fn a_second_path_fails_and_leaves_the_first_working() {
    Case::new().run(|root| {
        let first = install(V12_9, &root.join("first"));
        load(&first).unwrap();
        let error = load(&install(V13_1, &root.join("second"))).unwrap_err();
        assert_eq!(reasons(&error), [Rejection::Conflict { loaded: first.clone() }]);
        assert_eq!(cuew_cublas::init().unwrap().path(), first);
    });
}

#[test]
fn what_a_library_needs_comes_from_beside_it() {
    with_virtualenv().library_path(&["other"]).run(|root| {
        install(V12_9, &root.join("other"));
        install(V13_1, &wheel_dir(root, "cu13"));
        load(&install(V12_4, &root.join("mine"))).unwrap();
        assert_eq!(cuew_cublaslt::init().unwrap().version().to_string(), "12.4.3");
    });
}

#[test]
fn a_library_is_not_bound_to_another_installations_copy_of_what_it_needs() {
    Case::new().run(|root| {
        let other = install(V12_9, &root.join("other")).with_file_name(file_name("cublasLt", 12));
        let _held = open(&other);
        let error = load(&install(V12_4, &root.join("mine"))).unwrap_err();
        assert_eq!(reasons(&error), [Rejection::Conflict { loaded: other }]);
    });
}

#[test]
fn a_library_without_what_it_needs_is_rejected_before_it_is_called() {
    Case::new().run(|root| {
        let alone = CUBLAS_12_9.install_as(root.join("mine").join(file_name("cublas", 12)));
        assert_says(load(&alone).unwrap_err(), &["it needs", &file_name("cublasLt", 12)]);
    });
}

#[test]
fn a_second_library_comes_from_the_installation_of_the_first() {
    with_virtualenv().run(|root| {
        install(V13_1, &wheel_dir(root, "cu13"));
        install(V12_9, &wheel_dir(root, "cublas"));
        let file = install(V12_4, &root.join("mine"));
        // SAFETY: it is our fake.
        unsafe { cuew_cublaslt::loader().path(root.join("mine")).load() }.unwrap();
        let library = cuew_cublas::init().unwrap();
        assert_eq!((library.path(), library.origin()), (&*file, Origin::Neighbour));
    });
}

#[test]
fn what_a_library_opens_later_is_found_in_another_wheel_and_binds_nobody() {
    with_virtualenv().run(|root| {
        let name = if cfg!(windows) { "nvrtc64_120_0.dll" } else { "libnvrtc.so.12" };
        let nvrtc = NVRTC_12_9.install_as(wheel_dir(root, "cuda_nvrtc").join(name));
        install(V12_9, &wheel_dir(root, "cublas"));
        cuew_cublaslt::init().unwrap();
        #[cfg(target_os = "linux")]
        assert_says(
            std::fs::read_to_string("/proc/self/maps").unwrap(),
            &[nvrtc.to_str().unwrap()],
        );
        let mine = NVRTC_12_9.install_as(root.join("mine").join(name));
        // SAFETY: it is our fake.
        let loaded = unsafe { cuew::NvrtcLoader::new().path(&mine).load() }.unwrap();
        assert!(loaded.path() == mine && mine != nvrtc);
    });
}

#[test]
fn a_major_that_was_not_compared_is_passed_over_by_name() {
    with_virtualenv().run(|root| {
        // Opening this would fail in other words.
        Fake(b"no library").install_as(wheel_dir(root, "cu14").join(file_name("cublas", 14)));
        install(V13_1, &wheel_dir(root, "cu13"));
        let [passed] = cuew_cublas::init().unwrap().passed_over() else { panic!("not one") };
        assert_eq!(
            *passed.reason(),
            Rejection::UnknownMajor { found: 14, known: vec![13, 12, 11] }
        );
        assert_says(passed, &["major version 14", "only 13, 12, 11"]);
    });
}

#[test]
fn a_known_name_does_not_let_another_major_or_another_library_in() {
    Case::new().run(|root| {
        let renamed = install((V14_0.0, V14_0.1, 13), &root.join("renamed"));
        let error = load(&renamed).unwrap_err();
        assert!(
            matches!(reasons(&error)[..], [Rejection::UnknownMajor { found: 14, .. }]),
            "{error}"
        );
        let stranger = NO_EXPORTS.install_as(root.join("stranger").join("blas.dll"));
        assert_eq!(reasons(&load(&stranger).unwrap_err()), [Rejection::NoVersion]);
    });
}

#[test]
fn a_release_before_cuda_11_8_or_the_programs_minimum_is_too_old() {
    Case::new().run(|root| {
        let error = load(&install(V11_10, &root.join("old"))).unwrap_err();
        assert_says(
            error,
            &["it is version 11.10, and 11.11 is required", "install a newer cuBLAS"],
        );
        let loader = cuew_cublas::loader().path(install(V12_4, &root.join("newer")));
        // SAFETY: it is our fake.
        let error = unsafe { loader.min_version(Version::new(12, 8)).load() }.unwrap_err();
        let (found, required) = (Version::new(12, 4), Version::new(12, 8));
        assert_eq!(reasons(&error), [Rejection::TooOld { found, required }]);
    });
}

/// An empty entry and `.` both mean the working directory to the system's loader.
#[test]
fn nothing_comes_from_the_working_directory() {
    let (name, list) = if cfg!(windows) { ("PATH", ".;") } else { ("LD_LIBRARY_PATH", ".:") };
    Case::new().variable(name, list).run(|root| {
        install(V13_1, root);
        NVML_13_580.install_as(root.join(NVML));
        let found = [
            cuew_cublas::init().map(|library| library.path()),
            cuew_cublaslt::init().map(|library| library.path()),
            cuew_nvml::init().map(|library| library.path()),
        ];
        // On Windows the machine's own may be found.
        assert!(found.iter().flatten().all(|path| !path.starts_with(root)), "{found:?}");
        if cfg!(target_os = "linux") {
            for error in found.iter().map(|it| it.as_ref().unwrap_err()) {
                assert_says(error, &["make that entry absolute"]);
            }
        }

        let alone = CUBLAS_13_1.install_as(root.join("mine").join(file_name("cublas", 13)));
        assert!(found[0].is_ok() || load(&alone).unwrap_err().to_string().contains("it needs"));
    });
}

#[test]
#[cfg(target_os = "linux")]
fn nvml_is_looked_for_where_the_driver_is() {
    Case::new().run(|root| {
        let file = NVML_13_580.install_as(root.join("usr/lib/wsl/lib").join(NVML));
        let library = cuew_nvml::init().unwrap();
        assert_eq!((library.path(), library.cuda_major()), (&*file, None));
        assert_eq!(library.version(), LibraryVersion::new(13, 580, 3));
    });
}

/// The system's loader would find the one in `listed`, and bind it to whatever it finds first.
#[cfg(target_os = "linux")]
mod through_the_library_path {
    use super::*;

    #[test]
    fn what_a_library_needs_does_not_come_from_the_working_directory() {
        // The scratch directory is the working directory, and /proc gives it an absolute name.
        Case::new().variable("LD_LIBRARY_PATH", "/proc/self/cwd/listed:").run(|root| {
            CUBLAS_12_9.install_as(root.join("listed/libcublas.so.12"));
            CUBLASLT_12_9.install_as(root.join("libcublasLt.so.12"));
            let error = cuew_cublas::init().unwrap_err();
            let bare = "libcublas.so.12: would not load: a relative entry of LD_LIBRARY_PATH";
            assert_says(error, &["it needs libcublasLt.so.12", bare]);
        });
    }

    #[test]
    fn a_library_that_conflicts_does_not_get_in_by_its_bare_name() {
        Case::new().library_path(&["listed"]).run(|root| {
            install(V12_9, &root.join("listed"));
            let other = CUBLASLT_12_4.install_as(root.join("other/libcublasLt.so.12"));
            let _held = open(&other);
            assert_eq!(
                reasons(&cuew_cublas::init().unwrap_err()),
                [Rejection::Conflict { loaded: other }]
            );
        });
    }
}

#[test]
fn a_library_is_found_beside_the_copy_of_what_it_needs_that_the_process_has() {
    with_virtualenv().run(|root| {
        install(V13_1, &wheel_dir(root, "cu13"));
        let file = install(V12_4, &root.join("host"));
        let _held = open(&file.with_file_name(file_name("cublasLt", 12)));
        assert_eq!(cuew_cublas::init().unwrap().path(), file);
    });
}
