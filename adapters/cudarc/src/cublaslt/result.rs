//! cuBLASLt's error, and the raw calls of a product.

use std::ffi::c_void;

use super::sys::{
    self, cublasLtHandle_t as Handle, cublasLtMatmulDesc_t as Product,
    cublasLtMatmulPreference_t as Preference, cublasLtMatrixLayout_t as Layout,
};
use crate::forwarding::{forward, output_of};

crate::errors::status_error!(CublasError(sys::cublasStatus_t) or sys::CUBLAS_STATUS_EXECUTION_FAILED);

/// A handle in the current context.
pub fn create_handle() -> Result<Handle, CublasError> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(cublasLtCreate()) }
}

/// The descriptor of a column-major matrix.
pub fn create_matrix_layout(
    matrix_type: sys::cudaDataType,
    rows: u64,
    cols: u64,
    ld: i64,
) -> Result<Layout, CublasError> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(cublasLtMatrixLayoutCreate(matrix_type, rows, cols, ld)) }
}

/// The descriptor of a product.
pub fn create_matmul_desc(
    compute_type: sys::cublasComputeType_t,
    scale_type: sys::cudaDataType,
) -> Result<Product, CublasError> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(cublasLtMatmulDescCreate(compute_type, scale_type)) }
}

/// What the choice of an algorithm goes by.
pub fn create_matmul_pref() -> Result<Preference, CublasError> {
    // SAFETY: the place outlives the call.
    unsafe { output_of!(cublasLtMatmulPreferenceCreate()) }
}

/// cuBLASLt's first choice of an algorithm.
///
/// # Safety
/// The handle and the descriptors must be valid.
pub unsafe fn get_matmul_algo_heuristic(
    handle: Handle,
    matmul_desc: Product,
    a_layout: Layout,
    b_layout: Layout,
    c_layout: Layout,
    d_layout: Layout,
    matmul_pref: Preference,
) -> Result<sys::cublasLtMatmulHeuristicResult_t, CublasError> {
    let (mut best, mut count) = (sys::cublasLtMatmulHeuristicResult_t::default(), 0);
    let [a, b, c, d] = [a_layout, b_layout, c_layout, d_layout];
    // SAFETY: there is room for one result, and the caller vouches for the rest.
    check(unsafe {
        sys::cublasLtMatmulAlgoGetHeuristic(
            handle,
            matmul_desc,
            a,
            b,
            c,
            d,
            matmul_pref,
            1,
            &mut best,
            &mut count,
        )
    })?;
    check(if count == 0 { sys::CUBLAS_STATUS_NOT_SUPPORTED } else { best.state }).map(|()| best)
}

forward! { CublasError:
    destroy_handle = cublasLtDestroy(handle: Handle);
    destroy_matrix_layout = cublasLtMatrixLayoutDestroy(matrix_layout: Layout);
    destroy_matmul_desc = cublasLtMatmulDescDestroy(matmul_desc: Product);
    destroy_matmul_pref = cublasLtMatmulPreferenceDestroy(matmul_pref: Preference);
    set_matrix_layout_attribute = cublasLtMatrixLayoutSetAttribute(
        matrix_layout: Layout, attr: sys::cublasLtMatrixLayoutAttribute_t, buf: *const c_void, buf_size: usize,
    );
    set_matmul_desc_attribute = cublasLtMatmulDescSetAttribute(
        matmul_desc: Product, attr: sys::cublasLtMatmulDescAttributes_t, buf: *const c_void, buf_size: usize,
    );
    set_matmul_pref_attribute = cublasLtMatmulPreferenceSetAttribute(
        matmul_pref: Preference, attr: sys::cublasLtMatmulPreferenceAttributes_t, buf: *const c_void, buf_size: usize,
    );
}

/// Calls `cublasLtMatmul`, which takes `beta` later among its parameters.
///
/// # Safety
/// As for that function.
#[allow(clippy::too_many_arguments, reason = "they are the library's")]
#[rustfmt::skip]
pub unsafe fn matmul(
    handle: Handle, matmul_desc: Product, alpha: *const c_void, beta: *const c_void,
    a: *const c_void, a_layout: Layout, b: *const c_void, b_layout: Layout,
    c: *const c_void, c_layout: Layout, d: *mut c_void, d_layout: Layout,
    algo: *const sys::cublasLtMatmulAlgo_t, workspace: *mut c_void, workspace_size: usize, stream: sys::cudaStream_t,
) -> Result<(), CublasError> {
    // SAFETY: the caller vouches for it.
    check(unsafe {
        sys::cublasLtMatmul(
            handle, matmul_desc, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout,
            algo, workspace, workspace_size, stream,
        )
    })
}
