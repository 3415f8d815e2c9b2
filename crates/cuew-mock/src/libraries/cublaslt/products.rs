//! cuBLASLt's choice of an algorithm, and its product.
//!
//! The one algorithm takes all that it is offered: it assumes the alignments of the preference, and
//! uses a workspace if it may. What is refused is what cuBLASLt 13.1 refuses on an H200.

use std::convert::identity;
use std::ffi::c_void;

use cuew::{CUstream, Version};
use cuew_cublaslt::*;

use super::arithmetic::{Matrix, Product, gelu, relu};
use super::objects::{Descriptor, Session};
use crate::argument::{Argument, In, Out};
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse, unmodelled};
use crate::libraries::common::{Float, check_context, submit};
use crate::state::State;

pub(super) const ROWS: &[Row] =
    &[row!(cublasLtMatmulAlgoGetHeuristic, choose), row!(cublasLtMatmul, multiply)];

/// The most bytes of workspace that the algorithm uses, and their alignment.
const WORKSPACE: u64 = 256;

/// The most that it assumes of a bias, and what FP8 needs of every operand and column.
const WIDEST_LOAD: u64 = 16;

/// From here on the real kernels read out of bounds.
const UNSAFE_PITCH: usize = 1 << 28;

/// In the order of an algorithm's words, which hold their alignments and then the workspace's size.
const OPERANDS: [&str; 6] = ["A", "B", "C", "D", "the bias", "the workspace"];

const E4M3: cudaDataType = CUDA_R_8F_E4M3;
const E5M2: cudaDataType = CUDA_R_8F_E5M2;

pub(crate) fn float_of(data: cudaDataType) -> Outcome<Float> {
    Ok(match data {
        E4M3 => Float::E4M3,
        E5M2 => Float::E5M2,
        CUDA_R_16F => Float::F16,
        CUDA_R_16BF => Float::Bf16,
        CUDA_R_32F => Float::F32,
        CUDA_R_64F => Float::F64,
        _ => unmodelled!("elements of {data:?}"),
    })
}

/// The type of the bias, if these types of A, B, C and D go together.
fn bias_type([a, b, c, d]: [cudaDataType; 4]) -> Option<cudaDataType> {
    let is_half = |it| matches!(it, CUDA_R_16F | CUDA_R_16BF);
    match (a, b) {
        (E4M3, E4M3 | E5M2) | (E5M2, E4M3) if is_half(c) && [a, b, c].contains(&d) => Some(c),
        (E4M3, E4M3 | E5M2) | (E5M2, E4M3) if [c, d] == [CUDA_R_32F; 2] => Some(CUDA_R_16BF),
        (E4M3 | E5M2, _) => None,
        _ => (a == b && c == d && (d == a || (is_half(a) && d == CUDA_R_32F))).then_some(d),
    }
}

/// Refuses a product of FP8 that the tensor cores cannot take.
fn check_fp8(state: &mut State, product: &Product) -> Outcome {
    let context = state.current()?;
    let capability = state.gpu_of(context)?.compute_capability();
    if capability < Version::new(8, 9) {
        refuse!(CUBLAS_STATUS_NOT_SUPPORTED, "has FP8, on a GPU of capability {capability}");
    }
    if product.is_transposed != [true, false] {
        refuse!(CUBLAS_STATUS_NOT_SUPPORTED, "has FP8, and so must transpose A and not B");
    }
    for (it, name) in product.matrices.iter().zip(OPERANDS) {
        let bytes = (it.rows | it.pitch | it.stride).wrapping_mul(it.float.size()) as u64;
        if !bytes.is_multiple_of(WIDEST_LOAD) {
            refuse!(
                CUBLAS_STATUS_NOT_SUPPORTED,
                "has FP8, and columns of {name} that are not aligned"
            );
        }
    }
    Ok(())
}

fn matrix(state: &mut State, layout: cublasLtMatrixLayout_t, name: &str) -> Outcome<Matrix> {
    let layout = state.libraries.of::<Descriptor<_>>().get(layout)?;
    let data = cudaDataType(layout.get(CUBLASLT_MATRIX_LAYOUT_TYPE) as u32);
    let [rows, columns, pitch, count, stride] = [
        CUBLASLT_MATRIX_LAYOUT_ROWS,
        CUBLASLT_MATRIX_LAYOUT_COLS,
        CUBLASLT_MATRIX_LAYOUT_LD,
        CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
    ]
    .map(|attribute| layout.get(attribute) as usize);
    if [rows, columns, pitch, count].iter().any(|it| !(1..=i32::MAX as usize).contains(it)) {
        unmodelled!("a side, leading dimension or batch of {name} that is not a positive `int`");
    }
    if pitch < rows {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "gives {name} {rows} rows, but columns {pitch} apart");
    }
    if pitch >= UNSAFE_PITCH {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "gives {name} columns {pitch} apart, which overflows");
    }
    Ok(Matrix { address: 0, data, float: float_of(data)?, rows, columns, pitch, count, stride })
}

