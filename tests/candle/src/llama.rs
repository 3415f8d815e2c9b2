//! A Llama of 135 million random weights, with the sizes of SmolLM and candle's ordinary operations.

use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::{ops, rotary_emb, Linear};

const LAYERS: usize = 30;
const WIDTH: usize = 576;
const HEADS: usize = 9;
const KV_HEADS: usize = 3;
const HEAD: usize = WIDTH / HEADS;
const INNER: usize = 1536;
const VOCABULARY: usize = 49152;
const POSITIONS: usize = 256;

/// The keys and the values of each layer.
pub type Cache = Vec<(Tensor, Tensor)>;

struct Layer {
    norms: [Tensor; 2],
    /// Those of the queries, the keys, the values and the output.
    attention: [Linear; 4],
    /// The gate, the way up and the way down.
    mixing: [Linear; 3],
}

pub struct Llama {
    embedding: Tensor,
    layers: Vec<Layer>,
    norm: Tensor,
    cos_sin: [Tensor; 2],
}

impl Llama {
    /// cuRAND makes the weights, so they are the same in each process.
    pub fn random(device: &Device, dtype: DType) -> Result<Self> {
        device.set_seed(1)?;
        let weights = |shape| Tensor::randn(0f32, 0.02, shape, device)?.to_dtype(dtype);
        let linear = |from, to| weights((to, from)).map(|it| Linear::new(it, None));
        let ones = || Tensor::ones(WIDTH, dtype, device);
        let layer = |_| {
            let to_kv = || linear(WIDTH, KV_HEADS * HEAD);
            Ok(Layer {
                norms: [ones()?, ones()?],
                attention: [linear(WIDTH, WIDTH)?, to_kv()?, to_kv()?, linear(WIDTH, WIDTH)?],
                mixing: [linear(WIDTH, INNER)?, linear(WIDTH, INNER)?, linear(INNER, WIDTH)?],
            })
        };
        let angle = |at: usize| {
            (at / (HEAD / 2)) as f32 / 1e4f32.powf((2 * at % HEAD) as f32 / HEAD as f32)
        };
        let angles = Tensor::from_iter((0..POSITIONS * HEAD / 2).map(angle), device)?
            .reshape((POSITIONS, ()))?;
        Ok(Self {
            embedding: weights((VOCABULARY, WIDTH))?,
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
            norm: ones()?,
            cos_sin: [angles.cos()?.to_dtype(dtype)?, angles.sin()?.to_dtype(dtype)?],
        })
    }

    /// A cache as if this many tokens had come.
    pub fn cache(&self, tokens: usize) -> Result<Cache> {
        let (shape, like) = ((1, KV_HEADS, tokens, HEAD), &self.norm);
        let half = || Tensor::randn(0f32, 1.0, shape, like.device())?.to_dtype(like.dtype());
        (0..LAYERS).map(|_| Ok((half()?, half()?))).collect()
    }

    /// The logits after one more token, which it adds to the cache.
    pub fn step(&self, token: &Tensor, cache: &mut Cache) -> Result<Tensor> {
        let mut x = self.embedding.index_select(token, 0)?.unsqueeze(0)?;
        for (layer, cache) in self.layers.iter().zip(cache) {
            x = (self.attend(layer, &ops::rms_norm(&x, &layer.norms[0], 1e-5)?, cache)? + x)?;
            let ([gate, up, down], y) = (&layer.mixing, ops::rms_norm(&x, &layer.norms[1], 1e-5)?);
            x = (down.forward(&(gate.forward(&y)?.silu()? * up.forward(&y)?)?)? + x)?;
        }
        let x = ops::rms_norm(&x, &self.norm, 1e-5)?.squeeze(0)?;
        x.matmul(&self.embedding.t()?)?.squeeze(0)?.to_dtype(DType::F32)
    }

    fn attend(
        &self,
        layer: &Layer,
        x: &Tensor,
        (keys, values): &mut (Tensor, Tensor),
    ) -> Result<Tensor> {
        let ([query, key, value, output], [cos, sin]) = (&layer.attention, &self.cos_sin);
        let (cos, sin) = (cos.narrow(0, keys.dim(2)?, 1)?, sin.narrow(0, keys.dim(2)?, 1)?);
        let heads =
            |it: &Linear| it.forward(x)?.reshape((1, 1, (), HEAD))?.transpose(1, 2)?.contiguous();
        let rotated = |it| rotary_emb::rope(&heads(it)?, &cos, &sin);
        *keys = Tensor::cat(&[&*keys, &rotated(key)?], 2)?.contiguous()?;
        *values = Tensor::cat(&[&*values, &heads(value)?], 2)?.contiguous()?;
        let repeated = |it: &Tensor| {
            Tensor::cat(&[it; HEADS / KV_HEADS], 2)?
                .reshape((1, HEADS, (), HEAD))?
                .to_dtype(DType::F32)
        };
        let scores = rotated(query)?.to_dtype(DType::F32)?.matmul(&repeated(keys)?.t()?)?;
        let y =
            ops::softmax_last_dim(&(scores / (HEAD as f64).sqrt())?)?.matmul(&repeated(values)?)?;
        output.forward(&y.to_dtype(x.dtype())?.transpose(1, 2)?.reshape((1, 1, WIDTH))?)
    }
}
