//! cuBLAS's products of `f16`, `bf16`, `f32` and `f64`, with their factors on the host.

use std::convert::identity;
use std::ffi::c_void;

use cuew_cublas::*;
use half::f16;

use super::handles::Session;
use crate::argument::{Argument, In};
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse, unmodelled};
use crate::libraries::common::{Float, check_context, submit};
use crate::libraries::cublaslt::{Matrix, Product, float_of};
use crate::state::State;

/// The arguments that every form has, or stands for.
struct Gemm {
    handle: cublasHandle_t,
    operations: [cublasOperation_t; 2],
    /// `m`, `n`, `k` and the size of the batch.
    sides: [i32; 4],
    factors: [*const c_void; 2],
    /// The address, type, leading dimension and stride of A, B and C.
    matrices: [(*const c_void, cudaDataType, i32, i64); 3],
    compute: cublasComputeType_t,
}

/// The rows of the two functions for one type of element.
macro_rules! typed {
    ($single:ident, $strided:ident, $type:ty, $data:ident, $compute:ident) => {
        [
            row!($single, |state: &mut State,
                           handle,
                           of_a,
                           of_b,
                           m,
                           n,
                           k,
                           alpha: *const $type,
                           a: *const $type,
                           lda,
                           b: *const $type,
                           ldb,
                           beta: *const $type,
                           c: *mut $type,
                           ldc| {
                let matrices =
                    [(a, lda), (b, ldb), (c, ldc)].map(|(it, pitch)| (it.cast(), $data, pitch, 0));
                let (operations, sides, factors) =
                    ([of_a, of_b], [m, n, k, 1], [alpha.cast(), beta.cast()]);
                multiply(
                    state,
                    Gemm { handle, operations, sides, factors, matrices, compute: $compute },
                )
            }),
            row!($strided, |state: &mut State,
                            handle,
                            of_a,
                            of_b,
                            m,
                            n,
                            k,
                            alpha: *const $type,
                            a: *const $type,
                            lda,
                            stride_a,
                            b: *const $type,
                            ldb,
                            stride_b,
                            beta: *const $type,
                            c: *mut $type,
                            ldc,
                            stride_c,
                            count| {
                let matrices = [(a, lda, stride_a), (b, ldb, stride_b), (c, ldc, stride_c)]
                    .map(|(it, pitch, stride)| (it.cast(), $data, pitch, stride));
                let (operations, sides, factors) =
                    ([of_a, of_b], [m, n, k, count], [alpha.cast(), beta.cast()]);
                multiply(
                    state,
                    Gemm { handle, operations, sides, factors, matrices, compute: $compute },
                )
            }),
        ]
    };
}

pub(super) const OF_F32: &[Row] =
    &typed!(cublasSgemm, cublasSgemmStridedBatched, f32, CUDA_R_32F, CUBLAS_COMPUTE_32F);
pub(super) const OF_F64: &[Row] =
    &typed!(cublasDgemm, cublasDgemmStridedBatched, f64, CUDA_R_64F, CUBLAS_COMPUTE_64F);

#[rustfmt::skip]
pub(super) const OF_ANY_TYPE: &[Row] = &[
    row!(cublasGemmEx, |state: &mut State, handle, of_a, of_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb,
                        beta, c: *mut c_void, c_type, ldc, compute, _: cublasGemmAlgo_t| {
        let matrices = [(a, a_type, lda, 0), (b, b_type, ldb, 0), (c.cast_const(), c_type, ldc, 0)];
        let (operations, sides, factors) = ([of_a, of_b], [m, n, k, 1], [alpha, beta]);
        multiply(state, Gemm { handle, operations, sides, factors, matrices, compute })
    }),
    row!(cublasGemmStridedBatchedEx, |state: &mut State, handle, of_a, of_b, m, n, k, alpha,
                                      a, a_type, lda, stride_a, b, b_type, ldb, stride_b, beta,
                                      c: *mut c_void, c_type, ldc, stride_c, count, compute, _: cublasGemmAlgo_t| {
        let matrices = [(a, a_type, lda, stride_a), (b, b_type, ldb, stride_b), (c.cast_const(), c_type, ldc, stride_c)];
        let (operations, sides, factors) = ([of_a, of_b], [m, n, k, count], [alpha, beta]);
        multiply(state, Gemm { handle, operations, sides, factors, matrices, compute })
    }),
];

