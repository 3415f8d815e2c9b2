//! The layer `fft` beside PyTorch, on shapes that are too large for a plain sum.

use std::any::type_name;

use cuew_gpu::fft::{Complex, Plan, Sample};
use cuew_gpu::{Device, ErrorKind, Result, Stream, bytemuck};
use fastrand::Rng;

use crate::either::fft::{Number, assert_near, noise, roundings};
use crate::torch;

/// It runs on the CPU in `f64`, and so does not use cuFFT. Each case is a shape and a complex signal.
const SCRIPT: &str = r#"
for shape in inputs:
    signal = torch.view_as_complex(next(inputs).view(*map(int, shape), 2))
    dims = tuple(range(1, len(shape)))
    outputs += map(torch.view_as_real, [torch.fft.rfftn(signal.real, dim=dims), torch.fft.fftn(signal, dim=dims)])
"#;

/// A shape is a count and then sides.
fn compare<T: Number + Sample<Bin: Number>>(
    stream: &Stream,
    shape: &[usize],
    signal: &[Complex<f32>],
    expected: &[f64],
) -> Result<()> {
    let plan = Plan::<T>::batched(stream, shape[0], &shape[1..])?;
    let what = format!("{shape:?} of {}", type_name::<T>());
    let host = Vec::from_iter(signal.iter().map(|it| T::narrow(it.widen())));
    let (mut signal, mut spectrum) =
        (stream.upload(&host)?, stream.alloc_zeroed(plan.spectrum_len())?);
    plan.forward(&signal, &mut spectrum)?;
    assert_near(&signal.to_vec()?, &Vec::from_iter(host.iter().map(|it| it.widen())), &what);
    plan.inverse(&spectrum, &mut signal)?;
    let scaled = Vec::from_iter(host.iter().map(|it| it.widen() * plan.points() as f64));
    assert_near(&signal.to_vec()?, &scaled, &what);
    // The second term is for PyTorch's own error, which in `f64` is the larger one.
    let error = roundings(&spectrum.to_vec()?, bytemuck::cast_slice(expected)) * T::EPSILON;
    assert!(error < 30.0 * T::EPSILON + 1e-12, "{what} is off by {error}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU, cuFFT and PyTorch"]
fn random_shapes_give_what_pytorch_gives() -> Result<()> {
    let (stream, rng) = (&Device::open(0)?.stream()?, &mut Rng::with_seed(1));
    let mut shapes = vec![
        vec![1, 1 << 20],
        vec![3, 100_003],
        vec![70_000, 5],
        vec![2, 64, 64, 64],
        vec![3, 3502],
    ];
    for longest in [[30_000].as_slice(), &[300; 2], &[50; 3]].repeat(8) {
        shapes.push([5].iter().chain(longest).map(|longest| rng.usize(1..=*longest)).collect());
    }
    let signals =
        Vec::from_iter(shapes.iter().map(|it| noise::<Complex<f32>>(rng, it.iter().product())));
    let inputs = shapes.iter().zip(&signals).flat_map(|(shape, signal)| {
        let parts = bytemuck::cast_slice::<_, f32>(signal).iter().map(|it| f64::from(*it));
        [shape.iter().map(|it| *it as f64).collect(), parts.collect()]
    });
    let spectra = torch::run(SCRIPT, &Vec::from_iter(inputs));
    assert_eq!(spectra.len(), 2 * shapes.len());

    for ((shape, signal), [of_real, of_complex]) in
        shapes.iter().zip(&signals).zip(spectra.as_chunks().0)
    {
        compare::<f32>(stream, shape, signal, of_real)?;
        compare::<f64>(stream, shape, signal, of_real)?;
        compare::<Complex<f32>>(stream, shape, signal, of_complex)?;
        compare::<Complex<f64>>(stream, shape, signal, of_complex)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU and cuFFT"]
fn a_size_that_cufft_cannot_plan_is_an_error_that_names_it() -> Result<()> {
    let error = Plan::<f32>::new(&Device::open(0)?.stream()?, [(1 << 45) - 55]).unwrap_err();
    println!("{error}");
    assert!(error.to_string().contains("planning a transform of [35184372088777]"), "{error}");
    assert_ne!(error.kind(), ErrorKind::InvalidInput);
    Ok(())
}
