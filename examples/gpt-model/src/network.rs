//! The GPU's work for one token.

use cuew_gpu::matmul::{Activation, Layout, Plan, Product};
use cuew_gpu::{Buffer, Grid, Result, Stream};

use crate::config::Config;
use crate::kernels::layers::{self, Cursor};
use crate::number::Number;
use crate::weights::{Affine, Weights};

#[derive(Debug)]
pub struct Network<T: Number> {
    /// The input. `forward` trusts that it is within the vocabulary and the context.
    pub cursor: Buffer<Cursor>,
    /// The output.
    pub logits: Buffer<T>,
    config: Config,
    kernels: layers::Kernels,
    weights: Weights<Buffer<T>>,
    /// Each layer's keys and values, with a row for each position.
    caches: Vec<[Buffer<T>; 2]>,
    /// The token's state, and room for a narrow and a wide step on the way to the next.
    scratch: [Buffer<T>; 3],
    /// One for each shape of product, whatever the layer.
    plans: [Plan<T>; 5],
}

impl<T: Number> Network<T> {
    pub fn new(stream: &Stream, config: Config, weights: Weights<Buffer<T>>) -> Result<Self> {
        let Config { vocabulary, context, width, .. } = config;
        let zeros = |len| stream.alloc_zeroed(len);
        let cache = |_| Ok([zeros(context * width)?, zeros(context * width)?]);
        let linear = |inputs, outputs| {
            let weight = Layout::row_major(outputs, inputs);
            Product::new(Layout::row_major(1, inputs), weight.transposed()).bias()
        };
        Ok(Self {
            kernels: layers::load(stream.device())?,
            plans: [
                linear(width, 3 * width).plan(stream)?,
                // With a beta of 1, the product is added to the state.
                linear(width, width).beta(1.0).plan(stream)?,
                linear(width, 4 * width).activation(Activation::GeluTanh).plan(stream)?,
                linear(4 * width, width).beta(1.0).plan(stream)?,
                linear(width, vocabulary).plan(stream)?,
            ],
            weights,
            caches: (0..config.layers).map(cache).collect::<Result<_>>()?,
            scratch: [zeros(width)?, zeros(width)?, zeros(4 * width)?],
            cursor: stream.alloc_zeroed(1)?,
            logits: zeros(vocabulary)?,
            config,
        })
    }

    /// Queues it all, and returns at once.
    ///
    /// # Safety
    /// The weights must have the config's sizes. Whenever the work runs, the cursor must be within the
    /// vocabulary and the context.
    pub unsafe fn forward(&mut self, stream: &Stream) -> Result<()> {
        let Self { cursor, logits, config, kernels, weights, caches, scratch, plans } = self;
        let ([x, narrow, wide], [qkv, merge, up, down, head]) = (scratch, plans);
        let (at, width) = (&*cursor, config.width);
        let over = |grid| (&*kernels, stream, grid);
        let heads = Grid::covering([width], [(width / config.heads) as u32])
            .shared_memory((config.context * size_of::<f32>()) as u32);
        let norm =
            |x: &Buffer<_>, Affine { weight, bias }: &Affine<Buffer<_>>, out: &mut Buffer<_>| {
                // SAFETY: each buffer has `width` elements.
                unsafe { T::layer_norm(over(Grid::new([1], [256])), [x, weight, bias], out) }
            };

        let Weights { tokens, positions, .. } = &*weights;
        // SAFETY: the tables have a row for the cursor, which the caller vouches for.
        unsafe { T::embed(over(Grid::linear(width)), at, [tokens, positions], x) }?;
        for (layer, [keys, values]) in weights.layers.iter().zip(caches) {
            norm(x, &layer.attention_norm, narrow)?;
            qkv.run_with_bias(&*narrow, &layer.qkv.weight, &layer.qkv.bias, &mut *wide)?;
            // SAFETY: the caches have a row for the cursor too, and the grid is one thread for each column.
            unsafe { T::attend(over(heads), at, wide, [keys, values, narrow]) }?;
            merge.run_with_bias(&*narrow, &layer.merge.weight, &layer.merge.bias, &mut *x)?;

            norm(x, &layer.mlp_norm, narrow)?;
            up.run_with_bias(&*narrow, &layer.up.weight, &layer.up.bias, &mut *wide)?;
            down.run_with_bias(&*wide, &layer.down.weight, &layer.down.bias, &mut *x)?;
        }
        norm(x, &weights.norm, narrow)?;
        head.run_with_bias(&*narrow, &weights.head.weight, &weights.head.bias, logits)
    }
}
