//! Each fallback and each refusal, by what a fake driver is asked.

use std::ptr::null_mut;

use cuew::*;
use fake_driver::*;

use crate::recorder::{at, with_driver};

fn location(type_: CUmemLocationType, id: i32) -> CUmemLocation {
    CUmemLocation { type_, id }
}

/// The functions that have a per-thread form, in `$api`, whose exports end in `$suffix`.
macro_rules! stream_fallbacks {
    ($module:ident, $api:path, $suffix:literal) => {
        mod $module {
            use $api as api;

            use super::*;

            fn call(export: &str, args: &str) -> String {
                format!("{export}{} {args}", $suffix).trim_end().to_owned()
            }

            #[test]
            fn memory_operations() {
                // SAFETY: the fake only records its arguments.
                with_driver(CUDA_11_0, |d| unsafe {
                    let (args, wide) = ("1 2 3 4", "1 2 4294967296 4");
                    d.saw(
                        api::cuStreamWaitValue32(at(1), 2, 3, 4),
                        &call("cuStreamWaitValue32", args),
                    );
                    d.saw(
                        api::cuStreamWriteValue32(at(1), 2, 3, 4),
                        &call("cuStreamWriteValue32", args),
                    );
                    d.saw(
                        api::cuStreamWaitValue64(at(1), 2, 1 << 32, 4),
                        &call("cuStreamWaitValue64", wide),
                    );
                    d.saw(
                        api::cuStreamWriteValue64(at(1), 2, 1 << 32, 4),
                        &call("cuStreamWriteValue64", wide),
                    );
                    d.saw(
                        api::cuStreamBatchMemOp(at(1), 2, at(3), 4),
                        &call("cuStreamBatchMemOp", args),
                    );
                });
            }

            #[test]
            fn capture_on_11_0() {
                // SAFETY: the fake only records its arguments.
                with_driver(CUDA_11_0, |d| unsafe {
                    let info = |[a, b, c, e]: [usize; 4]| {
                        api::cuStreamGetCaptureInfo(at(1), at(2), at(3), at(a), at(b), at(c), at(e))
                    };
                    d.saw(info([0; 4]), &call("cuStreamGetCaptureInfo", "1 2 3"));
                    for outputs in [[4, 0, 0, 0], [0, 5, 0, 0], [0, 0, 6, 0], [0, 0, 0, 7]] {
                        d.lacked(info(outputs), &call("cuStreamGetCaptureInfo_v3", ""));
                    }
                });
            }

            #[test]
            fn capture_on_11_4() {
                // SAFETY: the fake only records its arguments.
                with_driver(CUDA_11_4, |d| unsafe {
                    let info = |edges| {
                        api::cuStreamGetCaptureInfo(
                            at(1),
                            at(2),
                            at(3),
                            at(4),
                            at(5),
                            at(edges),
                            at(7),
                        )
                    };
                    d.saw(info(0), &call("cuStreamGetCaptureInfo_v2", "1 2 3 4 5 7"));
                    d.lacked(info(6), &call("cuStreamGetCaptureInfo_v3", ""));
                    let update = |edges| {
                        api::cuStreamUpdateCaptureDependencies(at(1), at(2), at(edges), 4, 5)
                    };
                    d.saw(update(0), &call("cuStreamUpdateCaptureDependencies", "1 2 4 5"));
                    d.lacked(update(3), &call("cuStreamUpdateCaptureDependencies_v2", ""));
                });
            }

            #[test]
            fn prefetch() {
                // SAFETY: the fake only records its arguments.
                with_driver(CUDA_11_0, |d| unsafe {
                    let prefetch = |type_, id, flags| {
                        api::cuMemPrefetchAsync(1, 2, location(type_, id), flags, at(5))
                    };
                    let old = |args| call("cuMemPrefetchAsync", args);
                    d.saw(prefetch(CU_MEM_LOCATION_TYPE_DEVICE, 3, 0), &old("1 2 3 5"));
                    d.saw(prefetch(CU_MEM_LOCATION_TYPE_HOST, 3, 0), &old("1 2 -1 5"));
                    for (type_, id, flags) in [
                        (CU_MEM_LOCATION_TYPE_DEVICE, 3, 1),
                        (CU_MEM_LOCATION_TYPE_DEVICE, -1, 0),
                        (CU_MEM_LOCATION_TYPE_HOST_NUMA, 0, 0),
                    ] {
                        d.lacked(prefetch(type_, id, flags), &call("cuMemPrefetchAsync_v2", ""));
                    }
                });
            }

            #[test]
            fn batched_copies() {
                // SAFETY: the fake only records its arguments, and writes the index of the failure.
                with_driver(CUDA_12_8, |d| unsafe {
                    let result =
                        api::cuMemcpyBatchAsync(at(1), at(2), at(3), 4, at(5), at(6), 7, at(8));
                    d.saw(result, &call("cuMemcpyBatchAsync", "1 2 3 4 5 6 7 -1 8"));
                    let result = api::cuMemcpy3DBatchAsync(1, at(2), 3, at(4));
                    d.saw(result, &call("cuMemcpy3DBatchAsync", "1 2 -1 3 4"));
                });
            }

            #[test]
            fn a_new_driver_gets_everything() {
                // SAFETY: the fake only records its arguments.
                with_driver(CUDA_13_5, |d| unsafe {
                    let numa = location(CU_MEM_LOCATION_TYPE_HOST_NUMA, 4);
                    let result = api::cuMemPrefetchAsync(1, 2, numa, 5, at(6));
                    d.saw(result, &call("cuMemPrefetchAsync_v2", "1 2 3 4 5 6"));
                    d.saw(api::cuCtxCreate(at(1), at(2), 3, 4), "cuCtxCreate_v4 1 2 3 4");
                    d.saw(api::cuStreamSynchronize(at(1)), &call("cuStreamSynchronize", "1"));
                });
            }
        }
    };
}

