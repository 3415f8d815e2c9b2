//! Events: points in a stream, to wait for and to time.

use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use cuew::*;

use crate::device::Device;
use crate::error::{Placed, Result};
use crate::macros::{call, refuse};
use crate::raw::marker::Marker;
use crate::raw::watcher::Watch;
use crate::stream::Stream;
use crate::work::{Capture, Clock, Work, take_turn_to_capture};

/// A point in a stream, from [`Stream::record`] or [`Device::event`]. It can be [awaited](crate::future).
#[derive(Debug)]
pub struct Event {
    marker: Arc<Marker>,
    options: Options,
    recorded: Recorded,
    /// Raw code has the handle, and may have recorded it anywhere.
    is_exposed: AtomicBool,
}

#[derive(Debug)]
enum Recorded {
    Never,
    /// With its stream's id, and its number among that stream's marks.
    ToRun(usize, u64),
    InCapture(Weak<Capture>, Clock),
    InOthersCapture,
}

/// What kind of event [`Device::event`] makes.
///
/// ```no_run
/// # use cuew_gpu::{event::Options, *};
/// # fn f(stream: Stream) -> Result<()> {
/// let mut step = stream.device().event(Options::new().timing(false).blocking(true))?;
/// for _ in 0..100 {
///     stream.record_into(&mut step)?;
///     step.synchronize()?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Options {
    is_untimed: bool,
    is_blocking: bool,
}

impl Options {
    /// Those of [`Stream::record`]: the event tells the time, and a thread that waits for it may spin.
    pub const fn new() -> Self {
        Self { is_untimed: false, is_blocking: false }
    }

    /// Whether [`Event::duration_since`] takes it. Without timing it is cheaper to record and wait for.
    pub const fn timing(self, timing: bool) -> Self {
        Self { is_untimed: !timing, ..self }
    }

    /// Whether a thread sleeps in [`Event::synchronize`]. It then uses no core, but wakes later.
    pub const fn blocking(self, is_blocking: bool) -> Self {
        Self { is_blocking, ..self }
    }

    fn flags(self) -> CUevent_flags {
        let flag = |is_set, flag: CUevent_flags| if is_set { flag.0 } else { 0 };
        let timing = flag(self.is_untimed, CU_EVENT_DISABLE_TIMING);
        CUevent_flags(timing | flag(self.is_blocking, CU_EVENT_BLOCKING_SYNC))
    }
}

impl Device {
    /// An event for [`Stream::record_into`]. Until it is recorded, it counts as reached.
    #[track_caller]
    pub fn event(&self, options: Options) -> Result<Event> {
        let marker = Marker::new(&self.context, options.flags())?.into();
        Ok(Event { marker, options, recorded: Recorded::Never, is_exposed: false.into() })
    }
}

impl Stream {
    /// Marks the end of the work queued so far.
    #[track_caller]
    pub fn record(&self) -> Result<Event> {
        self.record_as(Options::new())
    }

    #[track_caller]
    fn record_as(&self, options: Options) -> Result<Event> {
        let _current = self.raw().context.enter()?;
        let mut event = self.device().event(options)?;
        self.record_into(&mut event).map(|()| event)
    }

    /// Moves an event of this device to the end of the work queued so far. Streams and futures that
    /// already wait for the event still wait for its earlier place.
    #[track_caller]
    pub fn record_into(&self, event: &mut Event) -> Result<()> {
        if event.marker.context.raw != self.device().as_raw() {
            refuse!(WrongOwner, "the event is of another device or context than the stream");
        }
        if Arc::strong_count(&event.marker) > 1 {
            *event = self.device().event(event.options)?;
        }
        let (timeline, _current) = (&self.0.timeline, self.raw().context.enter()?);
        let admitted = self.admit(Work::Unsafe, "record an event", [])?;
        let recorded = match &admitted.capture {
            Some(it) => {
                Recorded::InCapture(Arc::downgrade(it), it.clock_of(&admitted.turn).here()?)
            }
            None if timeline.is_captured_by_others().here()? => Recorded::InOthersCapture,
            None => Recorded::ToRun(timeline.id, timeline.next_mark()),
        };
        event.marker.record(self.raw())?;
        event.recorded = recorded;
        Ok(())
    }

