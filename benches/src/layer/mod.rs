//! The cost of cuew-gpu's launches, allocations, copies, products and a whole model, beside raw calls, cudarc and PyTorch.

mod rivals;
mod torch;

mod allocations;
mod collectives;
mod copies;
mod launches;
mod operations;
mod products;
mod signals;
mod streams;
mod weights;

mod convolutions;
mod one_call;
mod their_model;

mod model;

pub use collectives::let_cudarc_find_nccl;
use cuew_gpu::Device;

use crate::Result;
use crate::report::Report;

pub fn measure(device: &Device, report: &mut Report) -> Result<()> {
    let rivals = rivals::Rivals::new(device)?.with_torch();
    launches::measure(&rivals, report)?;
    allocations::measure(&rivals, report)
}

pub fn measure_copies(device: &Device, report: &mut Report) -> Result<()> {
    let rivals = rivals::Rivals::new(device)?.with_torch();
    copies::measure(&rivals, report)?;
    weights::measure(&rivals, report)
}

pub fn measure_framework(device: &Device, report: &mut Report) -> Result<()> {
    let rivals = rivals::Rivals::new(device)?;
    operations::measure(&rivals, report)?;
    streams::measure(&rivals, report)
}

pub fn measure_products(device: &Device, report: &mut Report) -> Result<()> {
    let rivals = rivals::Rivals::new(device)?;
    products::measure(&rivals, report)?;
    one_call::measure(&rivals, report)
}

pub fn measure_signals(device: &Device, report: &mut Report) -> Result<()> {
    signals::measure(&rivals::Rivals::new(device)?, report)
}

pub fn measure_convolutions(device: &Device, report: &mut Report) -> Result<()> {
    println!("| with {:?} | | | | |", cuew_cudnn::init()?);
    convolutions::measure(&rivals::Rivals::new(device)?, report)
}

pub fn measure_collectives(device: &Device, report: &mut Report) -> Result<()> {
    println!("| with {:?} | | | | |", cuew_nccl::init()?);
    collectives::measure(&rivals::Rivals::new(device)?, report)
}

pub fn measure_model(device: &Device, report: &mut Report) -> Result<()> {
    model::measure(&rivals::Rivals::new(device)?, report)
}
