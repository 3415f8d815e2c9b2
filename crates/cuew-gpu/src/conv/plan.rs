//! A convolution that is checked and prepared once, for one type and one stream.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use super::cache::engine_for;
use super::convolution::{Convolution, Shape};
use super::element::Element;
use super::engine::Engine;
use super::operands::{Tensor, convolve, read, write};
use super::problem::{Pass, Problem};
use crate::calls::{MOST_KEPT, scratch};
use crate::layer::Use;
use crate::{Buffer, Result, Stream, View, ViewMut};

/// A [`Convolution`] that is ready to run, on any tensors of its shapes. It keeps a workspace of at most
/// 1 MiB for each pass.
///
/// It runs on the stream that it was made for, from any thread, and spares each pass the search for cuDNN's plan. A
/// graph that has captured a pass does not need it.
pub struct Plan<T> {
    forward: Problem,
    /// By their passes. Those of the gradients are made on first use.
    passes: [OnceLock<Prepared>; 3],
    stream: Stream,
    element: PhantomData<T>,
}

struct Prepared {
    engine: Arc<Engine>,
    workspace: Option<Buffer<u8>>,
}

impl<S: Shape> Convolution<S> {
    /// Checks the shapes, and has cuDNN choose its kernel for the forward pass.
    #[track_caller]
    pub fn plan<T: Element>(&self, stream: &Stream) -> Result<Plan<T>> {
        let (forward, passes) = (self.problem::<T>(Pass::Forward), Default::default());
        let plan = Plan { forward, passes, stream: stream.clone(), element: PhantomData };
        plan.prepare(Pass::Forward)?;
        Ok(plan)
    }
}

impl<T: Element> Plan<T> {
    /// As [`Convolution::forward`].
    #[inline]
    #[track_caller]
    pub fn forward<'a>(
        &self,
        input: impl Into<View<'a, T>>,
        weights: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.run(Pass::Forward, [read(input), read(weights), write(output)])
    }

    /// As [`Convolution::input_gradient`].
    #[inline]
    #[track_caller]
    pub fn input_gradient<'a>(
        &self,
        output_gradient: impl Into<View<'a, T>>,
        weights: impl Into<View<'a, T>>,
        input_gradient: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.run(Pass::InputGradient, [write(input_gradient), read(weights), read(output_gradient)])
    }

    /// As [`Convolution::weight_gradient`].
    #[inline]
    #[track_caller]
    pub fn weight_gradient<'a>(
        &self,
        output_gradient: impl Into<View<'a, T>>,
        input: impl Into<View<'a, T>>,
        weight_gradient: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.run(Pass::WeightGradient, [read(input), write(weight_gradient), read(output_gradient)])
    }

    #[inline]
    #[track_caller]
    fn run(&self, pass: Pass, tensors: [Tensor<'_>; 3]) -> Result<()> {
        let Prepared { engine, workspace } = match self.passes[pass as usize].get() {
            Some(prepared) => prepared,
            None => self.prepare(pass)?,
        };
        // SAFETY: the engine is this pass's for `T` on this device, and the pass's result is there for writing.
        // The workspace has the engine's size, and even work that reads a buffer has it alone.
        unsafe { convolve(engine, &self.stream, tensors, workspace.as_ref().map(Use::read)) }
    }

    #[cold]
    #[track_caller]
    fn prepare(&self, pass: Pass) -> Result<&Prepared> {
        let engine = engine_for(self.stream.device(), &Problem { pass, ..self.forward })?;
        let kept = if engine.workspace <= MOST_KEPT { engine.workspace } else { 0 };
        // SAFETY: cuDNN writes its workspace before it reads that.
        let workspace = unsafe { scratch(&self.stream, kept) }?;
        Ok(self.passes[pass as usize].get_or_init(|| Prepared { engine, workspace }))
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan")
            .field("geometry", &self.forward.geometry)
            .field("stream", &self.stream)
            .finish_non_exhaustive()
    }
}
