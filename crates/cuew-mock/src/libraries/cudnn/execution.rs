//! Handles, and running a plan.

use std::ptr::null_mut;
use std::sync::Arc;

use cuew::CUstream;
use cuew_cudnn::*;

use super::engines::{Engine, WORKSPACE, convolution_of};
use super::objects::{Descriptor, Session};
use crate::argument::Out;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse};
use crate::libraries::common::{check_context, destroy, submit};
use crate::state::State;

pub(super) const ROWS: &[Row] = &[
    row!(cudnnCreate, create),
    row!(cudnnDestroy, destroy::<Session>).releases(),
    row!(cudnnSetStream, set_stream),
    row!(cudnnBackendExecute, execute),
];

fn create(state: &mut State, out: Out<cudnnHandle_t>) -> Outcome {
    out.fill(|| {
        let session = Session { context: state.current()?, stream: null_mut() };
        Ok(state.libraries.of().add(session, Some(state.now)))
    })
}

fn set_stream(state: &mut State, handle: cudnnHandle_t, stream: CUstream) -> Outcome {
    state.stream(stream)?;
    state.libraries.of::<Session>().get(handle)?.stream = stream;
    Ok(())
}

fn execute(
    state: &mut State,
    handle: cudnnHandle_t,
    plan: cudnnBackendDescriptor_t,
    pack: cudnnBackendDescriptor_t,
) -> Outcome {
    let Session { context, stream } = *state.libraries.of::<Session>().get(handle)?;
    check_context(state, context)?;
    let (plan, pack) = (Descriptor::finalized(state, plan)?, Descriptor::finalized(state, pack)?);
    let configuration = plan.part(state, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)?;
    let graph = configuration.part(state, CUDNN_ATTR_ENGINE_OPERATION_GRAPH)?;
    let convolution = convolution_of(state, &graph)?;
    let engine = Engine::of(&configuration)?;

    let workspace = pack.one(CUDNN_ATTR_VARIANT_PACK_WORKSPACE)?;
    let mut parts = vec![(workspace, WORKSPACE, WORKSPACE as u64)];
    for tensor in &convolution.tensors {
        let ids = pack.all(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)?.iter();
        let mut pointers = ids.zip(pack.all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)?);
        let Some((_, &address)) = pointers.find(|(id, _)| **id == tensor.id) else {
            misuse!(CUDNN_STATUS_BAD_PARAM, "has no address for the tensor {}", tensor.id);
        };
        let bytes = tensor.len().saturating_mul(convolution.float.size());
        parts.push((address, bytes, tensor.alignment));
    }
    if let Some((address, _, alignment)) = parts.iter().find(|it| !it.0.is_multiple_of(it.2)) {
        misuse!(CUDNN_STATUS_BAD_PARAM, "uses {address:#x}, which is not {alignment}-aligned");
    }

    let (addresses, rounding) =
        ([1, 2, 3].map(|it| parts[it].0), engine.rounding(convolution.float));
    let queue = state.stream(stream)?;
    let life = state.capture_for_work(queue)?.map(|_| Arc::downgrade(&plan.life));
    let parts = parts.into_iter().map(|(address, bytes, _)| (address, bytes));
    submit(state, stream, "cuDNN's convolution", parts, move |launch| {
        let has_plan = life.as_ref().is_none_or(|it| it.strong_count() > 0);
        assert!(has_plan, "its plan has been destroyed, which may have unloaded the kernel");
        launch.pointer(workspace).write(&[0xA5_u8; WORKSPACE]);
        convolution.compute(launch, addresses, rounding);
    })
}
