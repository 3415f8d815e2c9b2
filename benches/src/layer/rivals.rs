//! Those who do the same work, and how they take turns.

use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Instant;

use cudarc::driver::{CudaContext, CudaStream};
use cuew::*;
use cuew_gpu::{Device, Stream};

use super::torch::Torch;
use crate::Result;
use crate::report::{Figure, Quantity};
use crate::sampling::{interleave, median, median_ratio};

#[derive(Clone, Copy, PartialEq)]
pub enum Rival {
    Raw,
    Ours,
    /// An index of `Rivals::cudarc`.
    Cudarc(usize),
}

const TURNS: [Rival; 4] = [Rival::Raw, Rival::Ours, Rival::Cudarc(0), Rival::Cudarc(1)];

/// How a figure is sampled: so many rounds, of so many operations by each rival.
#[derive(Clone)]
pub struct Plan {
    pub name: String,
    pub at_most: Option<f64>,
    pub rounds: usize,
    pub batch: u32,
    /// Whose time the others' is divided by.
    pub base: Rival,
    /// The other rivals need the context current. cuew-gpu's users often have none.
    pub ours_has_context: bool,
    /// The same work in the words of torch.py, and its bytes.
    pub torch: Option<(&'static str, usize)>,
}

impl Plan {
    pub fn new(name: impl Into<String>, at_most: Option<f64>, rounds: usize, batch: u32) -> Self {
        let (name, base) = (name.into(), Rival::Raw);
        Self { name, at_most, rounds, batch, base, ours_has_context: false, torch: None }
    }
}

pub struct Rivals {
    pub ours: Stream,
    /// The same stream, which rules out luck in its hardware queue.
    pub raw: CUstream,
    /// With cudarc's defaults, and with its event tracking off.
    pub cudarc: [Arc<CudaStream>; 2],
    torch: Option<Torch>,
}

impl Rivals {
    pub fn new(device: &Device) -> Result<Self> {
        let [default, untracked] = [CudaContext::new(0)?, CudaContext::new(0)?];
        // SAFETY: each buffer is used on one stream only.
        unsafe { untracked.disable_event_tracking() };
        let (ours, cudarc) = (device.stream()?, [default.new_stream()?, untracked.new_stream()?]);
        // Nothing here captures it, and `as_raw` would have cuew-gpu ask whether anything does.
        Ok(Self { raw: ours.lend(Ok)?, ours, cudarc, torch: None })
    }

    pub fn with_torch(self) -> Self {
        let torch = Torch::start().inspect_err(|why| eprintln!("PyTorch is left out: {why}")).ok();
        Self { torch, ..self }
    }

    pub fn for_each_cudarc<T>(
        &self,
        make: impl Fn(&Arc<CudaStream>) -> Result<T>,
    ) -> Result<[T; 2]> {
        Ok([make(&self.cudarc[0])?, make(&self.cudarc[1])?])
    }

    /// [`compare`](Self::compare) for one call of a safe layer over a library. That may cost 1.03x of the raw call, and no more than
    /// cudarc's does.
    pub fn compare_layers(
        &self,
        name: String,
        operation: impl FnMut(Rival) -> Result<()>,
    ) -> Result<Figure> {
        let plan = Plan::new(name + ", over the raw call", Some(1.03), 301, 50);
        Ok(self
            .compare(Plan { ours_has_context: true, ..plan }, operation)?
            .and_no_more_than_cudarc())
    }

    /// Times the host's side of `operation`, but not the drop of its last result. The GPU catches up
    /// between samples.
    pub fn compare<T>(
        &self,
        plan: Plan,
        mut operation: impl FnMut(Rival) -> Result<T>,
    ) -> Result<Figure> {
        let context = self.ours.device().as_raw();
        let samples: [_; 4] = interleave(plan.rounds, |turn| {
            let rival = TURNS[turn];
            // SAFETY: the context is alive.
            unsafe {
                cuCtxSetCurrent(context).result()?;
                cuCtxSynchronize().result()?;
                if rival == Rival::Ours && !plan.ours_has_context {
                    cuCtxSetCurrent(null_mut()).result()?;
                }
            }
            let start = Instant::now();
            (1..plan.batch).try_for_each(|_| operation(rival).map(drop))?;
            let _last = operation(rival)?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(plan.batch))
        })?;

        let [raw, ours, default, untracked] = &samples;
        let base = if plan.base == Rival::Raw { raw } else { default };
        let time = |samples: &[f64]| readable(median(samples.iter().copied()));
        let mut detail = format!(
            "cuew-gpu {}; raw {}; cudarc {}, and without event tracking {:.3}x",
            time(ours),
            time(raw),
            time(default),
            median_ratio(untracked, base)
        );
        if let (Some(torch), Some((work, bytes))) = (&self.torch, plan.torch) {
            let samples = (0..plan.rounds).map(|_| torch.time(work, bytes, plan.batch));
            detail += &format!("; PyTorch {}", time(&samples.collect::<Result<Vec<_>>>()?));
        }
        Ok(Figure {
            name: plan.name,
            cuew: Quantity::Ratio(median_ratio(ours, base)),
            at_most: plan.at_most,
            cudarc: Some(median_ratio(default, base)),
            detail,
        })
    }
}

/// The microseconds that `sample(true)` gives, over those of `sample(false)`.
pub fn pair(
    name: &str,
    at_most: f64,
    rounds: usize,
    mut sample: impl FnMut(bool) -> Result<f64>,
) -> Result<Figure> {
    let [measured, base] = interleave(rounds, |turn| sample(turn == 0))?;
    let [time, base_time] = [&measured, &base].map(|it| readable(median(it.iter().copied())));
    Ok(Figure {
        name: name.to_owned(),
        cuew: Quantity::Ratio(median_ratio(&measured, &base)),
        at_most: Some(at_most),
        cudarc: None,
        detail: format!("{time} over {base_time}"),
    })
}

/// The microseconds that `work` takes.
pub fn time(work: impl FnOnce() -> cuew_gpu::Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e6)
}

pub fn readable(microseconds: f64) -> String {
    match microseconds {
        ..1e3 => format!("{microseconds:.2} µs"),
        _ => format!("{:.2} ms", microseconds / 1e3),
    }
}

pub fn size_name(bytes: usize) -> String {
    let unit = bytes.ilog(1024);
    format!("{} {}", bytes >> (10 * unit), ["B", "KiB", "MiB", "GiB"][unit as usize])
}