/// The type of the factors, if cuBLAS has such a product.
fn factor_type([a, b, c]: [Float; 3], compute: cublasComputeType_t) -> Outcome<Option<Float>> {
    let (factor, fits) = match compute {
        CUBLAS_COMPUTE_16F | CUBLAS_COMPUTE_16F_PEDANTIC => (Float::F16, [a, c] == [Float::F16; 2]),
        CUBLAS_COMPUTE_32F | CUBLAS_COMPUTE_32F_PEDANTIC => (
            Float::F32,
            matches!(a, Float::F16 | Float::Bf16 | Float::F32) && [a, Float::F32].contains(&c),
        ),
        CUBLAS_COMPUTE_32F_FAST_16F
        | CUBLAS_COMPUTE_32F_FAST_16BF
        | CUBLAS_COMPUTE_32F_FAST_TF32 => {
            // On elements of 16 bits these are the plain sum in `f32`.
            return factor_type([a, b, c], CUBLAS_COMPUTE_32F);
        }
        CUBLAS_COMPUTE_64F | CUBLAS_COMPUTE_64F_PEDANTIC => (Float::F64, [a, c] == [Float::F64; 2]),
        _ => unmodelled!("a product in {compute:?}"),
    };
    Ok((fits && a == b).then_some(factor))
}

/// # Safety
/// It must be null, or point to a value of that type.
unsafe fn read_factor(place: *const c_void, float: Float) -> Outcome<f64> {
    // SAFETY: the caller vouches for it.
    unsafe {
        match float {
            Float::F16 => In::<f16>::from_raw(place.cast()).get(0).map(f64::from),
            Float::F32 => In::<f32>::from_raw(place.cast()).get(0).map(f64::from),
            _ => In::<f64>::from_raw(place.cast()).get(0),
        }
    }
}

fn matrix(gemm: &Gemm, index: usize, [rows, columns]: [usize; 2]) -> Outcome<Matrix> {
    let ((address, data, pitch, stride), name) = (gemm.matrices[index], ["A", "B", "C"][index]);
    let is_transposed = gemm.operations.get(index).is_some_and(|it| *it != CUBLAS_OP_N);
    let (rows, columns) = if is_transposed { (columns, rows) } else { (rows, columns) };
    let Some(pitch) = usize::try_from(pitch).ok().filter(|pitch| *pitch >= rows.max(1)) else {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "gives {name} {rows} rows, but columns {pitch} apart");
    };
    let Ok(stride) = stride.try_into() else { unmodelled!("a stride of {name} below 0") };
    let (address, float, count) = (address.addr() as u64, float_of(data)?, gemm.sides[3] as usize);
    Ok(Matrix { address, data, float, rows, columns, pitch, count, stride })
}

fn multiply(state: &mut State, gemm: Gemm) -> Outcome {
    let &mut Session { context, stream } = state.libraries.of::<Session>().get(gemm.handle)?;
    check_context(state, context)?;
    let [Ok(m), Ok(n), Ok(k), Ok(count)] = gemm.sides.map(usize::try_from) else {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "has m, n, k and a batch of {:?}", gemm.sides);
    };
    let [a, b, c] =
        [matrix(&gemm, 0, [m, k])?, matrix(&gemm, 1, [k, n])?, matrix(&gemm, 2, [m, n])?];
    let Some(float) = factor_type([a, b, c].map(|it| it.float), gemm.compute)? else {
        let types = [a, b, c].map(|it| it.data);
        refuse!(CUBLAS_STATUS_NOT_SUPPORTED, "has matrices of {types:?} in {:?}", gemm.compute);
    };
    // SAFETY: the manual has the caller give factors of that type.
    let [alpha, beta] = gemm.factors.map(|place| unsafe { read_factor(place, float) });
    if [m, n, count].contains(&0) {
        return Ok(());
    }
    let product = Product {
        matrices: [a, b, c, c],
        is_transposed: gemm.operations.map(|it| it != CUBLAS_OP_N),
        factors: [alpha?, beta?],
        bias: None,
        scales: [0; 3],
        activation: identity,
        workspace: (0, 0),
    };
    let parts = [a, b, c].map(|it| (it.address, it.bytes()));
    submit(state, stream, "gemm", parts, move |launch| product.run(launch))
}
