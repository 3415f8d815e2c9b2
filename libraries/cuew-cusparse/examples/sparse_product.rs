//! Multiplies a sparse matrix by a vector with cuSPARSE, and checks the product on the CPU.

use std::error::Error;
use std::ptr::{null, null_mut};

use cuew_cusparse::*;
use cuew_gpu::Device;

const N: usize = 500;
const PER_ROW: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_cusparse::init()?;
    // Compressed rows. Sums of small whole numbers are exact in any order.
    let host_starts: Vec<i32> = (0..=N).map(|row| (row * PER_ROW) as i32).collect();
    let column = |i: usize| i / PER_ROW % 100 + i % PER_ROW * 150;
    let host_columns: Vec<i32> = (0..N * PER_ROW).map(|i| column(i) as i32).collect();
    let host_values: Vec<f32> = (0..N * PER_ROW).map(|i| (i % 7) as f32 - 3.0).collect();
    let host_x: Vec<f32> = (0..N).map(|i| (i % 11) as f32).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let (starts, columns) = (stream.upload(&host_starts)?, stream.upload(&host_columns)?);
    let (values, x) = (stream.upload(&host_values)?, stream.upload(&host_x)?);
    let y = stream.alloc_zeroed::<f32>(N)?;

    let (mut handle, mut a, mut input, mut output) = (null_mut(), null(), null(), null_mut());
    let (n, count) = (N as i64, host_values.len() as i64);
    let [starts_at, columns_at, values_at] =
        [starts.as_raw(), columns.as_raw(), values.as_raw()].map(|it| it as _);
    let (index, base, real) = (CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    let (op, how) = (CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_SPMV_ALG_DEFAULT);
    let [one, zero] = [&1.0_f32, &0.0].map(|it| std::ptr::from_ref(it).cast());
    // SAFETY: the buffers have the sizes given, and are used only on their own stream.
    stream.lend(|raw| unsafe {
        cusparseCreate(&mut handle).result()?;
        cusparseSetStream(handle, raw).result()?;
        cusparseCreateConstCsr(
            &mut a, n, n, count, starts_at, columns_at, values_at, index, index, base, real,
        )
        .result()?;
        cusparseCreateConstDnVec(&mut input, n, x.as_raw() as _, real).result()?;
        cusparseCreateDnVec(&mut output, n, y.as_raw() as _, real).result()?;
        let mut bytes = 0;
        cusparseSpMV_bufferSize(handle, op, one, a, input, zero, output, real, how, &mut bytes)
            .result()?;
        let work = stream.alloc_zeroed::<u8>(bytes)?;
        cusparseSpMV(handle, op, one, a, input, zero, output, real, how, work.as_raw() as _)
            .result()?;
        stream.synchronize()?;
        cusparseDestroySpMat(a).result()?;
        cusparseDestroyDnVec(input).result()?;
        cusparseDestroyDnVec(output).result()?;
        Ok(cusparseDestroy(handle).result()?)
    })?;

    let term = |i: usize| host_values[i] * host_x[column(i)];
    let element = |row: usize| (row * PER_ROW..(row + 1) * PER_ROW).map(term).sum::<f32>();
    assert!((0..N).map(element).eq(y.to_vec()?), "the GPU and the CPU disagree");
    println!("cuSPARSE {} is right on {}", library.version(), device.name()?);
    Ok(())
}
