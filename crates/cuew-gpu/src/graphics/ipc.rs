//! Sharing a buffer with another process.

use bytemuck::{Pod, cast};
use cuew::*;

use super::memory::{ExternalMemory, Mapping};
use crate::layer::Use;
use crate::macros::{call, refuse};
use crate::{Buffer, Result, Stream};

/// Names a buffer to other processes on this machine. Send them its [bytes](Self::to_bytes) by any means.
///
/// The processes must order their work among themselves: for example, one synchronizes and then sends a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IpcHandle {
    /// The driver's handle, which is that of a whole allocation.
    allocation: [u8; 64],
    offset: u64,
    bytes: u64,
}

impl IpcHandle {
    /// The length of [`to_bytes`](Self::to_bytes).
    pub const LEN: usize = 80;

    /// Waits for the work on a buffer, and gives its handle. The buffer must be from
    /// [`Stream::alloc_unpooled`], or borrowed from memory of `cuMemAlloc`, as a tensor of PyTorch is.
    #[track_caller]
    pub fn of<T: Pod>(buffer: &Buffer<T>) -> Result<Self> {
        if buffer.is_empty() {
            refuse!(InvalidInput, "an empty buffer has no memory to share");
        }
        let (allocation, stream) = (cast(buffer.ipc_handle()?.reserved), buffer.stream());
        let (address, mut start) = (buffer.as_raw(), 0);
        // SAFETY: `start` outlives the call, and the size is optional.
        stream.submit(&[Use::read(buffer)], |_| unsafe {
            call!(cuMemGetAddressRange(&mut start, std::ptr::null_mut(), address))
        })?;
        stream.synchronize()?;
        Ok(Self {
            allocation,
            offset: address - start,
            bytes: (buffer.len() * size_of::<T>()) as u64,
        })
    }

    /// The form in which it goes to another process.
    pub fn to_bytes(self) -> [u8; Self::LEN] {
        let mut bytes = [0; Self::LEN];
        bytes[..64].copy_from_slice(&self.allocation);
        bytes[64..].copy_from_slice(bytemuck::bytes_of(&[self.offset, self.bytes]));
        bytes
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: [u8; Self::LEN]) -> Self {
        let [offset, len] = bytemuck::pod_read_unaligned(&bytes[64..]);
        Self { allocation: bytemuck::pod_read_unaligned(&bytes[..64]), offset, bytes: len }
    }

    /// Maps the buffer into this process, which must not be the one that made the handle.
    ///
    /// # Safety
    /// The other process must keep the buffer until this process has [closed](ExternalMemory::close) the
    /// result, or has ended.
    #[track_caller]
    pub unsafe fn open(self, stream: &Stream) -> Result<ExternalMemory> {
        let (raw, mut start, mut room) = (CUipcMemHandle { reserved: cast(self.allocation) }, 0, 0);
        // SAFETY: each place outlives its call, and the driver checks the handle.
        let mapping = stream.device().lend(|| unsafe {
            call!(cuIpcOpenMemHandle(&mut start, raw, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS.0))
                .map_err(|error| {
                    error.during("opening a buffer that must be another, running process's")
                })?;
            let mapping = Mapping::Opened(start);
            call!(cuMemGetAddressRange(std::ptr::null_mut(), &mut room, start))?;
            if self.offset.saturating_add(self.bytes) > room as u64 {
                refuse!(InvalidInput, "the handle is damaged: it reaches past its {room} bytes");
            }
            Ok(mapping)
        })?;
        // SAFETY: the bytes are within the allocation, which the caller has the other process keep.
        Ok(unsafe {
            ExternalMemory::new(stream, mapping, start + self.offset, self.bytes as usize)
        })
    }
}
