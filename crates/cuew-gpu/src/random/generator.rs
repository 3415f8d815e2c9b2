//! Filling memory of any length and alignment with random numbers.

use bytemuck::Pod;
use cuew::{CUdeviceptr, cuMemcpyDtoDAsync};
use cuew_curand::*;

use super::float::Float;
use super::float::sealed::Normal;
use super::handle::Handle;
use crate::calls::{check, expect_device, scratch};
use crate::layer::{Resource, Use};
use crate::macros::refuse;
use crate::{Result, Stream, ViewMut};

/// A sequence of pseudorandom numbers: cuRAND's default, XORWOW. It is not for secrets.
///
/// The same seed and the same calls give the same numbers on every GPU. The generator runs on the stream
/// that it was made for, and fills buffers and views of any stream of that device. A captured call gives new
/// numbers at each replay, and the graph does not need this value.
#[derive(Debug)]
pub struct Generator {
    handle: Resource<Handle>,
    stream: Stream,
}

impl Generator {
    /// Starts the sequence of this seed. cuRAND synchronizes the GPU for that, so it is
    /// [refused during a capture](Stream::outside_captures).
    ///
    /// With no cuRAND the error is [`Unavailable`](crate::ErrorKind::Unavailable), and says what to install.
    #[track_caller]
    pub fn new(stream: &Stream, seed: u64) -> Result<Self> {
        cuew_curand::init()?;
        let handle = stream.outside_captures("seed a generator", || {
            let handle = stream.device().resource(|| Handle::new(seed))?;
            // cuRAND waits for the GPU here, so a stream of its own spares other threads a wait for `stream`.
            // SAFETY: nobody else has the generator, and each stream is valid while it has the generator's work.
            unsafe {
                stream.device().stream()?.submit(&[Use::changed_resource(&handle)], |raw| {
                    handle.set_stream(raw)?;
                    check("curandGenerateSeeds", curandGenerateSeeds(handle.0))
                })?;
                stream.lend(|raw| handle.set_stream(raw))?;
            }
            Ok(handle)
        })?;
        Ok(Self { handle, stream: stream.clone() })
    }

    /// Queues filling with numbers above 0 and up to 1, and returns at once.
    #[inline]
    #[track_caller]
    pub fn uniform<'a, T: Float>(&mut self, output: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let (name, generate) = T::UNIFORM;
        // SAFETY: `fill` gives room for that many.
        self.fill(output.into(), size_of::<T>(), |raw, at, count| unsafe {
            check(name, generate(raw, at as _, count))
        })
    }

    /// Queues filling with normally distributed numbers, and returns at once. They come in pairs, so an odd
    /// length uses up one more.
    #[inline]
    #[track_caller]
    pub fn normal<'a, T: Float>(
        &mut self,
        output: impl Into<ViewMut<'a, T>>,
        mean: T,
        standard_deviation: T,
    ) -> Result<()> {
        self.fill_pairs(output.into(), T::NORMAL, mean, standard_deviation)
    }

    /// As [`normal`](Self::normal), but gives the exponential of each number. So the parameters are those
    /// of the logarithm.
    #[inline]
    #[track_caller]
    pub fn log_normal<'a, T: Float>(
        &mut self,
        output: impl Into<ViewMut<'a, T>>,
        mean: T,
        standard_deviation: T,
    ) -> Result<()> {
        self.fill_pairs(output.into(), T::LOG_NORMAL, mean, standard_deviation)
    }

    /// Queues filling every byte with random bits, and returns at once.
    #[inline]
    #[track_caller]
    pub fn bits<'a, T: Pod>(&mut self, output: impl Into<ViewMut<'a, T>>) -> Result<()> {
        // SAFETY: `fill` gives room for that many.
        self.fill(output.into(), size_of::<u32>(), |raw, at, count| unsafe {
            check("curandGenerate", curandGenerate(raw, at as _, count))
        })
    }

    #[inline]
    #[track_caller]
    fn fill_pairs<T: Float>(
        &mut self,
        output: ViewMut<'_, T>,
        (name, generate): Normal<T>,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        let (wide_mean, wide_deviation): (f64, f64) = (mean.into(), deviation.into());
        if !wide_mean.is_finite() || !(0.0..f64::INFINITY).contains(&wide_deviation) {
            refuse!(
                InvalidInput,
                "no distribution has the mean {wide_mean} and the standard deviation {wide_deviation}: both \
                 must be finite, and the deviation not negative"
            );
        }
        // SAFETY: `fill` gives room for that many pairs.
        self.fill(output, 2 * size_of::<T>(), |raw, at, pairs| unsafe {
            check(name, generate(raw, at as _, 2 * pairs, mean, deviation))
        })
    }

    /// cuRAND writes whole, aligned **draws** of `draw` bytes. `generate` is given an address and a number of
    /// draws. The part of the output that cuRAND cannot write in place is copied from a scratch buffer.
    #[inline]
    #[track_caller]
    fn fill<T: Pod>(
        &mut self,
        output: ViewMut<'_, T>,
        draw: usize,
        generate: impl Fn(curandGenerator_t, CUdeviceptr, usize) -> Result<()>,
    ) -> Result<()> {
        expect_device(&self.stream, output.stream(), "the output")?;
        let (bytes, output) = (output.len() * size_of::<T>(), Use::write(output));
        let (raw, start) = (self.handle.0, output.address());
        let in_place = if start.is_multiple_of(draw as u64) { bytes / draw } else { 0 };
        let rest = bytes - in_place * draw;
        // SAFETY: cuRAND writes it before the copy reads it.
        let mut scratch = unsafe { scratch(&self.stream, rest.next_multiple_of(draw)) }?;
        let scratch = scratch.as_mut().map_or(Use::NONE, Use::write);
        self.stream.submit_launches(
            &[output, scratch, Use::changed_resource(&self.handle)],
            |stream| {
                if in_place > 0 {
                    generate(raw, start, in_place)?;
                }
                if rest > 0 {
                    generate(raw, scratch.address(), rest.div_ceil(draw))?;
                    let to = start + (bytes - rest) as u64;
                    // SAFETY: both ends have these bytes.
                    unsafe { cuMemcpyDtoDAsync(to, scratch.address(), rest, stream) }.result()?;
                }
                Ok(())
            },
        )
    }
}
