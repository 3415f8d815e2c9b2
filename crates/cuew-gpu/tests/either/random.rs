//! Random numbers: their values, any length and alignment, streams and graphs.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use cuew_gpu::random::Generator;
use cuew_gpu::{Device, ErrorKind, Pod, Program, Result, Stream, ViewMut, bytemuck};
use fastrand::Rng;

use super::rig::{SOURCE, keep_busy, refused};

crate::on_either_gpu!(
    a_seed_gives_the_numbers_that_curands_host_generator_gave,
    any_part_of_a_buffer_gets_the_start_of_the_sequence_and_the_rest_stays,
    each_replay_gives_new_numbers_after_the_generator_is_dropped,
    seeding_is_refused_in_a_capture_and_waits_for_another_threads,
    filling_is_ordered_with_another_streams_work,
    a_deviation_or_mean_that_is_no_number_is_refused_and_uses_nothing_up,
);

crate::with_each_call_failing!(a_short_program_gives_its_numbers);

/// What a fill of `len` elements gives.
pub fn drawn<T: Pod>(
    stream: &Stream,
    len: usize,
    fill: impl FnOnce(ViewMut<'_, T>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut x = stream.alloc_zeroed(len)?;
    fill((&mut x).into())?;
    x.to_vec()
}

/// The values are those of cuRAND 10.4 on the host. The lengths take the subsequences round more than once.
fn a_seed_gives_the_numbers_that_curands_host_generator_gave() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let mut random = Generator::new(&stream, 0x0123_4567_89ab_cdef)?;
    let bits = drawn::<u32>(&stream, 5001, |x| random.bits(x))?;
    assert_eq!(bits.iter().fold(0, |sum: u32, it| sum.rotate_left(1) ^ it), 108_539_923);

    let widen = |x: Vec<f32>| Vec::from_iter(x.into_iter().map(f64::from));
    let fills = [
        (widen(drawn(&stream, 9001, |x| random.uniform(x))?), 20131468.09542509, 0.0),
        (drawn(&stream, 9001, |x| random.uniform(x))?, 20091325.759977393, 0.0),
        (widen(drawn(&stream, 9001, |x| random.normal(x, 3.0, 0.5))?), 121586517.62052274, 1e-6),
        (drawn(&stream, 9001, |x| random.normal(x, 3.0, 0.5))?, 121738236.88449052, 1e-14),
        (widen(drawn(&stream, 9001, |x| random.log_normal(x, 3.0, 0.5))?), 931403390.3907418, 1e-6),
        (drawn(&stream, 9001, |x| random.log_normal(x, 3.0, 0.5))?, 923887688.3966212, 1e-14),
    ];
    for (numbers, expected, tolerance) in fills {
        let sum: f64 = numbers.iter().zip(1..).map(|(it, place)| it * f64::from(place)).sum();
        assert!((sum - expected).abs() <= tolerance * expected, "{sum} for {expected}");
    }
    Ok(())
}

