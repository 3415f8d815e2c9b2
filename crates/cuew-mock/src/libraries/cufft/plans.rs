//! Making plans, and queueing their transforms.
//!
//! The model takes all that cuFFT may take: making a plan synchronizes the context, every plan needs a work area, and a transform to a real signal
//! overwrites its input.

use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance_mut};

use cuew::{CUcontext, CUstream};
use cuew_cufft::*;

use super::batch::{Batch, Kind};
use crate::argument::Out;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse, unmodelled};
use crate::libraries::common::{
    Float, allocate, check_context, destroy, property, submit, synchronize,
};
use crate::models::memory;
use crate::state::State;
use crate::state::table::Object;

/// The row of a function that runs a plan of this type. One for real signals has a fixed direction.
macro_rules! executes {
    ($function:ident, $type:ident) => {
        row!($function, |state: &mut State, handle, from, to, direction| {
            execute(state, handle, $type, (from, to), direction)
        })
    };
    ($function:ident, $type:ident, $direction:expr) => {
        row!($function, |state: &mut State, handle, from, to| {
            execute(state, handle, $type, (from, to), $direction)
        })
    };
}

pub(super) const ROWS: &[Row] = &[
    row!(cufftGetProperty, property::<Cufft>),
    row!(cufftCreate, create),
    row!(cufftDestroy, end).releases(),
    row!(cufftMakePlanMany64, make),
    row!(cufftSetAutoAllocation, |state: &mut State, handle, allocates: i32| {
        get(state, handle).map(|this| this.allocates = allocates != 0)
    }),
    row!(cufftSetWorkArea, |state: &mut State, handle, address: *mut c_void| {
        get(state, handle).map(|this| this.work_area = address.addr() as u64)
    }),
    row!(cufftSetStream, |state: &mut State, handle, stream| {
        get(state, handle).map(|this| this.stream = stream)
    }),
    executes!(cufftExecC2C, CUFFT_C2C),
    executes!(cufftExecZ2Z, CUFFT_Z2Z),
    executes!(cufftExecR2C, CUFFT_R2C, CUFFT_FORWARD),
    executes!(cufftExecD2Z, CUFFT_D2Z, CUFFT_FORWARD),
    executes!(cufftExecC2R, CUFFT_C2R, INVERSE),
    executes!(cufftExecZ2D, CUFFT_Z2D, INVERSE),
];

const INVERSE: i32 = CUFFT_INVERSE as i32;

const TYPES: [(cufftType, Kind, Float); 6] = [
    (CUFFT_C2C, Kind::Complex, Float::F32),
    (CUFFT_Z2Z, Kind::Complex, Float::F64),
    (CUFFT_R2C, Kind::FromReal, Float::F32),
    (CUFFT_D2Z, Kind::FromReal, Float::F64),
    (CUFFT_C2R, Kind::ToReal, Float::F32),
    (CUFFT_Z2D, Kind::ToReal, Float::F64),
];

/// The size of a work area, and of the memory that a plan keeps.
const BYTES: usize = 256;

#[derive(Clone)]
struct Plan {
    context: CUcontext,
    stream: CUstream,
    allocates: bool,
    work_area: u64,
    /// Memory that each run reads, so that a run after the plan's end faults.
    tables: u64,
    made: Option<(cufftType, Batch)>,
}

impl Object for Plan {
    type Opaque = Self;
    const NOUN: &'static str = "a plan of cuFFT";

    fn context(&self) -> CUcontext {
        self.context
    }
}

fn get(state: &mut State, handle: cufftHandle) -> Outcome<&mut Plan> {
    state.libraries.of().get(without_provenance_mut(handle as usize))
}

fn create(state: &mut State, out: Out<cufftHandle>) -> Outcome {
    out.fill(|| {
        let (context, tables) = (state.current()?, allocate(state, 2 * BYTES, CUFFT_ALLOC_FAILED)?);
        let this =
            Plan { context, stream: null_mut(), allocates: true, work_area: 0, tables, made: None };
        Ok(state.libraries.of().add(this, Some(state.now)).addr() as cufftHandle)
    })
}

