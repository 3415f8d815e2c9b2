//! The layer `random` beside cuRAND's host generator.

use std::ptr::null_mut;

use cuew_curand::*;
use cuew_gpu::random::{Float, Generator};
use cuew_gpu::{Device, Result, Stream};
use fastrand::Rng;

use crate::either::random::drawn;

type Uniform<T> = unsafe extern "system" fn(curandGenerator_t, *mut T, usize) -> curandStatus_t;
type Normal<T> =
    unsafe extern "system" fn(curandGenerator_t, *mut T, usize, T, T) -> curandStatus_t;

/// Makes one random call of both generators. The GPU's sine and cosine of an `f32` are approximations.
fn compare<T: Float + From<f32>>(
    (stream, ours, host): (&Stream, &mut Generator, curandGenerator_t),
    (uniform, normal, log_normal): (Uniform<T>, Normal<T>, Normal<T>),
    tolerance: f64,
    rng: &mut Rng,
) -> Result<()> {
    let (start, len, kind) = (rng.usize(..4), rng.usize(..1 << 20) >> rng.u32(..20), rng.u8(..3));
    let (mean, deviation, even) = (rng.f32().into(), rng.f32().into(), len.next_multiple_of(2));
    let found = drawn(stream, start + len, |mut x| match kind {
        0 => ours.uniform(x.slice_mut(start..)?),
        1 => ours.normal(x.slice_mut(start..)?, mean, deviation),
        _ => ours.log_normal(x.slice_mut(start..)?, mean, deviation),
    })?;
    let mut expected = vec![T::zeroed(); even];
    // SAFETY: there is room for that many.
    unsafe {
        match kind {
            0 => uniform(host, expected.as_mut_ptr(), len),
            1 => normal(host, expected.as_mut_ptr(), even, mean, deviation),
            _ => log_normal(host, expected.as_mut_ptr(), even, mean, deviation),
        }
    }
    .result()?;
    for (found, expected) in found[start..].iter().zip(expected) {
        let (found, expected): (f64, f64) = ((*found).into(), expected.into());
        let allowed = if kind == 0 { 0.0 } else { tolerance * expected.abs().max(1.0) };
        assert!(
            (found - expected).abs() <= allowed,
            "{found} for {expected}, in {len} of kind {kind}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU and cuRAND"]
fn random_calls_give_what_the_host_generator_gives() -> Result<()> {
    let (stream, mut rng) = (Device::open(0)?.stream()?, Rng::with_seed(1));
    for seed in [0, 42, u64::MAX, rng.u64(..)] {
        let (mut ours, mut host) = (Generator::new(&stream, seed)?, null_mut());
        // SAFETY: each place outlives its call, and has room for what is asked.
        unsafe {
            curandCreateGeneratorHost(&mut host, CURAND_RNG_PSEUDO_DEFAULT).result()?;
            curandSetPseudoRandomGeneratorSeed(host, seed).result()?;
            for _ in 0..50 {
                let single = (
                    curandGenerateUniform as _,
                    curandGenerateNormal as _,
                    curandGenerateLogNormal as _,
                );
                compare::<f32>((&stream, &mut ours, host), single, 1e-5, &mut rng)?;
                let double = (
                    curandGenerateUniformDouble as _,
                    curandGenerateNormalDouble as _,
                    curandGenerateLogNormalDouble as _,
                );
                compare::<f64>((&stream, &mut ours, host), double, 1e-13, &mut rng)?;
                let mut expected = vec![0; rng.usize(..10_000)];
                curandGenerate(host, expected.as_mut_ptr(), expected.len()).result()?;
                assert!(drawn::<u32>(&stream, expected.len(), |x| ours.bits(x))? == expected);
            }
            curandDestroyGenerator(host).result()?;
        }
    }
    Ok(())
}

/// It takes 16 GiB.
#[test]
#[ignore = "needs a GPU and cuRAND"]
fn more_numbers_than_32_bits_count_reach_the_end() -> Result<()> {
    let (stream, len) = (Device::open(0)?.stream()?, (1 << 32) + 5);
    let mut x = stream.alloc_zeroed::<f32>(len + 1)?;
    Generator::new(&stream, 1)?.normal(x.slice_mut(..len)?, 100.0, 1.0)?;
    let is_written = x.slice(len - 9..)?.to_vec()?.into_iter().map(|it| (it - 100.0).abs() < 7.0);
    assert_eq!(Vec::from_iter(is_written), [[true; 9].as_slice(), &[false]].concat());
    Ok(())
}
