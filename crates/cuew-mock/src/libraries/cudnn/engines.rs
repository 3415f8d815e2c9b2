//! What a graph asks for, and the engines that take it.

use cuew_cudnn::*;

use super::arithmetic::{Convolution, Rounding, Tensor, W, X, Y};
use super::objects::{Descriptor, Name};
use crate::failure::{Outcome, misuse, unmodelled};
use crate::libraries::common::Float;
use crate::state::State;

/// The bytes of workspace that each engine uses, and their alignment.
pub(super) const WORKSPACE: usize = 256;

pub(super) struct Engine {
    pub index: u64,
    pub notes: &'static [cudnnBackendNumericalNote_t],
    rounding: Rounding,
}

/// In the order of the heuristics. The less exact come first, so a program that does not read the notes gets one.
const ENGINES: [Engine; 5] = [
    Engine { index: 6, notes: &[CUDNN_NUMERICAL_NOTE_WINOGRAD], rounding: Rounding::SumsToF32 },
    Engine {
        index: 20,
        notes: &[CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC],
        rounding: Rounding::SumsToF32,
    },
    Engine {
        index: 23,
        notes: &[CUDNN_NUMERICAL_NOTE_TENSOR_CORE],
        rounding: Rounding::FactorsToTf32,
    },
    // As in cuDNN, this one serves only the weights' gradient, and has no note though it is Winograd's.
    Engine { index: 17, notes: &[], rounding: Rounding::SumsToF32 },
    Engine {
        index: 0,
        notes: &[CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP],
        rounding: Rounding::OnlyResults,
    },
];

impl Engine {
    pub fn all_for(convolution: &Convolution) -> impl Iterator<Item = &'static Self> {
        ENGINES.iter().filter(|it| !it.notes.is_empty() || convolution.result == W)
    }

    /// That of an engine's descriptor, or of a configuration's.
    pub fn of(descriptor: &Descriptor) -> Outcome<&'static Self> {
        let index = descriptor.one(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)?;
        match ENGINES.iter().find(|it| it.index == index) {
            Some(engine) => Ok(engine),
            None => unmodelled!("an engine that its heuristics do not propose"),
        }
    }

    pub fn rounding(&self, float: Float) -> Rounding {
        match self.rounding {
            Rounding::FactorsToTf32 if float != Float::F32 => Rounding::OnlyResults,
            other => other,
        }
    }
}

/// Each operation's kind, the tensor that it writes, and its attribute for alpha. The next five numbers are its
/// attributes for beta, the convolution, the weights, the input and the output.
const OPERATIONS: [(cudnnBackendDescriptorType_t, usize, Name); 3] = [
    (
        CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
        Y,
        CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
    ),
    (
        CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
        X,
        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
    ),
    (
        CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
        W,
        CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
    ),
];

