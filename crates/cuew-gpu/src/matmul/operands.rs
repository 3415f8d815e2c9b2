//! Holding a run's operands against its problem.

use bytemuck::Pod;

use super::engine::Engine;
use super::extras::Extras;
use super::problem::{BIAS, NAMES, OUTPUT};
use super::product::Product;
use crate::calls::expect_device;
use crate::layer::Use;
use crate::macros::refuse;
use crate::{Result, Stream, View, ViewMut};

/// Checks the operands, and queues the product.
///
/// # Safety
/// The engine must be that of this product, with these types and scales.
#[track_caller]
pub(super) unsafe fn multiply<A: Pod, B: Pod, O: Pod, Bias: Pod>(
    (engine, product): (&Engine, &Product),
    stream: &Stream,
    (a, b): (View<'_, A>, View<'_, B>),
    Extras { bias, scales }: Extras<'_, Bias>,
    mut output: ViewMut<'_, O>,
) -> Result<()> {
    match (product.has_bias, bias.is_some()) {
        (true, false) => refuse!(InvalidInput, "the product has a bias: call run_with_bias"),
        (false, true) => {
            refuse!(InvalidInput, "the product has no bias: call run, or plan it with bias()")
        }
        _ => {}
    }
    if engine.problem.formats[OUTPUT].is_fp8() && product.beta != 0.0 {
        refuse!(
            Unsupported,
            "cuBLASLt cannot add to an output of FP8: leave beta at 0, or use a wider type"
        );
    }
    expect(engine, stream, OUTPUT, output.len(), output.stream())?;
    let uses = [
        read(engine, stream, 0, Some(a))?,
        read(engine, stream, 1, Some(b))?,
        Use::write(output.slice_mut(..engine.lens[OUTPUT])?),
        read(engine, stream, BIAS, bias)?,
        read(engine, stream, BIAS + 1, scales[0])?,
        read(engine, stream, BIAS + 2, scales[1])?,
        read(engine, stream, BIAS + 3, scales[2])?,
    ];
    if let Some(index) = (0..uses.len()).find(|&it| it != OUTPUT && uses[it].overlaps(uses[OUTPUT]))
    {
        refuse!(InvalidInput, "the output overlaps {}: give it a buffer of its own", NAMES[index]);
    }
    // SAFETY: the caller vouches for the types, and all else has just been checked.
    unsafe { engine.queue(stream, uses, [product.alpha, product.beta]) }
}

#[inline]
#[track_caller]
fn read<'a, T: Pod>(
    engine: &Engine,
    stream: &Stream,
    operand: usize,
    view: Option<View<'a, T>>,
) -> Result<Use<'a>> {
    let Some(view) = view else { return Ok(Use::NONE) };
    expect(engine, stream, operand, view.len(), view.stream())?;
    Ok(Use::read(view.slice(..engine.lens[operand])?))
}

/// Refuses an operand that has `given` elements and belongs to the stream `home`, if it does not fit.
#[inline]
#[track_caller]
fn expect(
    engine: &Engine,
    stream: &Stream,
    operand: usize,
    given: usize,
    home: &Stream,
) -> Result<()> {
    let (name, len) = (NAMES[operand], engine.lens[operand]);
    expect_device(stream, home, name)?;
    match engine.problem.layouts.get(operand) {
        Some(layout) if given < len => {
            refuse!(InvalidInput, "{name} has {given} elements, but needs {len} to be {layout}")
        }
        None if given != len => {
            let why =
                if operand == BIAS { "each column of the output" } else { "the whole matrix" };
            refuse!(InvalidInput, "{name} has {given} elements, but must have {len}: one for {why}")
        }
        _ => Ok(()),
    }
}
