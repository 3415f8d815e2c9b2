// What a user writes against bindings of their own. It suits every release and edition.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use cuda::*;

/// Asks the fake driver which export was called last, and with what.
fn last_call() -> String {
    unsafe {
        let driver = libloading::Library::new(cuew::cuew_init().unwrap().path()).unwrap();
        let get = driver.get::<extern "C" fn() -> *const c_char>("fake_last_call").unwrap();
        CStr::from_ptr(get()).to_str().unwrap().to_owned()
    }
}

fn types() {
    let location = CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, id: 3 };
    let CUmemLocation { type_, id } = location;
    assert_eq!((type_, id), (CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, 3));
    assert_eq!(CUDA_MEMCPY2D::default().srcHost, null());
    assert_eq!((CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING).0, 3);
    assert_eq!(format!("{:?} {:?}", CUresult(2), CUresult(9999)), "CUDA_ERROR_OUT_OF_MEMORY 9999");
    assert_eq!(cuew_error_string(CUDA_ERROR_OUT_OF_MEMORY), "out of memory");
}

fn calls() -> Result<(), cuew::Error> {
    let (init, copy): (tcuInit, tcuMemcpyHtoD) = (cuInit, cuMemcpyHtoD);
    let _: (tcuMemAlloc_v1, tcuMemAlloc_v2) = (cuMemAlloc_v1, cuMemAlloc);
    let _: (tcuCtxCreate, tcuLaunchKernel) = (cuCtxCreate, per_thread::cuLaunchKernel);
    unsafe {
        init(7).result()?;
        assert_eq!(last_call(), "cuInit 7");
        copy(1, null(), 3).result()?;
        assert_eq!(last_call(), "cuMemcpyHtoD_v2 1 0 3");
        per_thread::cuStreamSynchronize(CU_STREAM_LEGACY).result()?;
        assert_eq!(last_call(), "cuStreamSynchronize_ptsz 1");
        // From 12.8 on the name means `_v2`, which this driver lacks.
        cuEventElapsedTime(null_mut(), null_mut(), null_mut()).result()?;
        assert_eq!(last_call(), "cuEventElapsedTime 0 0 0");

        // Headers before 13.0 have no name for this code.
        let error = cuMemFree(0).result().unwrap_err();
        assert_eq!(error.code(), cuew::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER);
        assert_eq!(cuew::last_missing_symbol().unwrap().export(), "cuMemFree_v2");
    }
    Ok(())
}

fn main() {
    types();
    calls().unwrap();
    let row = cuew_functions().iter().find(|row| row.name() == "cuMemAlloc").unwrap();
    let since = row.since().map_or("unknown".to_owned(), |version| version.to_string());
    print!("CUDA {}, {} since {}", CUDA_VERSION, row.export(), since);
}
