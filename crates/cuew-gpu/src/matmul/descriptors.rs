//! cuBLASLt's descriptions of one product, and the calls that take them.

use std::ffi::c_void;
use std::ptr::{self, null_mut};

use cuew::{CUdeviceptr, CUstream};
use cuew_cublaslt::*;

use super::element::sealed::Format;
use super::gemm::Gemm;
use super::layout::Layout;
use super::library::Handle;
use super::problem::{BIAS, OUTPUT};
use crate::Result;
use crate::calls::check;

/// What NVIDIA advises for Hopper and later. An algorithm is given only what it asks for.
pub(super) const MAX_WORKSPACE: usize = 32 << 20;

const ALIGNMENTS: [cublasLtMatmulPreferenceAttributes_t; 4] = [
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
];

/// The operands from the bias on, whose addresses are part of the product's descriptor.
const POINTERS: [cublasLtMatmulDescAttributes_t; 4] = [
    CUBLASLT_MATMUL_DESC_BIAS_POINTER,
    CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
    CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
    CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
];

/// A descriptor. It is host memory, which queued work does not need.
struct Owned<T> {
    raw: *mut T,
    destroy: unsafe extern "system" fn(*mut T) -> cublasStatus_t,
}

// SAFETY: a descriptor is tied to no thread.
unsafe impl<T> Send for Owned<T> {}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: it is ours, and `create!` was given the function that ends its sort.
        let _ = unsafe { (self.destroy)(self.raw) };
    }
}

/// Makes a descriptor, which the second function destroys.
macro_rules! create {
    ($create:ident($($arg:expr),*), $destroy:ident) => {{
        let mut raw = null_mut();
        check(stringify!($create), $create(&mut raw, $($arg),*))
            .map(|()| Owned { raw, destroy: $destroy })
    }};
}

/// Sets an attribute to a value, which must have the attribute's type. The call copies it.
macro_rules! set {
    ($set:ident($descriptor:expr, $attribute:expr, $value:expr)) => {{
        let value = $value;
        let (start, size) = (ptr::from_ref(&value).cast(), size_of_val(&value));
        check(stringify!($set), $set($descriptor.raw, $attribute, start, size))
    }};
}

pub(super) struct Descriptors {
    product: Owned<cublasLtMatmulDescOpaque_t>,
    matrices: [Owned<cublasLtMatrixLayoutOpaque_t>; 3],
    /// The matrix that beta multiplies is the output itself, except that it cannot be FP8. Then it is never
    /// read, but must be described in the type of the bias.
    unread: Option<Owned<cublasLtMatrixLayoutOpaque_t>>,
}

/// A way to compute the product.
pub(super) struct Algorithm {
    raw: cublasLtMatmulAlgo_t,
    pub workspace: usize,
}

impl Descriptors {
    #[track_caller]
    pub fn new(gemm: &Gemm) -> Result<Self> {
        let ([a, b, output], [of_a, of_b, of_output, of_bias]) = (gemm.layouts, gemm.formats);
        let scale = if of_a == Format::F64 { CUDA_R_64F } else { CUDA_R_32F };
        let operation = |it: Layout| if it.is_row_major { CUBLAS_OP_T.0 } else { CUBLAS_OP_N.0 };
        let attributes = [
            (CUBLASLT_MATMUL_DESC_TRANSA, operation(a)),
            (CUBLASLT_MATMUL_DESC_TRANSB, operation(b)),
            (CUBLASLT_MATMUL_DESC_EPILOGUE, gemm.epilogue.0),
        ];
        let bias_type = (of_bias != of_output && gemm.alignments[BIAS] != 0)
            .then_some((CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, of_bias.data().0));
        // SAFETY: each of these attributes is an enum of 32 bits.
        let product = unsafe {
            let product =
                create!(cublasLtMatmulDescCreate(gemm.compute, scale), cublasLtMatmulDescDestroy)?;
            for (attribute, value) in attributes.into_iter().chain(bias_type) {
                set!(cublasLtMatmulDescSetAttribute(product, attribute, value))?;
            }
            product
        };
        let matrices = [matrix(a, of_a)?, matrix(b, of_b)?, matrix(output, of_output)?];
        let unread = if of_output.is_fp8() { Some(matrix(output, of_bias)?) } else { None };
        Ok(Self { product, matrices, unread })
    }

    /// Sets the addresses of the bias and the scales that the call has.
    #[inline]
    #[track_caller]
    fn point(&mut self, gemm: &Gemm, places: [CUdeviceptr; 7]) -> Result<()> {
        for (operand, attribute) in (BIAS..).zip(POINTERS) {
            if gemm.alignments[operand] != 0 {
                // SAFETY: it takes a pointer, which only a product follows.
                unsafe {
                    set!(cublasLtMatmulDescSetAttribute(self.product, attribute, places[operand]))
                }?;
            }
        }
        Ok(())
    }

