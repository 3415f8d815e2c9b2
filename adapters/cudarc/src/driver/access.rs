//! Lending a slice's address to raw calls, in order with all other work on it.

use std::sync::Arc;

use cuew_gpu::Stream;
use cuew_gpu::layer::Use;

use super::event::CudaEvent;
use super::result::Result;
use super::storage::Storage;
use super::stream::CudaStream;
use super::sys::CUdeviceptr;

/// Elements on a GPU.
pub trait DeviceSlice<T> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// The stream that they were allocated on.
    fn stream(&self) -> &Arc<CudaStream>;

    /// Their size.
    fn num_bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Elements that raw calls may read.
pub trait DevicePtr<T>: DeviceSlice<T> {
    /// The address, with `stream` put after the earlier work on the elements. Drop the guard once the raw work is
    /// queued: later work on other streams then comes after that.
    ///
    /// After a failure, the context's next call returns the error.
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>);
}

/// Elements that raw calls may write.
pub trait DevicePtrMut<T>: DeviceSlice<T> {
    /// As [`DevicePtr::device_ptr`], for work that writes.
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>);
}

/// Marks the end of the raw work on some memory when it is dropped.
#[derive(Debug)]
#[must_use]
pub enum SyncOnDrop<'a> {
    /// The drop records this event on this stream.
    Record(Option<(&'a CudaEvent, &'a CudaStream)>),
    /// The drop waits for this stream.
    Sync(Option<&'a CudaStream>),
    #[doc(hidden)]
    __Lent(Loan<'a>),
}

impl<'a> SyncOnDrop<'a> {
    /// One that records the event, if there is one.
    pub fn record_event(event: &'a Option<CudaEvent>, stream: &'a CudaStream) -> Self {
        Self::Record(event.as_ref().zip(Some(stream)))
    }

    /// One that waits for the stream.
    pub fn sync_stream(stream: &'a CudaStream) -> Self {
        Self::Sync(Some(stream))
    }
}

impl Drop for SyncOnDrop<'_> {
    #[inline]
    fn drop(&mut self) {
        let (stream, outcome) = match self {
            Self::__Lent(loan) => (loan.stream, loan.end()),
            Self::Record(Some((event, stream))) => (*stream, event.record(stream)),
            Self::Sync(Some(stream)) => (*stream, stream.synchronize()),
            Self::Record(None) | Self::Sync(None) => return,
        };
        stream.context().record_err(outcome);
    }
}

/// A use of some memory by raw calls on a stream.
#[derive(Clone, Copy, Debug)]
pub struct Loan<'a> {
    storage: &'a Storage,
    usage: Use<'a>,
    stream: &'a CudaStream,
}

/// A place in some memory, and whether the work writes there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place<'a> {
    pub storage: &'a Storage,
    /// In bytes.
    pub offset: usize,
    pub is_written: bool,
}

impl<'a> Place<'a> {
    /// The use of all of its own memory.
    #[inline]
    pub fn usage(self) -> Result<Use<'a>> {
        let buffer = self.storage.buffer()?;
        Ok(if self.is_written { Use::written(buffer) } else { Use::read(buffer) })
    }

    /// It waits for an upload on another stream than the slice's. The program may have waited for the slice's
    /// stream, and then give the address to any stream.
    #[inline]
    fn address(self) -> Result<CUdeviceptr> {
        Ok(self.storage.buffer()?.as_raw() + self.offset as u64)
    }

    #[inline]
    pub fn lend(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.try_lend(stream).unwrap_or_else(|error| {
            stream.context().record_err::<()>(Err(error));
            (self.address().unwrap_or(0), SyncOnDrop::Sync(None))
        })
    }

    #[inline]
    pub fn try_lend(self, stream: &'a CudaStream) -> Result<(CUdeviceptr, SyncOnDrop<'a>)> {
        let loan = Loan { storage: self.storage, usage: self.usage()?, stream };
        loan.begin()?;
        Ok((self.address()?, SyncOnDrop::__Lent(loan)))
    }
}

/// A stream of another device cannot name the memory. So the slice's own stream does, and the two wait for each other.
impl Loan<'_> {
    #[inline]
    fn begin(&self) -> Result<()> {
        let queue = self.stream.queue()?;
        if self.storage.is_on_device_of(&queue) {
            return Ok(queue.declare(&[self.usage])?);
        }
        let home = self.storage.stream.queue()?;
        home.declare(&[self.usage])?;
        follow(&queue, &home)
    }

    #[inline]
    fn end(&self) -> Result<()> {
        let queue = self.stream.queue()?;
        if self.storage.is_on_device_of(&queue) {
            return Ok(queue.declare(&[self.usage])?);
        }
        let home = self.storage.stream.queue()?;
        follow(&home, &queue)?;
        Ok(home.declare(&[self.usage])?)
    }
}

fn follow(later: &Stream, earlier: &Stream) -> Result<()> {
    Ok(later.wait(&earlier.record()?)?)
}
