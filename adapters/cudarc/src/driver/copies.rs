//! Allocating, filling and copying.
//!
//! As in cudarc, a destination may be longer than its source, and one that is shorter panics.

use std::sync::Arc;

use cuew_gpu::{Buffer, Stream};

use super::access::{DevicePtr, DevicePtrMut, SyncOnDrop};
use super::graph::may_record;
use super::host::{HostSlice, bytes_in};
use super::result::{DriverError, Result};
use super::slice::CudaSlice;
use super::storage::Storage;
use super::stream::CudaStream;
use super::sys::{self, CUdeviceptr};
use crate::types::bytes_of;
use crate::types::marks::{DeviceRepr, ValidAsZeroBits};

/// The most that `Buffer::write_small` takes.
const MAX_SMALL_WRITE: usize = 64 << 10;

impl CudaStream {
    #[inline]
    fn slice_of<T>(self: &Arc<Self>, buffer: Buffer<u8>, len: usize) -> CudaSlice<T> {
        CudaSlice::new(Storage::new(self, buffer), len)
    }

    /// A slice with no elements.
    pub fn null<T>(self: &Arc<Self>) -> Result<CudaSlice<T>> {
        Ok(self.slice_of(self.bind()?.upload(&[])?, 0))
    }

    /// Elements that hold whatever was there.
    ///
    /// # Safety
    /// Each must be written before it is read.
    pub unsafe fn alloc<T: DeviceRepr>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>> {
        // SAFETY: the caller vouches for it.
        Ok(self.slice_of(unsafe { self.allocate(bytes_in::<T>(len)?) }?, len))
    }

    /// # Safety
    /// As for [`alloc`](Self::alloc).
    unsafe fn allocate(&self, bytes: usize) -> Result<Buffer<u8>> {
        // SAFETY: the caller vouches for it.
        Ok(unsafe { self.bind()?.alloc_uninit(bytes) }?)
    }

    /// Elements that are zeros.
    pub fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<CudaSlice<T>> {
        Ok(self.slice_of(self.bind()?.alloc_zeroed(bytes_in::<T>(len)?)?, len))
    }

    /// Takes over memory, and frees it after the work on it.
    ///
    /// # Safety
    /// It must be a whole allocation with that many valid elements, which nothing else frees.
    pub unsafe fn upgrade_device_ptr<T>(
        self: &Arc<Self>,
        cu_device_ptr: CUdeviceptr,
        len: usize,
    ) -> CudaSlice<T> {
        let device = &self.context().device;
        // Only a borrowed stream can fail to give its queue, and then no work of that stream runs.
        let queue = self.queue().map_or_else(|_| device.per_thread_stream(), |it| it.clone());
        // SAFETY: the caller vouches for it.
        self.slice_of(unsafe { Buffer::from_raw(&queue, cu_device_ptr, len * size_of::<T>()) }, len)
    }

