//! Making contexts, and each thread's stack of them.

use std::ptr::null_mut;

use cuew::*;

use crate::argument::Out;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, unmodelled};
use crate::process::Needs;
use crate::state::State;
use crate::state::objects::{Context, Primary};

pub(super) const ROWS: &[Row] = &[
    row!(cuDevicePrimaryCtxRetain, retain),
    row!(cuDevicePrimaryCtxRelease_v2, release).needs(Needs::Start).releases(),
    row!(cuDevicePrimaryCtxReset_v2, reset).needs(Needs::Start).releases(),
    row!(cuCtxCreate_v2, create),
    row!(cuCtxCreate_v3, create_with_affinity),
    row!(cuCtxCreate_v4, create_with_parameters),
    row!(cuCtxDestroy_v2, destroy).needs(Needs::Start).releases(),
    row!(cuCtxPushCurrent_v2, push).needs(Needs::Start),
    row!(cuCtxPopCurrent_v2, pop).needs(Needs::Start).releases(),
    row!(cuCtxSetCurrent, set_current).needs(Needs::Start),
    row!(cuCtxGetCurrent, get_current).needs(Needs::Start),
    row!(cuCtxGetDevice, get_device).needs(Needs::Start),
    row!(cuCtxSynchronize, synchronize_current),
    row!(cuCtxSynchronize_v2, synchronize),
];

fn primary(state: &mut State, device: CUdevice) -> Outcome<&mut Primary> {
    state.gpu(device)?;
    Ok(state.primaries.entry(device).or_default())
}

fn retain(state: &mut State, out: Out<CUcontext>, device: CUdevice) -> Outcome {
    out.fill(|| {
        let new = Context { gpu: device as usize, is_primary: true, ..Context::default() };
        let known = primary(state, device)?.handle;
        let context = match known {
            handle if handle.is_null() => state.contexts.add(new, None),
            handle if state.contexts.find(handle).is_some() => handle,
            ended => state.contexts.add_as(ended, new, None),
        };
        let (now, primary) = (state.now, primary(state, device)?);
        primary.handle = context;
        primary.holders.push(now);
        Ok(context)
    })
}

fn release(state: &mut State, device: CUdevice) -> Outcome {
    let holders = &mut primary(state, device)?.holders;
    if holders.pop().is_none() {
        misuse!(CUDA_ERROR_INVALID_CONTEXT, "releases a primary context that is not retained");
    }
    if holders.is_empty() { reset(state, device) } else { Ok(()) }
}

/// Those who retained it still have to release it.
fn reset(state: &mut State, device: CUdevice) -> Outcome {
    let context = primary(state, device)?.handle;
    if state.contexts.find(context).is_some() { state.end_context(context) } else { Ok(()) }
}

fn create(state: &mut State, out: Out<CUcontext>, _flags: u32, device: CUdevice) -> Outcome {
    out.fill(|| {
        state.gpu(device)?;
        let new = Context { gpu: device as usize, ..Context::default() };
        let context = state.contexts.add(new, Some(state.now));
        push(state, context).map(|()| context)
    })
}

fn create_with_affinity(
    state: &mut State,
    out: Out<CUcontext>,
    _: *mut CUexecAffinityParam,
    count: i32,
    flags: u32,
    device: CUdevice,
) -> Outcome {
    if count != 0 {
        unmodelled!("a context's affinity");
    }
    create(state, out, flags, device)
}

fn create_with_parameters(
    state: &mut State,
    out: Out<CUcontext>,
    parameters: Out<CUctxCreateParams>,
    flags: u32,
    device: CUdevice,
) -> Outcome {
    // SAFETY: it points to one, if it is not null.
    let given = unsafe { parameters.get(0) }.ok();
    if given.is_some_and(|it| it.numExecAffinityParams != 0 || !it.cigParams.is_null()) {
        unmodelled!("a context's parameters");
    }
    create(state, out, flags, device)
}

fn destroy(state: &mut State, context: CUcontext) -> Outcome {
    if state.contexts.get(context)?.is_primary {
        misuse!(CUDA_ERROR_INVALID_CONTEXT, "destroys a primary context, which is only released");
    }
    state.thread().contexts.pop_if(|current| *current == context);
    state.end_context(context)
}

fn push(state: &mut State, context: CUcontext) -> Outcome {
    state.contexts.get(context)?;
    state.thread().contexts.push(context);
    Ok(())
}

fn pop(state: &mut State, out: Out<CUcontext>) -> Outcome {
    let Some(context) = state.thread().contexts.pop() else {
        misuse!(CUDA_ERROR_INVALID_CONTEXT, "finds no context on this thread");
    };
    out.offer(context);
    Ok(())
}

fn set_current(state: &mut State, context: CUcontext) -> Outcome {
    let context = Some(context).filter(|context| !context.is_null());
    context.map(|context| state.contexts.get(context)).transpose()?;
    let contexts = &mut state.thread().contexts;
    contexts.pop();
    contexts.extend(context);
    Ok(())
}

fn get_current(state: &mut State, out: Out<CUcontext>) -> Outcome {
    out.set(state.thread().contexts.last().copied().unwrap_or(null_mut()))
}

fn get_device(state: &mut State, out: Out<CUdevice>) -> Outcome {
    let context = state.current()?;
    out.set(state.contexts.get(context)?.gpu as CUdevice)
}

pub fn synchronize_current(state: &mut State) -> Outcome {
    synchronize(state, null_mut())
}

fn synchronize(state: &mut State, context: CUcontext) -> Outcome {
    let context = if context.is_null() { state.current()? } else { context };
    let own = state.streams.iter().filter(|(_, stream)| stream.context == context);
    let captured =
        Vec::from_iter(own.filter(|(_, it)| it.capture.is_some()).map(|(handle, _)| handle));
    state.forbidden_by("it is in this context", |capture| captured.contains(&capture.origin))?;
    let work = state.contexts.get(context)?.work.clone();
    state.synchronize(&work)
}
