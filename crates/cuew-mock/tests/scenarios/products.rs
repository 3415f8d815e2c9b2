//! cuBLAS's matrix products.

use std::ptr::from_ref;

use cuew_cublas::*;

use crate::rig::*;

scenarios!(strided, types_and_sides);

fn handle() -> cublasHandle_t {
    let mut handle = std::ptr::null_mut();
    // SAFETY: `handle` outlives the call.
    same(unsafe { cublasCreate(&mut handle) }, CUBLAS_STATUS_SUCCESS);
    handle
}

fn floats(values: &[f32]) -> u64 {
    upload(bytemuck::cast_slice(values))
}

fn strided() {
    Rig::new();
    let (blas, stream) = (handle(), stream());
    // Two matrices of 2 x 2 whose columns are 3 apart, and one column that both multiply.
    let a = floats(&[1.0, 2.0, 0.0, 3.0, 4.0, 0.0, 5.0, 6.0, 0.0, 7.0, 8.0]);
    let (b, c) = (floats(&[1.0, 10.0]), floats(&[100.0; 5]));
    // SAFETY: the matrices lie within their memory.
    #[rustfmt::skip]
    let statuses = unsafe {[
        cublasSetStream(blas, stream),
        cublasSgemmStridedBatched(
            blas, CUBLAS_OP_T, CUBLAS_OP_N, 2, 1, 2, &2.0, a as _, 3, 6, b as _, 2, 0, &0.5, c as _, 2, 3, 2,
        ),
    ]};
    same(statuses, [CUBLAS_STATUS_SUCCESS; 2]);
    same(download(stream, c).map(f32::from_bits), [92.0, 136.0, 100.0, 180.0, 224.0]);
}

fn types_and_sides() {
    Rig::new();
    // In `f16` these are 2 and 3.
    let (blas, a, c) = (handle(), upload(&[0x4200_4000]), upload(&[0]));
    let run = |[m, k, pitch]: [i32; 3], result, compute, factors: &[u32; 2]| {
        let [alpha, beta] = factors.each_ref().map(|it| from_ref(it).cast());
        // SAFETY: a product that is not refused has at most two inputs and one result.
        #[rustfmt::skip]
        let status = unsafe {
            cublasGemmEx(
                blas, CUBLAS_OP_N, CUBLAS_OP_N, m, 1, k, alpha, a as _, CUDA_R_16F, pitch, a as _, CUDA_R_16F, 2,
                beta, c as _, result, 1, compute, CUBLAS_GEMM_DEFAULT,
            )
        };
        (status, download::<1>(std::ptr::null_mut(), c)[0])
    };
    let (in_f32, in_f16, done) = (&[1f32.to_bits(), 0], &[0x3C00, 0], CUBLAS_STATUS_SUCCESS);
    same(run([1, 2, 1], CUDA_R_16F, CUBLAS_COMPUTE_16F, in_f16), (done, 0x4A80));
    same(run([1, 2, 1], CUDA_R_32F, CUBLAS_COMPUTE_32F, in_f32), (done, 13f32.to_bits()));
    same(run([0, 2, 1], CUDA_R_32F, CUBLAS_COMPUTE_32F, in_f32), (done, 13f32.to_bits()));
    same(run([1, 0, 1], CUDA_R_32F, CUBLAS_COMPUTE_32F, in_f32), (done, 0));
    same(run([1, 2, 1], CUDA_R_32F, CUBLAS_COMPUTE_16F, in_f16), (CUBLAS_STATUS_NOT_SUPPORTED, 0));
    same(run([1, 2, 0], CUDA_R_32F, CUBLAS_COMPUTE_32F, in_f32).0 == done, false);
}
