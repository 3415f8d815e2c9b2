//! Checking a kernel's arguments, and launching it.

use std::ffi::c_void;
use std::ptr::null_mut;

use cuew::*;

use crate::args::all::{Args, Described};
use crate::error::{Error, Placed, Result};
use crate::features::{CLUSTERS, COOPERATIVE, PROGRAMMATIC, PROGRAMMATIC_IN_GRAPH};
use crate::function::Function;
use crate::grid::Grid;
use crate::heap::Use;
use crate::macros::{call, refuse};
use crate::stream::Stream;
use crate::work::{Uses, Work};

#[derive(Clone, Copy)]
struct LaunchUses<'a> {
    described: &'a [Described<'a>],
    also: &'a [Use<'a>],
    function: &'a Function,
}

impl<'a> Uses<'a> for LaunchUses<'a> {
    #[inline(always)]
    fn each(self, mut visit: impl FnMut(Use<'a>)) {
        for arg in self.described {
            visit(arg.usage);
        }
        self.also.each(&mut visit);
        visit(Use::module(self.function.module()));
    }
}

impl Stream {
    /// Queues a kernel, and returns at once. On one stream it allocates nothing.
    ///
    /// The kernel runs after the earlier work on each buffer among its arguments, and before the later
    /// work and the release of those, whichever streams that work is on. The same holds for its module's
    /// [variables](crate::Module::global). A graph that records it keeps the buffers and the module.
    ///
    /// Nothing runs if the function or a buffer is another device's or, from driver 12.4 on, if the
    /// arguments differ from the kernel's parameters in number or size. To reach a peer's memory,
    /// [share](crate::Device::share_with) that and pass its address.
    ///
    /// # Safety
    /// These must hold for each replay too, if the launch is captured:
    /// - The arguments must have the types of the kernel's parameters.
    /// - With them and this grid, the kernel must stay within its memory and be free of races. It
    ///   must not write what the host has borrowed, or a [`Shared`](crate::memory::Shared).
    /// - Memory that it reaches only by an address must stay allocated until it ends, and other work on
    ///   that must be ordered with it. A buffer that only this stream uses does both. For any other,
    ///   name the buffer with [`args::Using`](crate::args::Using).
    /// - If another library captures the stream, its graph keeps nothing: the module and the memory must
    ///   outlive that graph's replays.
    #[inline]
    #[track_caller]
    pub unsafe fn launch(&self, function: &Function, grid: Grid, args: impl Args) -> Result<()> {
        args.with(|described, values, also| {
            if !self.fits(function, described) {
                self.check(function, described)?;
            }
            if grid.is_empty() {
                return Ok(());
            }
            // The driver only reads them.
            let values =
                if values.is_empty() { null_mut() } else { values.as_ptr().cast_mut().cast() };
            let uses = LaunchUses { described, also, function };
            let _current = self.raw().enter_to_queue()?;
            let admitted = self.admit(Work::Unsafe, "launch a kernel", uses)?;
            let (kernel, is_captured) = (function.as_raw(), admitted.capture.is_some());
            // SAFETY: `args` outlives its values' use, and the caller vouches for the rest.
            unsafe {
                match grid.is_plain() {
                    true => self.queue_plain(kernel, &grid, values),
                    false => self.queue_special(kernel, &grid, values, is_captured),
                }
            }
            .map_err(|error| launching(error, function, &grid))
        })
        .here()
    }

