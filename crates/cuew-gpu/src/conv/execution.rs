//! Choosing one of cuDNN's engines for a problem, and running it.

use std::ffi::c_void;
use std::slice;

use cuew::CUdeviceptr;
use cuew_cudnn::*;

use super::descriptor::Descriptor;
use super::element::Format;
use super::geometry::{Sizes, with_sides};
use super::library::{check, if_supported};
use super::problem::{INPUT, Pass, Problem};
use crate::Result;

/// What the address of each tensor must be a multiple of. Tensor cores need that.
pub(super) const ALIGNMENT: u64 = 16;

/// What the tensors are called in a graph.
const IDS: [i64; 3] = [1, 2, 3];

/// A workspace may have so many bytes, or else this many times those of the tensors: engines that transpose the
/// tensors need as much again. It does not depend on the free memory, so a problem always gets the same engine.
const WORKSPACE: (usize, usize) = (256 << 20, 2);

/// cuDNN's kernels compute positions along a side in 32 bits.
const MAX_SIDE: u64 = 1 << 30;

/// The engine that computes the weights' gradient by Winograd's algorithm. cuDNN gives it no note that says so.
const UNNOTED_WINOGRAD: (Pass, i64) = (Pass::WeightGradient, 17);

/// What cuDNN calls an execution plan.
pub(super) struct Execution {
    /// The addresses of the last run, and cuDNN's form of them.
    pack: Option<([CUdeviceptr; 4], Descriptor)>,
    plan: Descriptor,
    /// The descriptors that the plan was made of.
    parts: Vec<Descriptor>,
    pub workspace: usize,
    /// Whether cuDNN compiled a kernel for this plan alone.
    pub owns_kernel: bool,
}

impl Execution {
    /// The first engine that cuDNN proposes, that the problem allows and that takes the problem.
    pub fn choose(
        handle: cudnnHandle_t,
        problem: &Problem,
        tensors: &[Sizes; 3],
    ) -> Result<Option<Self>> {
        let mut padded = tensors[INPUT][2..].iter().zip(problem.geometry.padding);
        if padded.any(|(side, padding)| *side as u64 + 2 * padding as u64 > MAX_SIDE) {
            return Ok(None);
        }
        let Some(parts) = if_supported(describe(handle, problem, tensors))? else {
            return Ok(None);
        };
        let len: usize = tensors.iter().map(|it| it.iter().product::<usize>()).sum();
        let limit = WORKSPACE.0.max(len.saturating_mul(WORKSPACE.1 * problem.format.size()));
        // An engine that compiles its kernel takes up to seconds for each shape, so those come last.
        for owns_kernel in [false, true] {
            for mode in [CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK] {
                for proposal in if_supported(proposals(&parts[0], mode))?.unwrap_or_default() {
                    let plan = if_supported(Self::new(handle, problem, proposal, owns_kernel))?;
                    if let Some(mut plan) = plan.flatten().filter(|it| it.workspace <= limit) {
                        plan.parts.extend(parts);
                        return Ok(Some(plan));
                    }
                }
            }
        }
        Ok(None)
    }

    /// `None` if the problem does not allow the proposal's engine, or if that is not of this sort.
    fn new(
        handle: cudnnHandle_t,
        problem: &Problem,
        proposal: Descriptor,
        owns_kernel: bool,
    ) -> Result<Option<Self>> {
        let mut engine = Descriptor::new(CUDNN_BACKEND_ENGINE_DESCRIPTOR)?;
        proposal.get(CUDNN_ATTR_ENGINECFG_ENGINE, slice::from_mut(&mut engine))?;
        let mut notes =
            engine.list(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT.0)?;
        let mut index = [0_i64];
        engine.get(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, &mut index)?;
        if (problem.pass, index[0]) == UNNOTED_WINOGRAD {
            notes.push(CUDNN_NUMERICAL_NOTE_WINOGRAD);
        }
        let behaviour =
            engine.list(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT.0)?;
        if !notes.into_iter().all(|note| allows(problem, note))
            || behaviour.contains(&CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) != owns_kernel
        {
            return Ok(None);
        }
        let plan = Descriptor::new(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)?
            .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &proposal)?
            .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, &[handle])?
            .finalize()?;
        let mut bytes = [0_i64];
        plan.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, &mut bytes)?;
        let (parts, workspace) =
            (vec![proposal, engine], bytes[0].try_into().unwrap_or(usize::MAX));
        Ok(Some(Self { pack: None, plan, parts, workspace, owns_kernel }))
    }

    /// # Safety
    /// The addresses must be those of the problem's tensors, [aligned](ALIGNMENT), and of a workspace. The
    /// handle must be of their context, and its stream ordered with other work on them.
    #[inline]
    pub unsafe fn run(&mut self, handle: cudnnHandle_t, places: [CUdeviceptr; 4]) -> Result<()> {
        let (_, pack) = match &mut self.pack {
            Some(last) if last.0 == places => last,
            other => other.insert((places, pack(places)?)),
        };
        // SAFETY: the caller vouches for it.
        let status = unsafe { cudnnBackendExecute(handle, self.plan.raw(), pack.raw()) };
        check("cudnnBackendExecute", status)
    }
}

