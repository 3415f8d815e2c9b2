//! Through `cuew-gpu`.

use cuew::KernelImage;
use cuew_gpu::{Device, Grid};

use crate::{Numbers, Result};

cuew::include_kernels!("nvidia");

/// Returns the image that ran.
pub fn square(numbers: &mut Numbers) -> Result<&'static KernelImage> {
    let device = Device::open(0)?;
    let (module, stream) = (device.load(&SQUARE)?, device.stream()?);
    let (kernel, mut x) = (module.function("square")?, stream.upload(numbers)?);
    // SAFETY: there is a thread for each element.
    unsafe { stream.launch(&kernel, Grid::new([1], [numbers.len() as u32]), (&mut x,)) }?;
    x.copy_to_host(numbers)?;
    Ok(module.image().ok_or("the module is not an embedded one")?)
}
