//! A shared library that launches a kernel on PyTorch's tensors and stream. `check.py` calls it.

use std::sync::LazyLock;

use cuew_gpu::cuew::{CUdeviceptr, CUstream};
use cuew_gpu::{Buffer, Device, Function, Grid, Program, Result, Stream};

const SOURCE: &str = r#"
extern "C" __global__ void saxpy(float a, const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"#;

/// In the primary context, which PyTorch uses too.
static SAXPY: LazyLock<Result<Function>> =
    LazyLock::new(|| Device::open(0)?.compile(&Program::new(SOURCE))?.function("saxpy"));

/// Queues `y += a * x`. If that fails, it prints why and returns false.
///
/// # Safety
/// `stream` must be a stream of GPU 0, on which `x` and `y` are distinct arrays of `n` floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn saxpy(
    stream: CUstream,
    a: f32,
    x: CUdeviceptr,
    y: CUdeviceptr,
    n: usize,
) -> bool {
    let queued = SAXPY.as_ref().map_err(Clone::clone).and_then(|saxpy| {
        // SAFETY: the caller vouches for the handles, and the arguments are the kernel's.
        unsafe {
            let stream = Stream::borrow_raw(saxpy.module().device(), stream)?;
            let [x, mut y] = [x, y].map(|address| Buffer::<f32>::borrow_raw(&stream, address, n));
            stream.launch(saxpy, Grid::linear(n), (a, &x, &mut y, n))
        }
    });
    queued.inspect_err(|error| eprintln!("saxpy: {error}")).is_ok()
}
