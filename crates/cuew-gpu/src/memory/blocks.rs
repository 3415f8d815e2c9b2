//! A stream's new blocks, empty or filled from the host, in a capture or not.

use std::sync::Arc;

use crate::error::Result;
use crate::heap::{Access, Allocator, Block, Use};
use crate::macros::call;
use crate::staging::Host;
use crate::stream::Stream;
use crate::work::{self, Capture, Work, refusal};

/// Above this, to keep a copy of the bytes takes longer than to wait for the driver's.
const MAX_SMALL_UPLOAD: usize = 16 << 10;

impl Stream {
    /// `bytes` must not be 0. The memory is uninitialised, unless it is a capture's.
    #[inline]
    pub(super) fn allocate_block(&self, bytes: usize) -> Result<Arc<Block>> {
        match self.0.allocator.allocate(bytes)? {
            Some(block) => Ok(block),
            None => {
                let timeline = &self.0.timeline;
                let capture = Capture::of(timeline).ok_or_else(|| refusal(timeline, "allocate"))?;
                capture.allocate(timeline, bytes, || self.zeros(bytes))
            }
        }
    }

    /// Memory that is real and zeroed though this stream runs nothing. So a buffer of a capture is sound to
    /// use before any replay, where CUDA's own allocation nodes have no memory until then.
    fn zeros(&self, bytes: usize) -> Result<Arc<Block>> {
        let (aside, block) = self.allocate_aside(bytes)?;
        aside.timeline.outside_capture(|raw| {
            // SAFETY: it has that size, and nobody else has it yet.
            unsafe { call!(cuMemsetD8Async(block.address, 0, bytes, raw.handle)) }
        })?;
        block.stamp(aside.timeline.id, aside.timeline.epoch());
        block.set_upload(aside.timeline.now());
        Ok(block)
    }

    fn allocate_aside(&self, bytes: usize) -> Result<(&Allocator, Arc<Block>)> {
        let aside = self.device().stores.aside(bytes > MAX_SMALL_UPLOAD)?;
        let block = aside.allocate(bytes)?.ok_or_else(|| refusal(&aside.timeline, "allocate"))?;
        Ok((aside, block))
    }

    /// A block that holds these bytes for all later work. There must be some.
    pub(super) fn upload_block(&self, bytes: &[u8]) -> Result<Arc<Block>> {
        if self.is_capturing()? {
            let block = self.allocate_block(bytes.len())?;
            let target = Use { bytes: bytes.len(), ..block.whole(Access::Write) };
            return self.record_write(target, bytes).map(|()| block);
        }
        if bytes.len() > MAX_SMALL_UPLOAD {
            return self.upload_aside(bytes);
        }
        let block = self.allocate_block(bytes.len())?;
        write_small(&self.0.allocator, block.whole(Access::Write), bytes)?;
        block.set_upload(self.0.timeline.now());
        Ok(block)
    }

    /// The same, on a stream that runs no kernels and is never captured.
    pub(super) fn upload_aside(&self, bytes: &[u8]) -> Result<Arc<Block>> {
        let (aside, block) = self.allocate_aside(bytes.len())?;
        let (timeline, target) = (&aside.timeline, block.whole(Access::Write));
        if bytes.len() <= MAX_SMALL_UPLOAD {
            write_small(aside, target, bytes)?;
        } else {
            let _current = timeline.raw.enter_to_copy()?;
            let admitted = work::admit(timeline, Work::Immediate, "upload", [target])?;
            // SAFETY: the block has room for the bytes, and this is the stream's turn.
            if unsafe { self.device().stores.staging.send(&timeline.raw, bytes, block.address) }? {
                timeline.note_reached(admitted.end_with_mark());
            }
        }
        // So that its first user need not wait for this stream's turn, which a long upload may hold.
        block.disown();
        block.points().into_iter().for_each(|end| block.set_upload(end));
        Ok(block)
    }

    /// Queues or records a write of a few bytes.
    pub(super) fn write_small(&self, target: Use<'_>, bytes: &[u8]) -> Result<()> {
        match write_small(&self.0.allocator, target, bytes)? {
            true => Ok(()),
            false => self.record_write(target, bytes),
        }
    }

    /// The bytes go to the device once, and each replay copies them from there.
    fn record_write(&self, target: Use<'_>, bytes: &[u8]) -> Result<()> {
        let source = self.upload_aside(bytes)?;
        let _current = self.raw().context.enter()?;
        let _admitted =
            self.admit(Work::Recordable, "copy memory", [target, source.whole(Access::Shared)])?;
        let (to, from) = (target.address, source.address);
        // SAFETY: both ends have that size, and the graph keeps them.
        unsafe { call!(cuMemcpyDtoDAsync(to, from, bytes.len(), self.raw().handle)) }
    }
}

/// `false` if it wrote nothing, since the work is to be recorded.
#[inline]
fn write_small(allocator: &Allocator, target: Use<'_>, bytes: &[u8]) -> Result<bool> {
    let timeline = &allocator.timeline;
    let _current = timeline.raw.enter_to_copy()?;
    let admitted = work::admit(timeline, Work::Recordable, "copy memory", [target])?;
    if admitted.capture.is_some() {
        return Ok(false);
    }
    let source = Host::From(allocator.keep_bytes(bytes));
    // SAFETY: the target has room for the bytes, whose copy is kept until the stream has read it.
    unsafe { source.queue(&timeline.raw, target.address, bytes.len()) }.map(|()| true)
}
