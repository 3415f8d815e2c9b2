//! Raw calls that must give the same codes and data on the mock and on a real GPU.
//!
//! Each scenario is two tests: `on_the_mock`, and `on_a_gpu`, which is ignored by default and wants
//! driver 13.0 or later. Only what NVIDIA's driver answers in a defined way belongs here.
#![cfg(target_pointer_width = "64")]

mod captures;
mod contexts;
mod graphs;
mod kernels;
mod memory;
mod pointers;
mod pools;
#[cfg(feature = "cublas")]
mod products;
mod rig;
mod streams;
