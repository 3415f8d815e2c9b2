//! A transform that is prepared once, and the checks of each run's operands.

use std::marker::PhantomData;

use bytemuck::Pod;
use num_complex::Complex;

use super::sample::Sample;
use super::shape::Shape;
use super::transform::{Direction, Operand, Transform};
use crate::calls::expect_device;
use crate::layer::Use;
use crate::macros::refuse;
use crate::{Result, Stream, View, ViewMut};

/// The forward and inverse transforms of a batch of signals that hold `T`.
///
/// Signals and spectra are packed in row-major order, one after another. The spectrum of a real signal is
/// symmetric, so it is stored with only the first `n / 2 + 1` of the `n` bins in its last dimension.
///
/// Neither direction scales its result: a forward and an inverse transform together multiply a signal by its
/// number of [points](Self::points).
///
/// The plan runs on the stream that it was made for, from any thread, and takes buffers and views of any stream
/// of that device. A graph that has captured a run does not need the plan.
#[derive(Debug)]
pub struct Plan<T> {
    shape: Shape,
    /// One for both directions of a complex signal, two for a real one, and none for an empty batch.
    transforms: Vec<Transform>,
    stream: Stream,
    sample: PhantomData<T>,
}

impl<T: Sample> Plan<T> {
    /// For one signal with 1 to 3 sides, of any sizes. Those with no prime factor above 7 are the fastest.
    /// cuFFT may synchronize the GPU to make a plan, so that is [refused during a capture](Stream::outside_captures).
    ///
    /// With no cuFFT the error is [`Unavailable`](crate::ErrorKind::Unavailable), and says what to install.
    #[track_caller]
    pub fn new(stream: &Stream, sides: impl AsRef<[usize]>) -> Result<Self> {
        Self::batched(stream, 1, sides)
    }

    /// For `count` signals, each with these sides.
    #[track_caller]
    pub fn batched(stream: &Stream, count: usize, sides: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Shape::new(sides.as_ref(), count, T::REAL_INVERSE.is_some())?;
        cuew_cufft::init()?;
        let kinds = [T::FORWARD].into_iter().chain(T::REAL_INVERSE).filter(|_| count > 0);
        let transforms = stream.outside_captures("plan a transform", || {
            kinds.map(|kind| Transform::new(stream, &shape, kind)).collect()
        })?;
        Ok(Self { shape, transforms, stream: stream.clone(), sample: PhantomData })
    }

    /// The number of elements in one signal.
    pub fn points(&self) -> usize {
        self.shape.sides.iter().product()
    }

    /// The number of elements in the batch of signals.
    pub fn signal_len(&self) -> usize {
        self.shape.signal_len
    }

    /// The number of elements in the batch of spectra.
    pub fn spectrum_len(&self) -> usize {
        self.shape.spectrum_len
    }

    /// Queues the forward transform, and returns at once.
    #[inline]
    #[track_caller]
    pub fn forward<'a>(
        &self,
        signal: impl Into<View<'a, T>>,
        spectrum: impl Into<ViewMut<'a, T::Bin>>,
    ) -> Result<()> {
        let input = self.read(signal.into(), self.signal())?;
        self.queue(Direction::Forward, input, Some(self.write(spectrum.into(), self.spectrum())?))
    }

    /// Queues the inverse transform, and returns at once. To give a real signal, the spectrum must be that of one.
    ///
    /// For a real signal cuFFT overwrites the spectrum, so this gives it a copy.
    /// [`inverse_overwriting`](Self::inverse_overwriting) spares that.
    #[inline]
    #[track_caller]
    pub fn inverse<'a>(
        &self,
        spectrum: impl Into<View<'a, T::Bin>>,
        signal: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let mut input = self.read(spectrum.into(), self.spectrum())?;
        input.is_copied |= T::REAL_INVERSE.is_some();
        self.queue(Direction::Inverse, input, Some(self.write(signal.into(), self.signal())?))
    }

    /// As [`inverse`](Self::inverse), but it may leave any values in the spectrum.
    #[inline]
    #[track_caller]
    pub fn inverse_overwriting<'a>(
        &self,
        spectrum: impl Into<ViewMut<'a, T::Bin>>,
        signal: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let input = self.write(spectrum.into(), self.spectrum())?;
        self.queue(Direction::Inverse, input, Some(self.write(signal.into(), self.signal())?))
    }

    /// The name of that operand, and its length.
    #[inline]
    fn signal(&self) -> (&'static str, usize) {
        ("the signal", self.shape.signal_len)
    }

    #[inline]
    fn spectrum(&self) -> (&'static str, usize) {
        ("the spectrum", self.shape.spectrum_len)
    }

    #[inline(always)]
    #[track_caller]
    fn read<'a, E: Pod>(&self, view: View<'a, E>, role: (&str, usize)) -> Result<Operand<'a>> {
        self.expect(view.len(), view.stream(), role)?;
        Ok(Self::operand(Use::read(view), role.1 * size_of::<E>()))
    }

    #[inline(always)]
    #[track_caller]
    fn write<'a, E: Pod>(&self, view: ViewMut<'a, E>, role: (&str, usize)) -> Result<Operand<'a>> {
        self.expect(view.len(), view.stream(), role)?;
        Ok(Self::operand(Use::write(view), role.1 * size_of::<E>()))
    }

    #[inline(always)]
    #[track_caller]
    fn expect(&self, given: usize, home: &Stream, (name, len): (&str, usize)) -> Result<()> {
        if given != len {
            refuse!(
                InvalidInput,
                "{name} has {given} elements, but must have {len} for {}",
                self.shape
            );
        }
        expect_device(&self.stream, home, name)
    }

    /// cuFFT needs real numbers too to be aligned as a whole complex number.
    #[inline(always)]
    fn operand(memory: Use<'_>, bytes: usize) -> Operand<'_> {
        let is_copied = !memory.address().is_multiple_of(size_of::<T::Bin>() as u64);
        Operand { memory, bytes, is_copied }
    }

    /// With no output, it transforms the input in place.
    #[inline(always)]
    #[track_caller]
    fn queue(
        &self,
        direction: Direction,
        input: Operand<'_>,
        output: Option<Operand<'_>>,
    ) -> Result<()> {
        if output.is_some_and(|output| output.memory.overlaps(input.memory)) {
            refuse!(
                InvalidInput,
                "the signal and the spectrum overlap: give each a buffer of its own"
            );
        }
        let transform = match direction {
            Direction::Forward => self.transforms.first(),
            Direction::Inverse => self.transforms.last(),
        };
        let Some(transform) = transform else { return Ok(()) };
        // SAFETY: it is this stream's. The callers have checked the operands, and given them the right access.
        unsafe { transform.queue(&self.stream, direction, input, output.unwrap_or(input)) }
    }
}

impl<F> Plan<Complex<F>>
where
    Complex<F>: Sample,
{
    /// As [`forward`](Self::forward), with the spectrum taking the signal's place.
    #[inline]
    #[track_caller]
    pub fn forward_in_place<'a>(&self, data: impl Into<ViewMut<'a, Complex<F>>>) -> Result<()> {
        self.queue(Direction::Forward, self.write(data.into(), self.signal())?, None)
    }

    /// As [`inverse`](Self::inverse), with the signal taking the spectrum's place.
    #[inline]
    #[track_caller]
    pub fn inverse_in_place<'a>(&self, data: impl Into<ViewMut<'a, Complex<F>>>) -> Result<()> {
        self.queue(Direction::Inverse, self.write(data.into(), self.spectrum())?, None)
    }
}
