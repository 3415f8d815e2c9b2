//! Capturing a stream, and launching the graph.

use std::cell::RefCell;
use std::sync::Arc;

use cuew_gpu::graph::Recording;
use cuew_gpu::{Graph, Stream};

use super::result::{DriverError, Result, check};
use super::stream::CudaStream;
use super::sys;

thread_local! {
    /// The captures that this thread has begun and not ended.
    static CAPTURES: RefCell<Vec<(Stream, Recording)>> = const { RefCell::new(Vec::new()) };
}

/// Whether work that this thread queues on a stream could go into a graph. A capture of another stream can draw
/// this one in.
#[inline]
pub(super) fn may_record(queue: &Stream) -> Result<bool> {
    Ok(CAPTURES.try_with(|all| !all.borrow().is_empty()) == Ok(true) || queue.is_capturing()?)
}

/// Captured work. It keeps the memory and the modules that the work uses.
#[derive(Debug)]
pub struct CudaGraph {
    graph: Graph,
    stream: Arc<CudaStream>,
}

impl CudaStream {
    /// Records this thread's work on the stream from now on, and does not run it. Whatever the mode, what cannot
    /// be recorded is refused and leaves the capture intact, and other streams carry on.
    pub fn begin_capture(&self, _mode: sys::CUstreamCaptureMode) -> Result<()> {
        let queue = self.bind()?;
        let capture = (Stream::clone(&queue), queue.begin_capture()?);
        CAPTURES.with_borrow_mut(|all| all.push(capture));
        Ok(())
    }

    /// Ends the capture that this thread began. The result is never `None`.
    pub fn end_capture(
        self: &Arc<Self>,
        flags: sys::CUgraphInstantiate_flags,
    ) -> Result<Option<CudaGraph>> {
        let queue = self.queue()?;
        let capture =
            CAPTURES.with_borrow_mut(|all| all.extract_if(.., |it| it.0 == *queue).next());
        let Some((_, recording)) = capture else {
            let why = "this thread has not begun to capture the stream";
            return Err(DriverError::because(sys::CUDA_ERROR_ILLEGAL_STATE, why));
        };
        // A failure that was recorded during the capture may have left work out of it.
        self.context().bind_to_thread()?;
        if flags.0 & sys::CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH.0 != 0 {
            let why = "a graph that kernels launch needs raw calls";
            return Err(DriverError::because(sys::CUDA_ERROR_NOT_SUPPORTED, why));
        }
        Ok(Some(CudaGraph { graph: recording.end()?, stream: self.clone() }))
    }

    /// Whether the stream is being captured.
    pub fn capture_status(&self) -> Result<sys::CUstreamCaptureStatus> {
        let mut status = sys::CU_STREAM_CAPTURE_STATUS_NONE;
        let queue = self.bind()?;
        if queue.is_capturing()? {
            // Only the driver knows whether a raw call has invalidated the capture.
            // SAFETY: the stream is valid, and `status` outlives the call.
            let ask = |raw| Ok(unsafe { sys::cuStreamIsCapturing(raw, &mut status) }.result()?);
            if queue.lend(ask).is_err() {
                return Ok(sys::CU_STREAM_CAPTURE_STATUS_ACTIVE);
            }
        }
        Ok(status)
    }
}

impl CudaGraph {
    /// Queues the work on the stream that it was captured from.
    pub fn launch(&self) -> Result<()> {
        Ok(self.stream.bind()?.replay(&self.graph)?)
    }

    /// Does ahead of time what makes the first launch slow.
    pub fn upload(&self) -> Result<()> {
        let (graph, stream) = (self.cu_graph_exec(), self.stream.handle_for_library()?);
        // SAFETY: both are valid.
        check(unsafe { sys::cuGraphUpload(graph, stream) })
    }

    /// The handle of the executable graph.
    pub fn cu_graph_exec(&self) -> sys::CUgraphExec {
        self.graph.as_raw()
    }
}
