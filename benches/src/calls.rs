//! The cost of a call, over one through a function pointer that is already in a register.

use std::arch::asm;
use std::ffi::{CStr, c_char};
use std::time::Instant;
use std::{array, ptr};

use cudarc::driver::sys as cudarc;
use cuew::{CUuuid, Driver};
use libloading::Library;

use crate::Result;
use crate::report::{Figure, Quantity, Report};
use crate::sampling::{interleave, median, median_ratio};

const TARGET: f64 = 1.03;
const ROUNDS: usize = 201;
const CALLS_PER_SAMPLE: u32 = 20_000;
const PLACEMENTS: usize = 8;

/// Makes the first GPU's primary context current, and returns the GPU's name.
pub fn open_gpu() -> Result<String> {
    let (mut device, mut context, mut name) = (0, ptr::null_mut(), [0 as c_char; 256]);
    // SAFETY: each place outlives its call, and the name's last byte stays NUL.
    unsafe {
        cuew::cuInit(0).result()?;
        cuew::cuDeviceGet(&mut device, 0).result()?;
        cuew::cuDevicePrimaryCtxRetain(&mut context, device).result()?;
        cuew::cuCtxSetCurrent(context).result()?;
        cuew::cuDeviceGetName(name.as_mut_ptr(), 255, device).result()?;
        Ok(CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned())
    }
}

pub fn measure(driver: &Driver, has_gpu: bool, report: &mut Report) -> Result<()> {
    // SAFETY: the library is loaded already.
    let library = unsafe { Library::new(driver.path()) }?;

    // Compares `cuew::$name` with `$export` as a raw pointer of `$type` and as cudarc binds it.
    macro_rules! compare {
        ($name:ident = $export:ident: $type:ident, $out:expr $(, $arg:expr)*) => {{
            let mut out = $out;
            let out = &raw mut out;
            // SAFETY: the prototype is the export's, and `out` is what it writes.
            unsafe {
                let raw = *library.get::<cuew::$type>(stringify!($export))?;
                compare(
                    stringify!($name),
                    move || raw(out $(, $arg)*).0,
                    move || cuew::$name(out $(, $arg)*).0,
                    move || cudarc::$export(out.cast() $(, $arg)*) as u32,
                )?
            }
        }};
    }

    report.add(compare!(cuDriverGetVersion = cuDriverGetVersion: tcuDriverGetVersion, 0));
    if has_gpu {
        report.add(compare!(cuCtxGetCurrent = cuCtxGetCurrent: tcuCtxGetCurrent, ptr::null_mut()));
        // A plain name with a fallback, which this driver must not need.
        report.add(
            compare!(cuDeviceGetUuid = cuDeviceGetUuid_v2: tcuDeviceGetUuid, CUuuid::default(), 0),
        );
    }
    Ok(())
}

fn compare(
    name: &str,
    raw: impl Fn() -> u32 + Copy,
    cuew: impl Fn() -> u32 + Copy,
    cudarc: impl Fn() -> u32 + Copy,
) -> Result<Figure> {
    // A failing call would be quick for the wrong reason. This also takes the first calls' cost.
    let results = [raw(), cuew(), cudarc()];
    if results != [0; 3] {
        return Err(format!("{name} failed: {results:?}").into());
    }

    let rounds: [_; 3] = interleave(ROUNDS, |rival| {
        Ok(match rival {
            0 => time_each_placement(raw),
            1 => time_each_placement(cuew),
            _ => time_each_placement(cudarc),
        })
    })?;
    let [raw, cuew, cudarc] = rounds.each_ref().map(|rounds| means(rounds));
    let [raw_spread, cuew_spread, _] = rounds.each_ref().map(|rounds| spread(rounds));
    Ok(Figure {
        name: format!("`{name}`, over a raw pointer"),
        cuew: Quantity::Ratio(median_ratio(&cuew, &raw)),
        at_most: Some(TARGET),
        cudarc: Some(median_ratio(&cudarc, &raw)),
        detail: format!("raw {raw_spread}; cuew {cuew_spread}"),
    })
}

/// Each round's mean over the placements.
fn means(rounds: &[[f64; PLACEMENTS]]) -> Vec<f64> {
    rounds.iter().map(|round| round.iter().sum::<f64>() / PLACEMENTS as f64).collect()
}

/// From the luckiest placement's median to the unluckiest's.
fn spread(rounds: &[[f64; PLACEMENTS]]) -> String {
    let mut medians: [f64; PLACEMENTS] =
        array::from_fn(|placement| median(rounds.iter().map(|round| round[placement])));
    medians.sort_by(f64::total_cmp);
    format!("{:.2} to {:.2} ns", medians[0], medians[PLACEMENTS - 1])
}

/// Where a loop falls in a cache line can cost more than the difference being measured, so each
/// rival's loop is compiled several times, at offsets that cover a line.
fn time_each_placement<F: Fn() -> u32 + Copy>(call: F) -> [f64; PLACEMENTS] {
    let copies: [fn(F) -> f64; PLACEMENTS] = [
        time::<0, F>,
        time::<8, F>,
        time::<16, F>,
        time::<24, F>,
        time::<32, F>,
        time::<40, F>,
        time::<48, F>,
        time::<56, F>,
    ];
    copies.map(|time| time(call))
}

/// Nanoseconds per call, in a loop that starts `OFFSET` bytes into a cache line.
#[inline(never)]
fn time<const OFFSET: usize, F: Fn() -> u32>(call: F) -> f64 {
    const NOP_BYTES: usize = if cfg!(target_arch = "x86_64") { 1 } else { 4 };
    let start = Instant::now();
    // SAFETY: it is only padding.
    unsafe { asm!(".balign 64", ".rept {}", "nop", ".endr", const OFFSET / NOP_BYTES) };
    for _ in 0..CALLS_PER_SAMPLE {
        call();
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS_PER_SAMPLE)
}
