//! A library's object that must outlast the work which uses it.

use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{fmt, mem};

use bytemuck::Pod;
use cuew::CUdeviceptr;

use crate::device::Device;
use crate::error::{Placed, Result};
use crate::heap::{Access, Block, Use};
use crate::memory::span::Span;
use crate::memory::view::{View, ViewMut};
use crate::raw::memory::Memory;
use crate::stream::Stream;
use crate::work::Work;

/// Owns an object that queued work uses, such as a plan of cuFFT or imported memory.
///
/// Work names it among its [uses](Use::resource), as it does a buffer. The object is dropped only after that
/// work has ended and the graphs that captured it are gone. Destroying such an object often synchronizes the
/// device, so that happens later, on another thread, when no stream is busy or memory is short, and
/// never during a capture.
pub struct Resource<T> {
    /// It comes first, so that the block's reference to the object is the last one.
    object: Arc<T>,
    block: Arc<Block>,
    device: Device,
}

impl Device {
    /// Has `make` create an object, and [owns](Self::own) it. `make` runs as in [`lend`](Self::lend). If it
    /// fails with [`OutOfMemory`](crate::ErrorKind::OutOfMemory), idle memory is freed and it runs once more.
    #[track_caller]
    pub fn resource<T: Send + Sync + 'static>(
        &self,
        make: impl FnMut() -> Result<T>,
    ) -> Result<Resource<T>> {
        Ok(self.own(self.stores.heap.allocate_unpooled(make).here()?))
    }

    /// Takes over an object of this device. Its drop runs as in [`lend`](Self::lend), so it must hold no
    /// `Device`, stream, buffer or graph.
    pub fn own<T: Send + Sync + 'static>(&self, object: T) -> Resource<T> {
        let object = Arc::new(object);
        let memory = match mem::needs_drop::<T>() {
            true => Memory::Object(AssertUnwindSafe(object.clone())),
            false => Memory::Borrowed,
        };
        let block = Block::new(&self.stores.heap, memory, (0, 0), None);
        Resource { object, block, device: self.clone() }
    }
}

impl<'a> Use<'a> {
    /// An object that the work does not change. Such work on several streams may run at once.
    #[inline]
    pub fn resource<T>(resource: &'a Resource<T>) -> Self {
        resource.block.whole(Access::Shared)
    }

    /// An object whose state on the GPU the work changes. It is ordered as a write of a buffer is.
    #[inline]
    pub fn changed_resource<T>(resource: &'a Resource<T>) -> Self {
        resource.block.whole(Access::Write)
    }
}

impl<T> Resource<T> {
    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A view of device memory that the object owns, whose copies go to `stream`. Work on the view is work
    /// on the object. It is an error if the size or the alignment is wrong for `E`.
    ///
    /// # Safety
    /// These bytes must be initialised, and stay valid until the object is dropped or [withdrawn](Self::withdraw).
    #[track_caller]
    pub unsafe fn view<'a, E: Pod>(
        &'a self,
        stream: &'a Stream,
        address: CUdeviceptr,
        bytes: usize,
    ) -> Result<View<'a, E>> {
        self.span(stream, address, bytes).map(View)
    }

    /// The same, to read and write.
    ///
    /// # Safety
    /// As for [`view`](Self::view).
    #[track_caller]
    pub unsafe fn view_mut<'a, E: Pod>(
        &'a mut self,
        stream: &'a Stream,
        address: CUdeviceptr,
        bytes: usize,
    ) -> Result<ViewMut<'a, E>> {
        self.span(stream, address, bytes).map(ViewMut)
    }

    #[track_caller]
    fn span<'a, E>(&'a self, stream: &'a Stream, address: u64, len: usize) -> Result<Span<'a, E>> {
        stream.expect_ours(Use::resource(self), "the resource")?;
        let block = Some(&*self.block);
        Span::<u8> { stream, block, address, len, is_shared: false, element: PhantomData }.cast()
    }

    /// Puts `stream` after all the work on the object, for when that goes back to another program or API.
    /// From now on a replay of a graph that uses the object fails with [`InUse`](crate::ErrorKind::InUse), even
    /// if this call fails. It is refused during a capture.
    #[track_caller]
    pub fn withdraw(&self, stream: &Stream) -> Result<()> {
        self.block.withdraw();
        let usage = Use::changed_resource(self);
        stream.expect_ours(usage, "the resource")?;
        let _current = stream.raw().context.enter()?;
        stream.admit(Work::Immediate, "unmap or close a resource", [usage]).map(drop)
    }

    /// [Withdraws](Self::withdraw) the object, waits for `stream`, and drops the object before it returns.
    #[track_caller]
    pub fn close(self, stream: &Stream) -> Result<()> {
        self.withdraw(stream)?;
        stream.synchronize()?;
        drop(self.object);
        stream.outside_captures("close a resource", || {
            // SAFETY: its work has ended, and neither a graph nor this value can queue more.
            unsafe { self.block.take_memory().free(&self.device.context) };
            Ok(())
        })
    }
}

impl<T> Deref for Resource<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T: fmt::Debug> fmt::Debug for Resource<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Resource").field(&**self).finish()
    }
}
