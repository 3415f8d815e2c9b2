//! Starting the driver, its words for results, and asking about GPUs.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;

use cuew::*;

use crate::argument::Out;
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, refuse, unmodelled};
use crate::process::{Needs, lock};
use crate::state::State;

pub(super) const ROWS: &[Row] = &[
    row!(cuInit, init).needs(Needs::Nothing),
    row!(cuDriverGetVersion, version).needs(Needs::Nothing),
    row!(cuGetErrorName, error_name).needs(Needs::Nothing),
    row!(cuGetErrorString, error_string).needs(Needs::Nothing),
    row!(cuLogsDumpToMemory, log).needs(Needs::Nothing),
    row!(cuDeviceGetCount, count).needs(Needs::Start),
    row!(cuDeviceGet, get).needs(Needs::Start),
    row!(cuDeviceGetName, name).needs(Needs::Start),
    row!(cuDeviceGetUuid_v1, uuid).needs(Needs::Start),
    row!(cuDeviceGetUuid_v2, uuid).needs(Needs::Start),
    row!(cuDeviceTotalMem_v2, total_memory).needs(Needs::Start),
    row!(cuDeviceGetAttribute, attribute).needs(Needs::Start),
];

/// The attributes that an old driver does not know, and the release that brought each.
const LATE_ATTRIBUTES: [(CUdevice_attribute, Version); 2] = [
    (CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, Version::new(11, 2)),
    (CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, Version::new(11, 8)),
];

fn init(state: &mut State, flags: u32) -> Outcome {
    if flags != 0 {
        misuse!(CUDA_ERROR_INVALID_VALUE, "takes no flags");
    }
    if state.setup.gpus.is_empty() {
        refuse!(CUDA_ERROR_NO_DEVICE, "finds no GPU");
    }
    state.is_started = true;
    Ok(())
}

fn version(state: &mut State, out: Out<i32>) -> Outcome {
    let version = state.version_of::<Driver>();
    out.set(version.major().wrapping_mul(1000).wrapping_add(version.minor().wrapping_mul(10)) as i32)
}

fn error_name(_: &mut State, result: CUresult, out: Out<*const c_char>) -> Outcome {
    out.set(result.name().map_or(std::ptr::null(), lasting))?;
    known(result)
}

fn error_string(_: &mut State, result: CUresult, out: Out<*const c_char>) -> Outcome {
    out.set(result.name().map_or(std::ptr::null(), |_| lasting(cuew_error_string(result))))?;
    known(result)
}

fn known(result: CUresult) -> Outcome {
    match result.name() {
        Some(_) => Ok(()),
        None => refuse!(CUDA_ERROR_INVALID_VALUE, "knows no result {}", result.0),
    }
}

fn log(
    state: &mut State,
    iterator: *mut CUlogIterator,
    out: Out<c_char>,
    size: Out<usize>,
    _flags: u32,
) -> Outcome {
    if !iterator.is_null() {
        unmodelled!("reading the log from a position");
    }
    // SAFETY: it points to one.
    let (text, room) = (&state.thread().refusal, unsafe { size.get(0) }?);
    // SAFETY: the caller has told the room.
    unsafe { out.set_text(text, room) }?;
    size.set(text.len().min(room.saturating_sub(1)))
}

/// As a C string that lasts as long as the process.
pub(super) fn lasting(text: &str) -> *const c_char {
    static TEXTS: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let (mut texts, text) = (lock(&TEXTS), CString::new(text).unwrap_or_default());
    let kept = texts.get(&*text).copied().unwrap_or_else(|| Box::leak(text.into()));
    texts.insert(kept);
    kept.as_ptr()
}

fn count(state: &mut State, out: Out<i32>) -> Outcome {
    out.set(state.setup.gpus.len() as i32)
}

fn get(state: &mut State, out: Out<CUdevice>, ordinal: i32) -> Outcome {
    state.gpu(ordinal).and_then(|_| out.set(ordinal))
}

fn name(state: &mut State, out: Out<c_char>, room: i32, device: CUdevice) -> Outcome {
    // SAFETY: the caller has told the room.
    unsafe { out.set_text(&state.gpu(device)?.name, room.try_into().unwrap_or(0)) }
}

fn uuid(state: &mut State, out: Out<CUuuid>, device: CUdevice) -> Outcome {
    state.gpu(device)?;
    let bytes = u128::from_be_bytes(*b"cuew-mock\0\0\0\0\0\0\0") | device as u128;
    out.set(CUuuid { bytes: bytemuck::cast(bytes.to_be_bytes()) })
}

fn total_memory(state: &mut State, out: Out<usize>, device: CUdevice) -> Outcome {
    out.set(state.gpu(device)?.memory)
}

fn attribute(
    state: &mut State,
    out: Out<i32>,
    attribute: CUdevice_attribute,
    device: CUdevice,
) -> Outcome {
    let (gpu, driver) = (state.gpu(device)?, state.version_of::<Driver>());
    let is_too_new =
        LATE_ATTRIBUTES.iter().any(|(late, since)| *late == attribute && driver < *since);
    match gpu.get(attribute) {
        _ if is_too_new || attribute.name().is_none() => {
            refuse!(CUDA_ERROR_INVALID_VALUE, "knows no attribute {}", attribute.0)
        }
        Some(value) => out.set(value),
        None => unmodelled!("{attribute:?}: give it with `Gpu::attribute`"),
    }
}
