//! Adds two vectors on the GPU through the raw API, and checks the result.

use std::error::Error;
use std::ffi::{CStr, c_void};
use std::process::ExitCode;
use std::ptr::null_mut;

use cuew::*;

/// `sum[i] = a[i] + b[i]`, in a version of PTX that every driver from 11.0 on can compile.
const PTX: &CStr = c"
.version 6.0
.target sm_35
.address_size 64

.visible .entry vector_add(.param .u64 a, .param .u64 b, .param .u64 sum, .param .u32 len) {
    .reg .pred past_end;
    .reg .u32 block, block_size, thread, i, n;
    .reg .u64 base, address;
    .reg .f32 x, y;

    mov.u32 block, %ctaid.x;
    mov.u32 block_size, %ntid.x;
    mov.u32 thread, %tid.x;
    mad.lo.u32 i, block, block_size, thread;
    ld.param.u32 n, [len];
    setp.ge.u32 past_end, i, n;
    @past_end ret;

    ld.param.u64 base, [a];
    mad.wide.u32 address, i, 4, base;
    ld.f32 x, [address];
    ld.param.u64 base, [b];
    mad.wide.u32 address, i, 4, base;
    ld.f32 y, [address];
    add.f32 x, x, y;
    ld.param.u64 base, [sum];
    mad.wide.u32 address, i, 4, base;
    st.f32 [address], x;
    ret;
}";

const LEN: usize = 1_000_000;
const BLOCK_SIZE: u32 = 256;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            eprintln!("error: {why}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let driver = cuew_init()?;
    let a: Vec<f32> = (0..LEN).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|x| x.sqrt()).collect();
    let sum = add_on_gpu(&a, &b)?;
    if let Some(i) = (0..LEN).find(|&i| sum[i] != a[i] + b[i]) {
        return Err(format!("element {i} is {}, not {} + {}", sum[i], a[i], b[i]).into());
    }
    println!("added {LEN} pairs on a CUDA {} driver: every sum is right", driver.version());
    Ok(())
}

fn add_on_gpu(a: &[f32], b: &[f32]) -> Result<Vec<f32>, Box<dyn Error>> {
    assert_eq!(a.len(), b.len());
    let mut len = u32::try_from(a.len())?;
    let bytes = size_of_val(a);
    let mut sum = vec![0f32; a.len()];

    let (mut device, mut context, mut module, mut kernel) = (0, null_mut(), null_mut(), null_mut());
    let (mut gpu_a, mut gpu_b, mut gpu_sum) = (0, 0, 0);
    // SAFETY: all six vectors are `bytes` long, and `params` are what the kernel declares.
    unsafe {
        cuInit(0).result()?;
        cuDeviceGet(&mut device, 0).result()?;
        // This is the 13.x form. On a driver before 12.5 it calls the older one.
        cuCtxCreate(&mut context, null_mut(), 0, device).result()?;
        cuModuleLoadData(&mut module, PTX.as_ptr().cast()).result()?;
        cuModuleGetFunction(&mut kernel, module, c"vector_add".as_ptr()).result()?;

        for vector in [&mut gpu_a, &mut gpu_b, &mut gpu_sum] {
            cuMemAlloc(vector, bytes).result()?;
        }
        cuMemcpyHtoD(gpu_a, a.as_ptr().cast(), bytes).result()?;
        cuMemcpyHtoD(gpu_b, b.as_ptr().cast(), bytes).result()?;

        let blocks = len.div_ceil(BLOCK_SIZE);
        let mut params: [*mut c_void; 4] = [
            (&raw mut gpu_a).cast(),
            (&raw mut gpu_b).cast(),
            (&raw mut gpu_sum).cast(),
            (&raw mut len).cast(),
        ];
        let (stream, params) = (CU_STREAM_LEGACY, params.as_mut_ptr());
        cuLaunchKernel(kernel, blocks, 1, 1, BLOCK_SIZE, 1, 1, 0, stream, params, null_mut())
            .result()?;

        // The copy waits for the kernel, and the memory and the module go with the context.
        cuMemcpyDtoH(sum.as_mut_ptr().cast(), gpu_sum, bytes).result()?;
        cuCtxDestroy(context).result()?;
    }
    Ok(sum)
}
