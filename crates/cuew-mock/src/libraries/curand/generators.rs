//! Making generators, and queueing their work.
//!
//! A generator has many subsequences, and each **draw**, which is a number or a normal pair, comes from the next
//! one in turn. Their states are in device memory, while the host knows whose turn it is. So a replay gives new
//! numbers, and two streams that share a generator race.

use std::convert::identity;
use std::ptr::null_mut;

use bytemuck::Pod;
use cuew::{CUcontext, CUstream};
use cuew_curand::*;

use super::distributions::{Real, normal_pair};
use super::xorwow;
use crate::argument::Out;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse, unmodelled};
use crate::libraries::common::{allocate, check_context, destroy, property, submit, synchronize};
use crate::models::memory;
use crate::state::State;
use crate::state::table::Object;

pub(super) const ROWS: &[Row] = &[
    row!(curandGetProperty, property::<Curand>),
    row!(curandCreateGenerator, create),
    row!(curandDestroyGenerator, end).releases(),
    row!(curandSetStream, |state: &mut State, handle, stream| {
        get(state, handle).map(|this| this.stream = stream)
    }),
    row!(curandSetPseudoRandomGeneratorSeed, |state: &mut State, handle, seed| {
        get(state, handle).map(|this| (this.seed, this.turn) = (seed, None))
    }),
    row!(curandGenerateSeeds, |state: &mut State, handle| {
        synchronize(state, CURAND_STATUS_LAUNCH_FAILURE)?;
        seed(state, handle)
    }),
    row!(curandGenerate, |state: &mut State, handle, output, count| {
        generate(state, handle, output, count, |it| [xorwow::next(it)])
    }),
    row!(curandGenerateUniform, uniform::<f32>),
    row!(curandGenerateUniformDouble, uniform::<f64>),
    row!(curandGenerateNormal, normal::<f32, false>),
    row!(curandGenerateNormalDouble, normal::<f64, false>),
    row!(curandGenerateLogNormal, normal::<f32, true>),
    row!(curandGenerateLogNormalDouble, normal::<f64, true>),
];

const SUBSEQUENCES: usize = 4096;
const STATE_BYTES: usize = size_of::<[xorwow::State; SUBSEQUENCES]>();

#[derive(Clone, Copy)]
struct Generator {
    context: CUcontext,
    stream: CUstream,
    seed: u64,
    /// The address of the subsequences' states.
    states: u64,
    /// The subsequence of the next draw, or `None` until the seeding is queued.
    turn: Option<usize>,
}

impl Object for Generator {
    type Opaque = curandGenerator_st;
    const NOUN: &'static str = "a generator of cuRAND";

    fn context(&self) -> CUcontext {
        self.context
    }
}

fn get(state: &mut State, handle: curandGenerator_t) -> Outcome<&mut Generator> {
    state.libraries.of().get(handle)
}

fn create(state: &mut State, out: Out<curandGenerator_t>, kind: curandRngType_t) -> Outcome {
    if ![CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_XORWOW].contains(&kind) {
        unmodelled!("{kind:?}");
    }
    out.fill(|| {
        let context = state.current()?;
        let states = allocate(state, STATE_BYTES, CURAND_STATUS_ALLOCATION_FAILED)?;
        let this = Generator { context, stream: null_mut(), seed: 0, states, turn: None };
        Ok(state.libraries.of().add(this, Some(state.now)))
    })
}

fn end(state: &mut State, handle: curandGenerator_t) -> Outcome {
    let states = get(state, handle)?.states;
    destroy::<Generator>(state, handle)?;
    memory::free(state, states)
}

fn seed(state: &mut State, handle: curandGenerator_t) -> Outcome {
    let Generator { context, stream, seed, states, .. } = *get(state, handle)?;
    check_context(state, context)?;
    submit(state, stream, "seed", [(states, STATE_BYTES)], move |launch| {
        launch
            .pointer(states)
            .write(&Vec::from_iter(xorwow::subsequences(seed).take(SUBSEQUENCES)));
    })?;
    get(state, handle).map(|this| this.turn = Some(0))
}

fn uniform<T: Real>(
    state: &mut State,
    handle: curandGenerator_t,
    output: *mut T,
    count: usize,
) -> Outcome {
    generate(state, handle, output, count, |it| [T::uniform(it)])
}

fn normal<T: Real, const IS_LOG: bool>(
    state: &mut State,
    handle: curandGenerator_t,
    output: *mut T,
    count: usize,
    mean: T,
    deviation: T,
) -> Outcome {
    let finish = if IS_LOG { f64::exp } else { identity };
    generate(state, handle, output, count, move |it| {
        normal_pair::<T>(it).map(|it| T::narrow(finish(mean.into() + deviation.into() * it)))
    })
}

/// Each draw gives `N` numbers, which the GPU stores with one instruction.
fn generate<T: Pod, const N: usize>(
    state: &mut State,
    handle: curandGenerator_t,
    output: *mut T,
    count: usize,
    draw: impl Fn(&mut xorwow::State) -> [T; N] + Send + Sync + 'static,
) -> Outcome {
    let (output, draws) = (output.addr() as u64, count / N);
    if !count.is_multiple_of(N) {
        refuse!(CURAND_STATUS_LENGTH_NOT_MULTIPLE, "asks for {count} numbers, which come in pairs");
    }
    if !output.is_multiple_of(size_of::<[T; N]>() as u64) {
        misuse!(
            CURAND_STATUS_LAUNCH_FAILURE,
            "writes at {output:#x}, which is not aligned to {} bytes",
            size_of::<[T; N]>()
        );
    }
    if let Err(fault) = state.health() {
        refuse!(CURAND_STATUS_PREEXISTING_FAILURE, "{}", fault.why);
    }
    if get(state, handle)?.turn.is_none() {
        seed(state, handle)?;
    }
    let Generator { context, stream, states, turn, .. } = *get(state, handle)?;
    check_context(state, context)?;
    let (first, parts) = (
        turn.unwrap_or(0),
        [(states, STATE_BYTES), (output, count.saturating_mul(size_of::<T>()))],
    );
    submit(state, stream, "generate", parts, move |launch| {
        let states = launch.pointer::<xorwow::State>(states);
        let mut all = states.read(SUBSEQUENCES);
        // The states cannot be read if the generator was destroyed, and the kernel then faults.
        if !all.is_empty() {
            let numbers =
                (first..first + draws).flat_map(|turn| draw(&mut all[turn % SUBSEQUENCES]));
            launch.pointer(output).write(&Vec::from_iter(numbers));
            states.write(&all);
        }
    })?;
    get(state, handle).map(|this| this.turn = Some((first + draws) % SUBSEQUENCES))
}
