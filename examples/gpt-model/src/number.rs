//! The types that a model can compute in, and each one's instances of the kernels.

use cuew_gpu::half::bf16;
use cuew_gpu::matmul::Element;
use cuew_gpu::{Buffer, Grid, Result, Stream};

use crate::kernels::layers::{Cursor, Kernels};

/// The kernels, and the stream and the grid to launch one with.
type Launch<'a> = (&'a Kernels, &'a Stream, Grid);

/// `f32` or `bf16`. Each function launches the kernel of its name, and is as unsafe as that launch.
#[allow(missing_docs, clippy::missing_safety_doc)]
pub trait Number: Element + Into<f32> {
    unsafe fn embed(
        launch: Launch,
        at: &Buffer<Cursor>,
        tables: [&Buffer<Self>; 2],
        x: &mut Buffer<Self>,
    ) -> Result<()>;

    unsafe fn layer_norm(
        launch: Launch,
        inputs: [&Buffer<Self>; 3],
        out: &mut Buffer<Self>,
    ) -> Result<()>;

    unsafe fn attend(
        launch: Launch,
        at: &Buffer<Cursor>,
        qkv: &Buffer<Self>,
        outputs: [&mut Buffer<Self>; 3],
    ) -> Result<()>;
}

macro_rules! number {
    ($type:ty: $embed:ident, $layer_norm:ident, $attend:ident) => {
        impl Number for $type {
            unsafe fn embed(
                (kernels, stream, grid): Launch,
                at: &Buffer<Cursor>,
                [tokens, positions]: [&Buffer<Self>; 2],
                x: &mut Buffer<Self>,
            ) -> Result<()> {
                let width = x.len();
                // SAFETY: the caller vouches for the launch.
                unsafe { kernels.$embed(stream, grid, at, tokens, positions, x, width) }
            }

            unsafe fn layer_norm(
                (kernels, stream, grid): Launch,
                [x, gain, bias]: [&Buffer<Self>; 3],
                out: &mut Buffer<Self>,
            ) -> Result<()> {
                // SAFETY: the caller vouches for the launch.
                unsafe { kernels.$layer_norm(stream, grid, x, gain, bias, out, x.len()) }
            }

            unsafe fn attend(
                (kernels, stream, grid): Launch,
                at: &Buffer<Cursor>,
                qkv: &Buffer<Self>,
                [keys, values, out]: [&mut Buffer<Self>; 3],
            ) -> Result<()> {
                // SAFETY: the caller vouches for the launch.
                unsafe { kernels.$attend(stream, grid, at, qkv, keys, values, out) }
            }
        }
    };
}

number!(f32: embed_float, layer_norm_float, attend_float);
number!(bf16: embed_nv_bfloat16, layer_norm_nv_bfloat16, attend_nv_bfloat16);
