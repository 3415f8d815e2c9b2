//! Listing GPUs, and asking about them.

use cuew::*;

use crate::error::{Placed, Result};
use crate::macros::call;
use crate::text::text_before_nul;

/// A GPU that need not be open. Asking about it creates no context and takes none of its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceInfo {
    ordinal: usize,
    raw: CUdevice,
}

impl DeviceInfo {
    #[track_caller]
    pub(crate) fn all() -> Result<Vec<Self>> {
        cuew_init()?;
        let mut count = 0;
        // SAFETY: `count` outlives the call that writes it.
        unsafe {
            call!(cuInit(0))?;
            call!(cuDeviceGetCount(&mut count))?;
        }
        let get = |ordinal| {
            let mut raw = 0;
            // SAFETY: `raw` outlives the call.
            unsafe { call!(cuDeviceGet(&mut raw, ordinal)) }?;
            Ok(Self { ordinal: ordinal as usize, raw })
        };
        (0..count).map(get).collect::<Result<_>>().here()
    }

    /// Its number for [`Device::open`](crate::Device::open).
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// Its name, such as `NVIDIA H200`.
    #[track_caller]
    pub fn name(&self) -> Result<String> {
        let mut name = [0; 256];
        // SAFETY: `name` is as long as the driver is told.
        unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.raw)) }?;
        Ok(text_before_nul(&name))
    }

    /// Its UUID, which unlike the ordinal is the same in every process.
    #[track_caller]
    pub fn uuid(&self) -> Result<[u8; 16]> {
        let mut uuid = CUuuid::default();
        // SAFETY: `uuid` outlives the call.
        unsafe { call!(cuDeviceGetUuid(&mut uuid, self.raw)) }?;
        Ok(bytemuck::cast(uuid.bytes))
    }

    /// Its compute capability, such as 9.0.
    #[track_caller]
    pub fn capability(&self) -> Result<Version> {
        let major = self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(Version::new(major as u32, minor as u32))
    }

    /// The size of its memory in bytes.
    #[track_caller]
    pub fn total_memory(&self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: `bytes` outlives the call.
        unsafe { call!(cuDeviceTotalMem(&mut bytes, self.raw)) }?;
        Ok(bytes)
    }

    /// Any attribute, such as [`cuew::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT`].
    #[track_caller]
    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: `value` outlives the call.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, self.raw)) }?;
        Ok(value)
    }

    /// The driver's handle of the GPU. [`Device::as_raw`](crate::Device::as_raw) gives the context.
    pub fn raw_device(&self) -> CUdevice {
        self.raw
    }
}