/// The convolution of a graph, if its shapes go together.
pub(super) fn convolution_of(state: &mut State, graph: &Descriptor) -> Outcome<Convolution> {
    if graph.all(CUDNN_ATTR_OPERATIONGRAPH_OPS)?.len() != 1 {
        unmodelled!("a graph of several operations");
    }
    let operation = graph.part(state, CUDNN_ATTR_OPERATIONGRAPH_OPS)?;
    let Some(&(_, result, alpha)) = OPERATIONS.iter().find(|it| it.0 == operation.kind) else {
        unmodelled!("{:?}", operation.kind);
    };
    let [alpha, beta, how, w, x, y] =
        [0, 1, 2, 3, 4, 5].map(|it| cudnnBackendAttributeName_t(alpha.0 + it));
    let how = operation.part(state, how)?;
    if [operation.one(alpha)?, operation.one(beta)?].map(f64::from_bits) != [1.0, 0.0]
        || how.one(CUDNN_ATTR_CONVOLUTION_CONV_MODE)? != CUDNN_CROSS_CORRELATION.0.into()
        || how.all(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)?
            != how.all(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS)?
    {
        unmodelled!("an alpha but 1, a beta but 0, flipped filters or uneven padding");
    }
    let [x, w, y] = [x, w, y].map(|name| tensor(&operation.part(state, name)?));
    let ((x, float), (w, of_w), (y, of_y)) = (x?, w?, y?);
    let sums = if float == Float::F64 { CUDNN_DATA_DOUBLE } else { CUDNN_DATA_FLOAT };
    if [of_w, of_y] != [float; 2] || how.one(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)? != sums.0.into() {
        unmodelled!("tensors of several types, or sums of {float:?} that are not {sums:?}");
    }

    let strides = how.all(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)?.iter();
    let windows = strides
        .zip(how.all(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)?)
        .zip(how.all(CUDNN_ATTR_CONVOLUTION_DILATIONS)?)
        .map(|((stride, padding), dilation)| [stride, padding, dilation].map(|it| *it as usize));
    let this = Convolution { tensors: [x, w, y], result, float, windows: windows.collect() };
    let dimensions = how.one(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS)? as usize;
    if !(2..=3).contains(&dimensions) || !fits(&this, dimensions) {
        misuse!(CUDNN_STATUS_BAD_PARAM, "has shapes that do not go together: {this:?}");
    }
    Ok(this)
}

fn tensor(descriptor: &Descriptor) -> Outcome<(Tensor, Float)> {
    let float = match cudnnDataType_t(descriptor.one(CUDNN_ATTR_TENSOR_DATA_TYPE)? as u32) {
        CUDNN_DATA_HALF => Float::F16,
        CUDNN_DATA_BFLOAT16 => Float::Bf16,
        CUDNN_DATA_FLOAT => Float::F32,
        CUDNN_DATA_DOUBLE => Float::F64,
        other => unmodelled!("a tensor of {other:?}"),
    };
    let list =
        |name| descriptor.all(name).map(|it| Vec::from_iter(it.iter().map(|it| *it as usize)));
    let (sizes, strides) = (list(CUDNN_ATTR_TENSOR_DIMENSIONS)?, list(CUDNN_ATTR_TENSOR_STRIDES)?);
    if sizes.contains(&0) || sizes.len() != strides.len() {
        misuse!(CUDNN_STATUS_BAD_PARAM, "has a tensor of {sizes:?} with the strides {strides:?}");
    }
    let mut axes = Vec::from_iter(strides.iter().zip(&sizes).filter(|(_, size)| **size > 1));
    axes.sort();
    let next = |len: usize, (stride, size): (&usize, &usize)| {
        len.checked_mul(*size).filter(|_| *stride == len)
    };
    if axes.into_iter().try_fold(1, next).is_none() {
        unmodelled!("a tensor with gaps: {sizes:?} with the strides {strides:?}");
    }
    let id = descriptor.one(CUDNN_ATTR_TENSOR_UNIQUE_ID)?;
    let alignment = descriptor.one(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)?;
    Ok((Tensor { id, alignment, sizes, strides }, float))
}

fn fits(Convolution { tensors, windows, .. }: &Convolution, dimensions: usize) -> bool {
    let [x, w, y] = tensors.each_ref().map(|it| &it.sizes);
    let has_its_side = |(&[stride, padding, dilation], axis): (&[usize; 3], usize)| {
        let padded = x[axis] as u128 + 2 * padding as u128;
        let room = padded.checked_sub((w[axis] as u128 - 1) * dilation as u128 + 1);
        room.and_then(|it| it.checked_div(stride as u128)) == Some(y[axis] as u128 - 1)
    };
    [x.len(), w.len(), y.len(), 2 + windows.len()] == [2 + dimensions; 4]
        && y[..2] == [x[0], w[0]]
        && x[1].is_multiple_of(w[1])
        && w[0].is_multiple_of(x[1] / w[1])
        && windows.iter().zip(2..).all(has_its_side)
}
