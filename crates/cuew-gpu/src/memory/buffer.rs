//! Typed device memory that belongs to a stream.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use cuew::{CUdeviceptr, CUipcMemHandle};

use super::span::Span;
use crate::error::{Placed, Result};
use crate::heap::Block;
use crate::macros::{call, refuse};
use crate::raw::memory::{Memory, size_in_bytes};
use crate::stream::Stream;
use crate::work::{Capture, Work};

/// An array on a GPU.
///
/// It belongs to the stream that allocated it, where its copies and fills are queued. Any stream of the
/// device may use it: all work on it runs in the order of the calls, and its memory outlasts that work.
/// An empty buffer has no memory, and the address 0.
#[derive(Debug)]
pub struct Buffer<T> {
    address: CUdeviceptr,
    len: usize,
    /// `None` if it is empty.
    pub(super) block: Option<Arc<Block>>,
    stream: Stream,
    element: PhantomData<T>,
}

impl Stream {
    /// A buffer with a copy of `host`. It returns once it has taken the bytes, and does not wait for the
    /// stream's kernels. In a [capture](Self::capture), each replay fills the buffer with these bytes.
    ///
    /// The copy counts as finished: whatever gives the buffer's address to other code waits for it.
    #[track_caller]
    pub fn upload<T: Pod>(&self, host: &[T]) -> Result<Buffer<T>> {
        let block = (size_of_val(host) > 0).then(|| self.upload_block(bytemuck::cast_slice(host)));
        Ok(Buffer::of_block(self, block.transpose().here()?, host.len()))
    }

    /// A buffer of `len` zeros.
    #[track_caller]
    pub fn alloc_zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: all later work on it comes after the zeroing. If that is only recorded, the memory is a
        // capture's, which has been zeroed once.
        let buffer = unsafe { self.alloc_uninit(len) }?;
        buffer.span().zero().map(|()| buffer)
    }

    /// A buffer of `len` elements that hold whatever was there.
    ///
    /// # Safety
    /// Each element must be written before it is read, by a kernel or by a copy.
    #[inline]
    #[track_caller]
    pub unsafe fn alloc_uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let block = match size_in_bytes::<T>(len)? {
            0 => None,
            bytes => Some(self.allocate_block(bytes).here()?),
        };
        Ok(Buffer::of_block(self, block, len))
    }

    /// A buffer of `len` zeros from `cuMemAlloc`, for what takes no memory of a pool, such as
    /// [`ipc_handle`](Buffer::ipc_handle). It is slow to allocate.
    #[track_caller]
    pub fn alloc_unpooled<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.alloc_unpooled_with(Memory::plain, len)
    }

    #[track_caller]
    pub(super) fn alloc_unpooled_with<T: Pod>(
        &self,
        make: fn(usize) -> Result<(CUdeviceptr, Memory)>,
        len: usize,
    ) -> Result<Buffer<T>> {
        let bytes = size_in_bytes::<T>(len)?;
        let block = (bytes > 0).then(|| self.0.allocator.allocate_unpooled(make, bytes));
        let buffer = Buffer::of_block(self, block.transpose().here()?, len);
        // It must run, since nothing has zeroed this memory before.
        buffer.span().cast::<u8>()?.fill_as(0, Work::Immediate, "allocate outside the pool")?;
        Ok(buffer)
    }
}

impl<T: Pod> Buffer<T> {
    /// Elements within a block.
    #[inline]
    pub(crate) fn new(
        stream: &Stream,
        block: Option<Arc<Block>>,
        address: CUdeviceptr,
        len: usize,
    ) -> Self {
        Self { address, len, block, stream: stream.clone(), element: PhantomData }
    }

    #[inline]
    fn of_block(stream: &Stream, block: Option<Arc<Block>>, len: usize) -> Self {
        let address = block.as_ref().map_or(0, |block| block.address);
        Self::new(stream, block, address, len)
    }

    #[track_caller]
    pub(super) fn copy_of(source: Span<'_, T>) -> Result<Self> {
        // If the source draws its stream into a capture, that must come before the allocation.
        if Capture::is_any_on_this_thread() {
            source.stream.admit(Work::Recordable, "copy memory", [source.read()])?;
        }
        // SAFETY: the copy writes every element. If it is only recorded, the memory is a capture's, which
        // has been zeroed once.
        let copy = unsafe { source.stream.alloc_uninit(source.len) }?;
        copy.span().copy_from(source).map(|()| copy)
    }

