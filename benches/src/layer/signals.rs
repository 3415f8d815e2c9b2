//! Random numbers and Fourier transforms, beside raw calls with kept handles and cudarc's safe layers.

use std::ptr::null_mut;

use cudarc::cufft::sys::{cufftType, float2};
use cudarc::cufft::{CudaFft, FftDirection};
use cudarc::curand::CudaRng;
use cuew_cufft::*;
use cuew_curand::*;
use cuew_gpu::fft::{self, Complex};
use cuew_gpu::random::Generator;

use super::rivals::{Rival, Rivals};
use crate::Result;
use crate::report::{Figure, Report};

/// So few that the host's time is what counts.
const LEN: usize = 1024;

/// A prime, for which cuFFT needs a work area.
const AWKWARD_LEN: usize = 100_003;

pub fn measure(rivals: &Rivals, report: &mut Report) -> Result<()> {
    let _current = rivals.ours.device().enter()?;
    report.add(normal(rivals)?);
    report.add(transform(rivals, LEN)?);
    report.add(transform(rivals, AWKWARD_LEN)?);
    Ok(())
}

fn normal(rivals: &Rivals) -> Result<Figure> {
    let (mut ours, mut x) =
        (Generator::new(&rivals.ours, 1)?, rivals.ours.alloc_zeroed::<f32>(LEN)?);
    let mut theirs = rivals
        .for_each_cudarc(|it| Ok((CudaRng::new(1, it.clone())?, it.alloc_zeros::<f32>(LEN)?)))?;
    let (mut raw, address) = (null_mut(), x.as_raw() as *mut f32);
    // SAFETY: `raw` outlives the first call, and the stream outlives the generator.
    unsafe {
        curandCreateGenerator(&mut raw, CURAND_RNG_PSEUDO_DEFAULT).result()?;
        curandSetStream(raw, rivals.raw).result()?;
    }
    let figure = rivals.compare_layers(format!("{LEN} normal numbers"), |rival| match rival {
        // SAFETY: the buffer has that many elements.
        Rival::Raw => Ok(unsafe { curandGenerateNormal(raw, address, LEN, 0.0, 1.0) }.result()?),
        Rival::Ours => Ok(ours.normal(&mut x, 0.0, 1.0)?),
        Rival::Cudarc(index) => {
            let (generator, x) = &mut theirs[index];
            Ok(generator.fill_with_normal(x, 0.0, 1.0)?)
        }
    });
    // SAFETY: it is ours.
    unsafe { curandDestroyGenerator(raw) }.result()?;
    figure
}

fn transform(rivals: &Rivals, len: usize) -> Result<Figure> {
    let (stream, mut raw) = (&rivals.ours, 0);
    let ours = fft::Plan::<Complex<f32>>::new(stream, [len])?;
    let (x, mut y) = (stream.alloc_zeroed(len)?, stream.alloc_zeroed(len)?);
    let mut theirs = rivals.for_each_cudarc(|it| {
        let plan = CudaFft::plan_1d(len as i32, cufftType::CUFFT_C2C, 1, it.clone())?;
        Ok((plan, it.alloc_zeros::<float2>(len)?, it.alloc_zeros::<float2>(len)?))
    })?;
    let (from, to) = (x.as_raw() as _, y.as_raw() as _);
    // SAFETY: `raw` outlives the first call, and the stream outlives the plan.
    unsafe {
        cufftPlan1d(&mut raw, len as i32, CUFFT_C2C, 1).result()?;
        cufftSetStream(raw, rivals.raw).result()?;
    }
    let figure =
        rivals.compare_layers(format!("a complex transform of {len}"), |rival| match rival {
            // SAFETY: both buffers have that many elements.
            Rival::Raw => Ok(unsafe { cufftExecC2C(raw, from, to, CUFFT_FORWARD) }.result()?),
            Rival::Ours => Ok(ours.forward(&x, &mut y)?),
            Rival::Cudarc(index) => {
                let (plan, x, y) = &mut theirs[index];
                Ok(plan.exec_c2c(x, y, FftDirection::Forward)?)
            }
        });
    // SAFETY: it is ours.
    unsafe { cufftDestroy(raw) }.result()?;
    figure
}
