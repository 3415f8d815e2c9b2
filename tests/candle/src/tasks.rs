//! The work that is compared. It is the same code on cudarc and on the adapters.

use std::path::Path;
use std::time::Instant;

use anyhow::{bail, Context, Result};
use candle_core::{DType, Device, Tensor};
use cudarc::driver::sys::{CUgraphInstantiate_flags as Flags, CUstreamCaptureMode as Mode};

use crate::llama::Llama;

/// How many tokens the cache holds before the timed ones.
const PAST: usize = 64;
const TOKENS: usize = 16;

/// One round, which gives its numbers.
pub type Task = Box<dyn FnMut() -> Result<Vec<f64>>>;

/// Does all that comes before the first round.
pub fn prepare(name: &str, device: &Device, weights: &Path) -> Result<Task> {
    let device = device.clone();
    match name {
        "add" => add(device),
        "token" => tokens(device),
        "graph" => tokens_of_a_graph(device),
        "load" => load(device, weights),
        "first" => first_operation(device),
        "logits-f32" => logits(device, DType::F32),
        "logits-bf16" => logits(device, DType::BF16),
        _ => bail!("there is no task {name}"),
    }
}

/// A task whose number is the seconds for each of `count` calls, until the GPU has finished them.
fn timed(
    device: Device,
    count: usize,
    mut call: impl FnMut() -> Result<()> + 'static,
) -> Result<Task> {
    Ok(Box::new(move || {
        let start = Instant::now();
        (0..count).try_for_each(|_| call())?;
        device.synchronize()?;
        Ok(vec![start.elapsed().as_secs_f64() / count as f64])
    }))
}

fn add(device: Device) -> Result<Task> {
    let x = Tensor::randn(0f32, 1.0, (32, 32), &device)?;
    let y = x.t()?;
    timed(device, 2000, move || Ok((&x + &y).map(drop)?))
}

fn first_operation(device: Device) -> Result<Task> {
    let x = Tensor::from_vec(vec![1f32; 1024], 1024, &device)?;
    timed(device, 1, move || Ok((&x + &x).map(drop)?))
}

fn tokens(device: Device) -> Result<Task> {
    let model = Llama::random(&device, DType::BF16)?;
    let (past, mut cache, mut token, mut count) = (model.cache(PAST)?, Vec::new(), 1, 0);
    timed(device.clone(), TOKENS, move || {
        if count % TOKENS == 0 {
            cache = past.clone();
        }
        count += 1;
        token = model
            .step(&Tensor::new(&[token], &device)?, &mut cache)?
            .argmax(0)?
            .to_scalar::<u32>()?;
        Ok(())
    })
}

/// The graph is of one position, whose token is written before each launch.
fn tokens_of_a_graph(device: Device) -> Result<Task> {
    let (model, cuda) = (Llama::random(&device, DType::BF16)?, device.as_cuda_device()?);
    let (past, stream) = (model.cache(PAST)?, cuda.cuda_stream());
    let (input, output) = (Tensor::new(&[1u32], &device)?, Tensor::new(&[0u32], &device)?);
    let step =
        || output.slice_set(&model.step(&input, &mut past.clone())?.argmax_keepdim(0)?, 0, 0);
    let keeping_shapes = cuda.enable_cuda_graph_htod_cache();
    step()?;
    stream.begin_capture(Mode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
    step()?;
    let graph = stream
        .end_capture(Flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?
        .context("no graph")?;
    drop(keeping_shapes);

    for token in [7u32, 20_000] {
        let token = Tensor::new(&[token], &device)?;
        input.slice_set(&token, 0, 0)?;
        graph.launch()?;
        let direct = model.step(&token, &mut past.clone())?.argmax_keepdim(0)?;
        anyhow::ensure!(
            output.to_vec1::<u32>()? == direct.to_vec1::<u32>()?,
            "the graph chooses another token"
        );
    }
    let (mut token, kept) = (vec![1u32], (model, past));
    timed(device.clone(), TOKENS, move || {
        let _kept = &kept;
        input.slice_set(&Tensor::new(&*token, &device)?, 0, 0)?;
        graph.launch()?;
        token = output.to_vec1()?;
        Ok(())
    })
}

/// Writes 1 GiB of weights as tensors of 8 MiB.
pub fn write_weights(file: &Path) -> Result<()> {
    let tensor = Tensor::arange(0f32, (2 << 20) as f32, &Device::Cpu)?;
    let tensors = (0..128).map(|index| (index.to_string(), tensor.clone()));
    Ok(candle_core::safetensors::save(&tensors.collect(), file)?)
}

/// The time leaves out the drop of the tensors.
fn load(device: Device, weights: &Path) -> Result<Task> {
    // SAFETY: nothing changes the file.
    let file = unsafe { candle_core::safetensors::MmapedSafetensors::new(weights) }?;
    Ok(Box::new(move || {
        let start = Instant::now();
        let all = (0..128)
            .map(|index| file.load(&index.to_string(), &device))
            .collect::<Result<Vec<_>, _>>()?;
        // An upload may run on a stream of its own.
        device.as_cuda_device()?.cuda_stream().context().synchronize()?;
        let seconds = start.elapsed().as_secs_f64();
        anyhow::ensure!(all[127].get(2_000_000)?.to_scalar::<f32>()? == 2e6, "a weight is wrong");
        drop(all);
        device.synchronize()?;
        Ok(vec![seconds])
    }))
}

/// The logits of eight tokens.
fn logits(device: Device, dtype: DType) -> Result<Task> {
    let model = Llama::random(&device, dtype)?;
    Ok(Box::new(move || {
        let (mut cache, mut all) = (model.cache(PAST)?, Vec::new());
        for token in 0..8u32 {
            let logits = model.step(&Tensor::new(&[1000 * token], &device)?, &mut cache)?;
            all.extend(logits.to_dtype(DType::F64)?.to_vec1::<f64>()?);
        }
        Ok(all)
    }))
}
