//! Allocating and freeing device and managed memory outside any stream.

use cuew::*;

use crate::argument::Out;
use crate::device::memory::Kind;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse, unmodelled};
use crate::state::State;

pub(super) const ROWS: &[Row] = &[
    row!(cuMemGetInfo_v2, info),
    row!(cuMemAlloc_v2, allocate),
    row!(cuMemAllocPitch_v2, allocate_rows),
    row!(cuMemFree_v2, free).releases(),
    row!(cuMemAllocManaged, manage),
    row!(cuMemPrefetchAsync_v1, |it: &mut State, address, size, to: CUdevice, stream| {
        prefetch(it, address, size, (to != CU_DEVICE_CPU).then_some(to), stream)
    }),
    row!(cuMemPrefetchAsync_v2, prefetch_to_location),
    row!(cuIpcGetMemHandle, ipc_handle),
];

/// An H100's.
const PITCH_ALIGNMENT: usize = 512;

fn info(state: &mut State, free: Out<usize>, total: Out<usize>) -> Outcome {
    let gpu = state.current().and_then(|context| Ok(state.contexts.get(context)?.gpu))?;
    free.offer(available(state, gpu) - idle(state, gpu));
    total.offer(state.setup.gpus[gpu].memory);
    Ok(())
}

/// What any allocation can have: the free memory, and what pools have idle.
fn available(state: &State, gpu: usize) -> usize {
    let held = state.held.iter().filter(|((of, _), _)| *of == gpu).map(|(_, held)| held.bytes());
    state.setup.gpus[gpu].memory - state.used[gpu] - held.sum::<usize>()
}

fn idle(state: &State, gpu: usize) -> usize {
    state.pools.iter().filter(|(_, pool)| pool.gpu == gpu).map(|(_, pool)| pool.idle).sum()
}

pub(super) fn take(
    state: &mut State,
    kind: Kind,
    size: usize,
    context: CUcontext,
) -> Outcome<CUdeviceptr> {
    let gpu = state.contexts.get(context)?.gpu;
    let reusable = if kind == Kind::Plain { 0 } else { state.held_bytes(gpu, kind) };
    let free = available(state, gpu) + reusable;
    if size > free {
        refuse!(CUDA_ERROR_OUT_OF_MEMORY, "asks for {size} bytes, and GPU {gpu} has {free} free");
    }
    let base = state.schedule.memory.allocate(kind, size, context, state.now)?;
    state.used[gpu] += size;
    let held = state.held.get_mut(&(gpu, kind));
    let reused = held.map_or(0, |held| held.reuse(size.min(reusable)));
    if let Some(pool) = state.pool_of(kind) {
        (pool.used, pool.idle) = (pool.used + size, pool.idle.saturating_sub(size - reused));
        pool.peak = pool.peak.max(pool.used);
    }
    // The driver takes what pools hold idle before it fails.
    if idle(state, gpu) > available(state, gpu) {
        state.pools.values_mut().filter(|pool| pool.gpu == gpu).for_each(|pool| pool.idle = 0);
    }
    Ok(base)
}

fn context_for(state: &mut State, size: usize) -> Outcome<CUcontext> {
    let context = state.current()?;
    state.beside_captures()?;
    if size == 0 {
        misuse!(CUDA_ERROR_INVALID_VALUE, "asks for no bytes");
    }
    Ok(context)
}

fn allocate(state: &mut State, out: Out<CUdeviceptr>, size: usize) -> Outcome {
    out.fill(|| allocate_plain(state, size))
}

/// What `cuMemAlloc` does, which the models of libraries do for their own memory too.
pub fn allocate_plain(state: &mut State, size: usize) -> Outcome<CUdeviceptr> {
    let context = context_for(state, size)?;
    take(state, Kind::Plain, size, context)
}

fn allocate_rows(
    state: &mut State,
    out: Out<CUdeviceptr>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
    element: u32,
) -> Outcome {
    if !matches!(element, 4 | 8 | 16) {
        misuse!(CUDA_ERROR_INVALID_VALUE, "has elements of {element} bytes, and takes 4, 8 or 16");
    }
    pitch.fill(|| {
        let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT).unwrap_or(usize::MAX);
        allocate(state, out, pitch.saturating_mul(height)).map(|()| pitch)
    })
}

pub fn free(state: &mut State, base: CUdeviceptr) -> Outcome {
    if base == 0 {
        return Ok(());
    }
    state.beside_captures()?;
    state.give_up(base, |kind| kind.takes_device_memory() || kind == Kind::Managed)?;
    // The manual has it wait, unless the memory is a pool's.
    let (allocation, _) = state.schedule.memory.part(base, 0)?;
    if !matches!(allocation.kind, Kind::Pooled(_)) {
        let work = state.contexts.get(allocation.context)?.work.clone();
        state.schedule.wait(&work);
    }
    state.free_at_once(base).and(state.health())
}

fn manage(state: &mut State, out: Out<CUdeviceptr>, size: usize, flags: u32) -> Outcome {
    if flags != CU_MEM_ATTACH_GLOBAL.0 {
        unmodelled!("managed memory with the flags {flags}");
    }
    out.fill(|| {
        let context = context_for(state, size)?;
        if state.gpu_of(context)?.limit(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY) == 0 {
            refuse!(CUDA_ERROR_NOT_SUPPORTED, "needs managed memory, which this GPU lacks");
        }
        state.schedule.memory.allocate(Kind::Managed, size, context, state.now)
    })
}

fn prefetch_to_location(
    state: &mut State,
    address: CUdeviceptr,
    size: usize,
    to: CUmemLocation,
    flags: u32,
    stream: CUstream,
) -> Outcome {
    if flags != 0 {
        misuse!(CUDA_ERROR_INVALID_VALUE, "takes no flags");
    }
    prefetch(
        state,
        address,
        size,
        (to.type_ == CU_MEM_LOCATION_TYPE_DEVICE).then_some(to.id),
        stream,
    )
}

/// Managed memory is in one place here, so there is nothing to move. `to` is a GPU, or the host.
fn prefetch(
    state: &mut State,
    address: CUdeviceptr,
    size: usize,
    to: Option<CUdevice>,
    stream: CUstream,
) -> Outcome {
    let stream = state.stream(stream)?;
    state.outside_capture(stream)?;
    let own = state.contexts.get(state.streams.get(stream)?.context)?.gpu as CUdevice;
    for gpu in to.into_iter().chain([own]) {
        if state.gpu(gpu)?.limit(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) == 0 {
            refuse!(
                CUDA_ERROR_INVALID_DEVICE,
                "needs concurrent managed access, which GPU {gpu} lacks"
            );
        }
    }
    let allocation = state.schedule.memory.live_part(address, size)?;
    if allocation.kind != Kind::Managed {
        misuse!(CUDA_ERROR_INVALID_VALUE, "moves {allocation}, which are not managed");
    }
    Ok(())
}

/// No other process can open it.
fn ipc_handle(state: &mut State, out: Out<CUipcMemHandle>, address: CUdeviceptr) -> Outcome {
    let allocation = state.schedule.memory.live_part(address, 0)?;
    if allocation.kind != Kind::Plain {
        misuse!(CUDA_ERROR_INVALID_VALUE, "exports {allocation}, which are not from cuMemAlloc");
    }
    out.set(CUipcMemHandle { reserved: bytemuck::cast([allocation.base; 8]) })
}
