//! Fourier transforms: their values, any alignment, streams, graphs and refusals.

use std::f64::consts::TAU;
use std::thread;

use cuew_gpu::fft::{Complex, Plan, Sample};
use cuew_gpu::{Buffer, Device, ErrorKind, Pod, Program, Result, Stream, bytemuck};
use fastrand::Rng;

use super::rig::{SOURCE, keep_busy, refused};

crate::on_either_gpu!(
    random_shapes_give_the_sums_that_define_the_transform,
    a_transform_in_place_gives_the_same_at_any_alignment,
    a_graph_outlives_its_plan_which_must_be_made_before_the_capture,
    a_transform_is_ordered_with_another_streams_work,
    threads_share_a_plan,
    wrong_shapes_and_lengths_are_refused,
    an_empty_batch_does_nothing,
);

crate::with_each_call_failing!(a_short_program_gives_its_signal_back);

type Wide = Complex<f64>;

/// An element of a signal or a spectrum.
pub trait Number: Pod {
    const EPSILON: f64;
    const IS_REAL: bool;

    fn narrow(value: Wide) -> Self;
    fn widen(self) -> Wide;
}

macro_rules! numbers {
    ($($float:ty),*) => {$(
        impl Number for $float {
            const EPSILON: f64 = <$float>::EPSILON as f64;
            const IS_REAL: bool = true;

            fn narrow(value: Wide) -> Self {
                value.re as Self
            }

            fn widen(self) -> Wide {
                Wide::new(self.into(), 0.0)
            }
        }

        impl Number for Complex<$float> {
            const EPSILON: f64 = <$float as Number>::EPSILON;
            const IS_REAL: bool = false;

            fn narrow(value: Wide) -> Self {
                Self::new(value.re as $float, value.im as $float)
            }

            fn widen(self) -> Wide {
                Wide::new(self.re.into(), self.im.into())
            }
        }
    )*};
}

numbers!(f32, f64);

pub fn noise<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    Vec::from_iter((0..len).map(|_| T::narrow(Wide::new(rng.f64() - 0.5, rng.f64() - 0.5))))
}

#[track_caller]
pub fn assert_near<T: Number>(found: &[T], expected: &[Wide], what: &str) {
    let roundings = roundings(found, expected);
    assert!(roundings < 30.0, "{what} is off by {roundings} roundings");
}

/// The error of a transform, which is measured against the length of the whole vector.
#[track_caller]
pub fn roundings<T: Number>(found: &[T], expected: &[Wide]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let error: f64 = found.iter().zip(expected).map(|(a, b)| (a.widen() - b).norm_sqr()).sum();
    (error / expected.iter().map(Wide::norm_sqr).sum::<f64>()).sqrt() / T::EPSILON
}

/// The transform of each signal, term by term.
fn by_definition<T: Number>(signals: &[T], sides: &[usize]) -> Vec<Wide> {
    let (points, last) = (sides.iter().product(), sides[sides.len() - 1]);
    let turns = |mut point: usize, mut bin: usize| {
        sides.iter().rev().fold(0.0, |turns, side| {
            let product = point % side * (bin % side) % side;
            (point, bin) = (point / side, bin / side);
            turns + product as f64 / *side as f64
        })
    };
    let sum = |signal: &[T], bin| -> Wide {
        (0..points).map(|it| signal[it].widen() * Wide::cis(-TAU * turns(it, bin))).sum()
    };
    let bins = (0..points).filter(|bin| !T::IS_REAL || bin % last <= last / 2);
    signals.chunks(points).flat_map(|it| bins.clone().map(move |bin| sum(it, bin))).collect()
}

/// Elements that lie a few floats into a buffer, with marks around them.
struct Placed {
    buffer: Buffer<u8>,
    bytes: std::ops::Range<usize>,
}

impl Placed {
    const MARK: u8 = 0xa5;

    fn new<T: Pod>(stream: &Stream, values: &[T], floats: usize) -> Result<Self> {
        let margin = vec![Self::MARK; floats * align_of::<T>()];
        let buffer =
            stream.upload(&[&margin, bytemuck::cast_slice(values), &[Self::MARK; 16]].concat())?;
        Ok(Self { buffer, bytes: margin.len()..margin.len() + size_of_val(values) })
    }

