//! Solves a linear system with cuSOLVER, and checks the solution on the CPU.

use std::error::Error;
use std::ptr;

use cuew_cusolver::*;
use cuew_gpu::Device;

const N: usize = 60;

/// The example `torch_solve` calls this too.
pub fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_cusolver::init()?;
    // Column-major, with a diagonal that is large enough to make it regular.
    let element = |i: usize| (i * i % 13) as f64 - 6.0 + if i % N == i / N { 400.0 } else { 0.0 };
    let host_a: Vec<f64> = (0..N * N).map(element).collect();
    let host_b: Vec<f64> = (0..N).map(|i| i as f64).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let (a, x) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let (pivots, info) = (stream.alloc_zeroed::<i32>(N)?, stream.upload(&[-1_i32])?);

    let (n, a_at, x_at) = (N as i32, a.as_raw() as *mut f64, x.as_raw() as _);
    let (pivots_at, info_at) = (pivots.as_raw() as *mut i32, info.as_raw() as _);
    let (mut handle, mut length) = (ptr::null_mut(), 0);
    // SAFETY: the buffers have the sizes given, and are used only on their own stream.
    stream.lend(|raw| unsafe {
        cusolverDnCreate(&mut handle).result()?;
        cusolverDnSetStream(handle, raw).result()?;
        cusolverDnDgetrf_bufferSize(handle, n, n, a_at, n, &mut length).result()?;
        let work = stream.alloc_zeroed::<f64>(length as usize)?;
        cusolverDnDgetrf(handle, n, n, a_at, n, work.as_raw() as _, pivots_at, info_at).result()?;
        cusolverDnDgetrs(handle, CUBLAS_OP_N, n, 1, a_at, n, pivots_at, x_at, n, info_at)
            .result()?;
        stream.synchronize()?;
        Ok(cusolverDnDestroy(handle).result()?)
    })?;
    assert_eq!(info.to_vec()?, [0]);

    let x = x.to_vec()?;
    for (row, b) in host_b.iter().enumerate() {
        let sum: f64 = (0..N).map(|column| host_a[column * N + row] * x[column]).sum();
        assert!((sum - b).abs() < 1e-10, "the GPU and the CPU disagree");
    }
    println!("cuSOLVER {} is right on {}", library.version(), device.name()?);
    Ok(())
}
