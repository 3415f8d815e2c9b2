//! Forward convolutions with cuDNN.

// From the bottom up.
pub mod result {
    //! cuDNN's error.

    use super::sys;

    crate::errors::status_error!(CudnnError(sys::cudnnStatus_t) or sys::CUDNN_STATUS_EXECUTION_FAILED);
}

mod handle;

mod descriptors;

mod convolution;

pub mod safe {
    //! All that needs no raw handle.

    pub use super::convolution::ConvForward;
    pub use super::descriptors::{
        ConvDescriptor, CudnnDataType, FilterDescriptor, TensorDescriptor,
    };
    pub use super::handle::Cudnn;
    pub use super::result::CudnnError;
}

pub use cuew_cudnn as sys;
pub use safe::*;
