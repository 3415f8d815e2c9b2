//! The interface of the crate cudarc 0.19, over cuew. `docs/moving/candle.md` says how to use it, and what it lacks.
//!
//! Nothing is linked and no version of CUDA is chosen. A library that is missing gives an error that says why.
//! Each `sys` module is the crate of cuew that binds that library.

// From the bottom up.
mod errors;
mod forwarding;
pub mod types;

pub mod nvrtc;

pub mod driver;

#[cfg(feature = "cublas")]
pub mod cublas;
#[cfg(feature = "cublaslt")]
pub mod cublaslt;
#[cfg(feature = "cudnn")]
pub mod cudnn;
#[cfg(feature = "curand")]
pub mod curand;
#[cfg(feature = "nccl")]
pub mod nccl;

macro_rules! only_raw_calls {
    ($($module:ident if $feature:literal is $bindings:ident;)*) => {$(
        /// This library has only its raw calls here.
        #[cfg(feature = $feature)]
        pub mod $module {
            pub use $bindings as sys;
        }
    )*};
}

only_raw_calls! {
    cufft if "cufft" is cuew_cufft;
    cufile if "cufile" is cuew_cufile;
    cupti if "cupti" is cuew_cupti;
    cusolver if "cusolver" is cuew_cusolver;
    cusolvermg if "cusolvermg" is cuew_cusolvermg;
    cusparse if "cusparse" is cuew_cusparse;
    cutensor if "cutensor" is cuew_cutensor;
    nvtx if "nvtx" is cuew_nvtx;
    runtime if "runtime" is cuew_cudart;
}
