//! A handle on a stream, and its product.

use std::ffi::{c_int, c_void};
use std::ptr::from_ref;
use std::sync::Arc;

use super::result::{self, CublasError, check};
use super::sys::{self, *};
use crate::driver::{CudaStream, DevicePtr, DevicePtrMut, DriverError};
use crate::forwarding::Owned;

type Result<T, E = CublasError> = std::result::Result<T, E>;

/// A handle of cuBLASLt, and the stream that its work goes to.
#[derive(Debug)]
pub struct CudaBlasLT {
    handle: cublasLtHandle_t,
    workspace: Workspace,
}

// SAFETY: cuBLASLt lets several threads call with one handle.
unsafe impl Send for CudaBlasLT {}
// SAFETY: likewise.
unsafe impl Sync for CudaBlasLT {}

impl CudaBlasLT {
    /// With no cuBLASLt, the error says where it looked and how to install that.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self> {
        let workspace = Workspace::new(stream).map_err(CublasError::of_driver)?;
        Ok(Self { handle: result::create_handle()?, workspace })
    }
}

impl Drop for CudaBlasLT {
    fn drop(&mut self) {
        // SAFETY: it is ours, and cuBLASLt waits for its work.
        self.stream().context().release(|| unsafe { cublasLtDestroy(self.handle) });
    }
}

/// The scratch memory that a product may use. Each product takes what it needs from its stream, so threads share
/// none.
#[derive(Clone, Debug)]
pub struct Workspace {
    most_bytes: usize,
    stream: Arc<CudaStream>,
}

impl Workspace {
    /// As much as NVIDIA advises for the stream's GPU.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self, DriverError> {
        stream.context().bind_to_thread()?;
        let most_bytes =
            if stream.context().compute_capability()?.0 < 9 { 4 << 20 } else { 32 << 20 };
        Ok(Self { most_bytes, stream })
    }
}

/// What is applied to each element of the result.
#[derive(Clone, Debug)]
pub enum Activation {
    /// `max(x, 0)`.
    Relu,
    /// GELU, approximated with `tanh`.
    Gelu,
}

/// `c = alpha * a * b + beta * c`, on column-major matrices. The fields are named as cuBLAS's parameters are.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct MatmulConfig {
    pub transa: bool,
    pub transb: bool,
    pub transc: bool,
    pub m: u64,
    pub n: u64,
    pub k: u64,
    pub alpha: f32,
    pub lda: i64,
    pub ldb: i64,
    pub beta: f32,
    pub ldc: i64,
    pub stride_a: Option<i64>,
    pub stride_b: Option<i64>,
    pub stride_c: Option<i64>,
    pub stride_bias: Option<i64>,
    pub batch_size: Option<c_int>,
}

/// What a product needs, whatever its elements are.
pub trait MatmulShared {
    /// The handle.
    fn handle(&self) -> &cublasLtHandle_t;
    /// The scratch memory.
    fn workspace(&self) -> &Workspace;
    /// Where the work goes.
    fn stream(&self) -> &Arc<CudaStream>;
}

impl MatmulShared for CudaBlasLT {
    fn handle(&self) -> &cublasLtHandle_t {
        &self.handle
    }

    fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.workspace.stream
    }
}

/// Products of matrices with these elements.
pub trait Matmul<T>: MatmulShared {
    /// cuBLASLt's name for the elements.
    fn matrix_type() -> cudaDataType;

    /// How they are summed.
    fn compute_type() -> cublasComputeType_t;

    /// Queues a product, to each of whose columns `bias` is added before `act` is applied.
    ///
    /// # Safety
    /// The matrices that `cfg` describes must lie within the slices.
    unsafe fn matmul<I: DevicePtr<T>, O: DevicePtrMut<T>>(
        &self,
        cfg: MatmulConfig,
        a: &I,
        b: &I,
        c: &mut O,
        bias: Option<&I>,
        act: Option<&Activation>,
    ) -> Result<()> {
        let stream = self.stream();
        let (a, b, c) = (a.device_ptr(stream), b.device_ptr(stream), c.device_ptr_mut(stream));
        let bias = bias.map(|bias| bias.device_ptr(stream));
        let product = describe(&cfg, Self::compute_type(), bias.as_ref().map(|it| it.0), act)?;
        let (operands, workspace) = ([a.0, b.0, c.0], self.workspace().most_bytes);
        // SAFETY: the operands are lent to the stream, and the caller vouches for their sizes.
        unsafe {
            multiply(
                (*self.handle(), stream, workspace),
                product.0,
                &cfg,
                Self::matrix_type(),
                operands,
            )
        }
    }
}

macro_rules! matmul {
    ($type:ty, $data:ident, $compute:ident) => {
        impl Matmul<$type> for CudaBlasLT {
            fn matrix_type() -> cudaDataType {
                $data
            }

            fn compute_type() -> cublasComputeType_t {
                $compute
            }
        }
    };
}

