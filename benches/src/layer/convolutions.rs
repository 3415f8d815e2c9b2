//! Convolutions in f16, beside a kept plan of cuDNN's graph API and cudarc's safe layer.

use std::ptr::null_mut;

use cudarc::cudnn::{ConvForward, Cudnn as TheirCudnn, sys as theirs};
use cuew_cudnn::*;
use cuew_gpu::conv::Convolution;
use cuew_gpu::half::f16;
use cuew_gpu::{Buffer, Stream};

use super::products::noise;
use super::rivals::{Plan, Rival, Rivals};
use crate::Result;
use crate::report::{Figure, Report};

/// Filters of 3 x 3 that keep the input's shape, with the channels last. The host's time decides for the first, and
/// the GPU's for the second.
const SHAPES: [[usize; 4]; 2] = [[1, 64, 14, 14], [64, 256, 56, 56]];

pub fn measure(rivals: &Rivals, report: &mut Report) -> Result<()> {
    let [small, large] = SHAPES;
    for (shape, is_planned) in [(small, true), (small, false), (large, false)] {
        report.add(compare(rivals, shape, is_planned, shape == large)?.and_no_more_than_cudarc());
    }
    Ok(())
}

fn compare(rivals: &Rivals, shape: [usize; 4], is_planned: bool, waits: bool) -> Result<Figure> {
    let (stream, filters) = (&rivals.ours, [shape[1], shape[1], 3, 3]);
    let host = [shape, filters].map(|it| {
        Vec::from_iter(noise(it.iter().product()).into_iter().map(|it| f16::from_f32(it.into())))
    });
    let (x, w, len) = (stream.upload(&host[0])?, stream.upload(&host[1])?, host[0].len());
    let (mut y, raw_y) = (stream.alloc_zeroed(len)?, stream.alloc_zeroed::<f16>(len)?);
    let convolution = Convolution::new(shape, filters).padding([1, 1]).channels_last(true);
    let (kept, way) =
        (convolution.plan(stream)?, if is_planned { "by a plan" } else { "in one call" });
    let _current = stream.device().enter()?;
    let raw = Raw::new(stream, [(shape, &x), (filters, &w), (shape, &raw_y)])?;

    let mut cudarc = rivals.for_each_cudarc(|stream| {
        let (cudnn, layout) =
            (TheirCudnn::new(stream.clone())?, theirs::cudnnTensorFormat_t::CUDNN_TENSOR_NHWC);
        let mode = theirs::cudnnConvolutionMode_t::CUDNN_CROSS_CORRELATION;
        let mut conv = cudnn.create_conv2d::<f32>([1; 2], [1; 2], [1; 2], mode)?;
        conv.set_math_type(theirs::cudnnMathType_t::CUDNN_TENSOR_OP_MATH)?;
        let tensor = cudnn.create_4d_tensor::<f16>(layout, shape.map(|it| it as i32))?;
        let filter = cudnn.create_4d_filter::<f16>(layout, filters.map(|it| it as i32))?;
        let forward = ConvForward { conv: &conv, x: &tensor, w: &filter, y: &tensor };
        let algorithm = forward.pick_algorithm()?;
        let room = stream.alloc_zeros::<u8>(forward.get_workspace_size(algorithm)?.max(1))?;
        let memory =
            (stream.clone_htod(&host[0])?, stream.clone_htod(&host[1])?, stream.alloc_zeros(len)?);
        Ok(((conv, tensor, filter, algorithm), room, memory))
    })?;

    let name = format!(
        "an f16 convolution of {shape:?} {way}, {}",
        if waits { "to its end" } else { "on the host" }
    );
    let (rounds, batch) = if waits { (101, 1) } else { (301, 100) };
    let plan = Plan { ours_has_context: true, ..Plan::new(name, Some(1.03), rounds, batch) };
    let figure = rivals.compare(plan, |rival| {
        for _ in 0..if waits { 10 } else { 1 } {
            match rival {
                Rival::Raw => raw.run()?,
                Rival::Ours if is_planned => kept.forward(&x, &w, &mut y)?,
                Rival::Ours => convolution.forward(stream, &x, &w, &mut y)?,
                Rival::Cudarc(index) => {
                    let ((conv, tensor, filter, algorithm), room, (x, w, y)) = &mut cudarc[index];
                    let forward = ConvForward { conv, x: tensor, w: filter, y: tensor };
                    // SAFETY: the buffers have the descriptors' shapes.
                    unsafe {
                        forward.launch(*algorithm, Some(room), (f16::ONE, f16::ZERO), x, w, y)
                    }?;
                }
            }
        }
        // SAFETY: it takes no arguments.
        Ok(waits.then(|| unsafe { cuew::cuCtxSynchronize() }.result()).transpose()?)
    })?;

    let ours = y.to_vec()?;
    for other in [raw_y.to_vec()?, rivals.cudarc[0].clone_dtoh(&cudarc[0].2.2)?] {
        let is_near =
            |(a, b): (&f16, f16)| (a - b).to_f32().abs() <= 0.01 * b.to_f32().abs().max(1.0);
        if !ours.iter().zip(other).all(is_near) {
            return Err("cuew-gpu's convolution is not that of its rivals".into());
        }
    }
    Ok(figure)
}

