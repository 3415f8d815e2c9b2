//! Reducing the ranks' bytes.

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use cuew_nccl::*;
use half::{bf16, f16};

use crate::failure::{Outcome, unmodelled};

/// Reduces one input of each rank.
pub(super) type Reduce = fn(&[Vec<u8>], ncclRedOp_t) -> Vec<u8>;

/// The size of an element, and how such elements are reduced.
pub(super) fn element(data: ncclDataType_t) -> Outcome<(usize, Reduce)> {
    Ok(match data {
        cuew_nccl::ncclInt8 => (1, integers::<i8>),
        cuew_nccl::ncclUint8 => (1, integers::<u8>),
        cuew_nccl::ncclInt32 => (4, integers::<i32>),
        cuew_nccl::ncclUint32 => (4, integers::<u32>),
        cuew_nccl::ncclInt64 => (8, integers::<i64>),
        cuew_nccl::ncclUint64 => (8, integers::<u64>),
        cuew_nccl::ncclFloat16 => (2, |inputs, how| floats(inputs, how, f16::from_f64)),
        cuew_nccl::ncclBfloat16 => (2, |inputs, how| floats(inputs, how, bf16::from_f64)),
        cuew_nccl::ncclFloat32 => (4, |inputs, how| floats(inputs, how, |it| it as f32)),
        cuew_nccl::ncclFloat64 => (8, |inputs, how| floats(inputs, how, |it| it)),
        _ => unmodelled!("elements of {data:?}"),
    })
}

/// As NCCL does, it divides each term of an average, and rounds after each step.
fn floats<T: Pod + Into<f64>>(
    inputs: &[Vec<u8>],
    how: ncclRedOp_t,
    narrow: fn(f64) -> T,
) -> Vec<u8> {
    let factor = if how == ncclAvg { narrow(1.0 / inputs.len() as f64).into() } else { 1.0 };
    let step = |a: T, b: T| {
        let (a, b): (f64, f64) = (a.into(), b.into());
        narrow(match how {
            cuew_nccl::ncclProd => a * b,
            cuew_nccl::ncclMin => a.min(b),
            cuew_nccl::ncclMax => a.max(b),
            _ => a + b,
        })
    };
    by_index(inputs, |values: Vec<T>| {
        values.into_iter().map(|it| narrow(it.into() * factor)).reduce(step)
    })
}

fn integers<T: Pod + Into<i128>>(inputs: &[Vec<u8>], how: ncclRedOp_t) -> Vec<u8> {
    let wrap = |it: i128| pod_read_unaligned::<T>(&it.to_le_bytes()[..size_of::<T>()]);
    let step = |a: i128, b: i128| match how {
        cuew_nccl::ncclProd => a.wrapping_mul(b),
        cuew_nccl::ncclMin => a.min(b),
        cuew_nccl::ncclMax => a.max(b),
        _ => a + b,
    };
    let divisor = if how == ncclAvg { inputs.len() as i128 } else { 1 };
    by_index(inputs, |values: Vec<T>| {
        let all = wrap(values.into_iter().map(T::into).reduce(step)?);
        Some(wrap(all.into() / divisor))
    })
}

fn by_index<T: Pod>(inputs: &[Vec<u8>], reduce: impl Fn(Vec<T>) -> Option<T>) -> Vec<u8> {
    let (size, len) = (size_of::<T>(), inputs.iter().map(Vec::len).min().unwrap_or(0));
    let at = |start| inputs.iter().map(|it| pod_read_unaligned(&it[start..start + size])).collect();
    cast_slice(&Vec::from_iter((0..len).step_by(size).map(at).filter_map(reduce))).to_vec()
}