    fn view(&mut self) -> Result<cuew_gpu::ViewMut<'_, u8>> {
        self.buffer.slice_mut(self.bytes.clone())
    }

    fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let mut all = self.buffer.to_vec()?;
        let values = Vec::from_iter(all.drain(self.bytes.clone()));
        assert!(all.iter().all(|it| *it == Self::MARK));
        Ok(values.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}

fn random_shapes_give_the_sums_that_define_the_transform() -> Result<()> {
    fn try_shapes<T: Number + Sample<Bin: Number>>(stream: &Stream, rng: &mut Rng) -> Result<()> {
        for rank in (1..=3).cycle().take(crate::TRANSFORMS) {
            let longest = if rng.u8(..4) == 0 { 2 } else { [130, 12, 6][rank - 1] };
            let (sides, count) =
                (Vec::from_iter((0..rank).map(|_| rng.usize(1..=longest))), rng.usize(1..4));
            let plan = Plan::<T>::batched(stream, count, &sides)?;
            let (host, what) = (noise::<T>(rng, plan.signal_len()), format!("{plan:?}"));
            let mut signal = Placed::new(stream, &host, rng.usize(..3))?;
            let mut spectrum =
                Placed::new(stream, &noise::<T::Bin>(rng, plan.spectrum_len()), rng.usize(..3))?;

            plan.forward(signal.view()?.cast()?, spectrum.view()?.cast_mut()?)?;
            assert_near(
                &signal.to_vec::<T>()?,
                &Vec::from_iter(host.iter().map(|it| it.widen())),
                &what,
            );
            let scaled = Vec::from_iter(host.iter().map(|it| it.widen() * plan.points() as f64));
            plan.inverse(spectrum.view()?.cast()?, signal.view()?.cast_mut()?)?;
            assert_near(&spectrum.to_vec::<T::Bin>()?, &by_definition(&host, &sides), &what);
            assert_near(&signal.to_vec::<T>()?, &scaled, &what);

            signal.view()?.zero()?;
            plan.inverse_overwriting(spectrum.view()?.cast_mut()?, signal.view()?.cast_mut()?)?;
            assert_near(&signal.to_vec::<T>()?, &scaled, &what);
        }
        Ok(())
    }

    let (stream, rng) = (&Device::open(0)?.stream()?, &mut Rng::with_seed(1));
    try_shapes::<f32>(stream, rng)?;
    try_shapes::<f64>(stream, rng)?;
    try_shapes::<Complex<f32>>(stream, rng)?;
    try_shapes::<Complex<f64>>(stream, rng)
}

fn a_transform_in_place_gives_the_same_at_any_alignment() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let plan = Plan::<Wide>::batched(&stream, 2, [5, 12])?;
    let host = noise::<Wide>(&mut Rng::with_seed(2), plan.signal_len());
    for floats in 0..2 {
        let mut data = Placed::new(&stream, &host, floats)?;
        plan.forward_in_place(data.view()?.cast_mut()?)?;
        assert_near(&data.to_vec::<Wide>()?, &by_definition(&host, &[5, 12]), "the spectrum");
        plan.inverse_in_place(data.view()?.cast_mut()?)?;
        assert_near(
            &data.to_vec::<Wide>()?,
            &Vec::from_iter(host.iter().map(|it| it * 60.0)),
            "the signal",
        );
    }
    Ok(())
}

/// The size is a prime, for which cuFFT keeps tables and needs a work area.
fn a_graph_outlives_its_plan_which_must_be_made_before_the_capture() -> Result<()> {
    let (device, mut rng) = (Device::open(0)?, Rng::with_seed(3));
    let (stream, other) = (device.stream()?, device.stream()?);
    let mut signal = stream.alloc_zeroed::<f32>(263)?;
    let plan = Plan::new(&stream, [263])?;
    let (graph, spectrum) = stream.capture_with(|| {
        refused(Plan::<f32>::new(&other, [263]), ErrorKind::Capturing, "cannot plan a transform")?;
        let mut spectrum = stream.alloc_zeroed(plan.spectrum_len())?;
        plan.forward(&signal, &mut spectrum)?;
        plan.inverse(&spectrum, &mut signal).map(|()| spectrum)
    })?;
    drop(plan);
    device.pool()?.trim()?;
    for stream in [&stream, &other] {
        let host = noise(&mut rng, 263);
        signal.copy_from_host(&host)?;
        stream.replay(&graph)?;
        assert_near(&spectrum.to_vec()?, &by_definition(&host, &[263]), "the spectrum");
        assert_near(
            &signal.to_vec()?,
            &Vec::from_iter(host.iter().map(|it| it.widen() * 263.0)),
            "the signal",
        );
    }
    Ok(())
}

