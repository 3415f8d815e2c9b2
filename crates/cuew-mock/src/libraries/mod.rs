//! The libraries that the machine has. Each but the driver and NVRTC is a feature, and a folder here.

#[cfg(feature = "libraries")]
#[allow(dead_code, unused_imports, unused_macros, reason = "each library needs its own part of it")]
mod common;

#[cfg(feature = "cublas")]
mod cublas;
#[cfg(feature = "matmul")]
mod cublaslt;
#[cfg(feature = "conv")]
mod cudnn;
#[cfg(feature = "fft")]
mod cufft;
#[cfg(feature = "random")]
mod curand;
#[cfg(feature = "collectives")]
mod nccl;

use crate::export::Library;
use crate::models;

pub(crate) const LIBRARIES: &[Library] = &[
    models::DRIVER,
    models::NVRTC,
    #[cfg(feature = "cublas")]
    cublas::LIBRARY,
    #[cfg(feature = "matmul")]
    cublaslt::LIBRARY,
    #[cfg(feature = "fft")]
    cufft::LIBRARY,
    #[cfg(feature = "random")]
    curand::LIBRARY,
    #[cfg(feature = "conv")]
    cudnn::LIBRARY,
    #[cfg(feature = "collectives")]
    nccl::LIBRARY,
];

/// Each library's feature, for the error of a program that loads the library without it.
pub(crate) const FEATURES: &[(&str, &str)] = &[
    ("cublas", "cublas"),
    ("cublaslt", "matmul"),
    ("cufft", "fft"),
    ("curand", "random"),
    ("cudnn", "conv"),
    ("nccl", "collectives"),
];
