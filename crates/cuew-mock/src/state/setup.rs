//! What a test has said of its machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuew::Version;
use cuew_ptx::Check;

use crate::device::kernel::Registered;
use crate::gpu::Gpu;

#[derive(Clone, Debug)]
pub(crate) struct Setup {
    /// That of each library which is there, by the library's name.
    pub versions: Versions,
    pub gpus: Vec<Gpu>,
    pub kernels: BTreeMap<String, Arc<Registered>>,
    /// What each holds when its module is loaded.
    pub globals: BTreeMap<String, Vec<u8>>,
    /// Otherwise only closures run.
    pub runs_ptx: bool,
    /// The instructions that a launch may run.
    pub budget: u64,
    /// Each with a kernel's name.
    pub excuses: Vec<(String, Check)>,
    /// How long a call of NCCL waits for the other ranks.
    #[cfg(feature = "collectives")]
    pub peer_timeout: std::time::Duration,
}

pub(crate) type Versions = BTreeMap<&'static str, Version>;
