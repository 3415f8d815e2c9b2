//! `y = a * x + y` on the GPU, checked against the CPU.

use cuew_gpu::{Device, Grid, Program, Result};

const SOURCE: &str = r#"
extern "C" __global__ void saxpy(float a, const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < n) y[i] = fmaf(a, x[i], y[i]);
}"#;

fn main() -> Result<()> {
    let n: usize = 1_000_003;
    let host_x: Vec<f32> = (0..n).map(|i| i as f32).collect();
    let host_y: Vec<f32> = host_x.iter().map(|x| x.sin()).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let saxpy = device.compile(&Program::new(SOURCE))?.function("saxpy")?;
    let (x, mut y) = (stream.upload(&host_x)?, stream.upload(&host_y)?);
    // SAFETY: the arguments are the kernel's, and both buffers hold `n` elements.
    unsafe { stream.launch(&saxpy, Grid::linear(n), (2.0f32, &x, &mut y, n))? };
    let result = y.to_vec()?;

    let expected = host_x.iter().zip(&host_y).map(|(x, y)| x.mul_add(2.0, *y));
    assert!(expected.eq(result), "the GPU and the CPU disagree");
    println!("{n} elements are right on {}", device.name()?);
    Ok(())
}