fn any_part_of_a_buffer_gets_the_start_of_the_sequence_and_the_rest_stays() -> Result<()> {
    const ROOM: usize = 9000;

    fn try_parts<T: Pod>(fill: fn(&mut Generator, ViewMut<'_, T>) -> Result<()>) -> Result<()> {
        let (stream, mut rng) = (Device::open(0)?.stream()?, Rng::with_seed(size_of::<T>() as u64));
        let mut random = Generator::new(&stream, 1)?;
        let whole = drawn(&stream, ROOM, |x| fill(&mut random, x))?;
        for (start, longest) in
            [(0, 0), (1, 1), (0, 4), (1, 4), (2, 8990), (3, 8990), (4, 8990), (8, 8990)]
        {
            let (len, mut random) = (rng.usize(longest / 2..=longest), Generator::new(&stream, 1)?);
            let found =
                drawn(&stream, ROOM, |mut x| fill(&mut random, x.slice_mut(start..start + len)?))?;
            let mut expected = vec![T::zeroed(); ROOM];
            expected[start..][..len].copy_from_slice(&whole[..len]);
            let [found, expected] = [&found, &expected].map(|it| bytemuck::cast_slice::<T, u8>(it));
            assert!(found == expected, "{len} of {} from {start}", std::any::type_name::<T>());
        }
        Ok(())
    }

    try_parts::<u8>(|random, x| random.bits(x))?;
    try_parts::<[u16; 3]>(|random, x| random.bits(x))?;
    try_parts::<f32>(|random, x| random.uniform(x))?;
    try_parts::<f32>(|random, x| random.normal(x, 1.0, 2.0))?;
    try_parts::<f64>(|random, x| random.log_normal(x, 1.0, 2.0))
}

fn each_replay_gives_new_numbers_after_the_generator_is_dropped() -> Result<()> {
    let (stream, other) = (Device::open(0)?.stream()?, Device::open(0)?.stream()?);
    let (mut random, mut x) = (Generator::new(&stream, 2)?, stream.alloc_zeroed::<f64>(101)?);
    let graph = stream.capture(|| random.normal(&mut x, 0.0, 1.0))?;
    other.replay(&graph)?;
    let mut seen = [x.to_vec()?, drawn(&stream, 9000, |x| random.normal(x, 0.0, 1.0))?].concat();
    drop(random);
    stream.device().pool()?.trim()?;
    for stream in [&stream, &other, &stream] {
        stream.replay(&graph)?;
        seen.extend(x.to_vec()?);
    }
    assert_eq!(HashSet::<u64>::from_iter(seen.iter().map(|it| it.to_bits())).len(), seen.len());
    Ok(())
}

fn seeding_is_refused_in_a_capture_and_waits_for_another_threads() -> Result<()> {
    let (stream, other) = (Device::open(0)?.stream()?, Device::open(0)?.stream()?);
    let mut x = stream.alloc_zeroed::<u32>(1)?;
    let recording = stream.begin_capture()?;
    refused(Generator::new(&other, 42), ErrorKind::Capturing, "cannot seed a generator")?;
    let seeding = thread::spawn(move || Generator::new(&other, 42));
    thread::sleep(Duration::from_millis(100));
    x.fill(5)?;
    stream.replay(&recording.end()?)?;
    assert_eq!(x.to_vec()?, [5]);
    seeding.join().unwrap()?.bits(&mut x)?;
    assert_eq!(x.to_vec()?, [300_737_663]);
    Ok(())
}

fn filling_is_ordered_with_another_streams_work() -> Result<()> {
    let device = Device::open(0)?;
    let (stream, busy, module) =
        (device.stream()?, device.stream()?, device.compile(&Program::new(SOURCE))?);
    let (mut random, mut x) = (Generator::new(&stream, 42)?, busy.alloc_zeroed(2)?);
    keep_busy(&busy, &module, &x)?;
    random.bits(&mut x)?;
    assert_eq!(x.to_vec()?, [300_737_663, 687_819_970]);
    Ok(())
}

fn a_deviation_or_mean_that_is_no_number_is_refused_and_uses_nothing_up() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let (mut random, mut x) = (Generator::new(&stream, 42)?, stream.alloc_zeroed::<f32>(2)?);
    for (mean, deviation) in [(0.0, -1.0), (0.0, f32::NAN), (0.0, f32::INFINITY), (f32::NAN, 1.0)] {
        refused(
            random.normal(&mut x, mean, deviation),
            ErrorKind::InvalidInput,
            "no distribution",
        )?;
        refused(
            random.log_normal(&mut x, mean, deviation),
            ErrorKind::InvalidInput,
            "must be finite",
        )?;
    }
    assert_eq!(drawn::<u32>(&stream, 1, |x| random.bits(x))?, [300_737_663]);
    random.normal(&mut x, 4.0, 0.0)?;
    assert_eq!(x.to_vec()?, [4.0; 2]);
    Ok(())
}

fn a_short_program_gives_its_numbers() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let mut random = Generator::new(&stream, 42)?;
    assert_eq!(drawn::<u8>(&stream, 5, |x| random.bits(x))?, [0x7f, 0xe4, 0xec, 0x11, 0xc2]);
    Ok(())
}
