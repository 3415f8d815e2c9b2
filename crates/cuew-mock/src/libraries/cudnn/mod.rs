//! The part of cuDNN that `cuew_gpu::conv` uses: its graph API, for graphs of one convolution.

// From the bottom up.
mod arithmetic;
mod objects;

mod engines;

mod descriptors;
mod execution;

use cuew::Version;
use cuew_cudnn::*;

use crate::argument::plain;
use crate::call::statuses;
use crate::export::Library;
use crate::libraries::common::lacking;

pub(super) const LIBRARY: Library = Library::new::<Cudnn, cudnnStatus_t>(
    |_| Version::new(9, 14),
    &[
        descriptors::ROWS,
        execution::ROWS,
        lacking!(
            cudnnGetVersion,
            cudnnGetMaxDeviceVersion,
            cudnnGetCudartVersion,
            cudnnGetErrorString
        ),
    ],
);

statuses! {
    cudnnStatus_t of Cudnn, CUDNN_STATUS_INTERNAL_ERROR;
}

plain! {
    [cudnnBackendDescriptorType_t] |raw| raw.0;
    [cudnnBackendAttributeName_t] |raw| raw.0;
    [cudnnBackendAttributeType_t] |raw| raw.0;
}
