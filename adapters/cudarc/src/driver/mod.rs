//! Devices, streams, memory, modules and launches.
//!
//! As in cudarc, a call leaves its context current on the calling thread. Work on a slice is ordered across
//! streams and threads by `cuew-gpu`, whether event tracking is on or not.

// From the bottom up.
pub mod result;

mod deferral;
mod queues;
mod reading;

mod context;

mod stream;

mod event;
mod graph;
mod storage;

mod access;

mod host;
mod slice;

mod copies;
mod module;

mod launch;

pub mod safe {
    //! All that needs no raw handle.

    pub use super::access::{DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};
    pub use super::context::CudaContext;
    pub use super::event::CudaEvent;
    pub use super::graph::CudaGraph;
    pub use super::host::{HostSlice, PinnedHostSlice};
    pub use super::launch::{LaunchArgs, LaunchConfig, PushKernelArg};
    pub use super::module::{CudaFunction, CudaModule};
    pub use super::result::{DriverError, profiler_start, profiler_stop};
    pub use super::slice::{CudaSlice, CudaView, CudaViewMut};
    pub use super::stream::CudaStream;
    pub use crate::types::marks::{DeviceRepr, ValidAsZeroBits};
}

pub use cuew as sys;
pub use safe::*;
