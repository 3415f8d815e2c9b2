//! Ordering a stream's work against Vulkan's.

use std::ptr::null_mut;

use cuew::*;

use super::exported::{self, Exported};
use super::memory::ExternalMemory;
use crate::layer::{Resource, Use};
use crate::macros::call;
use crate::{Device, Result, Stream};

/// A semaphore that Vulkan has exported.
///
/// A wait or a signal names the memory that it guards. So it is ordered with the work on that memory, on
/// whichever stream that runs.
#[derive(Debug)]
pub struct Semaphore(Resource<Handle>);

#[derive(Debug)]
struct Handle(CUexternalSemaphore);

// SAFETY: the handle is only passed to the driver, which any thread may call.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is ours, and its resource drops it after its waits and signals.
        let _ = unsafe { cuDestroyExternalSemaphore(self.0) };
    }
}

impl Semaphore {
    /// Imports a timeline semaphore. The driver owns the handle from now on, and leaves one open that is no semaphore.
    #[track_caller]
    pub fn import_timeline(device: &Device, handle: Exported) -> Result<Self> {
        Self::import(device, handle, exported::TIMELINE)
    }

    /// Imports a binary semaphore. Its waits and signals ignore their values, as in Vulkan, and each signal
    /// must be submitted before its wait is queued.
    #[track_caller]
    pub fn import_binary(device: &Device, handle: Exported) -> Result<Self> {
        Self::import(device, handle, exported::BINARY)
    }

    #[track_caller]
    fn import(
        device: &Device,
        handle: Exported,
        kind: CUexternalSemaphoreHandleType,
    ) -> Result<Self> {
        let (mut raw, mut description) =
            (null_mut(), CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC::default());
        description.type_ = kind;
        device.lend(|| {
            exported::hand_over!(handle, description.handle);
            // SAFETY: both outlive the call, and the handle is open. The driver checks what it is.
            unsafe { call!(cuImportExternalSemaphore(&mut raw, &description)) }.map_err(|error| {
                error.during("importing what must be a semaphore that Vulkan has exported")
            })
        })?;
        Ok(Self(device.own(Handle(raw))))
    }

    /// Has the later work on `stream` and on `memory` wait until Vulkan has signalled `value`. The host does not wait.
    #[track_caller]
    pub fn wait(&self, stream: &Stream, value: u64, memory: &[&ExternalMemory]) -> Result<()> {
        let mut parameters = CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS::default();
        parameters.params.fence.value = value;
        // SAFETY: there is one of each, and the semaphore is among the uses.
        stream.submit(&self.uses(memory), |raw| unsafe {
            call!(cuWaitExternalSemaphoresAsync(&self.0.0, &parameters, 1, raw))
        })
    }

    /// Queues a signal of `value`, after the earlier work on `stream` and on `memory`.
    #[track_caller]
    pub fn signal(&self, stream: &Stream, value: u64, memory: &[&ExternalMemory]) -> Result<()> {
        let mut parameters = CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS::default();
        parameters.params.fence.value = value;
        // SAFETY: there is one of each, and the semaphore is among the uses.
        stream.submit(&self.uses(memory), |raw| unsafe {
            call!(cuSignalExternalSemaphoresAsync(&self.0.0, &parameters, 1, raw))
        })
    }

    fn uses<'a>(&'a self, memory: &[&'a ExternalMemory]) -> Vec<Use<'a>> {
        memory.iter().map(|it| it.handed_over()).chain([Use::resource(&self.0)]).collect()
    }
}
