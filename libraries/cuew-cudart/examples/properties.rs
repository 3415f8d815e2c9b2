//! Describes each GPU through the runtime, and checks that against what the driver says.

use std::error::Error;
use std::ffi::CStr;

use cuew::{CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT};
use cuew_cudart::*;
use cuew_gpu::Device;

fn main() -> Result<(), Box<dyn Error>> {
    let (library, mut count) = (cuew_cudart::init()?, 0);
    // SAFETY: `count` outlives the call that writes it.
    unsafe { cudaGetDeviceCount(&mut count) }.result()?;
    for ordinal in 0..count {
        let mut gpu = cudaDeviceProp::default();
        // SAFETY: likewise, and the name ends in a zero.
        let name = unsafe {
            cudaGetDeviceProperties(&mut gpu, ordinal).result()?;
            CStr::from_ptr(gpu.name.as_ptr()).to_str()?
        };
        let cudaDeviceProp { major, minor, multiProcessorCount: units, l2CacheSize: cache, .. } =
            gpu;
        println!("{name}: capability {major}.{minor}, {units} SMs, {} MiB of cache", cache >> 20);

        let device = Device::open(ordinal as usize)?;
        assert_eq!(name, device.name()?);
        assert_eq!(units, device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?);
        assert_eq!(cache, device.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?);
    }
    println!("the runtime {} and the driver agree", library.version());
    Ok(())
}