fn allows(problem: &Problem, note: cudnnBackendNumericalNote_t) -> bool {
    match note {
        CUDNN_NUMERICAL_NOTE_TENSOR_CORE => problem.format != Format::F32 || problem.allowed.tf32,
        CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC => problem.allowed.nondeterministic,
        CUDNN_NUMERICAL_NOTE_WINOGRAD | CUDNN_NUMERICAL_NOTE_FFT => {
            problem.allowed.winograd_and_fft
        }
        CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS => false,
        CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION => false,
        _ => true,
    }
}

/// The configurations of engines that cuDNN proposes for a graph, from the one that it expects to be fastest.
fn proposals(graph: &Descriptor, mode: cudnnBackendHeurMode_t) -> Result<Vec<Descriptor>> {
    let heuristic = Descriptor::new(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)?
        .link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)?
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, &[mode])?
        .finalize()?;
    let count = heuristic.get::<Descriptor>(CUDNN_ATTR_ENGINEHEUR_RESULTS, &mut [])?;
    let places = (0..count).map(|_| Descriptor::new(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR));
    let mut proposals = places.collect::<Result<Vec<_>>>()?;
    let count = heuristic.get(CUDNN_ATTR_ENGINEHEUR_RESULTS, &mut proposals)?;
    proposals.truncate(count);
    Ok(proposals)
}

/// The problem as a graph of one operation, and then the parts of that.
fn describe(
    handle: cudnnHandle_t,
    Problem { pass, format, geometry, .. }: &Problem,
    tensors: &[Sizes; 3],
) -> Result<Vec<Descriptor>> {
    // cuDNN has no convolution in one dimension. It finds the groups from the counts of channels.
    let dimensions = geometry.dimensions.max(2);
    let wide = |values: &[usize]| Vec::from_iter(values.iter().map(|it| *it as i64));
    let sides = |values: [usize; 3]| wide(&values[3 - dimensions..]);
    let axes = |values: Sizes| wide(&with_sides(values, dimensions));
    let tensor = |place: usize| {
        Descriptor::new(CUDNN_BACKEND_TENSOR_DESCRIPTOR)?
            .set(CUDNN_ATTR_TENSOR_DATA_TYPE, &[format.data()])?
            .set(CUDNN_ATTR_TENSOR_DIMENSIONS, &axes(tensors[place]))?
            .set(CUDNN_ATTR_TENSOR_STRIDES, &axes(geometry.steps(tensors[place])))?
            .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, &[IDS[place]])?
            .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, &[ALIGNMENT as i64])?
            .finalize()
    };
    let is_double = *format == Format::F64;
    let sums = if is_double { CUDNN_DATA_DOUBLE } else { CUDNN_DATA_FLOAT };
    let convolution = Descriptor::new(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)?
        .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, &[sums])?
        .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, &[CUDNN_CROSS_CORRELATION])?
        .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, &[dimensions as i64])?
        .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, &sides(geometry.padding))?
        .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, &sides(geometry.padding))?
        .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, &sides(geometry.dilation))?
        .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, &sides(geometry.stride))?
        .finalize()?;
    let parts = [tensor(0)?, tensor(1)?, tensor(2)?, convolution];

    let (kind, links, factors) = operation(*pass);
    let mut operation = Descriptor::new(kind)?;
    for (name, part) in links.into_iter().zip(&parts) {
        operation = operation.link(name, part)?;
    }
    for (name, factor) in factors.into_iter().zip([1.0_f32, 0.0]) {
        operation = match is_double {
            true => operation.set(name, &[f64::from(factor)]),
            false => operation.set(name, &[factor]),
        }?;
    }
    let operation = operation.finalize()?;
    let graph = Descriptor::new(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)?
        .link(CUDNN_ATTR_OPERATIONGRAPH_OPS, &operation)?
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, &[handle])?
        .finalize()?;
    Ok([graph, operation].into_iter().chain(parts).collect())
}

type Name = cudnnBackendAttributeName_t;

/// A pass's kind of operation, its attributes for the tensors and the convolution, and those for alpha and beta.
fn operation(pass: Pass) -> (cudnnBackendDescriptorType_t, [Name; 4], [Name; 2]) {
    match pass {
        Pass::Forward => (
            CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
            [
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
            ],
            [
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
            ],
        ),
        Pass::InputGradient => (
            CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
            [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
            ],
            [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
            ],
        ),
        Pass::WeightGradient => (
            CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
            [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
            ],
            [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
            ],
        ),
    }
}

fn pack(places: [CUdeviceptr; 4]) -> Result<Descriptor> {
    let pointers = places.map(|it| it as *mut c_void);
    Descriptor::new(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)?
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, &pointers[..3])?
        .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, &IDS)?
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, &pointers[3..])?
        .finalize()
}
