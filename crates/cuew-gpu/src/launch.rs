//! Checking a kernel's arguments, and launching it.

use std::ffi::c_void;
use std::ptr::null_mut;

use crate::args::sealed::Described;
use crate::error::{call, refuse};
use crate::{Args, Function, Grid, Result, Stream};

impl Stream {
    /// Queues a kernel, and returns at once. It allocates nothing.
    ///
    /// Nothing runs if the function or a buffer is another device's or, from driver 12.4 on, if the
    /// arguments differ from the kernel's parameters in number or size. To reach a peer's memory,
    /// pass its address.
    ///
    /// # Safety
    /// - The arguments must have the types of the kernel's parameters.
    /// - With them and this grid, the kernel must stay within its memory and be free of races.
    /// - That memory must stay allocated until the kernel ends. This stream's buffers do, even if
    ///   dropped. For a buffer of another stream, this one must [`wait`](Self::wait) for that
    ///   stream's earlier work, the allocation too, and that stream must wait for the kernel before
    ///   the buffer is used there or dropped.
    /// - If the stream is being captured, the function's module must outlive the capture.
    #[inline]
    pub unsafe fn launch(&self, function: &Function, grid: Grid, args: impl Args) -> Result<()> {
        args.with(|described, values| {
            self.check(function, described)?;
            // SAFETY: `args` outlives its values' use, and the caller vouches for the rest.
            unsafe { self.queue_kernel(function, grid, values) }
        })
    }

    #[inline]
    fn check(&self, function: &Function, args: &[Described]) -> Result<()> {
        let context = self.0.context().raw;
        let name = || function.name();
        if function.module().device().0.raw != context {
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
            if arg.context.is_some_and(|theirs| theirs != context) {
                refuse!(WrongOwner, "{} is memory of another device or context", argument());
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
        values: &mut [*mut c_void],
    ) -> Result<()> {
        let ([gx, gy, gz], [x, y, z]) = (grid.blocks(), grid.threads());
        if gx == 0 || gy == 0 || gz == 0 {
            return Ok(());
        }
        let (kernel, shared, stream) = (function.as_raw(), grid.shared_bytes, self.0.raw);
        let values = if values.is_empty() { null_mut() } else { values.as_mut_ptr() };
        let _current = self.0.enter_to_queue()?;
        // SAFETY: the handles are valid, and the caller vouches for the rest.
        unsafe {
            call!(cuLaunchKernel(kernel, gx, gy, gz, x, y, z, shared, stream, values, null_mut()))
        }
        .map_err(|error| error.during(format_args!("launching `{}` on {grid:?}", function.name())))
    }
}
