//! The types of floating-point element, which the models widen to `f64` for all arithmetic.

use bytemuck::Pod;
use half::{bf16, f16};

use crate::device::launch::Launch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Float {
    E4M3,
    E5M2,
    F16,
    Bf16,
    F32,
    F64,
}

impl Float {
    pub fn size(self) -> usize {
        match self {
            Self::E4M3 | Self::E5M2 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub fn read(self, launch: &Launch, address: u64, len: usize) -> Vec<f64> {
        match self {
            Self::E4M3 => read(launch, address, len, e4m3),
            Self::E5M2 => read(launch, address, len, e5m2),
            Self::F16 => read::<f16>(launch, address, len, f64::from),
            Self::Bf16 => read::<bf16>(launch, address, len, f64::from),
            Self::F32 => read::<f32>(launch, address, len, f64::from),
            Self::F64 => read::<f64>(launch, address, len, f64::from),
        }
    }

    pub fn write(self, launch: &Launch, address: u64, values: &[f64]) {
        match self {
            Self::E4M3 => write(launch, address, values, |value| nearest(value, e4m3, 0x7E)),
            Self::E5M2 => write(launch, address, values, |value| nearest(value, e5m2, 0x7B)),
            Self::F16 => write(launch, address, values, f16::from_f64),
            Self::Bf16 => write(launch, address, values, bf16::from_f64),
            Self::F32 => write(launch, address, values, |value| value as f32),
            Self::F64 => launch.pointer(address).write(values),
        }
    }
}

fn write<T: Pod>(launch: &Launch, address: u64, values: &[f64], narrow: fn(f64) -> T) {
    launch.pointer(address).write(&Vec::from_iter(values.iter().copied().map(narrow)));
}

/// A bad access gives zeros, and the kernel then faults.
fn read<T: Pod>(launch: &Launch, address: u64, len: usize, widen: impl Fn(T) -> f64) -> Vec<f64> {
    let mut values = Vec::from_iter(launch.pointer::<T>(address).read(len).into_iter().map(widen));
    values.resize(len, 0.0);
    values
}

/// It is the upper half of an `f16`.
fn e5m2(bits: u8) -> f64 {
    f16::from_bits(u16::from(bits) << 8).into()
}

/// Its fields fit those of an `f16`, whose exponent is biased by 8 more. It has no infinity.
fn e4m3(bits: u8) -> f64 {
    let (sign, rest) = (u16::from(bits & 0x80), u16::from(bits & 0x7F));
    if rest == 0x7F { f64::NAN } else { 256.0 * f64::from(f16::from_bits(sign << 8 | rest << 7)) }
}

/// The FP8 number that is nearest, or the even one of two. It saturates at the bits `largest`.
fn nearest(value: f64, widen: fn(u8) -> f64, largest: u8) -> u8 {
    if value.is_nan() {
        return 0x7F;
    }
    let stops_at = |bits: &u8| {
        let middle = (widen(*bits) + widen(bits + 1)) / 2.0;
        value.abs() < middle || (value.abs() == middle && bits.is_multiple_of(2))
    };
    (0..largest).find(stops_at).unwrap_or(largest) | u8::from(value.is_sign_negative()) << 7
}