    /// Queues setting the elements to zeros.
    pub fn memset_zeros<T: DeviceRepr + ValidAsZeroBits, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        dst: &mut Dst,
    ) -> Result<()> {
        let (bytes, (address, _guard)) = (dst.num_bytes(), dst.device_ptr_mut(self));
        // SAFETY: that many bytes are lent to the stream.
        self.queue_raw(bytes, |raw| unsafe { sys::cuMemsetD8Async(address, 0, bytes, raw) })
    }

    /// A slice with a copy of the host's elements.
    pub fn clone_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: the host reads the elements only if no copy of a stream can be writing them.
        let (host, guard) = unsafe { src.stream_synced_slice(self) };
        if is_ordinary(&guard) {
            return Ok(CudaSlice::new(
                self.upload(bytes_of(host), T::__HAS_NO_PADDING)?,
                host.len(),
            ));
        }
        drop(guard);
        // SAFETY: the copy writes each element.
        let mut slice = unsafe { self.alloc(src.len()) }?;
        self.memcpy_htod(src, &mut slice).map(|()| slice)
    }

    fn upload(self: &Arc<Self>, bytes: &[u8], can_compare: bool) -> Result<Storage> {
        let queue = self.bind()?;
        // A graph must fill the slice again at each launch.
        if can_compare && self.context().deferral.decide(bytes.len()) && !may_record(&queue)? {
            return Ok(Storage::deferring(self, bytes));
        }
        if bytes.len() > MAX_SMALL_WRITE {
            return Ok(Storage::new(self, queue.upload(bytes)?));
        }
        // `upload` would have `device_ptr` wait for the kernels that are queued before it.
        // SAFETY: the write fills it.
        let mut buffer = unsafe { queue.alloc_uninit(bytes.len()) }?;
        buffer.write_small(bytes)?;
        Ok(Storage::new(self, buffer))
    }

    /// Copies the host's elements to the start of `dst`.
    #[track_caller]
    pub fn memcpy_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        expect_room(src.len(), dst.len());
        let (address, _guard) = dst.device_ptr_mut(self);
        // SAFETY: the host reads the elements only if no copy of a stream can be writing them.
        let (host, guard) = unsafe { src.stream_synced_slice(self) };
        let (start, bytes) = (host.as_ptr().cast(), size_of_val(host));
        // SAFETY: that many bytes are lent to the stream, at both ends.
        unsafe {
            match is_ordinary(&guard) {
                true => Ok(write(&*self.bind()?, bytes_of(host), address)?),
                false => {
                    self.queue_raw(bytes, |raw| sys::cuMemcpyHtoDAsync(address, start, bytes, raw))
                }
            }
        }
    }

    /// Waits for the stream, and returns the elements.
    pub fn clone_dtoh<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<Vec<T>> {
        let (mut host, len) = (Vec::<T>::new(), src.len());
        let no_room = |why| DriverError::because(sys::CUDA_ERROR_OUT_OF_MEMORY, why);
        host.try_reserve_exact(len).map_err(no_room)?;
        let (address, _guard) = src.device_ptr(self);
        // SAFETY: both ends have that many bytes, and the copy makes valid elements of a `DeviceRepr`.
        unsafe {
            self.read(address, host.as_mut_ptr().cast(), len * size_of::<T>())?;
            host.set_len(len);
        }
        Ok(host)
    }

    /// Copies the elements to the start of `dst`. It waits for the stream, unless that is pinned memory.
    #[track_caller]
    pub fn memcpy_dtoh<T: DeviceRepr, Src: DevicePtr<T>, Dst: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        let (address, _guard) = src.device_ptr(self);
        // SAFETY: the host writes the elements only if no copy of a stream can be using them.
        let (host, guard) = unsafe { dst.stream_synced_mut_slice(self) };
        expect_room(src.len(), host.len());
        let (start, bytes) = (host.as_mut_ptr(), src.len() * size_of::<T>());
        // SAFETY: that many bytes are lent to the stream, at both ends.
        unsafe {
            match is_ordinary(&guard) {
                true => self.read(address, start.cast(), bytes),
                false => self.queue_raw(bytes, |raw| {
                    sys::cuMemcpyDtoHAsync(start.cast(), address, bytes, raw)
                }),
            }
        }
    }

    /// # Safety
    /// Both ends must have that many bytes, and the device's must be lent to the stream.
    unsafe fn read(&self, address: CUdeviceptr, host: *mut u8, bytes: usize) -> Result<()> {
        let queue = self.bind()?;
        // SAFETY: the caller vouches for both. The host's bytes are only written.
        unsafe {
            let source = Buffer::<u8>::borrow_raw(&queue, address, bytes);
            Ok(source.copy_to_host(std::slice::from_raw_parts_mut(host, bytes))?)
        }
    }

    /// Queues a copy to the start of `dst`. The two may be on different GPUs.
    #[track_caller]
    pub fn memcpy_dtod<T, Src: DevicePtr<T>, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        expect_room(src.len(), dst.len());
        let [of_source, of_target] = [src.stream(), dst.stream()].map(|it| it.context().cu_ctx());
        let ((from, _read), (to, _written)) = (src.device_ptr(self), dst.device_ptr_mut(self));
        let bytes = src.num_bytes();
        // SAFETY: that many bytes are lent to the stream, at both ends.
        self.queue_raw(bytes, |raw| unsafe {
            match of_source == of_target {
                true => sys::cuMemcpyDtoDAsync(to, from, bytes, raw),
                false => sys::cuMemcpyPeerAsync(to, of_target, from, of_source, bytes, raw),
            }
        })
    }

    /// Queues a copy into a new slice of this stream.
    pub fn clone_dtod<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: the copy writes each element.
        let mut slice = unsafe { self.alloc(src.len()) }?;
        self.memcpy_dtod(src, &mut slice).map(|()| slice)
    }

    /// The earlier name of [`clone_htod`](Self::clone_htod).
    #[deprecated = "call clone_htod"]
    pub fn memcpy_stod<T: DeviceRepr, Src: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        self.clone_htod(src)
    }

    /// The earlier name of [`clone_dtoh`](Self::clone_dtoh).
    #[deprecated = "call clone_dtoh"]
    pub fn memcpy_dtov<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<Vec<T>> {
        self.clone_dtoh(src)
    }

    /// Makes a call on this many bytes, unless there are none or their address could not be had.
    #[inline]
    fn queue_raw(
        &self,
        bytes: usize,
        call: impl FnOnce(sys::CUstream) -> sys::CUresult,
    ) -> Result<()> {
        let queue = self.bind()?;
        if bytes > 0 {
            queue.lend_with(&[], |raw| Ok(call(raw).result()?))?;
        }
        Ok(())
    }
}

/// Whether the host's memory has no event to order it, so that a copy must be done with it when that returns.
fn is_ordinary(guard: &SyncOnDrop<'_>) -> bool {
    matches!(guard, SyncOnDrop::Sync(None) | SyncOnDrop::Record(None))
}

#[track_caller]
fn expect_room(source: usize, target: usize) {
    assert!(source <= target, "cannot copy {source} elements to {target}");
}

/// # Safety
/// The address must have room for the bytes, and be lent to the stream.
unsafe fn write(queue: &Stream, host: &[u8], address: CUdeviceptr) -> cuew_gpu::Result<()> {
    // SAFETY: the caller vouches for it.
    let mut target = unsafe { Buffer::borrow_raw(queue, address, host.len()) };
    match host.len() {
        ..=MAX_SMALL_WRITE => target.write_small(host),
        _ if queue.is_capturing()? => target.copy_from_device(&queue.upload(host)?),
        _ => target.copy_from_host(host),
    }
}

impl<T: DeviceRepr> CudaSlice<T> {
    /// Queues a copy into a new slice of the same stream.
    pub fn try_clone(&self) -> Result<Self> {
        self.stream().clone_dtod(self)
    }
}

/// It panics where [`CudaSlice::try_clone`] fails.
impl<T: DeviceRepr> Clone for CudaSlice<T> {
    fn clone(&self) -> Self {
        self.try_clone().expect("cannot clone the slice")
    }
}

impl<T: DeviceRepr> TryFrom<CudaSlice<T>> for Vec<T> {
    type Error = DriverError;

    fn try_from(slice: CudaSlice<T>) -> Result<Self> {
        slice.stream().clone_dtoh(&slice)
    }
}