fn a_transform_is_ordered_with_another_streams_work() -> Result<()> {
    let device = Device::open(0)?;
    let (stream, busy, module) =
        (device.stream()?, device.stream()?, device.compile(&Program::new(SOURCE))?);
    let plan = Plan::<f32>::new(&stream, [2])?;
    let (mut signal, mut spectrum) = (busy.alloc_zeroed::<u32>(2)?, busy.alloc_zeroed(2)?);
    keep_busy(&busy, &module, &signal)?;
    signal.cast_mut()?.write_small(&[3.0f32, 1.0])?;
    plan.forward(signal.cast()?, &mut spectrum)?;
    drop((plan, signal));
    assert_eq!(spectrum.to_vec()?, [4.0.into(), 2.0.into()]);
    Ok(())
}

fn threads_share_a_plan() -> Result<()> {
    let device = Device::open(0)?;
    let plan = Plan::<Complex<f32>>::new(&device.stream()?, [131])?;
    let work = |seed| {
        let (stream, host) = (device.stream()?, noise(&mut Rng::with_seed(seed), 131));
        let expected = by_definition(&host, &[131]);
        (0..10).try_for_each(|_| {
            let mut data = stream.upload(&host)?;
            plan.forward_in_place(&mut data)?;
            data.to_vec().map(|found| assert_near(&found, &expected, "the spectrum"))
        })
    };
    thread::scope(|scope| {
        [1, 2, 3]
            .map(|seed| scope.spawn(move || work(seed)))
            .into_iter()
            .try_for_each(|it| it.join().unwrap())
    })
}

fn wrong_shapes_and_lengths_are_refused() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    for (count, sides, words) in [
        (1, &[][..], "1 to 3 dimensions"),
        (1, &[2, 2, 2, 2], "[2, 2, 2, 2] has 4"),
        (1, &[4, 0], "is empty"),
        (1, &[1 << 32, 1 << 32], "would not fit"),
        (0, &[1 << 32, 1 << 32], "would not fit"),
        (usize::MAX, &[1], "would not fit"),
    ] {
        refused(Plan::<f32>::batched(&stream, count, sides), ErrorKind::InvalidInput, words)?;
    }
    let plan = Plan::<f32>::batched(&stream, 2, [3, 5])?;
    let (mut signal, mut spectrum) = (stream.alloc_zeroed(31)?, stream.alloc_zeroed(30)?);
    let words = "the signal has 31 elements, but must have 30 for 2 transforms of [3, 5]";
    refused(plan.forward(&signal, &mut spectrum), ErrorKind::InvalidInput, words)?;
    let words = "the spectrum has 30 elements, but must have 18";
    refused(plan.inverse(&spectrum, signal.slice_mut(1..)?), ErrorKind::InvalidInput, words)?;

    // SAFETY: the spectrum has that much memory, and outlives this buffer.
    let alias = unsafe { Buffer::borrow_raw(&stream, spectrum.as_raw(), 30) };
    refused(plan.forward(&alias, spectrum.slice_mut(..18)?), ErrorKind::InvalidInput, "overlap")
        .map(drop)
}

fn an_empty_batch_does_nothing() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let plan = Plan::<f64>::batched(&stream, 0, [8])?;
    assert_eq!([plan.points(), plan.signal_len(), plan.spectrum_len()], [8, 0, 0]);
    plan.forward(&stream.alloc_zeroed(0)?, &mut stream.alloc_zeroed(0)?)
}

fn a_short_program_gives_its_signal_back() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let plan = Plan::<f32>::new(&stream, [2])?;
    let (mut signal, mut spectrum) = (stream.upload(&[1.0, 2.0])?, stream.alloc_zeroed(2)?);
    plan.forward(&signal, &mut spectrum)?;
    plan.inverse(&spectrum, &mut signal)?;
    assert_eq!(signal.to_vec()?, [2.0, 4.0]);
    Ok(())
}
