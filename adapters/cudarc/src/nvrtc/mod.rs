//! Compiling CUDA C++ to PTX while the program runs.

pub mod result {
    //! NVRTC's error.

    crate::errors::status_error!(NvrtcError(super::sys::nvrtcResult));
}

pub mod safe;

pub use cuew::nvrtc as sys;
pub use safe::*;
