//! Capturing a stream's work into a [`Graph`], and replaying that.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use cuew::CUgraphExec;

use crate::device::Device;
use crate::error::{Error, Placed, Result};
use crate::macros::refuse;
use crate::order::Hold;
use crate::raw::graph::{Executable, RawGraph, Structure};
use crate::stream::Stream;
use crate::sync::lock;
use crate::work::{Capture, Kept, Work, take_turn_to_capture};

/// Work recorded by [`Stream::capture`], ready for [`Stream::replay`].
///
/// It keeps alive every buffer's memory and every module that its work uses.
#[derive(Debug)]
pub struct Graph {
    /// Graphs are the one thing that the driver does not guard against threads.
    executable: Mutex<Executable>,
    /// `None` if it is never updated in place.
    structure: Option<Structure>,
    kept: Vec<Kept>,
    device: Device,
}

/// A capture that is going on, from [`Stream::begin_capture`]. Dropping it abandons the capture.
///
/// It records the work of the thread that began it, and so cannot be sent to another.
#[derive(Debug)]
#[must_use = "dropping it abandons the capture"]
pub struct Recording {
    /// `None` once it has ended.
    capture: Option<Arc<Capture>>,
    _hold: Hold,
    stream: Stream,
    this_thread: PhantomData<*const ()>,
}

impl Stream {
    /// Records what this thread queues on this stream while `work` runs, without running it: launches,
    /// fills, uploads, copies on the device, allocations and what is [lent](Self::lend) the stream. Work
    /// that this thread queues on another stream is recorded too, if it uses a buffer that recorded work
    /// writes, or writes one that recorded work uses.
    ///
    /// What would wait for the stream, and all work of other threads, fails with
    /// [`Capturing`](crate::ErrorKind::Capturing) and leaves the capture intact. The capture ends however
    /// `work` does, by a panic too.
    ///
    /// ```no_run
    /// # use cuew_gpu::*;
    /// # fn f(stream: Stream, step: Function, mut x: Buffer<f32>) -> Result<()> {
    /// let grid = Grid::linear(x.len());
    /// let ten_steps = stream.capture(|| {
    ///     x.fill(1.0)?;
    ///     (0..10).try_for_each(|_| unsafe { stream.launch(&step, grid, (&mut x,)) })
    /// })?;
    /// stream.replay(&ten_steps)
    /// # }
    /// ```
    #[track_caller]
    pub fn capture(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        self.capture_with(work).map(|(graph, ())| graph)
    }

    /// As [`capture`](Self::capture), for work that gives a value or fails with an error of your own.
    ///
    /// A buffer that `work` allocates and returns is an output. It may be read at any time, but holds
    /// what the graph writes only after a replay, which may use it for earlier values on the way. So
    /// allocate inputs beforehand.
    ///
    /// ```no_run
    /// # use cuew_gpu::*;
    /// # fn f(stream: Stream, square: Function, x: Buffer<f32>) -> Result<Vec<f32>> {
    /// let (graph, y) = stream.capture_with(|| {
    ///     let mut y = stream.alloc_zeroed::<f32>(x.len())?;
    ///     unsafe { stream.launch(&square, Grid::linear(x.len()), (&x, &mut y, x.len())) }?;
    ///     Ok::<_, Error>(y)
    /// })?;
    /// stream.replay(&graph)?;
    /// y.to_vec()
    /// # }
    /// ```
    #[track_caller]
    pub fn capture_with<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<(Graph, T), E> {
        let recording = self.begin_capture()?;
        let value = work()?;
        Ok((recording.end()?, value))
    }

    /// Begins what [`capture`](Self::capture) does, for work that does not fit in a closure.
    ///
    /// ```no_run
    /// # use cuew_gpu::*;
    /// # fn f(stream: Stream, mut x: Buffer<f32>) -> Result<()> {
    /// let recording = stream.begin_capture()?;
    /// x.fill(1.0)?;
    /// stream.replay(&recording.end()?)
    /// # }
    /// ```
    #[track_caller]
    pub fn begin_capture(&self) -> Result<Recording> {
        // Inside the closure of `submit` this fails. Waiting for the interlock there could deadlock.
        drop(self.0.timeline.take_turn().here()?);
        let _hold = self.device().stores.heap.interlock.for_capture().here()?;
        let turn = take_turn_to_capture(&self.0.timeline, "capture a stream").here()?;
        if self.0.timeline.is_captured() {
            refuse!(Capturing, "the stream is being captured already");
        }
        let capture = Some(Capture::begin(&turn).here()?);
        Ok(Recording { capture, _hold, stream: self.clone(), this_thread: PhantomData })
    }

