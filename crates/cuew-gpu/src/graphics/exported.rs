//! The system's handle by which Vulkan exports memory or a semaphore, and how the driver is told of it.

use cuew::*;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub(super) use system::{
    BINARY, MEMORY, TIMELINE, after_import, describe_memory, describe_semaphore,
};

/// What Vulkan exports: the descriptor from `vkGetMemoryFdKHR` or `vkGetSemaphoreFdKHR` for an `OPAQUE_FD`, or
/// on Windows the handle from their `Win32Handle` forms for an `OPAQUE_WIN32`.
pub type Exported = system::Owned;

#[cfg(unix)]
mod unix {
    use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

    use super::*;

    pub type Owned = OwnedFd;

    pub const MEMORY: CUexternalMemoryHandleType = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
    pub const BINARY: CUexternalSemaphoreHandleType = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD;
    pub const TIMELINE: CUexternalSemaphoreHandleType =
        CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;

    pub fn describe_memory(handle: &Owned, description: &mut CUDA_EXTERNAL_MEMORY_HANDLE_DESC) {
        description.handle.fd = handle.as_raw_fd();
    }

    pub fn describe_semaphore(
        handle: &Owned,
        description: &mut CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
    ) {
        description.handle.fd = handle.as_raw_fd();
    }

    /// An import that succeeds takes the descriptor over.
    pub fn after_import(handle: Owned) {
        let _ = handle.into_raw_fd();
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::io::{AsRawHandle, OwnedHandle};

    use super::*;

    pub type Owned = OwnedHandle;

    pub const MEMORY: CUexternalMemoryHandleType = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32;
    pub const BINARY: CUexternalSemaphoreHandleType =
        CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32;
    pub const TIMELINE: CUexternalSemaphoreHandleType =
        CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32;

    pub fn describe_memory(handle: &Owned, description: &mut CUDA_EXTERNAL_MEMORY_HANDLE_DESC) {
        description.handle.win32.handle = handle.as_raw_handle();
    }

    pub fn describe_semaphore(
        handle: &Owned,
        description: &mut CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
    ) {
        description.handle.win32.handle = handle.as_raw_handle();
    }

    /// The driver has made a reference of its own, so the handle is ours to close.
    pub fn after_import(handle: Owned) {
        drop(handle);
    }
}
