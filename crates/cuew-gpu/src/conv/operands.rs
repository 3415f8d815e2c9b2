//! Holding a run's tensors against its problem.

use cuew::CUcontext;

use super::element::Element;
use super::engine::Engine;
use crate::layer::Use;
use crate::macros::refuse;
use crate::{Result, Stream, View, ViewMut};

/// A buffer or a view, without its type.
pub(super) struct Tensor<'a> {
    len: usize,
    context: CUcontext,
    usage: Use<'a>,
}

#[inline]
pub(super) fn read<'a, T: Element>(view: impl Into<View<'a, T>>) -> Tensor<'a> {
    let view = view.into();
    Tensor { len: view.len(), context: view.stream().device().as_raw(), usage: Use::read(view) }
}

#[inline]
pub(super) fn write<'a, T: Element>(view: impl Into<ViewMut<'a, T>>) -> Tensor<'a> {
    let view = view.into();
    Tensor { len: view.len(), context: view.stream().device().as_raw(), usage: Use::write(view) }
}

/// Checks the tensors, and queues the pass.
///
/// # Safety
/// The engine must be of the stream's device. The tensors must have its format, and its result be writable.
/// `kept` is as for [`Engine::queue`].
#[inline(always)]
#[track_caller]
pub(super) unsafe fn convolve(
    engine: &Engine,
    stream: &Stream,
    tensors: [Tensor<'_>; 3],
    kept: Option<Use<'_>>,
) -> Result<()> {
    let (own, result) = (stream.device().as_raw(), engine.problem.pass.result());
    for (place, Tensor { len, context, usage }) in tensors.iter().enumerate() {
        let overlaps = place != result && usage.overlaps(tensors[result].usage);
        if *context != own || *len != engine.lens[place] || overlaps {
            return refusal(engine, place, *context == own, *len);
        }
    }
    // SAFETY: the caller vouches for the types, and all else has just been checked.
    unsafe { engine.queue(stream, tensors.map(|it| it.usage), kept) }
}

#[cold]
#[track_caller]
fn refusal(engine: &Engine, place: usize, is_ours: bool, len: usize) -> Result<()> {
    let (pass, needed) = (engine.problem.pass, engine.lens[place]);
    let [name, result] = [place, pass.result()].map(|it| pass.names()[it]);
    if !is_ours {
        refuse!(WrongOwner, "`{name}` belongs to another device or context: use copy_across");
    }
    if len != needed {
        let shape = engine.problem.geometry.shape(engine.tensors[place]);
        refuse!(InvalidInput, "`{name}` has {len} elements, but its shape {shape:?} has {needed}");
    }
    refuse!(InvalidInput, "`{result}` overlaps `{name}`: give it a buffer of its own")
}
