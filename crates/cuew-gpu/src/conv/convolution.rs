//! Describing a convolution, and running it in one call.

use std::fmt::Debug;
use std::marker::PhantomData;

use super::cache::engine_for;
use super::element::Element;
use super::geometry::Geometry;
use super::operands::{Tensor, convolve, read, write};
use super::problem::{Allowed, Pass, Problem};
use crate::{Result, Stream, View, ViewMut};

/// The shape of a tensor: an array of a count, the channels, and one to three sides.
#[diagnostic::on_unimplemented(
    note = "a shape is an array of 3, 4 or 5 `usize`: the batch or the filters, the channels, and each side"
)]
pub trait Shape: Copy + Debug + AsRef<[usize]> + sealed::Shape {
    /// An array with a number for each side.
    type Sides: AsRef<[usize]>;
}

mod sealed {
    pub trait Shape: Default + AsMut<[usize]> {}
}

macro_rules! shapes {
    ($($sides:literal)*) => {$(
        impl sealed::Shape for [usize; 2 + $sides] {}

        impl Shape for [usize; 2 + $sides] {
            type Sides = [usize; $sides];
        }
    )*};
}

shapes!(1 2 3);

/// A convolution in one, two or three dimensions, as PyTorch's `conv1d`, `conv2d` and `conv3d` compute it with no
/// bias. Like those, it does not flip its filters.
///
/// It is plain data. The device keeps cuDNN's plans for the latest shapes, so make one wherever you need it.
///
/// Each pass queues its work on a stream, and returns at once. Its tensors are buffers or views of any stream
/// of that device, with exactly the elements of their shapes. They may start anywhere, but are fastest at a
/// multiple of 16 bytes. With no cuDNN the error is [`Unavailable`](crate::ErrorKind::Unavailable), and says
/// what to install.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Convolution<S> {
    geometry: Geometry,
    allowed: Allowed,
    shape: PhantomData<S>,
}

/// Overwrites the last of `all`.
fn set_last(all: &mut [usize], values: &[usize]) {
    let start = all.len() - values.len();
    all[start..].copy_from_slice(values);
}

impl<S: Shape> Convolution<S> {
    /// The input's shape is `[batch, channels, sides..]`, and that of the weights is
    /// `[filters, channels / groups, sides..]`. The output has a channel for each filter.
    pub fn new(input: S, weights: S) -> Self {
        let dimensions = input.as_ref().len() - 2;
        let [input, weights] = [input.as_ref(), weights.as_ref()].map(|shape| {
            let mut sizes = [shape[0], shape[1], 1, 1, 1];
            set_last(&mut sizes, &shape[2..]);
            sizes
        });
        let geometry = Geometry {
            input,
            weights,
            stride: [1; 3],
            padding: [0; 3],
            dilation: [1; 3],
            groups: 1,
            dimensions,
            is_channels_last: false,
        };
        let allowed = Allowed { tf32: false, nondeterministic: false, winograd_and_fft: false };
        Self { geometry, allowed, shape: PhantomData }
    }

    /// Sets how far a filter moves from one output to the next, along each side. It is 1 at first.
    pub fn stride(mut self, stride: S::Sides) -> Self {
        set_last(&mut self.geometry.stride, stride.as_ref());
        self
    }

    /// Adds so many zeros at both ends of each side of the input. It is 0 at first.
    pub fn padding(mut self, padding: S::Sides) -> Self {
        set_last(&mut self.geometry.padding, padding.as_ref());
        self
    }

    /// Sets how far apart a filter's weights lie on the input, along each side. It is 1 at first.
    pub fn dilation(mut self, dilation: S::Sides) -> Self {
        set_last(&mut self.geometry.dilation, dilation.as_ref());
        self
    }

    /// Divides the channels and the filters into groups. A filter sees only the channels of its own group.
    pub fn groups(mut self, groups: usize) -> Self {
        self.geometry.groups = groups;
        self
    }

    /// Has the channels change fastest in memory, in the input, the weights and the output: NHWC in place of NCHW.
    /// As with PyTorch's `channels_last`, the shapes are written as before. It is faster for `f16` and `bf16`.
    pub fn channels_last(mut self, is_last: bool) -> Self {
        self.geometry.is_channels_last = is_last;
        self
    }

    /// Lets tensor cores round `f32` inputs to TF32, which has 10 bits of mantissa and is several times
    /// as fast. It is off at first, and does nothing for other types.
    pub fn tf32(mut self, allowed: bool) -> Self {
        self.allowed.tf32 = allowed;
        self
    }

    /// Allows kernels that add in another order each time, so that the last bits may differ between runs. Some
    /// gradients are faster with them. It is off at first.
    pub fn nondeterministic(mut self, allowed: bool) -> Self {
        self.allowed.nondeterministic = allowed;
        self
    }

    /// Allows Winograd's algorithm and FFTs, which need fewer multiplications and have larger rounding errors. It
    /// is off at first.
    pub fn winograd_and_fft(mut self, allowed: bool) -> Self {
        self.allowed.winograd_and_fft = allowed;
        self
    }

    /// `[batch, filters, sides..]`, or an error if the shapes do not go together.
    #[track_caller]
    pub fn output_shape(&self) -> Result<S> {
        let mut shape = S::default();
        shape.as_mut().copy_from_slice(&self.geometry.shape(self.geometry.output()?));
        Ok(shape)
    }

    /// How many elements the output has, or an error if the shapes do not go together.
    #[track_caller]
    pub fn output_len(&self) -> Result<usize> {
        Ok(self.geometry.output()?.iter().product())
    }

    /// Convolves the input with the weights, and overwrites the output.
    #[inline]
    #[track_caller]
    pub fn forward<'a, T: Element>(
        &self,
        stream: &Stream,
        input: impl Into<View<'a, T>>,
        weights: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let tensors = [read(input), read(weights), write(output)];
        self.run::<T>(Pass::Forward, stream, tensors)
    }

    /// Overwrites the gradient of the input, given that of the output. This is also PyTorch's `conv_transpose`.
    #[inline]
    #[track_caller]
    pub fn input_gradient<'a, T: Element>(
        &self,
        stream: &Stream,
        output_gradient: impl Into<View<'a, T>>,
        weights: impl Into<View<'a, T>>,
        input_gradient: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let tensors = [write(input_gradient), read(weights), read(output_gradient)];
        self.run::<T>(Pass::InputGradient, stream, tensors)
    }

    /// Overwrites the gradient of the weights, given that of the output. It is summed over the batch.
    #[inline]
    #[track_caller]
    pub fn weight_gradient<'a, T: Element>(
        &self,
        stream: &Stream,
        output_gradient: impl Into<View<'a, T>>,
        input: impl Into<View<'a, T>>,
        weight_gradient: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let tensors = [read(input), write(weight_gradient), read(output_gradient)];
        self.run::<T>(Pass::WeightGradient, stream, tensors)
    }

    #[inline]
    #[track_caller]
    fn run<T: Element>(&self, pass: Pass, stream: &Stream, tensors: [Tensor<'_>; 3]) -> Result<()> {
        let engine = engine_for(stream.device(), &self.problem::<T>(pass))?;
        // SAFETY: the engine is this pass's for `T` on this device, and the pass's result is there for writing.
        unsafe { convolve(&engine, stream, tensors, None) }
    }

    #[inline]
    pub(super) fn problem<T: Element>(&self, pass: Pass) -> Problem {
        Problem { pass, format: T::FORMAT, geometry: self.geometry, allowed: self.allowed }
    }
}