    /// Whether it is being captured: by any thread, or by other code.
    #[inline]
    #[track_caller]
    pub fn is_capturing(&self) -> Result<bool> {
        self.0.timeline.is_captured_by_anyone().here()
    }

    /// Queues a graph's work, on this or any other stream of its device. Like all work, it runs after the
    /// earlier work on the buffers that it uses.
    ///
    /// It is refused with [`InUse`](crate::ErrorKind::InUse) if it would write a buffer that has become a
    /// [`Shared`](crate::memory::Shared), or use one whose slice from
    /// [`on_host`](crate::Buffer::on_host) may still be alive.
    #[track_caller]
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        graph.expect_device(self)?;
        let _admitted = self.admit(Work::Replay, "replay a graph", graph.kept.as_slice())?;
        // SAFETY: the graph keeps all that it uses, and the stream is ordered after other work on that.
        // Whoever recorded an unsafe call vouched for its replays.
        unsafe { lock(&graph.executable).launch(self.raw().handle) }.here()
    }
}

impl Recording {
    /// Ends the capture, and gives its graph.
    #[track_caller]
    pub fn end(mut self) -> Result<Graph> {
        let (raw, structure, kept) = self.finish().here()?;
        let (executable, device) = (self.instantiate(&raw).here()?, self.stream.device().clone());
        Ok(Graph { executable, structure, kept, device })
    }

    /// Ends the capture, and makes it the work of `graph`, as [`Graph::update`] does.
    #[track_caller]
    pub fn update(mut self, graph: &mut Graph) -> Result<()> {
        graph.expect_device(&self.stream)?;
        let (raw, structure, kept) = self.finish().here()?;
        let is_alike = structure.is_some() && structure == graph.structure;
        if !(is_alike && lock(&graph.executable).update(&raw).here()?) {
            graph.executable = self.instantiate(&raw).here()?;
        }
        // Replays that are queued keep the old work, and the old memory outlasts them.
        (graph.structure, graph.kept) = (structure, kept);
        Ok(())
    }

    fn finish(&mut self) -> Result<(RawGraph, Option<Structure>, Vec<Kept>)> {
        let (raw, kept) = self.capture.take().expect("only the last call takes it").end()?;
        let structure = raw.structure()?;
        Ok((raw, structure, kept))
    }

    fn instantiate(&self, raw: &RawGraph) -> Result<Mutex<Executable>> {
        self.stream.device().stores.heap.with_reclaim(|_| raw.instantiate()).map(Mutex::new)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _ = self.capture.take().map(|capture| capture.end());
    }
}

impl Graph {
    /// Captures `work` on `stream`, and makes it this graph's from the next replay on.
    ///
    /// The result is always that of a new capture. If only arguments, grids and addresses differ, the
    /// driver changes the graph in place, which is faster. Otherwise it gets another [handle](Self::as_raw).
    /// If `work` fails, the graph stays as it was.
    #[track_caller]
    pub fn update(&mut self, stream: &Stream, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.update_with(stream, work)
    }

    /// As [`update`](Self::update), for work like that of [`Stream::capture_with`]. It gives the new
    /// work's value: read its outputs from now on, as no later replay writes the earlier ones.
    #[track_caller]
    pub fn update_with<T, E: From<Error>>(
        &mut self,
        stream: &Stream,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.expect_device(stream)?;
        let recording = stream.begin_capture()?;
        let value = work()?;
        recording.update(self)?;
        Ok(value)
    }

    /// The handle of the executable graph. A raw launch of it is not ordered with other work on its
    /// buffers, and must end before the graph is dropped or updated.
    pub fn as_raw(&self) -> CUgraphExec {
        self.kept.iter().for_each(|it| it.block.finish_upload());
        lock(&self.executable).handle
    }

    #[track_caller]
    fn expect_device(&self, stream: &Stream) -> Result<()> {
        if self.device.as_raw() != stream.device().as_raw() {
            refuse!(WrongOwner, "the graph was captured on another device or context");
        }
        Ok(())
    }
}
