//! What only some drivers and GPUs can do.

use cuew::*;

use crate::error::Result;
use crate::info::DeviceInfo;
use crate::macros::refuse;

pub(crate) struct Feature {
    name: &'static str,
    driver: Version,
    /// The GPU has it if this attribute is at least so much.
    attribute: (CUdevice_attribute, i32),
    /// Which GPUs do.
    gpus: &'static str,
}

const ANY_DRIVER: Version = Version::new(11, 0);
const HOPPER: &str = "a GPU of capability 9.0 or later";

pub(crate) const POOLS: Feature = Feature {
    name: "a memory pool",
    driver: Version::new(11, 2),
    attribute: (CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1),
    gpus: "a GPU that supports pools",
};

pub(crate) const MANAGED: Feature = Feature {
    name: "managed memory",
    driver: ANY_DRIVER,
    attribute: (CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1),
    gpus: "a GPU that supports it",
};

/// Without it, the host crashes if it touches managed memory while any kernel runs.
pub(crate) const MANAGED_ON_DEMAND: Feature = Feature {
    name: "moving managed memory while kernels may run",
    driver: ANY_DRIVER,
    attribute: (CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1),
    gpus: "concurrent managed access, which Windows and most Tegras lack",
};

pub(crate) const PRIORITIES: Feature = Feature {
    name: "a stream's priority",
    driver: ANY_DRIVER,
    attribute: (CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 1),
    gpus: "a GPU that supports priorities",
};

pub(crate) const COOPERATIVE: Feature = Feature {
    name: "a cooperative launch",
    driver: ANY_DRIVER,
    attribute: (CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1),
    gpus: "a GPU that supports it, as most of capability 6.0 or later do",
};

pub(crate) const CLUSTERS: Feature = Feature {
    name: "a launch in clusters",
    driver: Version::new(11, 8),
    attribute: (CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 1),
    gpus: HOPPER,
};

pub(crate) const PROGRAMMATIC: Feature = Feature {
    name: "a programmatic dependent launch",
    driver: Version::new(11, 8),
    attribute: (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9),
    gpus: HOPPER,
};

pub(crate) const PROGRAMMATIC_IN_GRAPH: Feature = Feature {
    name: "a programmatic dependent launch in a graph",
    driver: Version::new(12, 3),
    ..PROGRAMMATIC
};

impl Feature {
    #[track_caller]
    pub fn is_on(&self, device: DeviceInfo) -> Result<bool> {
        // An older driver would refuse the question.
        let (attribute, least) = self.attribute;
        Ok(cuew_init()?.version() >= self.driver && device.attribute(attribute)? >= least)
    }

    #[track_caller]
    pub fn require(&self, device: DeviceInfo) -> Result<()> {
        if self.is_on(device)? {
            return Ok(());
        }
        let (Self { name, driver, gpus, .. }, present) = (self, cuew_init()?.version());
        if present < *driver {
            refuse!(Unsupported, "{name} needs driver {driver} or later, and this is {present}");
        }
        let (gpu, capability) = (device.name()?, device.capability()?);
        refuse!(Unsupported, "{name} needs {gpus}, and this is {gpu} of capability {capability}")
    }
}