    /// Whether [`check`](Self::check) would pass. It is short, as it has nothing to explain.
    #[inline]
    fn fits(&self, function: &Function, args: &[Described<'_>]) -> bool {
        self.can_use(Use::module(function.module()))
            && args.iter().all(|arg| self.can_use(arg.usage))
            && function.parameter_sizes().is_none_or(|sizes| {
                sizes.len() == args.len()
                    && sizes.iter().zip(args).all(|(size, arg)| *size == arg.size)
            })
    }

    #[cold]
    fn check(&self, function: &Function, args: &[Described<'_>]) -> Result<()> {
        let name = function.name();
        if !self.can_use(Use::module(function.module())) {
            refuse!(WrongOwner, "kernel `{name}` is loaded on another device or context");
        }
        let sizes = function.parameter_sizes();
        if let Some(wanted) = sizes.map(<[_]>::len).filter(|&wanted| wanted != args.len()) {
            refuse!(Arguments, "kernel `{name}` takes {wanted} arguments, not {}", args.len());
        }
        for (index, arg) in args.iter().enumerate() {
            let (argument, given) =
                (format!("argument {} of kernel `{name}`", index + 1), arg.size);
            if let Some(wanted) = sizes.map(|sizes| sizes[index]).filter(|&size| size != given) {
                refuse!(Arguments, "{argument} has {given} bytes, but must have {wanted}");
            }
            self.expect_ours(arg.usage, argument)?;
        }
        Ok(())
    }

    /// # Safety
    /// As for `cuLaunchKernel`.
    #[inline]
    unsafe fn queue_plain(
        &self,
        kernel: CUfunction,
        grid: &Grid,
        values: *mut *mut c_void,
    ) -> Result<()> {
        let ([gx, gy, gz], [x, y, z]) = (grid.blocks(), grid.threads());
        let (bytes, stream) = (grid.shared_bytes, self.raw().handle);
        // SAFETY: the caller vouches for it.
        unsafe {
            call!(cuLaunchKernel(kernel, gx, gy, gz, x, y, z, bytes, stream, values, null_mut()))
        }
    }

    /// # Safety
    /// As for `cuLaunchKernel`.
    unsafe fn queue_special(
        &self,
        kernel: CUfunction,
        grid: &Grid,
        values: *mut *mut c_void,
        is_captured: bool,
    ) -> Result<()> {
        let (mut attributes, mut count) = ([CUlaunchAttribute::default(); 3], 0);
        let mut add = |id, set: &dyn Fn(&mut CUlaunchAttributeValue)| {
            attributes[count].id = id;
            set(&mut attributes[count].value);
            count += 1;
        };
        let device = **self.device();
        if let Some([x, y, z]) = grid.cluster {
            CLUSTERS.require(device)?;
            let shape = CUlaunchAttributeValue_clusterDim { x, y, z };
            add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &|it| it.clusterDim = shape);
        }
        if grid.is_programmatic {
            if is_captured { PROGRAMMATIC_IN_GRAPH } else { PROGRAMMATIC }.require(device)?;
            add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, &|it| {
                it.programmaticStreamSerializationAllowed = 1;
            });
        }
        if grid.is_cooperative {
            COOPERATIVE.require(device)?;
            add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &|it| it.cooperative = 1);
        }

        let ([gx, gy, gz], [x, y, z]) = (grid.blocks(), grid.threads());
        let (shared, stream) = (grid.shared_bytes, self.raw().handle);
        let _current = self.raw().context.enter()?;
        if grid.is_cooperative && count == 1 {
            // SAFETY: the caller vouches for it. Every driver has this form.
            return unsafe {
                call!(cuLaunchCooperativeKernel(
                    kernel, gx, gy, gz, x, y, z, shared, stream, values
                ))
            };
        }
        needs::optional!(cuLaunchKernelEx);
        let config = CUlaunchConfig {
            gridDimX: gx,
            gridDimY: gy,
            gridDimZ: gz,
            blockDimX: x,
            blockDimY: y,
            blockDimZ: z,
            sharedMemBytes: shared,
            hStream: stream,
            attrs: attributes.as_mut_ptr(),
            numAttrs: count as u32,
        };
        // SAFETY: the attributes outlive the call, and the caller vouches for the rest.
        unsafe { call!(cuLaunchKernelEx(&config, kernel, values, null_mut())) }
    }
}

#[cold]
fn launching(error: Error, function: &Function, grid: &Grid) -> Error {
    error.during(format_args!("launching `{}` on {grid:?}", function.name()))
}