fn end(state: &mut State, handle: cufftHandle) -> Outcome {
    let tables = get(state, handle)?.tables;
    destroy::<Plan>(state, without_provenance_mut(handle as usize))?;
    memory::free(state, tables)
}

#[expect(clippy::too_many_arguments, reason = "they are the export's")]
fn make(
    state: &mut State,
    handle: cufftHandle,
    rank: i32,
    sides: Out<i64>,
    input_layout: Out<i64>,
    _: i64,
    _: i64,
    output_layout: Out<i64>,
    _: i64,
    _: i64,
    of_type: cufftType,
    count: i64,
    work_bytes: Out<usize>,
) -> Outcome {
    if !input_layout.is_null() || !output_layout.is_null() {
        unmodelled!("signals that are not packed");
    }
    let Some(&(_, kind, float)) = TYPES.iter().find(|(known, ..)| *known == of_type) else {
        misuse!(CUFFT_INVALID_TYPE, "asks for {of_type:?}");
    };
    if !(1..=3).contains(&rank) {
        misuse!(CUFFT_INVALID_VALUE, "asks for {rank} dimensions");
    }
    // SAFETY: the caller gives a side for each dimension.
    let sides =
        Outcome::<Vec<_>>::from_iter((0..rank as usize).map(|it| unsafe { sides.get(it) }))?;
    if sides.iter().chain([&count]).any(|it| *it < 1) {
        refuse!(CUFFT_INVALID_SIZE, "asks for {count} transforms of {sides:?}");
    }
    synchronize(state, CUFFT_INTERNAL_ERROR)?;
    let this = get(state, handle)?;
    if this.made.is_some() {
        misuse!(CUFFT_INVALID_PLAN, "makes a plan for the second time");
    }
    let sides = sides.into_iter().map(|it| it as usize).collect();
    this.made = Some((of_type, Batch { sides, count: count as usize, kind, float }));
    if this.allocates {
        this.work_area = this.tables + BYTES as u64;
    }
    work_bytes.set(BYTES)
}

fn execute<From, To>(
    state: &mut State,
    handle: cufftHandle,
    of_type: cufftType,
    (from, to): (*mut From, *mut To),
    direction: i32,
) -> Outcome {
    if let Err(fault) = state.health() {
        refuse!(CUFFT_EXEC_FAILED, "{}", fault.why);
    }
    let Plan { context, stream, work_area, tables, made, .. } = get(state, handle)?.clone();
    check_context(state, context)?;
    let Some((_, batch)) = made.filter(|(planned, _)| *planned == of_type) else {
        misuse!(CUFFT_INVALID_PLAN, "runs a plan that was not made for {of_type:?}");
    };
    let (size, [from, to]) = (batch.float.size(), [from.addr() as u64, to.addr() as u64]);
    if !(from | to).is_multiple_of(2 * size as u64) {
        misuse!(
            CUFFT_INVALID_VALUE,
            "has {from:#x} and {to:#x}, which must be aligned as complex numbers"
        );
    }
    if ![CUFFT_FORWARD, INVERSE].contains(&direction) {
        misuse!(CUFFT_INVALID_VALUE, "has the direction {direction}");
    }
    if work_area == 0 {
        misuse!(CUFFT_NO_WORKSPACE, "runs a plan that has no work area");
    }
    if from == to && batch.kind != Kind::Complex {
        unmodelled!("a real transform in place");
    }
    let [read, written] = batch.lens().map(|len| len.saturating_mul(size));
    let parts = [(from, read), (to, written), (work_area, BYTES), (tables, BYTES)];
    submit(state, stream, "transform", parts, move |launch| {
        launch.pointer::<u8>(tables).get(0);
        launch.pointer(work_area).write(&[u8::MAX; BYTES]);
        batch.run(launch, from, to, direction.into());
    })
}
