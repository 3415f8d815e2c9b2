//! Putting a library's work on a stream.

use std::sync::Arc;

use cuew::{CUDA_ERROR_INVALID_CONTEXT, CUcontext, CUstream};

use crate::device::kernel::Registered;
use crate::device::launch::{Launch, Shape};
use crate::device::work::{Invocation, Work};
use crate::failure::{Outcome, misuse};
use crate::state::State;

/// A library's handle, plan or generator belongs to the context that it was made in.
pub(crate) fn check_context(state: &mut State, of_handle: CUcontext) -> Outcome {
    if of_handle != state.current()? {
        misuse!(CUDA_ERROR_INVALID_CONTEXT, "uses a handle whose context is not the current one");
    }
    Ok(())
}

/// Queues `work`, which runs as a kernel of this name does, with the same checks. It uses `parts`, each an
/// address and a number of bytes.
pub(crate) fn submit(
    state: &mut State,
    stream: CUstream,
    name: &str,
    parts: impl IntoIterator<Item = (u64, usize)>,
    work: impl Fn(&Launch) + Send + Sync + 'static,
) -> Outcome {
    let mut addresses = Vec::new();
    for (address, bytes) in parts.into_iter().filter(|(_, bytes)| *bytes > 0) {
        state.schedule.memory.live_part(address, bytes)?;
        addresses.push(address);
    }
    let (stream, context) = state.stream_for_queueing(stream)?;
    if context != state.current()? {
        misuse!(CUDA_ERROR_INVALID_CONTEXT, "uses a stream of another context than its handle's");
    }
    let invocation = Invocation {
        kernel: Registered::new(name, work).into(),
        shape: Shape { blocks: [1; 3], threads: [1; 3], cluster: [1; 3], shared_bytes: 0 },
        globals: Arc::default(),
        reach: state.reach_of(context)?,
        values: Vec::new(),
        addresses,
    };
    state.submit(stream, Work::Kernel(invocation.into())).map(drop)
}
