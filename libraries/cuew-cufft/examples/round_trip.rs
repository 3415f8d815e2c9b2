//! Transforms a signal with cuFFT, checks the spectrum on the CPU, and transforms it back.

use std::error::Error;
use std::f64::consts::TAU;

use cuew_cufft::*;
use cuew_gpu::Device;

const N: usize = 240;

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_cufft::init()?;
    let signal: Vec<f64> = (0..N).map(|i| (i * i % 17) as f64 - 8.0).collect();

    let device = Device::open(0)?;
    let stream = device.stream()?;
    let x = stream.upload(&signal)?;
    let spectrum = stream.alloc_zeroed::<[f64; 2]>(N / 2 + 1)?;
    let (real, complex) = (x.as_raw() as _, spectrum.as_raw() as _);
    let (mut there, mut back) = (0, 0);
    // SAFETY: the buffers have the plans' sizes, and are used only on their own stream.
    stream.lend(|stream| unsafe {
        for (plan, kind) in [(&mut there, CUFFT_D2Z), (&mut back, CUFFT_Z2D)] {
            cufftPlan1d(plan, N as i32, kind, 1).result()?;
            cufftSetStream(*plan, stream).result()?;
        }
        Ok(cufftExecD2Z(there, real, complex).result()?)
    })?;
    let waves = spectrum.to_vec()?;
    // SAFETY: likewise.
    stream.lend(|_| Ok(unsafe { cufftExecZ2D(back, complex, real) }.result()?))?;
    let scaled = x.to_vec()?;
    for plan in [there, back] {
        // SAFETY: its work is done, and it is not used again.
        stream.lend(|_| Ok(unsafe { cufftDestroy(plan) }.result()?))?;
    }

    for (k, wave) in waves.iter().enumerate() {
        let term = |f: fn(f64) -> f64, i: usize| signal[i] * f(-TAU * (i * k) as f64 / N as f64);
        let [re, im] = [f64::cos, f64::sin].map(|f| (0..N).map(|i| term(f, i)).sum::<f64>());
        assert!((re - wave[0]).hypot(im - wave[1]) < 1e-8, "the GPU and the CPU disagree");
    }
    // cuFFT leaves it to us to divide by the length.
    assert!(signal.iter().zip(scaled).all(|(x, y)| (x - y / N as f64).abs() < 1e-10));
    println!("cuFFT {} is right on {}", library.version(), device.name()?);
    Ok(())
}
