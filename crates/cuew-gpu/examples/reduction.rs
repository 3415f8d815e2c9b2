//! Sums an array with a template that NVRTC instantiates, using dynamic shared memory and a global.

use cuew_gpu::{Device, Grid, Program, Result};

const SOURCE: &str = r#"
#include "total.h"

template <class T> __global__ void sum(const T *values, size_t n) {
    extern __shared__ Total partial[];
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    partial[threadIdx.x] = i < n ? values[i] : 0;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(&total, partial[0]);
}"#;

const HEADER: &str = "using Total = unsigned long long; __device__ Total total = 0;";
const THREADS: u32 = 512;

fn main() -> Result<()> {
    let host: Vec<u32> = (0..100_003_u32).map(|i| i.wrapping_mul(2_654_435_761)).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let program = Program::new(SOURCE).header("total.h", HEADER).name_expression("sum<unsigned>");
    let module = device.compile(&program)?;
    let sum = module.function("sum<unsigned>")?;

    let values = stream.upload(&host)?;
    let shared_bytes = THREADS * size_of::<u64>() as u32;
    let grid = Grid::covering([host.len()], [THREADS]).shared_memory(shared_bytes);
    // SAFETY: the arguments are the kernel's, and a block is a power of two with a `Total` a thread.
    unsafe { stream.launch(&sum, grid, (&values, values.len()))? };
    let total = module.global::<u64>(&stream, "total")?.to_vec()?[0];

    assert_eq!(total, host.iter().copied().map(u64::from).sum());
    let blocks = sum.occupancy(THREADS, shared_bytes)?;
    println!("the sum is {total}, with {blocks} blocks on each multiprocessor");
    Ok(())
}