stream_fallbacks!(legacy_stream, cuew, "");
stream_fallbacks!(per_thread_stream, cuew::per_thread, "_ptsz");

#[test]
fn per_thread_names_take_their_twins() {
    // SAFETY: the fake only records its arguments, and writes `function`.
    with_driver(CUDA_13_5, |d| unsafe {
        d.saw(per_thread::cuMemcpyHtoD(1, at(2), 3), "cuMemcpyHtoD_v2_ptds 1 2 3");
        d.saw(per_thread::cuMemcpyHtoD_v2(1, at(2), 3), "cuMemcpyHtoD_v2_ptds 1 2 3");
        d.saw(per_thread::cuMemPrefetchAsync_v1(1, 2, 3, at(4)), "cuMemPrefetchAsync_ptsz 1 2 3 4");
        let look_up = |flags| per_thread::cuGetProcAddress(at(1), at(2), 3, flags, at(5));
        d.saw(look_up(0), "cuGetProcAddress_v2 1 2 3 2 5");
        d.saw(look_up(1), "cuGetProcAddress_v2 1 2 3 1 5");
    });
}

#[test]
fn equal_prototypes_pass_straight_on_and_versioned_names_do_not() {
    // SAFETY: the fake only records its arguments.
    with_driver(CUDA_11_0, |d| unsafe {
        d.saw(cuEventElapsedTime(at(1), at(2), at(3)), "cuEventElapsedTime 1 2 3");
        d.saw(cuDeviceGetUuid(at(1), 2), "cuDeviceGetUuid 1 2");
        let handle = CUipcMemHandle { reserved: std::array::from_fn(|index| index as _) };
        d.saw(cuIpcOpenMemHandle(at(1), handle, 3), "cuIpcOpenMemHandle 1 0 63 3");
        assert_eq!(last_missing_symbol(), None);
        d.lacked(cuEventElapsedTime_v2(at(1), at(2), at(3)), "cuEventElapsedTime_v2");
        d.lacked(cuGraphInstantiateWithFlags(at(1), at(2), 0), "cuGraphInstantiateWithFlags");
        d.answer(CUDA_ERROR_NOT_READY);
        assert_eq!(cuEventElapsedTime(at(1), at(2), at(3)), CUDA_ERROR_NOT_READY);
    });
}

fn create_context(affinities: i32, cig: usize) -> CUresult {
    let mut params = CUctxCreateParams {
        execAffinityParams: at(7),
        numExecAffinityParams: affinities,
        cigParams: at(cig),
    };
    // SAFETY: `params` outlives the call, and the fake only records its arguments.
    unsafe { cuCtxCreate(at(1), &mut params, 3, 4) }
}

#[test]
fn context_on_11_0() {
    with_driver(CUDA_11_0, |d| {
        // SAFETY: the fake only records its arguments.
        d.saw(unsafe { cuCtxCreate(at(1), null_mut(), 3, 4) }, "cuCtxCreate_v2 1 3 4");
        d.saw(create_context(0, 0), "cuCtxCreate_v2 1 3 4");
        d.lacked(create_context(1, 0), "cuCtxCreate_v4");
    });
}

#[test]
fn context_on_11_4() {
    with_driver(CUDA_11_4, |d| {
        d.saw(create_context(0, 0), "cuCtxCreate_v2 1 3 4");
        d.saw(create_context(2, 0), "cuCtxCreate_v3 1 7 2 3 4");
        d.lacked(create_context(0, 9), "cuCtxCreate_v4");
        d.lacked(create_context(2, 9), "cuCtxCreate_v4");
    });
}