/// The first engine that cuDNN proposes and takes. It is never destroyed, as the process ends soon.
struct Raw {
    handle: cudnnHandle_t,
    plan: cudnnBackendDescriptor_t,
    pack: cudnnBackendDescriptor_t,
    _workspace: Buffer<u8>,
}

/// An attribute's values, each in 64 bits. cuDNN reads the low half of one that is an enum or a float.
type Attribute<'a> = (cudnnBackendAttributeName_t, cudnnBackendAttributeType_t, &'a [i64]);

fn create(kind: cudnnBackendDescriptorType_t) -> Result<i64> {
    let mut raw = null_mut();
    // SAFETY: `raw` outlives the call.
    unsafe { cudnnBackendCreateDescriptor(kind, &mut raw) }.result()?;
    Ok(raw as i64)
}

fn describe(kind: cudnnBackendDescriptorType_t, attributes: &[Attribute<'_>]) -> Result<i64> {
    let raw = create(kind)?;
    for &(name, of_type, values) in attributes {
        let (count, values) = (values.len() as i64, values.as_ptr().cast());
        // SAFETY: there are that many values, and those of fewer than 64 bits come alone.
        unsafe { cudnnBackendSetAttribute(raw as _, name, of_type, count, values) }.result()?;
    }
    // SAFETY: it is a descriptor.
    unsafe { cudnnBackendFinalize(raw as _) }.result()?;
    Ok(raw)
}

/// Gives as many of `places` as it has filled.
fn read(
    raw: i64,
    name: cudnnBackendAttributeName_t,
    of_type: cudnnBackendAttributeType_t,
    mut places: Vec<i64>,
) -> Result<Vec<i64>> {
    let (room, start, mut count) = (places.len() as i64, places.as_mut_ptr().cast(), 0);
    // SAFETY: there is room for that many values of 64 bits.
    unsafe { cudnnBackendGetAttribute(raw as _, name, of_type, room, &mut count, start) }
        .result()?;
    places.truncate(count as usize);
    Ok(places)
}

impl Raw {
    fn new(stream: &Stream, tensors: [([usize; 4], &Buffer<f16>); 3]) -> Result<Self> {
        use cuew_cudnn::{CUDNN_TYPE_BACKEND_DESCRIPTOR as PART, CUDNN_TYPE_INT64 as NUMBER};

        let mut handle = null_mut();
        // SAFETY: `handle` outlives the calls, and the stream its use.
        stream.lend(|raw| unsafe {
            cudnnCreate(&mut handle).result()?;
            Ok(cudnnSetStream(handle, raw).result()?)
        })?;
        let tensor = |id: usize| {
            let sizes @ [_, channels, rows, columns] = tensors[id].0.map(|it| it as i64);
            let strides = [rows * columns * channels, 1, columns * channels, channels];
            describe(
                CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                &[
                    (
                        CUDNN_ATTR_TENSOR_DATA_TYPE,
                        CUDNN_TYPE_DATA_TYPE,
                        &[CUDNN_DATA_HALF.0.into()],
                    ),
                    (CUDNN_ATTR_TENSOR_DIMENSIONS, NUMBER, &sizes),
                    (CUDNN_ATTR_TENSOR_STRIDES, NUMBER, &strides),
                    (CUDNN_ATTR_TENSOR_UNIQUE_ID, NUMBER, &[id as i64 + 1]),
                    (CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, NUMBER, &[16]),
                ],
            )
        };
        let how = describe(
            CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
            &[
                (
                    CUDNN_ATTR_CONVOLUTION_COMP_TYPE,
                    CUDNN_TYPE_DATA_TYPE,
                    &[CUDNN_DATA_FLOAT.0.into()],
                ),
                (
                    CUDNN_ATTR_CONVOLUTION_CONV_MODE,
                    CUDNN_TYPE_CONVOLUTION_MODE,
                    &[CUDNN_CROSS_CORRELATION.0.into()],
                ),
                (CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, NUMBER, &[2]),
                (CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, NUMBER, &[1, 1]),
                (CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, NUMBER, &[1, 1]),
                (CUDNN_ATTR_CONVOLUTION_DILATIONS, NUMBER, &[1, 1]),
                (CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, NUMBER, &[1, 1]),
            ],
        )?;
        let operation = describe(
            CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
            &[
                (CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, PART, &[tensor(0)?]),
                (CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, PART, &[tensor(1)?]),
                (CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, PART, &[tensor(2)?]),
                (CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, PART, &[how]),
                (
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                    CUDNN_TYPE_FLOAT,
                    &[1_f32.to_bits().into()],
                ),
                (CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, &[0]),
            ],
        )?;
        let graph = describe(
            CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
            &[
                (CUDNN_ATTR_OPERATIONGRAPH_OPS, PART, &[operation]),
                (CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, &[handle as i64]),
            ],
        )?;
        let heuristic = describe(
            CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
            &[
                (CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, PART, &[graph]),
                (CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, &[CUDNN_HEUR_MODE_A.0.into()]),
            ],
        )?;
        let places = (0..8).map(|_| create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR));
        let engines =
            read(heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, PART, places.collect::<Result<_>>()?)?;
        let mut plans = engines.into_iter().map(|engine| {
            describe(
                CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
                &[
                    (CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, PART, &[engine]),
                    (CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, &[handle as i64]),
                ],
            )
        });
        let plan = plans.find_map(Result::ok).ok_or("cuDNN takes none of its first engines")?;
        let bytes = read(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, NUMBER, vec![0])?[0];
        let workspace = stream.alloc_zeroed(bytes as usize)?;
        let pack = describe(
            CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
            &[
                (
                    CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS,
                    CUDNN_TYPE_VOID_PTR,
                    &tensors.map(|it| it.1.as_raw() as i64),
                ),
                (CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, NUMBER, &[1, 2, 3]),
                (
                    CUDNN_ATTR_VARIANT_PACK_WORKSPACE,
                    CUDNN_TYPE_VOID_PTR,
                    &[workspace.as_raw() as i64],
                ),
            ],
        )?;
        Ok(Self { handle, plan: plan as _, pack: pack as _, _workspace: workspace })
    }

    fn run(&self) -> Result<()> {
        // SAFETY: the tensors outlive it, and only the handle's stream uses them.
        Ok(unsafe { cudnnBackendExecute(self.handle, self.plan, self.pack) }.result()?)
    }
}
