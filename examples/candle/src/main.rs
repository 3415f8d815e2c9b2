//! One binary of candle that uses a GPU if there is one, and otherwise says why not and uses the CPU.

use candle_core::{Device, Result, Tensor};

fn main() -> Result<()> {
    let device = Device::new_cuda(0).unwrap_or_else(|why| {
        println!("staying on the CPU: {why}");
        Device::Cpu
    });
    let x = Tensor::arange(0f32, 6.0, &device)?.reshape((2, 3))?;
    let y = (x.matmul(&x.t()?)? + 1.0)?;
    println!("{:?} computes {:?}", device.location(), y.to_vec2::<f32>()?);
    Ok(())
}
