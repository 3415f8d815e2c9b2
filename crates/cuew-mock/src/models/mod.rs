//! What each function does. A message goes on from the name of the call.

mod contents;
pub mod contexts;
mod copies;
mod devices;
mod events;
mod functions;
mod graphs;
mod launches;
mod limits;
pub mod memory;
mod modules;
mod nodes;
mod nvrtc;
mod peers;
mod pinned;
mod pointers;
mod pools;
mod streams;

use cuew::nvrtc::nvrtcResult;
use cuew::{CUresult, Driver, Nvrtc, Version};

use crate::export::Library;

pub(crate) const DRIVER: Library = Library::new::<Driver, CUresult>(
    |release| release,
    &[
        devices::ROWS,
        contexts::ROWS,
        limits::ROWS,
        streams::ROWS,
        events::ROWS,
        memory::ROWS,
        pinned::ROWS,
        pointers::ROWS,
        pools::ROWS,
        peers::ROWS,
        copies::ROWS,
        modules::ROWS,
        functions::ROWS,
        launches::ROWS,
        graphs::ROWS,
        nodes::ROWS,
    ],
);

/// The oldest that cuew takes is 11.2.
pub(crate) const NVRTC: Library =
    Library::new::<Nvrtc, nvrtcResult>(|release| release.max(Version::new(11, 2)), &[nvrtc::ROWS]);
