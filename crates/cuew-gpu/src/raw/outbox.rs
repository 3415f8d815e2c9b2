//! Keeps the bytes of small writes until their stream has read them.
//!
//! Today's drivers take a small copy's ordinary memory before they return, but none promises to.

use std::collections::VecDeque;

use super::marker::Marker;
use super::stream::RawStream;
use crate::error::Result;

/// The most that the driver copies from ordinary memory without waiting for the stream.
pub(crate) const MAX_SMALL_WRITE: usize = 64 << 10;

/// Bytes share a page, so that one event serves many writes.
#[derive(Default)]
pub(crate) struct Outbox {
    /// It never grows past its capacity, so its bytes stay where they are.
    open: Vec<u8>,
    /// Each with a point after its last write, oldest first.
    full: VecDeque<(Marker, Vec<u8>)>,
}

impl Outbox {
    /// A copy of `bytes`, which must be queued on `stream` before the next call. The stream must not
    /// be captured.
    #[track_caller]
    pub fn keep(&mut self, stream: &RawStream, bytes: &[u8]) -> Result<*const u8> {
        if bytes.len() > self.open.capacity() - self.open.len() {
            self.turn_page(stream, bytes.len().max(MAX_SMALL_WRITE))?;
        }
        let start = self.open.len();
        // SAFETY: there is room. No reference is made to the earlier bytes, which may be being read.
        unsafe {
            let place = self.open.as_mut_ptr().add(start);
            place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            self.open.set_len(start + bytes.len());
            Ok(place)
        }
    }

    #[track_caller]
    fn turn_page(&mut self, stream: &RawStream, size: usize) -> Result<()> {
        self.drop_what_was_read()?;
        let end = if self.open.is_empty() { None } else { Some(Marker::at_end_of(stream)?) };
        let page = std::mem::replace(&mut self.open, Vec::with_capacity(size));
        self.full.extend(end.map(|end| (end, page)));
        Ok(())
    }

    /// Keeps bytes for the work that `stream` has queued so far, or gives them back if that fails.
    pub fn retire(&mut self, stream: &RawStream, bytes: Vec<u8>) -> Option<Vec<u8>> {
        let Ok(end) = self.drop_what_was_read().and_then(|()| Marker::at_end_of(stream)) else {
            return Some(bytes);
        };
        self.full.push_back((end, bytes));
        None
    }

    #[track_caller]
    fn drop_what_was_read(&mut self) -> Result<()> {
        while let Some((oldest, _)) = self.full.front()
            && oldest.is_done()?
        {
            self.full.pop_front();
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.full.is_empty()
    }
}
