//! examples/gpt through cudarc's safe API: the same weights, kernels and products.

use std::sync::Arc;

use cudarc::cublaslt::{Activation, CudaBlasLT, Matmul, MatmulConfig};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{
    CudaFunction, CudaGraph, CudaSlice, CudaStream, LaunchConfig, PinnedHostSlice, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use cuew_gpu::half::bf16;
use gpt_model::kernels::layers::symbols;
use gpt_model::{Affine, Config, Weights, noise};

use super::products::their_config;
use crate::Result;

type Numbers = CudaSlice<bf16>;

pub struct TheirModel {
    config: Config,
    stream: Arc<CudaStream>,
    blas: CudaBlasLT,
    kernels: [CudaFunction; 3],
    weights: Weights<Numbers>,
    caches: Vec<[Numbers; 2]>,
    scratch: [Numbers; 3],
    cursor: CudaSlice<u32>,
    logits: Numbers,
    host_logits: Vec<bf16>,
    pinned_logits: Option<PinnedHostSlice<bf16>>,
    graph: Option<CudaGraph>,
}

impl TheirModel {
    /// `image` is the one that cuew-gpu chose.
    pub fn new(stream: &Arc<CudaStream>, image: &[u8], config: Config, seed: u32) -> Result<Self> {
        let Config { vocabulary, context, width, .. } = config;
        let module = stream.context().load_module(Ptx::from_binary(image.to_vec()))?;
        let [embed, layer_norm, attend] = [
            symbols::embed_nv_bfloat16,
            symbols::layer_norm_nv_bfloat16,
            symbols::attend_nv_bfloat16,
        ]
        .map(|it| module.load_function(it));
        let noise = noise(seed);
        let zeros = |len| stream.alloc_zeros(len);
        let cache = |_| Ok([zeros(context * width)?, zeros(context * width)?]);
        Ok(Self {
            config,
            stream: stream.clone(),
            blas: CudaBlasLT::new(stream.clone())?,
            kernels: [embed?, layer_norm?, attend?],
            weights: Weights::new(config, |tensor| stream.clone_htod(&noise(tensor)))?,
            caches: (0..config.layers).map(cache).collect::<Result<_>>()?,
            scratch: [zeros(width)?, zeros(width)?, zeros(4 * width)?],
            cursor: stream.alloc_zeros(2)?,
            logits: zeros(vocabulary)?,
            host_logits: vec![bf16::ZERO; vocabulary],
            pinned_logits: None,
            graph: None,
        })
    }

    /// Its event tracking must be off.
    pub fn with_graph(mut self) -> Result<Self> {
        self.step(0, 0)?;
        self.stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        self.forward()?;
        // It has no flag for nothing. This one does nothing to a graph that allocates nothing.
        let flag = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        self.graph = Some(self.stream.end_capture(flag)?.ok_or("cudarc captured nothing")?);
        Ok(self)
    }

    /// As the example has them, which is beyond cudarc's safe API.
    pub fn with_pinned_logits(self) -> Result<Self> {
        // SAFETY: each step writes all of it before it is read.
        let pinned =
            unsafe { self.stream.context().alloc_pinned_with_flags(self.logits.len(), 0) }?;
        Ok(Self { pinned_logits: Some(pinned), ..self })
    }

    /// They must be within the vocabulary and the context.
    pub fn step(&mut self, token: u32, position: u32) -> Result<&[bf16]> {
        self.stream.memcpy_htod(&[token, position], &mut self.cursor)?;
        match &self.graph {
            Some(graph) => graph.launch()?,
            None => self.forward()?,
        }
        let Some(pinned) = &mut self.pinned_logits else {
            self.stream.memcpy_dtoh(&self.logits, &mut self.host_logits)?;
            return Ok(&self.host_logits);
        };
        self.stream.memcpy_dtoh(&self.logits, pinned)?;
        // Alone, `as_slice` would put the thread to sleep, which is slower.
        self.stream.synchronize()?;
        Ok(pinned.as_slice()?)
    }

    fn forward(&mut self) -> Result<()> {
        let Self {
            config, stream, blas, kernels, weights, caches, scratch, cursor, logits, ..
        } = self;
        let ([x, narrow, wide], [embed, layer_norm, attend], width) =
            (scratch, &*kernels, config.width);
        let grid = |blocks: usize, threads: usize, shared: usize| LaunchConfig {
            grid_dim: (blocks as u32, 1, 1),
            block_dim: (threads as u32, 1, 1),
            shared_mem_bytes: shared as u32,
        };
        let norm = |x: &Numbers, Affine { weight, bias }: &Affine<Numbers>, out: &mut Numbers| {
            let mut launch = stream.launch_builder(layer_norm);
            // SAFETY: the arguments are those that the example gives.
            unsafe {
                launch.arg(x).arg(weight).arg(bias).arg(out).arg(&width).launch(grid(1, 256, 0))
            }
        };
        let linear = |x: &Numbers, by: &Affine<Numbers>, out: &mut Numbers, beta, activation| {
            let sides = [by.bias.len(), 1, by.weight.len() / by.bias.len()];
            let config = MatmulConfig { beta, ..their_config(sides) };
            // SAFETY: likewise.
            unsafe { blas.matmul(config, &by.weight, x, out, Some(&by.bias), activation) }
        };

        let mut launch = stream.launch_builder(embed);
        launch.arg(&*cursor).arg(&weights.tokens).arg(&weights.positions).arg(&mut *x).arg(&width);
        // SAFETY: likewise.
        unsafe { launch.launch(grid(width.div_ceil(256), 256, 0)) }?;
        for (layer, [keys, values]) in weights.layers.iter().zip(caches) {
            norm(x, &layer.attention_norm, narrow)?;
            linear(narrow, &layer.qkv, wide, 0.0, None)?;
            let mut launch = stream.launch_builder(attend);
            launch.arg(&*cursor).arg(&*wide).arg(keys).arg(values).arg(&mut *narrow);
            // SAFETY: likewise.
            unsafe { launch.launch(grid(config.heads, width / config.heads, 4 * config.context)) }?;
            linear(narrow, &layer.merge, x, 1.0, None)?;
            norm(x, &layer.mlp_norm, narrow)?;
            linear(narrow, &layer.up, wide, 0.0, Some(&Activation::Gelu))?;
            linear(wide, &layer.down, x, 1.0, None)?;
        }
        norm(x, &weights.norm, narrow)?;
        Ok(linear(narrow, &weights.head, logits, 0.0, None)?)
    }
}
