//! Through HIP's own calls.

use std::ffi::CStr;
use std::ptr::null_mut;

use cuew::KernelImage;
use cuew_hip::*;

use crate::{Numbers, Result};

cuew::include_kernels!("amd");

fn load() -> Result<(hipModule_t, &'static KernelImage)> {
    let mut gpu = hipDeviceProp_t::default();
    // SAFETY: `gpu` outlives the call that writes it, and the name ends in a zero.
    let target = unsafe {
        hipGetDeviceProperties(&mut gpu, 0).result()?;
        CStr::from_ptr(gpu.gcnArchName.as_ptr()).to_str()?.parse()?
    };
    for image in SQUARE.images_for_gfx(&target)? {
        let mut module = null_mut();
        // SAFETY: the image is whole, and `module` outlives the call that writes it.
        if unsafe { hipModuleLoadData(&mut module, image.bytes().as_ptr().cast()) } == hipSuccess {
            return Ok((module, image));
        }
    }
    Err(format!("HIP refused each image for {target}").into())
}

/// Returns the image that ran. The process ends soon after, so an error frees nothing.
pub fn square(numbers: &mut Numbers) -> Result<&'static KernelImage> {
    cuew_hip::init()?;
    // SAFETY: it takes no pointer.
    unsafe { hipInit(0) }.result()?;
    let (module, image) = load()?;
    let (host, bytes, threads) =
        (numbers.as_mut_ptr().cast(), size_of::<Numbers>(), numbers.len() as u32);
    let (mut kernel, mut x) = (null_mut(), null_mut());
    // SAFETY: both ends of the copies have that many bytes, there is a thread for each element, and
    // the last copy waits for the kernel.
    unsafe {
        hipModuleGetFunction(&mut kernel, module, c"square".as_ptr()).result()?;
        hipMalloc(&mut x, bytes).result()?;
        hipMemcpy(x, host, bytes, hipMemcpyHostToDevice).result()?;
        let (stream, arguments) = (null_mut(), &mut (&raw mut x).cast());
        hipModuleLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, stream, arguments, null_mut())
            .result()?;
        hipMemcpy(host, x, bytes, hipMemcpyDeviceToHost).result()?;
        hipFree(x).result()?;
        hipModuleUnload(module).result()?;
    }
    Ok(image)
}
