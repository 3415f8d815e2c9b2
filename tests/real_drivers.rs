//! NVIDIA's own libraries, which load without a GPU. `scripts/test-matrix` fetches them, and names
//! the directory that holds one folder for each in `CUEW_TEST_DRIVERS`.
#![cfg(target_os = "linux")]

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, mem};

use cuew::*;
use fake_driver::Case;

fn library(name: &str) -> PathBuf {
    Path::new(&env::var_os("CUEW_TEST_DRIVERS").expect("run scripts/test-matrix")).join(name)
}

fn export_table(library: &Path) -> HashSet<String> {
    let mut nm = Command::new("nm");
    let output = nm.args(["-D", "--defined-only", "--format=just-symbols"]).arg(library).output();
    String::from_utf8(output.unwrap().stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Calls each function with zeros, for which every fallback can serve, and lists the results.
macro_rules! call_with_zeros {
    ($($($path:ident)::+($($arg:tt)*))*) => {
        // SAFETY: zero is a value of every parameter, and a driver that was never initialised
        // returns before it relies on any.
        unsafe {
            [$((stringify!($($path)::+), $($path)::+($(call_with_zeros!(@zero $arg)),*))),*]
        }
    };
    (@zero _) => { mem::zeroed() };
    (@zero $value:expr) => { $value };
}

fn call_every_fallback() -> Vec<(&'static str, CUresult)> {
    let host = CUmemLocation { type_: CU_MEM_LOCATION_TYPE_HOST, id: 0 };
    let (mut info, mut function) = (CUgraphExecUpdateResultInfo::default(), std::ptr::null_mut());
    let (info, function, name) = (&raw mut info, &raw mut function, c"cuInit".as_ptr());
    // In one function the 11.4 driver reads through the handle's first word before any check.
    let zeros = [0_u64; 512];
    let mut first_word = zeros.as_ptr();
    let graph = (&raw mut first_word).cast();
    let results = call_with_zeros! {
        cuCtxCreate(_ _ _ _) cuDeviceGetUuid(_ _) cuEventElapsedTime(_ _ _)
        cuIpcOpenMemHandle(_ _ _) cuMemAdvise(_ _ _ host)
        cuGetProcAddress(name function 11000 _ _) per_thread::cuGetProcAddress(name function 11000 _ _)
        cuGraphAddNode(_ _ _ _ _ _) cuGraphGetEdges(_ _ _ _ _)
        cuGraphAddDependencies(_ _ _ _ _) cuGraphRemoveDependencies(graph _ _ _ _)
        cuGraphNodeGetDependencies(_ _ _ _) cuGraphNodeGetDependentNodes(_ _ _ _)
        cuGraphInstantiate(_ _ _) cuGraphExecUpdate(_ _ info)
        cuGraphAddKernelNode(_ _ _ _ _) cuGraphExecKernelNodeSetParams(_ _ _)
        cuGraphKernelNodeGetParams(_ _) cuGraphKernelNodeSetParams(_ _)
        cuMemPrefetchAsync(_ _ host _ _) per_thread::cuMemPrefetchAsync(_ _ host _ _)
        cuMemcpyBatchAsync(_ _ _ _ _ _ _ _) per_thread::cuMemcpyBatchAsync(_ _ _ _ _ _ _ _)
        cuMemcpy3DBatchAsync(_ _ _ _) per_thread::cuMemcpy3DBatchAsync(_ _ _ _)
        cuStreamBatchMemOp(_ _ _ _) per_thread::cuStreamBatchMemOp(_ _ _ _)
        cuStreamWaitValue32(_ _ _ _) per_thread::cuStreamWaitValue32(_ _ _ _)
        cuStreamWaitValue64(_ _ _ _) per_thread::cuStreamWaitValue64(_ _ _ _)
        cuStreamWriteValue32(_ _ _ _) per_thread::cuStreamWriteValue32(_ _ _ _)
        cuStreamWriteValue64(_ _ _ _) per_thread::cuStreamWriteValue64(_ _ _ _)
        cuStreamGetCaptureInfo(_ _ _ _ _ _ _) per_thread::cuStreamGetCaptureInfo(_ _ _ _ _ _ _)
        cuStreamUpdateCaptureDependencies(_ _ _ _ _)
        per_thread::cuStreamUpdateCaptureDependencies(_ _ _ _ _)
    };
    results.to_vec()
}

fn check(version: &str) {
    let output = Case::new().variable("CUEW_DRIVER_PATH", library(version)).run(|_| {
        let driver = cuew_init().unwrap();
        assert_eq!(driver.version().to_string(), version);

        let exports = export_table(driver.path());
        let bound: BTreeSet<_> = cuew_functions().iter().map(Function::export).collect();
        for export in &bound {
            assert_eq!(driver.has_export(export), exports.contains(*export), "{export}");
        }

        let results = call_every_fallback();
        let mut fell_back = 0;
        for row in cuew_functions().iter().filter(|row| !row.fallbacks().is_empty()) {
            let called = results.iter().find(|(name, _)| name.replace(' ', "") == row.name());
            let (name, result) = called.unwrap_or_else(|| panic!("{} is not called", row.name()));
            let has_newest = exports.contains(row.export());
            let has_older = row.fallbacks().iter().any(|older| exports.contains(*older));
            let reached = *result != CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
            assert_eq!(reached, has_newest || has_older, "{name}: {result}");
            assert_eq!(reached, driver.supports(row.name()), "{name}");
            fell_back += usize::from(reached && !has_newest);
        }
        let present = bound.iter().filter(|export| exports.contains(**export)).count();
        println!("CUDA {version}: {present} of {} exports, {fell_back} fallbacks", bound.len());
    });
    output.lines().filter(|line| line.contains("exports")).for_each(|line| println!("{line}"));
}

macro_rules! drivers {
    ($($test:ident: $version:literal,)*) => {$(
        #[test]
        #[ignore = "needs NVIDIA's libraries: run scripts/test-matrix"]
        fn $test() {
            check($version);
        }
    )*};
}

drivers! { cuda_11_4: "11.4", cuda_12_2: "12.2", cuda_12_9: "12.9", cuda_13_2: "13.2", }

#[test]
#[ignore = "needs NVIDIA's libraries: run scripts/test-matrix"]
fn the_stub_is_rejected_and_a_driver_loads_after_it() {
    Case::new().variable("CUEW_DRIVER_PATH", library("stub")).run(|_| {
        let error = cuew_init().unwrap_err();
        assert!(error.candidates().iter().any(|c| *c.reason() == Rejection::Stub), "{error}");
        // SAFETY: it is NVIDIA's driver.
        let driver = unsafe { Loader::new().path(library("12.2")).load() }.unwrap();
        assert_eq!(driver.version(), Version::new(12, 2));
    });
}
