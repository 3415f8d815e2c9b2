//! Takes the high note out of a chord, with a Fourier transform.

use std::f32::consts::TAU;

use cuew_gpu::fft::Plan;
use cuew_gpu::{Device, Result};

const SAMPLES: usize = 1000;

fn note(cycles: usize, at: usize) -> f32 {
    (TAU * (cycles * at % SAMPLES) as f32 / SAMPLES as f32).sin()
}

fn main() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let plan = Plan::<f32>::new(&stream, [SAMPLES])?;
    let mut sound =
        stream.upload(&Vec::from_iter((0..SAMPLES).map(|at| note(5, at) + note(200, at))))?;
    let mut spectrum = stream.alloc_zeroed(plan.spectrum_len())?;

    plan.forward(&sound, &mut spectrum)?;
    spectrum.slice_mut(100..)?.zero()?;
    plan.inverse_overwriting(&mut spectrum, &mut sound)?;

    for (at, value) in sound.to_vec()?.into_iter().enumerate() {
        assert!((value / plan.points() as f32 - note(5, at)).abs() < 1e-4);
    }
    println!("only the low note is left");
    Ok(())
}
