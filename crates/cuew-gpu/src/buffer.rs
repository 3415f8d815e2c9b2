//! Typed device memory that belongs to a stream.

use std::marker::PhantomData;

use cuew::{CU_EVENT_DISABLE_TIMING, CUdeviceptr};

use crate::error::refuse;
use crate::memory::{Memory, size_in_bytes};
use crate::view::Span;
use crate::{Event, Pod, Result, Stream};

/// An array on a GPU.
///
/// It belongs to the stream that allocated it: its copies are queued there, and dropping it frees
/// it after the work queued there so far. An empty buffer has no memory, and the address 0.
#[derive(Debug)]
pub struct Buffer<T> {
    pub(crate) address: CUdeviceptr,
    len: usize,
    stream: Stream,
    /// `None` if it is empty or borrowed.
    memory: Option<Memory>,
    element: PhantomData<T>,
}

impl Stream {
    /// A buffer with a copy of `host`. The copy has finished when this returns.
    pub fn upload<T: Pod>(&self, host: &[T]) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anybody else sees it.
        let mut buffer = unsafe { self.alloc_uninit(host.len()) }?;
        buffer.copy_from_host(host)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros.
    pub fn alloc_zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: all later work on it comes after the zeroing in this stream.
        let mut buffer = unsafe { self.alloc_uninit(len) }?;
        buffer.zero()?;
        Ok(buffer)
    }

    /// A buffer of `len` elements that hold whatever was there.
    ///
    /// # Safety
    /// Each element must be written before it is read, by a kernel or by a copy.
    #[inline]
    pub unsafe fn alloc_uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = size_in_bytes::<T>(len)?;
        if bytes == 0 {
            return Ok(Buffer::new(self, 0, len, None));
        }
        let (address, memory) = Memory::allocate(&self.0, bytes)?;
        Ok(Buffer::new(self, address, len, Some(memory)))
    }
}

impl<T: Pod> Buffer<T> {
    #[inline]
    pub(crate) fn new(
        stream: &Stream,
        address: CUdeviceptr,
        len: usize,
        memory: Option<Memory>,
    ) -> Self {
        Self { address, len, stream: stream.clone(), memory, element: PhantomData }
    }

    /// Takes over device memory. Dropping the buffer waits for `stream`, then calls `cuMemFree`.
    ///
    /// # Safety
    /// As for [`borrow_raw`](Self::borrow_raw). The address must be 0 or from `cuMemAlloc` or
    /// `cuMemAllocAsync`, and nothing else may free it.
    pub unsafe fn from_raw(stream: &Stream, address: CUdeviceptr, len: usize) -> Self {
        Self::new(stream, address, len, (address != 0).then_some(Memory::Plain(address)))
    }

    /// Uses device memory that stays somebody else's.
    ///
    /// # Safety
    /// It must hold `len` initialised elements that `stream`'s context can reach, until the buffer
    /// is dropped and the work queued on it has finished. Other uses of it must be ordered with that
    /// work.
    pub unsafe fn borrow_raw(stream: &Stream, address: CUdeviceptr, len: usize) -> Self {
        Self::new(stream, address, len, None)
    }

    /// Gives the memory away, with any queued work still pending. If the buffer owned any, free it
    /// with `cuMemFree` after that work, or hand it to [`from_raw`](Self::from_raw). The context,
    /// and a global's module, must be kept alive apart from it.
    pub fn into_raw(mut self) -> CUdeviceptr {
        match self.memory {
            Some(Memory::Global(_)) => {}
            _ => self.memory = None,
        }
        self.address
    }

    /// Hands the buffer to another stream of the same device, whose later work then waits for all
    /// that the present stream has queued. The host does not wait.
    pub fn move_to(&mut self, stream: &Stream) -> Result<()> {
        if stream.device().as_raw() != self.stream.device().as_raw() {
            refuse!(WrongOwner, "cannot move a buffer to a stream of another device or context");
        }
        let _current = stream.0.context().enter()?;
        let queued = {
            let _gate = self.stream.0.outside_capture("move a buffer")?;
            Event::record(&self.stream, CU_EVENT_DISABLE_TIMING)?
        };
        let gate = stream.0.outside_capture("move a buffer")?;
        queued.hold_up(stream)?;
        drop(gate);
        self.stream = stream.clone();
        Ok(())
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_, T> {
        Span { stream: &self.stream, address: self.address, len: self.len, element: PhantomData }
    }
}

impl<T> Drop for Buffer<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(memory) = self.memory.take() {
            self.stream.0.release(memory);
        }
    }
}
