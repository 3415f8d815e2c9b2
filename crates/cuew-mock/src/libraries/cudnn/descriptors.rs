//! Making descriptors, and setting and reading their attributes.

use std::ffi::c_void;

use cuew_cudnn::*;

use super::engines::{Engine, WORKSPACE, convolution_of};
use super::objects::{Descriptor, Name, Session};
use crate::argument::{Argument, In, Out};
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, unmodelled};
use crate::libraries::common::{check_context, destroy};
use crate::state::State;

pub(super) const ROWS: &[Row] = &[
    row!(cudnnBackendCreateDescriptor, create),
    row!(cudnnBackendDestroyDescriptor, destroy::<Descriptor>).releases(),
    row!(cudnnBackendSetAttribute, set),
    row!(cudnnBackendFinalize, finalize),
    row!(cudnnBackendGetAttribute, get),
];

fn create(
    state: &mut State,
    kind: cudnnBackendDescriptorType_t,
    out: Out<cudnnBackendDescriptor_t>,
) -> Outcome {
    let new = Descriptor { kind, attributes: [].into(), is_final: false, life: ().into() };
    out.fill(|| Ok(state.libraries.of().add(new, Some(state.now))))
}

fn set(
    state: &mut State,
    handle: cudnnBackendDescriptor_t,
    name: Name,
    of_type: cudnnBackendAttributeType_t,
    count: i64,
    values: *const c_void,
) -> Outcome {
    let this = state.libraries.of::<Descriptor>().get(handle)?;
    if this.is_final {
        misuse!(CUDNN_STATUS_NOT_INITIALIZED, "sets {name:?} of a descriptor that is finalized");
    }
    // SAFETY: the manual has the caller give `count` values of that type.
    let read = |index| unsafe {
        match of_type {
            CUDNN_TYPE_FLOAT => {
                Ok(f64::from(In::<f32>::from_raw(values.cast()).get(index)?).to_bits())
            }
            CUDNN_TYPE_DATA_TYPE | CUDNN_TYPE_CONVOLUTION_MODE | CUDNN_TYPE_HEUR_MODE => {
                In::<u32>::from_raw(values.cast()).get(index).map(u64::from)
            }
            CUDNN_TYPE_INT64
            | CUDNN_TYPE_DOUBLE
            | CUDNN_TYPE_VOID_PTR
            | CUDNN_TYPE_HANDLE
            | CUDNN_TYPE_BACKEND_DESCRIPTOR => In::<u64>::from_raw(values.cast()).get(index),
            _ => unmodelled!("an attribute of {of_type:?}"),
        }
    };
    this.attributes.insert(name.0, (0..count.max(0) as usize).map(read).collect::<Outcome<_>>()?);
    Ok(())
}

fn finalize(state: &mut State, handle: cudnnBackendDescriptor_t) -> Outcome {
    let this = state.libraries.of::<Descriptor>().get(handle)?.clone();
    for name in [CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_ATTR_EXECUTION_PLAN_HANDLE] {
        if let Ok(session) = this.one(name) {
            let context = state.libraries.of::<Session>().get(session as _)?.context;
            check_context(state, context)?;
        }
    }
    if this.kind == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR {
        convolution_of(state, &this)?;
    }
    state.libraries.of::<Descriptor>().get(handle)?.is_final = true;
    Ok(())
}

/// A configuration has no knobs, so it holds the attributes of its engine itself.
fn get(
    state: &mut State,
    handle: cudnnBackendDescriptor_t,
    name: Name,
    of_type: cudnnBackendAttributeType_t,
    room: i64,
    count: Out<i64>,
    places: *mut c_void,
) -> Outcome {
    let (this, room) = (Descriptor::finalized(state, handle)?, room.max(0) as usize);
    let engines = match (name, of_type) {
        (CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64) => {
            // SAFETY: the manual has the caller give room for `room` values of that type.
            return unsafe { give(&[WORKSPACE as i64], room, count, places) };
        }
        (CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE) => {
            // SAFETY: likewise.
            return unsafe { give(Engine::of(&this)?.notes, room, count, places) };
        }
        (CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64) => {
            // SAFETY: likewise.
            return unsafe { give(this.all(name)?, room, count, places) };
        }
        (CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE) => return count.set(0),
        (CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR) => {
            let graph = this.one(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)?;
            let engine = |index| {
                let names = [CUDNN_ATTR_ENGINE_OPERATION_GRAPH.0, CUDNN_ATTR_ENGINE_GLOBAL_INDEX.0];
                names.into_iter().zip([vec![graph], vec![index]]).collect()
            };
            let described = Descriptor::finalized(state, graph as _)?;
            Engine::all_for(&convolution_of(state, &described)?)
                .map(|it| engine(it.index))
                .collect()
        }
        (CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR) => vec![this.attributes],
        _ => unmodelled!("reading {name:?} as {of_type:?}"),
    };
    count.offer(engines.len() as i64);
    for (index, attributes) in engines.into_iter().take(room).enumerate() {
        // SAFETY: the manual has the caller give `room` descriptors to fill.
        let place = unsafe { In::<*mut c_void>::from_raw(places.cast()).get(index) }?;
        let place = state.libraries.of::<Descriptor>().get(place)?;
        (place.attributes, place.is_final) = (attributes, true);
    }
    Ok(())
}

/// # Safety
/// `places` must have room for `room` values.
unsafe fn give<T: Copy>(
    values: &[T],
    room: usize,
    count: Out<i64>,
    places: *mut c_void,
) -> Outcome {
    count.offer(values.len() as i64);
    match room.min(values.len()) {
        0 => Ok(()),
        // SAFETY: they are no more than that.
        len => unsafe { Out::<T>::from_raw(places.cast()).set_all(&values[..len]) },
    }
}
