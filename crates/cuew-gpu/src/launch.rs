//! Checking a kernel's arguments, and launching it.

use std::ffi::c_void;
use std::ptr::null_mut;

use cuew::*;

use crate::args::all::{Args, Described};
use crate::error::{Error, Placed, Result, call, refuse};
use crate::features::{CLUSTERS, COOPERATIVE, PROGRAMMATIC, PROGRAMMATIC_IN_GRAPH};
use crate::function::Function;
use crate::grid::Grid;
use crate::queue::Work;
use crate::stream::Stream;

impl Stream {
    /// Queues a kernel, and returns at once. It allocates nothing.
    ///
    /// Nothing runs if the function or a buffer is another device's or, from driver 12.4 on, if the
    /// arguments differ from the kernel's parameters in number or size. To reach a peer's memory,
    /// [share](crate::Device::share_with) that and pass its address.
    ///
    /// # Safety
    /// - The arguments must have the types of the kernel's parameters.
    /// - With them and this grid, the kernel must stay within its memory and be free of races. It
    ///   must not write what the host has borrowed, or a [`Shared`](crate::memory::Shared).
    /// - That memory must stay allocated until the kernel ends. This stream's buffers do, even if
    ///   dropped. For a buffer of another stream, this one must [`wait`](Self::wait) for that
    ///   stream's earlier work, the allocation too, and that stream must wait for the kernel before
    ///   the buffer is used there or dropped.
    /// - If the stream is being captured, the function's module must outlive the capture.
    #[inline]
    #[track_caller]
    pub unsafe fn launch(&self, function: &Function, grid: Grid, args: impl Args) -> Result<()> {
        args.with(|described, values| {
            // The driver only reads them.
            let values =
                if values.is_empty() { null_mut() } else { values.as_ptr().cast_mut().cast() };
            let is_usual = grid.is_plain() && self.fits(function, described);
            // SAFETY: `args` outlives its values' use, and the caller vouches for the rest.
            unsafe {
                match is_usual.then(|| self.0.take_short_way(Work::Launch)).flatten() {
                    Some(_lane) => self
                        .queue_plain(function.as_raw(), &grid, values)
                        .map_err(|error| launching(error, function, &grid)),
                    None => self.launch_with_care(function, &grid, described, values),
                }
            }
        })
        .here()
    }

    /// Whether [`check`](Self::check) would pass. It is short, as it has nothing to explain.
    #[inline]
    fn fits(&self, function: &Function, args: &[Described]) -> bool {
        let context = self.0.raw.context.raw;
        function.context == context
            && args.iter().all(|arg| arg.context == context || arg.context.is_null())
            && function.parameter_sizes().is_none_or(|sizes| {
                sizes.len() == args.len()
                    && sizes.iter().zip(args).all(|(size, arg)| *size == arg.size)
            })
    }

    fn check(&self, function: &Function, args: &[Described]) -> Result<()> {
        let context = self.0.raw.context.raw;
        let name = || function.name();
        if function.context != context {
            refuse!(WrongOwner, "kernel `{}` is loaded on another device or context", name());
        }
        let sizes = function.parameter_sizes();
        if let Some(wanted) = sizes.map(<[_]>::len).filter(|&wanted| wanted != args.len()) {
            refuse!(Arguments, "kernel `{}` takes {wanted} arguments, not {}", name(), args.len());
        }
        for (index, arg) in args.iter().enumerate() {
            let argument = || format!("argument {} of kernel `{}`", index + 1, name());
            let given = arg.size;
            if let Some(wanted) = sizes.map(|sizes| sizes[index]).filter(|&size| size != given) {
                refuse!(Arguments, "{} has {given} bytes, but must have {wanted}", argument());
            }
            if !arg.context.is_null() && arg.context != context {
                refuse!(
                    WrongOwner,
                    "{} is memory of another device or context: use copy_across, or call share_with \
                     on that device and pass the address",
                    argument()
                );
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`launch`](Self::launch), with a pointer to each argument.
    unsafe fn launch_with_care(
        &self,
        function: &Function,
        grid: &Grid,
        args: &[Described],
        values: *mut *mut c_void,
    ) -> Result<()> {
        self.check(function, args)?;
        if grid.is_empty() {
            return Ok(());
        }
        let _current = self.0.raw.enter_to_queue()?;
        let admitted = self.0.admit(Work::Launch, "launch a kernel")?;
        // SAFETY: the caller vouches for it.
        unsafe {
            match grid.is_plain() {
                true => self.queue_plain(function.as_raw(), grid, values),
                false => {
                    self.queue_special(function.as_raw(), grid, values, admitted.capture.is_some())
                }
            }
        }
        .map_err(|error| launching(error, function, grid))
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
        let (bytes, stream) = (grid.shared_bytes, self.0.raw.handle);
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
        let (shared, stream) = (grid.shared_bytes, self.0.raw.handle);
        let _current = self.0.raw.context.enter()?;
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