    /// Takes over device memory, and frees it after the work on it.
    ///
    /// # Safety
    /// As for [`borrow_raw`](Self::borrow_raw). The address must be 0, or the start of an allocation
    /// from `cuMemAlloc`, `cuMemAllocManaged` or any pool, and nothing else may free it.
    pub unsafe fn from_raw(stream: &Stream, address: CUdeviceptr, len: usize) -> Self {
        Self::adopt(stream, address, len, Memory::Plain(address))
    }

    /// Uses device memory that stays somebody else's. When the buffer is dropped, `stream` is ordered
    /// after all the work on it.
    ///
    /// # Safety
    /// It must hold `len` initialised elements that `stream`'s context can reach, until the buffer and any
    /// graph that uses it are dropped, and the work queued on it has finished. Other uses of it must be
    /// ordered with that work.
    pub unsafe fn borrow_raw(stream: &Stream, address: CUdeviceptr, len: usize) -> Self {
        Self::adopt(stream, address, len, Memory::Borrowed)
    }

    fn adopt(stream: &Stream, address: CUdeviceptr, len: usize, memory: Memory) -> Self {
        let (heap, place) =
            (&stream.0.allocator.heap, (address, len.saturating_mul(size_of::<T>())));
        let block =
            (address != 0).then(|| Block::new(heap, memory, place, Some(&stream.0.timeline)));
        Self::new(stream, block, address, len)
    }

    /// Gives the memory away. Work on it may still be pending, and its stream is ordered after all of that.
    /// If the buffer owned any memory, free that with `cuMemFree` after the stream's work, or hand it to
    /// [`from_raw`](Self::from_raw). The context, and a global's module, must be kept alive apart from it.
    /// A graph that uses it needs it for each replay.
    pub fn into_raw(mut self) -> CUdeviceptr {
        if let Some(block) = &self.block {
            block.finish_upload();
            block.hand_to(&self.stream.0.timeline);
        }
        let is_module = |it: &Memory| matches!(it, Memory::Module(_));
        self.block.take_if(|block| !block.memory_is(is_module)).inspect(|block| block.give_away());
        self.address
    }

    /// A handle by which another process opens the memory with `cuIpcOpenMemHandle`. The buffer must
    /// be from [`Stream::alloc_unpooled`], and outlive that process's use of it.
    #[track_caller]
    pub fn ipc_handle(&self) -> Result<CUipcMemHandle> {
        let has_one = |it: &Memory| matches!(it, Memory::Plain(_) | Memory::Borrowed);
        if self.block.as_ref().is_some_and(|block| !block.memory_is(has_one)) {
            refuse!(
                Unsupported,
                "this memory has no IPC handle: get it from Stream::alloc_unpooled"
            );
        }
        let _current = self.stream.raw().context.enter()?;
        let mut handle = CUipcMemHandle::default();
        // SAFETY: `handle` outlives the call.
        unsafe { call!(cuIpcGetMemHandle(&mut handle, self.span().expose())) }?;
        Ok(handle)
    }

    /// Hands the buffer to another stream of the same device, where its copies and fills are queued from
    /// now on. That stream's later work waits for all that the present one has queued. The host does not.
    #[track_caller]
    pub fn move_to(&mut self, stream: &Stream) -> Result<()> {
        if stream.device().as_raw() != self.stream.device().as_raw() {
            refuse!(
                WrongOwner,
                "cannot move a buffer to a stream of another device or context: use copy_across"
            );
        }
        drop(self.stream.admit(Work::Immediate, "move a buffer", [])?);
        stream.follow(&self.stream)?;
        drop(stream.admit(Work::Immediate, "move a buffer", [self.span().read()])?);
        self.stream = stream.clone();
        Ok(())
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_, T> {
        let (stream, block) = (&self.stream, self.block.as_deref());
        Span {
            stream,
            block,
            address: self.address,
            len: self.len,
            is_shared: false,
            element: PhantomData,
        }
    }
}

impl<T> Drop for Buffer<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            self.stream.0.allocator.release(block);
        }
    }
}
