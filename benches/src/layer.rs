//! The cost of cuew-gpu's launches, allocations and copies, over the driver calls that they make.

use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Instant;

use cudarc::driver::{CudaContext, CudaStream, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use cuew::*;
use cuew_gpu::{Device, Grid, Stream};

use crate::Result;
use crate::report::{Figure, Quantity, Report};
use crate::sampling::{interleave, median, median_ratio};

const PTX: &str = "
.version 6.0
.target sm_50
.address_size 64
.visible .entry idle(.param .u64 a, .param .u64 b, .param .u64 c) { ret; }";

const SMALL: usize = 4 << 10;
const LARGE: usize = 256 << 20;

/// How a figure is sampled: so many rounds, of so many operations by each rival.
#[derive(Clone, Copy)]
struct Plan {
    name: &'static str,
    at_most: Option<f64>,
    rounds: usize,
    batch: u32,
    /// The other rivals need the context current. cuew-gpu's users often have none.
    ours_has_context: bool,
}

impl Plan {
    fn new(name: &'static str, at_most: Option<f64>, rounds: usize, batch: u32) -> Self {
        Self { name, at_most, rounds, batch, ours_has_context: false }
    }
}

struct Rivals {
    /// Raw launches and copies use it too, which rules out luck in the stream's hardware queue.
    ours: Stream,
    /// With cudarc's defaults, and with its event tracking off.
    cudarc: [Arc<CudaStream>; 2],
}

pub fn measure(device: &Device, report: &mut Report) -> Result<()> {
    let [default, untracked] = [CudaContext::new(0)?, CudaContext::new(0)?];
    // SAFETY: each buffer is used on one stream only.
    unsafe { untracked.disable_event_tracking() };
    let cudarc = [default.new_stream()?, untracked.new_stream()?];
    let rivals = Rivals { ours: device.stream()?, cudarc };

    // An empty pool would give its memory back at each synchronization.
    let _ballast = rivals.ours.alloc_zeroed::<u8>(SMALL)?;
    report.add(rivals.launch()?);
    let (raw, ours) = (device.stream()?, device.stream()?);
    let plan = Plan::new("allocate and free 4 KiB", Some(1.08), 501, 1000);
    report.add(rivals.allocate(Plan { ours_has_context: true, ..plan }, &raw, &ours)?);
    let plan = Plan { at_most: None, ..plan };
    let name = "the same, with no context current for cuew-gpu";
    report.add(rivals.allocate(Plan { name, ..plan }, &raw, &ours)?);
    let name = "the same again, on a stream whose handle other code has";
    report.add(rivals.allocate(Plan { name, ..plan }, &raw, &raw)?);
    report.add(rivals.copy_pageable()?);
    report.add(rivals.copy_pinned()?);
    Ok(())
}

impl Rivals {
    fn launch(&self) -> Result<Figure> {
        // SAFETY: it is text.
        let kernel = unsafe { self.ours.device().load_bytes(PTX.as_bytes()) }?.function("idle")?;
        kernel.parameter_sizes().ok_or("checking arguments needs driver 12.4")?;
        let ours = || self.ours.alloc_zeroed::<u8>(SMALL);
        let (a, b, mut c) = (ours()?, ours()?, ours()?);
        let mut addresses = [a.as_raw(), b.as_raw(), c.as_raw()];
        let (function, stream) = (kernel.as_raw(), self.ours.as_raw());
        let mut theirs = self.for_each_cudarc(|stream| {
            let kernel = stream.context().load_module(Ptx::from_src(PTX))?.load_function("idle")?;
            let buffer = || stream.alloc_zeros::<u8>(SMALL);
            Ok((kernel, buffer()?, buffer()?, buffer()?))
        })?;
        let config =
            LaunchConfig { grid_dim: (1, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };

        let name = "launch with three buffers, arguments checked";
        // SAFETY: the kernel takes three addresses, and does nothing.
        self.compare(Plan::new(name, Some(1.02), 1001, 200), |rival| unsafe {
            match rival {
                Rival::Raw => {
                    let mut args = addresses.each_mut().map(|a| std::ptr::from_mut(a).cast());
                    let args = args.as_mut_ptr();
                    cuLaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, stream, args, null_mut())
                        .result()?
                }
                Rival::Ours => self.ours.launch(&kernel, Grid::linear(256), (&a, &b, &mut c))?,
                Rival::Cudarc(i) => {
                    let (kernel, a, b, c) = &mut theirs[i];
                    self.cudarc[i]
                        .launch_builder(kernel)
                        .arg(&*a)
                        .arg(&*b)
                        .arg(c)
                        .launch(config)?;
                }
            }
            Ok(())
        })
    }

    fn allocate(&self, plan: Plan, raw: &Stream, ours: &Stream) -> Result<Figure> {
        let stream = raw.as_raw();
        // SAFETY: the memory is freed once, and never read.
        self.compare(plan, |rival| unsafe {
            match rival {
                Rival::Raw => {
                    let mut address = 0;
                    cuMemAllocAsync(&mut address, SMALL, stream).result()?;
                    cuMemFreeAsync(address, stream).result()?;
                }
                Rival::Ours => drop(ours.alloc_uninit::<u8>(SMALL)?),
                Rival::Cudarc(i) => drop(self.cudarc[i].alloc::<u8>(SMALL)?),
            }
            Ok(())
        })
    }

    fn copy_pageable(&self) -> Result<Figure> {
        let mut host = vec![1_u8; LARGE];
        let mut buffer = self.ours.alloc_zeroed::<u8>(LARGE)?;
        let mut theirs = self.for_each_cudarc(|stream| Ok(stream.alloc_zeros::<u8>(LARGE)?))?;
        let name = "upload and download 256 MiB, pageable";
        // One sample varies by several percent, which is more than the target allows.
        self.compare(Plan::new(name, Some(1.02), 201, 1), |rival| {
            match rival {
                Rival::Raw => self.raw_round_trip(&mut host, &mut buffer)?,
                Rival::Ours => {
                    buffer.copy_from_host(&host)?;
                    buffer.copy_to_host(&mut host)?;
                }
                Rival::Cudarc(i) => self.cudarc_round_trip(i, &mut host, &mut theirs[i])?,
            }
            Ok(())
        })
    }

    fn copy_pinned(&self) -> Result<Figure> {
        let mut slot = Some(self.ours.device().alloc_pinned::<u8>(LARGE)?);
        let mut buffer = self.ours.alloc_zeroed::<u8>(LARGE)?;
        let mut theirs = self.for_each_cudarc(|stream| Ok(stream.alloc_zeros::<u8>(LARGE)?))?;
        let name = "upload and download 256 MiB, pinned";
        self.compare(Plan::new(name, Some(1.02), 31, 1), |rival| {
            let mut host = slot.take().ok_or("the pinned memory is gone")?;
            match rival {
                Rival::Raw => self.raw_round_trip(&mut host, &mut buffer)?,
                Rival::Ours => {
                    host = buffer.copy_from_pinned(host)?.wait()?;
                    host = buffer.copy_to_pinned(host)?.wait()?;
                }
                Rival::Cudarc(i) => self.cudarc_round_trip(i, &mut host, &mut theirs[i])?,
            }
            slot = Some(host);
            Ok(())
        })
    }

    fn raw_round_trip(&self, host: &mut [u8], buffer: &mut cuew_gpu::Buffer<u8>) -> Result<()> {
        assert_eq!(host.len(), buffer.len());
        let (address, stream) = (buffer.as_raw(), self.ours.as_raw());
        // SAFETY: the lengths are equal, and both copies end here.
        unsafe {
            cuMemcpyHtoDAsync(address, host.as_ptr().cast(), host.len(), stream).result()?;
            cuMemcpyDtoHAsync(host.as_mut_ptr().cast(), address, host.len(), stream).result()?;
            Ok(cuStreamSynchronize(stream).result()?)
        }
    }

    fn cudarc_round_trip(
        &self,
        which: usize,
        host: &mut [u8],
        buffer: &mut cudarc::driver::CudaSlice<u8>,
    ) -> Result<()> {
        let stream = &self.cudarc[which];
        stream.memcpy_htod(host, buffer)?;
        stream.memcpy_dtoh(buffer, host)?;
        Ok(stream.synchronize()?)
    }

    fn for_each_cudarc<T>(&self, make: impl Fn(&Arc<CudaStream>) -> Result<T>) -> Result<[T; 2]> {
        Ok([make(&self.cudarc[0])?, make(&self.cudarc[1])?])
    }

    /// Times the host's side of `operation`. The GPU catches up between samples.
    fn compare(
        &self,
        plan: Plan,
        mut operation: impl FnMut(Rival) -> Result<()>,
    ) -> Result<Figure> {
        let context = self.ours.device().as_raw();
        let mut sample = |turn: usize| {
            let rival = [Rival::Raw, Rival::Ours, Rival::Cudarc(0), Rival::Cudarc(1)][turn];
            // SAFETY: the context is alive.
            unsafe {
                cuCtxSetCurrent(context).result()?;
                cuCtxSynchronize().result()?;
                if rival == Rival::Ours && !plan.ours_has_context {
                    cuCtxSetCurrent(null_mut()).result()?;
                }
            }
            let start = Instant::now();
            (0..plan.batch).try_for_each(|_| operation(rival))?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(plan.batch))
        };
        let [raw, ours, default, untracked] = interleave(plan.rounds, &mut sample)?;
        Ok(Figure {
            name: plan.name.to_owned(),
            cuew: Quantity::Ratio(median_ratio(&ours, &raw)),
            at_most: plan.at_most,
            cudarc: Some(median_ratio(&default, &raw)),
            detail: format!(
                "raw {:.2} µs; cudarc without event tracking {:.3}x",
                median(raw.iter().copied()),
                median_ratio(&untracked, &raw)
            ),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Rival {
    Raw,
    Ours,
    /// An index of `Rivals::cudarc`.
    Cudarc(usize),
}
