//! Each fallback does what the export that it stands in for does.
//!
//! A scenario runs twice, on the real driver and behind a library that hides the new exports. It
//! asserts what the manual promises and notes what it leaves open, and the notes must agree. So
//! these tests need a driver that has every new export: 13.0 or later.

mod capture;
mod comparison;
mod context;
mod graphs;
mod memory;

use std::collections::BTreeSet;
use std::ptr::null_mut;

use cuew::*;

use self::comparison::Comparison;

/// Their first forms work only if the kernel module was loaded with a parameter.
const STREAM_MEMORY_OPERATIONS: [&str; 3] = ["WaitValue", "WriteValue", "BatchMemOp"];

/// Makes a test of each `name: [functions] step index => scenario`, and a list of them all. The
/// index counts a function's fallbacks from 0.
macro_rules! comparisons {
    ($($test:ident: $functions:tt step $step:literal => $scenario:expr;)*) => {
        const COMPARISONS: &[Comparison] = &[$(Comparison { functions: &$functions, step: $step }),*];

        $(
            #[test]
            #[ignore = "needs a GPU"]
            fn $test() {
                Comparison { functions: &$functions, step: $step }.run(|| $scenario);
            }
        )*
    };
}

comparisons! {
    context_without_parameters: ["cuCtxCreate"] step 0 => context::create_without_parameters();
    context_with_affinity: ["cuCtxCreate"] step 1 => context::create_with_affinity();
    uuid: ["cuDeviceGetUuid"] step 0 => context::uuid();
    elapsed_time: ["cuEventElapsedTime"] step 0 => context::elapsed_time();
    proc_address: ["cuGetProcAddress"] step 0
        => context::proc_address(cuGetProcAddress, "cuLaunchKernel");
    proc_address_per_thread: ["per_thread::cuGetProcAddress"] step 0
        => context::proc_address(per_thread::cuGetProcAddress, "cuLaunchKernel_ptsz");

    shared_memory: ["cuIpcOpenMemHandle"] step 0 => memory::share();
    advice: ["cuMemAdvise"] step 0 => memory::advise();
    prefetch: ["cuMemPrefetchAsync"] step 0 => memory::prefetch(cuMemPrefetchAsync);
    prefetch_per_thread: ["per_thread::cuMemPrefetchAsync"] step 0
        => memory::prefetch(per_thread::cuMemPrefetchAsync);
    batch: ["cuMemcpyBatchAsync"] step 0 => memory::copy_batch(cuMemcpyBatchAsync);
    batch_per_thread: ["per_thread::cuMemcpyBatchAsync"] step 0
        => memory::copy_batch(per_thread::cuMemcpyBatchAsync);
    batch_3d: ["cuMemcpy3DBatchAsync"] step 0 => memory::copy_3d_batch(cuMemcpy3DBatchAsync);
    batch_3d_per_thread: ["per_thread::cuMemcpy3DBatchAsync"] step 0
        => memory::copy_3d_batch(per_thread::cuMemcpy3DBatchAsync);

    graph_edges: [
        "cuGraphAddDependencies",
        "cuGraphRemoveDependencies",
        "cuGraphGetEdges",
        "cuGraphNodeGetDependencies",
        "cuGraphNodeGetDependentNodes",
    ] step 0 => graphs::edges();
    graph_nodes: ["cuGraphAddNode", "cuGraphInstantiate"] step 0 => graphs::add_nodes();
    graph_kernel_nodes: [
        "cuGraphAddKernelNode",
        "cuGraphKernelNodeGetParams",
        "cuGraphKernelNodeSetParams",
        "cuGraphExecKernelNodeSetParams",
    ] step 0 => graphs::kernel_nodes();
    graph_update: ["cuGraphExecUpdate"] step 0 => graphs::update();

    capture_dependencies: ["cuStreamGetCaptureInfo", "cuStreamUpdateCaptureDependencies"] step 0
        => capture::dependencies(
            cuStreamGetCaptureInfo,
            cuStreamUpdateCaptureDependencies,
            CU_STREAM_PER_THREAD,
        );
    capture_dependencies_per_thread: [
        "per_thread::cuStreamGetCaptureInfo",
        "per_thread::cuStreamUpdateCaptureDependencies",
    ] step 0 => capture::dependencies(
        per_thread::cuStreamGetCaptureInfo,
        per_thread::cuStreamUpdateCaptureDependencies,
        null_mut(),
    );
    capture_status: ["cuStreamGetCaptureInfo"] step 1
        => capture::status(cuStreamGetCaptureInfo, CU_STREAM_PER_THREAD);
    capture_status_per_thread: ["per_thread::cuStreamGetCaptureInfo"] step 1
        => capture::status(per_thread::cuStreamGetCaptureInfo, null_mut());
}

#[test]
#[ignore = "needs a GPU"]
fn every_fallback_is_compared() {
    let driver = cuew_init().unwrap();
    let is_exempt = |name: &str| STREAM_MEMORY_OPERATIONS.iter().any(|part| name.contains(part));
    let listed: BTreeSet<_> = cuew_functions()
        .iter()
        .filter(|function| !is_exempt(function.name()))
        .flat_map(|function| function.fallbacks().iter().map(|older| (function.name(), *older)))
        .collect();
    let compared: BTreeSet<_> = COMPARISONS.iter().flat_map(Comparison::fallbacks).collect();
    assert_eq!(compared, listed);
    for (_, older) in &compared {
        assert!(driver.has_export(older), "the driver has dropped {older}");
    }
    println!("{} fallbacks are compared", compared.len());
}
