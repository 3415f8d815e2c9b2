//! Weights that come from a seed.

use std::cell::Cell;

use cuew_gpu::half::bf16;

use crate::weights::{Role, Tensor};

/// A source of tensors that are noise, of a size that keeps each layer's output near 1.
pub fn noise(seed: u32) -> impl Fn(&Tensor) -> Vec<bf16> {
    let count = Cell::new(seed);
    move |Tensor { role, shape, .. }| {
        let (mean, spread) = match role {
            Role::Embedding => (0.0, 1.0),
            Role::Gain => (1.0, 0.25),
            Role::Matrix => (0.0, (3.0 / shape[1] as f32).sqrt()),
            Role::Bias => (0.0, 0.25),
        };
        let next = |_| mean + spread * uniform(count.replace(count.get().wrapping_add(1)));
        (0..shape.iter().product::<usize>()).map(next).map(bf16::from_f32).collect()
    }
}

/// From -1 to 1. reference.py has the same hash.
fn uniform(count: u32) -> f32 {
    let hash = (0..3).fold(count, |hash, _| (hash ^ (hash >> 16)).wrapping_mul(0x045d_9f3b));
    (hash >> 16) as f32 / 32768.0 - 1.0
}
