//! The installed GPUs.

use std::ffi::CStr;

use cuew::*;
use cuew_toolchain::rocm::Rocm;
use cuew_toolchain::{Arch, Environment, cuda};

/// A GPU as the driver describes it.
pub struct Gpu {
    pub device: CUdevice,
    pub name: String,
    pub capability: Version,
    pub memory_bytes: usize,
}

/// Starts the driver and asks it.
pub fn list() -> Result<Vec<Gpu>, Error> {
    let mut count = 0;
    // SAFETY: `count` outlives the call.
    unsafe {
        cuInit(0).result()?;
        cuDeviceGetCount(&mut count).result()?;
    }
    (0..count).map(describe).collect()
}

fn describe(ordinal: i32) -> Result<Gpu, Error> {
    let (mut device, mut major, mut minor, mut memory_bytes) = (0, 0, 0, 0);
    let mut name = [0_u8; 256];
    // SAFETY: each pointer is to a live local, and `name` is longer than the length given.
    unsafe {
        cuDeviceGet(&mut device, ordinal).result()?;
        cuDeviceGetName(name.as_mut_ptr().cast(), 255, device).result()?;
        cuDeviceGetAttribute(&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)
            .result()?;
        cuDeviceGetAttribute(&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)
            .result()?;
        cuDeviceTotalMem(&mut memory_bytes, device).result()?;
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let capability = Version::new(major.unsigned_abs(), minor.unsigned_abs());
    Ok(Gpu { device, name, capability, memory_bytes })
}

/// Each GPU's architecture: from the driver, else nvidia-smi, else ROCm's enumerator.
pub fn arches(environment: &Environment) -> crate::Result<Vec<Arch>> {
    type Way<'a> = (&'a str, &'a dyn Fn() -> crate::Result<Vec<Arch>>);
    let ways: [Way; 3] = [
        ("the driver", &|| {
            let gpus = list().map_err(|error| error.code().to_string())?;
            Ok(gpus.iter().map(|gpu| Arch::sm(gpu.capability)).collect())
        }),
        ("nvidia-smi", &|| Ok(cuda::installed_arches(environment)?)),
        ("ROCm", &|| Ok(Rocm::new(environment).installed_arches()?)),
    ];
    let mut message = "no GPU found".to_owned();
    for (name, ask) in ways {
        match ask() {
            Ok(arches) if arches.is_empty() => message += &format!("\n  {name}: lists none"),
            Ok(arches) => return Ok(arches),
            Err(why) => {
                // A script's traceback ends with what matters.
                let why = why.to_string();
                message += &format!("\n  {name}: {}", why.lines().last().unwrap_or_default());
            }
        }
    }
    Err((message + "\nrun `cuew doctor` for the cure").into())
}
