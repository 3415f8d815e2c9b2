//! Which tensors a model has, and their names and shapes.

use crate::config::Config;

/// One array of weights, as a model asks for it.
#[derive(Debug)]
pub struct Tensor {
    /// Its name in GPT-2, such as `h.0.attn.c_attn.weight`.
    pub name: String,
    /// What the model does with it.
    pub role: Role,
    /// The sides, outermost first.
    pub shape: Vec<usize>,
}

/// What a model does with a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It has a row for each token or position.
    Embedding,
    /// It scales the output of a layer norm.
    Gain,
    /// It has a row for each output of a matrix product.
    Matrix,
    /// It is added to the output of a layer norm or a matrix product.
    Bias,
}

/// A matrix with a row for each output, or a norm's gains; and the biases.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Affine<T> {
    pub weight: T,
    pub bias: T,
}

/// In the order of their use.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Layer<T> {
    pub attention_norm: Affine<T>,
    pub qkv: Affine<T>,
    pub merge: Affine<T>,
    pub mlp_norm: Affine<T>,
    pub up: Affine<T>,
    pub down: Affine<T>,
}

/// In the order of their use, each in a `T` such as a buffer.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Weights<T> {
    pub tokens: T,
    pub positions: T,
    pub layers: Vec<Layer<T>>,
    pub norm: Affine<T>,
    pub head: Affine<T>,
}

impl<T> Weights<T> {
    /// Asks `source` for each tensor, in the order of their use.
    pub fn new<E>(config: Config, source: impl Fn(&Tensor) -> Result<T, E>) -> Result<Self, E> {
        let Config { vocabulary, context, width, .. } = config;
        let get = |name, role, shape: &[usize]| source(&Tensor { name, role, shape: shape.into() });
        let affine = |name: &str, role, shape: &[usize]| {
            let weight = get(format!("{name}.weight"), role, shape)?;
            Ok(Affine { weight, bias: get(format!("{name}.bias"), Role::Bias, &shape[..1])? })
        };
        let norm = |name: &str| affine(name, Role::Gain, &[width]);
        let linear = |name: &str, inputs, outputs| affine(name, Role::Matrix, &[outputs, inputs]);
        let layer = |nth| {
            Ok(Layer {
                attention_norm: norm(&format!("h.{nth}.ln_1"))?,
                qkv: linear(&format!("h.{nth}.attn.c_attn"), width, 3 * width)?,
                merge: linear(&format!("h.{nth}.attn.c_proj"), width, width)?,
                mlp_norm: norm(&format!("h.{nth}.ln_2"))?,
                up: linear(&format!("h.{nth}.mlp.c_fc"), width, 4 * width)?,
                down: linear(&format!("h.{nth}.mlp.c_proj"), 4 * width, width)?,
            })
        };
        Ok(Self {
            tokens: get("wte.weight".into(), Role::Embedding, &[vocabulary, width])?,
            positions: get("wpe.weight".into(), Role::Embedding, &[context, width])?,
            layers: (0..config.layers).map(layer).collect::<Result<_, E>>()?,
            norm: norm("ln_f")?,
            head: linear("lm_head", width, vocabulary)?,
        })
    }
}
