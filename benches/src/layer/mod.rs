//! The cost of cuew-gpu's launches, allocations and copies, beside raw calls, cudarc and PyTorch.

mod rivals;
mod torch;

mod allocations;
mod copies;
mod launches;

use cuew_gpu::Device;

use crate::Result;
use crate::report::Report;

pub fn measure(device: &Device, report: &mut Report) -> Result<()> {
    let rivals = rivals::Rivals::new(device)?;
    launches::measure(&rivals, report)?;
    allocations::measure(&rivals, report)?;
    copies::measure(&rivals, report)
}
