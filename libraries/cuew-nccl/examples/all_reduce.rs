//! Reduces a buffer with NCCL over a world of one rank, and checks the result on the CPU.

use std::error::Error;
use std::ptr;

use cuew_gpu::Device;
use cuew_nccl::*;

const N: usize = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_nccl::init()?;
    let host_x: Vec<f32> = (0..N).map(|i| i as f32).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let (x, y) = (stream.upload(&host_x)?, stream.alloc_zeroed::<f32>(N)?);

    let (mut id, mut world, mut config) =
        (ncclUniqueId::default(), ptr::null_mut(), NCCL_CONFIG_INITIALIZER);
    config.blocking = 1;
    // With one rank a plain sum is a copy, so each rank's part is first multiplied by this.
    let (mut factor, mut sum) = (3.0_f32, ncclSum);
    // SAFETY: the buffers have `N` elements, and are used only on their own stream.
    stream.lend(|raw| unsafe {
        // In a larger world, one rank makes the id and sends its bytes to the others.
        ncclGetUniqueId(&mut id).result()?;
        ncclCommInitRankConfig(&mut world, 1, id, 0, &mut config).result()?;
        let factor = (&raw mut factor).cast();
        ncclRedOpCreatePreMulSum(&mut sum, factor, ncclFloat32, ncclScalarHostImmediate, world)
            .result()?;
        ncclAllReduce(x.as_raw() as _, y.as_raw() as _, N, ncclFloat32, sum, world, raw)
            .result()?;
        stream.synchronize()?;
        ncclRedOpDestroy(sum, world).result()?;
        Ok(ncclCommDestroy(world).result()?)
    })?;

    assert!(host_x.iter().map(|x| factor * x).eq(y.to_vec()?), "the GPU and the CPU disagree");
    println!("NCCL {} is right on {}", library.version(), device.name()?);
    Ok(())
}