/// What the descriptors say: all but the factors, the workspace and the matrices' addresses.
fn describe(
    state: &mut State,
    handle: cublasLtHandle_t,
    product: cublasLtMatmulDesc_t,
    layouts: [cublasLtMatrixLayout_t; 4],
) -> Outcome<Product> {
    let context = state.libraries.of::<Session>().get(handle)?.0;
    check_context(state, context)?;
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| matrix(state, layouts[index], OPERANDS[index]));
    let matrices @ [a, b, c, d] = [a?, b?, c?, d?];
    let product = state.libraries.of::<Descriptor<_>>().get(product)?;
    let get = |attribute| product.get(attribute) as u32;

    let compute = cublasComputeType_t(get(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE));
    let sums = (compute, cudaDataType(get(CUBLASLT_MATMUL_DESC_SCALE_TYPE)));
    let types = matrices.map(|it| it.data);
    match (types[0], sums) {
        (CUDA_R_64F, (CUBLAS_COMPUTE_64F, CUDA_R_64F)) => {}
        (CUDA_R_32F, (CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F)) => {}
        (data, (CUBLAS_COMPUTE_32F, CUDA_R_32F)) if data != CUDA_R_64F => {}
        _ => unmodelled!("a product of {types:?} in {sums:?}"),
    }
    let is_fp8 = a.float.size() == 1;
    let Some(of_bias) = bias_type(types) else {
        if types[0] != types[1] && !is_fp8 {
            misuse!(CUBLAS_STATUS_INVALID_VALUE, "has matrices of {types:?}");
        }
        refuse!(CUBLAS_STATUS_NOT_SUPPORTED, "has matrices of {types:?}");
    };
    let scales = [
        CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
    ]
    .map(|attribute| product.get(attribute));
    if scales.iter().zip([a, b, d]).any(|(scale, it)| *scale != 0 && it.float.size() != 1) {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "has a scale for a matrix that is not FP8");
    }
    let is_transposed = [CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB]
        .map(|attribute| get(attribute) != CUBLAS_OP_N.0);
    let shape = |it: Matrix, is_transposed| match is_transposed {
        true => [it.count, it.columns, it.rows],
        false => [it.count, it.rows, it.columns],
    };
    let shapes @ [[count, m, k], [.., n], ..] =
        [shape(a, is_transposed[0]), shape(b, is_transposed[1]), shape(c, false), shape(d, false)];
    if shapes[1..] != [[count, k, n], [count, m, n], [count, m, n]] {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "has the batches, rows and columns {shapes:?}");
    }

    let epilogue = cublasLtEpilogue_t(get(CUBLASLT_MATMUL_DESC_EPILOGUE));
    let activation = match epilogue {
        CUBLASLT_EPILOGUE_DEFAULT | CUBLASLT_EPILOGUE_BIAS => identity,
        CUBLASLT_EPILOGUE_RELU | CUBLASLT_EPILOGUE_RELU_BIAS => relu,
        CUBLASLT_EPILOGUE_GELU | CUBLASLT_EPILOGUE_GELU_BIAS => gelu,
        _ => unmodelled!("{epilogue:?}"),
    };
    let address = product.get(CUBLASLT_MATMUL_DESC_BIAS_POINTER);
    let bias =
        Matrix { address, data: of_bias, float: float_of(of_bias)?, columns: 1, count: 1, ..d };
    let bias = (epilogue.0 & CUBLASLT_EPILOGUE_BIAS.0 != 0).then_some(bias);
    if bias.is_some() && ![u32::MAX, of_bias.0].contains(&get(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE))
    {
        let why = format!("has matrices of {types:?}, whose bias must be {of_bias:?}");
        match is_fp8 {
            true => refuse!(CUBLAS_STATUS_NOT_SUPPORTED, "{why}"),
            false => misuse!(CUBLAS_STATUS_INVALID_VALUE, "{why}"),
        }
    }
    let (factors, workspace) = ([0.0; 2], (0, 0));
    let product = Product { matrices, is_transposed, factors, bias, scales, activation, workspace };
    if is_fp8 {
        check_fp8(state, &product)?;
    }
    Ok(product)
}

