//! Events: points in a stream, to wait for and to time.

use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use cuew::*;

use crate::error::{Result, call, refuse};
use crate::queue::{Capture, Work};
use crate::raw::marker::Marker;
use crate::raw::watcher::Watch;
use crate::stream::Stream;

/// A point in a stream, from [`Stream::record`]. It can be [awaited](crate::future).
#[derive(Debug)]
pub struct Event {
    marker: Arc<Marker>,
    recorded: Recorded,
}

#[derive(Debug)]
enum Recorded {
    ToRun,
    InCapture(Arc<Capture>),
    InOthersCapture,
}

impl Stream {
    /// Marks the end of the work queued so far.
    #[track_caller]
    pub fn record(&self) -> Result<Event> {
        let _current = self.0.raw.context.enter()?;
        let marker = Arc::new(Marker::new(&self.0.raw.context, CU_EVENT_DEFAULT)?);
        let admitted = self.0.admit(Work::Launch, "record an event")?;
        marker.record(&self.0.raw)?;
        let recorded = match &admitted.capture {
            Some(capture) => Recorded::InCapture(capture.clone()),
            None if self.0.is_captured_by_others()? => Recorded::InOthersCapture,
            None => Recorded::ToRun,
        };
        Ok(Event { marker, recorded })
    }

    /// Makes later work wait for an event, which may be another device's. The host does not wait.
    /// An event that was recorded during a capture draws this stream into that capture, where it
    /// takes the work of this thread.
    #[track_caller]
    pub fn wait(&self, event: &Event) -> Result<()> {
        let _current = self.0.raw.context.enter()?;
        match &event.recorded {
            Recorded::InCapture(capture) => capture.join(&self.0, &event.marker),
            Recorded::InOthersCapture => self.0.join_others(&event.marker),
            Recorded::ToRun => {
                let _admitted = self.0.admit(Work::Launch, "wait for an event")?;
                event.marker.hold_up(&self.0.raw)
            }
        }
    }

    /// Has `callback` called once the work queued so far has ended, with the error if a kernel
    /// faults. Neither the host nor the stream's later work waits for it. An error that does not
    /// [lose the context](crate::Error::is_context_lost) means that the work may still run.
    ///
    /// It runs on the one thread that also wakes [futures](crate::future), in the order of its
    /// stream. It may use the GPU, but should be short, and must not wait for a callback or a future.
    /// Until it is called, it counts as a thing made from the device. If this returns an error, it is
    /// not called.
    #[track_caller]
    pub fn when_done(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let marker = {
            let _current = self.0.raw.context.enter()?;
            let _admitted = self.0.admit(Work::Immediate, "queue a callback")?;
            Marker::at_end_of(&self.0.raw)?
        };
        let place = Location::caller();
        let then = move |outcome: Result<()>| callback(outcome.map_err(|error| error.at(place)));
        Watch::start(marker.into(), Box::new(then)).map(drop)
    }
}

impl Event {
    /// For the host to wait for. The driver would refuse a captured one, and spoil its capture.
    #[track_caller]
    pub(crate) fn marker(&self) -> Result<&Arc<Marker>> {
        match self.recorded {
            Recorded::ToRun => Ok(&self.marker),
            _ => refuse!(
                Capturing,
                "the event was recorded in a capture, where it only orders streams: to wait for a \
                 graph or to time it, record events before and after its replay"
            ),
        }
    }

    /// Waits until the stream has reached it.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.marker()?.synchronize()
    }

    /// Whether the stream has reached it.
    #[track_caller]
    pub fn is_done(&self) -> Result<bool> {
        self.marker()?.is_done()
    }

    /// Waits for both events, and tells the GPU's time between them: zero if `earlier` was later.
    #[track_caller]
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        let (start, end) = (earlier.marker()?, self.marker()?);
        start.synchronize()?;
        end.synchronize()?;
        let _current = end.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both are valid, and `milliseconds` outlives the call.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, start.handle, end.handle)) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// The handle. Raw code must not record it again during a capture.
    pub fn as_raw(&self) -> CUevent {
        self.marker.handle
    }
}