    /// Makes later work wait for an event, which may be another device's. The host does not wait.
    /// An event that was recorded during a capture draws this stream into that capture, where it
    /// takes the work of this thread.
    ///
    /// Work on buffers needs no such call: it is ordered by the buffers that it names.
    #[track_caller]
    pub fn wait(&self, event: &Event) -> Result<()> {
        const JOIN: &str = "draw a stream into a capture";
        let (timeline, _current) = (&self.0.timeline, self.raw().context.enter()?);
        match &event.recorded {
            Recorded::Never | Recorded::ToRun(..) => {
                let mut admitted = self.admit(Work::Unsafe, "wait for an event", [])?;
                if admitted.capture.is_some() || timeline.is_captured_by_others().here()? {
                    // A graph cannot wait for work outside it, so that work ends before any replay.
                    return event.marker.synchronize();
                }
                event.marker.hold_up(self.raw())?;
                if let (Recorded::ToRun(id, mark), false) =
                    (&event.recorded, event.is_exposed.load(Relaxed))
                {
                    admitted.turn.note_awaited(*id, *mark);
                }
                Ok(())
            }
            Recorded::InCapture(capture, clock) => {
                let turn = take_turn_to_capture(timeline, JOIN).here()?;
                let Some(capture) = capture.upgrade() else {
                    refuse!(
                        Capturing,
                        "the event is of a capture that has ended: record one after replay"
                    );
                };
                if Capture::of(timeline).is_some_and(|own| !Arc::ptr_eq(&own, &capture)) {
                    refuse!(Capturing, "the event is of another capture than the stream's");
                }
                capture.join(&turn, Some((&event.marker, clock))).here()
            }
            Recorded::InOthersCapture => {
                if !timeline.is_captured_by_others().here()? {
                    let _turn = take_turn_to_capture(timeline, JOIN).here()?;
                    timeline.expose();
                    return event.marker.hold_up(self.raw());
                }
                event.marker.hold_up(self.raw())
            }
        }
    }

    /// Makes later work wait for all that another stream has queued, unless only one of them records.
    #[track_caller]
    pub(crate) fn follow(&self, other: &Self) -> Result<()> {
        let [ours, theirs] = [self, other].map(|it| Capture::of(&it.0.timeline));
        if Arc::ptr_eq(&self.0, &other.0)
            || ours.as_ref().map(Arc::as_ptr) != theirs.as_ref().map(Arc::as_ptr)
        {
            return Ok(());
        }
        self.wait(&other.record_as(Options::new().timing(false))?)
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
            let _current = self.raw().context.enter()?;
            let _admitted = self.admit(Work::Immediate, "queue a callback", [])?;
            Marker::at_end_of(self.raw())?
        };
        let place = Location::caller();
        let then = move |outcome: Result<()>| callback(outcome.map_err(|error| error.at(place)));
        Watch::start(marker.into(), Box::new(then)).map(drop)
    }
}

impl Event {
    /// For the host to wait for. The driver would refuse a captured one, and invalidate its capture.
    #[track_caller]
    pub(crate) fn marker(&self) -> Result<&Arc<Marker>> {
        match self.recorded {
            Recorded::Never | Recorded::ToRun(..) => Ok(&self.marker),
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
        let is_recorded =
            |it: &Self| !matches!(it.recorded, Recorded::Never) || it.is_exposed.load(Relaxed);
        let tells_time = |it: &Self| !it.options.is_untimed && is_recorded(it);
        if !tells_time(earlier) || !tells_time(self) {
            refuse!(
                InvalidInput,
                "an event tells no time unless it has timing and has been recorded"
            );
        }
        start.synchronize()?;
        end.synchronize()?;
        let _current = end.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both are valid, and `milliseconds` outlives the call.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, start.handle, end.handle)) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// The handle. Raw code may wait for it, and record it again outside any capture.
    pub fn as_raw(&self) -> CUevent {
        self.is_exposed.store(true, Relaxed);
        self.marker.handle
    }
}