#[expect(clippy::too_many_arguments, reason = "they are the export's")]
fn choose(
    state: &mut State,
    handle: cublasLtHandle_t,
    product: cublasLtMatmulDesc_t,
    a: cublasLtMatrixLayout_t,
    b: cublasLtMatrixLayout_t,
    c: cublasLtMatrixLayout_t,
    d: cublasLtMatrixLayout_t,
    preference: cublasLtMatmulPreference_t,
    room: i32,
    results: Out<cublasLtMatmulHeuristicResult_t>,
    count: Out<i32>,
) -> Outcome {
    let product = describe(state, handle, product, [a, b, c, d])?;
    let preference = state.libraries.of::<Descriptor<_>>().get(preference)?;
    if room < 1 {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "asks for {room} algorithms");
    }
    let workspace = preference.get(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES).min(WORKSPACE);
    let [a, b, c, d] = [
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
    ]
    .map(|attribute| preference.get(attribute));
    let bias = 1 << (product.bias.map_or(0, |it| it.address) | WIDEST_LOAD).trailing_zeros();
    if product.matrices[0].float.size() == 1
        && [a, b, c, d, bias].iter().any(|it| *it < WIDEST_LOAD)
    {
        refuse!(CUBLAS_STATUS_NOT_SUPPORTED, "has FP8, and an operand that is not aligned");
    }
    let mut result = cublasLtMatmulHeuristicResult_t::default();
    result.algo.data = [a, b, c, d, bias, WORKSPACE, workspace, 0];
    result.workspaceSize = workspace as usize;
    results.set(result).and_then(|()| count.set(1))
}

#[expect(clippy::too_many_arguments, reason = "they are the export's")]
fn multiply(
    state: &mut State,
    handle: cublasLtHandle_t,
    product: cublasLtMatmulDesc_t,
    alpha: *const c_void,
    a: *const c_void,
    of_a: cublasLtMatrixLayout_t,
    b: *const c_void,
    of_b: cublasLtMatrixLayout_t,
    beta: *const c_void,
    c: *const c_void,
    of_c: cublasLtMatrixLayout_t,
    d: *mut c_void,
    of_d: cublasLtMatrixLayout_t,
    algorithm: In<cublasLtMatmulAlgo_t>,
    workspace: *mut c_void,
    workspace_size: usize,
    stream: CUstream,
) -> Outcome {
    if let Err(fault) = state.health() {
        refuse!(CUBLAS_STATUS_EXECUTION_FAILED, "{}", fault.why);
    }
    let mut product = describe(state, handle, product, [of_a, of_b, of_c, of_d])?;
    // SAFETY: a factor has the type of the sums.
    let factor = |at: *const c_void| unsafe {
        match product.matrices[0].data {
            CUDA_R_64F => In::<f64>::from_raw(at.cast()).get(0),
            _ => In::<f32>::from_raw(at.cast()).get(0).map(f64::from),
        }
    };
    product.factors = [factor(alpha)?, factor(beta)?];
    for (matrix, address) in product.matrices.iter_mut().zip([a, b, c, d.cast_const()]) {
        matrix.address = address.addr() as u64;
    }
    let [.., c, d] = product.matrices;
    if c.address == d.address && c.data != d.data {
        misuse!(CUBLAS_STATUS_INVALID_VALUE, "has C and D at one address, in two types");
    }
    let [alignments @ .., needed, _] = match algorithm.is_null() {
        true => [1, 1, 1, 1, 1, 1, 0, 0],
        // SAFETY: it points to one.
        false => unsafe { algorithm.get(0) }?.data,
    };
    if (workspace_size as u64) < needed {
        misuse!(
            CUBLAS_STATUS_INVALID_VALUE,
            "gives {workspace_size} bytes of workspace to an algorithm that needs {needed}"
        );
    }
    product.workspace = (workspace.addr() as u64, needed as usize);
    let parts = aligned_parts(&product, alignments)?;
    submit(state, stream, "matmul", parts, move |launch| product.run(launch))
}

/// The address and size of each part of memory that it uses.
fn aligned_parts(product: &Product, alignments: [u64; 6]) -> Outcome<Vec<(u64, usize)>> {
    let [a, b, c, d] = product.matrices.map(Some);
    let matrices = [a, b, c.filter(|_| product.factors[1] != 0.0), d, product.bias];
    let parts = matrices.map(|it| it.map_or((0, 0), |it| (it.address, it.bytes())));
    let parts = parts.into_iter().chain([product.workspace]).zip(OPERANDS.iter().zip(alignments));
    let scales = product.scales.into_iter().filter(|address| *address != 0);
    let parts = parts.chain(scales.map(|it| ((it, size_of::<f32>()), (&"a scale", WIDEST_LOAD))));
    let mut aligned = Vec::new();
    for ((address, bytes), (name, alignment)) in parts.filter(|((_, bytes), _)| *bytes > 0) {
        if !address.is_multiple_of(alignment) {
            misuse!(
                CUBLAS_STATUS_NOT_SUPPORTED,
                "has {name} at {address:#x}, and an algorithm for multiples of {alignment}"
            );
        }
        aligned.push((address, bytes));
    }
    Ok(aligned)
}
