//! GPUs: listing them, asking about them and opening them.

use std::ops::Deref;
use std::sync::Arc;

use cuew::*;

use crate::Result;
use crate::context::{Context, Current};
use crate::error::{call, refuse};

/// A GPU that need not be open. Asking about it creates no context and takes none of its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceInfo {
    ordinal: usize,
    raw: CUdevice,
}

impl DeviceInfo {
    pub(crate) fn all() -> Result<Vec<Self>> {
        cuew_init()?;
        let mut count = 0;
        // SAFETY: `count` outlives the call that writes it.
        unsafe { call!(cuInit(0)).and_then(|()| call!(cuDeviceGetCount(&mut count))) }?;
        let get = |ordinal| {
            let mut raw = 0;
            // SAFETY: `raw` outlives the call.
            unsafe { call!(cuDeviceGet(&mut raw, ordinal)) }?;
            Ok(Self { ordinal: ordinal as usize, raw })
        };
        (0..count).map(get).collect()
    }

    /// Its number for [`Device::open`].
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// Its name, such as `NVIDIA H200`.
    pub fn name(&self) -> Result<String> {
        let mut name = [0; 256];
        // SAFETY: `name` is as long as the driver is told.
        unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.raw)) }?;
        Ok(crate::module::text_before_nul(&name))
    }

    /// Its UUID, which unlike the ordinal is the same in every process.
    pub fn uuid(&self) -> Result<[u8; 16]> {
        let mut uuid = CUuuid::default();
        // SAFETY: `uuid` outlives the call.
        unsafe { call!(cuDeviceGetUuid(&mut uuid, self.raw)) }?;
        Ok(bytemuck::cast(uuid.bytes))
    }

    /// Its compute capability, such as 9.0.
    pub fn capability(&self) -> Result<Version> {
        let major = self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(Version::new(major as u32, minor as u32))
    }

    /// The size of its memory in bytes.
    pub fn total_memory(&self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: `bytes` outlives the call.
        unsafe { call!(cuDeviceTotalMem(&mut bytes, self.raw)) }?;
        Ok(bytes)
    }

    /// Any attribute, such as [`cuew::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT`].
    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: `value` outlives the call.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, self.raw)) }?;
        Ok(value)
    }

    /// The driver's handle of the GPU. [`Device::as_raw`] gives the context.
    pub fn raw_device(&self) -> CUdevice {
        self.raw
    }
}

/// An open GPU: a context on it. Clones share the context, which lives as long as anything made
/// from it. It has the methods of [`DeviceInfo`] too.
///
/// ```no_run
/// for gpu in cuew_gpu::Device::list()? {
///     println!("{}: {}, capability {}", gpu.ordinal(), gpu.name()?, gpu.capability()?);
/// }
/// println!("{} bytes free", cuew_gpu::Device::open(0)?.free_memory()?);
/// # Ok::<(), cuew_gpu::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Device(pub(crate) Arc<Context>);

impl Device {
    /// Every GPU, unopened. On a machine with none, the error says why.
    pub fn list() -> Result<Vec<DeviceInfo>> {
        DeviceInfo::all()
    }

    /// Opens a GPU's primary context, which the CUDA runtime and most libraries share.
    pub fn open(ordinal: usize) -> Result<Self> {
        let devices = Self::list()?;
        let Some(&device) = devices.get(ordinal) else {
            refuse!(
                NotFound,
                "there is no GPU {ordinal}: the driver sees {}, numbered from 0 \
                 (CUDA_VISIBLE_DEVICES can hide some)",
                devices.len()
            );
        };
        Ok(Self(Arc::new(Context::retain_primary(device)?)))
    }

    /// Takes over a context, and destroys it after its last use. After an error it is still yours.
    ///
    /// # Safety
    /// It must be from `cuCtxCreate`, so not a primary context, and nothing else may destroy it.
    pub unsafe fn from_raw(context: CUcontext) -> Result<Self> {
        // SAFETY: the caller hands it over.
        Ok(Self(Arc::new(unsafe { Context::adopt(context, true) }?)))
    }

    /// Uses a context that stays somebody else's.
    ///
    /// # Safety
    /// It must stay valid until the device and everything made from it are dropped.
    pub unsafe fn borrow_raw(context: CUcontext) -> Result<Self> {
        // SAFETY: the caller keeps it valid.
        Ok(Self(Arc::new(unsafe { Context::adopt(context, false) }?)))
    }

    /// The context.
    pub fn as_raw(&self) -> CUcontext {
        self.0.raw
    }

    /// Gives the context away, also on behalf of clones. Once all that was made from it is dropped,
    /// release it with `cuDevicePrimaryCtxRelease` if it came from [`open`](Self::open), or with
    /// `cuCtxDestroy` if from [`from_raw`](Self::from_raw).
    pub fn into_raw(self) -> CUcontext {
        self.0.disown();
        self.0.raw
    }

    /// Makes the context current on this thread, for raw calls, until the guard is dropped.
    pub fn enter(&self) -> Result<Entered> {
        // SAFETY: the guard holds the context.
        let current = unsafe { Current::push(self.0.raw) }?;
        Ok(Entered { _current: current, _device: self.clone() })
    }

    /// How many bytes of its memory are free.
    pub fn free_memory(&self) -> Result<usize> {
        let _current = self.0.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: both outlive the call.
        unsafe { call!(cuMemGetInfo(&mut free, &mut total)) }?;
        Ok(free)
    }
}

impl Deref for Device {
    type Target = DeviceInfo;

    fn deref(&self) -> &DeviceInfo {
        &self.0.device
    }
}

/// From [`Device::enter`]. Dropping it pops the thread's stack of contexts, so drop nested guards
/// innermost first. If it is forgotten, the context stays current and alive.
#[derive(Debug)]
#[must_use = "the context is current only while this lives"]
pub struct Entered {
    _current: Current,
    _device: Device,
}
