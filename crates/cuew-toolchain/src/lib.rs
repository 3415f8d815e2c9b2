//! Version numbers of CUDA drivers and toolkits.

mod version;

pub use version::{ParseVersionError, Version};
