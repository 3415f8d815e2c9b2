//! Draws random numbers with cuRAND on the GPU, and checks that it draws the same on the CPU.

use std::error::Error;
use std::ptr;

use cuew::library;
use cuew_curand::*;
use cuew_gpu::Device;

const N: usize = 100_000;

/// # Safety
/// `out` must have room for `N` numbers, where the generator puts them.
unsafe fn draw(generator: curandGenerator_t, out: *mut u32) -> Result<(), library::Error> {
    // SAFETY: the caller vouches for it.
    unsafe {
        curandSetPseudoRandomGeneratorSeed(generator, 2718).result()?;
        // The one order that does not depend on the GPU.
        curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY).result()?;
        curandGenerate(generator, out, N).result()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_curand::init()?;
    let (mut generator, mut on_cpu) = (ptr::null_mut(), vec![0; N]);
    // SAFETY: the numbers go to the host, and the generator is not used after its end.
    unsafe {
        curandCreateGeneratorHost(&mut generator, CURAND_RNG_PSEUDO_XORWOW).result()?;
        draw(generator, on_cpu.as_mut_ptr())?;
        curandDestroyGenerator(generator).result()?;
    }
    let mean = on_cpu.iter().map(|&it| f64::from(it) / f64::from(u32::MAX)).sum::<f64>() / N as f64;
    assert!((mean - 0.5).abs() < 0.005, "the mean is {mean}");

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let numbers = stream.alloc_zeroed::<u32>(N)?;
    // SAFETY: the buffer has `N` elements, and is used only on its own stream.
    stream.lend(|stream| unsafe {
        curandCreateGenerator(&mut generator, CURAND_RNG_PSEUDO_XORWOW).result()?;
        curandSetStream(generator, stream).result()?;
        Ok(draw(generator, numbers.as_raw() as _)?)
    })?;
    assert!(numbers.to_vec()? == on_cpu, "the GPU and the CPU disagree");
    // SAFETY: its work is done, and it is not used again.
    stream.lend(|_| Ok(unsafe { curandDestroyGenerator(generator) }.result()?))?;
    println!("cuRAND {} is right on {}", library.version(), device.name()?);
    Ok(())
}
