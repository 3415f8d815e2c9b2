//! What the model of cuBLASLt notices, and a machine without it.

use cuew_gpu::matmul::{Layout, Product};
use cuew_gpu::{Buffer, Result};

use crate::rig::{assert_says, install, two_streams};

/// Squares a matrix of 2 x 2.
fn square(x: &Buffer<f32>, y: &mut Buffer<f32>) -> Result<()> {
    let layout = Layout::row_major(2, 2);
    Product::new(layout, layout).plan(x.stream())?.run(x, x, y)
}

#[test]
#[cfg(not(feature = "matmul"))]
fn without_the_feature_a_plan_names_it() -> Result<()> {
    let _machine = install();
    let (stream, ..) = two_streams()?;
    let result = square(&stream.alloc_zeroed(4)?, &mut stream.alloc_zeroed(4)?);
    assert_says(result, "cuew-mock…only with its feature `matmul`");
    Ok(())
}

#[test]
#[cfg(feature = "matmul")]
fn a_product_that_races_with_another_stream_is_a_fault() -> Result<()> {
    let _machine = install();
    let (first, second, mut x) = two_streams()?;
    // SAFETY: the mock checks each access.
    let alias = unsafe { Buffer::borrow_raw(&second, x.as_raw(), 4) };
    x.slice_mut(3..)?.fill(1)?;
    square(&alias, &mut second.alloc_zeroed(4)?)?;
    let waited = first.synchronize().and(second.synchronize());
    assert_says(waited, "from cublasLtMatmul…reads bytes 12..16…neither waits for the other");
    Ok(())
}

#[test]
#[cfg(feature = "matmul")]
fn a_product_past_its_allocation_or_after_its_end_is_a_misuse() -> Result<()> {
    let machine = install();
    let (stream, _, x) = two_streams()?;
    let mut y = stream.alloc_zeroed(4)?;
    // SAFETY: the mock checks each access.
    let [past, stale] =
        [24, 0].map(|at| unsafe { Buffer::borrow_raw(&stream, x.as_raw() + at, 4) });
    assert_says(square(&past, &mut y), "cublasLtMatmul");
    drop(x);
    assert_says(square(&stale, &mut y), "cublasLtMatmul");
    assert_says(machine.check(), "uses bytes 24..40…out of range…cublasLtMatmul…freed them");
    Ok(())
}

#[test]
#[cfg(feature = "matmul")]
fn a_descriptor_is_held_to_its_attributes_and_must_be_destroyed() {
    use cuew_cublaslt::*;

    let (machine, mut layout, value) = (install(), std::ptr::null_mut(), 1_u64);
    // SAFETY: each place outlives its call, and has the size that is stated.
    unsafe {
        cublasLtMatrixLayoutCreate(&mut layout, CUDA_R_32F, 2, 2, 2).result().unwrap();
        for attribute in [CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET] {
            let set =
                cublasLtMatrixLayoutSetAttribute(layout, attribute, (&raw const value).cast(), 8);
            assert_ne!(set, CUBLAS_STATUS_SUCCESS);
        }
    }
    assert_says(
        machine.check(),
        "gives 8 bytes…which has 4…does not model…PLANE_OFFSET…never released",
    );
}

#[test]
#[cfg(feature = "matmul")]
fn functions_that_return_no_status_give_their_texts_and_versions() {
    use cuew_cublaslt::*;

    let machine = cuew_mock::Machine::default().driver(cuew::Version::new(12, 4));
    let (_machine, status, mut minor) = (machine.install().unwrap(), CUBLAS_STATUS_ALLOC_FAILED, 0);
    // SAFETY: each text is static, and `minor` outlives the call.
    unsafe {
        let text = |start| std::ffi::CStr::from_ptr(start);
        assert_eq!(text(cublasLtGetStatusName(status)), c"CUBLAS_STATUS_ALLOC_FAILED");
        assert_eq!(text(cublasLtGetStatusString(status)), c"the resource allocation failed");
        assert_eq!(text(cublasLtGetStatusString(cublasStatus_t(99))), c"unrecognized status");
        assert_eq!([cublasLtGetVersion(), cublasLtGetCudartVersion()], [120_400, 12_040]);
        cublasLtGetProperty(MINOR_VERSION, &mut minor).result().unwrap();
        assert_eq!([1, 0].map(|mask| cublasLtDisableCpuInstructionsSetMask(mask)), [0, 1]);
    }
    assert_eq!(minor, 4);
}

