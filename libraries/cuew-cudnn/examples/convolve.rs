//! Filters an image with cuDNN, and checks the result on the CPU.

use std::error::Error;
use std::ptr::{self, null_mut};

use cuew_cudnn::*;
use cuew_gpu::Device;

/// The sides of the image, the filter and the result.
const IMAGE: usize = 20;
const FILTER: usize = 3;
const RESULT: usize = IMAGE - FILTER + 1;

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_cudnn::init()?;
    // Sums of small whole numbers are exact in any order.
    let image: Vec<f32> = (0..IMAGE * IMAGE).map(|i| (i * i % 11) as f32).collect();
    let filter: Vec<f32> = (0..FILTER * FILTER).map(|i| i as f32 - 3.0).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let (x, w) = (stream.upload(&image)?, stream.upload(&filter)?);
    let y = stream.alloc_zeroed::<f32>(RESULT * RESULT)?;

    let (mut handle, mut of_w, mut how) = (null_mut(), null_mut(), null_mut());
    let (mut of_x, mut of_y) = (null_mut(), null_mut());
    let (layout, real, side) = (CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, FILTER as i32);
    let algorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
    let [one, zero] = [&1.0_f32, &0.0].map(|it| ptr::from_ref(it).cast());
    // SAFETY: the buffers have the sizes given, and are used only on their own stream.
    stream.lend(|raw| unsafe {
        cudnnCreate(&mut handle).result()?;
        cudnnSetStream(handle, raw).result()?;
        for (tensor, side) in [(&mut of_x, IMAGE as i32), (&mut of_y, RESULT as i32)] {
            cudnnCreateTensorDescriptor(tensor).result()?;
            cudnnSetTensor4dDescriptor(*tensor, layout, real, 1, 1, side, side).result()?;
        }
        cudnnCreateFilterDescriptor(&mut of_w).result()?;
        cudnnSetFilter4dDescriptor(of_w, real, layout, 1, 1, side, side).result()?;
        cudnnCreateConvolutionDescriptor(&mut how).result()?;
        cudnnSetConvolution2dDescriptor(how, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, real)
            .result()?;

        let mut bytes = 0;
        cudnnGetConvolutionForwardWorkspaceSize(
            handle, of_x, of_w, how, of_y, algorithm, &mut bytes,
        )
        .result()?;
        let work = stream.alloc_zeroed::<u8>(bytes)?;
        let (x, w, y, room) =
            (x.as_raw() as _, w.as_raw() as _, y.as_raw() as _, work.as_raw() as _);
        cudnnConvolutionForward(
            handle, one, of_x, x, of_w, w, how, algorithm, room, bytes, zero, of_y, y,
        )
        .result()?;
        stream.synchronize()?;

        cudnnDestroyConvolutionDescriptor(how).result()?;
        cudnnDestroyFilterDescriptor(of_w).result()?;
        cudnnDestroyTensorDescriptor(of_x).result()?;
        cudnnDestroyTensorDescriptor(of_y).result()?;
        Ok(cudnnDestroy(handle).result()?)
    })?;

    let under =
        |at: usize, i: usize| image[(at / RESULT + i / FILTER) * IMAGE + at % RESULT + i % FILTER];
    let element =
        |at| filter.iter().enumerate().map(|(i, weight)| weight * under(at, i)).sum::<f32>();
    assert!((0..RESULT * RESULT).map(element).eq(y.to_vec()?), "the GPU and the CPU disagree");
    println!("cuDNN {} is right on {}", library.version(), device.name()?);
    Ok(())
}
