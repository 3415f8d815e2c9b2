//! Turning random bits into numbers.

use std::f64::consts::TAU;

use bytemuck::Pod;

use super::xorwow::{State, next};

pub(super) trait Real: Pod + Into<f64> + Send + Sync {
    /// The middle of one of many equal parts of 0 to 1. Rounding can make that 1.
    fn uniform(state: &mut State) -> Self;

    fn narrow(value: f64) -> Self;
}

impl Real for f32 {
    fn uniform(state: &mut State) -> Self {
        (next(state) as f32 + 0.5) / 2f32.powi(32)
    }

    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn uniform(state: &mut State) -> Self {
        let bits = u64::from(next(state)) ^ u64::from(next(state)) << 21;
        (bits as f64 + 0.5) / 2f64.powi(53)
    }

    fn narrow(value: f64) -> Self {
        value
    }
}

/// Two numbers of the standard normal distribution, by Box and Muller's method.
pub(super) fn normal_pair<T: Real>(state: &mut State) -> [f64; 2] {
    let radius = (-2.0 * T::uniform(state).into().ln()).sqrt();
    let angle = TAU * T::uniform(state).into();
    [radius * angle.sin(), radius * angle.cos()]
}
