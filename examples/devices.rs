//! Lists the GPUs, or explains why there are none. Either way it succeeds.

use std::error::Error;
use std::ffi::CStr;

use cuew::*;

fn main() {
    if let Err(why) = list_devices() {
        println!("no GPU: {why}");
    }
}

fn list_devices() -> Result<(), Box<dyn Error>> {
    let driver = cuew_init()?;
    println!("driver for CUDA {} at {}", driver.version(), driver.path().display());

    let mut count = 0;
    // SAFETY: `count` outlives the call.
    unsafe {
        cuInit(0).result()?;
        cuDeviceGetCount(&mut count).result()?;
    }
    if count == 0 {
        return Err("the driver sees no device".into());
    }
    for ordinal in 0..count {
        println!("GPU {ordinal}: {}", describe(ordinal)?);
    }
    Ok(())
}

fn describe(ordinal: i32) -> Result<String, Box<dyn Error>> {
    let (mut device, mut major, mut minor, mut bytes) = (0, 0, 0, 0);
    let mut name = [0u8; 256];
    // SAFETY: each pointer is to a local, and `name` is as long as the driver is told.
    unsafe {
        cuDeviceGet(&mut device, ordinal).result()?;
        cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device).result()?;
        cuDeviceGetAttribute(&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)
            .result()?;
        cuDeviceGetAttribute(&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)
            .result()?;
        cuDeviceTotalMem(&mut bytes, device).result()?;
    }
    let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy();
    Ok(format!("{name}, compute capability {major}.{minor}, {} MiB", bytes >> 20))
}
