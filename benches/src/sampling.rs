//! Samples rivals in turns, so that a change in the machine's speed falls on all alike.

use crate::Result;

/// Takes `rounds` samples of each of `N` rivals. Each round starts with a different one.
pub fn interleave<T, const N: usize>(
    rounds: usize,
    mut sample: impl FnMut(usize) -> Result<T>,
) -> Result<[Vec<T>; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..rounds {
        for rival in (round..round + N).map(|turn| turn % N) {
            samples[rival].push(sample(rival)?);
        }
    }
    Ok(samples)
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted = Vec::from_iter(samples);
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// The median of the ratios within each round.
pub fn median_ratio(samples: &[f64], baseline: &[f64]) -> f64 {
    median(samples.iter().zip(baseline).map(|(sample, base)| sample / base))
}
