//! The system's handle by which Vulkan exports memory or a semaphore, and how the driver is told of it.

pub(super) use system::{BINARY, MEMORY, TIMELINE};

/// What Vulkan exports: the descriptor from `vkGetMemoryFdKHR` or `vkGetSemaphoreFdKHR` for an `OPAQUE_FD`, or
/// on Windows the handle from their `Win32Handle` forms for an `OPAQUE_WIN32`.
pub type Exported = system::Owned;

/// Puts the handle into the union of a description, for an import that must follow in the same block.
macro_rules! hand_over {
    ($handle:ident, $union:expr) => {
        // The driver takes a descriptor over. It closes it after some failures too, so closing it here
        // could close a file that another thread has just opened.
        #[cfg(unix)]
        {
            $union.fd = std::os::fd::IntoRawFd::into_raw_fd($handle);
        }
        // The driver makes a reference of its own, and the handle is closed when its block ends.
        #[cfg(windows)]
        {
            $union.win32.handle = std::os::windows::io::AsRawHandle::as_raw_handle(&$handle);
        }
    };
}

pub(super) use hand_over;

#[cfg(unix)]
mod system {
    pub use std::os::fd::OwnedFd as Owned;

    pub use cuew::{
        CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD as MEMORY,
        CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD as BINARY,
        CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD as TIMELINE,
    };
}

#[cfg(windows)]
mod system {
    pub use std::os::windows::io::OwnedHandle as Owned;

    pub use cuew::{
        CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32 as MEMORY,
        CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32 as BINARY,
        CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32 as TIMELINE,
    };
}
