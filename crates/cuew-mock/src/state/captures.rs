//! The rules for what may be done during a capture. To break one invalidates the capture.

use cuew::*;

use super::objects::{Capture, Ordering};
use super::whole::State;
use crate::failure::{Outcome, misuse, refuse};

impl State {
    /// The number of the capture that new work on this stream goes into.
    pub fn capture_for_work(&mut self, stream: CUstream) -> Outcome<Option<usize>> {
        if let Some(number) = self.capture_behind(stream)? {
            self.invalidate(number);
            misuse!(
                CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                "uses the null stream, which would wait for a stream that is being captured"
            );
        }
        let number = self.streams.get(stream)?.capture;
        match number.and_then(|number| self.captures.get(&number)?.invalidated_by) {
            Some(call) => refuse!(
                CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
                "finds that {call} invalidated the capture"
            ),
            None => Ok(number),
        }
    }

    /// For the null stream, the capture of a stream that it would wait for.
    pub fn capture_behind(&mut self, stream: CUstream) -> Outcome<Option<usize>> {
        let this = self.streams.get(stream)?;
        let (context, is_null) = (this.context, this.ordering == Ordering::Null);
        if !is_null || self.captures.is_empty() {
            return Ok(None);
        }
        let others = self.streams.iter().map(|(_, other)| other);
        let mut blocking =
            others.filter(|it| it.context == context && it.ordering == Ordering::Blocking);
        Ok(blocking.find_map(|other| other.capture))
    }

    /// For a call that no graph can hold.
    pub fn outside_capture(&mut self, stream: CUstream) -> Outcome {
        let Some(number) = self.capture_for_work(stream)? else { return Ok(()) };
        self.invalidate(number);
        let name = &self.streams.get(stream)?.name;
        misuse!(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "uses {name}, which is being captured")
    }

    /// For a call that waits or allocates, which a capture that is not relaxed forbids elsewhere too.
    pub fn beside_captures(&mut self) -> Outcome {
        let (mode, caller) = (self.thread().capture_mode, self.caller);
        self.forbidden_by("its mode is not relaxed, nor this thread's", |capture| {
            match capture.mode {
                _ if mode == CU_STREAM_CAPTURE_MODE_RELAXED => false,
                CU_STREAM_CAPTURE_MODE_RELAXED => false,
                _ if capture.thread == caller => true,
                theirs => theirs == CU_STREAM_CAPTURE_MODE_GLOBAL && mode == theirs,
            }
        })
    }

    pub fn forbidden_by(&mut self, why: &str, forbids: impl Fn(&Capture) -> bool) -> Outcome {
        let mut began = None;
        for capture in self.captures.values_mut().filter(|capture| forbids(capture)) {
            capture.invalidated_by.get_or_insert(self.now);
            began = Some(capture.began);
        }
        match began {
            Some(call) => misuse!(
                CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                "invalidates the capture from {call}: {why}"
            ),
            None => Ok(()),
        }
    }

    pub fn invalidate(&mut self, number: usize) {
        if let Some(capture) = self.captures.get_mut(&number) {
            capture.invalidated_by.get_or_insert(self.now);
        }
    }

    pub fn invalidate_capture_of(&mut self, stream: CUstream) {
        if let Some(number) = self.streams.find(stream).and_then(|stream| stream.capture) {
            self.invalidate(number);
        }
    }

    /// Ends a capture, and lets its streams go.
    pub fn close_capture(&mut self, number: usize) -> Option<Capture> {
        let capture = self.captures.remove(&number)?;
        for member in capture.members.keys() {
            self.streams.get(*member).into_iter().for_each(|stream| stream.capture = None);
        }
        Some(capture)
    }
}
