//! Launching a kernel.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::slice;

use cuew::*;

use super::functions::blocks_per_multiprocessor;
use crate::argument::{Argument, In, Out};
use crate::device::kernel::{Registered, Value};
use crate::device::launch::Shape;
use crate::device::work::{Invocation, Work};
use crate::export::{Row, row};
use crate::failure::{Failure, Outcome, misuse, refuse, unmodelled};
use crate::gpu::Gpu;
use crate::state::State;
use crate::state::graph::Settings;
use crate::state::objects::Function;

pub(super) const ROWS: &[Row] = &[
    form!(cuLaunchKernel, false, extra),
    form!(cuLaunchCooperativeKernel, true),
    row!(cuLaunchKernelEx, launch_with_attributes),
];

const MAX_BLOCKS: [CUdevice_attribute; 3] = [
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
];
const MAX_THREADS: [CUdevice_attribute; 3] = [
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
];

/// The most blocks that a cluster may have unless the kernel allows more.
const MAX_CLUSTER: u128 = 8;

/// What the three forms of a launch have in common.
struct Request {
    shape: Shape,
    settings: Settings,
    stream: CUstream,
}

/// The row of a form that takes its shape as numbers.
macro_rules! form {
    ($name:ident, $is_cooperative:literal $(, $extra:ident)?) => {
        row!($name, |state: &mut State, function, gx, gy, gz, x, y, z, bytes, stream, arguments
                     $(, $extra)?| {
            $(without($extra)?;)?
            let (blocks, threads, is_cooperative) = ([gx, gy, gz], [x, y, z], $is_cooperative);
            let shape = Shape { blocks, threads, cluster: [1; 3], shared_bytes: bytes };
            let settings = Settings { function, is_cooperative, ..Settings::default() };
            launch(state, Request { shape, settings, stream }, arguments)
        })
    };
}

use form;

fn without(extra: *mut *mut c_void) -> Outcome {
    if !extra.is_null() {
        unmodelled!("arguments in `extra`");
    }
    Ok(())
}

/// A programmatic launch waits for the last kernel as any other does.
fn launch_with_attributes(
    state: &mut State,
    config: In<CUlaunchConfig>,
    function: CUfunction,
    arguments: Out<*mut c_void>,
    extra: *mut *mut c_void,
) -> Outcome {
    without(extra)?;
    // SAFETY: it points to one.
    let it = unsafe { config.get(0) }?;
    let mut shape = Shape {
        blocks: [it.gridDimX, it.gridDimY, it.gridDimZ],
        threads: [it.blockDimX, it.blockDimY, it.blockDimZ],
        cluster: [1; 3],
        shared_bytes: it.sharedMemBytes,
    };
    let mut settings = Settings { function, ..Settings::default() };
    for index in 0..it.numAttrs as usize {
        // SAFETY: the caller gives that many, and an attribute's id tells its member of the union.
        unsafe {
            let CUlaunchAttribute { id, value, .. } = Out::from_raw(it.attrs).get(index)?;
            match id {
                CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION => {
                    let CUlaunchAttributeValue_clusterDim { x, y, z } = value.clusterDim;
                    shape.cluster = *settings.cluster.insert([x, y, z]);
                }
                CU_LAUNCH_ATTRIBUTE_COOPERATIVE => settings.is_cooperative = value.cooperative != 0,
                CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION => {
                    settings.is_programmatic = value.programmaticStreamSerializationAllowed != 0;
                }
                CU_LAUNCH_ATTRIBUTE_IGNORE => {}
                _ => unmodelled!("{id:?}"),
            }
        }
    }
    launch(state, Request { shape, settings, stream: it.hStream }, arguments)
}

/// A grid that the GPU refuses invalidates the capture of the stream. A wrong handle does not.
fn launch(state: &mut State, request: Request, arguments: Out<*mut c_void>) -> Outcome {
    let Request { shape, settings, stream } = request;
    let Settings { function, is_cooperative, .. } = settings;
    let (stream, context) = state.stream_for_queueing(stream)?;
    let function = state.functions.get(function)?.clone();
    let ((own_bytes, max_threads), max_shared_bytes) =
        (function.needs(), function.max_dynamic_shared_bytes());
    let Function { context: theirs, kernel, globals, sizes, .. } = function;
    state.log.calls[state.now.index].kernel = Some(kernel.name.clone());
    if theirs != context {
        let stream = &state.streams.get(stream)?.name;
        misuse!(
            CUDA_ERROR_INVALID_HANDLE,
            "launches `{}` of another context on {stream}",
            kernel.name
        );
    }
    let gpu = state.gpu_of(context)?;
    check(shape, gpu, max_threads, max_shared_bytes)
        .and_then(|()| check_cluster(shape, gpu))
        .and_then(|()| check_demands(shape, &kernel))
        .and_then(
            |()| if is_cooperative { check_cooperative(shape, gpu, own_bytes) } else { Ok(()) },
        )
        .inspect_err(|failure| {
            log(state, failure);
            state.invalidate_capture_of(stream);
        })?;

    kernel.decoded()?;
    sizes.map_or(Ok(()), |sizes| check_closure(&kernel, &sizes))?;
    let (mut values, mut addresses) = (Vec::new(), Vec::from_iter(globals.values().copied()));
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        // SAFETY: the caller gives a pointer to a value for each of the kernel's parameters.
        let value: Value = unsafe {
            let start = arguments.get(index)?.cast::<MaybeUninit<u8>>();
            if start.is_null() {
                misuse!(
                    CUDA_ERROR_INVALID_VALUE,
                    "is given a null pointer for argument {}",
                    index + 1
                );
            }
            addresses.extend(parameter.is_pointer.then(|| start.cast::<u64>().read_unaligned()));
            slice::from_raw_parts(start, parameter.layout.size()).to_vec()
        };
        values.push(value);
    }
    let reach = state.reach_of(context)?;
    let kernel = if is_cooperative { kernel.cooperating().into() } else { kernel };
    let invocation = Invocation { kernel, shape, globals, reach, values, addresses };
    state.submit_with(stream, Work::Kernel(invocation.into()), Some(settings)).map(drop)
}

