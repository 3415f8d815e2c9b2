//! Reading, trimming and limiting a device's pool.

use cuew::{CU_MEMPOOL_ATTR_USED_MEM_HIGH, CUmemoryPool};

use crate::device::Device;
use crate::error::Result;
use crate::features::POOLS;
use crate::raw::pool::RawPool;

/// Where a device's buffers come from. It keeps what they free, so the next allocation costs the
/// driver no work. Every [`Device`] of one context has the same pool.
///
/// When an allocation elsewhere in the process lacks memory, the driver takes what is idle here, if
/// the host has waited for the stream that freed it. Another process gets it only after a
/// [`trim`](Self::trim).
///
/// ```no_run
/// let pool = cuew_gpu::Device::open(0)?.pool()?;
/// pool.keep_at_most(1 << 30)?;
/// println!("{} bytes are idle", pool.usage()?.idle);
/// # Ok::<(), cuew_gpu::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pool(Device);

/// How many bytes a [`Pool`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Those of buffers.
    pub used: usize,
    /// Those that it keeps for later ones.
    pub idle: usize,
    /// The most that were ever used.
    pub peak: usize,
}

impl Device {
    /// Its memory pool. Before driver 11.2, and on some devices, there is none: each buffer is then
    /// allocated and freed by itself.
    #[track_caller]
    pub fn pool(&self) -> Result<Pool> {
        POOLS.require(**self)?;
        self.stores.pool(&self.context)?;
        Ok(Pool(self.clone()))
    }
}

impl Pool {
    fn raw(&self) -> &RawPool {
        self.0.stores.pool_if_made().expect("Device::pool made it")
    }

    /// What it holds now.
    #[track_caller]
    pub fn usage(&self) -> Result<Usage> {
        let pool = self.raw();
        let peak = pool.attribute(CU_MEMPOOL_ATTR_USED_MEM_HIGH)?;
        Ok(Usage { used: pool.used()?, idle: pool.idle()?, peak })
    }

    /// Gives idle memory back to the device. What was freed on a stream goes only once the host has
    /// waited for that, so [synchronize](crate::Stream::synchronize) first.
    #[track_caller]
    pub fn trim(&self) -> Result<()> {
        self.raw().trim_to(0)
    }

    /// Has it give idle memory back, now and whenever the host waits for the GPU, while it holds
    /// more than `bytes` in all. At first it keeps everything, as with `usize::MAX`.
    #[track_caller]
    pub fn keep_at_most(&self, bytes: usize) -> Result<()> {
        self.raw().bound(None, Some(bytes))
    }

    /// Fails each allocation that would bring its buffers above `bytes` together, with
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory), and keeps no more than that either.
    /// `usize::MAX` lifts the limit.
    #[track_caller]
    pub fn limit(&self, bytes: usize) -> Result<()> {
        self.raw().bound(Some(bytes), None)
    }

    /// The handle.
    pub fn as_raw(&self) -> CUmemoryPool {
        self.raw().handle
    }
}
