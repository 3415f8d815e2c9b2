//! Capturing a stream's launches into a graph, and replaying that.

use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use cuew::*;

use crate::error::{call, refuse};
use crate::{Device, Result, Stream};

/// Launches recorded by [`Stream::capture`], ready for [`Stream::replay`]. It holds the addresses of
/// their buffers and functions, and keeps none of them alive.
#[derive(Debug)]
pub struct Graph {
    raw: CUgraphExec,
    device: Device,
    /// Graphs are the one thing that the driver does not guard against threads.
    turn: Mutex<()>,
}

// SAFETY: any thread may use a graph, and `turn` lets one at a time.
unsafe impl Send for Graph {}
// SAFETY: likewise.
unsafe impl Sync for Graph {}

impl Stream {
    /// Records what is launched on this stream while `work` runs, without running it.
    ///
    /// Meanwhile allocating, copying and synchronizing on the stream fail with
    /// [`Capturing`](crate::ErrorKind::Capturing) and leave the capture intact, and its dropped
    /// buffers are freed only afterwards. The capture ends however `work` does, by a panic too.
    ///
    /// ```no_run
    /// # use cuew_gpu::*;
    /// # fn f(stream: Stream, step: Function, mut x: Buffer<f32>) -> Result<()> {
    /// let grid = Grid::linear(x.len());
    /// let ten_steps = stream.capture(|| {
    ///     (0..10).try_for_each(|_| unsafe { stream.launch(&step, grid, (&mut x,)) })
    /// })?;
    /// unsafe { stream.replay(&ten_steps) }
    /// # }
    /// ```
    pub fn capture(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        let mut capture = Capture::begin(self)?;
        work()?;
        capture.instantiate()
    }

    /// Queues a graph's launches.
    ///
    /// # Safety
    /// What [`launch`](Self::launch) asks must hold again for each of them, on this stream. In
    /// particular none of their buffers or modules may have been dropped.
    pub unsafe fn replay(&self, graph: &Graph) -> Result<()> {
        if graph.device.as_raw() != self.device().as_raw() {
            refuse!(WrongOwner, "the graph was captured on another device or context");
        }
        let _current = self.0.context().enter()?;
        let _turn = graph.turn.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: both are valid, and the caller vouches for the work.
        unsafe { call!(cuGraphLaunch(graph.raw, self.0.raw)) }
    }
}

/// A capture that we began. Dropping it ends that, and discards what was recorded.
struct Capture<'a> {
    stream: &'a Stream,
    is_open: bool,
    recorded: CUgraph,
}

impl<'a> Capture<'a> {
    fn begin(stream: &'a Stream) -> Result<Self> {
        let _current = stream.0.context().enter()?;
        let _gate = stream.0.open_to_capture();
        if stream.0.is_capturing()? {
            refuse!(Capturing, "the stream is being captured already");
        }
        // The stricter modes would fail other streams' work, in any thread. The gate does their job.
        // SAFETY: the stream is valid.
        unsafe { call!(cuStreamBeginCapture(stream.0.raw, CU_STREAM_CAPTURE_MODE_RELAXED)) }?;
        Ok(Self { stream, is_open: true, recorded: null_mut() })
    }

    fn end(&mut self) -> Result<()> {
        self.is_open = false;
        let mut recorded = null_mut();
        // SAFETY: the stream is valid, and `recorded` outlives the call.
        unsafe { call!(cuStreamEndCapture(self.stream.0.raw, &mut recorded)) }?;
        self.recorded = recorded;
        Ok(())
    }

    fn instantiate(&mut self) -> Result<Graph> {
        let _current = self.stream.0.context().enter()?;
        self.end()?;
        let mut raw = null_mut();
        // SAFETY: the graph is valid, and `raw` outlives the call.
        unsafe { call!(cuGraphInstantiate(&mut raw, self.recorded, 0)) }?;
        Ok(Graph { raw, device: self.stream.device().clone(), turn: Mutex::default() })
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        let queue = &self.stream.0;
        queue.context().release(|| {
            if self.is_open {
                let _ = self.end();
            }
            if !self.recorded.is_null() {
                // SAFETY: it is ours, and its instance does not need it.
                let _ = unsafe { cuGraphDestroy(self.recorded) };
            }
            if let Ok(_gate) = queue.outside_capture("free") {
                queue.free_parked();
            }
        });
    }
}

impl Graph {
    /// The handle of the executable graph.
    pub fn as_raw(&self) -> CUgraphExec {
        self.raw
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is ours. The driver lets queued replays finish.
        self.device.0.release(|| unsafe { cuGraphExecDestroy(self.raw) });
    }
}