    /// Those of cuBLASLt's A, B, C and D.
    #[inline]
    fn layouts(&self) -> [cublasLtMatrixLayout_t; 4] {
        let [a, b, output] = &self.matrices;
        [a, b, self.unread.as_ref().unwrap_or(output), output].map(|it| it.raw)
    }

    /// The one that cuBLASLt expects to be fastest, if it has any. The handle's context must be current.
    #[track_caller]
    pub fn choose(&mut self, handle: &Handle, gemm: &Gemm) -> Result<Option<Algorithm>> {
        // It has no preference for the alignment of these, and looks at their addresses instead.
        self.point(gemm, gemm.alignments.map(|it| it as u64))?;
        let (preference, [a, b, c, d]) = (preference(gemm)?, self.layouts());
        let (mut best, mut count) = (cublasLtMatmulHeuristicResult_t::default(), 0);
        // SAFETY: the descriptors are alive, and there is room for the one result that is asked for.
        let status = unsafe {
            let (product, wishes) = (self.product.raw, preference.raw);
            cublasLtMatmulAlgoGetHeuristic(
                handle.raw, product, a, b, c, d, wishes, 1, &mut best, &mut count,
            )
        };
        if status == CUBLAS_STATUS_NOT_SUPPORTED {
            return Ok(None);
        }
        check("cublasLtMatmulAlgoGetHeuristic", status)?;
        let algorithm = Algorithm { raw: best.algo, workspace: best.workspaceSize };
        Ok((count > 0 && best.state == CUBLAS_STATUS_SUCCESS).then_some(algorithm))
    }

    /// # Safety
    /// These descriptors and the algorithm must be the call's, and the handle's context current and the
    /// stream's. The operands and the workspace must have their sizes and alignments, and stay allocated until
    /// the work ends. Nothing else may write them meanwhile, or read the output or the workspace. Beta must be 0
    /// for an output of FP8.
    #[inline]
    #[track_caller]
    pub unsafe fn multiply(
        &mut self,
        handle: &Handle,
        (gemm, algorithm): (&Gemm, &Algorithm),
        factors: [f64; 2],
        places @ [a, b, d, ..]: [CUdeviceptr; 7],
        workspace: CUdeviceptr,
        stream: CUstream,
    ) -> Result<()> {
        self.point(gemm, places)?;
        let single = factors.map(|it| it as f32);
        let [alpha, beta]: [*const c_void; 2] = match gemm.formats[0] {
            Format::F64 => factors.each_ref().map(|it| ptr::from_ref(it).cast()),
            _ => single.each_ref().map(|it| ptr::from_ref(it).cast()),
        };
        let ([of_a, of_b, of_c, of_d], c) =
            (self.layouts(), if self.unread.is_some() { 0 } else { d });
        #[rustfmt::skip]
        // SAFETY: the call copies the factors, and the caller vouches for the rest.
        let status = unsafe {
            cublasLtMatmul(
                handle.raw, self.product.raw,
                alpha, a as _, of_a, b as _, of_b,
                beta, c as _, of_c, d as _, of_d,
                &algorithm.raw, workspace as _, algorithm.workspace, stream,
            )
        };
        check("cublasLtMatmul", status)
    }
}

/// The layout's numbers must have been checked, so that they fit cuBLASLt's.
#[track_caller]
fn matrix(layout: Layout, format: Format) -> Result<Owned<cublasLtMatrixLayoutOpaque_t>> {
    let (data, (rows, columns)) = (format.data(), layout.runs());
    let (count, stride) =
        (CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
    // SAFETY: the count is an `int32_t`, and the stride an `int64_t`.
    unsafe {
        let matrix = create!(
            cublasLtMatrixLayoutCreate(data, rows as u64, columns as u64, layout.pitch as i64),
            cublasLtMatrixLayoutDestroy
        )?;
        if layout.count > 1 {
            set!(cublasLtMatrixLayoutSetAttribute(matrix, count, layout.count as i32))?;
            set!(cublasLtMatrixLayoutSetAttribute(matrix, stride, layout.stride as i64))?;
        }
        Ok(matrix)
    }
}

#[track_caller]
fn preference(gemm: &Gemm) -> Result<Owned<cublasLtMatmulPreferenceOpaque_t>> {
    let alignments = [0, 1, OUTPUT, OUTPUT].map(|operand| gemm.alignments[operand] as u32);
    // The other schemes round each partial sum to the output's type, or add them in no fixed order.
    let sums =
        (CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE.0);
    let workspace = CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;
    // SAFETY: the workspace's size is a `uint64_t`, and each other attribute a `uint32_t`.
    unsafe {
        let this = create!(cublasLtMatmulPreferenceCreate(), cublasLtMatmulPreferenceDestroy)?;
        set!(cublasLtMatmulPreferenceSetAttribute(this, workspace, MAX_WORKSPACE as u64))?;
        for (attribute, value) in ALIGNMENTS.into_iter().zip(alignments).chain([sums]) {
            set!(cublasLtMatmulPreferenceSetAttribute(this, attribute, value))?;
        }
        Ok(this)
    }
}
