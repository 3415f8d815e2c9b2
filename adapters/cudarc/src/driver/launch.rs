//! Gathering a kernel's arguments, and launching it.

use std::cell::Cell;

use cuew_gpu::args::{ArgList, Using};
use cuew_gpu::layer::Use;
use cuew_gpu::{Grid, Stream};

use super::access::Place;
use super::event::CudaEvent;
use super::graph::may_record;
use super::module::CudaFunction;
use super::reading::Parameters;
use super::result::Result;
use super::slice::{CudaSlice, CudaView, CudaViewMut};
use super::stream::CudaStream;
use super::sys;
use crate::types::bytes_of;
use crate::types::marks::DeviceRepr;

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct LaunchConfig {
    /// The blocks.
    pub grid_dim: (u32, u32, u32),
    /// The threads of each.
    pub block_dim: (u32, u32, u32),
    /// The dynamic shared memory of each.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// At least `n` threads, in blocks of 1,024.
    pub fn for_num_elems(n: u32) -> Self {
        Self { grid_dim: (n.div_ceil(1024), 1, 1), block_dim: (1024, 1, 1), shared_mem_bytes: 0 }
    }

    fn grid(self) -> Grid {
        Grid::new::<3>(self.grid_dim.into(), self.block_dim.into())
            .shared_memory(self.shared_mem_bytes)
    }
}

/// A launch that is being given its arguments.
#[derive(Debug)]
pub struct LaunchArgs<'a> {
    stream: &'a CudaStream,
    kernel: &'a CudaFunction,
    arguments: Vec<Argument<'a>>,
    /// Those of the events around the launch, if it has any.
    timing: Option<sys::CUevent_flags>,
}