#[test]
fn edge_data_is_never_dropped() {
    type Call = fn(*mut CUgraphEdgeData) -> CUresult;
    // SAFETY: the fake only records its arguments.
    let calls: [(&str, &str, Call); 6] = unsafe {
        [
            ("cuGraphAddNode", "1 2 3 4 5", |e| cuGraphAddNode(at(1), at(2), at(3), e, 4, at(5))),
            ("cuGraphAddDependencies", "1 2 3 4", |e| {
                cuGraphAddDependencies(at(1), at(2), at(3), e, 4)
            }),
            ("cuGraphRemoveDependencies", "1 2 3 4", |e| {
                cuGraphRemoveDependencies(at(1), at(2), at(3), e, 4)
            }),
            ("cuGraphGetEdges", "1 2 3 4", |e| cuGraphGetEdges(at(1), at(2), at(3), e, at(4))),
            ("cuGraphNodeGetDependencies", "1 2 3", |e| {
                cuGraphNodeGetDependencies(at(1), at(2), e, at(3))
            }),
            ("cuGraphNodeGetDependentNodes", "1 2 3", |e| {
                cuGraphNodeGetDependentNodes(at(1), at(2), e, at(3))
            }),
        ]
    };
    with_driver(CUDA_12_8, |d| {
        for (name, args, call) in calls {
            d.saw(call(null_mut()), &format!("{name} {args}"));
            d.lacked(call(at(9)), &format!("{name}_v2"));
        }
    });
}

#[test]
fn advice() {
    // SAFETY: the fake only records its arguments.
    with_driver(CUDA_11_0, |d| unsafe {
        let advise =
            |advice, type_, id| cuMemAdvise(1, 2, CUmem_advise(advice), location(type_, id));
        d.saw(advise(3, CU_MEM_LOCATION_TYPE_DEVICE, 4), "cuMemAdvise 1 2 3 4");
        d.saw(advise(5, CU_MEM_LOCATION_TYPE_HOST, 4), "cuMemAdvise 1 2 5 -1");
        for ignores_location in [1, 2, 4] {
            let result = advise(ignores_location, CU_MEM_LOCATION_TYPE_HOST_NUMA, 4);
            d.saw(result, &format!("cuMemAdvise 1 2 {ignores_location} -1"));
        }
        for heeds_location in [3, 5, 6] {
            d.lacked(advise(heeds_location, CU_MEM_LOCATION_TYPE_HOST_NUMA, 4), "cuMemAdvise_v2");
            d.lacked(advise(heeds_location, CU_MEM_LOCATION_TYPE_DEVICE, -1), "cuMemAdvise_v2");
        }
    });
}

#[test]
fn instantiating_and_updating_a_graph() {
    // SAFETY: the fake only records its arguments, and writes `info`.
    with_driver(CUDA_11_0, |d| unsafe {
        d.saw(cuGraphInstantiate(at(1), at(2), 0), "cuGraphInstantiate_v2 1 2 0 0 0");
        d.lacked(cuGraphInstantiate(at(1), at(2), 1), "cuGraphInstantiateWithFlags");
        let mut info = CUgraphExecUpdateResultInfo { errorFromNode: at(9), ..Default::default() };
        d.saw(cuGraphExecUpdate(at(1), at(2), &mut info), "cuGraphExecUpdate 1 2");
        assert_eq!((info.result.0, info.errorNode, info.errorFromNode), (2, at(77), null_mut()));
    });
}

#[test]
fn kernel_nodes() {
    // SAFETY: the fake reads `func`, and writes the old struct's 56 bytes.
    with_driver(CUDA_11_0, |d| unsafe {
        let mut params = CUDA_KERNEL_NODE_PARAMS { kern: at(8), ctx: at(9), ..Default::default() };
        d.lacked(cuGraphAddKernelNode(at(1), at(2), at(3), 4, &params), "cuGraphAddKernelNode_v2");
        d.lacked(cuGraphKernelNodeSetParams(at(1), &params), "cuGraphKernelNodeSetParams_v2");
        let result = cuGraphExecKernelNodeSetParams(at(1), at(2), &params);
        d.lacked(result, "cuGraphExecKernelNodeSetParams_v2");

        params.func = at(7);
        let result = cuGraphAddKernelNode(at(1), at(2), at(3), 4, &params);
        d.saw(result, "cuGraphAddKernelNode 1 2 3 4 7");
        d.saw(cuGraphKernelNodeSetParams(at(1), &params), "cuGraphKernelNodeSetParams 1 7");
        let result = cuGraphExecKernelNodeSetParams(at(1), at(2), &params);
        d.saw(result, "cuGraphExecKernelNodeSetParams 1 2 7");

        d.saw(cuGraphKernelNodeGetParams(at(1), &mut params), "cuGraphKernelNodeGetParams 1");
        assert_eq!((params.gridDimX, params.kern, params.ctx), (0x0101_0101, at(0), at(0)));
    });
}

#[test]
fn looking_up_a_function() {
    // SAFETY: the fake only records its arguments, and writes `function`.
    with_driver(CUDA_11_4, |d| unsafe {
        let mut function = null_mut();
        d.lacked(cuGetProcAddress(at(1), &mut function, 3, 0, at(5)), "cuGetProcAddress_v2");
        d.saw(cuGetProcAddress(at(1), &mut function, 3, 0, null_mut()), "cuGetProcAddress 1 3 0");
        assert_eq!(function, at(88));
        d.answer(CUDA_ERROR_NOT_FOUND);
        let result = per_thread::cuGetProcAddress(at(1), &mut function, 3, 0, null_mut());
        d.saw(result, "cuGetProcAddress 1 3 2");
        assert_eq!(function, null_mut());
    });
}
