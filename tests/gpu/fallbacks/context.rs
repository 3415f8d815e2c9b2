//! Scenarios for contexts, devices, events and entry points.

use std::ffi::{CStr, c_void};
use std::ptr::{dangling_mut, null_mut};

use cuew::*;
use libloading::Library;

use super::comparison::{note, real_driver};
use crate::fixtures::{DEVICE, Words, ok, out};

const NO_SUCH_DEVICE: CUdevice = 9999;

/// Creates a context, and sees that it has its flags and works.
///
/// # Safety
/// `params` must be null or valid.
unsafe fn create(params: *mut CUctxCreateParams) -> Result<CUcontext, CUresult> {
    let (mut context, flags) = (null_mut(), CU_CTX_SCHED_BLOCKING_SYNC.0);
    // SAFETY: the caller vouches for `params`.
    unsafe {
        note("no such device", cuCtxCreate(&mut context, params, flags, NO_SUCH_DEVICE));
        cuCtxCreate(&mut context, params, flags, DEVICE).result().map_err(|error| error.code())?;
        assert_eq!(out!(cuCtxGetCurrent), context);
        assert_eq!(out!(cuCtxGetFlags) & CU_CTX_SCHED_MASK.0, flags);
        note("flags", out!(cuCtxGetFlags));
        let mut version = 0;
        ok!(cuCtxGetApiVersion(context, &mut version));
        note("API version", version);
    }
    assert_eq!(Words::new([1, 2, 3, 4]).read(), [1, 2, 3, 4]);
    Ok(context)
}

pub fn create_without_parameters() {
    for params in [null_mut(), &mut CUctxCreateParams::default()] {
        // SAFETY: the parameters are null or empty, and the context is not used again.
        unsafe { ok!(cuCtxDestroy(create(params).unwrap())) };
    }
}

/// Only under MPS does the driver grant affinity. Elsewhere both forms must refuse it alike.
pub fn create_with_affinity() {
    let sm_count = CU_EXEC_AFFINITY_TYPE_SM_COUNT;
    let param = CUexecAffinityParam_param { smCount: CUexecAffinitySmCount { val: 8 } };
    let mut affinity = CUexecAffinityParam { type_: sm_count, param };
    let mut params = CUctxCreateParams::default();
    // SAFETY: `affinity` outlives the calls, and `smCount` is the member for its type.
    unsafe {
        ok!(cuCtxDestroy(create(&mut params).unwrap()));

        (params.execAffinityParams, params.numExecAffinityParams) = (&raw mut affinity, 1);
        let granted =
            create(&mut params).map(|_| out!(cuCtxGetExecAffinity, sm_count).param.smCount.val);
        assert_eq!(granted.is_ok(), out!(cuDeviceGetExecAffinitySupport, sm_count, DEVICE) != 0);
        note("multiprocessors", granted);
    }
}

/// This needs a whole GPU: for a MIG instance the two forms differ.
pub fn uuid() {
    // SAFETY: each call writes at most one UUID.
    unsafe {
        let uuid = out!(cuDeviceGetUuid, DEVICE).bytes;
        assert_ne!(uuid, [0; 16]);
        note("UUID", uuid);
        note("no such device", cuDeviceGetUuid(&mut CUuuid::default(), NO_SUCH_DEVICE));
    }
}

pub fn elapsed_time() {
    // SAFETY: the events come from the driver.
    unsafe {
        let [start, end] = [(); 2].map(|()| out!(cuEventCreate, 0));
        note("not recorded", cuEventElapsedTime(&mut 0.0, start, end));

        for event in [start, end] {
            ok!(cuEventRecord(event, CU_STREAM_LEGACY));
            ok!(cuCtxSynchronize());
        }
        // No two processes measure the same time, so the new export is asked about these events.
        let new: tcuEventElapsedTime = real_export("cuEventElapsedTime_v2");
        let milliseconds = out!(cuEventElapsedTime, start, end);
        assert!(milliseconds > 0.0);
        assert_eq!(milliseconds, out!(new, start, end));
    }
}

/// `export` is what `get` is to find when asked for `cuLaunchKernel`.
pub fn proc_address(get: tcuGetProcAddress, export: &str) {
    let find = |name: &CStr, version, flags: u32| {
        let mut address = dangling_mut();
        // SAFETY: the name ends in NUL, and the status is optional.
        let status = unsafe { get(name.as_ptr(), &mut address, version, flags.into(), null_mut()) };
        (status, address)
    };
    // SAFETY: the addresses are only compared.
    let [expected, legacy]: [*mut c_void; 2] =
        [export, "cuLaunchKernel"].map(|name| unsafe { real_export(name) });
    let legacy_stream = CU_GET_PROC_ADDRESS_LEGACY_STREAM.0;
    assert_eq!(find(c"cuLaunchKernel", 11030, 0), (CUDA_SUCCESS, expected));
    assert_eq!(find(c"cuLaunchKernel", 11030, legacy_stream), (CUDA_SUCCESS, legacy));
    note("unknown", find(c"cuNoSuchFunction", 11030, 0));
    note("newer than asked for", find(c"cuGraphAddNode", 11030, 0));
    note("version beyond the driver", find(c"cuInit", 99000, 0).0);
    note("bad flags", find(c"cuInit", 11030, 0xff).0);
}

/// An export of NVIDIA's driver, be it hidden or not.
///
/// # Safety
/// `T` must be a pointer that fits the export.
unsafe fn real_export<T: Copy>(name: &str) -> T {
    // SAFETY: the driver is open already and stays so, and the caller vouches for the type.
    unsafe { *Library::new(real_driver()).unwrap().get(name).unwrap() }
}
