//! GPT-2's decoder: three kernels, five kept matrix products, and one graph for each token.

mod config;
mod network;
mod noise;
mod number;
mod weights;

/// The launchers of `kernels/`.
pub mod kernels {
    cuew_gpu::include_launchers!("kernels");
}

pub use config::Config;
use cuew_gpu::half::bf16;
use cuew_gpu::{Graph, PinnedBuffer, Stream};
use kernels::layers::Cursor;
use network::Network;
pub use noise::noise;
pub use number::Number;
pub use weights::{Affine, Layer, Role, Tensor, Weights};

/// The error says what went wrong, and what to do.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A model on a GPU, and the text that it has read. Its weights and its state are of the type `T`.
#[derive(Debug)]
pub struct Model<T: Number> {
    config: Config,
    stream: Stream,
    network: Network<T>,
    graph: Option<Graph>,
    position: usize,
    /// The GPU copies straight into pinned memory. The first step allocates it.
    logits: Option<PinnedBuffer<T>>,
}

impl Model<bf16> {
    /// A model whose weights are [`noise()`].
    pub fn seeded(stream: &Stream, config: Config, seed: u32) -> Result<Self> {
        let noise = noise(seed);
        Self::new(stream, config, |tensor| Ok(noise(tensor)))
    }
}

impl<T: Number> Model<T> {
    /// A model that has read nothing. `source` gives the numbers of each tensor, row by row.
    pub fn new(
        stream: &Stream,
        config: Config,
        source: impl Fn(&Tensor) -> Result<Vec<T>>,
    ) -> Result<Self> {
        config.check()?;
        let upload = |tensor: &Tensor| -> Result<_> {
            let numbers = source(tensor)?;
            if numbers.len() != tensor.shape.iter().product() {
                return Err(format!("{} numbers do not fit {tensor:?}", numbers.len()).into());
            }
            Ok(stream.upload(&numbers)?)
        };
        let network = Network::new(stream, config, Weights::new(config, upload)?)?;
        Ok(Self { config, stream: stream.clone(), network, graph: None, position: 0, logits: None })
    }

    /// Records a token's work once, so that each step is one call of the driver.
    pub fn with_graph(mut self) -> Result<Self> {
        // SAFETY: `new` has checked the weights. Only `step` replays the graph, and it checks the cursor.
        self.graph = Some(self.stream.capture(|| unsafe { self.network.forward(&self.stream) })?);
        Ok(self)
    }

    /// Reads a token, and gives the logits of the next.
    pub fn step(&mut self, token: u32) -> Result<&[T]> {
        let Config { vocabulary, context, .. } = self.config;
        if token as usize >= vocabulary {
            return Err(format!("there is no token {token} in a vocabulary of {vocabulary}").into());
        }
        if self.position == context {
            return Err(format!("the context of {context} tokens is full").into());
        }
        self.network
            .cursor
            .write_small(&[Cursor { token, position: self.position.try_into()? }])?;
        match &self.graph {
            Some(graph) => self.stream.replay(graph)?,
            // SAFETY: the weights and the cursor have been checked.
            None => unsafe { self.network.forward(&self.stream) }?,
        }
        let host =
            self.logits.take().map_or_else(|| self.stream.device().alloc_pinned(vocabulary), Ok)?;
        let host = self.network.logits.copy_to_pinned(host)?.wait()?;
        self.position += 1;
        Ok(self.logits.insert(host))
    }

    /// Forgets what it has read.
    pub fn restart(&mut self) {
        self.position = 0;
    }

    /// Reads a prompt, and gives the tokens that follow it. Each is the likeliest, and is computed
    /// when the iterator is asked for it.
    pub fn continuation<'a>(
        &'a mut self,
        prompt: &[u32],
    ) -> Result<impl Iterator<Item = Result<u32>> + use<'a, T>> {
        let (&(mut token), before) = prompt.split_last().ok_or("the prompt is empty")?;
        self.restart();
        before.iter().try_for_each(|token| self.step(*token).map(drop))?;
        Ok(std::iter::repeat_with(move || {
            token = likeliest(self.step(token)?)?;
            Ok(token)
        }))
    }

    /// The first `count` tokens of a prompt's [continuation](Self::continuation).
    pub fn generate(&mut self, prompt: &[u32], count: usize) -> Result<Vec<u32>> {
        self.continuation(prompt)?.take(count).collect()
    }
}

/// Of equal logits it takes the first, as PyTorch does.
fn likeliest<T: Number>(logits: &[T]) -> Result<u32> {
    let mut best = (0, f32::NEG_INFINITY);
    for (token, logit) in (0..).zip(logits.iter().copied().map(T::into)) {
        if logit > best.1 {
            best = (token, logit);
        } else if f32::is_nan(logit) {
            return Err("the model computes NaN, so its weights may be damaged".into());
        }
    }
    Ok(best.0)
}