/// The arguments are read by the closure's parameters, and the program gives only those of the image's.
fn check_closure(kernel: &Registered, sizes: &[u64]) -> Outcome {
    let own = kernel.parameters.iter().map(|parameter| parameter.layout.size() as u64);
    if own.len() > sizes.len() || own.clone().zip(sizes).any(|(own, size)| own > *size) {
        misuse!(
            CUDA_ERROR_INVALID_VALUE,
            "launches `{}`, whose parameters have the sizes {sizes:?} in the image and {:?} in its \
             closure: give the closure the kernel's parameters",
            kernel.name,
            Vec::from_iter(own)
        );
    }
    Ok(())
}

/// In the form of NVIDIA's.
fn log(state: &mut State, Failure { code, why, .. }: &Failure) {
    let tags = format!("[00:00:00.000][{}][CUDA][E]", state.caller);
    let (name, call) = (CUresult(*code).name().unwrap_or_default(), state.now.name);
    state.thread().refusal =
        format!("{tags} The launch {why}\n{tags} Returning {code} ({name}) from {call}\n");
}

fn check(
    Shape { blocks, threads, shared_bytes, .. }: Shape,
    gpu: &Gpu,
    max_threads: u32,
    max_shared_bytes: u32,
) -> Outcome {
    for (what, sides, limits) in [("blocks", blocks, MAX_BLOCKS), ("threads", threads, MAX_THREADS)]
    {
        let limits = limits.map(|limit| gpu.limit(limit));
        if sides.iter().zip(limits).any(|(side, limit)| !(1..=limit).contains(side)) {
            refuse!(
                CUDA_ERROR_INVALID_VALUE,
                "has {sides:?} {what}, which must be from 1 to {limits:?}"
            );
        }
    }
    let count = volume(threads);
    let limit = gpu.limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK).min(max_threads);
    if count > limit.into() {
        refuse!(
            CUDA_ERROR_INVALID_VALUE,
            "has {count} threads in a block, and the limit is {limit}"
        );
    }
    if shared_bytes > max_shared_bytes {
        refuse!(
            CUDA_ERROR_INVALID_VALUE,
            "has {shared_bytes} bytes of shared memory, and the kernel's limit is {max_shared_bytes}"
        );
    }
    Ok(())
}

fn check_cluster(Shape { blocks, cluster, .. }: Shape, gpu: &Gpu) -> Outcome {
    if cluster != [1; 3] && gpu.limit(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0 {
        refuse!(CUDA_ERROR_NOT_SUPPORTED, "needs clusters, which this GPU lacks");
    }
    let divides = blocks.iter().zip(cluster).all(|(all, each)| all.is_multiple_of(each));
    if !divides || volume(cluster) > MAX_CLUSTER {
        refuse!(
            CUDA_ERROR_INVALID_CLUSTER_SIZE,
            "has clusters of {cluster:?}, which must divide {blocks:?} and have at most {MAX_CLUSTER} blocks"
        );
    }
    Ok(())
}

/// Holds a launch to the kernel's `.reqntid` and `__cluster_dims__`.
fn check_demands(Shape { blocks, threads, cluster, .. }: Shape, kernel: &Registered) -> Outcome {
    let Ok(Some(kernel)) = kernel.decoded() else { return Ok(()) };
    if let Some(own) = kernel.required_threads().filter(|own| *own != threads) {
        refuse!(
            CUDA_ERROR_INVALID_VALUE,
            "has {threads:?} threads, and the kernel demands {own:?}"
        );
    }
    let Some(own) = kernel.required_cluster() else { return Ok(()) };
    if cluster != [1; 3] && cluster != own {
        refuse!(
            CUDA_ERROR_INVALID_CLUSTER_SIZE,
            "has clusters of {cluster:?}, and the kernel demands {own:?}"
        );
    }
    if !blocks.iter().zip(own).all(|(all, each)| all.is_multiple_of(each)) {
        refuse!(
            CUDA_ERROR_INVALID_CLUSTER_SIZE,
            "has {blocks:?} blocks, which the kernel's clusters of {own:?} must divide"
        );
    }
    Ok(())
}

fn check_cooperative(
    Shape { blocks, threads, shared_bytes, .. }: Shape,
    gpu: &Gpu,
    own_bytes: u32,
) -> Outcome {
    if gpu.limit(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) == 0 {
        refuse!(CUDA_ERROR_NOT_SUPPORTED, "is cooperative, which this GPU cannot do");
    }
    let each =
        blocks_per_multiprocessor(gpu, volume(threads) as u32, (shared_bytes + own_bytes) as usize);
    let limit = u128::from(each) * u128::from(gpu.limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    if volume(blocks) > limit {
        refuse!(
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
            "has {blocks:?} blocks, and {limit} can run at once"
        );
    }
    Ok(())
}

fn volume(sides: [u32; 3]) -> u128 {
    sides.into_iter().map(u128::from).product()
}
