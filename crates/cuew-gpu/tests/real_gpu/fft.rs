//! The layer `fft` beside PyTorch, on shapes that are too large for a plain sum.

use cuew_gpu::fft::{Complex, Plan, Sample};
use cuew_gpu::{Device, ErrorKind, Result, Stream};
use fastrand::Rng;

use crate::either::fft::{Number, assert_near, noise};
use crate::torch;

/// It runs on the CPU, and so does not use cuFFT. Each case is a header and a complex signal.
const SCRIPT: &str = r#"
for header in inputs:
    is_real, *shape = map(int, header)
    signal, dims = torch.view_as_complex(next(inputs).view(*shape, 2)), tuple(range(1, len(shape)))
    spectrum = torch.fft.rfftn(signal.real, dim=dims) if is_real else torch.fft.fftn(signal, dim=dims)
    outputs.append(torch.view_as_real(spectrum))
"#;

fn compare<T: Number + Sample<Bin: Number>>(stream: &Stream, rng: &mut Rng) -> Result<()> {
    let mut shapes = vec![vec![1, 1 << 20], vec![3, 100_003], vec![70_000, 5], vec![2, 64, 64, 64]];
    for longest in [[30_000].as_slice(), &[300; 2], &[50; 3]].repeat(8) {
        shapes.push([5].iter().chain(longest).map(|longest| rng.usize(1..=*longest)).collect());
    }
    let signals = Vec::from_iter(shapes.iter().map(|it| noise::<T>(rng, it.iter().product())));
    let inputs = shapes.iter().zip(&signals).flat_map(|(shape, signal)| {
        let header = [T::IS_REAL.into()].into_iter().chain(shape.iter().map(|it| *it as f64));
        [header.collect(), signal.iter().flat_map(|it| [it.widen().re, it.widen().im]).collect()]
    });
    let spectra = torch::run(SCRIPT, &Vec::from_iter(inputs));
    assert_eq!(spectra.len(), shapes.len());

    for ((shape, host), expected) in shapes.iter().zip(signals).zip(spectra) {
        let (plan, what) =
            (Plan::<T>::batched(stream, shape[0], &shape[1..])?, format!("{shape:?}"));
        let (mut signal, mut spectrum) =
            (stream.upload(&host)?, stream.alloc_zeroed(plan.spectrum_len())?);
        plan.forward(&signal, &mut spectrum)?;
        assert_near(&signal.to_vec()?, &Vec::from_iter(host.iter().map(|it| it.widen())), &what);
        plan.inverse(&spectrum, &mut signal)?;
        assert_near(&spectrum.to_vec()?, cuew_gpu::bytemuck::cast_slice(&expected), &what);
        let scaled = Vec::from_iter(host.iter().map(|it| it.widen() * plan.points() as f64));
        assert_near(&signal.to_vec()?, &scaled, &what);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU, cuFFT and PyTorch"]
fn random_shapes_give_what_pytorch_gives() -> Result<()> {
    let (stream, rng) = (&Device::open(0)?.stream()?, &mut Rng::with_seed(1));
    compare::<f32>(stream, rng)?;
    compare::<f64>(stream, rng)?;
    compare::<Complex<f32>>(stream, rng)?;
    compare::<Complex<f64>>(stream, rng)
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