matmul!(f32, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
#[cfg(feature = "f16")]
matmul!(half::f16, CUDA_R_16F, CUBLAS_COMPUTE_32F);
#[cfg(feature = "f16")]
matmul!(half::bf16, CUDA_R_16BF, CUBLAS_COMPUTE_32F);

type Descriptor<H> = Owned<H, cublasStatus_t>;
type Setter<H, A> = unsafe extern "system" fn(H, A, *const c_void, usize) -> cublasStatus_t;

fn set<H: Copy, A, V>(
    setter: Setter<H, A>,
    descriptor: &Descriptor<H>,
    attribute: A,
    value: V,
) -> Result<()> {
    // SAFETY: the descriptor is valid, and the value has that size.
    check(unsafe { setter(descriptor.0, attribute, from_ref(&value).cast(), size_of::<V>()) })
}

fn describe(
    cfg: &MatmulConfig,
    compute: cublasComputeType_t,
    bias: Option<u64>,
    activation: Option<&Activation>,
) -> Result<Descriptor<cublasLtMatmulDesc_t>> {
    let product =
        Owned(result::create_matmul_desc(compute, CUDA_R_32F)?, cublasLtMatmulDescDestroy);
    let transposed = [
        (cfg.transa, CUBLASLT_MATMUL_DESC_TRANSA),
        (cfg.transb, CUBLASLT_MATMUL_DESC_TRANSB),
        (cfg.transc, CUBLASLT_MATMUL_DESC_TRANSC),
    ];
    for (_, attribute) in transposed.into_iter().filter(|(is_transposed, _)| *is_transposed) {
        set(cublasLtMatmulDescSetAttribute, &product, attribute, CUBLAS_OP_T)?;
    }
    if let Some(address) = bias {
        set(cublasLtMatmulDescSetAttribute, &product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, address)?;
        if let Some(stride) = cfg.stride_bias {
            set(
                cublasLtMatmulDescSetAttribute,
                &product,
                CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE,
                stride,
            )?;
        }
    }
    let [without_bias, with_bias] = match activation {
        None => [CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS],
        Some(Activation::Relu) => [CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_RELU_BIAS],
        Some(Activation::Gelu) => [CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS],
    };
    let epilogue = if bias.is_some() { with_bias } else { without_bias };
    set(cublasLtMatmulDescSetAttribute, &product, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue)
        .map(|()| product)
}

/// # Safety
/// The handle and the descriptor must be valid, and the operands be as `cfg` says and lent to the stream.
unsafe fn multiply(
    (handle, stream, most_bytes): (cublasLtHandle_t, &Arc<CudaStream>, usize),
    product: cublasLtMatmulDesc_t,
    cfg: &MatmulConfig,
    data: cudaDataType,
    [a, b, c]: [u64; 3],
) -> Result<()> {
    let raw_stream = stream.handle_for_library().map_err(CublasError::of_driver)?;
    let layout = |sides: (u64, u64), is_transposed, pitch, stride: Option<i64>| {
        let (rows, columns) = if is_transposed { (sides.1, sides.0) } else { sides };
        let layout = Owned(
            result::create_matrix_layout(data, rows, columns, pitch)?,
            cublasLtMatrixLayoutDestroy,
        );
        if let Some((count, stride)) = cfg.batch_size.zip(stride) {
            set(
                cublasLtMatrixLayoutSetAttribute,
                &layout,
                CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                count,
            )?;
            set(
                cublasLtMatrixLayoutSetAttribute,
                &layout,
                CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                stride,
            )?;
        }
        Ok(layout)
    };
    let of_a = layout((cfg.m, cfg.k), cfg.transa, cfg.lda, cfg.stride_a)?;
    let of_b = layout((cfg.k, cfg.n), cfg.transb, cfg.ldb, cfg.stride_b)?;
    let of_c = layout((cfg.m, cfg.n), false, cfg.ldc, cfg.stride_c)?;

    let wishes = Owned(result::create_matmul_pref()?, cublasLtMatmulPreferenceDestroy);
    set(
        cublasLtMatmulPreferenceSetAttribute,
        &wishes,
        CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
        most_bytes as u64,
    )?;
    // A view may start anywhere, and cuBLASLt would otherwise assume 256 bytes.
    for (address, attribute) in [
        (a, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES),
        (b, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES),
        (c, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES),
        (c, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES),
    ] {
        set(
            cublasLtMatmulPreferenceSetAttribute,
            &wishes,
            attribute,
            1_u32 << (address | 256).trailing_zeros(),
        )?;
    }
    // SAFETY: the descriptors outlive the calls, and the algorithm writes its workspace before it reads that. The
    // caller vouches for the rest.
    unsafe {
        let choice = result::get_matmul_algo_heuristic(
            handle, product, of_a.0, of_b.0, of_c.0, of_c.0, wishes.0,
        )?;
        let bytes = choice.workspaceSize;
        let mut workspace = stream.alloc::<u8>(bytes).map_err(CublasError::of_driver)?;
        let (workspace, _guard) = workspace.device_ptr_mut(stream);
        let [alpha, beta] = [&cfg.alpha, &cfg.beta].map(|factor| from_ref(factor).cast());
        check(sys::cublasLtMatmul(
            handle,
            product,
            alpha,
            a as _,
            of_a.0,
            b as _,
            of_b.0,
            beta,
            c as _,
            of_c.0,
            c as _,
            of_c.0,
            &choice.algo,
            workspace as _,
            bytes,
            raw_stream,
        ))
    }
}
