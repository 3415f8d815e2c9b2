//! Checking a kernel's arguments, and launching it.

use std::ffi::c_void;
use std::ptr::null_mut;

use cuew::*;

use crate::args::all::{Args, Described};
use crate::error::{Placed, Result, call, refuse};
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
            self.check(function, described)?;
            // SAFETY: `args` outlives its values' use, and the caller vouches for the rest.
            unsafe { self.queue_kernel(function, grid, values) }
        })
        .here()
    }

    #[inline]
    fn check(&self, function: &Function, args: &[Described]) -> Result<()> {
        let context = self.0.raw.context.raw;
        let name = || function.name();
        if function.module().device().as_raw() != context {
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
    #[inline]
    unsafe fn queue_kernel(
        &self,
        function: &Function,
        grid: Grid,
        values: &[*const c_void],
    ) -> Result<()> {
        let ([gx, gy, gz], [x, y, z]) = (grid.blocks(), grid.threads());
        if gx == 0 || gy == 0 || gz == 0 {
            return Ok(());
        }
        let (kernel, shared, stream) = (function.as_raw(), grid.shared_bytes, self.0.raw.handle);
        // The driver only reads them.
        let values = if values.is_empty() { null_mut() } else { values.as_ptr().cast_mut().cast() };
        let _current = self.0.raw.enter_to_queue()?;
        let admitted = self.0.admit(Work::Launch, "launch a kernel")?;
        // SAFETY: the handles are valid, and the caller vouches for the rest.
        unsafe {
            if grid.cluster.is_some() || grid.is_cooperative || grid.is_programmatic {
                self.queue_special(kernel, grid, values, admitted.capture.is_some())
            } else {
                call!(cuLaunchKernel(
                    kernel,
                    gx,
                    gy,
                    gz,
                    x,
                    y,
                    z,
                    shared,
                    stream,
                    values,
                    null_mut()
                ))
            }
        }
        .map_err(|error| error.during(format_args!("launching `{}` on {grid:?}", function.name())))
    }

    /// # Safety
    /// As for `cuLaunchKernel`.
    unsafe fn queue_special(
        &self,
        kernel: CUfunction,
        grid: Grid,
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
