//! Awaiting an [`Event`] or a [`Transfer`], on any executor.
//!
//! ```no_run
//! # use cuew_gpu::*;
//! async fn first(stream: &Stream, results: &Buffer<f32>) -> Result<f32> {
//!     stream.record()?.await?;
//!     let host = stream.device().alloc_pinned(results.len())?;
//!     Ok(results.copy_to_pinned(host)?.await?[0])
//! }
//! ```
//!
//! If a kernel faults, the future ends with that error. One thread wakes all of them. It starts with
//! the first, and ends when it has had none for 100 ms. It asks the driver at growing intervals, so a
//! future wakes within about a sixteenth of its wait, and 1 ms at most, plus the system's delay for a
//! short sleep.

use std::fmt;
use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use crate::error::{Place, Result};
use crate::event::Event;
use crate::memory::pinned::{PinnedBuffer, Transfer};
use crate::raw::marker::Marker;
use crate::raw::watcher::Watch;

/// Ends when a stream has reached an [`Event`].
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture {
    /// `None` if there is nothing to wait for.
    marker: Result<Option<Arc<Marker>>>,
    watch: Option<Arc<Watch>>,
    place: Place,
}

impl EventFuture {
    #[track_caller]
    fn new(marker: Result<Option<Arc<Marker>>>) -> Self {
        Self { marker, watch: None, place: Location::caller() }
    }

    fn stop_watching(&mut self) {
        self.watch.take().inspect(|watch| watch.cancel());
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        self.stop_watching();
        let Some(marker) = self.marker.clone()? else { return Poll::Ready(Ok(())) };
        if marker.is_done().map_err(|error| error.at(self.place))? {
            return Poll::Ready(Ok(()));
        }
        let waker = context.waker().clone();
        self.watch = Watch::start(marker, Box::new(|_| waker.wake())).ok();
        if self.watch.is_none() {
            // With no thread to be had, the executor does the asking.
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }
}

impl Drop for EventFuture {
    fn drop(&mut self) {
        self.stop_watching();
    }
}

impl fmt::Debug for EventFuture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventFuture").field("marker", &self.marker).finish_non_exhaustive()
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[track_caller]
    fn into_future(self) -> EventFuture {
        EventFuture::new(self.marker().cloned().map(Some))
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[track_caller]
    fn into_future(self) -> EventFuture {
        (&self).into_future()
    }
}

/// Ends with the pinned memory of a [`Transfer`]. Dropping it earlier blocks until the copy is over.
#[derive(Debug)]
#[must_use = "dropping it waits for the copy"]
pub struct TransferFuture<T> {
    end: EventFuture,
    /// Present until it is handed back.
    transfer: Option<Transfer<T>>,
}

impl<T> Future for TransferFuture<T> {
    type Output = Result<PinnedBuffer<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(Pin::new(&mut self.end).poll(context))?;
        let Some(transfer) = self.transfer.take() else { return Poll::Pending };
        Poll::Ready(transfer.wait().map_err(|error| error.at(self.end.place)))
    }
}

impl<T> IntoFuture for Transfer<T> {
    type Output = Result<PinnedBuffer<T>>;
    type IntoFuture = TransferFuture<T>;

    #[track_caller]
    fn into_future(self) -> TransferFuture<T> {
        TransferFuture { end: EventFuture::new(Ok(self.end())), transfer: Some(self) }
    }
}
