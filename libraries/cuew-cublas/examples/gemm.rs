//! Multiplies two matrices with cuBLAS on a stream of `cuew-gpu`, and checks the product on the CPU.

use std::error::Error;
use std::ptr;

use cuew_cublas::*;
use cuew_gpu::Device;

const M: usize = 96;
const N: usize = 64;
const K: usize = 80;

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_cublas::init()?;
    // Column-major, as cuBLAS has them. Sums of small whole numbers are exact in any order.
    let host_a: Vec<f32> = (0..M * K).map(|i| (i % 7) as f32 - 3.0).collect();
    let host_b: Vec<f32> = (0..K * N).map(|i| (i % 5) as f32 - 2.0).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let (a, b) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let c = stream.alloc_zeroed::<f32>(M * N)?;

    let (m, n, k) = (M as i32, N as i32, K as i32);
    let (a_ptr, b_ptr, c_ptr) = (a.as_raw() as _, b.as_raw() as _, c.as_raw() as _);
    let mut handle = ptr::null_mut();
    // SAFETY: the buffers have the sizes given, and are used only on their own stream.
    stream.lend(|stream| unsafe {
        cublasCreate(&mut handle).result()?;
        cublasSetStream(handle, stream).result()?;
        let plain = CUBLAS_OP_N;
        Ok(cublasSgemm(handle, plain, plain, m, n, k, &1.0, a_ptr, m, b_ptr, k, &0.0, c_ptr, m)
            .result()?)
    })?;
    let product = c.to_vec()?;
    // SAFETY: its work is done, and it is not used again.
    stream.lend(|_| Ok(unsafe { cublasDestroy(handle) }.result()?))?;

    let element =
        |at: usize| (0..K).map(|i| host_a[i * M + at % M] * host_b[at / M * K + i]).sum::<f32>();
    assert!((0..M * N).map(element).eq(product), "the GPU and the CPU disagree");
    println!("cuBLAS {} is right on {}", library.version(), device.name()?);
    Ok(())
}
