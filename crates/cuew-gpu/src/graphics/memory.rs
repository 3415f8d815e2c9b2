//! Device memory that Vulkan or another process owns.

use std::ptr::null_mut;

use bytemuck::Pod;
use cuew::*;

use super::exported::{self, Exported};
use crate::layer::{Resource, Use};
use crate::macros::{call, refuse};
use crate::{Device, Result, Stream, View, ViewMut};

/// Opens the GPU that Vulkan knows by this `deviceUUID`, of `VkPhysicalDeviceIDProperties`. Memory can be
/// shared only on the same GPU.
#[track_caller]
pub fn open_device_by_uuid(uuid: [u8; 16]) -> Result<Device> {
    for gpu in Device::list()? {
        if gpu.uuid()? == uuid {
            return Device::open(gpu.ordinal());
        }
    }
    refuse!(
        NotFound,
        "CUDA has no GPU with the UUID {:032x}: it is another vendor's, or CUDA_VISIBLE_DEVICES hides it",
        u128::from_be_bytes(uuid)
    );
}

/// How Vulkan allocated the memory that it exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Allocation {
    bytes: usize,
    is_dedicated: bool,
}

impl Allocation {
    /// With the `allocationSize` that `vkAllocateMemory` was given.
    pub const fn new(bytes: usize) -> Self {
        Self { bytes, is_dedicated: false }
    }

    /// Says that it was allocated with a `VkMemoryDedicatedAllocateInfo`.
    pub const fn dedicated(self) -> Self {
        Self { is_dedicated: true, ..self }
    }
}

/// Device memory that Vulkan has [exported](Self::import), or [another process's buffer](super::IpcHandle::open).
///
/// Its views belong to the stream that it was opened on, and any stream of that device may use them. When it is
/// dropped, the memory stays mapped until the work and the graphs that use it have ended.
#[derive(Debug)]
pub struct ExternalMemory {
    mapping: Resource<Mapping>,
    /// The bytes that it shows, which lie within the mapping.
    address: CUdeviceptr,
    bytes: usize,
    stream: Stream,
}

/// What has to be released.
#[derive(Debug)]
pub(super) enum Mapping {
    /// The address is 0 until the memory is mapped.
    Imported(CUexternalMemory, CUdeviceptr),
    Opened(CUdeviceptr),
}

// SAFETY: the handle is only passed to the driver, which any thread may call.
unsafe impl Send for Mapping {}
// SAFETY: likewise.
unsafe impl Sync for Mapping {}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: they are ours, and the resource drops them after their work. Freeing 0 does nothing.
        let _ = unsafe {
            match *self {
                Self::Imported(memory, address) => {
                    let _ = cuMemFree(address);
                    cuDestroyExternalMemory(memory)
                }
                Self::Opened(address) => cuIpcCloseMemHandle(address),
            }
        };
    }
}

impl ExternalMemory {
    /// Maps all of an allocation that Vulkan has exported. Order the work on it against Vulkan's with a
    /// [`Semaphore`](super::Semaphore). The memory stays valid even after `vkFreeMemory`.
    #[track_caller]
    pub fn import(stream: &Stream, handle: Exported, allocation: Allocation) -> Result<Self> {
        let Allocation { bytes, is_dedicated } = allocation;
        if bytes == 0 {
            refuse!(
                InvalidInput,
                "an allocation has at least one byte: give Vulkan's allocationSize"
            );
        }
        let mut whole = CUDA_EXTERNAL_MEMORY_HANDLE_DESC::default();
        (whole.type_, whole.size) = (exported::MEMORY, bytes as u64);
        whole.flags = if is_dedicated { CUDA_EXTERNAL_MEMORY_DEDICATED } else { 0 };
        let mut part = CUDA_EXTERNAL_MEMORY_BUFFER_DESC::default();
        part.size = whole.size;

        let (mut memory, mut address) = (null_mut(), 0);
        // SAFETY: each place outlives its call, and the handle is open. The driver checks it and the size.
        let mapping = stream.device().lend(|| unsafe {
            exported::hand_over!(handle, whole.handle);
            call!(cuImportExternalMemory(&mut memory, &whole)).map_err(|error| {
                error.during("importing what must be memory that Vulkan has exported")
            })?;
            let mapped = call!(cuExternalMemoryGetMappedBuffer(&mut address, memory, &part));
            let mapping = Mapping::Imported(memory, address);
            mapped.map(|()| mapping)
        })?;
        // SAFETY: the driver has mapped that many bytes.
        Ok(unsafe { Self::new(stream, mapping, address, bytes) })
    }

    /// # Safety
    /// The bytes must lie within the mapping.
    pub(super) unsafe fn new(
        stream: &Stream,
        mapping: Mapping,
        address: CUdeviceptr,
        bytes: usize,
    ) -> Self {
        Self { mapping: stream.device().own(mapping), address, bytes, stream: stream.clone() }
    }

    /// All of it as elements of `T`, or an error if its size or alignment is wrong for them.
    #[track_caller]
    pub fn view<T: Pod>(&self) -> Result<View<'_, T>> {
        // SAFETY: the mapping has these bytes.
        unsafe { self.mapping.view(&self.stream, self.address, self.bytes) }
    }

    /// The same, to read and write.
    #[track_caller]
    pub fn view_mut<T: Pod>(&mut self) -> Result<ViewMut<'_, T>> {
        // SAFETY: the mapping has these bytes.
        unsafe { self.mapping.view_mut(&self.stream, self.address, self.bytes) }
    }

    /// Waits for the work on it, and unmaps it before it returns. A graph that uses it can no longer be replayed.
    #[track_caller]
    pub fn close(self) -> Result<()> {
        self.mapping.close(&self.stream)
    }

    /// The use of work that hands it to its owner, or takes it back.
    pub(super) fn handed_over(&self) -> Use<'_> {
        Use::changed_resource(&self.mapping)
    }
}
