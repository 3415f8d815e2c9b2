//! Convolutions against PyTorch's, and tensors that are too large for the mock.

use cuew_gpu::conv::Convolution;
use cuew_gpu::half::{bf16, f16};
use cuew_gpu::{Device, Result, Stream};
use fastrand::Rng;

use crate::either::conv::case::{Case, Number, PASSES, Tensors, check};

/// It computes in `f64` on the CPU, so it shares no code with cuDNN.
const SCRIPT: &str = r#"
for description in inputs:
    groups, sides, *rest = map(int, description)
    shapes, windows = [rest[(sides + 2) * it:][:sides + 2] for it in range(3)], rest[3 * (sides + 2):]
    x, w, dy = [next(inputs).reshape(shape).requires_grad_() for shape in shapes]
    convolve = getattr(torch.nn.functional, f"conv{sides}d")
    y = convolve(x, w, None, windows[0::3], windows[1::3], windows[2::3], groups)
    outputs += [*torch.autograd.grad(y, [x, w], dy), y]
"#;

#[test]
#[ignore = "needs a GPU, cuDNN and PyTorch"]
fn random_convolutions_agree_with_pytorch() -> Result<()> {
    let (stream, mut rng) = (Device::open(0)?.stream()?, Rng::with_seed(27));
    let (mut cases, mut inputs) = (Vec::new(), Vec::new());
    for _ in 0..60 {
        let case = Case::random(&mut rng, crate::CONVOLUTIONS.1);
        // Each has 8 bits, and so is exact in every type.
        let mut noise = |_: &f64| f64::from(rng.i16(-255..=255)) * 0.5_f64.powi(rng.i32(8..12));
        let given =
            case.values(&mut Rng::with_seed(0)).map(|it| Vec::from_iter(it.iter().map(&mut noise)));
        let description =
            [vec![case.groups, case.windows.len()], case.shapes().concat(), case.windows.concat()];
        inputs.push(description.concat().into_iter().map(|it| it as f64).collect());
        inputs.extend(given.clone());
        cases.push((case, given));
    }
    let (outputs, mut faults) = (crate::torch::run(SCRIPT, &inputs), Vec::new());
    assert_eq!(outputs.len(), 3 * cases.len());
    for (case, theirs) in cases.iter().zip(outputs.chunks(3)) {
        faults.extend(compare::<f16>(&stream, case, theirs, [1e-3, 2e-6])?);
        faults.extend(compare::<bf16>(&stream, case, theirs, [8e-3, 2e-6])?);
        faults.extend(compare::<f32>(&stream, case, theirs, [0.0, 2e-6])?);
        faults.extend(compare::<f64>(&stream, case, theirs, [0.0, 1e-14])?);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// A result may be off by one part of itself for its rounding, and by another part of the sum of its terms' sizes.
fn compare<T: Number>(
    stream: &Stream,
    (case, given): &(Case, Tensors),
    theirs: &[Vec<f64>],
    [of_result, of_terms]: [f64; 2],
) -> Result<Vec<String>> {
    let ours = case.run::<T>(stream, given)?;
    let sizes = case.expected(&given.each_ref().map(|it| it.iter().map(|it| it.abs()).collect()));
    let fault = |pass: usize| {
        assert_eq!(ours[pass].len(), theirs[pass].len());
        // The least `f16` is 6e-8.
        let allowed =
            |at: usize| of_result * theirs[pass][at].abs().max(1e-4) + of_terms * sizes[pass][at];
        let is_near = |at: &usize| (ours[pass][*at] - theirs[pass][*at]).abs() <= allowed(*at);
        let at = (0..ours[pass].len()).find(|at| !is_near(at))?;
        let (name, of_type) = (PASSES[pass], std::any::type_name::<T>());
        Some(format!(
            "{name} in {of_type} has {}, and not {}: {case:?}",
            ours[pass][at], theirs[pass][at]
        ))
    };
    Ok((0..3).filter_map(fault).collect())
}

#[test]
#[ignore = "needs a GPU and cuDNN"]
fn the_fallback_gives_exact_sums() -> Result<()> {
    let mut rng = Rng::with_seed(5);
    check(&Device::open(0)?.stream()?, (0..100).map(|_| Case::beyond_cudnn(&mut rng, 1 << 20)))
}

#[test]
#[ignore = "needs a GPU with 10 GiB, and cuDNN"]
fn tensors_may_have_more_than_two_billion_elements() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    for (shape, is_last) in [([33, 4, 4096, 4096], false), ([1, 4, 23_500, 23_500], true)] {
        let convolution = Convolution::new(shape, [4, 4, 1, 1]).channels_last(is_last);
        let (len, two) = (convolution.output_len()?, f16::from_f32(2.0));
        let (mut x, mut y) = (stream.alloc_zeroed(len)?, stream.alloc_zeroed(len)?);
        let mut weights = stream.upload(&[f16::ONE; 16])?;
        // In either layout these are the first channel of the first pixel, and the last of the last.
        let ends = |it: &cuew_gpu::Buffer<f16>| -> Result<_> {
            Ok([it.slice(..1)?.to_vec()?[0].to_f32(), it.slice(len - 1..)?.to_vec()?[0].to_f32()])
        };
        x.slice_mut(..1)?.fill(f16::ONE)?;
        x.slice_mut(len - 1..)?.fill(two)?;
        convolution.forward(&stream, &x, &weights, &mut y)?;
        assert_eq!(ends(&y)?, [1.0, 2.0], "{convolution:?}");
        convolution.input_gradient(&stream, &y, &weights, &mut x)?;
        assert_eq!(ends(&x)?, [4.0, 8.0], "{convolution:?}");
        convolution.weight_gradient(&stream, &y, &x, &mut weights)?;
        assert_eq!(weights.to_vec()?, [f16::from_f32(20.0); 16], "{convolution:?}");
    }
    Ok(())
}
