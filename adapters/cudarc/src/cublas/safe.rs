//! A handle on a stream, and its products.

use std::ffi::{c_int, c_longlong};
use std::sync::Arc;

use super::result::{self, CublasError, check};
use super::sys;
use crate::driver::{CudaStream, DevicePtr, DevicePtrMut};

type Result<T> = std::result::Result<T, CublasError>;

/// A handle of cuBLAS, and the stream that its work goes to.
#[derive(Debug)]
pub struct CudaBlas {
    handle: sys::cublasHandle_t,
    stream: Arc<CudaStream>,
}

// SAFETY: cuBLAS lets several threads call with one handle.
unsafe impl Send for CudaBlas {}
// SAFETY: likewise.
unsafe impl Sync for CudaBlas {}

impl CudaBlas {
    /// With no cuBLAS, the error says where it looked and how to install that.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self> {
        stream.context().bind_to_thread().map_err(CublasError::of_driver)?;
        let mut this = Self { handle: result::create_handle()?, stream: stream.clone() };
        // SAFETY: it has no work yet.
        unsafe { this.set_stream(stream) }.map(|()| this)
    }

    /// The handle.
    pub fn handle(&self) -> &sys::cublasHandle_t {
        &self.handle
    }

    /// Sends later work to another stream.
    ///
    /// # Safety
    /// The stream must be of the same context, and come after the handle's earlier work.
    pub unsafe fn set_stream(&mut self, stream: Arc<CudaStream>) -> Result<()> {
        let raw = stream.handle_for_library().map_err(CublasError::of_driver)?;
        // SAFETY: the handle is valid, and keeps the stream alive.
        unsafe { result::set_stream(self.handle, raw) }.map(|()| self.stream = stream)
    }

    /// Sets whether raw calls take their factors from the host or from the GPU.
    pub fn set_pointer_mode(&self, pointer_mode: sys::cublasPointerMode_t) -> Result<()> {
        // SAFETY: the handle is valid.
        check(unsafe { sys::cublasSetPointerMode(self.handle, pointer_mode) })
    }

    /// Tells that.
    pub fn get_pointer_mode(&self) -> Result<sys::cublasPointerMode_t> {
        let mut mode = sys::CUBLAS_POINTER_MODE_HOST;
        // SAFETY: the handle is valid, and `mode` outlives the call.
        check(unsafe { sys::cublasGetPointerMode(self.handle, &mut mode) }).map(|()| mode)
    }

    /// Has `call` queue work on the three matrices, in order with all other work on them.
    fn with_matrices<T>(
        &self,
        (a, b, c): (&impl DevicePtr<T>, &impl DevicePtr<T>, &mut impl DevicePtrMut<T>),
        call: impl FnOnce(*const T, *const T, *mut T) -> Result<()>,
    ) -> Result<()> {
        let stream = &self.stream;
        let (a, b, c) = (a.device_ptr(stream), b.device_ptr(stream), c.device_ptr_mut(stream));
        stream.context().bind_to_thread().map_err(CublasError::of_driver)?;
        call(a.0 as _, b.0 as _, c.0 as _)
    }
}

impl Drop for CudaBlas {
    fn drop(&mut self) {
        // SAFETY: it is ours, and cuBLAS waits for its work.
        self.stream.context().release(|| unsafe { sys::cublasDestroy(self.handle) });
    }
}

/// `c = alpha * a * b + beta * c`, on column-major matrices. The fields are the parameters of `cublasSgemm`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct GemmConfig<T> {
    pub transa: sys::cublasOperation_t,
    pub transb: sys::cublasOperation_t,
    pub m: c_int,
    pub n: c_int,
    pub k: c_int,
    pub alpha: T,
    pub lda: c_int,
    pub ldb: c_int,
    pub beta: T,
    pub ldc: c_int,
}

/// A batch of such products. Each stride is the number of elements from one matrix to the next.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct StridedBatchedConfig<T> {
    pub gemm: GemmConfig<T>,
    pub batch_size: c_int,
    pub stride_a: c_longlong,
    pub stride_b: c_longlong,
    pub stride_c: c_longlong,
}

/// Products of matrices with these elements. Those of 16 bits are summed in `f32`.
pub trait Gemm<T> {
    /// Queues one product.
    ///
    /// # Safety
    /// The matrices that `cfg` describes must lie within the slices.
    unsafe fn gemm<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        cfg: GemmConfig<T>,
        a: &A,
        b: &B,
        c: &mut C,
    ) -> Result<()>;

    /// Queues a batch.
    ///
    /// # Safety
    /// The matrices that `cfg` describes must lie within the slices.
    unsafe fn gemm_strided_batched<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        cfg: StridedBatchedConfig<T>,
        a: &A,
        b: &B,
        c: &mut C,
    ) -> Result<()>;
}

/// For each type: that of its factors, the two functions, and what those take after each matrix and in the end.
macro_rules! gemm {
    ($type:ty, $factor:ty, $single:ident, $batched:ident, [$($data:ident)?], [$($last:ident),*]) => {
        impl Gemm<$type> for CudaBlas {
            unsafe fn gemm<A: DevicePtr<$type>, B: DevicePtr<$type>, C: DevicePtrMut<$type>>(
                &self, cfg: GemmConfig<$type>, a: &A, b: &B, c: &mut C,
            ) -> Result<()> {
                let GemmConfig { transa, transb, m, n, k, alpha, lda, ldb, beta, ldc } = cfg;
                let [alpha, beta] = &[alpha, beta].map(<$factor>::from);
                // SAFETY: the factors outlive the call, and the caller vouches for the rest.
                self.with_matrices((a, b, c), |a, b, c| unsafe {
                    result::$single(
                        self.handle, transa, transb, m, n, k, (&raw const *alpha).cast(),
                        a.cast(), $(sys::$data,)? lda, b.cast(), $(sys::$data,)? ldb,
                        (&raw const *beta).cast(), c.cast(), $(sys::$data,)? ldc, $(sys::$last),*
                    )
                })
            }

            unsafe fn gemm_strided_batched<A: DevicePtr<$type>, B: DevicePtr<$type>, C: DevicePtrMut<$type>>(
                &self, cfg: StridedBatchedConfig<$type>, a: &A, b: &B, c: &mut C,
            ) -> Result<()> {
                let GemmConfig { transa, transb, m, n, k, alpha, lda, ldb, beta, ldc } = cfg.gemm;
                let [alpha, beta] = &[alpha, beta].map(<$factor>::from);
                // SAFETY: the factors outlive the call, and the caller vouches for the rest.
                self.with_matrices((a, b, c), |a, b, c| unsafe {
                    result::$batched(
                        self.handle, transa, transb, m, n, k, (&raw const *alpha).cast(),
                        a.cast(), $(sys::$data,)? lda, cfg.stride_a, b.cast(), $(sys::$data,)? ldb, cfg.stride_b,
                        (&raw const *beta).cast(), c.cast(), $(sys::$data,)? ldc, cfg.stride_c,
                        cfg.batch_size, $(sys::$last),*
                    )
                })
            }
        }
    };
    ($type:ty, $data:ident) => {
        gemm!($type, f32, gemm_ex, gemm_strided_batched_ex, [$data], [CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT]);
    };
}

gemm!(f32, f32, sgemm, sgemm_strided_batched, [], []);
gemm!(f64, f64, dgemm, dgemm_strided_batched, [], []);
#[cfg(feature = "f16")]
gemm!(half::f16, CUDA_R_16F);
#[cfg(feature = "f16")]
gemm!(half::bf16, CUDA_R_16BF);