#[test]
#[cfg(feature = "matmul")]
fn types_and_scales_that_the_library_refuses_have_no_algorithm() -> Result<()> {
    use std::ptr::null_mut;

    use cuew_cublaslt::*;

    let machine = install();
    let device = cuew_gpu::Device::open(0)?;
    let current = device.enter()?;
    // SAFETY: each place outlives its call, and has the size that is stated.
    let ask = |types: [cudaDataType; 4], scale: u64| unsafe {
        let (mut handle, mut product, mut wishes) = (null_mut(), null_mut(), null_mut());
        cublasLtCreate(&mut handle).result()?;
        cublasLtMatmulDescCreate(&mut product, CUBLAS_COMPUTE_32F, CUDA_R_32F).result()?;
        let (transposed, scaled) =
            (CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER);
        cublasLtMatmulDescSetAttribute(
            product,
            transposed,
            std::ptr::from_ref(&CUBLAS_OP_T).cast(),
            4,
        )
        .result()?;
        cublasLtMatmulDescSetAttribute(product, scaled, (&raw const scale).cast(), 8).result()?;
        cublasLtMatmulPreferenceCreate(&mut wishes).result()?;
        let mut layouts = [null_mut(); 4];
        for (layout, data) in layouts.iter_mut().zip(types) {
            cublasLtMatrixLayoutCreate(layout, data, 16, 16, 16).result()?;
        }
        let ([a, b, c, d], mut best) = (layouts, Default::default());
        let status = cublasLtMatmulAlgoGetHeuristic(
            handle, product, a, b, c, d, wishes, 1, &mut best, &mut 0,
        );
        layouts.into_iter().try_for_each(|it| cublasLtMatrixLayoutDestroy(it).result())?;
        cublasLtMatmulPreferenceDestroy(wishes).result()?;
        cublasLtMatmulDescDestroy(product).result()?;
        cublasLtDestroy(handle).result().map(|()| status)
    };
    let (e4, e5, half, single) = (CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, CUDA_R_16BF, CUDA_R_32F);
    assert_eq!(ask([e5, e4, half, e5], 256)?, CUBLAS_STATUS_SUCCESS);
    for types in [
        [e5, e5, half, half],
        [e4, e4, half, e5],
        [e4; 4],
        [e4, half, half, half],
        [single, single, half, half],
    ] {
        assert_eq!(ask(types, 0)?, CUBLAS_STATUS_NOT_SUPPORTED, "{types:?}");
    }
    assert_ne!(ask([half, single, single, single], 0)?, CUBLAS_STATUS_SUCCESS);
    assert_ne!(ask([half; 4], 256)?, CUBLAS_STATUS_SUCCESS);
    drop((current, device));
    assert_says(machine.check(), "has matrices of…has a scale for a matrix that is not FP8");
    Ok(())
}

#[test]
#[cfg(all(feature = "collectives", feature = "conv", feature = "cublas"))]
fn the_other_libraries_never_return_a_status_as_a_text_or_a_version() {
    use {cuew_cublas::*, cuew_cudnn::*, cuew_nccl::*};

    let _machine =
        cuew_mock::Machine::default().driver(cuew::Version::new(12, 4)).install().unwrap();
    // SAFETY: each text is static.
    unsafe {
        let text = |start| std::ffi::CStr::from_ptr(start).to_str();
        assert_eq!(
            text(cublasGetStatusName(CUBLAS_STATUS_ALLOC_FAILED)),
            Ok("CUBLAS_STATUS_ALLOC_FAILED")
        );
        assert_eq!(cublasGetCudartVersion(), 12_040);
        assert_eq!(
            [cudnnGetVersion(), cudnnGetMaxDeviceVersion(), cudnnGetCudartVersion()],
            [0; 3]
        );
        let texts = [
            cublasGetStatusString(CUBLAS_STATUS_ALLOC_FAILED),
            cudnnGetErrorString(CUDNN_STATUS_BAD_PARAM),
            ncclGetErrorString(ncclInvalidUsage),
            ncclGetLastError(std::ptr::null_mut()),
        ];
        assert!(texts.into_iter().all(|it| text(it).is_ok()));
    }
}
