//! cuBLAS's error, and some raw calls that return it.

use std::ffi::{c_int, c_longlong, c_void};

use super::sys::{self, cublasHandle_t as Handle, cublasOperation_t as Operation};
use crate::forwarding::{forward, output_of};

crate::errors::status_error!(CublasError(sys::cublasStatus_t) or sys::CUBLAS_STATUS_EXECUTION_FAILED);

/// A handle in the current context.
pub fn create_handle() -> Result<Handle, CublasError> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(cublasCreate()) }
}

forward! { CublasError:
    destroy_handle = cublasDestroy(handle: Handle);
    set_stream = cublasSetStream(handle: Handle, stream: sys::cudaStream_t);
    gemm_ex = cublasGemmEx(
        handle: Handle, transa: Operation, transb: Operation, m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        a: *const c_void, a_type: sys::cudaDataType, lda: c_int,
        b: *const c_void, b_type: sys::cudaDataType, ldb: c_int, beta: *const c_void,
        c: *mut c_void, c_type: sys::cudaDataType, ldc: c_int,
        compute_type: sys::cublasComputeType_t, algo: sys::cublasGemmAlgo_t,
    );
    gemm_strided_batched_ex = cublasGemmStridedBatchedEx(
        handle: Handle, transa: Operation, transb: Operation, m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        a: *const c_void, a_type: sys::cudaDataType, lda: c_int, stride_a: c_longlong,
        b: *const c_void, b_type: sys::cudaDataType, ldb: c_int, stride_b: c_longlong, beta: *const c_void,
        c: *mut c_void, c_type: sys::cudaDataType, ldc: c_int, stride_c: c_longlong, batch_size: c_int,
        compute_type: sys::cublasComputeType_t, algo: sys::cublasGemmAlgo_t,
    );
}

macro_rules! products {
    ($type:ty: $single:ident = $raw_single:ident, $batched:ident = $raw_batched:ident) => {
        forward! { CublasError:
            $single = $raw_single(
                handle: Handle, transa: Operation, transb: Operation, m: c_int, n: c_int, k: c_int, alpha: *const $type,
                a: *const $type, lda: c_int, b: *const $type, ldb: c_int,
                beta: *const $type, c: *mut $type, ldc: c_int,
            );
            $batched = $raw_batched(
                handle: Handle, transa: Operation, transb: Operation, m: c_int, n: c_int, k: c_int, alpha: *const $type,
                a: *const $type, lda: c_int, stride_a: c_longlong, b: *const $type, ldb: c_int, stride_b: c_longlong,
                beta: *const $type, c: *mut $type, ldc: c_int, stride_c: c_longlong, batch_size: c_int,
            );
        }
    };
}

products!(f32: sgemm = cublasSgemm, sgemm_strided_batched = cublasSgemmStridedBatched);
products!(f64: dgemm = cublasDgemm, dgemm_strided_batched = cublasDgemmStridedBatched);
