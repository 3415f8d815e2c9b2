//! Streams, and the stream of `cuew-gpu` that each stands for on the calling thread.

use std::ops::Deref;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cuew_gpu::Stream;

use super::context::CudaContext;
use super::result::Result;
use super::sys;

/// A queue of work.
#[derive(Debug)]
pub struct CudaStream {
    kind: Kind,
    context: Arc<CudaContext>,
}

#[derive(Debug, PartialEq, Eq)]
enum Kind {
    Null,
    /// It is another stream on each thread.
    PerThread,
    Own(Stream),
    /// With the address of its handle.
    Borrowed(Result<Stream>, usize),
}

/// Where the calling thread's work on a [`CudaStream`] goes.
pub(crate) enum Queue<'a> {
    Fixed(&'a Stream),
    OfThread(Arc<Stream>),
}

impl Deref for Queue<'_> {
    type Target = Stream;

    #[inline]
    fn deref(&self) -> &Stream {
        match self {
            Self::Fixed(stream) => stream,
            Self::OfThread(stream) => stream,
        }
    }
}

impl CudaContext {
    /// The null stream.
    pub fn default_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        self.stream_of(Kind::Null)
    }

    /// The default stream of whichever thread uses it.
    pub fn per_thread_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        self.stream_of(Kind::PerThread)
    }

    /// A new stream, which runs beside all others.
    pub fn new_stream(self: &Arc<Self>) -> Result<Arc<CudaStream>> {
        self.bind_to_thread()?;
        Ok(self.stream_of(Kind::Own(self.device.stream()?)))
    }

    /// The same with a priority, where a lower number is more urgent. One out of range counts as the nearest.
    pub fn new_stream_with_priority(self: &Arc<Self>, priority: i32) -> Result<Arc<CudaStream>> {
        self.bind_to_thread()?;
        let (most, least) = self.device.stream_priorities()?.into_inner();
        let stream = self.device.stream_with_priority(priority.max(most).min(least))?;
        Ok(self.stream_of(Kind::Own(stream)))
    }

    /// A stream that stays another library's.
    ///
    /// # Safety
    /// It must be a stream of this context, and stay valid until the result and all memory that it has used are
    /// dropped.
    pub unsafe fn wrap_borrowed_stream(
        self: &Arc<Self>,
        cu_stream: sys::CUstream,
    ) -> Arc<CudaStream> {
        self.stream_of(match cu_stream {
            sys::CU_STREAM_PER_THREAD => Kind::PerThread,
            _ if cu_stream.is_null() => Kind::Null,
            _ => {
                // SAFETY: the caller vouches for it.
                let stream = unsafe { Stream::borrow_raw(&self.device, cu_stream) };
                Kind::Borrowed(stream.map_err(Into::into), cu_stream.expose_provenance())
            }
        })
    }

    fn stream_of(self: &Arc<Self>, kind: Kind) -> Arc<CudaStream> {
        self.own_streams.fetch_add(matches!(kind, Kind::Own(_)).into(), Relaxed);
        Arc::new(CudaStream { kind, context: self.clone() })
    }
}

impl CudaStream {
    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// The handle.
    pub fn cu_stream(&self) -> sys::CUstream {
        match &self.kind {
            Kind::Null => null_mut(),
            Kind::PerThread => sys::CU_STREAM_PER_THREAD,
            Kind::Own(stream) => stream.as_raw(),
            Kind::Borrowed(_, address) => std::ptr::with_exposed_provenance_mut(*address),
        }
    }

    /// The handle, for a library that only queues work. The stream stays as fast as it was, which after
    /// [`cu_stream`](Self::cu_stream) it does not.
    pub(crate) fn handle_for_library(&self) -> Result<sys::CUstream> {
        Ok(self.bind()?.lend(Ok)?)
    }

    /// Waits for the work that has been queued.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.bind()?.synchronize()?)
    }

    /// Has later work wait for all that `other` has queued.
    pub fn join(&self, other: &Self) -> Result<()> {
        let end = other.bind()?.record()?;
        Ok(self.bind()?.wait(&end)?)
    }

    /// A new stream, whose work comes after all that this one has queued.
    pub fn fork(&self) -> Result<Arc<Self>> {
        let new = self.context.new_stream()?;
        new.join(self).map(|()| new)
    }

    /// The start of each call: it binds the context, and gives the queue.
    #[inline]
    pub(crate) fn bind(&self) -> Result<Queue<'_>> {
        self.context.bind_to_thread()?;
        self.queue()
    }

    #[inline]
    pub(crate) fn queue(&self) -> Result<Queue<'_>> {
        let CudaContext { queues, device, .. } = &*self.context;
        Ok(match &self.kind {
            Kind::PerThread => Queue::OfThread(queues.of_this_thread(device)),
            Kind::Null => Queue::Fixed(queues.null(device)?),
            Kind::Own(stream) => Queue::Fixed(stream),
            Kind::Borrowed(stream, _) => Queue::Fixed(stream.as_ref().map_err(|error| *error)?),
        })
    }
}

impl PartialEq for CudaStream {
    fn eq(&self, other: &Self) -> bool {
        let is_borrowed = |it: &Self| matches!(it.kind, Kind::Borrowed(..));
        self.context == other.context
            && (self.kind == other.kind
                || (is_borrowed(self) || is_borrowed(other))
                    && self.cu_stream() == other.cu_stream())
    }
}

impl Eq for CudaStream {}

impl Drop for CudaStream {
    fn drop(&mut self) {
        self.context.own_streams.fetch_sub(matches!(self.kind, Kind::Own(_)).into(), Relaxed);
    }
}
