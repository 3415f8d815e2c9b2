//! Shapes and tensors that do not go together.

use cuew_gpu::ErrorKind::InvalidInput;
use cuew_gpu::conv::Convolution;
use cuew_gpu::{Buffer, Device, Result};

use crate::either::rig::refused;

crate::on_either_gpu!(shapes_that_make_no_sense_are_refused, tensors_that_do_not_fit_are_refused);

fn shapes_that_make_no_sense_are_refused() -> Result<()> {
    let (stream, new) = (Device::open(0)?.stream()?, Convolution::new);
    let (x, mut y) = (stream.alloc_zeroed::<f32>(1)?, stream.alloc_zeroed(1)?);
    let good = new([2, 4, 5, 5], [6, 4, 3, 3]);
    for (bad, words) in [
        (good.stride([1, 0]), "the stride is [1, 0], but must be 1 to"),
        (good.dilation([0, 1]), "the dilation is [0, 1]"),
        (good.padding([usize::MAX, 0]), "the padding is"),
        (good.groups(0), "6 filters into 0 groups"),
        (good.groups(4), "6 filters into 4 groups"),
        (good.groups(2), "has 4 channels, but the weights [6, 4, 3, 3] take 4 in each of 2"),
        (new([2, 5, 5, 4], [6, 3, 3, 4]).channels_last(true), "the channels second"),
        (good.dilation([1, 3]), "do not fit into the input [2, 4, 5, 5]"),
        (new([2, 4, 5, 5], [6, 4, 0, 3]), "must be from 1"),
        (new([1 << 30, 4, 1 << 30, 1 << 30], [6, 4, 3, 3]), "is too large"),
        (new([0, 4, usize::MAX, 5], [6, 4, 3, 3]).padding([9, 0]), "is too large"),
        (good.padding([1 << 30; 2]), "is too large"),
    ] {
        refused(bad.output_shape(), InvalidInput, words)?;
        refused(bad.plan::<f32>(&stream), InvalidInput, words)?;
        refused(bad.forward(&stream, &x, &x, &mut y), InvalidInput, words)?;
    }
    Ok(())
}

fn tensors_that_do_not_fit_are_refused() -> Result<()> {
    let (stream, convolution) =
        (Device::open(0)?.stream()?, Convolution::new([1, 1, 4], [1, 1, 2]));
    let (given, mut result) = (stream.upload(&[1.0f32; 5])?, stream.upload(&[7.0; 3])?);
    let (x, w, y) = (given.slice(..4)?, given.slice(..2)?, given.slice(..3)?);
    for (outcome, words) in [
        (
            convolution.forward(&stream, y, w, &mut result),
            "`input` has 3 elements, but its shape [1, 1, 4] has 4",
        ),
        (convolution.forward(&stream, &given, w, &mut result), "`input` has 5"),
        (convolution.forward(&stream, x, y, &mut result), "`weights` has 3"),
        (convolution.forward(&stream, x, w, result.slice_mut(1..)?), "`output` has 2"),
        (convolution.input_gradient(&stream, y, w, &mut result), "`input_gradient` has 3"),
        (
            convolution.weight_gradient(&stream, x, x, result.slice_mut(1..)?),
            "`output_gradient` has 4",
        ),
    ] {
        refused(outcome, InvalidInput, words)?;
    }
    // SAFETY: `result` outlives it, and nothing runs.
    let alias = unsafe { Buffer::<f32>::borrow_raw(&stream, result.as_raw() + 4, 2) };
    refused(
        convolution.forward(&stream, x, &alias, &mut result),
        InvalidInput,
        "`output` overlaps `weights`",
    )?;
    assert_eq!(result.to_vec()?, [7.0; 3]);
    Ok(())
}