#[derive(Debug)]
enum Argument<'a> {
    Value(&'a [u8]),
    Memory(Place<'a>),
}

/// What takes an argument of this type.
///
/// # Safety
/// The argument must stay valid until the launch.
pub unsafe trait PushKernelArg<T> {
    /// Adds the next argument.
    fn arg(&mut self, arg: T) -> &mut Self;
}

macro_rules! arguments {
    ($([$($generics:tt)*] $type:ty, |$name:ident| $argument:expr;)*) => {$(
        // SAFETY: it is borrowed for as long as the launch can happen.
        unsafe impl<'a, 'b: 'a, $($generics)*> PushKernelArg<$type> for LaunchArgs<'a> {
            #[inline]
            fn arg(&mut self, $name: $type) -> &mut Self {
                self.arguments.push($argument);
                self
            }
        }
    )*};
}

arguments! {
    [T: DeviceRepr] &'b T, |value| Argument::Value(bytes_of(std::slice::from_ref(value)));
    [T] &'b CudaSlice<T>, |slice| Argument::Memory(slice.span().place(false));
    [T] &'b mut CudaSlice<T>, |slice| Argument::Memory(slice.span().place(true));
    ['c: 'b, T] &'b CudaView<'c, T>, |view| Argument::Memory(view.span().place(false));
    ['c: 'b, T] &'b mut CudaViewMut<'c, T>, |view| Argument::Memory(view.span().place(true));
}

impl CudaStream {
    /// Begins a launch on this stream.
    #[inline]
    pub fn launch_builder<'a>(&'a self, func: &'a CudaFunction) -> LaunchArgs<'a> {
        LaunchArgs { stream: self, kernel: func, arguments: Vec::with_capacity(16), timing: None }
    }
}

/// The events before and after a kernel, if they were asked for.
type Timing = Option<(CudaEvent, CudaEvent)>;

thread_local! {
    /// It is kept only so that a launch need not grow a new one.
    static LIST: Cell<ArgList<'static>> = Cell::default();
}

impl LaunchArgs<'_> {
    /// Has the launch give an event from before the kernel, and one from after it.
    pub fn record_kernel_launch(&mut self, flags: sys::CUevent_flags) -> &mut Self {
        self.timing = Some(flags);
        self
    }

    /// Queues the kernel, after the earlier work on each slice among its arguments.
    ///
    /// # Safety
    /// The arguments must be the kernel's, which must stay within their memory and be free of races.
    pub unsafe fn launch(&mut self, cfg: LaunchConfig) -> Result<Timing> {
        // SAFETY: the caller vouches for it.
        unsafe { self.launch_on(cfg.grid()) }
    }

    /// The same, with all blocks running at once.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_cooperative(&mut self, cfg: LaunchConfig) -> Result<Timing> {
        // SAFETY: the caller vouches for it.
        unsafe { self.launch_on(cfg.grid().cooperative()) }
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn launch_on(&self, grid: Grid) -> Result<Timing> {
        let (queue, function) = (self.stream.bind()?, &self.kernel.function);
        self.upload_what_may_be_written(&queue)?;
        let mut constants = Vec::new();
        for (index, place) in self.places() {
            if let Some(bytes) = place.storage.deferred() {
                constants.push((index, queue.constant(bytes)?));
            }
        }

        let mut list = LIST.try_with(Cell::take).unwrap_or_default();
        let (mut uses, mut loans) = (Vec::with_capacity(8), Vec::new());
        // The driver ignores the arguments past a kernel's last, and the bytes past a parameter's size.
        let sizes = function.parameter_sizes();
        let size = |index: usize| sizes.map_or(usize::MAX, |sizes| sizes[index]);
        for (index, argument) in
            self.arguments.iter().take(sizes.map_or(usize::MAX, <[_]>::len)).enumerate()
        {
            match *argument {
                Argument::Value(bytes) => list.push_bytes(&bytes[..bytes.len().min(size(index))]),
                Argument::Memory(place) if place.storage.is_on_device_of(&queue) => {
                    let constant = constants.iter().find(|(its, _)| *its == index);
                    let usage =
                        constant.map_or_else(|| place.usage(), |it| Ok(Use::read(&it.1)))?;
                    uses.push(usage);
                    list.push(usage.address() + place.offset as u64)
                }
                Argument::Memory(of_peer) => {
                    let (address, loan) = of_peer.try_lend(self.stream)?;
                    loans.push(loan);
                    list.push(address)
                }
            };
        }

        let record = || self.timing.map(|flags| self.stream.record_event(Some(flags))).transpose();
        if self.timing.is_some() {
            // So that the time leaves out the waits for other streams.
            queue.declare(&uses)?;
        }
        let start = record()?;
        // SAFETY: the caller vouches for the kernel. It only reads the constants, and all its memory is named or lent.
        unsafe { queue.launch(function, grid, Using(&list, &uses)) }?;
        list.clear();
        let _ = LIST.try_with(|kept| kept.set(list));
        Ok(start.zip(record()?))
    }

    fn places(&self) -> impl Iterator<Item = (usize, Place<'_>)> {
        self.arguments.iter().enumerate().filter_map(|(index, argument)| match argument {
            Argument::Memory(place) => Some((index, *place)),
            Argument::Value(_) => None,
        })
    }

    /// Leaves a slice deferred only if a constant can stand for it. In a graph none can, since the program may
    /// write the slice between two launches of that.
    fn upload_what_may_be_written(&self, queue: &Stream) -> Result<()> {
        let mut deferred =
            self.places().filter(|(_, it)| it.storage.deferred().is_some()).peekable();
        if deferred.peek().is_none() {
            return Ok(());
        }
        let only_read: Parameters = if may_record(queue)? { 0 } else { self.kernel.only_read() };
        for (index, place) in deferred {
            let is_only_read = only_read.unbounded_shr(index as u32) & 1 == 1 && !place.is_written;
            if !(is_only_read && place.storage.is_on_device_of(queue)) {
                place.storage.buffer()?;
            }
        }
        Ok(())
    }
}
